import { itemsOf, membersOf, type Node, type StringNode } from "../../../policy/tree.js";
import type { Block, Body, Expression } from "../../syntax/hcl/ast.js";
import { parseTemplate } from "../../syntax/hcl/parser.js";
import { segmentsOf } from "../../syntax/segments.js";

/** `.tf.json` does not distinguish blocks from arguments. These are the blocks that affect access, with their label counts. */
const TOP_LEVEL_BLOCKS = new Map(
  Object.entries({ resource: 2, data: 2, module: 1, variable: 1, output: 1, locals: 0 }),
);
const NESTED_BLOCKS = new Map(
  Object.entries({
    dynamic: 1,
    content: 0,
    statement: 0,
    condition: 0,
    principals: 0,
    not_principals: 0,
    inline_policy: 0,
    customer_managed_policy_reference: 0,
    permissions_boundary: 0,
  }),
);

function templateOf(node: StringNode, isLiteral: boolean): Expression {
  const { written: text, span } = node;
  const place = segmentsOf(node)[0]?.place ?? (() => span);
  return {
    kind: "template",
    parts: isLiteral ? [{ kind: "text", text, place, span }] : parseTemplate(span.source, { text, place }),
    span,
  };
}

function expressionOf(node: Node, isLiteral: boolean): Expression {
  const { span } = node;
  if (node.kind === "string") return templateOf(node, isLiteral);
  if (node.kind === "array")
    return { kind: "tuple", items: node.items.map((item) => expressionOf(item, isLiteral)), span };
  if (node.kind !== "object") return { kind: "literal", value: node.kind === "literal" ? node.value : null, span };
  return {
    kind: "object",
    entries: node.members.map(({ key, value }) => ({
      key: templateOf(key, isLiteral),
      value: expressionOf(value, isLiteral),
    })),
    span,
  };
}

function blocksOf(type: string, node: Node, missing: number, labels: string[]): Block[] {
  return itemsOf(node).flatMap((item) => {
    if (missing > 0)
      return membersOf(item).flatMap(({ key, value }) => blocksOf(type, value, missing - 1, [...labels, key.written]));
    const hasBlocks = !/^(module|variable|output|locals)$/.test(type);
    return [
      { type, labels, ...bodyOf(item, hasBlocks ? NESTED_BLOCKS : new Map(), type === "variable"), span: item.span },
    ];
  });
}

/** Converts `.tf.json` data to HCL blocks and expressions. Strings are templates, except in a `variable` or `description`. */
export function bodyOf(node: Node, blocks: ReadonlyMap<string, number> = TOP_LEVEL_BLOCKS, isVariable = false): Body {
  const body: Body = { attributes: [], blocks: [] };
  for (const { key, value } of membersOf(node).filter((member) => member.key.written !== "//")) {
    const labels = itemsOf(value).every(({ kind }) => kind === "object") ? blocks.get(key.written) : undefined;
    if (labels !== undefined) for (const block of blocksOf(key.written, value, labels, [])) body.blocks.push(block);
    else
      body.attributes.push({
        name: key.written,
        value: expressionOf(value, isVariable || key.written === "description"),
        span: { ...key.span, end: value.span.end },
      });
  }
  return body;
}
