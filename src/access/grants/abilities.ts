// Finds what a holder can really do with an action: its grants, less those that a `Deny` or its boundary blocks.
import { firmBoundariesOf, unseenBoundaryOf, whenHeld, whenOf } from "../../deployment/holdings.js";
import type { Holder } from "../../deployment/model.js";
import { anyOf, canHold, entails, type Logic } from "../../policy/logic.js";
import type { Condition, Policy, Statement, Value } from "../../policy/model.js";
import { both } from "../../policy/presence.js";
import { knownAction } from "../../reference/aws/actions.js";
import { CALLER_KEYS } from "../../reference/keys/caller.js";
import type { Steps } from "../../reference/roles/code-runners.js";
import { collect, hasSome, type Some } from "../../support/collections.js";
import { listsAnyOf } from "./actions.js";
import { allowsOf } from "./allow-index.js";
import { arnPattern, isTypeWide } from "../resources/arn.js";
import { grantsOf, mayWork, type Grant } from "./grants.js";
import { guardsAmong, isForwardingGuard } from "../conditions/guards.js";
import { resourceSetsOf, setHolds, setsOverlap, type ResourceSet } from "../resources/sets.js";
import { newSpelling, type Spelling } from "../spelling.js";

/** A grant that the holder can use, since no `Deny` or readable permissions boundary blocks it. */
export interface Ability extends Grant {
  readonly when: Logic;
}

/** Returns a quick test of whether a policy may allow any of these actions. */
export function namesAnyOf(ids: readonly string[]): (policy: Policy) => boolean {
  const listsOne = listsAnyOf(ids.map((id) => id.toLowerCase()));
  return ({ statements }) =>
    statements.some(({ effect, actions }) => effect === "Allow" && actions && (actions.isNegated || listsOne(actions)));
}

export function whenGranted(holder: Holder, { statement, entry }: Pick<Grant, "statement" | "entry">): Logic {
  const policy = holder.policies.find(({ statements }) => statements.includes(statement));
  const own = both(statement.presence, entry.presence);
  return policy ? whenHeld(holder, policy, own) : whenOf(holder, own);
}

/** Whether one deployment surely has all these grants: some template condition that deploys one of them also deploys the rest. */
export function goTogether(abilities: readonly { readonly when: Logic }[]): boolean {
  const ways = abilities.flatMap(({ when }) => (when.kind === "any" ? when.operands : when));
  return ways.some((way) => abilities.every(({ when }) => entails(way, when)) && canHold(way));
}

/** Whether a guard such as `kms:ViaService` allows only calls that an AWS service makes on the holder's behalf. */
export function needsForwarding(conditions: readonly Condition[]): boolean {
  return guardsAmong(conditions).some(isForwardingGuard);
}

export function setsOf({ statement, target, resources }: Grant, spell: Spelling): ResourceSet[] {
  return resourceSetsOf(statement, target, spell).filter(({ resource }) => !resource || resources.includes(resource));
}

export function shareResources(a: Grant, b: Grant): boolean {
  const spell = newSpelling();
  const theirs = setsOf(b, spell);
  return setsOf(a, spell).some((one) => theirs.some((other) => setHolds(one, other) || setHolds(other, one)));
}

/** The grant's first `Resource` entry that matches every name of the resource type, such as `*` or `role/*`. */
export function widestOf({ resources, target }: Grant): Value | undefined {
  return target && resources.find((resource) => isTypeWide(arnPattern(resource), target.type));
}

/**
 * Whether a `Deny` may block the grant in a way that `grant.conditions` does not show. We ignore a `Deny` that covers only
 * some of the grant's resources, and a `Deny` that tests who the caller is or how it signed in.
 */
function mayBeDenied(grant: Grant): boolean {
  const spell = newSpelling();
  const isImposed = ({ key }: Condition): boolean => grant.conditions.some((own) => own.key === key);
  const coversGrant = (deny: Statement): boolean => {
    const denied = resourceSetsOf(deny, grant.target, spell);
    const own = setsOf(grant, spell);
    return deny.resources?.isNegated
      ? own.some((set) => denied.some((other) => setsOverlap(set, other)))
      : widestOf({ ...grant, resources: deny.resources?.values ?? [] }) !== undefined ||
          own.every((set) => denied.some((other) => setHolds(other, set)));
  };
  return grant.denies.some(
    (deny) => !deny.conditions.some((each) => isImposed(each) || CALLER_KEYS.has(each.name)) && coversGrant(deny),
  );
}

/** The holder's usable grants of action `id` that pass `accepts`. Its boundary, if readable, must allow them too. */
export function abilitiesOf(holder: Holder, id: string, accepts: (grant: Grant) => boolean): Ability[] {
  const lower = id.toLowerCase();
  if (holder.policies.every((policy) => allowsOf(policy, lower).length === 0)) return [];
  const usableIn = (policies: readonly Policy[]): Grant[] =>
    grantsOf(policies, knownAction(id)).filter(
      (grant) => !grant.statement.hasUnknownConditions && accepts(grant) && mayWork(grant) && !mayBeDenied(grant),
    );
  const boundaries = unseenBoundaryOf(holder) ? [] : firmBoundariesOf(holder);
  const allowed = collect(boundaries, ({ policies }) => usableIn(policies));
  return usableIn(holder.policies)
    .filter((grant) => boundaries.length === 0 || allowed.some((other) => shareResources(grant, other)))
    .map((grant) => ({ ...grant, when: whenGranted(holder, grant) }));
}

/** Whether the grant lets the holder call directly (not only through a service), on the call's main resource type. */
export function isDirect({ conditions, target, action }: Grant): boolean {
  // For a call that takes an instance, such as `ec2:RunInstances` or `ssm:SendCommand`, the instance is the main type.
  const instance = action.targets.find(({ type }) => type.name === "instance");
  if (instance) return target === instance && !needsForwarding(conditions);
  const isIncidental = target?.required === false && action.targets.some(({ required }) => required);
  const isReferredTo = target?.part === "referred-to" && action.targets.some(({ part }) => part === "created");
  return !isIncidental && !isReferredTo && !needsForwarding(conditions);
}

/** One usable grant for each call in `steps`, or undefined if some call has none. The first call's must pass `acceptsFirst`. */
export function abilitiesFor(holder: Holder, steps: Steps, acceptsFirst = isDirect): Some<Ability> | undefined {
  const found: Ability[] = [];
  for (const step of steps) {
    const options = collect(step, (id) => abilitiesOf(holder, id, found.length === 0 ? acceptsFirst : isDirect));
    if (!options[0]) return undefined;
    // Report the step's first grant, but count the step as possible whenever any one of its grants is deployed.
    found.push({ ...options[0], when: anyOf(options.map(({ when }) => when)) });
  }
  return hasSome(found) ? found : undefined;
}
