// A draft is a scope's files with proposed edits applied, loaded and linted in memory. This file makes drafts and compares
// their findings.
import type { Finding } from "../../../rules/finding.js";
import { POLICY_RULES } from "../../../rules/index.js";
import { warnsBesideTags } from "../../../rules/tag-conditionable/shared-text.js";
import { recordsFor } from "../../lint/baseline/copies.js";
import { compareWithRecords } from "../../lint/compare-records.js";
import { judged } from "../../lint/judge.js";
import type { JudgedFile } from "../../lint/judged.js";
import { concludeJudged } from "../../lint/outcome.js";
import { recordOf, typedRecordsOf, type FindingRecord } from "../../lint/records.js";
import { ruleChecker, type Finder } from "../../lint/run-rules.js";
import type { Settings } from "../../lint/settings.js";
import { isTerraformFile, mayReadOthers } from "../../readers/formats.js";
import { collect, compareText, groupBy, unique } from "../../support/collections.js";
import { withTexts } from "../../tree/tree.js";
import type { LoadedFile } from "../../workspace/files.js";
import { loadAlone, loadLinked } from "../../workspace/load.js";
import { FileCache, loadUnit } from "../../workspace/unit.js";
import type { Scope, ScopeFile } from "../scope.js";
import { EarlierLint } from "./earlier-lint.js";

export interface LintedFile {
  readonly file: LoadedFile;
  /** The findings of every policy rule, even rules that are turned off. An edit must not add a warning or an error here. */
  readonly found: readonly Finding[];
  /** The findings that a lint would report, without those that arise only from a calling module's arguments. */
  readonly reported: readonly Finding[];
}

/** A scope's linted files, by absolute path. */
export type Draft = ReadonlyMap<string, LintedFile>;

/** Applies the configuration, ignore comments and baseline to a file's findings. For speed, only its own baseline entries are used. */
export function reportedOf(file: JudgedFile, settings: Settings): Finding[] {
  if (file.findings.length + file.comments.length === 0) return [];
  const findings = recordsFor(settings.baseline, settings.config, file.absolute);
  const baseline = { path: settings.baseline.path, findings };
  return concludeJudged([file], { ...settings, baseline }, []).findings.filter(({ place }) => place.file === file.path);
}

export function withEveryRule(settings: Settings): Settings {
  return { ...settings, rules: [...POLICY_RULES, ...(settings.config.house ?? [])].map(({ id }) => id) };
}

/** A given Terraform file as its module reads it without any caller's arguments. Undefined if nothing calls the module. */
export function withoutCallers<F extends LoadedFile<unknown>>(file: F): F | undefined {
  return isTerraformFile(file.absolute) && !file.isBroughtIn ? file.parts?.[0] : undefined;
}

/** The rules run only when their findings are asked for: a caller need not be linted unless there is an edit to check. */
function lintFile(file: LoadedFile, settings: Settings, find: Finder): LintedFile {
  const own = withoutCallers(file);
  let [found, reported]: (Finding[] | undefined)[] = [];
  return {
    file,
    get found() {
      return (found ??= find(file));
    },
    // The policies of `own` are in the same order as in `file`.
    get reported() {
      return (reported ??= reportedOf(judged(own ?? file, own ? find(own) : (found ??= find(file)), settings), settings));
    },
  };
}

function draftFrom(files: readonly LoadedFile[], { earlierLint = new EarlierLint() }: Scope, settings: Settings): Draft {
  // With one finder for all files, a rule that checks a whole unit runs once.
  const find = earlierLint.finderFor(files, ruleChecker(withEveryRule(settings)));
  return new Map(files.map((file) => [file.absolute, lintFile(file, settings, find)]));
}

/** The text of each file that is not empty, by absolute path. */
export function textsOf(files: readonly ScopeFile[]): Map<string, string> {
  return new Map(files.filter(({ source }) => source.text).map(({ absolute, source }) => [absolute, source.text]));
}

export function filesOf(draft: Draft): LoadedFile[] {
  return [...draft.values()].map(({ file }) => file);
}

/**
 * Loads a scope, using `texts` (by absolute path) in place of the text of those files. Other files have the text that they have in
 * `earlier`, and are not parsed again.
 */
export function draftOf(scope: Scope, texts: ReadonlyMap<string, string>, settings: Settings, earlier?: Draft): Draft {
  const { files, inputs, loaded } = scope;
  if (loaded && !earlier && texts.size === 0) return draftFrom(loaded, scope, settings);
  const old = earlier ? filesOf(earlier) : [];
  const tree = withTexts(settings.tree, new Map([...textsOf(files), ...textsOf(old), ...texts]));
  const parsed = new Map(old.map(({ absolute, source }) => [absolute, source]));
  const cache = new FileCache(scope.cache.inputs, { ...settings, tree }, { cache: scope.cache, parsed });
  // No folder needs searching for a unit that neither reads nor is read by another.
  if (loaded && !loaded.some(({ source }) => mayReadOthers(source)))
    return draftFrom(loadUnit(inputs, cache).own, scope, settings);
  const { linked, alone } = loadLinked(inputs, cache, (file) => file);
  const all = [...linked, ...loadAlone(alone, cache)].sort((a, b) => compareText(a.path, b.path));
  return draftFrom(all, scope, settings);
}

/** Drops the values of `--var`. Edits are planned and checked without them, so that an edit suits every deployment. */
export function withoutValues(settings: Settings): Settings {
  return settings.given ? { ...settings, given: undefined } : settings;
}

function typedSubjectOf({ asTyped, subject }: Finding): string | undefined {
  return asTyped?.subject ?? subject;
}

/** Looks for `finding` in another lint of the same file, and returns it with that lint's policy, statement and repair. */
export function counterpartIn(found: readonly Finding[], finding: Finding): Finding | undefined {
  const { rule, messageId, subject, actions, place, items } = finding;
  const isAt = (other: Finding): boolean =>
    other.place.start === place.start ||
    (items !== undefined && other.items?.some(({ extent }) => extent?.start === place.start) === true);
  const same = found.find(
    (other) =>
      other.rule === rule &&
      other.messageId === messageId &&
      (other.subject === subject || typedSubjectOf(other) === typedSubjectOf(finding)) &&
      isAt(other) &&
      actions.every((action) => other.actions.includes(action)),
  );
  return (
    same && {
      ...finding,
      policy: same.policy,
      statement: same.statement,
      repair: same.repair,
      inference: same.inference,
    }
  );
}

function groupOf({ policy, rule, subject }: FindingRecord): string {
  return JSON.stringify([policy, rule, subject]);
}

/** The warnings and errors in `after` that an edit introduced, because nothing in `before` accounts for them. */
export function newWarnings(before: readonly Finding[], after: readonly Finding[]): Finding[] {
  if (after.every(({ severity }) => severity === "info")) return [];
  // A unit's first tag condition turns its other open writes into warnings. The edit did not introduce those.
  const records = before.map((each) => recordOf(warnsBesideTags(each) ? { ...each, severity: "warning" } : each, ""));
  const [unchanged, groups] = [new Set(records.map((record) => JSON.stringify(record))), groupBy(records, groupOf)];
  // The pieces of a split statement repeat the findings on its resources and conditions. Repeats do not count as new.
  return after.filter((finding) => {
    const record = recordOf(finding, "");
    if (finding.severity === "info" || unchanged.has(JSON.stringify(record))) return false;
    const like = collect(unique([record, ...typedRecordsOf(finding, "")].map(groupOf)), (group) => groups.get(group));
    return compareWithRecords([finding], like, () => "").fresh.length > 0;
  });
}
