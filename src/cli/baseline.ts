import { recordBaseline } from "../lint/record-baseline.js";
import { resolveSettings } from "../lint/settings.js";
import { displayPath } from "../support/paths.js";
import { plural, printable } from "../support/phrases.js";
import { loadPaths } from "../workspace/paths.js";
import { check } from "./check.js";
import { lintOptionsOf, type AnalyzerFlags, type InputFlags } from "./flags.js";
import { finish, printReport } from "./output.js";

export async function baselineCommand(paths: string[], flags: InputFlags & AnalyzerFlags): Promise<number> {
  const settings = resolveSettings(lintOptionsOf(flags), true);
  const loaded = loadPaths(paths, settings, flags.allowEmpty);
  const { outcome, errors } = await check(
    loaded.files,
    { ...settings, baseline: { ...settings.baseline, findings: [] } },
    flags,
  );
  if (loaded.errors.length + errors.length > 0)
    return finish([...loaded.errors, ...errors, "the baseline was not changed."]);
  const { recorded, kept } = recordBaseline(outcome, settings);
  const name = printable(displayPath(settings.cwd, settings.baseline.path));
  printReport(
    `Recorded ${plural(recorded, "finding")} in ${name}${kept > 0 ? `, and kept ${plural(kept, "entry", "entries")} that this run did not look at` : ""}.\n`,
    {},
  );
  return finish([]);
}
