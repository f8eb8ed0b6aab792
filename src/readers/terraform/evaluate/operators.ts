import { isNull, isOpaque, toPlain } from "../../../policy/tree.js";
import type { Span } from "../../../support/source.js";
import { isWhollyKnown, knownNumber, knownTruth, literal, type Value } from "../values.js";

const ARITHMETIC: Record<string, (a: number, b: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

/** Whether `value` is certainly neither `null` nor "", as a document's text or a string with any known part is. */
export function isSomething(value: Value): boolean {
  if (value.kind !== "string") return value.kind !== "choice" && !isNull(value);
  return isOpaque(value)
    ? value.document !== undefined
    : value.written !== "" && value.masked.length > value.unknowns.length;
}

export function areEqual(a: Value, b: Value): boolean | undefined {
  const isEmpty = (value: Value): boolean => isNull(value) || (value.kind === "string" && value.written === "");
  if ((isEmpty(a) && isSomething(b)) || (isEmpty(b) && isSomething(a))) return false;
  if (!isWhollyKnown(a) || !isWhollyKnown(b)) return undefined;
  if (isNull(a) || isNull(b)) return isNull(a) && isNull(b);
  // Equal-looking collections may differ in type, and YAML's numbers may be read as text. Types are not tracked, so only
  // values of the same primitive kind can be proved equal.
  if (a.kind === b.kind && (a.kind === "string" || a.kind === "literal")) return toPlain(a) === toPlain(b);
  const textOf = (value: Value): string => JSON.stringify(toPlain(value)).replaceAll('"', "");
  return a.kind !== "object" && textOf(a) !== textOf(b) ? false : undefined;
}

/** Applies a unary or binary operator. Undefined if the result depends on an unknown value. */
export function operate(operator: string, [a, b]: readonly Value[], span: Span): Value | undefined {
  const result = (value: number | boolean | undefined): Value | undefined =>
    value === undefined || (typeof value === "number" && !Number.isFinite(value)) ? undefined : literal(value, span);
  const not = (truth: boolean | undefined): boolean | undefined => (truth === undefined ? undefined : !truth);
  if (!a) return undefined;
  const [x, y] = [knownNumber(a), knownNumber(b)];
  if (!b) return result(operator === "!" ? not(knownTruth(a)) : x === undefined ? undefined : -x);
  if (operator === "==") return result(areEqual(a, b));
  if (operator === "!=") return result(not(areEqual(a, b)));
  if (operator !== "&&" && operator !== "||")
    return x === undefined || y === undefined ? undefined : result(ARITHMETIC[operator]?.(x, y));
  const [decisive, truths] = [operator === "||", [knownTruth(a), knownTruth(b)]];
  return result(truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive);
}
