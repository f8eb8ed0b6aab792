// Decides whether a grant's conditions, taken together, are at least as strict as a required condition.
import type { Condition, Statement, Value } from "../../policy/model.js";
import { holdsWhenAbsent, type Operator } from "../../policy/operators.js";
import { isKnown } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { findConditionKey } from "../../reference/aws/condition-keys.js";
import { hasWildcard, overlaps } from "../../support/wildcard.js";
import { casesOf, implies } from "./constraints.js";
import { requiresKey } from "./guards.js";
import { holdsFor, holdsWithoutKey } from "./keys.js";
import { newSpelling } from "../spelling.js";

/** The condition's key, with `ec2:ResourceTag/x` and the like renamed to `aws:ResourceTag/x`, which has the same value. */
export function keyOf({ name }: Condition): string {
  return name.replace(/^[\w-]+:(?=resourcetag\/)/, "aws:");
}

/** If another condition requires the key, drops `IfExists` (and `ForAllValues`, for a single-valued key) as redundant. */
function atItsStrictest(condition: Condition, all: readonly Condition[]): Condition {
  const { operator, name } = condition;
  if (!operator || operator.isNegated || !holdsWhenAbsent(operator) || !requiresKey(all, name)) return condition;
  const set = findConditionKey(name)?.isMultivalued === false ? undefined : operator.set;
  return { ...condition, operator: { ...operator, ifExists: false, set } };
}

function directionOf({ comparison }: Operator): string | undefined {
  return /^(Less|Greater)/.exec(comparison)?.[0];
}

/** Whether every value that `own` accepts also passes `wanted`: `StringEquals a` satisfies `StringNotEquals b`. */
function admitsOnlyWhatPasses(own: Condition, wanted: Condition): boolean {
  const [mine, theirs] = [own.operator, wanted.operator];
  const isPlain = (value: Value): boolean => isKnown(value) && !value.written.includes("${");
  if (!mine || !theirs || mine.isNegated || mine.family === "Null" || mine.family === "IpAddress") return false;
  if (![...own.values, ...wanted.values].every(isPlain) || findConditionKey(own.name)?.isMultivalued) return false;
  if (holdsWhenAbsent(mine) && holdsWithoutKey(wanted) !== "yes") return false;
  if (mine.family === "String" && mine.comparison === "EqualsIgnoreCase") return false;
  if (directionOf(mine) && (directionOf(mine) !== directionOf(theirs) || mine.family !== theirs.family)) return false;
  return own.values.every(({ written }) => {
    if (mine.comparison === "Like" && hasWildcard(written))
      return (
        theirs.isNegated &&
        (theirs.family === "String" || theirs.family === "Arn") &&
        wanted.values.every((other) => !overlaps(written.toLowerCase(), other.written.toLowerCase()))
      );
    return holdsFor(wanted, [mine.family === "Bool" ? written.toLowerCase() : written]) === "yes";
  });
}

/**
 * Whether every request that passes `conditions` also passes `wanted`. True is a proof; false may also mean that we could
 * not tell. `statement` says whether `${...}` in `conditions` is a policy variable.
 */
export function conditionsMeet(statement: Statement, conditions: readonly Condition[], wanted: Condition): boolean {
  const name = keyOf(wanted);
  const renamed = (each: Condition): Condition => ({
    ...each,
    name,
    key: isKnown(each.key) ? stringNode(name, each.key.span) : each.key,
  });
  const onKey = conditions.filter((each) => keyOf(each) === name).map(renamed);
  const [own, goal, spell] = [onKey.map((each) => atItsStrictest(each, onKey)), renamed(wanted), newSpelling()];
  const casesFor = (tests: Condition[], hasVariables: boolean): ReturnType<typeof casesOf> =>
    casesOf({ ...statement, principals: undefined, conditions: tests, hasVariables }, spell, new Set()).map((each) =>
      each.filter(({ operator }) => operator),
    );
  const goals = casesFor([goal], true);
  return (
    casesFor(own, statement.hasVariables).every((mine) =>
      goals.some((theirs) => theirs.every((constraint) => mine.some((each) => implies(each, constraint)))),
    ) || own.some((each) => admitsOnlyWhatPasses(each, goal))
  );
}
