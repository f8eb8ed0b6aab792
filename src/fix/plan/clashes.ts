// Whether new tests can stand beside those that a statement has.
import { evaluateCondition } from "../../access/request/evaluate.js";
import type { Condition, Statement } from "../../policy/model.js";
import { needsEveryValue } from "../../policy/operators.js";
import type { Text } from "../../policy/text.js";
import { membersOf, valueAt, type Member } from "../../policy/tree.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { uniqueBy } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { covers, hasWildcard, matches, overlaps } from "../../support/wildcard.js";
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

/** Whether the old test lists the values that pass it, and none of them can be one that the pattern matches. */
function isApartFrom({ operatorName, values }: Condition, pattern: string): boolean {
  const widest = (text: string): string => text.replace(/\$\{[^}]*\}/g, "*").replaceAll(UNKNOWN, "*");
  return (
    LISTS_VALUES.test(operatorName.written.replace(/^For\w+:|IfExists$/g, "")) &&
    !values.some(({ masked }) => overlaps(widest(masked), widest(pattern)))
  );
}

/** Whether the old test refuses this very pattern or variable. */
function negates({ operatorName, values }: Condition, pattern: string): boolean {
  return operatorName.written.includes("Not") && values.some(({ written }) => covers(written, pattern));
}

/** Whether no request that passes the new test can pass the old. */
function rulesOut(old: Condition, { operator, key, values }: NewCondition, { hasVariables }: Statement): boolean {
  if (!LISTS_VALUES.test(operator)) return false;
  const fails = (value: string): boolean => {
    const request = { action: "", resource: undefined, context: new Map([[old.name, [value]]]), lacks: () => false };
    return evaluateCondition(old, { request, hasVariables }) === "no";
  };
  // A pattern or a variable stands for values other than its own text.
  const isOneValue = (value: string): boolean =>
    !value.includes("${") && !(/^Arn|Like$/.test(operator) && hasWildcard(value));
  const excludes = (value: string): boolean =>
    fails(value) &&
    (isOneValue(value) || old.operator?.family === "Null" || isApartFrom(old, value) || negates(old, value));
  if (old.name === key.toLowerCase()) return values.every(excludes);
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
