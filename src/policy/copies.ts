// Measures and copies trees. A value such as a large Terraform local is copied on each use, and most uses read little of it.
import type { Node, Placed } from "./tree.js";

/** The fields that a copy may change: where a node is, and how it was typed. None of them bears on its value. */
export type Placing = Partial<Pick<Placed, "span" | "origin" | "formula" | "isIndirect">>;

const CHILDREN = { array: "items", choice: "options", object: "members" } as const;

type Branch = Extract<Node, { kind: keyof typeof CHILDREN }>;

/** From this many nodes up, a tree's size is cached and its copy is put off. For a smaller tree, neither pays. */
const LARGE = 24;

function isBranch(node: Node): node is Branch {
  return node.kind !== "string" && node.kind !== "literal";
}

function copiedChildren(node: Branch, copy: (child: Node) => Node): unknown[] {
  if (node.kind === "object")
    return node.members.map((each) => ({ ...each, key: copy(each.key), value: copy(each.value) }));
  return (node.kind === "array" ? node.items : node.options).map((each) => each && copy(each));
}

/** A copy of a large list, object or choice, whose children are copied when they are first read. */
class Deferred {
  // A further copy such as `{ ...node }` must have the node's fields alone, so these are `#` fields and the getter is enumerable.
  readonly #original: Node;
  #children: unknown[] | (() => unknown[]);

  /** All nodes share one getter, because V8 keeps whatever a getter of its own refers to until a full collection. */
  private static readonly CHILDREN = {
    enumerable: true,
    get(this: Deferred): unknown[] {
      if (typeof this.#children === "function") this.#children = this.#children();
      return this.#children;
    },
  };

  constructor(node: Branch, placing: Placing, copy: (child: Node) => Node) {
    const name = CHILDREN[node.kind];
    for (const key of Object.keys(node)) if (key !== name) Reflect.set(this, key, Reflect.get(node, key));
    Object.defineProperty(Object.assign(this, placing), name, Deferred.CHILDREN);
    this.#original = Deferred.originalOf(node);
    this.#children = () => copiedChildren(node, copy);
  }

  static readonly originalOf = <T extends Node>(node: T): T => (#original in node ? (node.#original as T) : node);
}

/** The tree that `node` is a large copy of, or else `node`. Whatever ignores a `Placing` can read it, and so spare the copying. */
export const { originalOf } = Deferred;

const largeSizes = new WeakMap<Node, number>();

/** How many nodes a tree has, counting a shared node each time it appears. */
export function sizeOf(tree: Node | undefined): number {
  if (!tree || !isBranch(tree)) return tree ? 1 : 0;
  const node = originalOf(tree);
  let size = largeSizes.get(node);
  if (size !== undefined) return size;
  size = 1;
  if (node.kind === "object") for (const { value } of node.members) size += 1 + sizeOf(value);
  else for (const child of node.kind === "array" ? node.items : node.options) size += sizeOf(child);
  if (size >= LARGE) largeSizes.set(node, size);
  return size;
}

/** A copy of a tree, in which every node and key also has the fields that `placingOf` gives for it. */
export function withPlacing<T extends Node>(root: T, placingOf: (node: Node) => Placing): T {
  const copyNow = (node: Node): Node => {
    const copy = { ...node, ...placingOf(node) };
    if (isBranch(node)) Reflect.set(copy, CHILDREN[node.kind], copiedChildren(node, copyNow));
    return copy;
  };
  const copy = (node: Node): Node =>
    isBranch(node) && sizeOf(node) >= LARGE
      ? (new Deferred(node, placingOf(node), copy) as unknown as Node)
      : copyNow(node);
  return copy(root) as T;
}
