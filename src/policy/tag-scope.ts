// Where a grant reaches every resource of a type although a tag could confine it.
import type { Action, Target } from "../reference/actions.js";
import { findConditionKey, tagRoleOf } from "../reference/condition-keys.js";
import { confiningTagKey, isOnlyReferredTo, isTagConditionable } from "../reference/tagging.js";
import { collect } from "../support/collections.js";
import { arnPattern, isTypeWide } from "./arn.js";
import { grantOf, type Grant } from "./grants.js";
import { guardsAmong, isTagCondition } from "./guards.js";
import type { Condition, Policy, Statement, Value } from "./model.js";

/** A type-wide ARN counts as `*`, except for what a create call only refers to. */
export function isWideOpen(resource: Value, action: Action, target: Target): boolean {
  return (
    resource.written === "*" || (isTypeWide(arnPattern(resource), target.type) && !isOnlyReferredTo(action, target))
  );
}

export function untaggedGrants(
  policy: Policy,
  statement: Statement,
  entry: Value,
  action: Action,
): (Grant & { target: Target })[] {
  if (!isTagConditionable(action)) return [];
  return collect(action.targets, (target) => {
    const grant =
      confiningTagKey(action, target) === undefined ? undefined : grantOf(policy, statement, action, target, entry);
    const isOpen =
      grant?.resources.some((resource) => isWideOpen(resource, action, target)) &&
      !grant.conditions.some(isTagCondition);
    return isOpen ? (grant as Grant & { target: Target }) : undefined;
  });
}

/** A guard that narrows the call without a tag: `aws:TagKeys`, or one of the service's own keys other than a region. */
export function otherGuard(conditions: readonly Condition[], action: Action): Condition | undefined {
  if (conditions.length === 0) return undefined;
  const isOwn = (name: string): boolean =>
    (name.startsWith(`${action.service}:`) || action.conditionKeys.some((key) => key.toLowerCase() === name)) &&
    !name.endsWith(":region") &&
    !findConditionKey(name)?.isGlobal;
  return guardsAmong(conditions).find(({ name }) => tagRoleOf(name) === "names" || isOwn(name));
}
