// What can be read off one condition.
import { UNKNOWN } from "../support/masks.js";
import type { Condition } from "./model.js";
import { holdsWhenAbsent } from "./operators.js";
import { isKnown } from "./text.js";

/** A key whose name is known up to its tag, such as `aws:ResourceTag/${x}`, can still be judged. */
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
