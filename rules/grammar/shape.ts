// The faults that the JSON schema finds, in plain words.
import validate from "#validate/policy";
import { OPERATORS } from "../../src/policy/operators.js";
import { isKnown } from "../../src/policy/text.js";
import { follow, isOpaque, memberOf, membersOf, openingOf, toPlain, type Node } from "../../src/policy/tree.js";
import { code, codeList } from "../../src/support/phrases.js";
import { pathOf, schemaErrors, type SchemaError } from "../../src/support/schema.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import type { Fault } from "./fault.js";

/** Whether a stray element is the missing one misspelt, which is reported once, as a stray. */
export function hasMisspelt(node: Node, name: string): boolean {
  return membersOf(node).some(({ key }) => !isKnown(key) || nearestSpellings(key.written, [name]).length > 0);
}

function describeValue(node: Node): string {
  if (node.kind === "string") return code(node.written);
  return node.kind === "literal" ? code(String(node.value)) : node.kind === "array" ? "a list" : "an object";
}

function explain(document: Node, error: SchemaError): Fault | undefined {
  const path = pathOf(error);
  const node = follow(document, path);
  const { additionalProperty, missingProperty, allowedValues } = error.params;
  const name = path.findLast((step) => !/^\d+$/.test(step));
  if (additionalProperty !== undefined) {
    const key = memberOf(node, additionalProperty)?.key;
    const allowed = Object.keys(error.parentSchema?.properties ?? {});
    const [near] = nearestSpellings(additionalProperty, allowed);
    const help = near ? `Write ${code(near)}.` : `The elements here are ${codeList(allowed, Infinity)}.`;
    return key && isKnown(key)
      ? { span: key.span, summary: `${code(additionalProperty)} is not an element that belongs here.`, help }
      : undefined;
  }
  if (missingProperty !== undefined) {
    return hasMisspelt(node, missingProperty)
      ? undefined
      : {
          span: openingOf(node),
          summary: `${code(missingProperty)} is missing.`,
          help: `Add ${code(missingProperty)}.`,
        };
  }
  const isMisplacedKey = path.at(-2) === "Condition" && !OPERATORS.has(name ?? "");
  if (
    isOpaque(node) ||
    isMisplacedKey ||
    ((allowedValues ?? error.keyword === "const") && node.kind === "string" && !isKnown(node))
  )
    return undefined;
  const wanted = allowedValues
    ? codeList(allowedValues.map(String), Infinity, "or")
    : (error.parentSchema?.description ?? "of another type");
  const subject = name === undefined ? "A policy" : name === path.at(-1) ? code(name) : `Each item of ${code(name)}`;
  return {
    span: openingOf(node),
    summary: `${subject} must be ${wanted}, not ${describeValue(node)}.`,
    help: `Write ${wanted}.`,
  };
}

export function shapeFaults(document: Node): Fault[] {
  if (!memberOf(document, "Statement") && memberOf(document, "Effect")) {
    return [
      {
        span: openingOf(document),
        summary: "This is a statement without a policy around it.",
        help: 'Wrap it in `{ "Version": "2012-10-17", "Statement": [ ... ] }`.',
      },
    ];
  }
  return schemaErrors(validate, toPlain(document)).flatMap((error) => explain(document, error) ?? []);
}
