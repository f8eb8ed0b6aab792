// Decides which actions a statement's `Action` or `NotAction` matches.
import type { Entries, Statement, Value } from "../../policy/model.js";
import { isKnown } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { actionsMatching, splitAction } from "../../reference/aws/actions.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { groupBy, memoize, memoizeWeakly } from "../../support/collections.js";
import { widest } from "../../support/masks.js";
import { covers, matches, overlaps } from "../../support/wildcard.js";

interface ActionPattern {
  readonly lower: string;
  /** The lower-cased text before the entry's first wildcard. */
  readonly start: string;
  readonly isWildcard: boolean;
  /** Undefined when the service prefix has a wildcard, as in `*`. */
  readonly service: string | undefined;
  /** The actions that the entry matches. Left empty when the service prefix has a wildcard. */
  readonly actions: readonly Action[];
}

const parsePattern = memoize((masked: string): ActionPattern => {
  const lower = masked.toLowerCase();
  const wildcardAt = lower.search(/[*?]/);
  const start = wildcardAt < 0 ? lower : lower.slice(0, wildcardAt);
  const spansServices = wildcardAt >= 0 && !start.includes(":");
  return {
    lower,
    start,
    isWildcard: wildcardAt >= 0,
    service: spansServices ? undefined : splitAction(start)[0],
    actions: spansServices ? [] : actionsMatching(lower),
  };
});

/** An entry of `Action`, with what it stands for. */
export interface Expansion {
  readonly entry: Value;
  readonly pattern: ActionPattern;
  /** What `actionsOf` gives. */
  readonly actions: readonly Action[];
}

function expansionOf(entry: Value): Expansion {
  const pattern = parsePattern(entry.masked);
  return { entry, pattern, actions: pattern.actions };
}

/** An `Action` list with at least this many wildcards has them sorted by service. */
const MANY_WILDCARDS = 8;

interface Index {
  /** The entries that have no unknown part. */
  readonly known: readonly Expansion[];
  readonly named: ReadonlyMap<string, Value>;
  readonly wildcards: readonly Expansion[];
  /** Undefined if there are few wildcards, or if one has a wildcard for its service, as `*` does. */
  readonly byService: ReadonlyMap<string | undefined, readonly Expansion[]> | undefined;
}

const indexOf = memoizeWeakly((values: readonly Value[]): Index => {
  const all = values.map(expansionOf);
  const named = new Map<string, Value>();
  // Backwards, so that the first of several equal entries is kept.
  for (const { entry, pattern } of all.toReversed()) named.set(pattern.lower, entry);
  const wildcards = all.filter(({ pattern }) => pattern.isWildcard);
  const isSorted =
    wildcards.length >= MANY_WILDCARDS && wildcards.every(({ pattern }) => pattern.service !== undefined);
  return {
    known: all.filter(({ entry }) => isKnown(entry)),
    named,
    wildcards,
    byService: isSorted ? groupBy(wildcards, ({ pattern }) => pattern.service) : undefined,
  };
});

function takesIn({ start, lower }: ActionPattern, id: string): boolean {
  return id.startsWith(start) && matches(lower, id);
}

/** The entry that names action `id` (in lower case) exactly, or else the first wildcard entry that matches it. */
export function findEntry({ values }: Entries, id: string): Value | undefined {
  const { named, wildcards, byService } = indexOf(values);
  const exact = named.get(id);
  if (exact ?? wildcards.length === 0) return exact;
  const near = byService ? byService.get(id.slice(0, id.indexOf(":"))) : wildcards;
  return near?.find(({ pattern }) => takesIn(pattern, id))?.entry;
}

/** Returns a test of whether `findEntry` finds an entry for any of the actions `ids` (in lower case). */
export function listsAnyOf(ids: readonly string[]): (entries: Entries) => boolean {
  const takesOne = memoize((pattern: ActionPattern) => ids.some((id) => takesIn(pattern, id)));
  const wanted = new Set(ids);
  return ({ values }) => {
    const { named, wildcards } = indexOf(values);
    const isNamed =
      named.size < ids.length ? [...named.keys()].some((id) => wanted.has(id)) : ids.some((id) => named.has(id));
    return isNamed || wildcards.some(({ pattern }) => takesOne(pattern));
  };
}

/** The entries with unknown parts that could match action `id` (in lower case) once they are filled in. */
export function unknownEntriesFor({ values, known }: Entries, id: string): Value[] {
  if (known === values) return [];
  return values.filter((entry) => !isKnown(entry) && overlaps(widest(entry.masked.toLowerCase()), id));
}

/** The `Action` entry that surely matches action `id` (in lower case), or the word `NotAction` if that list surely omits it. */
export function entryForId({ actions }: Statement, id: string): Value | undefined {
  if (!actions) return undefined;
  const entry = findEntry(actions, id);
  if (!actions.isNegated) return entry;
  return entry || unknownEntriesFor(actions, id).length > 0 ? undefined : actions.member.key;
}

export function entryFor(statement: Statement, action: Action): Value | undefined {
  return entryForId(statement, action.lowerId);
}

/** The entries of `Action` that have no unknown part. Empty for a statement with `NotAction`. */
export function listedEntries({ actions }: Statement): readonly Value[] {
  return actions && !actions.isNegated ? actions.known : [];
}

/** `listedEntries`, each with its actions. In a loop over every entry, this saves looking each one up. */
export function listedExpansions({ actions }: Statement): readonly Expansion[] {
  return actions && !actions.isNegated ? indexOf(actions.values).known : [];
}

/** The entries of `Action` that have no unknown part. For a statement with `NotAction`, a single `*`. */
export function grantingEntries(statement: Statement): readonly Value[] {
  return statement.actions?.isNegated ? [stringNode("*", statement.actions.member.key.span)] : listedEntries(statement);
}

/** `grantingEntries`, each with its actions. */
export function grantingExpansions(statement: Statement): readonly Expansion[] {
  return statement.actions?.isNegated ? grantingEntries(statement).map(expansionOf) : listedExpansions(statement);
}

/** Whether the entry has a wildcard in its service prefix, as `*` does. Expanding it would load every service's data. */
export function spansServices(entry: Value): boolean {
  return parsePattern(entry.masked).service === undefined;
}

/** The actions that an `Action` entry matches. Empty for an entry such as `*`, which spans services. */
export function actionsOf(entry: Value): readonly Action[] {
  return parsePattern(entry.masked).actions;
}

/** Whether the action pattern `outer` matches every action that `inner` does, as `s3:*` does for `s3:Get*`. */
export function actionsHold(outer: string, inner: string): boolean {
  return covers(outer.toLowerCase(), inner.toLowerCase());
}

/** The action's resource types, or `[undefined]` for an action that takes only `Resource: "*"`. */
export function targetsOf(action: Action): readonly (Target | undefined)[] {
  return action.targets.length > 0 ? action.targets : [undefined];
}
