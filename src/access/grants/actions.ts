// Which actions a statement is about, by `Action` or `NotAction`.
import type { Entries, Statement, Value } from "../../policy/model.js";
import { isKnown } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { actionsMatching, splitAction } from "../../reference/aws/actions.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { groupBy, memoize, memoizeWeakly } from "../../support/collections.js";
import { widest } from "../../support/masks.js";
import { covers, matches, overlaps } from "../../support/wildcard.js";

/** An entry of `Action`. */
interface ActionPattern {
  readonly lower: string;
  /** What comes before its first wildcard. */
  readonly start: string;
  readonly isWildcard: boolean;
  /** Undefined for a pattern that spans services. */
  readonly service: string | undefined;
  /** Empty for a pattern that spans services. */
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

/** From this length, a list of actions is worth an index. */
const LONG_LIST = 8;

interface Index {
  readonly named: ReadonlyMap<string, Value>;
  /** By service. Those that span services are under `undefined`, and then all are. */
  readonly wildcards: ReadonlyMap<string | undefined, readonly Value[]>;
}

const indexOf = memoizeWeakly((values: readonly Value[]): Index => {
  const [named, wildcards] = [new Map<string, Value>(), [] as Value[]];
  for (const entry of values) {
    const { lower, isWildcard } = parsePattern(entry.masked);
    if (!named.has(lower)) named.set(lower, entry);
    if (isWildcard) wildcards.push(entry);
  }
  const isSpanning = wildcards.some(spansServices);
  return {
    named,
    wildcards: groupBy(wildcards, ({ masked }) => (isSpanning ? undefined : parsePattern(masked).service)),
  };
});

function takesIn({ isWildcard, start, lower }: ActionPattern, id: string): boolean {
  return isWildcard && id.startsWith(start) && matches(lower, id);
}

/** The entry that names a lower-cased action, or else the first that matches it. */
export function findEntry({ values }: Entries, id: string): Value | undefined {
  if (values.length >= LONG_LIST) {
    const { named, wildcards } = indexOf(values);
    const exact = named.get(id);
    if (exact ?? wildcards.size === 0) return exact;
    const near = wildcards.get(undefined) ?? wildcards.get(id.slice(0, id.indexOf(":")));
    return near?.find(({ masked }) => takesIn(parsePattern(masked), id));
  }
  let found: Value | undefined;
  for (const entry of values) {
    const pattern = parsePattern(entry.masked);
    if (pattern.lower === id) return entry;
    if (!found && takesIn(pattern, id)) found = entry;
  }
  return found;
}

/** The entries that are not known, and may come to a lower-cased action. */
export function unknownEntriesFor({ values, known }: Entries, id: string): Value[] {
  if (known === values) return [];
  return values.filter((entry) => !isKnown(entry) && overlaps(widest(entry.masked.toLowerCase()), id));
}

/** What is sure to bring a lower-cased action into the statement: the entry that matches it, or the `NotAction` key. */
export function entryForId({ actions }: Statement, id: string): Value | undefined {
  if (!actions) return undefined;
  const entry = findEntry(actions, id);
  if (!actions.isNegated) return entry;
  return entry || unknownEntriesFor(actions, id).length > 0 ? undefined : actions.member.key;
}

export function entryFor(statement: Statement, action: Action): Value | undefined {
  return entryForId(statement, action.lowerId);
}

/** The known entries of `Action`; none for `NotAction`. */
export function listedEntries({ actions }: Statement): readonly Value[] {
  return actions && !actions.isNegated ? actions.known : [];
}

/** The known entries of `Action`, or one `*` that stands for `NotAction`. */
export function grantingEntries(statement: Statement): readonly Value[] {
  return statement.actions?.isNegated ? [stringNode("*", statement.actions.member.key.span)] : listedEntries(statement);
}

/** `*` and the like, which would load every service's data if they were expanded. */
export function spansServices(entry: Value): boolean {
  return parsePattern(entry.masked).service === undefined;
}

/** The actions that an entry names, unless it spans services. */
export function actionsOf(entry: Value): readonly Action[] {
  return parsePattern(entry.masked).actions;
}

/** Whether one entry of `Action` takes in every action that another does. */
export function actionsHold(outer: string, inner: string): boolean {
  return covers(outer.toLowerCase(), inner.toLowerCase());
}

/** An action's types, or `undefined` alone for one that takes only `*`. */
export function targetsOf(action: Action): readonly (Target | undefined)[] {
  return action.targets.length > 0 ? action.targets : [undefined];
}
