// Handles values that are defined in one place and used in another: locals, mappings, loop variables and arguments.
import { maskPlaceholders, partsOf, plainText, textOf, type Part } from "../policy/text.js";
import { withPlacing, type Placing } from "../policy/copies.js";
import { mapTree, type Node } from "../policy/tree.js";
import { UNKNOWN } from "../support/masks.js";
import type { Span } from "../support/source.js";
import { segmentsOf } from "./syntax/segments.js";

function formulaOf(source: string): Placing {
  return { formula: textOf([{ source }]) };
}

/**
 * Gives a value, such as a local's, the `span` of its use, so findings point there. Lists and objects in that file stay put.
 * With `typed`, the value is `filledIn` too.
 */
export function seenFrom(value: Node, span: Span, typed?: string): Node {
  const place = (): Span => span;
  const common = { ...(value.kind !== "string" && { isIndirect: true }), ...(typed !== undefined && formulaOf(typed)) };
  return withPlacing(value, (node) => {
    if (node.span.source === span.source && value.kind !== "string") return common;
    const moved = { ...common, span, origin: node.origin ?? node.span };
    return node.kind === "string"
      ? { ...moved, segments: segmentsOf(node).map((each) => ({ ...each, place })) }
      : moved;
  });
}

/** Records that `value` and every node in it were typed as `source`, such as `${var.name}`. Fingerprints then use that text. */
export function filledIn<T extends Node>(value: T, source: string): T {
  const fields = formulaOf(source);
  return withPlacing(value, () => fields);
}

export function isFilledIn(node: Node | undefined): boolean {
  return node?.formula?.masked === UNKNOWN;
}

/** Turns each match of `variable` in the tree's strings into an unknown. `variable` must be exactly one capture group. */
export function withVariables(root: Node, variable: RegExp): Node {
  return mapTree(root, (node) => {
    if (node.kind !== "string" || !variable.test(node.written)) return node;
    const parts = node.written
      .split(variable)
      .flatMap((text, index): Part[] =>
        index % 2 === 1 ? [{ source: text }] : partsOf(maskPlaceholders(plainText(text))),
      );
    return { ...node, ...textOf(parts) };
  });
}
