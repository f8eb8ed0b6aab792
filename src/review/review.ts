// Builds a review: which findings a change adds, fixes or leaves, how access changes, and whether it edits the checks.
import type { Finding, PrecedentNote } from "../../rules/finding.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import type { AccessDiff } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import { claimKey, claimsOf, narrowTo } from "../lint/claims.js";
import { compareFindings } from "../lint/findings.js";
import { withGranted } from "../lint/granted.js";
import { conclude, type LintResult } from "../lint/outcome.js";
import { compareWithRecords } from "../lint/compare-records.js";
import { fixedAmong } from "../lint/fixed.js";
import { recordOf } from "../lint/records.js";
import type { Finder } from "../lint/run-rules.js";
import { isSelected, settingsFor, type Settings } from "../lint/settings.js";
import { isUnseen, type LoadedFile } from "../workspace/files.js";
import { calloutsOf } from "./callouts.js";
import type { ChangeSet } from "./change-set.js";
import { againstSiblings, type NewCopies } from "./siblings.js";

/** A changed statement that limits an action less than other policies do, and has no finding to carry that note. */
export interface Departure {
  readonly file: string;
  readonly line: number;
  readonly actions: readonly string[];
  readonly precedent: PrecedentNote;
}

export interface Review {
  /** The lint result after the change, with only the findings that the change introduced. */
  readonly outcome: LintResult;
  readonly fixed: readonly Finding[];
  readonly existing: readonly Finding[];
  /** New findings that a suppression or the baseline hides. */
  readonly excused: readonly Finding[];
  readonly callouts: readonly string[];
  /** The changes in access. A file in a new version folder is compared with the same file in the nearest existing version. */
  readonly diff: AccessDiff;
  readonly copies: readonly NewCopies[];
  readonly departures: readonly Departure[];
}

/** For each side, a function that returns a file's findings before any suppression is applied. */
export interface Finders {
  readonly old: Finder;
  readonly now: Finder;
}

/** One key for each thing that a finding reports (such as each action that it lists), including where the finding is. */
function placedClaims(finding: Finding): string[] {
  const { place, rule, policy, statement, subject, items } = finding;
  const where = JSON.stringify([
    place.file,
    rule,
    policy?.index,
    statement?.index,
    subject,
    items ? undefined : place.start,
  ]);
  return claimsOf(finding).map((claim) => where + claimKey(claim));
}

/** Narrows each finding to the part that `others` also report or, if `isWanted` is false, to the part that they do not. */
function filterBy(findings: readonly Finding[], others: readonly Finding[], isWanted: boolean): Finding[] {
  const keys = new Set(others.flatMap(placedClaims));
  return findings.flatMap((finding) => {
    const own = placedClaims(finding);
    return (
      narrowTo(
        finding,
        claimsOf(finding).filter((_, index) => keys.has(own[index] ?? "") === isWanted),
      ) ?? []
    );
  });
}

export async function buildReview(
  changed: ChangeSet,
  finders: Finders,
  settings: Settings,
): Promise<{ review: Review; errors: string[] }> {
  const findIn =
    (side: keyof Finders): Finder =>
    (file) =>
      finders[side](file).map((finding) => withGranted(finding, file, settings));
  const { changeSet, sides, records, copies } = againstSiblings(changed, findIn("old"), settings);
  const byFile = new Map(changeSet.linted.map((file) => [file, findIn("now")(file)]));
  const linted = [...byFile.values()].flat();
  // A finding hidden only by this change's edits to `ignore` or `kinds` is not fixed. If it is new, it is listed as excused.
  const isJudged = (file: LoadedFile): boolean => !byFile.has(file) && !changeSet.isSkipped(file.absolute);
  const silenced = filterBy(changeSet.now.filter(isJudged).flatMap(findIn("now")), linted, false);
  const found = { old: changeSet.old.filter(isJudged).flatMap(findIn("old")), now: [...linted, ...silenced] };
  const namesIn = (files: readonly LoadedFile[]): ((finding: Finding) => string) => {
    const names = new Map(files.map((file) => [file.path, changeSet.nameOf(file)]));
    return ({ place }) => names.get(place.file) ?? place.file;
  };
  const [oldNameOf, newNameOf] = [namesIn(changeSet.old), namesIn(changeSet.now)];
  const { fresh } = compareWithRecords(
    found.now,
    [...found.old.map((finding) => recordOf(finding, oldNameOf(finding))), ...records],
    newNameOf,
  );

  const isWanted = ({ rule, place }: Finding): boolean => isSelected(settingsFor(settings, place.file), rule);
  const unread = new Set(changeSet.now.filter(isUnseen).map((file) => changeSet.nameOf(file)));
  // A finding in a file that can no longer be read is not fixed.
  const fixed = fixedAmong(
    { findings: found.old, fileOf: oldNameOf },
    { findings: found.now, fileOf: newNameOf },
  ).filter((finding) => !unread.has(oldNameOf(finding)) && isWanted(finding));

  const all = conclude(changeSet.linted, settings, (file) => byFile.get(file) ?? []);
  const findings = filterBy(all.findings, fresh, true).sort(compareFindings);
  const { diff, errors } = await diffFiles(sides);
  const review = {
    outcome: { ...all, findings },
    fixed,
    existing: filterBy(all.findings, fresh, false).filter(({ rule }) => rule !== UNUSED_SUPPRESSION.id),
    excused: filterBy(fresh, all.findings, false).filter(isWanted),
    callouts: calloutsOf(changeSet, settings),
    diff,
    copies,
    departures: [],
  };
  return { review, errors };
}
