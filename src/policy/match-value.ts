// Matches a policy's text against a request's, through policy variables and unknown values.
import { code } from "../support/phrases.js";
import { matches, overlaps } from "../support/wildcard.js";
import { padArn, widest } from "./arn.js";
import { all, any, depends, type Request, type Truth } from "./request.js";
import { POLICY_VARIABLE, UNKNOWN, type Text } from "./text.js";

export interface Scope {
  readonly request: Request;
  /** False in the 2008 language, where `${...}` is plain text. */
  readonly hasVariables: boolean;
}

export type Mode = "exact" | "caseless" | "like" | "arn" | "resource";

/** A message that was pasted in public often has these. */
const REDACTED = /<[^<>]*>/g;

function literal(text: string): string {
  return text.replaceAll("*", "\ue000").replaceAll("?", "\ue001");
}

/** Undefined when a variable is unset, so that the text matches nothing. */
function substitute(
  value: Text,
  { request, hasVariables }: Scope,
  isPattern: boolean,
): { pattern: string; doubts: string[] } | undefined {
  const doubts = value.unknowns.map(({ source }) => `the value of ${code(source)}`);
  const escape = (text: string): string => (isPattern ? text : literal(text));
  let pattern = "";
  let done = 0;
  for (const { 0: variable, index } of hasVariables ? value.masked.matchAll(POLICY_VARIABLE) : []) {
    const [, name = "", fallback] = /^\$\{([^,]*?)\s*(?:,\s*'(.*)'\s*)?\}$/.exec(variable) ?? [];
    const key = name.toLowerCase();
    const known = name.length === 1 ? name : request.context.get(key)?.[0];
    const filler = known ?? (request.lacks(key) ? fallback : UNKNOWN);
    if (filler === undefined) return undefined;
    if (filler === UNKNOWN) doubts.push(`the request's ${code(name)}`);
    pattern += escape(value.masked.slice(done, index)) + literal(filler);
    done = index + variable.length;
  }
  return { pattern: pattern + escape(value.masked.slice(done)), doubts };
}

function fieldsOf(arn: string): string[] {
  const fields = arn.split(":");
  return [...fields.slice(0, 5), fields.slice(5).join(":")];
}

export function matchValue(value: Text, actual: string, mode: Mode, scope: Scope): Truth {
  const substituted = substitute(value, scope, mode !== "exact" && mode !== "caseless");
  if (!substituted) return false;
  const fold = (text: string): string => (mode === "caseless" ? text.toLowerCase() : text);
  const matchField = (pattern: string, text: string): Truth => {
    if (matches(pattern, text)) return true;
    const hidden = text.replace(REDACTED, "*");
    if (!(pattern.includes(UNKNOWN) || hidden !== text) || !overlaps(widest(pattern), hidden)) return false;
    return pattern.includes(UNKNOWN)
      ? { dependsOn: substituted.doubts }
      : depends(`what was redacted in ${code(actual)}`);
  };
  const [pattern, text] = [fold(substituted.pattern), fold(literal(actual))];
  const hidesColons = pattern.includes(UNKNOWN) && pattern.split(":").length < 6;
  if ((mode !== "arn" && mode !== "resource") || !pattern.startsWith("arn:") || hidesColons)
    return matchField(pattern, text);
  if (!text.startsWith("arn:")) return false;
  const [fields, wanted] = [fieldsOf(padArn(pattern)), fieldsOf(text)];
  // In `Resource`, a star that ends the account field can also take in the type, as in `log-group:`.
  const [name = "", canSkipType] = [wanted[5], mode === "resource" && fields[4]?.endsWith("*")];
  const options = (index: number): string[] =>
    index === 5 && canSkipType ? [name, name.replace(/^[\w-]+:/, "")] : [wanted[index] ?? ""];
  // A policy is deployed in the partition that it is used in.
  return all(
    fields.map(
      (field, index) =>
        (index === 1 && field === UNKNOWN) || any(options(index).map((option) => matchField(field, option))),
    ),
  );
}
