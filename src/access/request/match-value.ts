// Matches a value in a policy against a value in a request, allowing for policy variables and unknown parts.
import type { Value } from "../../policy/model.js";
import { isKnown, parseVariable, partsOf, POLICY_VARIABLE, textOf, type Text } from "../../policy/text.js";
import { isOpaque } from "../../policy/tree.js";
import { meaningOf } from "../../reference/aws/references.js";
import { shorthandIn, type Shorthand } from "../../reference/resources/shorthands.js";
import { hasMark, literal, maskMarks, UNKNOWN, widest } from "../../support/masks.js";
import { code } from "../../support/phrases.js";
import { covers, matches, overlaps } from "../../support/wildcard.js";
import { all, any, unknown, type Answer, type Cause } from "../answer.js";
import { skipsType, splitFields } from "../resources/arn.js";
import type { Request } from "./request.js";

/** The request being evaluated, and whether the statement's policy version treats `${...}` as a policy variable. */
export interface Evaluating {
  readonly request: Request;
  readonly hasVariables: boolean;
}

export type Mode = "exact" | "caseless" | "like" | "arn" | "resource";

export function filledIn(value: Text, { fill }: Pick<Request, "fill">): Text {
  if (!fill || isKnown(value)) return value;
  return textOf(partsOf(value).flatMap((part) => (typeof part === "string" ? part : (fill(part) ?? part))));
}

/** Replaces the policy variables in `value` from the request. Undefined if a variable is unset: IAM then matches nothing. */
function substitute(
  value: Value,
  { request, hasVariables }: Evaluating,
  isPattern: boolean,
): { pattern: string; causes: Cause[] } | undefined {
  const { span } = value;
  const { masked, unknowns } = filledIn(value, request);
  const causes = unknowns.map(({ source }): Cause => ({
    kind: "value",
    reason: `the value of ${code(source)}`,
    span,
    needs: /region/i.test(source) ? "region" : undefined,
  }));
  const escape = (text: string): string => (isPattern ? text : literal(text));
  let pattern = "";
  let done = 0;
  for (const { 0: variable, index } of hasVariables ? masked.matchAll(POLICY_VARIABLE) : []) {
    const { name, fallback } = parseVariable(variable);
    const key = name.toLowerCase();
    const known = name.length === 1 ? name : request.context.get(key)?.[0];
    const filler = known ?? (request.context.has(key) || request.lacks(key) ? fallback : UNKNOWN);
    if (filler === undefined) return undefined;
    if (filler === UNKNOWN) causes.push({ kind: "request", reason: `the request's ${code(name)}`, span, needs: "key" });
    pattern += escape(masked.slice(done, index)) + literal(filler);
    done = index + variable.length;
  }
  return { pattern: pattern + escape(masked.slice(done)), causes };
}

