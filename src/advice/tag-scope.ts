// Finds grants that cover every resource of a type, although a tag condition could restrict them.
import type { Condition, Policy, Statement, Value } from "../policy/model.js";
import { CALLER_ARN_VARIABLES, FORWARDED_CALL_KEYS } from "../reference/keys/caller.js";
import { findConditionKey, isFederationKey, listsKey, tagRoleOf } from "../reference/aws/condition-keys.js";
import type { Action, Target } from "../reference/aws/types.js";
import { areOnlyParents } from "../reference/calls/parents.js";
import { collect } from "../support/collections.js";
import { arnPattern, isTypeWide } from "../access/resources/arn.js";
import { deniesOf } from "../access/grants/denies.js";
import { grantOf } from "../access/grants/grants.js";
import { guardsAmong, isForwardingGuard, isTagCondition, narrowsValues } from "../access/conditions/guards.js";
import { resourcesFor } from "../access/resources/of-type.js";

/** Whether the entry is `*` or like `instance/*`. For a type that a call only refers to, like a subnet, it must be `*`. */
export function isWideOpen(resource: Value, target: Target): boolean {
  return resource.written === "*" || (target.part !== "referred-to" && isTypeWide(arnPattern(resource), target.type));
}

export interface OpenScope {
  readonly targets: readonly Target[];
  readonly resources: readonly Value[];
  readonly conditions: readonly Condition[];
}

/** The taggable resource types that the statement leaves wide open, as with `instance/*`. Pass only statements with no tag test. */
export function untaggedScope(
  policy: Policy,
  statement: Statement,
  entry: Value,
  action: Action,
): OpenScope | undefined {
  const { resources, conditions } = statement;
  const isPlainStar =
    resources?.isNegated === false &&
    resources.values.length === 1 &&
    resources.values[0]?.written === "*" &&
    deniesOf([policy], action).length === 0;
  if (isPlainStar) return { targets: action.taggableTargets, resources: resources.values, conditions };
  const open = collect(action.taggableTargets, (target) => {
    if (!resourcesFor(statement, target).some((resource) => isWideOpen(resource, target))) return undefined;
    const grant = grantOf([policy], statement, action, target, entry);
    const isOpen =
      grant?.resources.some((resource) => isWideOpen(resource, target)) &&
      (grant.conditions === conditions || !grant.conditions.some(isTagCondition));
    return grant && isOpen ? { grant, target } : undefined;
  });
  const targets = open.map(({ target }) => target);
  if (!open[0] || areOnlyParents(action, targets)) return undefined;
  return { targets, resources: collect(open, ({ grant }) => grant.resources), conditions: open[0].grant.conditions };
}

/**
 * Finds a guard that tests no tag's value but still restricts the call. It may test `aws:TagKeys`, one of the service's own keys
 * (not the region), `aws:CalledVia` or the like, or a key unknown to us, which either restricts the statement or disables it.
 */
export function otherGuard(conditions: readonly Condition[], action: Action): Condition | undefined {
  if (conditions.length === 0) return undefined;
  const isOwn = (name: string): boolean =>
    (name.startsWith(`${action.service}:`) || action.conditionKeys.some((key) => key.toLowerCase() === name)) &&
    !name.endsWith(":region") &&
    !findConditionKey(name)?.isGlobal;
  const isNarrowing = (guard: Condition): boolean => {
    const { name, values } = guard;
    if (FORWARDED_CALL_KEYS.has(name)) return isForwardingGuard(guard);
    // A value such as `${ec2:SourceInstanceARN}` ties the call to the caller.
    if (values.every(({ masked }) => CALLER_ARN_VARIABLES.has(masked.toLowerCase()))) return true;
    return tagRoleOf(name) === "names" || isOwn(name) || (!findConditionKey(name) && !isFederationKey(name));
  };
  // `...IfExists` counts as a guard when AWS lists the key for this very action, since the key will then be present.
  const isOnOwnKey = (condition: Condition): boolean =>
    condition.operator?.ifExists === true &&
    narrowsValues(condition) &&
    isOwn(condition.name) &&
    !tagRoleOf(condition.name) &&
    listsKey(action.conditionKeys, condition.name);
  return guardsAmong(conditions).find(isNarrowing) ?? conditions.find(isOnOwnKey);
}
