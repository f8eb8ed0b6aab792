// Turns a statement's conditions and principals into `Constraint`s, and decides whether one constraint implies another.
import { isSubnet, parseDate, parseNumber } from "../../policy/condition-values.js";
import type { Condition, Principals, Statement } from "../../policy/model.js";
import { holdsWhenAbsent, needsEveryValue, OPERATORS, type Operator } from "../../policy/operators.js";
import { isConditional } from "../../policy/presence.js";
import { isKnown, type Text } from "../../policy/text.js";
import { serialize, valueAt } from "../../policy/tree.js";
import { hasMark, literal } from "../../support/masks.js";
import { covers, hasWildcard, matches } from "../../support/wildcard.js";
import { padArn } from "../resources/arn.js";
import { holdsWithoutKey } from "./keys.js";
import type { Spelling } from "../spelling.js";

/** One test that a request must pass: a condition in normal form, or a `Principal` written as a condition. */
export interface Constraint {
  readonly key: string;
  /** Undefined for a test that cannot be read. An unreadable test implies only an identical test. */
  readonly operator: Operator | undefined;
  readonly values: readonly string[];
}

const MAX_CASES = 256;

/** Writes one statement's values as comparable strings, with placeholders for their unknown parts. */
type Spell = (value: Text) => string;

export function toConstraint({ operator, operatorName, key, values }: Condition, spell: Spell): Constraint {
  const name = spell(key).toLowerCase();
  const texts = values.map(spell);
  if (!operator) return { key: `${operatorName.masked} ${name}`, operator, values: texts };
  const { family, comparison, isNegated } = operator;
  if (family === "Null")
    return { key: name, operator: OPERATORS.get("Null"), values: texts.map((text) => text.toLowerCase()) };
  if (family === "String" && comparison === "Like" && !isNegated && !holdsWhenAbsent(operator) && texts.includes("*"))
    return { key: name, operator: OPERATORS.get("Null"), values: ["false"] };
  const normalize = (text: string): string => {
    if (family === "Arn") return hasMark(text) ? text : padArn(text);
    return family === "Bool" ? text.toLowerCase() : comparison === "Like" ? text : literal(text);
  };
  return { key: name, operator, values: texts.map(normalize) };
}

/** `StringLikeIfExists` with `*` is always true: it passes for any value of the key, and when the key is absent. */
function alwaysHolds({ operator, values }: Condition): boolean {
  const isLike = operator?.family === "String" && operator.comparison === "Like" && !operator.isNegated;
  return isLike && holdsWhenAbsent(operator) && values.some(({ masked }) => masked === "*");
}

function principalConstraints({ principals }: Statement, spell: Spell): Constraint[] {
  if (!principals || appliesToEveryone(principals)) return [];
  const values = principals.values.map(
    ({ type, value }) => `${type} ${spell(value).replace(/^arn:[^:]*:iam::([^:]+):root$/, "$1")}`,
  );
  const operator = OPERATORS.get(principals.isNegated ? "StringNotEquals" : "StringEquals");
  return [{ key: "(principal)", operator, values }];
}

export function appliesToEveryone({ isNegated, values }: Principals): boolean {
  return !isNegated && values.some(({ value }) => value.written === "*");
}

/**
 * A stand-in test for each element that only deployment fills in, such as a `Condition` taken from a variable. We cannot tell how
 * far it narrows the statement, so only a statement with an identical element counts as equally strict.
 */
function unknownConstraints(statement: Statement, spell: Spell): Constraint[] {
  const { node, effect, actions, hasUnknownConditions } = statement;
  const element = (name: string): Constraint => {
    const value = valueAt(node, name);
    return { key: `(${name})`, operator: undefined, values: value ? [serialize(value, spell)] : [] };
  };
  const exceptions = actions?.isNegated ? actions.values.filter((entry) => !isKnown(entry)) : [];
  return [
    hasUnknownConditions && element("Condition"),
    !effect && element("Effect"),
    exceptions.length > 0 && { key: "(NotAction)", operator: undefined, values: exceptions.map(spell).sort() },
    isConditional(statement) && !statement.when && { key: "(presence)", operator: undefined, values: [] },
  ].filter((constraint) => constraint !== false);
}

/**
 * Returns the alternative cases in which a statement applies; each case lists constraints that must all hold. A condition
 * with values `[a, b]` gives two cases, so the statement compares equal to two statements with one value each.
 */
