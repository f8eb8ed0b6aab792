// Measures and copies trees. A value such as a large Terraform local is measured and copied on each use.
import type { Node, Placed } from "./tree.js";

/** Only the size of a tree this large is cached, since counting a smaller one again takes less time than caching it. */
const LARGE = 200;
const largeSizes = new WeakMap<Node, number>();

/** How many nodes a tree has, counting a shared node each time it appears. */
export function sizeOf(node: Node | undefined): number {
  if (!node || node.kind === "string" || node.kind === "literal") return node ? 1 : 0;
  let size = largeSizes.get(node);
  if (size !== undefined) return size;
  size = 1;
  if (node.kind === "object") for (const { value } of node.members) size += 1 + sizeOf(value);
  else for (const child of node.kind === "array" ? node.items : node.options) size += sizeOf(child);
  if (size >= LARGE) largeSizes.set(node, size);
  return size;
}

/** A copy of a tree, in which every node and key also has the fields that `fieldsOf` gives for it. */
export function withFields<T extends Node>(root: T, fieldsOf: (node: Node) => Partial<Placed>): T {
  const copy = <N extends Node>(node: N): N => {
    const fields = fieldsOf(node);
    if (node.kind === "array") return { ...node, ...fields, items: node.items.map(copy) };
    if (node.kind === "choice") return { ...node, ...fields, options: node.options.map((each) => each && copy(each)) };
    if (node.kind !== "object") return { ...node, ...fields };
    const members = node.members.map((each) => ({ ...each, key: copy(each.key), value: copy(each.value) }));
    return { ...node, ...fields, members };
  };
  return copy(root);
}
