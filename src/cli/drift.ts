// `policy-lint drift`: prints how the copies of a file in several folders differ in access.
import { findDrift, hasDrift } from "../drift/index.js";
import { DRIFT_REPORTERS } from "../reporters/drift.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type AnswerFlags, type FailOnChange } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

export async function driftCommand(
  paths: string[],
  flags: AnswerFlags & { ignorePartition?: boolean; failOnChange: FailOnChange },
): Promise<number> {
  const workspace = openWorkspace(workspaceOptionsOf(flags));
  const { drift, errors } = await findDrift(paths, workspace, flags.ignorePartition ?? false);
  if (drift.files.length > 0 || flags.format === "json")
    printReport(DRIFT_REPORTERS[flags.format](drift, viewOf(flags)), flags);
  return finish(errors, hasDrift(drift, flags.failOnChange));
}
