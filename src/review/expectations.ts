// Finds what a change does to the configuration's expectations: which it breaks, and which it weakens or removes.
import path from "node:path";
import { describeExpectation, EXPECT_PREFIX, type ExpectationData } from "../../rules/expect.js";
import type { Finding } from "../../rules/finding.js";
import { brokenExpectations } from "../lint/expect/index.js";
import type { Settings } from "../lint/settings.js";
import { collect, without } from "../support/collections.js";
import { code, codeList, listOf } from "../support/phrases.js";
import { covers } from "../support/wildcard.js";
import type { ConfigData } from "../workspace/config.js";
import { inputFor } from "../workspace/discover.js";
import type { ChangeSet } from "./change-set.js";
import { pathsOf } from "./git/repository.js";

function keyOf({ rule, messageId, subject, place, actions, resources }: Finding): string {
  return JSON.stringify([rule, messageId, subject, place.file, actions, resources]);
}

/** The failures after the change, and those of them that were not there before it. */
export function brokenByChange(
  { all: { now, old }, changes, trees, configs, isInScope }: ChangeSet,
  settings: Settings,
): { all: Finding[]; fresh: Finding[] } {
  if (!settings.config.expectations?.length) return { all: [], fresh: [] };
  const changed = pathsOf(changes)
    .filter(isInScope)
    .map((file) => inputFor(settings.cwd, path.resolve(file)));
  const touched = [...changed, ...now, ...old].map(({ path: shown, absolute }) => ({ path: shown, absolute }));
  const all = brokenExpectations(touched, { ...settings, tree: trees.now, config: configs.now }, { reportsAll: true });
  const before = { ...settings, tree: trees.old, config: { ...configs.base, treatment: configs.old.treatment } };
  return {
    all,
    fresh: all.length > 0 ? without(all, brokenExpectations(touched, before, { reportsAll: true }), keyOf) : [],
  };
}

/** The items of `before` that no item of `after` covers. */
function dropped(before: readonly string[], after: readonly string[], fold = (text: string) => text): string[] {
  return before.filter((item) => !after.some((other) => covers(fold(other), fold(item))));
}

/** Each way in which the new version of an entry may check less than the old one did. */
function weakenings(old: ExpectationData, now: ExpectationData): string[] {
  const say = (verb: string, items: readonly string[]): string | undefined =>
    items.length > 0 ? `${verb} ${codeList(items, 6)}` : undefined;
  const isExclusion = (glob: string): boolean => glob.startsWith("!");
  const [oldFiles, files] = [old.files ?? ["**"], now.files ?? ["**"]];
  const valueOf = (context: ExpectationData["context"], key: string): string =>
    JSON.stringify([context?.[key]].flat().map(String).sort());
  const keys = Object.keys(now.context ?? {}).filter((key) => valueOf(old.context, key) !== valueOf(now.context, key));
  const keepsHolders =
    old.holder === undefined || now.holder === undefined ? old.holder === now.holder : covers(now.holder, old.holder);
  if (Boolean(old.can) !== Boolean(now.can)) return [`now says ${now.can ? "`can`" : "`cannot`"}`];
  return [
    say("no longer covers", [
      ...dropped(old.can ?? old.cannot ?? [], now.can ?? now.cannot ?? [], (text) => text.toLowerCase()),
      ...dropped(old.on ?? ["*"], now.on ?? ["*"]),
      ...(files.includes("**") ? [] : without(oldFiles, files).filter((glob) => !isExclusion(glob))),
    ]),
    say(
      "leaves out",
      without(files.filter(isExclusion), oldFiles).map((glob) => glob.slice(1)),
    ),
    keepsHolders
      ? undefined
      : `is about ${now.holder === undefined ? "whole files" : code(now.holder)} instead of ${old.holder === undefined ? "whole files" : code(old.holder)}`,
    say("makes an exception for", dropped(now.except ?? [], old.except ?? [])),
    say("is only about requests with its new value of", keys),
  ].filter((clause) => clause !== undefined);
}

export function expectationCallouts(base: ConfigData, config: ConfigData): string[] {
  return collect(base.expect ?? [], (old) => {
    const name = code(EXPECT_PREFIX + old.id);
    const entries = config.expect ?? [];
    const now = entries.find(({ id }) => id === old.id);
    // An entry that is only renamed, or that another now covers, is as strong as before.
    if (entries.some((other) => weakenings(old, other).length === 0)) return undefined;
    return now
      ? `The change weakens the expectation ${name}: it ${listOf(weakenings(old, now))}.`
      : `The change removes the expectation ${name}: ${describeExpectation(old)}.`;
  });
}
