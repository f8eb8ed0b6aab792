import validate from "#validate/policy";
import { OPERATORS } from "../../src/policy/operators.js";
import { isKnown } from "../../src/policy/text.js";
import {
  follow,
  isNoneInABranch,
  isOpaque,
  memberOf,
  membersOf,
  openingOf,
  toPlain,
  type Node,
} from "../../src/policy/tree.js";
import { pathOf, schemaErrors, type SchemaError } from "../../src/support/schema.js";
import { nearestSpellings } from "../../src/support/spelling.js";
import { IN_A_BRANCH } from "../shared/helpers.js";
import type { WrongShape } from "./identities.js";
import type { Fault } from "./messages.js";

/** Whether a key of `node` may be `name` misspelt. If so, only the stray key is reported, and not the missing element too. */
export function hasMisspelt(node: Node, name: string): boolean {
  return membersOf(node).some(({ key }) => !isKnown(key) || nearestSpellings(key.written, [name]).length > 0);
}

function foundIn(node: Node): WrongShape["found"] {
  if (node.kind === "string") return { text: node.written };
  return node.kind === "literal" ? { text: String(node.value) } : node.kind === "array" ? "list" : "object";
}

function explain(document: Node, error: SchemaError): Fault | undefined {
  const path = pathOf(error);
  const node = follow(document, path);
  const { additionalProperty, missingProperty, allowedValues } = error.params;
  const name = path.findLast((step) => !/^\d+$/.test(step));
  if (additionalProperty !== undefined) {
    const key = memberOf(node, additionalProperty)?.key;
    const allowed = Object.keys(error.parentSchema?.properties ?? {});
    return key && isKnown(key)
      ? { span: key.span, messageId: "stray-element", data: { name: additionalProperty, allowed } }
      : undefined;
  }
  if (missingProperty !== undefined) {
    return hasMisspelt(node, missingProperty)
      ? undefined
      : { span: openingOf(node), messageId: "missing-element", data: { name: missingProperty } };
  }
  const isMisplacedKey = path.at(-2) === "Condition" && !OPERATORS.has(name ?? "");
  if (
    isOpaque(node) ||
    isMisplacedKey ||
    ((allowedValues ?? error.keyword === "const") && node.kind === "string" && !isKnown(node))
  )
    return undefined;
  const wanted = allowedValues?.map(String) ?? error.parentSchema?.$comment ?? "";
  return {
    ...(isNoneInABranch(node) ? IN_A_BRANCH : {}),
    span: openingOf(node),
    messageId: "wrong-shape",
    data: { name, isItem: name !== path.at(-1), wanted, found: foundIn(node) },
  };
}

export function shapeFaults(document: Node): Fault[] {
  if (!memberOf(document, "Statement") && memberOf(document, "Effect")) {
    return [{ span: openingOf(document), messageId: "bare-statement", data: undefined }];
  }
  return schemaErrors(validate, toPlain(document)).flatMap((error) => explain(document, error) ?? []);
}
