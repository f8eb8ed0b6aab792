// Checks that a grant enforces a required condition, or stays within a list of resources, by itself or through a `Deny`.
import { oppositeOf } from "../../policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../policy/model.js";
import { isKnown } from "../../policy/text.js";
import { collect } from "../../support/collections.js";
import { hasMark, widest } from "../../support/masks.js";
import { covers, overlaps } from "../../support/wildcard.js";
import { all, type Answer } from "../answer.js";
import { conditionsMeet, keyOf } from "../conditions/strictness.js";
import { excessOf } from "../compare/contain.js";
import { subtractDenies } from "./denies.js";
import { isAsWritten, unknownValue } from "../request/evaluate.js";
import type { Grant } from "./grants.js";
import { accessOf } from "../compare/reach.js";
import { fieldsOf, type Shape } from "../resources/sets.js";
import { newSpelling } from "../spelling.js";

/** A character that no policy contains, so only a wildcard can match it. */
const ANY_NAME = "\u0001";

/** The statement with just one `Resource` entry. Entries are checked singly because a `Deny` may cover only some of them. */
function onlyOn(statement: Statement, resource: Value): Statement {
  const { resources } = statement;
  if (!resources || resources.isNegated || resources.values.length === 1) return statement;
  return { ...statement, resources: { ...resources, values: [resource], known: [resource].filter(isKnown) } };
}

/** The grant's `Deny` statements, each without the conditions that the `Allow`'s own conditions already guarantee. */
function deniesWithin({ statement, denies }: Grant): Statement[] {
  return denies.map((deny) => ({
    ...deny,
    conditions: deny.conditions.filter((each) => !conditionsMeet(statement, statement.conditions, each)),
  }));
}

/** Whether any request that the `Allow` matches gets past every `Deny`. None does if a `Deny` repeats the `Allow`'s conditions. */
export function survivesDenies(grant: Grant, policies: readonly Policy[]): boolean {
  const { statement, target, denies } = grant;
  return denies.length === 0 || subtractDenies(statement, deniesWithin(grant), target, policies).resources.length > 0;
}

/** Whether some values of the unknown parts of `text` would make `pattern` cover everything that `text` matches. */
function mayComeWithin(pattern: string, text: string): boolean {
  return overlaps(widest(pattern), widest(text.replace(/[*?]/g, ANY_NAME)));
}

/** The best case for the condition `own`: each unknown in its key or values is replaced by what `wanted` requires, if that fits. */
function atBest(own: Condition, wanted: Condition): Condition {
  const fitting = (value: Value): readonly Value[] => {
    if (isKnown(value)) return [value];
    const options = wanted.values.filter(({ masked }) => mayComeWithin(masked, value.masked));
    return options.length > 0 ? options : [value];
  };
  const mayBeTheKey = !isKnown(own.key) && overlaps(widest(keyOf(own)), keyOf(wanted));
  const values = own.operator?.isNegated === wanted.operator?.isNegated ? own.values.flatMap(fitting) : own.values;
  return { ...own, values, ...(mayBeTheKey && { key: wanted.key, name: wanted.name }) };
}

/** Whether every request that the grant allows also meets the condition `wanted`. */
export function requiresCondition(grant: Grant, policies: readonly Policy[], wanted: Condition): Answer {
  const { statement, target, resources } = grant;
  const denies = deniesWithin(grant);
  const answerFor = (conditions: readonly Condition[]): Answer => {
    if (conditionsMeet(statement, conditions, wanted)) return "yes";
    const unread = [statement, ...denies].find(({ hasUnknownConditions }) => hasUnknownConditions);
    if (unread) return isAsWritten(unread);
    const hopeful = conditions.map((each) => atBest(each, wanted));
    const open = conditions.flatMap(({ key, values }) => [key, ...values]).filter((value) => !isKnown(value));
    const cause = conditions.find((each) => keyOf(each) === keyOf(wanted))?.values.find((each) => open.includes(each));
    const value = cause ?? open[0];
    return value && conditionsMeet(statement, hopeful, wanted) ? unknownValue(value) : "no";
  };
  if (denies.length === 0) return answerFor(statement.conditions);
  return all(
    resources.map((resource) => {
      const left = subtractDenies(onlyOn(statement, resource), denies, target, policies, oppositeOf);
      return left.resources.length > 0 ? answerFor(left.conditions) : "yes";
    }),
  );
}

function mayFit(outer: Shape, inner: Shape): boolean {
  if (inner.length === 1 && hasMark(inner[0] ?? "")) return mayComeWithin(["arn", ...outer].join(":"), inner[0] ?? "");
  return fieldsOf(inner).every((field, index) => {
    const pattern = fieldsOf(outer)[index] ?? "";
    return hasMark(field) ? mayComeWithin(pattern, field) : covers(pattern, field);
  });
}

/** For each `Resource` entry of the grant, whether it stays within the resources of `bounds`, an unconditional `Allow`. */
export function staysWithin(grant: Grant, bounds: Statement): { resource: Value; answer: Answer }[] {
  const { statement, target, resources } = grant;
  const [spell, denies] = [newSpelling(), deniesWithin(grant)];
  const outer = accessOf([bounds], target, spell, new Set());
  const spared = collect(denies, (deny) => (deny.resources?.isNegated ? deny.resources.values : undefined));
  return resources.map((resource) => {
    const excess = excessOf(outer, accessOf([onlyOn(statement, resource), ...denies], target, spell, new Set()));
    if (excess.length === 0) return { resource, answer: "yes" };
    const isOpen =
      !isKnown(resource) && excess.every(({ shape }) => outer.allows.sets.some((each) => mayFit(each.shape, shape)));
    const cause = isOpen ? resource : spared.find((value) => !isKnown(value));
    return { resource, answer: cause ? unknownValue(cause) : "no" };
  });
}
