// Conditions in a form in which one can be seen to imply another. Never wrongly true; false when in doubt.
import { parseDate, parseNumber } from "../policy/condition-values.js";
import type { Condition, Statement } from "../policy/model.js";
import { holdsWhenAbsent, OPERATORS, type Operator } from "../policy/operators.js";
import { serialize, valueAt } from "../policy/tree.js";
import { covers, hasWildcard, matches } from "../support/wildcard.js";
import type { Spelling } from "./unknowns.js";

export interface Test {
  readonly key: string;
  /** Undefined for a test that can only be compared with its twin. */
  readonly operator: Operator | undefined;
  readonly values: readonly string[];
}

const MAX_ALTERNATIVES = 256;

function toTest({ operator, operatorName, key, values }: Condition, spell: Spelling): Test {
  const name = spell(key).toLowerCase();
  const texts = values.map(spell);
  if (!operator) return { key: `${operatorName.masked} ${name}`, operator, values: texts };
  const isPresenceTest =
    operator.family === "String" &&
    operator.comparison === "Like" &&
    !operator.isNegated &&
    !holdsWhenAbsent(operator) &&
    texts.includes("*");
  return isPresenceTest
    ? { key: name, operator: OPERATORS.get("Null"), values: ["false"] }
    : { key: name, operator, values: texts };
}

function principalTests({ principals }: Statement, spell: Spelling): Test[] {
  if (!principals || (!principals.isNegated && principals.values.some(({ value }) => value.written === "*"))) return [];
  const values = principals.values.map(
    ({ type, value }) => `${type} ${spell(value).replace(/^arn:[^:]*:iam::([^:]+):root$/, "$1")}`,
  );
  return [
    { key: "(principal)", operator: OPERATORS.get(principals.isNegated ? "StringNotEquals" : "StringEquals"), values },
  ];
}

/** The statement's tests, split by value where any one value will do, so that splitting a statement is no change. */
export function alternativesOf(statement: Statement, spell: Spelling): Test[][] {
  const block = valueAt(statement.node, "Condition");
  const opaque: Test[] =
    statement.hasUnknownConditions && block
      ? [{ key: "(unknown)", operator: undefined, values: [serialize(block, ({ masked }) => masked)] }]
      : [];
  let alternatives: Test[][] = [opaque];
  for (const test of [
    ...principalTests(statement, spell),
    ...statement.conditions.map((condition) => toTest(condition, spell)),
  ]) {
    const { operator, values } = test;
    const splits =
      operator &&
      !operator.isNegated &&
      operator.set !== "ForAllValues" &&
      values.length > 1 &&
      alternatives.length * values.length <= MAX_ALTERNATIVES;
    const options = splits ? values.map((value) => ({ ...test, values: [value] })) : [test];
    alternatives = alternatives.flatMap((tests) => options.map((option) => [...tests, option]));
  }
  return alternatives;
}

type Match = readonly [operator: Operator, value: string];

function isText({ family }: Operator): boolean {
  return family === "String" || family === "Arn" || family === "Bool";
}

function boundWithin([a, inner]: Match, [b, outer]: Match): boolean {
  if (a.family !== b.family || a.comparison !== b.comparison) return false;
  const parse = a.family === "Numeric" ? parseNumber : a.family === "Date" ? parseDate : undefined;
  const gap = (parse?.(outer) ?? NaN) - (parse?.(inner) ?? NaN);
  return (
    inner === outer ||
    gap === 0 ||
    (a.comparison.startsWith("Less") && gap > 0) ||
    (a.comparison.startsWith("Greater") && gap < 0)
  );
}

/** Whether every value that `inner` matches is one that `outer` does. */
function isWithin(inner: Match, outer: Match): boolean {
  const [[a, text], [b, pattern]] = [inner, outer];
  if (!isText(a) || !isText(b)) return boundWithin(inner, outer);
  const isPattern = a.comparison === "Like" && hasWildcard(text);
  if (b.comparison === "EqualsIgnoreCase") return !isPattern && text.toLowerCase() === pattern.toLowerCase();
  // A Boolean in a request is always in lower case.
  if (a.comparison === "EqualsIgnoreCase" && a.family === "String") return false;
  if (b.comparison === "Equals" || !hasWildcard(pattern)) return !isPattern && text === pattern;
  const fits = isPattern || /[\ue000-\uffff]/.test(text) ? covers : matches;
  if (b.family !== "Arn") return fits(pattern, text);
  // An ARN operator compares field by field, so a String operator's star reaches further than its own.
  const [fields, wanted] = [text.split(":"), pattern.split(":")];
  const reachesFurther = isPattern && a.family !== "Arn" && hasWildcard(fields.slice(0, 5).join());
  return (
    !reachesFurther &&
    fits(pattern, text) &&
    wanted.slice(0, 5).every((field, index) => fits(field, fields[index] ?? ""))
  );
}

/** With several values in a request, must all of them pass, or only one? */
function needsAll({ set, isNegated }: Operator): boolean {
  return set ? set === "ForAllValues" : isNegated;
}

export function implies(a: Test, b: Test): boolean {
  if (a.key !== b.key) return false;
  const [first, second] = [a.operator, b.operator];
  if (!first || !second) return first === second && a.values.join("\n") === b.values.join("\n");
  if (first.family === "Null" && second.family !== "Null")
    return a.values.every((value) => value.toLowerCase() === "true") && holdsWhenAbsent(second);
  if (second.family === "Null" && first.family !== "Null")
    return b.values.some((value) => value.toLowerCase() === "false") && !holdsWhenAbsent(first);
  if (
    first.isNegated !== second.isNegated ||
    needsAll(first) !== needsAll(second) ||
    (holdsWhenAbsent(first) && !holdsWhenAbsent(second))
  )
    return false;
  const [inner, outer] = first.isNegated ? [b, a] : [a, b];
  const [innerOperator, outerOperator] = first.isNegated ? [second, first] : [first, second];
  return inner.values.every((value) =>
    outer.values.some((other) => isWithin([innerOperator, value], [outerOperator, other])),
  );
}
