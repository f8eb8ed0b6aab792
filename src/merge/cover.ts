// Drops what other statements cover. It goes by the patterns alone, and so holds for actions that AWS has yet to add:
// a list of today's actions never covers a wildcard, and a grant that cannot work is kept.
import { accessOf, isHeldBy, type Reach } from "../access/compare/reach.js";
import { shapeHolds } from "../access/resources/sets.js";
import { SetIndex } from "../access/resources/set-index.js";
import { newSpelling } from "../access/spelling.js";
import { sizeOfData } from "../policy/size.js";
import { cached, collect, groupBy, memoizeWeakly } from "../support/collections.js";
import { covers, hasWildcard, overlaps } from "../support/wildcard.js";
import { dataOf, documentOf, policyOfText, withValues, type Clause, type List } from "./clauses.js";

const NO_KEYS: ReadonlySet<string> = new Set();

function listAt({ lists }: Clause, element: string): List | undefined {
  return lists.find(({ path: [name] }) => name === element || name === `Not${element}`);
}

const actionsOf = memoizeWeakly((clause: Clause) => {
  const list = listAt(clause, "Action");
  return { isNegated: list?.isUnion === false, entries: list?.values.map((entry) => entry.toLowerCase()) ?? [] };
});

/** Whether it applies to every action that an entry in lower case matches. */
export function takesIn(clause: Clause, entry: string): boolean {
  const { isNegated, entries } = actionsOf(clause);
  return isNegated ? !entries.some((own) => overlaps(own, entry)) : entries.some((own) => covers(own, entry));
}

/** Whether it applies to every action but these, at least. */
function takesInAllBut(clause: Clause, spared: readonly string[]): boolean {
  const { isNegated, entries } = actionsOf(clause);
  return isNegated ? entries.every((own) => spared.some((entry) => covers(entry, own))) : entries.includes("*");
}

/** The statements of one effect, while each in turn is cut down to what the others lack. */
class Coverage {
  private readonly spell = newSpelling();
  private readonly reaches = new WeakMap<Clause, SetIndex<Reach>>();
  /** What each statement reached at first, which is no less than it does once it is trimmed. */
  private readonly index: SetIndex<Reach & { position: number }>;
  readonly clauses: (Clause | undefined)[];

  constructor(clauses: readonly Clause[]) {
    this.clauses = [...clauses];
    this.index = new SetIndex(
      collect(clauses, (clause, position) => this.reachesOf(clause).sets.map((reach) => ({ ...reach, position }))),
    );
  }

  /** With `trims`, it also loses the actions and the resources that the others cover wholly. */
  reduce(position: number, trims: boolean): void {
    const clause = this.clauses[position];
    const sets = clause ? this.reachesOf(clause).sets : [];
    if (!clause || sets.length === 0) return;
    const { isNegated, entries } = actionsOf(clause);
    const coverers = isNegated
      ? [(other: Clause): boolean => takesInAllBut(other, entries)]
      : entries.map(
          (entry) =>
            (other: Clause): boolean =>
              takesIn(other, entry),
        );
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

  /** Drops each entry that another of the same list covers. */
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

/** A `Not` form is left as it is. */
function without(clause: Clause, element: string, isGone: (value: string, index: number) => boolean): Clause {
  const list = listAt(clause, element);
  const values = list?.isUnion ? list.values.filter((value, index) => !isGone(value, index)) : undefined;
  return list && values && values.length < list.values.length ? withValues(clause, list, values) : clause;
}

/** The clauses must have one effect. The shortest go first, and of two that are alike the earlier, or the one with a `Sid`, stays. */
export function withoutCovered(clauses: readonly Clause[], trims: boolean): Clause[] {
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
