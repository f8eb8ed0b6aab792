import { existsSync } from "node:fs";
import path from "node:path";
import { ACCESS_ANALYZER_PREFIX } from "../../rules/access-analyzer.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import { writeAtomically } from "../support/write-file.js";
import { discover } from "../workspace/discover.js";
import { formatBaseline, nameInBaseline } from "./baseline.js";
import type { Outcome } from "./outcome.js";
import { recordOf, type FindingRecord } from "./records.js";
import { lintFiles, type Run } from "./run.js";
import { isSelected, type Settings } from "./settings.js";

/** Writes the baseline. Entries about files and rules that this run did not look at stay, while their files exist. */
function write({ files, findings }: Outcome, settings: Settings): { recorded: number; kept: number } {
  const { baseline, cwd } = settings;
  const read = new Set(
    files.filter(({ status }) => status !== "failed").map(({ absolute }) => nameInBaseline(baseline, absolute)),
  );
  const wasLookedAt = ({ file, rule }: FindingRecord): boolean =>
    read.has(file) &&
    (!settings.rules?.length || isSelected(settings, rule)) &&
    (settings.isCrossChecked || !rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const kept = baseline.findings.filter(
    (entry) => !wasLookedAt(entry) && existsSync(path.resolve(path.dirname(baseline.path), entry.file)),
  );
  const recorded = findings
    .filter(({ rule }) => rule !== UNUSED_SUPPRESSION.id && isSelected(settings, rule))
    .map((finding) => recordOf(finding, nameInBaseline(baseline, path.resolve(cwd, finding.place.file))));
  writeAtomically(baseline.path, formatBaseline([...kept, ...recorded]));
  return { recorded: recorded.length, kept: kept.length };
}

/** Records what a lint finds without the baseline. Nothing is written unless the whole job could be done. */
export async function recordBaseline(
  paths: readonly string[],
  run: Run,
): Promise<{ recorded: number; kept: number } | { errors: string[] }> {
  const { settings } = run;
  const unexcused = { ...settings, baseline: { ...settings.baseline, findings: [] } };
  const { outcome, errors } = await lintFiles(discover(paths, settings.cwd), { ...run, settings: unexcused });
  return errors.length > 0 ? { errors } : write(outcome, settings);
}
