// Expands the conditionals (choice nodes) in a tree, so that no code after the readers has to handle `Fn::If` or `a ? b : c`.
import { collect } from "../support/collections.js";
import { derivedFrom } from "./derive.js";
import {
  labelOf,
  membersOf,
  onlyWhen,
  unknownNode,
  type ArrayNode,
  type Member,
  type Node,
  type ObjectNode,
  type StringNode,
} from "./tree.js";
import { isVerbatim } from "./verbatim.js";

/** The most versions that conditionals may expand one object into. The property that would exceed it is treated as unknown. */
const MAX_BRANCHES = 32;

/** The option that a branch has picked for each condition so far, so that two `Fn::If`s on one condition agree. */
type Taken = ReadonlyMap<string, { readonly option: number; readonly label: string }>;

interface Branch<T> {
  readonly value: T;
  readonly taken: Taken;
}

function expand(node: Node | undefined, taken: Taken): Branch<Node | undefined>[] {
  if (node?.kind === "array") return [{ value: expandArray(node, taken), taken }];
  if (node?.kind === "object") return expandObject(node, taken);
  if (node?.kind !== "choice") return [{ value: node, taken }];
  const settled = taken.get(node.test);
  const take = (option: number): Node | undefined => {
    const value = node.options[option];
    return value && onlyWhen(value, node.presence);
  };
  if (settled !== undefined) return expand(take(settled.option), taken);
  return node.options.flatMap((_, option) =>
    expand(take(option), new Map(taken).set(node.test, { option, label: labelOf(node, option) })),
  );
}

/** Each value that `node` may have, marked with the template conditions that it needs besides those already assumed in `taken`. */
function formsOf(node: Node | undefined, taken: Taken): Node[] {
  return collect(expand(node, taken), ({ value, taken: own }) => {
    const labels = own.size > taken.size ? [...own.values()].slice(taken.size).map(({ label }) => label) : undefined;
    return value && onlyWhen(value, labels);
  });
}

/** Expands a list's conditionals in place: `[a, If(Prod, b, c)]` becomes `[a, b, c]`, with `b` marked `Prod` and `c` `not Prod`. */
function expandArray(node: ArrayNode, taken: Taken): ArrayNode {
  return { ...node, items: collect(node.items, (item) => formsOf(item, taken)) };
}

/** Whether conditionals removed all of an object's members. The object itself is then left out too. */
function isEmptied(written: Node, expanded: Node): boolean {
  return membersOf(written).length > 0 && membersOf(expanded).length === 0;
}

function expandObject(node: ObjectNode, taken: Taken): Branch<Node>[] {
  let branches: Branch<Member[]>[] = [{ value: [], taken }];
  for (const member of node.members) {
    const extend = (value: Node): Branch<Member[]>[] =>
      branches.flatMap((branch) =>
        expand(value, branch.taken).map((option) => ({
          value:
            option.value && !isEmptied(value, option.value)
              ? [...branch.value, { ...member, value: option.value }]
              : branch.value,
          taken: option.taken,
        })),
      );
    const extended = extend(member.value);
    const tooMany = { source: "${too many conditional branches}", derivation: derivedFrom("branches", member.value) };
    branches = extended.length > MAX_BRANCHES ? extend(unknownNode(tooMany, member.value.span)) : extended;
  }
  return branches.map((branch) => ({ value: { ...node, members: branch.value }, taken: branch.taken }));
}

function hasChoice(node: Node): boolean {
  if (node.kind === "array") return node.items.some(hasChoice);
  return node.kind === "object" ? node.members.some(({ value }) => hasChoice(value)) : node.kind === "choice";
}

/** Every value that `node` may have, with no conditional left at any depth. Each is marked with the conditions that it needs. */
export function branchesOf(node: Node | undefined): Node[] {
  if (node && (isVerbatim(node) || !hasChoice(node))) return [node];
  return formsOf(node, new Map());
}

/** The branches of a conditional, each marked with its condition. Does not look inside lists or objects. */
export function optionsOf(node: Node | undefined): Node[] {
  if (node?.kind !== "choice") return node ? [node] : [];
  return node.options.flatMap((option, index) =>
    optionsOf(option).map((each) => onlyWhen(each, [...(node.presence ?? []), labelOf(node, index)])),
  );
}

/** Every item that a list may have, through conditionals around the list or an item. A lone value counts as one item. */
export function everyItem(node: Node | undefined): Node[] {
  return collect(optionsOf(node), (option) =>
    option.kind === "array" ? collect(option.items, optionsOf).map((item) => onlyWhen(item, option.presence)) : option,
  );
}

/** The strings among `everyItem(node)`. Empty strings are left out, because templates write `""` for "none". */
export function everyString(node: Node | undefined): StringNode[] {
  return everyItem(node).filter((item): item is StringNode => item.kind === "string" && item.written !== "");
}
