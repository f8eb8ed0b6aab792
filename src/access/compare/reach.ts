// Describes the requests that a list of statements allows and denies, for one action on one resource type.
import { anyOf, entails, TRUE, type Logic } from "../../policy/logic.js";
import type { Statement } from "../../policy/model.js";
import { collect } from "../../support/collections.js";
import { UNPAIRED } from "../../support/masks.js";
import { casesOf, implies, type Constraint } from "../conditions/constraints.js";
import { resourceSetsOf, setHolds, type ResourceSet, type Shape, type Slot } from "../resources/sets.js";
import { SetIndex } from "../resources/set-index.js";
import type { Spelling } from "../spelling.js";

/** The set of requests that a statement matches through one `Resource` entry and one combination of condition values. */
export interface Reach extends ResourceSet {
  readonly statement: Statement;
  readonly constraints: readonly Constraint[];
}

export interface Access {
  readonly statements: readonly Statement[];
  readonly spell: Spelling;
  /** The requests that `Allow` statements match, leaving out any set that a `Deny` wholly cancels. */
  readonly allows: SetIndex<Reach>;
  readonly denies: SetIndex<Reach>;
  /** The `denies` that can surely cancel an `Allow`: their conditions are readable, and they have no `UNPAIRED` unknown value. */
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

/** Whether `outer` matches every request that `inner` does. True is a proof; false may also mean that we could not tell. */
function reachHolds(outer: Reach, inner: Reach): boolean {
  return isImplied(outer, inner) && setHolds(outer, inner);
}

/** Whether `reaches` surely match every request in `inner`. Statements for `IsProd` and `not IsProd` add up to "always". */
export function isHeldBy(reaches: SetIndex<Reach>, inner: Reach, isOut?: (shape: Shape) => boolean): boolean {
  const sometimes: Logic[] = [];
  const holdsAlways = (outer: Reach): boolean => {
    if (!meetsConstraints(outer, inner) || !setHolds(outer, inner, isOut)) return false;
    sometimes.push(whenOf(outer));
    return whenOf(outer) === TRUE;
  };
  return reaches.some(inner.shape, holdsAlways) || (sometimes.length > 0 && entails(whenOf(inner), anyOf(sometimes)));
}

/** False if a condition is unreadable, or a value has an unknown that only one policy uses (`UNPAIRED`): all such look alike. */
function isSure({ shape, except, constraints }: Reach): boolean {
  const texts = [...shape, ...except.flat(), ...constraints.flatMap(({ key, values }) => [key, ...values])];
  return constraints.every(({ operator }) => operator) && !texts.some((text) => text.includes(UNPAIRED));
}

/** The requests that `statements` allow and deny on one resource type. The action never supplies the condition keys `absentKeys`. */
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

/** Whether another statement allows every request in `reach`, and more besides. */
export function isRedundant(reach: Reach, { allows }: Access): boolean {
  const isWider = (other: Reach): boolean =>
    other.statement !== reach.statement && reachHolds(other, reach) && !reachHolds(reach, other);
  return reach.statement.effect !== "Deny" && allows.some(reach.shape, isWider);
}
