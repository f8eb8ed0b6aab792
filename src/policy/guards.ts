// A key being mentioned is not a guard. A guard fails when its key is absent and admits fewer than all values.
import { findConditionKey, tagRoleOf } from "../reference/condition-keys.js";
import { keySupport } from "../reference/key-support.js";
import type { Action, Target } from "../reference/types.js";
import { matches } from "../support/wildcard.js";
import { isReadable } from "./build.js";
import type { Condition } from "./model.js";
import { holdsWhenAbsent } from "./operators.js";
import { isKnown } from "./text.js";

export function allValuesAre({ values }: Condition, wanted: "true" | "false"): boolean {
  return values.length > 0 && values.every((value) => !isKnown(value) || value.written.toLowerCase() === wanted);
}

export function failsWhenAbsent(condition: Condition): boolean {
  const { operator } = condition;
  if (!operator) return false;
  return operator.family === "Null" ? allValuesAre(condition, "false") : !holdsWhenAbsent(operator);
}

export function requiresKey(conditions: readonly Condition[], name: string): boolean {
  return conditions.some((condition) => condition.name === name && failsWhenAbsent(condition));
}

/** `*.amazonaws.com` and `*.eu-west-1.amazonaws.com` name no service in particular. */
function admitsEveryService(pattern: string): boolean {
  const region = /\.([a-z]{2}(?:-[a-z]+)+-\d+|\uffff)\./.exec(pattern)?.[1] ?? "eu-west-1";
  const hosts = ["amazonaws.com", "amazonaws.com.cn", "\uffff"];
  return hosts.some(
    (host) =>
      matches(pattern, `\ue000\ue000\ue000.${host}`) || matches(pattern, `\ue000\ue000\ue000.${region}.${host}`),
  );
}

const SERVICE_NAME_KEYS = new Set(["iam:passedtoservice", "kms:viaservice", "kms:granteeserviceprincipal"]);

/** Whether the condition names the values that it admits, short of all of them. */
export function narrowsValues({ operator, name, values }: Condition): boolean {
  if (!operator || operator.isNegated || operator.family === "Null") return false;
  if (operator.comparison !== "Like") return true;
  const admitsAll = (pattern: string): boolean =>
    /^(arn(:aws)?)?[*?:]+$/.test(pattern)
      ? pattern.includes("*")
      : SERVICE_NAME_KEYS.has(name) && admitsEveryService(pattern);
  return !values.some(({ masked }) => admitsAll(masked));
}

/** The conditions that are guards, alone or with a `Null` test on the same key. */
export function guardsAmong(conditions: readonly Condition[]): Condition[] {
  return conditions.filter((condition) => narrowsValues(condition) && requiresKey(conditions, condition.name));
}

/** One on a resource or request tag that fails when the tag is absent. A presence test counts. */
export function isTagCondition(condition: Condition): boolean {
  const role = tagRoleOf(condition.name);
  return (role === "resource" || role === "request") && failsWhenAbsent(condition);
}

/** The first condition that cannot hold because the call never carries its key for this type. */
export function unmeetable(
  conditions: readonly Condition[],
  action: Action,
  target: Target | undefined,
): Condition | undefined {
  return conditions.find(
    (condition) =>
      failsWhenAbsent(condition) &&
      isReadable(condition) &&
      findConditionKey(condition.name) !== undefined &&
      keySupport(action, target, condition.name) === "no",
  );
}
