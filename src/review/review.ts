// Builds a review: which findings a change adds, fixes or leaves, how access changes, and whether it edits the checks.
import path from "node:path";
import type { Finding, PrecedentNote } from "../../rules/finding.js";
import { UNUSED_SUPPRESSION } from "../../rules/unused-suppression.js";
import type { AccessDiff } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import { BASELINE_NAME } from "../lint/baseline/file.js";
import { claimKey, claimsOf, narrowTo } from "../lint/claims.js";
import { compareWithRecords } from "../lint/compare-records.js";
import { compareFindings } from "../lint/findings.js";
import { fixedAmong } from "../lint/fixed.js";
import { withGranted } from "../lint/granted.js";
import { judged } from "../lint/judge.js";
import type { JudgedFile } from "../lint/judged.js";
import { concludeJudged, type LintResult } from "../lint/outcome.js";
import { recordOf } from "../lint/records.js";
import type { Finder } from "../lint/run-rules.js";
import { isSelected, settingsFor, type Settings } from "../lint/settings.js";
import { groupBy, memoize, unique } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";
import { CONFIG_NAME, isIgnored, type ConfigData } from "../workspace/config.js";
import { isUnseen, type LoadedFile } from "../workspace/files.js";
import type { Mergeable } from "../workspace/load.js";
import type { ChangeSet } from "./change-set.js";
import { comparedIn } from "./compared.js";
import { brokenByChange, expectationCallouts } from "./expectations.js";
import { pathsOf } from "./git/repository.js";
import { withRenames } from "./renamed-findings.js";
import { withRoots } from "./root-modules.js";
import { againstSiblings, type NewCopies } from "./siblings.js";

/** A changed statement that has no finding, but grants an action with fewer limits than the repository's other policies do. */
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
  /** The paths of the modules, templates and policy files that were compared, for display. A folder ends in `/`. */
  readonly compared: readonly string[];
  readonly copies: readonly NewCopies[];
  readonly departures: readonly Departure[];
}

/** For each side, a function that returns a file's findings before any suppression is applied. */
export interface Finders {
  readonly old: Finder;
  readonly now: Finder;
}

function settingsIn(config: ConfigData): string[] {
  const { rules = {}, kinds = {}, ignore = [], suppress = [], houseRules = [], overrides = [], families = [] } = config;
  return [
    ...Object.entries(rules).map(([rule, setting]) => `rules: ${rule} ${JSON.stringify(setting)}`),
    ...Object.entries(kinds).map(([glob, kind]) => `kinds: ${glob} ${kind}`),
    ...ignore.map((glob) => `ignore: ${glob}`),
    ...suppress.map((suppression) => `suppress: ${JSON.stringify(suppression)}`),
    ...houseRules.map((rule) => `houseRules: ${JSON.stringify({ ...rule, reason: undefined })}`),
    ...overrides.map((override) => `overrides: ${JSON.stringify(override)}`),
    ...families.map((glob) => `families: ${glob}`),
  ];
}

function difference(before: readonly string[], after: readonly string[]): string {
  const onlyIn = (side: readonly string[], other: readonly string[]): string[] => {
    const left = [...other];
    return side.filter((item) => !left.includes(item) || left.splice(left.indexOf(item), 1).length === 0);
  };
  const [added, removed] = [onlyIn(after, before), onlyIn(before, after)];
  return [added.length > 0 && `adds ${codeList(added, 10)}`, removed.length > 0 && `removes ${codeList(removed, 10)}`]
    .filter(Boolean)
    .join(", and ");
}

function ownFileCallouts({ changes, configs }: ChangeSet, { cwd, config, baseline }: Settings): string[] {
  const configPath = config.file && path.resolve(cwd, config.file.source.path);
  return pathsOf(changes.filter(({ through }) => through === undefined)).flatMap((absolute) => {
    const name = code(relativePath(cwd, absolute));
    if (absolute === baseline.path || path.basename(absolute) === BASELINE_NAME)
      return [`The baseline ${name} changed.`];
    if (absolute !== configPath && path.basename(absolute) !== CONFIG_NAME) return [];
    const detail = absolute === configPath ? difference(settingsIn(configs.base), settingsIn(config)) : "";
    return [`The configuration ${name} changed${detail ? `: it ${detail}` : ""}.`];
  });
}

function commentsOf(file: JudgedFile | undefined): string[] {
  return file?.comments.map(({ start, end }) => file.source.text.slice(start, end).trim()) ?? [];
}

function fileCallouts(old: JudgedFile | undefined, now: JudgedFile, keepsComments: boolean): string[] {
  const comments = keepsComments ? "" : difference(commentsOf(old), commentsOf(now));
  const kinds = now.policies.flatMap(({ name, kind, isBare, supplier }) => {
    // The callers of a module may each have a policy of this name, and use it as different kinds.
    const namesakes = old?.policies.filter((policy) => (isBare ? policy.isBare : policy.name === name)) ?? [];
    const before = supplier || namesakes.some((policy) => policy.kind === kind) ? undefined : namesakes[0];
    const renamed = old && old.path !== now.path ? `, renamed from ${code(old.path)},` : "";
    return before
      ? [
          `${code(isBare ? now.path : name)}${renamed} changed kind from ${before.kind} to ${kind}, which decides the rules that run on it.`,
        ]
      : [];
  });
  return [...(comments ? [`Suppression comments changed: ${code(now.path)} ${comments}.`] : []), ...unique(kinds)];
}

