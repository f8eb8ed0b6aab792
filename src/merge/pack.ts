// Splits statements among as few policies as possible, each within the size limit.
import type { PolicyKind } from "../policy/model.js";
import { sizeOfData } from "../policy/size.js";
import { collect, memoizeWeakly } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code, grouped } from "../support/phrases.js";
import { dataOf, documentOf, withDistinctSids, withValues, type Clause, type List } from "./clauses.js";

/** How many placements the backtracking search in `packWhole` may try before it gives up. */
const MAX_TRIES = 200_000;

/** The characters that a statement takes up in a policy, including the comma after the statement. */
const weightOf = memoizeWeakly((clause: Clause): number => sizeOfData(dataOf(clause)) + 1);

function totalOf(clauses: readonly Clause[]): number {
  return clauses.reduce((sum, clause) => sum + weightOf(clause), 0);
}

/** Fits uncut statements, sorted longest first, into `count` policies by backtracking. Undefined if no fit was found. */
function packWhole(sorted: readonly Clause[], count: number, capacity: number): Clause[][] | undefined {
  const [rooms, homes] = [Array.from({ length: count }, () => capacity), [] as number[]];
  let from = 0;
  for (let tries = 0; tries < MAX_TRIES + sorted.length; tries++) {
    const clause = sorted[homes.length];
    if (!clause) return rooms.map((_, home) => sorted.filter((__, index) => homes[index] === home));
    // Two policies with the same room left are interchangeable, so only the first is tried.
    const home = rooms.findIndex(
      (room, index) => index >= from && room >= weightOf(clause) && rooms.indexOf(room) === index,
    );
    const changed = home >= 0 ? home : homes.pop();
    if (changed === undefined) return undefined;
    rooms[changed] =
      (rooms[changed] ?? 0) + (home >= 0 ? -weightOf(clause) : totalOf(sorted.slice(homes.length, homes.length + 1)));
    if (home >= 0) homes.push(home);
    from = home >= 0 ? 0 : changed + 1;
  }
  return undefined;
}

interface Cut {
  readonly head: Clause;
  readonly tail: Clause;
}

/** Splits a clause on `list`: `head` has as many values as fit in `room`, and `tail` the rest. Undefined if none fits. */
function cutAt(clause: Clause, list: List, room: number): Cut | undefined {
  const headOf = (count: number): Clause => withValues(clause, list, list.values.slice(0, count));
  let [fits, most] = [0, list.values.length - 1];
  while (fits < most) {
    const middle = Math.ceil((fits + most) / 2);
    if (weightOf(headOf(middle)) <= room) fits = middle;
    else most = middle - 1;
  }
  return fits > 0 ? { head: headOf(fits), tail: withValues(clause, list, list.values.slice(fits)) } : undefined;
}

/** Picks a statement to split so that its first part fits in `room`, choosing the split that shortens a statement the most. */
function bestCut(clauses: readonly Clause[], room: number): (Cut & { clause: Clause }) | undefined {
  const cuts = collect(clauses, (clause) =>
    collect(clause.lists, (list) => {
      const cut = list.isUnion ? cutAt(clause, list, room) : undefined;
      return cut && { ...cut, clause, gain: weightOf(clause) - weightOf(cut.tail) };
    }),
  );
  return cuts.sort((a, b) => b.gain - a.gain)[0];
}

/** Splits a clause in two on its longest list. Used when cutting just one list cannot make the clause fit. */
function halve(clause: Clause, limit: number): Clause[] {
  const [list] = clause.lists
    .filter(({ isUnion, values }) => isUnion && values.length > 1)
    .sort((a, b) => sizeOfData(b.values) - sizeOfData(a.values));
  if (!list) {
    const name = clause.sid === undefined ? "a statement" : `statement ${code(clause.sid)}`;
    throw new InputError(`${name} cannot be cut to fit in ${grouped(limit)} characters, so nothing was written.`);
  }
  const middle = Math.ceil(list.values.length / 2);
  return [list.values.slice(0, middle), list.values.slice(middle)].map((values) => withValues(clause, list, values));
}

/**
 * Whether splitting one of the statement's lists, such as `Action`, is worthwhile. Every piece repeats the rest of the
 * statement, so that must fit in half a policy, or in a whole policy if no other list can be split.
 */
function isWorthCutting(clause: Clause, capacity: number): boolean {
  const lists = clause.lists.filter(({ isUnion, values }) => isUnion && values.length > 1);
  const rests = lists.map((list) =>
    weightOf(withValues(clause, list, [list.values.toSorted((a, b) => b.length - a.length)[0] ?? ""])),
  );
  return rests.some((rest) => rest <= (lists.length > 1 ? capacity / 2 : capacity));
}

/** Fills one policy after another, and splits a statement to use up the room that is left in each policy. */
function packCutting(sorted: readonly Clause[], capacity: number, limit: number, kind: PolicyKind): Clause[][] {
  const prepare = (clause: Clause): Clause[] =>
    weightOf(clause) <= capacity || isWorthCutting(clause, capacity) ? [clause] : halve(clause, limit).flatMap(prepare);
  const parts: Clause[][] = [];
  let left = sorted;
  while (left.length > 0) {
    // Give the pieces of split statements distinct `Sid`s before measuring them, since a `Sid` counts towards the size.
    const placed = parts.flat();
    const named = withDistinctSids([...placed, ...left.flatMap(prepare)], kind).slice(placed.length);
    const [part, rest] = [[] as Clause[], [] as Clause[]];
    let room = capacity;
    const place = (clause: Clause): void => {
      part.push(clause);
      room -= weightOf(clause);
    };
    for (const clause of named.toSorted((a, b) => weightOf(b) - weightOf(a))) {
      if (weightOf(clause) <= room) place(clause);
      else rest.push(clause);
    }
    const cut = bestCut(rest, room);
    if (cut) place(cut.head);
    if (part.length > 0) parts.push(part);
    left = rest.map((clause) => (clause === cut?.clause ? cut.tail : clause));
    if (part.length === 0) left = left.flatMap((clause) => halve(clause, limit));
  }
  return parts;
}

/** Spreads statements, whose `Sid`s must differ, over policies. One is split only if too long, or if that needs fewer policies. */
export function pack(clauses: readonly Clause[], limit: number, kind: PolicyKind): Clause[][] {
  const capacity = limit - sizeOfData(documentOf([])) + 1;
  const sorted = clauses.toSorted((a, b) => weightOf(b) - weightOf(a));
  const cut = packCutting(sorted, capacity, limit, kind);
  for (let count = Math.ceil(totalOf(clauses) / capacity); count <= cut.length; count++) {
    const whole = packWhole(sorted, count, capacity);
    if (whole)
      return whole.map((part) => clauses.filter((clause) => part.includes(clause))).filter(({ length }) => length > 0);
  }
  return cut;
}
