// Turns a tree with choices into trees without, so that nothing after the readers meets a conditional.
import { collect } from "../support/collections.js";
import { membersOf, unknownNode, type ArrayNode, type Member, type Node, type ObjectNode } from "./tree.js";

/** Beyond this many combinations, a further choice becomes an unknown value. */
const MAX_BRANCHES = 32;

/** The option taken for each test. */
type Taken = ReadonlyMap<string, number>;

interface Branch<T> {
  readonly value: T;
  readonly taken: Taken;
}

function expand(node: Node | undefined, taken: Taken): Branch<Node | undefined>[] {
  if (node?.kind === "array") return [{ value: expandArray(node, taken), taken }];
  if (node?.kind === "object") return expandObject(node, taken);
  if (node?.kind !== "choice") return [{ value: node, taken }];
  const settled = taken.get(node.test);
  if (settled !== undefined) return expand(node.options[settled], taken);
  return node.options.flatMap((option, index) => expand(option, new Map(taken).set(node.test, index)));
}

/** A list holds every branch of its items side by side, each marked as conditional. */
function expandArray(node: ArrayNode, taken: Taken): ArrayNode {
  const items = node.items.flatMap((item) => {
    const branches = expand(item, taken);
    return branches.flatMap(({ value }) =>
      value ? [branches.length > 1 ? { ...value, isConditional: true } : value] : [],
    );
  });
  return { ...node, items };
}

/** An object whose members were all left out is left out too. */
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
    const tooMany = { source: "${too many conditional branches}" };
    branches = extended.length > MAX_BRANCHES ? extend(unknownNode(tooMany, member.value.span)) : extended;
  }
  return branches.map((branch) => ({ value: { ...node, members: branch.value }, taken: branch.taken }));
}

function hasChoice(node: Node): boolean {
  if (node.kind === "array") return node.items.some(hasChoice);
  return node.kind === "object" ? node.members.some(({ value }) => hasChoice(value)) : node.kind === "choice";
}

/** Every form that a value can take. */
export function branchesOf(node: Node | undefined): Node[] {
  if (node && !hasChoice(node)) return [node];
  return expand(node, new Map()).flatMap(({ value }) => value ?? []);
}

/** The options of a choice and of the choices directly within it. */
export function optionsOf(node: Node | undefined): Node[] {
  return node?.kind === "choice" ? node.options.flatMap(optionsOf) : node ? [node] : [];
}

/** The items of a list, over every option of the list and of each item. */
export function everyItem(node: Node | undefined): Node[] {
  return collect(optionsOf(node), (option) => (option.kind === "array" ? collect(option.items, optionsOf) : option));
}