/** Warns of policies renamed to a file that we do not read. Their findings would otherwise look fixed. */
function escapes({ all: { old, now }, changes }: ChangeSet, cwd: string): string[] {
  return changes.flatMap((change) => {
    const before = old.find(({ absolute, status }) => absolute === change.old && status === "linted");
    const isStillRead = now.some(({ absolute, status }) => absolute === change.now && status !== "skipped");
    return before && change.now && change.now !== change.old && !isStillRead
      ? [`${code(relativePath(cwd, change.now))} is no longer read as a policy.`]
      : [];
  });
}

function newlyIgnored({ now, changes, isSkipped }: ChangeSet, { config }: Settings): string[] {
  const changed = new Set(pathsOf(changes).filter((file) => !isSkipped(file)));
  const files = now.filter(
    ({ absolute, status }) => status !== "skipped" && changed.has(absolute) && isIgnored(config, absolute),
  );
  const names = files.map((file) => file.path);
  return names.length > 0
    ? [`${codeList(names, 10)} changed too. The new \`ignore\` excuses findings there, but not changes in access.`]
    : [];
}

/** Warnings that a change edits the configuration, the baseline or suppressions, and so may hide its own findings. */
function calloutsOf(
  changeSet: ChangeSet,
  old: readonly JudgedFile[],
  linted: readonly JudgedFile[],
  settings: Settings,
): string[] {
  const { nameOf, homeOf } = changeSet;
  const oldByName = new Map(old.map((file) => [nameOf(file), file]));
  const [before, after] = [groupBy(old, homeOf), groupBy(linted, homeOf)];
  // A suppression comment that only moves among a module's files hides nothing new.
  const keepsComments = memoize(
    (home: string) =>
      !difference(before.get(home)?.flatMap(commentsOf) ?? [], after.get(home)?.flatMap(commentsOf) ?? []),
  );
  return [
    ...expectationCallouts(changeSet.configs.base, settings.config),
    ...ownFileCallouts(changeSet, settings),
    ...linted.flatMap((file) => fileCallouts(oldByName.get(nameOf(file)), file, keepsComments(homeOf(file)))),
    ...escapes(changeSet, settings.cwd),
    ...newlyIgnored(changeSet, settings),
  ];
}

/** One comparison key for each thing that a finding reports: a finding on 5 actions gives 5 keys, each including its position. */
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

/** Keeps the part of each finding (say 2 of 5 actions) that `others` also report or, if `isWanted` is false, that they do not. */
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
  changed: ChangeSet<JudgedFile>,
  finders: Finders,
  settings: Settings,
): Promise<{ review: Review; errors: string[] }> {
  const findIn =
    (side: keyof Finders): Finder =>
    (file) =>
      finders[side](file).map((finding) => withGranted(finding, file, settings));
  const { changeSet, sides, records, copies } = againstSiblings(changed, findIn("old"), settings);
  const { earlier: roots, isSkipped } = changed;
  const current = withRoots(
    changeSet.linted.map((file) => judged(file, findIn("now")(file), settings)),
    roots.now.filter(({ absolute }) => !isSkipped(absolute)),
  );
  const linted = current.flatMap(({ findings }) => findings);
  // Also check the files that the change hides by editing `ignore` or `kinds`. Otherwise their old findings would look
  // fixed, and their new findings would be missing from the review's `excused` list.
  const isLinted = new Set(changeSet.linted);
  const isJudged = (file: LoadedFile): boolean => !isLinted.has(file) && !isSkipped(file.absolute);
  const silenced = filterBy(changeSet.now.filter(isJudged).flatMap(findIn("now")), linted, false);
  // The rules run first, since the comparison may use up a unit's limit on how much is evaluated.
  const before = withRoots(
    changeSet.old.map((file) => judged(file, isSkipped(file.absolute) ? [] : findIn("old")(file), settings)),
    roots.old,
  );
  const { diff, errors } = await diffFiles(sides);
  const earlier = before.flatMap((file) => (isSkipped(file.absolute) ? [] : withRenames(file, diff, changeSet.now)));
  const found = { old: earlier, now: [...linted, ...silenced] };
  const namesIn = (files: readonly Mergeable[]): ((finding: Finding) => string) => {
    const names = new Map(files.map((file) => [file.path, changeSet.homeOf(file)]));
    return ({ place }) => names.get(place.file) ?? place.file;
  };
  const [oldNameOf, newNameOf] = [namesIn([...changeSet.all.now, ...changeSet.all.old]), namesIn(changeSet.all.now)];
  const broken = brokenByChange(changeSet, settings);
  const { fresh: ofRules } = compareWithRecords(
    found.now,
    [...found.old.map((finding) => recordOf(finding, oldNameOf(finding))), ...records],
    newNameOf,
  );

  const fresh = [...ofRules, ...broken.fresh];
  const isWanted = ({ rule, place }: Finding): boolean => isSelected(settingsFor(settings, place.file), rule);
  const unread = new Set(changeSet.all.now.filter(isUnseen).map((file) => changeSet.homeOf(file)));
  // A finding in a file that can no longer be read is not fixed.
  const fixed = fixedAmong(
    { findings: found.old, fileOf: oldNameOf },
    { findings: found.now, fileOf: newNameOf },
  ).filter((finding) => !unread.has(oldNameOf(finding)) && isWanted(finding));

  const all = concludeJudged(current, settings, broken.all);
  const findings = filterBy(all.findings, fresh, true).sort(compareFindings);
  const review = {
    outcome: { ...all, findings },
    fixed,
    existing: filterBy(all.findings, fresh, false).filter(({ rule }) => rule !== UNUSED_SUPPRESSION.id),
    excused: filterBy(fresh, all.findings, false).filter(isWanted),
    callouts: calloutsOf(changeSet, before, current, settings),
    diff,
    compared: [...comparedIn(sides, settings.cwd), ...roots.compared].sort(),
    copies,
    departures: [],
  };
  return { review, errors };
}
