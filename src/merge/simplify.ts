// Shortens a list of statements without changing its access, by dropping what is covered and joining similar statements.
import { accessOf, isHeldBy, type Reach } from "../access/compare/reach.js";
import { SetIndex } from "../access/resources/set-index.js";
import { shapeHolds } from "../access/resources/sets.js";
import { newSpelling } from "../access/spelling.js";
import { sizeOfData } from "../policy/size.js";
import { cached, collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { covers, hasWildcard, overlaps } from "../support/wildcard.js";
import { dataOf, documentOf, keyOf, policyOfText, withValues, type Clause, type List } from "./clauses.js";

const NO_KEYS: ReadonlySet<string> = new Set();

function listAt({ lists }: Clause, element: string): List | undefined {
  return lists.find(({ path: [name] }) => name === element || name === `Not${element}`);
}

const actionsOf = memoizeWeakly((clause: Clause) => {
  const list = listAt(clause, "Action");
  return { isNegated: list?.isUnion === false, entries: list?.values.map((entry) => entry.toLowerCase()) ?? [] };
});

/** Whether the clause applies to every action that `entry` matches. `entry` must be in lower case. */
function takesIn(clause: Clause, entry: string): boolean {
  const { isNegated, entries } = actionsOf(clause);
  return isNegated ? !entries.some((own) => overlaps(own, entry)) : entries.some((own) => covers(own, entry));
}

/** Whether the statement applies to every action not in `spared`, and so covers all that `NotAction: spared` does. */
function takesInAllBut(clause: Clause, spared: readonly string[]): boolean {
  const { isNegated, entries } = actionsOf(clause);
  return isNegated ? entries.every((own) => spared.some((entry) => covers(entry, own))) : entries.includes("*");
}

/**
 * Removes from each statement what other statements with the same `Effect` already cover. Only patterns are compared, so
 * the result holds for actions that AWS adds later: a list of today's actions never covers a wildcard, and an action is kept
 * even if its resource can never match.
 */
class Coverage {
  private readonly spell = newSpelling();
  private readonly reaches = new WeakMap<Clause, SetIndex<Reach>>();
  /** The requests that each statement matched at first. Statements only shrink, so a search here never misses one that matches. */
  private readonly index: SetIndex<Reach & { position: number }>;
  readonly clauses: (Clause | undefined)[];

  constructor(clauses: readonly Clause[]) {
    this.clauses = [...clauses];
    this.index = new SetIndex(
      collect(clauses, (clause, position) => this.reachesOf(clause).sets.map((reach) => ({ ...reach, position }))),
    );
  }

  /** Drops the statement at `position` if the others cover it. If `trims`, also drops each action or resource that they cover. */
  reduce(position: number, trims: boolean): void {
    const clause = this.clauses[position];
    const sets = clause ? this.reachesOf(clause).sets : [];
    if (!clause || sets.length === 0) return;
    const { isNegated, entries } = actionsOf(clause);
    const coversEntry =
      (entry: string) =>
      (other: Clause): boolean =>
        takesIn(other, entry);
    const coverers = isNegated ? [(other: Clause): boolean => takesInAllBut(other, entries)] : entries.map(coversEntry);
    const isHeld = (reach: Reach, isCoverer: (other: Clause) => boolean): boolean =>
      this.index.some(reach.shape, (candidate) => {
        const other = candidate.position === position ? undefined : this.clauses[candidate.position];
        return other !== undefined && isCoverer(other) && isHeldBy(this.reachesOf(other), reach);
      });
    const isCovered = coverers.map((own) => sets.every((reach) => isHeld(reach, own)));
    if (isCovered.every(Boolean)) this.clauses[position] = undefined;
    if (isCovered.every(Boolean) || !trims) return;
    const left = coverers.filter((_, index) => !isCovered[index]);
    const covered = [...groupBy(sets, ({ resource }) => resource?.written)]
      .filter(([, own]) => own.every((reach) => left.every((each) => isHeld(reach, each))))
      .map(([resource]) => resource);
    const gone = new Set(covered);
    const trimmed = without(clause, "Action", (_, index) => isCovered[index] === true);
    this.clauses[position] = without(trimmed, "Resource", (resource) => gone.has(resource));
  }

  /** Drops each action or resource that another in the same clause covers, such as `s3:GetObject` beside `s3:Get*`. */
  tidy(position: number): void {
    const clause = this.clauses[position];
    if (!clause) return;
    const { entries } = actionsOf(clause);
    const [actions, resources] = [new Set(entries.keys()), new Set<string | undefined>()];
    const wildcards = [...actions].filter((index) => hasWildcard(entries[index] ?? ""));
    for (const [index, entry] of [...entries.entries()].reverse()) {
      const isWider = (other: number): boolean =>
        other !== index && actions.has(other) && covers(entries[other] ?? "", entry);
      if (entries.indexOf(entry) < index || wildcards.some(isWider)) actions.delete(index);
    }
    const all = this.reachesOf(clause);
    for (const [resource, own] of [...groupBy(all.sets, (reach) => reach.resource?.written)].reverse()) {
      const isOther = (other: Reach): boolean =>
        other.resource?.written !== resource && !resources.has(other.resource?.written);
      if (own.every(({ shape }) => all.some(shape, (other) => isOther(other) && shapeHolds(other.shape, shape))))
        resources.add(resource);
    }
    const trimmed = without(clause, "Action", (_, index) => !actions.has(index));
    this.clauses[position] = without(trimmed, "Resource", (resource) => resources.has(resource));
  }

  private reachesOf(clause: Clause): SetIndex<Reach> {
    return cached(this.reaches, clause, () => {
      const { statements } = policyOfText(JSON.stringify(documentOf([{ ...clause, effect: "Allow" }])));
      return accessOf(statements, "any", this.spell, NO_KEYS).allows;
    });
  }
}

/** Removes values from a clause's `Action` or `Resource`. `NotAction` and `NotResource` are left unchanged. */
function without(clause: Clause, element: string, isGone: (value: string, index: number) => boolean): Clause {
  const list = listAt(clause, element);
  const values = list?.isUnion ? list.values.filter((value, index) => !isGone(value, index)) : undefined;
  return list && values && values.length < list.values.length ? withValues(clause, list, values) : clause;
}

/**
 * Drops each clause that the others cover, trying the shortest first. Of two duplicates, the one with a `Sid` stays, or
 * else the earlier. All of `clauses` must have the same `Effect`.
 */
function withoutCovered(clauses: readonly Clause[], trims: boolean): Clause[] {
  const coverage = new Coverage(clauses);
  const order = clauses
    .map((clause, position) => ({
      position,
      hasSid: Number(clause.sid !== undefined),
      size: sizeOfData(dataOf({ ...clause, sid: undefined })),
    }))
    .sort((a, b) => a.size - b.size || a.hasSid - b.hasSid || b.position - a.position);
  for (const { position } of order) coverage.tidy(position);
  for (const { position } of order) coverage.reduce(position, trims);
  return coverage.clauses.filter((clause) => clause !== undefined);
}

/** A key that is equal for clauses that differ at most in their `Sid` and in the values of the list named by `key`. */
function restOf({ lists }: Clause, key: string): string {
  const texts = lists.map((list) => {
    const values = list.path[0]?.endsWith("Action") ? list.values.map((each) => each.toLowerCase()) : list.values;
    return keyOf(list) + (keyOf(list) === key ? "" : JSON.stringify(values.toSorted()));
  });
  return texts.sort().join();
}

/** Joins clauses that differ only in the list named by `key`. The result takes the first one's place and the first `Sid`. */
function joinOn(clauses: readonly Clause[], key: string): Clause[] {
  const listIn = ({ lists }: Clause): Clause["lists"][number] | undefined => lists.find((list) => keyOf(list) === key);
  const groups = groupBy(clauses, (clause) => (listIn(clause) ? restOf(clause, key) : clause));
  return [...groups.values()].map((group) => {
    const [[first], list] = [group, listIn(group[0])];
    if (!list || group.length === 1) return first;
    const values = unique(group.flatMap((clause) => listIn(clause)?.values ?? []));
    return { ...withValues(first, list, values), sid: group.find(({ sid }) => sid)?.sid };
  });
}

function joined(clauses: readonly Clause[]): readonly Clause[] {
  const keys = unique(clauses.flatMap(({ lists }) => lists.filter(({ isUnion }) => isUnion).map(keyOf)));
  return keys.reduce(joinOn, clauses);
}

function simplifyAlike(clauses: readonly Clause[]): readonly Clause[] {
  // Remove covered actions and resources last: once trimmed, a statement may no longer match one that it could have joined.
  const shorter = withoutCovered(withoutCovered(joined(withoutCovered(clauses, false)), false), true);
  return sizeOfData(documentOf(shorter)) < sizeOfData(documentOf(clauses)) ? simplifyAlike(shorter) : shorter;
}

/** Shortens the statements. One that applies to an action in `spared` may be joined, but is never dropped or trimmed. */
export function simplify(clauses: readonly Clause[], spared: readonly string[] = []): Clause[] {
  const isSpared = (clause: Clause): boolean => spared.some((action) => takesIn(clause, action.toLowerCase()));
  return [...groupBy(clauses, ({ effect }) => effect).values()].flatMap((alike) => [
    ...simplifyAlike(alike.filter((clause) => !isSpared(clause))),
    ...joined(alike.filter(isSpared)),
  ]);
}
