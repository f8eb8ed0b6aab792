// Does a statement apply to one request? Every condition operator, as the IAM guide describes it.
import { code } from "../support/phrases.js";
import { overlaps } from "../support/wildcard.js";
import { widest } from "./arn.js";
import { isReadable } from "./build.js";
import { parseDate, parseNumber, parseRange } from "./condition-values.js";
import { entryForId } from "./grants.js";
import { matchValue, type Mode, type Scope } from "./match-value.js";
import type { Condition, Policy, Statement, Value } from "./model.js";
import { holdsWhenAbsent, type Comparison, type Operator } from "./operators.js";
import { all, any, depends, not, type Request, type Truth } from "./request.js";
import { isKnown } from "./text.js";
import { stringAt } from "./tree.js";

const MODES: Partial<Record<Comparison, Mode>> = { Equals: "exact", EqualsIgnoreCase: "caseless", Like: "like" };

function valueDoubt({ written }: Value): Truth {
  return depends(`the value of ${code(written)}`);
}

function compareOrdered(comparison: Comparison, actual: number | undefined, wanted: number | undefined): boolean {
  if (actual === undefined || wanted === undefined) return false;
  if (actual === wanted) return comparison.endsWith("Equals");
  return comparison.startsWith(actual < wanted ? "Less" : "Greater");
}

function compare({ family, comparison }: Operator, actual: string, value: Value, scope: Scope): Truth {
  if (family === "Arn") return matchValue(value, actual, "arn", scope);
  if (family === "String" || family === "Bool" || family === "Binary")
    return matchValue(value, actual, MODES[comparison] ?? "exact", scope);
  if (!isKnown(value)) return valueDoubt(value);
  if (family === "IpAddress") return parseRange(value.written)?.(actual) ?? false;
  const parse = family === "Date" ? parseDate : parseNumber;
  return compareOrdered(comparison, parse(actual), parse(value.written));
}

export function evaluateCondition(condition: Condition, scope: Scope): Truth {
  const { operator, key, name, values } = condition;
  const { context, lacks } = scope.request;
  if (!operator || !isReadable(condition))
    return depends(`the condition on ${code(key.written)}, which cannot be read`);
  if (!isKnown(key) && [...context.keys()].some((other) => overlaps(widest(name), other))) return valueDoubt(key);
  const actuals = context.get(name) ?? [];
  if (!context.has(name) && !lacks(name)) return depends(`the request's ${code(key.written)}`);
  if (operator.family === "Null") {
    return any(
      values.map((value) =>
        isKnown(value) ? value.written.toLowerCase() === String(actuals.length === 0) : valueDoubt(value),
      ),
    );
  }
  if (actuals.length === 0) return holdsWhenAbsent(operator);
  const results = actuals.map((actual) => {
    const isMatch = any(values.map((value) => compare(operator, actual, value, scope)));
    return operator.isNegated ? not(isMatch) : isMatch;
  });
  return (operator.set ? operator.set === "ForAllValues" : operator.isNegated) ? all(results) : any(results);
}

function matchAction(statement: Statement, { action }: Request): Truth {
  const { actions } = statement;
  const id = action.toLowerCase();
  const unknown =
    actions?.values.filter((entry) => !isKnown(entry) && overlaps(widest(entry.masked.toLowerCase()), id)) ?? [];
  const isListed = actions && entryForId({ ...statement, actions: { ...actions, isNegated: false } }, id) !== undefined;
  const listed = any([isListed ?? false, ...unknown.map(valueDoubt)]);
  return actions?.isNegated ? not(listed) : listed;
}

function matchResource({ resources, principals }: Statement, scope: Scope): Truth {
  if (!resources) return principals !== undefined;
  const { resource } = scope.request;
  const matchOne = (value: Value): Truth =>
    resource === undefined
      ? value.written === "*" || depends("the resource, which the message does not name")
      : matchValue(value, resource, "resource", scope);
  const listed = any(resources.values.map(matchOne));
  return resources.isNegated ? not(listed) : listed;
}

function matchPrincipal({ principals }: Statement, { principal }: Request): Truth {
  if (!principals) return true;
  const isNamed = principals.values.some(({ value }) => value.written === "*" || value.written === principal);
  return isNamed ? !principals.isNegated : depends("whether the statement's principal is the caller");
}

export interface Evaluation {
  readonly policy: Policy;
  readonly statement: Statement;
  readonly action: Truth;
  readonly resource: Truth;
  readonly conditions: readonly { readonly condition: Condition; readonly holds: Truth }[];
  readonly applies: Truth;
}

export function evaluate(policies: readonly Policy[], request: Request): Evaluation[] {
  return policies.flatMap((policy) => {
    const scope = { request, hasVariables: !/^(2008-10-17)?$/.test(stringAt(policy.document, "Version") ?? "") };
    return policy.statements.map((statement) => {
      const [action, resource] = [matchAction(statement, request), matchResource(statement, scope)];
      const conditions = statement.conditions.map((condition) => ({
        condition,
        holds: evaluateCondition(condition, scope),
      }));
      const applies = all([
        action,
        resource,
        matchPrincipal(statement, request),
        ...conditions.map(({ holds }) => holds),
        !statement.hasUnknownConditions || depends("a condition that is not known until deployment"),
        (!statement.isConditional && statement.effect !== undefined) ||
          depends("whether the template deploys this statement"),
      ]);
      return { policy, statement, action, resource, conditions, applies };
    });
  });
}

export type Decision = "allowed" | "explicit-deny" | "implicit-deny" | "depends";

/** Nothing is allowed by default, and a `Deny` beats every `Allow`. */
export function decide(evaluations: readonly Evaluation[]): Decision {
  const applies = (isDeny: boolean): Truth =>
    any(evaluations.filter(({ statement }) => (statement.effect === "Deny") === isDeny).map((each) => each.applies));
  const [isDenied, isAllowed] = [applies(true), applies(false)];
  if (isDenied === true) return "explicit-deny";
  if (isAllowed === false) return "implicit-deny";
  return isAllowed === true && isDenied === false ? "allowed" : "depends";
}
