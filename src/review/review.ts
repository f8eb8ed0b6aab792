// What a change brought, what it fixed, and what was there already.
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

/** A changed statement that is weaker than precedent, and has no finding to say so beside. */
export interface Departure {
  readonly file: string;
  readonly line: number;
  readonly actions: readonly string[];
  readonly precedent: PrecedentNote;
}

export interface Review {
  /** Its findings are the new ones. */
  readonly outcome: LintResult;
  readonly fixed: readonly Finding[];
  readonly existing: readonly Finding[];
  /** New findings that a suppression or the baseline hides. */
  readonly excused: readonly Finding[];
  readonly callouts: readonly string[];
  /** For a new copy, only what differs from its sibling. */
  readonly diff: AccessDiff;
  readonly copies: readonly NewCopies[];
  readonly departures: readonly Departure[];
}

/** What is found on each side, before any suppression. */
export interface Finders {
  readonly old: Finder;
  readonly now: Finder;
}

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

/** The part of each finding that is, or is not, also in `others`. */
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
  // What only the change's own `ignore` and `kinds` take away is not fixed, and if it is new it is listed as excused.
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
