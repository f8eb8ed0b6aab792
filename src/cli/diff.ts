// `policy-lint diff`: prints the access that changed between two inputs, or since `--base`.
import { hasChange, mergeDiffs } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import { loadPair } from "../diff/load-pair.js";
import { CHANGE_REPORTERS } from "../reporters/changes/index.js";
import { unique } from "../support/collections.js";
import { faultsOf } from "../workspace/load.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type AnswerFlags, type FailOnChange } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

export async function diffCommand(
  paths: string[],
  flags: AnswerFlags & { base?: string; failOnChange: FailOnChange },
): Promise<number> {
  const [options, { base }] = [workspaceOptionsOf(flags), flags];
  const comparisons =
    base === undefined
      ? [loadPair(paths, openWorkspace(options))]
      : (await import("../review/git/since.js")).loadSince(base, paths, options);
  const results = await Promise.all(comparisons.map(diffFiles));
  const diff = mergeDiffs(results.map((result) => result.diff));
  const allErrors = [
    ...comparisons.flatMap(({ errors, old, now, earlier }) => [
      ...errors,
      ...unique(faultsOf([...old, ...now, ...(earlier?.old ?? []), ...(earlier?.now ?? [])])),
    ]),
    ...results.flatMap(({ errors }) => errors),
  ];
  // If some input failed to load, do not print "No change": the change may be in that input.
  if (allErrors.length === 0 || hasChange(diff, "any") || flags.format === "json")
    printReport(CHANGE_REPORTERS[flags.format](diff, viewOf(flags)), flags);
  return finish(allErrors, hasChange(diff, flags.failOnChange));
}
