// The default command: lints the paths and prints the findings.
import { lintFiles } from "../lint/run.js";
import { REPORTERS } from "../reporters/index.js";
import { discover } from "../workspace/discover.js";
import { findingsViewOf } from "./findings-view.js";
import type { LintFlags } from "./flags.js";
import { finish, hasFailing, printReport } from "./output.js";
import { runOf } from "./run.js";
import { tuneHeapFor } from "./tuning.js";

export async function lintCommand(paths: string[], flags: LintFlags): Promise<number> {
  const run = runOf(flags);
  const found = discover(paths, run.settings);
  tuneHeapFor(found.inputs.length);
  const { outcome, errors } = await lintFiles(found, run);
  const report = await REPORTERS[flags.format]();
  const showsEdits = flags.format === "text" || flags.format === "markdown";
  const view = await findingsViewOf(flags, outcome, run.settings, showsEdits ? "report" : undefined);
  const hasNothingToSay =
    flags.format === "text" &&
    errors.length > 0 &&
    !outcome.files.some(
      ({ status, notRead, notDownloaded }) => status === "linted" || notRead.length + notDownloaded.length > 0,
    );
  if (!hasNothingToSay) printReport(report(outcome, { ...view, suggestsBaseline: outcome.baselined === 0 }), flags);
  return finish(errors, hasFailing(outcome.findings, flags.failOn));
}
