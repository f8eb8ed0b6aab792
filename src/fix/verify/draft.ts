// A draft is a scope's files with proposed edits applied, loaded and linted in memory. This file makes drafts and compares
// their findings.
import type { Finding } from "../../../rules/finding.js";
import { POLICY_RULES } from "../../../rules/index.js";
import { warnsBesideTags } from "../../../rules/tag-conditionable/shared-text.js";
import { recordsFor } from "../../lint/baseline/copies.js";
import { compareWithRecords } from "../../lint/compare-records.js";
import { conclude } from "../../lint/outcome.js";
import { recordOf, typedRecordsOf, type FindingRecord } from "../../lint/records.js";
import { ruleFinder } from "../../lint/run-rules.js";
import type { Settings } from "../../lint/settings.js";
import { isTerraformFile, mayReadOthers } from "../../readers/formats.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { withTexts } from "../../tree/tree.js";
import type { LoadedFile } from "../../workspace/files.js";
import { loadFiles } from "../../workspace/load.js";
import { FileCache, loadUnit } from "../../workspace/unit.js";
import type { Scope } from "../scope.js";

export interface LintedFile {
  readonly file: LoadedFile;
  /** The findings of every policy rule, even rules that are turned off. An edit must not add a warning or an error here. */
  readonly found: readonly Finding[];
  /** The findings that a lint would report, without those that arise only from a calling module's arguments. */
  readonly reported: readonly Finding[];
}

/** A scope's linted files, by absolute path. */
export type Draft = ReadonlyMap<string, LintedFile>;

/** Applies the configuration, ignore comments and baseline to `found`. For speed, only this file's baseline entries are used. */
export function reportedOf(file: LoadedFile, found: Finding[], settings: Settings): Finding[] {
  const findings = recordsFor(settings.baseline, settings.config, file.absolute);
  const baseline = { path: settings.baseline.path, findings };
  return conclude([file], { ...settings, baseline }, [], () => found).findings.filter(
    ({ place }) => place.file === file.path,
  );
}

function finderFor(settings: Settings): ReturnType<typeof ruleFinder> {
  return ruleFinder({ ...settings, rules: [...POLICY_RULES, ...(settings.config.house ?? [])].map(({ id }) => id) });
}

export function lintFile(file: LoadedFile, settings: Settings, find = finderFor(settings)): LintedFile {
  const found = find(file);
  // `parts[0]` is the file evaluated without any calling module's arguments. Its policies are in the same order as in `file`.
  const own = isTerraformFile(file.absolute) && !file.isBroughtIn ? file.parts?.[0] : undefined;
  return { file, found, reported: reportedOf(own ?? file, own ? find(own) : found, settings) };
}

/** Whether the scope is a single file that neither reads nor is read by another, so that no folder needs searching. */
function isAlone({ files: [file, ...others], inputs }: Scope): boolean {
  return file !== undefined && others.length === 0 && inputs.length === 1 && !file.parts && !mayReadOthers(file.source);
}

function draftFrom(files: readonly LoadedFile[], settings: Settings): Draft {
  // With one finder for all files, a rule that checks a whole unit runs once.
  const find = finderFor(settings);
  return new Map(files.map((file) => [file.absolute, lintFile(file, settings, find)]));
}

/** The text of each file that is not empty, by absolute path. */
export function textsOf(files: readonly LoadedFile[]): Map<string, string> {
  return new Map(files.filter(({ source }) => source.text).map(({ absolute, source }) => [absolute, source.text]));
}

/** Loads and lints a scope, using `texts` (by absolute path) in place of the original text of those files. */
export function draftOf(scope: Scope, texts: ReadonlyMap<string, string>, settings: Settings): Draft {
  const { files, inputs } = scope;
  const known = new Map([...textsOf(files), ...texts]);
  const workspace = { ...settings, tree: withTexts(settings.tree, known) };
  if (!isAlone(scope)) return draftFrom(loadFiles(inputs, workspace), settings);
  if (texts.size === 0) return draftFrom(files, settings);
  return draftFrom(loadUnit(inputs, new FileCache(inputs, workspace)).own, settings);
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
