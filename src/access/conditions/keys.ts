// The condition keys that a call never carries. A condition on one always comes out the same way.
import { isReadable } from "../../policy/conditions.js";
import type { Condition } from "../../policy/model.js";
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
