// Decides whether two conditions contradict each other, so that no request can meet both.
import { holdsWhenAbsent, OPERATORS, type Operator } from "../../policy/operators.js";
import { findConditionKey } from "../../reference/aws/condition-keys.js";
import { widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { implies, type Constraint } from "./constraints.js";

function admitsAbsence({ operator, values }: Constraint): boolean {
  return !operator || (operator.family === "Null" ? values.includes("true") : holdsWhenAbsent(operator));
}

/** Whether `b` forbids every value that `a` accepts, as `StringNotEquals x` does to `StringEquals x`. */
function isRuledOutBy(a: Constraint, b: Constraint): boolean {
  const [wants, bars] = [a.operator, b.operator];
  if (b.operator === OPERATORS.get("Null") && !b.values.includes("false")) return true;
  if (!wants || !bars || wants.family === "Null" || wants.isNegated || !bars.isNegated) return false;
  if (wants.set === "ForAllValues" || bars.set === "ForAnyValue") return false;
  const plain = (operator: Operator): Operator => ({ ...operator, isNegated: false, ifExists: false, set: undefined });
  return implies({ ...a, operator: plain(wants) }, { ...b, operator: plain(bars) });
}

/** Whether two string conditions accept no value in common, so that a single-valued key cannot satisfy both. */
function wantOtherTexts(a: Constraint, b: Constraint): boolean {
  const isText = ({ operator }: Constraint): boolean =>
    operator !== undefined && !operator.isNegated && ["String", "Arn", "Bool"].includes(operator.family);
  if (!isText(a) || !isText(b)) return false;
  const ignoresCase = [a, b].some(({ operator }) => operator?.comparison === "EqualsIgnoreCase");
  // A literal `*` is treated as a wildcard too. That is safe: it can only make us miss a contradiction.
  const patternsOf = ({ values }: Constraint): string[] =>
    values.map((value) => widest(ignoresCase ? value.toLowerCase() : value).replace(/[^ -\xff]/g, "*"));
  return patternsOf(a).every((one) => patternsOf(b).every((other) => !overlaps(one, other)));
}

/**
 * Whether no request can meet both constraints. True is a proof, provided that `hasOneValue` is right about the key; false
 * may also mean that we could not tell.
 */
export function excludes(
  a: Constraint,
  b: Constraint,
  hasOneValue = findConditionKey(a.key)?.isMultivalued === false,
): boolean {
  if (a.key !== b.key || !a.operator || !b.operator || (admitsAbsence(a) && admitsAbsence(b))) return false;
  return isRuledOutBy(a, b) || isRuledOutBy(b, a) || (hasOneValue && wantOtherTexts(a, b));
}
