// `policy-lint baseline`: records the current findings, so that later runs report only new ones.
import { recordBaseline } from "../lint/baseline/record.js";
import { displayPath } from "../support/paths.js";
import { plural, printable } from "../support/phrases.js";
import type { AnalyzerFlags, InputFlags } from "./flags.js";
import { finish, printNotice, printReport } from "./output.js";
import { runOf } from "./run.js";
import { tuneHeapFor } from "./tuning.js";

export async function baselineCommand(paths: string[], flags: InputFlags & AnalyzerFlags): Promise<number> {
  const run = runOf(flags, { createsBaseline: true });
  // A baseline is usually of a whole repository.
  tuneHeapFor(Infinity);
  const result = await recordBaseline(paths, run);
  if ("errors" in result) return finish([...result.errors, "the baseline was not changed."]);
  const [{ recorded, kept, unparsed }, { settings }] = [result, run];
  const name = printable(displayPath(settings.cwd, settings.baseline.path));
  const ofKept = kept > 0 ? `, and kept ${plural(kept, "entry", "entries")} that this run did not look at` : "";
  printReport(`Recorded ${plural(recorded, "finding")} in ${name}${ofKept}.\n`, {});
  for (const file of unparsed)
    printNotice(`${file} does not parse, which a baseline cannot excuse. Repair it, or leave it out with "ignore".`);
  return finish([]);
}
