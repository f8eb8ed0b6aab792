// Builds the `Derivation` of an unknown, a string or any other node: the expression that computes it, such as `lower(var.name)`.
import { attributeMeant } from "../reference/aws/references.js";
import { memoizeWeakly } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { originalOf } from "./copies.js";
import { constant, fromText, operation, STEPS, under, type Derivation } from "./derivation.js";
import { isKnown, textOf, type Text, type Unknown } from "./text.js";
import { labelOf, type Node } from "./tree.js";

export const derivationOfUnknown = memoizeWeakly(({ derivation, refersTo, source }: Unknown): Derivation => {
  if (derivation) return derivation;
  return refersTo ? { how: attributeMeant(refersTo), address: refersTo.address } : fromText(source);
});

export function derivationOfText({ masked, unknowns }: Text): Derivation {
  const [first] = unknowns;
  if (!first) return constant(masked);
  return masked === UNKNOWN ? derivationOfUnknown(first) : operation(masked, ...unknowns.map(derivationOfUnknown));
}

function derivationOfValue(node: Node): Derivation {
  switch (node.kind) {
    case "string":
      return derivationOfText(node);
    case "literal":
      return constant(node.value);
    case "array":
      return { how: "list", from: () => node.items.map(derivationOf) };
    case "choice":
      return {
        how: STEPS.choice,
        from: () => node.options.map((option, index) => under([labelOf(node, index)], derivationOf(option))),
      };
    case "object":
      return {
        how: STEPS.object,
        from: () =>
          node.members.map(({ key, value }) => operation(STEPS.member, derivationOf(key), derivationOf(value))),
      };
  }
}

const derivationOfNode = memoizeWeakly((node: Node) => under(node.presence, derivationOfValue(node)));

export function derivationOf(node: Node | undefined): Derivation {
  if (!node) return constant(null);
  // Only a node with parts is worth caching.
  const isConstant = node.kind === "literal" || (node.kind === "string" && isKnown(node));
  return isConstant ? under(node.presence, derivationOfValue(node)) : derivationOfNode(originalOf(node));
}

export function derivedFrom(how: string, ...nodes: readonly (Node | undefined)[]): Derivation {
  return { how, from: () => nodes.map(derivationOf) };
}

/** Describes the unknown result of a template function that we do not evaluate: `how` is its name, and `nodes` its arguments. */
export function computedFrom(how: string, ...nodes: readonly (Node | undefined)[]): Partial<Unknown> {
  return { derivation: derivedFrom(how, ...nodes), isComputed: true };
}

/** A resource's property, such as `QueueName`, as text. One that is set only under some condition becomes an unknown. */
export function propertyText(address: string, node: Node | undefined): Text | undefined {
  if (!node || (node.kind === "string" && !node.presence?.length)) return node;
  const typed = node.kind === "string" ? node.written : undefined;
  return textOf([{ source: `\${${address}}`, derivation: { ...derivedFrom("property", node), address, typed } }]);
}
