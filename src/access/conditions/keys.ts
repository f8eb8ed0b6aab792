// Evaluates a single condition for a given value of its key, or for an API call that never supplies the key.
import { isReadable } from "../../policy/conditions.js";
import type { Condition, Value } from "../../policy/model.js";
import { stringNode } from "../../policy/tree.js";
import { findConditionKey, tagRoleOf } from "../../reference/aws/condition-keys.js";
import { keySupport } from "../../reference/aws/key-support.js";
import type { Action, Target } from "../../reference/aws/types.js";
import type { Answer } from "../answer.js";
import { evaluateCondition } from "../request/evaluate.js";
import type { Request } from "../request/request.js";

/** Whether AWS's service reference shows that this action, on this resource type, never supplies `key` (in lower case). */
export function lacksKey(action: Action, target: Target | undefined, key: string): boolean {
  return keySupport(action, target, key) === "no";
}

/**
 * Whether AWS's service reference can prove this condition's key absent from a call: true for service keys and tag keys.
 * Other global keys, such as `aws:SourceIp`, can come with any call, and a key that the reference lacks may just be new.
 */
export function mayBeNeverCarried(condition: Condition): boolean {
  const key = findConditionKey(condition.name);
  return key !== undefined && (!key.isGlobal || tagRoleOf(condition.name) !== undefined) && isReadable(condition);
}

export function isNeverCarried(condition: Condition, action: Action, target: Target | undefined): boolean {
  return mayBeNeverCarried(condition) && lacksKey(action, target, condition.name);
}

/** Returns the text to match in place of a condition's value, such as the value with `${AWS::Region}` filled in. */
type Rewrite = (value: Value) => string | undefined;

/** Whether the condition holds for a request in which the condition's key has exactly the values `actual`. */
export function holdsFor(condition: Condition, actual: readonly string[], rewrite?: Rewrite): Answer {
  const values = condition.values.map((value) => stringNode(rewrite?.(value) ?? value, value.span));
  const context = new Map([[condition.name, actual]]);
  const request = { action: "", resource: undefined, context, lacks: () => false };
  return evaluateCondition({ ...condition, values }, { request, hasVariables: true });
}

/** Whether the condition passes for `actual`. If we cannot tell, a negated condition is assumed to pass, and others to fail. */
export function admitsValue(condition: Condition, actual: string, rewrite?: Rewrite): boolean {
  const answer = holdsFor(condition, [actual], rewrite);
  return answer === "yes" || (answer !== "no" && condition.operator?.isNegated === true);
}

const NO_KEYS: Request = { action: "", resource: undefined, context: new Map(), lacks: () => true };

export function holdsWithoutKey(condition: Condition): Answer {
  return evaluateCondition(condition, { request: NO_KEYS, hasVariables: true });
}

/** The first condition that always fails because the action never supplies the condition's key for this resource type. */
export function unmeetable(
  conditions: readonly Condition[],
  action: Action,
  target: Target | undefined,
): Condition | undefined {
  return conditions.find(
    (condition) => isNeverCarried(condition, action, target) && holdsWithoutKey(condition) === "no",
  );
}
