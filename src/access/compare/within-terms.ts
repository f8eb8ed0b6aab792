// Decides whether the current grants (`inner`) allow no request beyond those of grants saved earlier, as in a baseline (`outer`).
import { allOf, anyOf, entails, TRUE, type Logic } from "../../policy/logic.js";
import type { Statement } from "../../policy/model.js";
import { actionsMatching, findAction } from "../../reference/aws/actions.js";
import { isOnSeveralPages } from "../../reference/aws/citations.js";
import type { Action } from "../../reference/aws/types.js";
import { collect, groupBy, memoizeWeakly, uniqueBy } from "../../support/collections.js";
import { hasWildcard } from "../../support/wildcard.js";
import { targetsOf } from "../grants/actions.js";
import { implies } from "../conditions/constraints.js";
import { excessOf } from "./contain.js";
import { subtractDenies } from "../grants/denies.js";
import { accessOf, isHeldBy, whenOf, type Access, type Reach } from "./reach.js";
import { resourceSetsOf, setsOverlap, type Slot } from "../resources/sets.js";
import { SetIndex } from "../resources/set-index.js";
import { newSpelling } from "../spelling.js";
import { appliesTo, statementsOf, type Terms } from "./terms.js";

/** A stored `Allow`, with the `Deny` statements that may restrict it. */
export interface GrantTerms extends Terms {
  readonly denies?: readonly Terms[] | undefined;
}

export interface Scope {
  /** An action, or a wildcard such as `s3:Get*`. */
  readonly action: string;
  /** If `action` is a wildcard or does not take this resource type, all of the action's types are compared. */
  readonly resourceType: string;
}

const builtFrom = memoizeWeakly((grant: GrantTerms) => ({
  allow: statementsOf("Allow", grant, grant),
  denies: (grant.denies ?? []).map((terms) => ({ terms, statements: statementsOf("Deny", terms, grant) })),
}));

/** The grant's `Allow`, followed by its `Deny` statements for this action. Empty if the `Allow` does not cover the action. */
function statementsAbout(action: string, grant: GrantTerms): Statement[] {
  if (!appliesTo(grant, action)) return [];
  const { allow, denies } = builtFrom(grant);
  return [...allow, ...collect(denies, ({ terms, statements }) => (appliesTo(terms, action) ? statements : undefined))];
}

/** Adds to an `Allow` the conditions that its `Deny`s enforce: "deny unless the tag is `a`" adds "the tag is `a`". */
function withImposed([allow, ...denies]: readonly Statement[], slot: Slot): Statement[] {
  if (!allow) return [];
  const { conditions } = slot === "any" || denies.length === 0 ? allow : subtractDenies(allow, denies, slot, []);
  return [{ ...allow, conditions }, ...denies];
}

/** Whether the `Allow`'s conditions keep the `Deny` from applying, as `StringEquals a` does for `StringNotEquals a`. */
function escapes(allow: Reach, deny: Reach): boolean {
  return deny.constraints.some(({ key, operator, values }) => {
    if (!operator?.isNegated || operator.set) return false;
    const escape = { key, values, operator: { ...operator, isNegated: false, ifExists: false } };
    return allow.constraints.some((own) => implies(own, escape));
  });
}

/** Whether `deny`, a `Deny` of the stored grant, is still honoured: today's grant denies those requests too, or never allows them. */
function staysDenied(deny: Reach, allow: Reach, { denies }: Access): boolean {
  if (!setsOverlap(deny, allow) || escapes(allow, deny)) return true;
  const constraints = [...deny.constraints, ...allow.constraints];
  return [deny, allow].some(({ shape, except }) => isHeldBy(denies, { ...deny, shape, except, constraints }));
}

/** Whether the saved grants (`outer`) allow every request in `allow`. Grants for `IsProd` and `not IsProd` add up to "always". */
function holdsReach(outer: readonly Access[], inner: Access, allow: Reach): boolean {
  const holding: Logic[] = [];
  for (const access of outer) {
    const when = access.statements[0]?.when ?? TRUE;
    const part = { ...allow, statement: { ...allow.statement, when: allOf([whenOf(allow), when]) } };
    const excess = excessOf(access, { ...inner, allows: new SetIndex([part]) });
    if (!excess.every((each) => each !== part && staysDenied(each, part, inner))) continue;
    if (when === TRUE) return true;
    holding.push(when);
  }
  return holding.length > 0 && entails(whenOf(allow), anyOf(holding));
}

/** Whether `outer` allows all that `inner` does on one resource type. Undefined if no `Allow` of `inner` matches that type. */
function holdsOn(slot: Slot, outer: readonly Statement[][], inner: readonly Statement[][]): boolean | undefined {
  const spell = newSpelling();
  const reached = inner.filter(([allow]) => allow && resourceSetsOf(allow, slot, spell).length > 0);
  if (reached.length === 0) return undefined;
  const accessFor = (statements: readonly Statement[]): Access => accessOf(statements, slot, spell, new Set());
  const wide = outer.map(accessFor);
  return reached
    .map((statements) => accessFor(withImposed(statements, slot)))
    .every((narrow) => narrow.allows.sets.every((allow) => holdsReach(wide, narrow, allow)));
}

function slotsIn(action: Action | undefined, scope: Scope): readonly Slot[] {
  if (!action || isOnSeveralPages(action)) return ["any"];
  const named = hasWildcard(scope.action) ? [] : action.targets.filter(({ type }) => type.name === scope.resourceType);
  return named.length > 0 ? named : targetsOf(action);
}

const textOf = memoizeWeakly((grant: GrantTerms) => JSON.stringify(grant));

/** Whether it is proved that the inner grants allow no request that the outer grants do not. */
export function grantsHold(outer: readonly GrantTerms[], inner: readonly GrantTerms[], scope: Scope): boolean {
  const known = new Set(outer.map(textOf));
  const changed = inner.filter((grant) => !known.has(textOf(grant)));
  if (changed.length === 0) return true;
  const matching = actionsMatching(scope.action);
  const all = [...outer, ...changed].flatMap((grant) => [grant, ...(grant.denies ?? [])]);
  // A wildcard matches many actions. Actions covered by the same statements are compared only once.
  const alike = groupBy(matching.length > 0 ? matching.map(({ id }) => id) : [scope.action], (id) =>
    all.map((terms) => Number(appliesTo(terms, id))).join(""),
  );
  return [...alike.values()].every((ids) => {
    const statementsIn = (grants: readonly GrantTerms[]): Statement[][] =>
      grants.map((grant) => statementsAbout(ids[0], grant));
    const [wide, narrow] = [statementsIn(outer), statementsIn(changed)];
    const slots = uniqueBy(
      ids.flatMap((id) => slotsIn(findAction(id), scope)),
      (slot) => (typeof slot === "object" ? slot.type : slot),
    );
    const answers = slots.map((slot) => holdsOn(slot, wide, narrow));
    if (answers.includes(false)) return false;
    // A resource that fits none of AWS's listed types may still work, as `execute-api:/*` does in an API's policy.
    return answers.includes(true) || holdsOn("any", wide, narrow) !== false;
  });
}
