import path from "node:path";
import type { ChangeSet } from "./change-set.js";
import { pathsOf } from "./git/repository.js";
import { BASELINE_NAME } from "../lint/baseline/file.js";
import { CONFIG_NAME, isIgnored, type ConfigData } from "../workspace/config.js";
import type { LoadedFile } from "../workspace/files.js";
import type { Settings } from "../lint/settings.js";
import { unique } from "../support/collections.js";
import { relativePath } from "../support/paths.js";
import { code, codeList } from "../support/phrases.js";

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

function commentsOf(file: LoadedFile | undefined): string[] {
  return file?.comments.map(({ start, end }) => file.source.text.slice(start, end).trim()) ?? [];
}

function fileCallouts(old: LoadedFile | undefined, now: LoadedFile): string[] {
  const comments = difference(commentsOf(old), commentsOf(now));
  const kinds = now.policies.flatMap(({ name, kind, isBare }) => {
    const before = old?.policies.find((policy) => (isBare ? policy.isBare : policy.name === name));
    const renamed = old && old.path !== now.path ? `, renamed from ${code(old.path)},` : "";
    return before && before.kind !== kind
      ? [
          `${code(isBare ? now.path : name)}${renamed} changed kind from ${before.kind} to ${kind}, which decides the rules that run on it.`,
        ]
      : [];
  });
  return [...(comments ? [`Suppression comments changed: ${code(now.path)} ${comments}.`] : []), ...unique(kinds)];
}

/** Warns of policies renamed to a file that we do not read. Their findings would otherwise look fixed. */
function escapes({ old, now, changes }: ChangeSet, cwd: string): string[] {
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
export function calloutsOf(changeSet: ChangeSet, settings: Settings): string[] {
  const { old, linted, nameOf } = changeSet;
  const oldByName = new Map(old.map((file) => [nameOf(file), file]));
  return [
    ...ownFileCallouts(changeSet, settings),
    ...linted.flatMap((file) => fileCallouts(oldByName.get(nameOf(file)), file)),
    ...escapes(changeSet, settings.cwd),
    ...newlyIgnored(changeSet, settings),
  ];
}
