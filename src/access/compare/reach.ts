// What a list of statements does for one action on one type of resource, as sets of requests.
import { anyOf, entails, TRUE, type Logic } from "../../policy/logic.js";
import type { Statement } from "../../policy/model.js";
import { collect } from "../../support/collections.js";
import { UNPAIRED } from "../../support/masks.js";
import { casesOf, implies, type Constraint } from "../conditions/constraints.js";
import { resourceSetsOf, setHolds, type ResourceSet, type Shape, type Slot } from "../resources/sets.js";
import { SetIndex } from "../resources/set-index.js";
import type { Spelling } from "../spelling.js";

/** The requests that a statement applies to through one of its resources, in one case of its conditions. */
export interface Reach extends ResourceSet {
  readonly statement: Statement;
  readonly constraints: readonly Constraint[];
}

export interface Access {
  readonly statements: readonly Statement[];
  readonly spell: Spelling;
  /** Without those that a `Deny` wholly cancels. */
  readonly allows: SetIndex<Reach>;
  readonly denies: SetIndex<Reach>;
  /** The denies that are sure to apply as they read. */
  readonly sureDenies: SetIndex<Reach>;
}

export function whenOf({ statement }: Reach): Logic {
  return statement.when ?? TRUE;
}

function meetsConstraints(outer: Reach, inner: Reach): boolean {
  return outer.constraints.every((constraint) => inner.constraints.some((own) => implies(own, constraint)));
}

export function isImplied(outer: Reach, inner: Reach): boolean {
  return meetsConstraints(outer, inner) && entails(whenOf(inner), whenOf(outer));
}

/** Never wrongly true. */
function reachHolds(outer: Reach, inner: Reach): boolean {
  return isImplied(outer, inner) && setHolds(outer, inner);
}

/** Statements that are each deployed only sometimes may hold it between them, as the two branches of an `if` do. */
export function isHeldBy(reaches: SetIndex<Reach>, inner: Reach, isOut?: (shape: Shape) => boolean): boolean {
  const sometimes: Logic[] = [];
  const holdsAlways = (outer: Reach): boolean => {
    if (!meetsConstraints(outer, inner) || !setHolds(outer, inner, isOut)) return false;
    sometimes.push(whenOf(outer));
    return whenOf(outer) === TRUE;
  };
  return reaches.some(inner.shape, holdsAlways) || (sometimes.length > 0 && entails(whenOf(inner), anyOf(sometimes)));
}

/** Two unpaired unknowns of one side are spelt alike, but need not be the same. */
function isSure({ shape, except, constraints }: Reach): boolean {
  const texts = [...shape, ...except.flat(), ...constraints.flatMap(({ key, values }) => [key, ...values])];
  return constraints.every(({ operator }) => operator) && !texts.some((text) => text.includes(UNPAIRED));
}

/** `absentKeys` are those that the call never carries for this type. */
export function accessOf(
  statements: readonly Statement[],
  slot: Slot,
  spell: Spelling,
  absentKeys: ReadonlySet<string>,
): Access {
  const reaches = collect(statements, (statement) => {
    const sets = resourceSetsOf(statement, slot, spell);
    const cases = sets.length > 0 ? casesOf(statement, spell, absentKeys) : [];
    return collect(sets, ({ resource, shape, except }) =>
      cases.map((constraints): Reach => ({ statement, resource, shape, except, constraints })),
    );
  });
  const denies = reaches.filter(({ statement }) => statement.effect === "Deny");
  const sureDenies = new SetIndex(denies.filter(isSure));
  const allows = reaches.filter((reach) => reach.statement.effect !== "Deny" && !isHeldBy(sureDenies, reach));
  return { statements, spell, allows: new SetIndex(allows), denies: new SetIndex(denies), sureDenies };
}

/** Whether another statement allows strictly more. */
export function isRedundant(reach: Reach, { allows }: Access): boolean {
  const isWider = (other: Reach): boolean =>
    other.statement !== reach.statement && reachHolds(other, reach) && !reachHolds(reach, other);
  return reach.statement.effect !== "Deny" && allows.some(reach.shape, isWider);
}
