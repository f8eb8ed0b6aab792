import { hasChange } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import { loadPair, type Compared } from "../diff/load-pair.js";
import { CHANGE_REPORTERS } from "../reporters/changes.js";
import { faultsOf } from "../workspace/load.js";
import { openWorkspace, type Workspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type AnswerFlags, type FailOnChange } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

async function loadSince(base: string, paths: readonly string[], workspace: Workspace): Promise<Compared> {
  const [{ Repository }, { readChangeSet }] = await Promise.all([
    import("../review/repository.js"),
    import("../review/change-set.js"),
  ]);
  return readChangeSet(new Repository(workspace.cwd), base, paths, workspace);
}

export async function diffCommand(
  paths: string[],
  flags: AnswerFlags & { base?: string; failOnChange: FailOnChange },
): Promise<number> {
  const workspace = openWorkspace(workspaceOptionsOf(flags));
  const sides = flags.base === undefined ? loadPair(paths, workspace) : await loadSince(flags.base, paths, workspace);
  const { diff, errors } = await diffFiles(sides);
  const allErrors = [...sides.errors, ...faultsOf([...sides.old, ...sides.now]), ...errors];
  // "No change" must not be the last word on a comparison that could not be made.
  if (allErrors.length === 0 || hasChange(diff, "any") || flags.format === "json")
    printReport(CHANGE_REPORTERS[flags.format](diff, viewOf(flags)), flags);
  return finish(allErrors, hasChange(diff, flags.failOnChange));
}
