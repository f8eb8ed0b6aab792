import { resolveSettings } from "../lint/settings.js";
import { REPORTERS } from "../reporters/index.js";
import { loadPaths } from "../workspace/paths.js";
import { check } from "./check.js";
import { withEdits } from "./edits.js";
import { lintOptionsOf, type LintFlags } from "./flags.js";
import { finish, hasFailing, printReport, viewOf } from "./output.js";

export async function lintCommand(paths: string[], flags: LintFlags): Promise<number> {
  const settings = resolveSettings(lintOptionsOf(flags));
  const loaded = loadPaths(paths, settings, flags.allowEmpty);
  const { outcome, errors } = await check(loaded.files, settings, flags);
  const report = await REPORTERS[flags.format]();
  const hasNothingToSay =
    flags.format === "text" && loaded.errors.length > 0 && !loaded.files.some(({ status }) => status === "linted");
  const view = ["text", "markdown"].includes(flags.format)
    ? await withEdits(viewOf(flags), outcome.detections, settings)
    : viewOf(flags);
  if (!hasNothingToSay) printReport(report(outcome, view), flags);
  return finish([...loaded.errors, ...errors], hasFailing(outcome.detections, flags.failOn));
}
