// Records a lint's findings in the baseline file, for `policy-lint baseline`.
import { existsSync } from "node:fs";
import path from "node:path";
import { ACCESS_ANALYZER_PREFIX } from "../../../rules/access-analyzer.js";
import type { Finding } from "../../../rules/finding.js";
import { UNUSED_SUPPRESSION } from "../../../rules/unused-suppression.js";
import { collect, unique } from "../../support/collections.js";
import { checkWritable, whileLocked, writeAtomically } from "../../tree/write.js";
import { discover, inputFor, searchFolder } from "../../workspace/discover.js";
import { copyKeyOf, membershipOf } from "../../workspace/families.js";
import { compareWithRecords } from "../compare-records.js";
import { canBeBaselined, isSyntaxFault } from "../findings.js";
import type { LintResult } from "../outcome.js";
import { recordOf, type FindingRecord } from "../records.js";
import { lintFiles, type Run } from "../run.js";
import { isSelected, settingsFor, type Settings } from "../settings.js";
import { recordsFor } from "./copies.js";
import { fileInBaseline, formatBaseline, nameInBaseline, readBaseline, type Baseline } from "./file.js";

export interface Recorded {
  readonly recorded: number;
  readonly kept: number;
  /** The files with a syntax error. Syntax errors are never recorded in the baseline. */
  readonly unparsed: readonly string[];
}

/** Files in version folders that the baseline on disk checked: its `clean` list, or else every file in the folders it names. */
function seenBefore(baseline: Baseline, { config, cwd, tree }: Settings): readonly string[] {
  if (baseline.clean) return baseline.clean;
  const folders = unique(
    collect(baseline.findings, ({ file }) => membershipOf(config, fileInBaseline(baseline, file))?.folder),
  );
  return folders
    .flatMap((folder) => searchFolder(tree, inputFor(cwd, folder)))
    .map(({ absolute }) => nameInBaseline(baseline, absolute));
}

/** Writes the baseline. Old entries for files or rules that this run did not check are kept, unless the file is gone. */
function write({ files, findings }: LintResult, settings: Settings): Recorded {
  const { baseline, config, cwd, tree } = settings;
  // Read the baseline again, because another process may have written it since this run began.
  const stored: Baseline = existsSync(baseline.path) ? readBaseline(baseline.path, cwd, tree) : baseline;
  const nameOf = ({ place }: Finding): string => nameInBaseline(baseline, path.resolve(cwd, place.file));
  const read = new Set(
    files.filter(({ status }) => status !== "failed").map(({ absolute }) => nameInBaseline(baseline, absolute)),
  );
  const faults = findings.filter(isSyntaxFault);
  const broken = new Set(faults.map(nameOf));
  const copies = files
    .filter(({ status, absolute }) => status === "linted" && copyKeyOf(config, absolute) !== undefined)
    .map(({ absolute }) => nameInBaseline(baseline, absolute))
    .filter((name) => !broken.has(name));
  // A new `4.16/a.json` uses the entries of `4.15/a.json` only until it has its own. `--rule` records just some rules, so copy
  // the inherited entries too, or the other rules' findings would come back.
  const inheriting = settings.rules?.length ? copies : [];
  const inherited = inheriting.flatMap((name) => recordsFor(stored, config, fileInBaseline(baseline, name)));
  const entries = unique([...stored.findings, ...inherited]);
  // In a file with a syntax error, keep the entries that match no finding: they may be about the part that did not parse.
  const inBrokenFiles = findings.filter((finding) => broken.has(nameOf(finding)));
  const { used } = compareWithRecords(inBrokenFiles, entries, nameOf);
  const wasLookedAt = (entry: FindingRecord): boolean =>
    (broken.has(entry.file) ? used.has(entry) : read.has(entry.file)) &&
    (!settings.rules?.length || isSelected(settings, entry.rule)) &&
    (settings.isCrossChecked || !entry.rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const exists = (name: string): boolean => existsSync(fileInBaseline(baseline, name));
  const kept = entries.filter((entry) => !wasLookedAt(entry) && exists(entry.file));
  const recorded = findings
    .filter(({ rule, place }) => rule !== UNUSED_SUPPRESSION.id && isSelected(settingsFor(settings, place.file), rule))
    .filter(canBeBaselined)
    .map((finding) => recordOf(finding, nameOf(finding)));
  const all = [...kept, ...recorded];
  const withEntries = new Set(all.map(({ file }) => file));
  const clean = config.families?.length
    ? [...seenBefore(stored, settings).filter(exists), ...copies].filter((name) => !withEntries.has(name))
    : undefined;
  writeAtomically(baseline.path, formatBaseline({ findings: all, clean }));
  return { recorded: recorded.length, kept: kept.length, unparsed: unique(faults.map(({ place }) => place.file)) };
}

/** Lints with an empty baseline and records the findings. If the lint has errors, returns them and writes nothing. */
export async function recordBaseline(paths: readonly string[], run: Run): Promise<Recorded | { errors: string[] }> {
  const { settings } = run;
  checkWritable(settings.baseline.path);
  const unexcused = { ...settings, baseline: { path: settings.baseline.path, findings: [], isBeingRecorded: true } };
  const { outcome, errors } = await lintFiles(discover(paths, settings), { ...run, settings: unexcused });
  return errors.length > 0 ? { errors } : whileLocked(settings.baseline.path, () => write(outcome, settings));
}
