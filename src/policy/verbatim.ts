// Remembers the trees that are just what their file's JSON says. Most policy files are such, and need no search for what only a
// template can hold.
import type { Node } from "./tree.js";

const dataByRoot = new WeakMap<Node, object>();

/** Records that `root` is the tree of the JSON `data`, whose text is ASCII with no escape and no placeholder. */
export function markVerbatim(root: Node, data: object): void {
  dataByRoot.set(root, data);
}

/** Whether the tree is known to be printable ASCII with no unknown, conditional, formula or rewrite. An edited copy is not. */
export function isVerbatim(root: Node): boolean {
  return dataByRoot.has(root);
}

/** What `toPlain` would give, if the tree is verbatim. */
export function verbatimDataOf(root: Node): object | undefined {
  return dataByRoot.get(root);
}
