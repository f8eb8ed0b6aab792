// Prints new strings, lists and objects in JSON, YAML or HCL.
import { onOneLine, TEMPLATE_REFERENCE } from "../../advice/snippet.js";
import type { Spelt } from "../../advice/spelling.js";
import { isKnown, partsOf, type Text } from "../../policy/text.js";
import { UNKNOWN } from "../../support/masks.js";
import { BY_HAND } from "../reasons.js";
import { Unfixable } from "./edit.js";

/** A value to print: a string that is already quoted for the file's syntax, a list of such strings, or an object. */
export type Printed = string | readonly string[] | ReadonlyMap<string, Printed>;

export interface Style {
  readonly syntax: "json" | "yaml" | "hcl";
  /** The file's line ending, or undefined to print everything on one line. */
  readonly newline: string | undefined;
  readonly step: string;
  /** The text between a member's name and its value, such as `: ` or ` = `. */
  readonly colon: string;
}

/** Where a string goes, which decides how `${` is escaped. `sub` is inside `Fn::Sub`; `cloudformation-*` adds one if needed. */
export type Host = "plain" | "terraform" | "sub" | "cloudformation-json" | "cloudformation-yaml";

export function isSpelt(text: Text): text is Spelt {
  return "code" in text;
}

export function quote(text: Text, host: Host): string {
  if (isSpelt(text)) return text.code;
  if (text.masked === UNKNOWN && host.startsWith("cloudformation") && TEMPLATE_REFERENCE.test(text.written))
    return onOneLine(text, host === "cloudformation-yaml" ? "yaml" : "json");
  // The Serverless Framework fills in its variables, such as `${self:custom.bucket}`, with no `Fn::Sub`.
  if (
    host.startsWith("cloudformation") &&
    !isKnown(text) &&
    text.unknowns.every(({ source }) => /^\$\{[a-z]+:[^:]/.test(source))
  )
    return quote(text, "plain");
  const escape = (literal: string): string => {
    const escaped = JSON.stringify(literal).slice(1, -1);
    if (host === "terraform") return escaped.replace(/([$%])\{/g, "$1$1{");
    return host === "sub" || (host !== "plain" && !isKnown(text)) ? escaped.replaceAll("${", "${!") : escaped;
  };
  if (host !== "terraform" && text.unknowns.some(({ source }) => /^\$\{.*\(/.test(source)))
    throw new Unfixable("the ARNs that it would copy are computed", BY_HAND);
  const quoted = `"${partsOf(text)
    .map((part) => (typeof part === "string" ? escape(part) : part.source))
    .join("")}"`;
  if (!text.unknowns.some(({ source }) => source.startsWith("${"))) return quoted;
  if (host === "cloudformation-yaml") return `!Sub ${quoted}`;
  return host === "cloudformation-json" ? `{ "Fn::Sub": ${quoted} }` : quoted;
}

/** Like `quote`, for HCL outside a string, where a value that is a single reference needs no quotes. */
export function hclExpression(text: Text): string {
  return text.masked === UNKNOWN && text.written.startsWith("${") ? onOneLine(text, "hcl") : quote(text, "terraform");
}

function printName(name: string, { syntax }: Style): string {
  const isBare = syntax === "yaml" ? /^[\w][\w:/.-]*\w$/.test(name) : syntax === "hcl" && /^[A-Za-z]\w*$/.test(name);
  return isBare ? name : JSON.stringify(name);
}

function isList(value: Printed): value is readonly string[] {
  return Array.isArray(value);
}

/** Prints a value. `indent` is the indentation of the line on which the value starts. */
export function printValue(value: Printed, indent: string, style: Style): string {
  if (typeof value === "string") return value;
  const { syntax, newline, step, colon } = style;
  const inner = indent + step;
  const items = isList(value) ? value : [...value].map(([name, child]) => printMember(name, child, inner, style));
  const [open, close] = isList(value) ? ["[", "]"] : ["{", "}"];
  if (newline === undefined) return open + items.join(colon.endsWith(" ") ? ", " : ",") + close;
  const lines = items.map((item) => `${newline}${inner}${syntax === "yaml" && isList(value) ? "- " : ""}${item}`);
  if (syntax === "yaml") return lines.join("");
  return `${open}${lines.join(syntax === "json" || isList(value) ? "," : "")}${newline}${indent}${close}`;
}

export function printMember(name: string, value: Printed, indent: string, style: Style): string {
  const opensBlock = style.syntax === "yaml" && style.newline !== undefined && typeof value !== "string";
  return printName(name, style) + (opensBlock ? ":" : style.colon) + printValue(value, indent, style);
}