/** Rewrites a full ARN in a service's short form, such as API Gateway's `execute-api:/stage/GET/path`. */
function shortened(arn: string, { prefix, service }: Shorthand): string {
  const fields = splitFields(arn);
  return fields.service === service ? prefix + fields.resource.replace(/^[^/]*\//, "") : arn;
}

/** Matches a policy's value against the request's, `actual`. Returns `doubt` if that depends on `UNKNOWN` parts of `actual`. */
function matchText(value: Value, actual: string, mode: Mode, evaluating: Evaluating, doubt?: Answer): Answer {
  const substituted = substitute(value, evaluating, mode !== "exact" && mode !== "caseless");
  if (!substituted) return "no";
  const fold = (text: string): string => (mode === "caseless" ? text.toLowerCase() : text);
  const match = (pattern: string, text: string): Answer => {
    const [isHidden, isUnknown] = [doubt !== undefined && text.includes(UNKNOWN), pattern.includes(UNKNOWN)];
    if (isHidden ? !isUnknown && covers(pattern, text) : (hasMark(text) ? covers : matches)(pattern, text))
      return "yes";
    if (!(isUnknown || isHidden || hasMark(pattern)) || !overlaps(widest(pattern), widest(text))) return "no";
    if (isUnknown && substituted.causes.length > 0) return { causes: substituted.causes };
    return doubt ?? unknown("value", `the value of ${code(value.written)}`, value.span);
  };
  const [pattern, text] = [fold(substituted.pattern), fold(literal(actual))];
  const shorthand = mode === "resource" ? shorthandIn(pattern) : undefined;
  if (shorthand) return match(pattern, shortened(text, shorthand));
  const hidesColons = [pattern, text].some((each) => widest(each) !== each && each.split(":").length < 6);
  if ((mode !== "arn" && mode !== "resource") || !pattern.startsWith("arn:") || hidesColons)
    return match(pattern, text);
  if (!text.startsWith("arn:")) return "no";

  const [wanted, given] = [splitFields(pattern), splitFields(text)];
  const names = [given.resource];
  if (mode === "resource" && skipsType(wanted)) {
    const isTypeHidden = given.resource.replace(/^[\w-]*/, "").startsWith(UNKNOWN);
    names.push(isTypeHidden ? UNKNOWN : given.resource.replace(/^[\w-]+:/, ""));
  }
  return all([
    // An unknown partition, such as `${AWS::Partition}`, is always the partition of the request.
    maskMarks(wanted.partition) === UNKNOWN ? "yes" : match(wanted.partition, given.partition),
    match(wanted.service, given.service),
    match(wanted.region, given.region),
    match(wanted.account, given.account),
    any(names.map((name) => match(wanted.resource, name))),
  ]);
}

/** A role or user ARN failed to match, but we lack its IAM path (`/service-role/`). Unknown if some path would match, else no. */
function matchWithPath(value: Value, actual: string, mode: Mode, evaluating: Evaluating): Answer {
  const { hidden } = evaluating.request;
  const asksForPath = filledIn(value, evaluating.request).masked.split("/").length > 2;
  if (!asksForPath || !hidden?.pathless.includes(actual)) return "no";
  const doubt = unknown("request", `the path of ${code(actual.slice(actual.indexOf("/") + 1))}`, value.span);
  const answer = matchText(value, hidden.mask(actual).replace("/", `/${UNKNOWN}/`), mode, evaluating, doubt);
  return answer === "yes" ? doubt : answer;
}

/** Whether `value` refers to a bucket while `actual` is an object's ARN. The two never match: a bucket's name has no slash. */
function isBucketForObject(value: Value, actual: string): boolean {
  const reference = isOpaque(value) && /^arn:[^:]*:s3:::.*\//.test(actual) ? value.unknowns[0]?.refersTo : undefined;
  return reference !== undefined && !reference.isOneOfSeveral && meaningOf(reference)?.resourceType === "bucket";
}

export function matchValue(value: Value, actual: string, mode: Mode, evaluating: Evaluating): Answer {
  if (isBucketForObject(value, actual)) return "no";
  const asGiven = matchText(value, actual, mode, evaluating);
  const { hidden } = evaluating.request;
  if (asGiven === "yes" || !hidden) return asGiven;
  const filled = hidden.areApart ? filledIn(value, evaluating.request).masked : value.masked;
  if (mode !== "exact" && mode !== "caseless" && hidden.areAlike?.(filled, actual)) return "yes";
  if (hidden.areApart?.(filled, actual)) return "no";
  const masked = hidden.mask(actual);
  const doubt = hidden.doubtAbout
    ? unknown("request", hidden.doubtAbout(value.written, filled, actual), value.span)
    : hasMark(actual)
      ? unknown("request", `whether the request matches ${code(value.written)}`, value.span)
      : unknown("request", `what was redacted in ${code(actual)}`, value.span);
  const answer = masked === actual ? asGiven : matchText(value, masked, mode, evaluating, doubt);
  return answer === "no" ? matchWithPath(value, actual, mode, evaluating) : answer;
}
