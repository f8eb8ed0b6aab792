// Finds the guards among conditions. A guard fails when its key is absent and admits fewer than all values, so a condition
// that merely mentions a key is not a guard.
import { failsWhenAbsent } from "../../policy/conditions.js";
import type { Condition } from "../../policy/model.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { FORWARDED_CALL_KEYS } from "../../reference/keys/caller.js";
import { UNKNOWN } from "../../support/masks.js";
import { matches } from "../../support/wildcard.js";
import type { Answer } from "../answer.js";
import { isAsWritten } from "../request/evaluate.js";
import type { Grant } from "../grants/grants.js";

export function requiresKey(conditions: readonly Condition[], name: string): boolean {
  return conditions.some((condition) => condition.name === name && failsWhenAbsent(condition));
}

const REGION_IN_NAME = new RegExp(String.raw`\.([a-z]{2}(?:-[a-z]+)+-\d+|${UNKNOWN})\.`);

/** Whether a pattern matches any service, as `*.amazonaws.com` does. We try it on `###`, a service that does not exist. */
function admitsEveryService(pattern: string): boolean {
  const region = REGION_IN_NAME.exec(pattern)?.[1] ?? "eu-west-1";
  return ["amazonaws.com", "amazonaws.com.cn", UNKNOWN].some(
    (host) => matches(pattern, `###.${host}`) || matches(pattern, `###.${region}.${host}`),
  );
}

const SERVICE_NAME_KEYS = new Set(["iam:passedtoservice", "kms:viaservice", "kms:granteeserviceprincipal"]);

/** Whether the condition limits its key to listed values. False for a negated operator, `Null`, or a pattern such as `*`. */
export function narrowsValues({ operator, name, values }: Condition): boolean {
  if (!operator || operator.isNegated || operator.family === "Null") return false;
  if (operator.comparison !== "Like") return true;
  const admitsAll = (pattern: string): boolean =>
    /^(arn(:aws)?)?[*?:]+$/.test(pattern)
      ? pattern.includes("*")
      : SERVICE_NAME_KEYS.has(name) && admitsEveryService(pattern);
  return !values.some(({ masked }) => admitsAll(masked));
}

/** The conditions that are guards. `...IfExists` counts only if another condition, such as `Null`, requires the key. */
export function guardsAmong(conditions: readonly Condition[]): Condition[] {
  return conditions.filter((condition) => narrowsValues(condition) && requiresKey(conditions, condition.name));
}

/** Whether a guard admits only calls that an AWS service makes for the holder. Its value may be unknown, in whole or in part. */
export function isForwardingGuard({ name, values }: Condition): boolean {
  return (
    FORWARDED_CALL_KEYS.has(name) &&
    !(values.length > 0 && values.every(({ masked }) => masked.toLowerCase() === "false"))
  );
}

/** Whether the condition tests a resource tag or request tag, and fails when the tag is absent. `Null: false` counts. */
export function isTagCondition(condition: Condition): boolean {
  const role = tagRoleOf(condition.name);
  return (role === "resource" || role === "request") && failsWhenAbsent(condition);
}

/** Whether a condition requires `key` (in lower case) and limits its values. Unknown if none does, but one cannot be read. */
export function isGuardedBy(
  { statement, conditions }: Grant,
  key: string,
  accepts: (guard: Condition) => boolean = () => true,
): Answer {
  if (guardsAmong(conditions).some((guard) => guard.name === key && accepts(guard))) return "yes";
  return statement.hasUnknownConditions ? isAsWritten(statement) : "no";
}
