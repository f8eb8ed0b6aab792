// Whether new tests can stand beside those that a statement has.
import { toConstraint } from "../../access/conditions/constraints.js";
import { excludes } from "../../access/conditions/exclusion.js";
import { holdsFor } from "../../access/conditions/keys.js";
import { newSpelling } from "../../access/spelling.js";
import type { Condition, Statement } from "../../policy/model.js";
import { needsEveryValue, OPERATORS } from "../../policy/operators.js";
import type { Text } from "../../policy/text.js";
import { membersOf, stringNode, valueAt, type Member } from "../../policy/tree.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { uniqueBy } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { hasWildcard, matches } from "../../support/wildcard.js";
import type { NewCondition } from "../edit/dialect.js";
import { Unfixable } from "../edit/edit.js";
import type { Copy } from "./parts.js";

export const TESTED_ALREADY = "the statement tests that key already, and that test needs changing by hand";

/** Only these tests list the values that pass them. */
const LISTS_VALUES = /^(String(Equals|Like)|Arn(Equals|Like)|Bool|NumericEquals)$/;

/** IAM ignores the case of a key, and an unknown part may come to anything. */
function mayBe({ masked }: Text, name: string): boolean {
  return matches(masked.toLowerCase().replaceAll(UNKNOWN, "*"), name.toLowerCase());
}

function repeatsName(members: readonly Member[]): boolean {
  return uniqueBy(members, ({ key }) => key.written.toLowerCase()).length < members.length;
}

/** Of two members with one name a parser keeps one, so an edit to either may be lost or may hide the other. */
function hasRepeats({ node }: Statement): boolean {
  const operators = membersOf(valueAt(node, "Condition"));
  return [node.members, operators, ...operators.map(({ value }) => membersOf(value))].some(repeatsName);
}

/** Whether no request that passes the new test can pass the old. */
function rulesOut(old: Condition, { operator, key, values }: NewCondition, { hasVariables }: Statement): boolean {
  if (!LISTS_VALUES.test(operator)) return false;
  const fails = (value: string): boolean => holdsFor(old, [value]) === "no";
  const spell = newSpelling();
  const isRuledOut = (value: string): boolean => {
    // A pattern or a variable stands for values other than its own text.
    if (!value.includes("${") && !(/^Arn|Like$/.test(operator) && hasWildcard(value))) return fails(value);
    const added = { ...old, operator: OPERATORS.get(operator), values: [stringNode(value, old.key.span)] };
    const wanted = toConstraint(added, (text) => spell(text, true));
    return excludes(
      wanted,
      toConstraint(old, (text) => spell(text, hasVariables)),
      true,
    );
  };
  if (old.name === key.toLowerCase()) return values.every(isRuledOut);
  // A tag that the request must send is among its tag keys, whatever others it sends.
  const bindsEachKey = old.operator !== undefined && (old.operator.family === "Null" || needsEveryValue(old.operator));
  const isSent = tagRoleOf(key.toLowerCase()) === "request" && tagRoleOf(old.name) === "names";
  return isSent && bindsEachKey && fails(key.slice(key.indexOf("/") + 1));
}

/**
 * Throws if the copy's new tests would take the place of one that any reading of the statement has, or could never hold
 * beside it. A second test of a key under one operator replaces the first, or is merged into it.
 */
export function checkConditions(readings: readonly Statement[], { conditions = [], operator: moved }: Copy): void {
  const added = [...conditions, ...(moved ? [{ operator: moved.name, key: moved.of.name }] : [])];
  if (added.length === 0) return;
  const isInTheWay = ({ operatorName, key }: Condition): boolean =>
    added.some((test) => mayBe(operatorName, test.operator) && mayBe(key, test.key));
  if (readings.some((statement) => statement.conditions.some(isInTheWay))) throw new Unfixable(TESTED_ALREADY);
  if (readings.some(hasRepeats))
    throw new Unfixable("the statement repeats an element, an operator or a key, and those need merging by hand");
  for (const statement of readings) {
    const old = statement.conditions.find((each) => conditions.some((test) => rulesOut(each, test, statement)));
    if (old)
      throw new Unfixable(`the statement could then never apply, because of its test of ${code(old.key.written)}`);
  }
}
