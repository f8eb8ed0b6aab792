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
import { isSyntaxFault } from "../findings.js";
import type { LintResult } from "../outcome.js";
import { recordOf, type FindingRecord } from "../records.js";
import { lintFiles, type Run } from "../run.js";
import { isSelected, settingsFor, type Settings } from "../settings.js";
import { recordsFor } from "./copies.js";
import { fileInBaseline, formatBaseline, nameInBaseline, readBaseline, type Baseline } from "./file.js";

export interface Recorded {
  readonly recorded: number;
  readonly kept: number;
  /** The files with a policy that does not parse, which is never recorded. */
  readonly unparsed: readonly string[];
}

/** One that was written with no families lists no clean file, and has seen every file of the folders that it knows. */
function seenBefore(baseline: Baseline, { config, cwd, tree }: Settings): readonly string[] {
  if (baseline.clean) return baseline.clean;
  const folders = unique(
    collect(baseline.findings, ({ file }) => membershipOf(config, fileInBaseline(baseline, file))?.folder),
  );
  return folders
    .flatMap((folder) => searchFolder(tree, inputFor(cwd, folder)))
    .map(({ absolute }) => nameInBaseline(baseline, absolute));
}

/** Writes the baseline. Entries about files and rules that this run did not look at stay, while their files exist. */
function write({ files, findings }: LintResult, settings: Settings): Recorded {
  const { baseline, config, cwd, tree } = settings;
  // Another run may have written it since this one began.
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
  // A new copy is about to get entries of its own, so it takes along its sibling's for the rules that were not run.
  const entries = unique([
    ...stored.findings,
    ...(settings.rules?.length ? copies : []).flatMap((name) =>
      recordsFor(stored, config, fileInBaseline(baseline, name)),
    ),
  ]);
  // In a file with a syntax fault, an entry that matches nothing may be about the part that was not read.
  const { used } = compareWithRecords(
    findings.filter((finding) => broken.has(nameOf(finding))),
    entries,
    nameOf,
  );
  const wasLookedAt = (entry: FindingRecord): boolean =>
    (broken.has(entry.file) ? used.has(entry) : read.has(entry.file)) &&
    (!settings.rules?.length || isSelected(settings, entry.rule)) &&
    (settings.isCrossChecked || !entry.rule.startsWith(ACCESS_ANALYZER_PREFIX));
  const exists = (name: string): boolean => existsSync(fileInBaseline(baseline, name));
  const kept = entries.filter((entry) => !wasLookedAt(entry) && exists(entry.file));
  const recorded = findings
    .filter(({ rule, place }) => rule !== UNUSED_SUPPRESSION.id && isSelected(settingsFor(settings, place.file), rule))
    .filter((finding) => !isSyntaxFault(finding))
    .map((finding) => recordOf(finding, nameOf(finding)));
  const all = [...kept, ...recorded];
  const withEntries = new Set(all.map(({ file }) => file));
  const clean = config.families?.length
    ? [...seenBefore(stored, settings).filter(exists), ...copies].filter((name) => !withEntries.has(name))
    : undefined;
  writeAtomically(baseline.path, formatBaseline({ findings: all, clean }));
  return { recorded: recorded.length, kept: kept.length, unparsed: unique(faults.map(({ place }) => place.file)) };
}

/** Records what a lint finds without the baseline. Nothing is written unless the whole job could be done. */
export async function recordBaseline(paths: readonly string[], run: Run): Promise<Recorded | { errors: string[] }> {
  const { settings } = run;
  checkWritable(settings.baseline.path);
  const unexcused = { ...settings, baseline: { path: settings.baseline.path, findings: [], isBeingRecorded: true } };
  const { outcome, errors } = await lintFiles(discover(paths, settings), { ...run, settings: unexcused });
  return errors.length > 0 ? { errors } : whileLocked(settings.baseline.path, () => write(outcome, settings));
}
