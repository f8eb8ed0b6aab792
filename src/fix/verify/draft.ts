// A scope's files as they would be with some text, read and linted but not written.
import type { Finding } from "../../../rules/finding.js";
import { POLICY_RULES } from "../../../rules/index.js";
import { recordsFor } from "../../lint/baseline/copies.js";
import { conclude } from "../../lint/outcome.js";
import { ruleFinder } from "../../lint/run-rules.js";
import type { Settings } from "../../lint/settings.js";
import { isTerraformFile, mayReadOthers } from "../../readers/formats.js";
import { withTexts } from "../../tree/tree.js";
import type { LoadedFile } from "../../workspace/files.js";
import { loadFiles } from "../../workspace/load.js";
import { loadUnit, FileCache } from "../../workspace/unit.js";
import type { Scope } from "../scope.js";

export interface LintedFile {
  readonly file: LoadedFile;
  /** What every rule finds, whichever were chosen or turned off. An edit must add nothing to these. */
  readonly found: readonly Finding[];
  /** What a lint would report. A module is edited as it stands, so this leaves out what only its callers bring. */
  readonly reported: readonly Finding[];
}

/** By absolute path. */
export type Draft = ReadonlyMap<string, LintedFile>;

/** What a lint reports of these findings. It is given only the file's part of the baseline, since it is asked for each. */
export function reportedOf(file: LoadedFile, found: Finding[], settings: Settings): Finding[] {
  const findings = recordsFor(settings.baseline, settings.config, file.absolute);
  const baseline = { path: settings.baseline.path, findings };
  return conclude([file], { ...settings, baseline }, () => found).findings.filter(
    ({ place }) => place.file === file.path,
  );
}

export function lintFile(file: LoadedFile, settings: Settings): LintedFile {
  const find = ruleFinder({
    ...settings,
    rules: [...POLICY_RULES, ...(settings.config.house ?? [])].map(({ id }) => id),
  });
  const found = find(file);
  // A module's own reading comes first among its parts, so its policies have the same positions in both.
  const own = isTerraformFile(file.absolute) && !file.isBroughtIn ? file.parts?.[0] : undefined;
  return { file, found, reported: reportedOf(own ?? file, own ? find(own) : found, settings) };
}

/** Nothing reads it and it reads nothing, so its folder need not be searched again. */
function isAlone({ files: [file, ...others], inputs }: Scope): boolean {
  return file !== undefined && others.length === 0 && inputs.length === 1 && !file.parts && !mayReadOthers(file.source);
}

function draftFrom(files: readonly LoadedFile[], settings: Settings): Draft {
  return new Map(files.map((file) => [file.absolute, lintFile(file, settings)]));
}

/** The text of each file that has any, by absolute path. */
export function textsOf(files: readonly LoadedFile[]): Map<string, string> {
  return new Map(files.filter(({ source }) => source.text).map(({ absolute, source }) => [absolute, source.text]));
}

/** `texts` has the files that differ from what was first read, by absolute path. */
export function draftOf(scope: Scope, texts: ReadonlyMap<string, string>, settings: Settings): Draft {
  const { files, inputs } = scope;
  const known = new Map([...textsOf(files), ...texts]);
  const workspace = { ...settings, tree: withTexts(settings.tree, known) };
  if (!isAlone(scope)) return draftFrom(loadFiles(inputs, workspace), settings);
  if (texts.size === 0) return draftFrom(files, settings);
  return draftFrom(loadUnit(inputs, new FileCache(inputs, workspace)).own, settings);
}

function typedSubjectOf({ asTyped, subject }: Finding): string | undefined {
  return asTyped?.subject ?? subject;
}

/** The same finding in another reading of its file, where its policy may have another position. */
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
  return same && { ...finding, policy: same.policy, statement: same.statement, repair: same.repair };
}
