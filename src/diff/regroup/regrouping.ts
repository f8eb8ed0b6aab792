// Finds policies that were split or joined: old and new policies with no counterpart that add up to the same access.
import type { Policy } from "../../policy/model.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { cached, collect, memoize, unique } from "../../support/collections.js";
import { codeList, listOf } from "../../support/phrases.js";
import { hasChange, mergeDiffs, type AccessDiff, type Regrouping } from "../changes.js";

/** A policy, or a file of policies, for which the other side has nothing of the same name. */
export interface Leftover {
  readonly name: string;
  readonly policies: readonly Policy[];
}

export interface Group<T> {
  readonly old: readonly T[];
  readonly now: readonly T[];
}

export interface Regrouped<T> extends Group<T> {
  readonly diff: AccessDiff;
}

export interface GroupComparer<T> {
  /** Compares everything that the old policies allow between them with everything that the new policies allow between them. */
  readonly compare: (group: Group<T>) => AccessDiff;
  /** Whether old and new policies that share most actions may be compared as one split or join, even though access changed. */
  readonly mayDiffer: (group: Group<T>) => boolean;
}

/** We retry a possible split without its unrelated policies only up to this many policies, as each costs one more comparison. */
const MAX_SIFTED = 40;

function actionsIn({ policies }: Leftover): string[] {
  const entries = collect(policies, ({ statements }) => collect(statements, ({ actions }) => actions?.values));
  return unique(
    collect(unique(entries.map(({ written }) => written)), (entry) => {
      const matched = actionsMatching(entry);
      return matched.length > 0 ? matched.map(({ lowerId }) => lowerId) : entry.toLowerCase();
    }),
  );
}

/** Groups the unmatched policies into possible splits or joins: an old and a new policy go together if they share an action. */
function related<T extends Leftover>({ old, now }: Group<T>, actionsOf: (item: T) => string[]): Group<T>[] {
  const naming = new Map<string, { old: T[]; now: T[] }>();
  for (const [side, items] of [["old", old] as const, ["now", now] as const])
    for (const item of items)
      for (const action of actionsOf(item)) cached(naming, action, () => ({ old: [], now: [] }))[side].push(item);
  const seen = new Set<T>();
  return collect(old, (first) => {
    if (seen.has(first)) return undefined;
    const members = new Set([first]);
    for (const item of members) {
      seen.add(item);
      for (const action of actionsOf(item)) {
        const others = naming.get(action);
        naming.delete(action);
        if (others?.old[0] && others.now[0]) for (const other of [...others.old, ...others.now]) members.add(other);
      }
    }
    const group = { old: old.filter((item) => members.has(item)), now: now.filter((item) => members.has(item)) };
    return group.now.length > 0 ? group : undefined;
  });
}

export function nameOfAll(members: readonly Leftover[]): string {
  return listOf(
    members.map(({ name }) => name),
    2,
  );
}

function regroupingOf({ old, now }: Group<Pick<Leftover, "name">>): Regrouping {
  const change = old.length === now.length ? "regrouped" : old.length < now.length ? "split" : "joined";
  return { change, before: old.map(({ name }) => name), after: now.map(({ name }) => name) };
}

function say({ change, before, after }: Regrouping): string {
  const how = change !== "regrouped" ? `${change} into` : after.length > 1 ? "split and joined into" : "rewritten as";
  const verb = before.length > 1 ? "were" : "was";
  return `${codeList(before, 8)} ${verb} ${how} ${codeList(after, 8)}, with the same access in all.`;
}

/** Reports that policies were split or joined. The caller must have checked that the old and new ones give the same access. */
export function tellRegrouping(group: Group<Pick<Leftover, "name">>): Partial<AccessDiff> {
  const regrouping = regroupingOf(group);
  return { regroupings: [regrouping], notes: [say(regrouping)] };
}

export function findRegroupings<T extends Leftover>(
  all: Group<T>,
  { compare, mayDiffer }: GroupComparer<T>,
): Regrouped<T>[] {
  if (all.old.length === 0 || all.now.length === 0) return [];
  const actionsOf = memoize<T, string[]>(actionsIn);
  const ifSame = (group: Group<T>): Regrouped<T> | undefined => {
    const diff = group.old.length > 0 && group.now.length > 0 ? compare(group) : undefined;
    if (!diff || hasChange(diff, "any")) return undefined;
    return { ...group, diff: mergeDiffs([tellRegrouping(group), diff]) };
  };
  // An unrelated policy may be grouped with a split by sharing an action. Retry without those whose access the other side lacks.
  const ifSameWhenSifted = ({ old, now }: Group<T>): Regrouped<T> | undefined => {
    if (old.length + now.length < 4 || old.length + now.length > MAX_SIFTED) return undefined;
    return ifSame({
      old: old.filter((item) => !hasChange(compare({ old: [item], now }), "lost")),
      now: now.filter((item) => !hasChange(compare({ old, now: [item] }), "gained")),
    });
  };
  const ifMostlySame = (group: Group<T>): Regrouped<T> | undefined => {
    const [before, after] = [new Set(collect(group.old, actionsOf)), unique(collect(group.now, actionsOf))];
    const shared = after.filter((action) => before.has(action)).length;
    if (2 * shared <= Math.max(before.size, after.length) || !mayDiffer(group)) return undefined;
    const { before: was, after: is } = regroupingOf(group);
    const note = `Taken together: ${codeList(was, 8)} before, and ${codeList(is, 8)} now.`;
    return { ...group, diff: mergeDiffs([{ notes: [note] }, compare(group)]) };
  };
  const groups = related(all, actionsOf);
  const found = collect(groups, (group) => ifSame(group) ?? ifSameWhenSifted(group) ?? ifMostlySame(group));
  // Grouping by action name misses policies that use `NotAction` or unknown actions, so try all leftovers as one group.
  const whole = found.length === 0 && groups.length > 0 ? ifSame(all) : undefined;
  return whole ? [whole] : found;
}
