import type { Policy, Value } from "../../src/policy/model.js";
import { plainText, type Unknown } from "../../src/policy/text.js";
import { PSEUDO_PARAMETERS } from "../../src/reference/pseudo-parameters.js";
import { collect } from "../../src/support/collections.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import { correction } from "../repairs.js";
import type { Offence } from "./offence.js";

/** Whether `Fn::Sub` fills in this `${...}`. The template reader gives an origin only to names that are substituted. */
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
