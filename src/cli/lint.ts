import type * as V8 from "node:v8";
import { lintFiles } from "../lint/run.js";
import { REPORTERS } from "../reporters/index.js";
import { load } from "../support/package.js";
import { discover } from "../workspace/discover.js";
import { findingsViewOf } from "./findings-view.js";
import type { LintFlags } from "./flags.js";
import { finish, hasFailing, printReport } from "./output.js";
import { runOf } from "./run.js";

// V8's defaults suit a server. A lint of many files is over before they pay off.

/** Changing a flag voids Node's own code cache, which costs a small run more than it saves. */
const MANY_FILES = 200;

/** The last version that these flags were measured on. V8 complains about one that it has dropped. */
const LAST_NODE = 24;

function tuneFor(fileCount: number): void {
  if (fileCount < MANY_FILES || parseInt(process.versions.node) > LAST_NODE) return;
  const { setFlagsFromString } = load("node:v8") as typeof V8;
  // Without inlining, optimised code is ready several times sooner.
  setFlagsFromString("--no-turbo-inlining");
  // Each file leaves much garbage, and the young heap starts too small for it.
  setFlagsFromString("--semi-space-growth-factor=32");
  // Left alone, the old heap may grow to four times what is alive before it is collected.
  setFlagsFromString("--heap-growing-percent=100");
}

export async function lintCommand(paths: string[], flags: LintFlags): Promise<number> {
  const run = runOf(flags);
  const found = discover(paths, run.settings);
  tuneFor(found.inputs.length);
  const { outcome, errors } = await lintFiles(found, run);
  const report = await REPORTERS[flags.format]();
  const showsEdits = flags.format === "text" || flags.format === "markdown";
  const view = await findingsViewOf(flags, outcome, run.settings, showsEdits ? "report" : undefined);
  const hasNothingToSay =
    flags.format === "text" &&
    errors.length > 0 &&
    !outcome.files.some(({ status, notRead }) => status === "linted" || notRead.length > 0);
  if (!hasNothingToSay) printReport(report(outcome, { ...view, suggestsBaseline: outcome.baselined === 0 }), flags);
  return finish(errors, hasFailing(outcome.findings, flags.failOn));
}
