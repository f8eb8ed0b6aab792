// Measures a document against size limits. IAM does not count white space, and AWS Organizations does.
import type { SizeLimit } from "../reference/limits.js";
import { isConditional } from "./presence.js";
import { knownTextOf } from "./text.js";
import { childrenOf, type Node, type StringNode } from "./tree.js";
import { isVerbatim } from "./verbatim.js";

/** Matches a space, a non-ASCII character, or one that JSON escapes. A string with none counts as its length plus quotes. */
const SPACE_OR_ESCAPED = /[^!#-[\]-~]/;

/** The size as IAM counts it. Unknown parts count as empty, and `onUnknown` is called for each string that has one. */
export function countCharacters(node: Node, withConditionals: boolean, onUnknown?: (text: StringNode) => void): number {
  if (node.kind === "literal") return String(node.value).length;
  if (node.kind === "string") {
    if (node.unknowns.length > 0) onUnknown?.(node);
    const text = knownTextOf(node);
    return SPACE_OR_ESCAPED.test(text) ? sizeOfData(text) : text.length + 2;
  }
  // Two brackets, and a colon or a comma between each child and the next.
  let size = 1;
  for (const child of childrenOf(node))
    if (withConditionals || node.kind === "object" || !isConditional(child))
      size += countCharacters(child, withConditionals, onUnknown) + 1;
  return Math.max(2, size);
}

/** A bound on `countCharacters` that takes no counting. Infinity unless the document is verbatim. */
export function mostCharactersIn(document: Node): number {
  return isVerbatim(document) ? document.span.end - document.span.start : Infinity;
}

export function sizeOfData(data: unknown): number {
  return JSON.stringify(data).replaceAll(" ", "").length;
}

const INDENT = 2;

/** The size as AWS Organizations counts it, with white space. `layout` is the JSON's formatting, or the size itself. */
export function countAsSent(
  node: Node,
  withConditionals: boolean,
  layout: NonNullable<SizeLimit["layout"]>,
  depth = 0,
): number {
  if (typeof layout === "number") return layout;
  if (node.kind === "literal") return String(node.value).length;
  if (node.kind === "string") return JSON.stringify(knownTextOf(node)).length;
  // Two brackets, and a colon or a comma between each child and the next.
  let size = 1;
  let children = 0;
  for (const child of childrenOf(node)) {
    if (!withConditionals && node.kind !== "object" && isConditional(child)) continue;
    size += countAsSent(child, withConditionals, layout, depth + 1) + 1;
    children++;
  }
  if (layout !== "indented" || children === 0) return Math.max(2, size);
  // Each item or member starts a line, as the closing bracket does, and each colon has a space after it.
  const lines = node.kind === "object" ? children / 2 : children;
  return size + lines * (1 + INDENT * (depth + 1)) + (1 + INDENT * depth) + (children - lines);
}
