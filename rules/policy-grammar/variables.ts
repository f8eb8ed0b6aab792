// Checks each `${...}` in a policy: variables that are malformed or misplaced, and mix-ups with CloudFormation's `Fn::Sub`.
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { parseVariable, plainText, POLICY_VARIABLE, type Unknown } from "../../src/policy/text.js";
import { memberOf } from "../../src/policy/tree.js";
import { findConditionKey, GLOBAL_KEYS } from "../../src/reference/aws/condition-keys.js";
import { isOneSlip } from "../../src/reference/names/slips.js";
import { PSEUDO_PARAMETERS } from "../../src/reference/pseudo-parameters.js";
import { collect } from "../../src/support/collections.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import { correction } from "../repairs.js";
import type { Offence } from "./messages.js";

/** Whether this `${...}` is inside `Fn::Sub`. We can tell because only there is its origin (`derivation`, `refersTo`) recorded. */
function isResolved({ derivation, refersTo }: Unknown): boolean {
  return derivation !== undefined || refersTo !== undefined;
}

function offenceOf(value: Value, part: Unknown, declares: (name: string) => boolean): Offence | undefined {
  const { source } = part;
  const name = source.slice(2, -1);
  if (!source.startsWith("${")) return undefined;
  if (!isResolved(part)) {
    const isEscape = /^![\w.-]+:/.test(name);
    if (!(isEscape || PSEUDO_PARAMETERS.includes(name) || declares(name.replace(/\..*/, "")))) return undefined;
    const corrected = isEscape ? plainText(value.written.replace(source, `\${${name.slice(1)}}`)) : value;
    return { id: "without-sub", at: value, name: source, repair: correction(value, corrected) };
  }
  if (
    part.refersTo ||
    part.isComputed ||
    !/^[\w./-]+:/.test(name) ||
    /^Fn::/.test(name) ||
    PSEUDO_PARAMETERS.includes(name)
  )
    return undefined;
  const [pseudo] = nearestSpellings(name, PSEUDO_PARAMETERS);
  if (name.includes("::") && !pseudo) return undefined;
  const detail = pseudo ? `\${${pseudo}}` : `\${!${name}}`;
  const corrected = plainText(value.written.replace(source, () => detail));
  return { id: "variable-in-sub", at: value, name: source, detail, repair: correction(value, corrected) };
}

/** Finds CloudFormation's `${Name}` outside `Fn::Sub`, and IAM's `${aws:username}` unescaped inside `Fn::Sub`. */
export function substitutionOffences({ unresolved, syntax: { declares } }: Policy): Offence[] {
  if (!declares) return [];
  return collect(unresolved, (value) => collect(value.unknowns, (part) => offenceOf(value, part, declares))[0]);
}

/** The value's first IAM policy variable. It must name a known condition key, since other tools write `${env:NAME}` too. */
function variableIn({ masked }: Value): string | undefined {
  return masked.match(POLICY_VARIABLE)?.find((each) => findConditionKey(parseVariable(each).name.toLowerCase()));
}

function defectOf(variable: string): string | undefined {
  if (!variable.endsWith("}")) return "has no closing brace";
  const [name = "", ...rest] = variable.slice(2, -1).split(",");
  if (name.trim() === "") return "is empty";
  // A space is allowed only after the slash, in a tag's name: `${aws:PrincipalTag/Cost Center}`.
  if (/^[^/]*\s/.test(name) || (rest.length === 0 && /\s$/.test(name))) return "has a space in its name";
  return rest.length > 0 && !/^\s*'.*'\s*$/.test(rest.join())
    ? "has a default without both its single quotes"
    : undefined;
}

function formOffence(value: Value): Offence | undefined {
  for (const [name] of value.written.matchAll(/\$\{\s*(\}|aws:(?!:)[^{}$]*\}?|[a-z\d.-]+:[\w/]+[^{}$]*$)/g)) {
    // Skip a variable with another `${` inside it, as in `${aws:PrincipalTag/${Key}}`: a template completes its name.
    if (value.written.includes(`${name}$`) || value.written.includes(`${name}{`)) continue;
    const detail = defectOf(name);
    if (detail) return { id: "malformed-variable", at: value, name, detail };
    const key = parseVariable(name).name.toLowerCase();
    const stem = (text: string): string => text.toLowerCase().replace(/\/.*/, "");
    const meant = findConditionKey(key) ? undefined : GLOBAL_KEYS.find((each) => isOneSlip(stem(key), stem(each.name)));
    if (meant) {
      const written = `\${${meant.name.replace(/\/.*/, "")}${name.slice(2 + stem(key).length)}`;
      return { id: "no-such-variable", at: value, name, detail: written, severity: "warning" };
    }
  }
  return undefined;
}

function hasBrace({ written }: Value): boolean {
  return written.includes("${");
}

function takesVariables({ operator }: Condition): boolean {
  return !operator || operator.family === "String" || operator.family === "Arn" || operator.family === "Bool";
}

export function variableOffences({ document }: Policy, statement: Statement): Offence[] {
  const { actions, principals, resources, conditions } = statement;
  const hasAny =
    resources?.values.some(hasBrace) === true ||
    actions?.values.some(hasBrace) === true ||
    principals !== undefined ||
    conditions.some(({ values }) => values.some(hasBrace));
  if (!hasAny) return [];
  const misplaced = (values: readonly Value[] | undefined, id: Offence["id"], detail: string): Offence[] =>
    collect(values ?? [], (at) => {
      const name = hasBrace(at) ? variableIn(at) : undefined;
      return name === undefined ? undefined : { id, at, name, detail };
    });
  const usable = [
    ...(resources?.values ?? []),
    ...collect(conditions, (each) => (takesVariables(each) ? each.values : undefined)),
  ].filter(hasBrace);
  // Variables are plain text under the 2008 `Version`. If `Version` is missing instead, `versionFaults` reports that.
  const isOld = !statement.hasVariables && memberOf(document, "Version") !== undefined;
  const principalValues = principals?.values.map(({ value }) => value);
  return [
    ...misplaced(actions?.values, "variable-in-element", "Action"),
    ...misplaced(principalValues, "variable-in-element", "Principal"),
    ...collect(conditions, (each) =>
      takesVariables(each) ? undefined : misplaced(each.values, "variable-under-operator", each.operatorName.written),
    ),
    ...(isOld
      ? misplaced(usable, "variable-in-old-version", "")
          .slice(0, 1)
          .map((offence): Offence => ({ ...offence, severity: "warning" }))
      : collect(usable, formOffence)),
  ];
}
