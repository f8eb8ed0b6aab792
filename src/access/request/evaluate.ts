// Evaluates one request against statements, following the IAM guide's evaluation logic step by step. The tests check
// `grants/` and `compare/` against this evaluator.
import { parseDate, parseNumber, parseRange } from "../../policy/condition-values.js";
import { isReadable } from "../../policy/conditions.js";
import type { Condition, Statement, Value } from "../../policy/model.js";
import { holdsWhenAbsent, needsEveryValue, type Comparison, type Operator } from "../../policy/operators.js";
import { isConditional } from "../../policy/presence.js";
import { isKnown } from "../../policy/text.js";
import { widest } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { overlaps } from "../../support/wildcard.js";
import { findEntry, unknownEntriesFor } from "../grants/actions.js";
import { all, answerOf, any, not, unknown, type Answer } from "../answer.js";
import { matchValue, type Evaluating, type Mode } from "./match-value.js";
import type { Request } from "./request.js";

const MODES: Partial<Record<Comparison, Mode>> = { Equals: "exact", EqualsIgnoreCase: "caseless", Like: "like" };

export function unknownValue({ written, span }: Value): Answer {
  return unknown("value", `the value of ${code(written)}`, span);
}

function compareOrdered(comparison: Comparison, actual: number | undefined, wanted: number | undefined): boolean {
  if (actual === undefined || wanted === undefined) return false;
  if (actual === wanted) return comparison.endsWith("Equals");
  return comparison.startsWith(actual < wanted ? "Less" : "Greater");
}

function compare({ family, comparison }: Operator, actual: string, value: Value, evaluating: Evaluating): Answer {
  if (family === "Arn") return matchValue(value, actual, "arn", evaluating);
  if (family === "String" || family === "Bool" || family === "Binary")
    return matchValue(value, actual, MODES[comparison] ?? "exact", evaluating);
  if (!isKnown(value)) return unknownValue(value);
  if ((evaluating.request.hidden?.mask(actual) ?? actual) !== actual)
    return unknown("request", `what was redacted in ${code(actual)}`, value.span);
  if (family === "IpAddress") return answerOf(parseRange(value.written)?.(actual) ?? false);
  const parse = family === "Date" ? parseDate : parseNumber;
  return answerOf(compareOrdered(comparison, parse(actual), parse(value.written)));
}

export function evaluateCondition(condition: Condition, evaluating: Evaluating): Answer {
  const { operator, key, name, values } = condition;
  const { context, lacks } = evaluating.request;
  if (!operator || !isReadable(condition))
    return unknown("condition", `the condition on ${code(key.written)}, which cannot be read`, key.span);
  if (!isKnown(key) && [...context.keys()].some((other) => overlaps(widest(name), other))) return unknownValue(key);
  if (!context.has(name) && !lacks(name))
    return unknown("request", `the request's ${code(key.written)}`, key.span, "key");
  const actuals = context.get(name) ?? [];
  if (operator.family === "Null") {
    const isAbsent = String(actuals.length === 0);
    const holds = (value: Value): Answer =>
      isKnown(value) ? answerOf(value.written.toLowerCase() === isAbsent) : unknownValue(value);
    return any(values.map(holds));
  }
  if (actuals.length === 0) return answerOf(holdsWhenAbsent(operator));
  const results = actuals.map((actual) => {
    const isMatch = any(values.map((value) => compare(operator, actual, value, evaluating)));
    return operator.isNegated ? not(isMatch) : isMatch;
  });
  return needsEveryValue(operator) ? all(results) : any(results);
}

export function matchAction({ actions }: Statement, { action }: Pick<Request, "action">): Answer {
  if (!actions) return "no";
  const id = action.toLowerCase();
  const listed = findEntry(actions, id) ? "yes" : any(unknownEntriesFor(actions, id).map(unknownValue));
  return actions.isNegated ? not(listed) : listed;
}

function matchResource({ resources, principals }: Statement, evaluating: Evaluating): Answer {
  // A trust policy, and some resource policies, have no `Resource`: they apply to the resource that they are attached to.
  if (!resources) return answerOf(principals !== undefined);
  const { resource } = evaluating.request;
  const matchOne = (value: Value): Answer => {
    if (resource !== undefined) return matchValue(value, resource, "resource", evaluating);
    return value.written === "*"
      ? "yes"
      : unknown("request", "the resource, which the message does not name", value.span);
  };
  const listed = any(resources.values.map(matchOne));
  return resources.isNegated ? not(listed) : listed;
}

function matchPrincipal({ principals, node }: Statement, { principal }: Request): Answer {
  if (!principals) return "yes";
  return principals.values.some(({ value }) => value.written === "*" || value.written === principal)
    ? answerOf(!principals.isNegated)
    : unknown("request", "whether the statement's principal is the caller", node.span);
}

/** Yes if the statement is always deployed and its effect and conditions can all be read. Otherwise unknown, never no. */
export function isAsWritten(statement: Statement): Answer {
  const { node, effect, hasUnknownConditions } = statement;
  if (effect && !isConditional(statement) && !hasUnknownConditions) return "yes";
  return all([
    hasUnknownConditions ? unknown("condition", "a condition that is not known until deployment", node.span) : "yes",
    isConditional(statement) || !effect
      ? unknown("presence", "whether the template deploys this statement", node.span)
      : "yes",
  ]);
}

export interface Evaluation {
  readonly statement: Statement;
  readonly action: Answer;
  readonly resource: Answer;
  readonly conditions: readonly { readonly condition: Condition; readonly holds: Answer }[];
  readonly applies: Answer;
}

/** Whether a statement applies to a request. `isForCaller` replaces the default `Principal` check, which only compares ARNs. */
export function evaluate(
  statement: Statement,
  request: Request,
  isForCaller = matchPrincipal(statement, request),
): Evaluation {
  const evaluating = { request, hasVariables: statement.hasVariables };
  const [action, resource] = [matchAction(statement, request), matchResource(statement, evaluating)];
  const conditions = statement.conditions.map((condition) => ({
    condition,
    holds: evaluateCondition(condition, evaluating),
  }));
  const applies = all([action, resource, isForCaller, ...conditions.map(({ holds }) => holds), isAsWritten(statement)]);
  return { statement, action, resource, conditions, applies };
}

export type Decision = "allowed" | "explicit-deny" | "implicit-deny" | "depends";

export interface Verdict {
  readonly isAllowed: Answer;
  /** Whether an explicit `Deny` applies. A request that merely lacks an `Allow` does not count. */
  readonly isDenied: Answer;
  readonly decision: Decision;
}

/** Nothing is allowed by default, and a `Deny` beats every `Allow`. */
export function decide(evaluations: readonly Evaluation[]): Verdict {
  const applies = (isDeny: boolean): Answer =>
    any(evaluations.filter(({ statement }) => (statement.effect === "Deny") === isDeny).map((each) => each.applies));
  const isDenied = applies(true);
  return verdictOf(all([applies(false), not(isDenied)]), isDenied);
}

export function verdictOf(isAllowed: Answer, isDenied: Answer): Verdict {
  const denial = isDenied === "yes" ? "explicit-deny" : "implicit-deny";
  return { isAllowed, isDenied, decision: isAllowed === "yes" ? "allowed" : isAllowed === "no" ? denial : "depends" };
}
