// Questions about a single condition of a statement, such as whether it fails when the request lacks its key.
import { UNKNOWN } from "../support/masks.js";
import type { Condition } from "./model.js";
import { holdsWhenAbsent, type Comparison } from "./operators.js";
import { isKnown } from "./text.js";
import { stringNode } from "./tree.js";

/** Whether the operator and key are known well enough to judge. An unknown tag name, as in `aws:ResourceTag/${x}`, is fine. */
export function isReadable({ operator, name }: Condition): boolean {
  const unknownAt = name.indexOf(UNKNOWN);
  return operator !== undefined && (unknownAt < 0 || /^[^:]+:.+[/:]/.test(name.slice(0, unknownAt)));
}

export function allValuesAre({ values }: Condition, wanted: "true" | "false"): boolean {
  return values.length > 0 && values.every((value) => !isKnown(value) || value.written.toLowerCase() === wanted);
}

export function failsWhenAbsent(condition: Condition): boolean {
  const { operator } = condition;
  if (!operator) return false;
  return operator.family === "Null" ? allValuesAre(condition, "false") : !holdsWhenAbsent(operator);
}

const OPPOSITES: Partial<Record<Comparison, Comparison>> = {
  LessThan: "GreaterThanEquals",
  LessThanEquals: "GreaterThan",
  GreaterThan: "LessThanEquals",
  GreaterThanEquals: "LessThan",
};

/** A condition that holds whenever `condition` fails: `StringNotEquals` for `StringEquals`. Undefined if IAM has none. */
export function oppositeOf(condition: Condition): Condition | undefined {
  const { operator, key, values } = condition;
  if (!operator) return undefined;
  const { family, set, isNegated, ifExists } = operator;
  const comparison = OPPOSITES[operator.comparison];
  if (family !== "Bool" && family !== "Null" && !comparison) {
    const otherSet = set && (set === "ForAllValues" ? "ForAnyValue" : "ForAllValues");
    return { ...condition, operator: { ...operator, set: otherSet, isNegated: !isNegated, ifExists: false } };
  }
  if (set || values.length !== 1 || !values.every(isKnown)) return undefined;
  if (comparison) return { ...condition, operator: { ...operator, comparison, ifExists: !ifExists } };
  return {
    ...condition,
    operator: { ...operator, ifExists: family === "Bool" && !ifExists },
    values: [stringNode(String(!allValuesAre(condition, "true")), key.span)],
  };
}