export function casesOf(statement: Statement, spelling: Spelling, absentKeys: ReadonlySet<string>): Constraint[][] {
  const spell = (value: Text): string => spelling(value, statement.hasVariables);
  const constraints = principalConstraints(statement, spell);
  for (const condition of statement.conditions) {
    const outcome = absentKeys.has(condition.name) ? holdsWithoutKey(condition) : undefined;
    if (outcome === "no") return [];
    if (outcome !== "yes" && !alwaysHolds(condition)) constraints.push(toConstraint(condition, spell));
  }
  let cases = [unknownConstraints(statement, spell)];
  for (const constraint of constraints) {
    const { operator, values } = constraint;
    const splits =
      operator &&
      !operator.isNegated &&
      operator.set !== "ForAllValues" &&
      values.length > 1 &&
      cases.length * values.length <= MAX_CASES;
    const options = splits ? values.map((value) => ({ ...constraint, values: [value] })) : [constraint];
    cases = cases.flatMap((others) => options.map((option) => [...others, option]));
  }
  return cases;
}

type Match = readonly [operator: Operator, value: string];

function isText({ family }: Operator): boolean {
  return family === "String" || family === "Arn" || family === "Bool";
}

function boundWithin([a, inner]: Match, [b, outer]: Match): boolean {
  if (a.family !== b.family || a.comparison !== b.comparison) return false;
  if (a.family === "IpAddress") return inner === outer || isSubnet(inner, outer);
  const parse = a.family === "Numeric" ? parseNumber : a.family === "Date" ? parseDate : undefined;
  const gap = (parse?.(outer) ?? NaN) - (parse?.(inner) ?? NaN);
  return (
    inner === outer ||
    gap === 0 ||
    (a.comparison.startsWith("Less") && gap > 0) ||
    (a.comparison.startsWith("Greater") && gap < 0)
  );
}

/** Whether every request value that matches the `inner` operator and value also matches `outer`. */
function isWithin(inner: Match, outer: Match): boolean {
  const [[a, text], [b, pattern]] = [inner, outer];
  if (!isText(a) || !isText(b)) return boundWithin(inner, outer);
  const isPattern = a.comparison === "Like" && hasWildcard(text);
  if (b.comparison === "EqualsIgnoreCase") return !isPattern && text.toLowerCase() === pattern.toLowerCase();
  // `StringEqualsIgnoreCase a` also accepts `A`, which `outer` may not. `Bool` is exempt, as requests write it in lower case.
  if (a.comparison === "EqualsIgnoreCase" && a.family === "String") return false;
  if (b.comparison === "Equals" || !hasWildcard(pattern)) return !isPattern && text === pattern;
  const fits = isPattern || hasMark(text) ? covers : matches;
  if (b.family !== "Arn") return fits(pattern, text);
  // An ARN operator compares field by field, so `*` under `StringLike` can cross a colon where `*` under `ArnLike` cannot.
  const [fields, wanted] = [text.split(":"), pattern.split(":")];
  const reachesFurther = isPattern && a.family !== "Arn" && hasWildcard(fields.slice(0, 5).join());
  return (
    !reachesFurther &&
    fits(pattern, text) &&
    wanted.slice(0, 5).every((field, index) => fits(field, fields[index] ?? ""))
  );
}

/** Whether every request that meets `a` also meets `b`. True is a proof; false may also mean that we could not tell. */
export function implies(a: Constraint, b: Constraint): boolean {
  if (a.key !== b.key) return false;
  const [first, second] = [a.operator, b.operator];
  if (!first || !second) return first === second && a.values.join("\n") === b.values.join("\n");
  if (first.family === "Null" && second.family !== "Null")
    return a.values.every((value) => value === "true") && holdsWhenAbsent(second);
  if (second.family === "Null" && first.family !== "Null")
    return b.values.some((value) => value === "false") && !holdsWhenAbsent(first);
  if (
    first.isNegated !== second.isNegated ||
    needsEveryValue(first) !== needsEveryValue(second) ||
    (holdsWhenAbsent(first) && !holdsWhenAbsent(second))
  )
    return false;
  const [inner, outer] = first.isNegated ? [b, a] : [a, b];
  const [innerOperator, outerOperator] = first.isNegated ? [second, first] : [first, second];
  return inner.values.every((value) =>
    outer.values.some((other) => isWithin([innerOperator, value], [outerOperator, other])),
  );
}
