// Prints new policy text in a file's own syntax, with references as that file writes them: `!GetAtt Jobs.Arn`, or
// `aws_sqs_queue.jobs.arn`.
import { partsOf, plainText, type Text } from "../policy/text.js";
import { UNKNOWN } from "../support/masks.js";

export interface Fields {
  readonly [name: string]: Snippet | undefined;
}

export type Snippet = string | Text | readonly Snippet[] | Fields;

/** `yaml` and `json` are CloudFormation's. `heredoc` is JSON inside a Terraform string. */
export type Notation = "yaml" | "json" | "hcl" | "heredoc";

/** Matches what `Fn::Sub` can fill in, and captures its logical id: `${Jobs}`, `${Jobs.Arn}` or `${AWS::Region}`. */
export const TEMPLATE_REFERENCE = /^\$\{(AWS::\w+|\w+)(?:\.[\w.]+)?\}$/;

/** Matches a variable that the Serverless Framework fills in. */
export const FRAMEWORK_VARIABLE = /^\$\{(self|opt|env|sls|param|aws):[^{}"\\]*\}$/;

function isList(snippet: Snippet): snippet is readonly Snippet[] {
  return Array.isArray(snippet);
}

export function isScalar(snippet: Snippet): snippet is string | Text {
  return typeof snippet === "string" || "masked" in snippet;
}

function entriesOf(fields: Fields): [string, Snippet][] {
  return Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
}

function quoted(text: Text, escape = (literal: string): string => literal): string {
  const parts = partsOf(text).map((part) =>
    typeof part === "string" ? escape(JSON.stringify(part).slice(1, -1)) : part.source,
  );
  return `"${parts.join("")}"`;
}

function terraformString(text: Text, notation: Notation): string {
  const [sole] = text.masked === UNKNOWN && notation === "hcl" ? text.unknowns : [];
  return sole ? sole.source.slice(2, -1) : quoted(text, (literal) => literal.replace(/([$%])\{/g, "$1$1{"));
}

function templateString(text: Text, notation: Notation): string {
  const [reference] = text.unknowns.filter(({ source }) => TEMPLATE_REFERENCE.test(source));
  if (!reference) return quoted(text);
  const isYaml = notation === "yaml";
  if (text.masked !== UNKNOWN) {
    const body = quoted(text, (literal) => literal.replaceAll("${", "${!"));
    return isYaml ? `!Sub ${body}` : `{ "Fn::Sub": ${body} }`;
  }
  const name = reference.source.slice(2, -1);
  // SAM's `Function.Alias` has a dot, and is a `Ref` all the same.
  const isRef = reference.refersTo ? reference.refersTo.attribute === undefined : !name.includes(".");
  if (isRef) return isYaml ? `!Ref ${name}` : `{ "Ref": "${name}" }`;
  return isYaml ? `!GetAtt ${name}` : `{ "Fn::GetAtt": ["${name.replace(".", '", "')}"] }`;
}

function isPlainYaml(text: string, isInFlow: boolean): boolean {
  const shape = isInFlow ? /^[A-Za-z]\w+$/ : /^[A-Za-z][\w:/.*-]*[\w*]$/;
  return shape.test(text) && !/^(true|false|yes|no|on|off|null)$/i.test(text);
}

function scalar(value: string | Text, notation: Notation, isInFlow: boolean): string {
  const text = typeof value === "string" ? plainText(value) : value;
  if (notation === "hcl" || notation === "heredoc") return terraformString(text, notation);
  return notation === "yaml" && isPlainYaml(text.masked, isInFlow) ? text.masked : templateString(text, notation);
}

function label(name: string, notation: Notation, isInFlow: boolean): string {
  if (notation === "hcl") return `${/^\w+$/.test(name) ? name : JSON.stringify(name)} =`;
  return `${scalar(name, notation, isInFlow)}:`;
}

export function onOneLine(snippet: Snippet, notation: Notation): string {
  if (isScalar(snippet)) return scalar(snippet, notation, true);
  if (isList(snippet)) return `[${snippet.map((item) => onOneLine(item, notation)).join(", ")}]`;
  const members = entriesOf(snippet).map(
    ([name, value]) => `${label(name, notation, true)} ${onOneLine(value, notation)}`,
  );
  return `{ ${members.join(", ")} }`;
}

export function indented(lines: readonly string[], step: string): string[] {
  return lines.map((line) => line && step + line);
}

/** The lines of an object's members, without the braces or commas around them. */
export function memberLines(name: string, value: Snippet, notation: Notation, step: string): string[] {
  const [head, lines] = [label(name, notation, false), linesOf(value, notation, step)];
  if (notation === "yaml" && !isScalar(value)) return [head, ...indented(lines, step)];
  return [`${head} ${lines[0] ?? ""}`, ...lines.slice(1)];
}

export function yamlItem([first = "", ...rest]: readonly string[]): string[] {
  return [`- ${first}`, ...indented(rest, "  ")];
}

/** Prints a snippet with each item on a line of its own. `step` is one level of indentation. */
export function linesOf(snippet: Snippet, notation: Notation, step: string): string[] {
  if (isScalar(snippet)) return [scalar(snippet, notation, false)];
  const items = isList(snippet)
    ? snippet.map((item) => linesOf(item, notation, step))
    : entriesOf(snippet).map(([name, value]) => memberLines(name, value, notation, step));
  if (notation === "yaml") return isList(snippet) ? items.flatMap(yamlItem) : items.flat();
  const comma = notation === "hcl" && !isList(snippet) ? "" : ",";
  const body = items.flatMap((lines, index) =>
    index < items.length - 1 ? [...lines.slice(0, -1), `${lines.at(-1) ?? ""}${comma}`] : lines,
  );
  return isList(snippet) ? ["[", ...indented(body, step), "]"] : ["{", ...indented(body, step), "}"];
}
