// How one condition comes out for a known value of its key, or where the call never carries the key.
import { isReadable } from "../../policy/conditions.js";
import type { Condition, Value } from "../../policy/model.js";
import { stringNode } from "../../policy/tree.js";
import { findConditionKey, tagRoleOf } from "../../reference/aws/condition-keys.js";
import { keySupport } from "../../reference/aws/key-support.js";
import type { Action, Target } from "../../reference/aws/types.js";
import type { Answer } from "../answer.js";
import { evaluateCondition } from "../request/evaluate.js";
import type { Request } from "../request/request.js";

/** Whether the reference rules the lower-cased key out for this call. */
export function lacksKey(action: Action, target: Target | undefined, key: string): boolean {
  return keySupport(action, target, key) === "no";
}

/** A global key may come with any call, and one that the reference lacks may be newer than the reference. */
export function mayBeNeverCarried(condition: Condition): boolean {
  const key = findConditionKey(condition.name);
  return key !== undefined && (!key.isGlobal || tagRoleOf(condition.name) !== undefined) && isReadable(condition);
}

export function isNeverCarried(condition: Condition, action: Action, target: Target | undefined): boolean {
  return mayBeNeverCarried(condition) && lacksKey(action, target, condition.name);
}

/** Puts a value of a condition in the form of the request's values, for a caller that knows more of it than the evaluator. */
type Rewrite = (value: Value) => string | undefined;

/**
 * Whether the condition holds for a request that has just these values for its key. `rewrite` puts the condition's own
 * values in the same form as `actual` first, for a caller that knows more of them than the evaluator does.
 */
export function holdsFor(condition: Condition, actual: readonly string[], rewrite?: Rewrite): Answer {
  const values = condition.values.map((value) => stringNode(rewrite?.(value) ?? value, value.span));
  const context = new Map([[condition.name, actual]]);
  const request = { action: "", resource: undefined, context, lacks: () => false };
  return evaluateCondition({ ...condition, values }, { request, hasVariables: true });
}

/** Whether the condition lets the value through. A refused value that is unknown is taken to be some other value. */
export function admitsValue(condition: Condition, actual: string, rewrite?: Rewrite): boolean {
  const answer = holdsFor(condition, [actual], rewrite);
  return answer === "yes" || (answer !== "no" && condition.operator?.isNegated === true);
}

const NO_KEYS: Request = { action: "", resource: undefined, context: new Map(), lacks: () => true };

export function holdsWithoutKey(condition: Condition): Answer {
  return evaluateCondition(condition, { request: NO_KEYS, hasVariables: true });
}

/** The first condition that cannot hold because the call never carries its key for this type. */
export function unmeetable(
  conditions: readonly Condition[],
  action: Action,
  target: Target | undefined,
): Condition | undefined {
  return conditions.find(
    (condition) => isNeverCarried(condition, action, target) && holdsWithoutKey(condition) === "no",
  );
}
