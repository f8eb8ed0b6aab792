// The JSON-shaped tree that every reader produces, whatever the file's format.
import { collect, memoizeWeakly } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { firstCharacterOf, type Span } from "../support/source.js";
import { both, isConditional, type Presence } from "./presence.js";
import { plainText, textOf, type Text, type Unknown } from "./text.js";

interface Placed {
  readonly span: Span;
  readonly presence?: Presence | undefined;
  /** Made by a loop, which may make it more than once. */
  readonly isRepeated?: boolean;
  /** Computed, or written somewhere other than its span, so that it cannot be edited in place. */
  readonly isIndirect?: boolean;
  /**
   * The value before a loop, a caller or a function filled it in: `${each.value}`. Fingerprints know it by this, so
   * that they stay the same when more is worked out.
   */
  readonly formula?: Text | undefined;
  /** Where its text is typed, if its span is only where it is used. */
  readonly origin?: Span | undefined;
}

/** A string. One that is nothing but an unknown part may stand for a value of any shape. */
export interface StringNode extends Placed, Text {
  readonly kind: "string";
}

export interface LiteralNode extends Placed {
  readonly kind: "literal";
  readonly value: number | boolean | null;
}

export interface ArrayNode extends Placed {
  readonly kind: "array";
  readonly items: readonly Node[];
}

export interface Member {
  readonly key: StringNode;
  readonly value: Node;
  /** In Terraform each condition key spells out its own operator, here. */
  readonly operator?: StringNode;
}

export interface ObjectNode extends Placed {
  readonly kind: "object";
  /** In the order written, duplicates included. */
  readonly members: readonly Member[];
}

/** `Fn::If`, or Terraform's `a ? b : c`. An undefined option leaves the value out. */
export interface ChoiceNode extends Placed {
  readonly kind: "choice";
  /** Choices with the same test take the same option. */
  readonly test: string;
  readonly options: readonly (Node | undefined)[];
  /** When each option is taken. Without these, the first is when the test holds. */
  readonly labels?: readonly string[];
}

export type Node = StringNode | LiteralNode | ArrayNode | ObjectNode | ChoiceNode;

const NONE: readonly never[] = [];

export function stringNode(text: Text | string, span: Span): StringNode {
  const { written, masked, unknowns } = typeof text === "string" ? plainText(text) : text;
  return { kind: "string", written, masked, unknowns, span };
}

export function unknownNode(unknown: Unknown, span: Span): StringNode {
  return stringNode(textOf([unknown]), span);
}

export function objectNode(members: Readonly<Record<string, Node | undefined>>, span: Span): ObjectNode {
  return {
    kind: "object",
    members: collect(Object.entries(members), ([name, value]) => value && { key: stringNode(name, span), value }),
    span,
  };
}

/** A list that is written nowhere as such. */
export function listNode(items: readonly Node[], span: Span): ArrayNode {
  return { kind: "array", items, span, isIndirect: true };
}

export function onlyWhen<T extends Node>(node: T, presence: Presence | undefined): T {
  return presence?.length ? { ...node, presence: both(presence, node.presence) } : node;
}

export function labelOf({ test, labels }: ChoiceNode, option: number): string {
  return labels?.[option] ?? (option === 0 ? test : `not ${test}`);
}

export function isNull(node: Node | undefined): boolean {
  return node?.kind === "literal" && node.value === null;
}

/** Templates use `null` or `""` for "none" in one branch, which a `count` or `Condition` elsewhere often keeps from being deployed. */
export function isNoneInABranch(node: Node): boolean {
  return isConditional(node) && (isNull(node) || (node.kind === "string" && node.written === ""));
}

export function isOpaque<T extends Node>(node: T | undefined): node is T & StringNode & { masked: typeof UNKNOWN } {
  return node?.kind === "string" && node.masked === UNKNOWN;
}

export function memberOf(node: Node | undefined, name: string): Member | undefined {
  if (node?.kind !== "object") return undefined;
  const { members } = node;
  for (let index = members.length - 1; index >= 0; index--)
    if (members[index]?.key.written === name) return members[index];
  return undefined;
}

export function valueAt(node: Node | undefined, ...names: string[]): Node | undefined {
  for (const name of names) node = memberOf(node, name)?.value;
  return node;
}

export function stringAt(node: Node | undefined, ...names: string[]): string | undefined {
  const value = valueAt(node, ...names);
  return value?.kind === "string" ? value.written : undefined;
}

export function membersOf(node: Node | undefined): readonly Member[] {
  return node?.kind === "object" ? node.members : NONE;
}

/** Any list in a policy may be a bare value. */
export function itemsOf(node: Node | undefined): readonly Node[] {
  return node?.kind === "array" ? node.items : node ? [node] : [];
}

export function childrenOf(node: Node): readonly Node[] {
  if (node.kind === "object") return collect(node.members, ({ key, value }) => [key, value]);
  if (node.kind === "choice") return node.options.filter((option) => option !== undefined);
  return node.kind === "array" ? node.items : [];
}

export function visit(node: Node, enter: (node: Node) => void): void {
  enter(node);
  if (node.kind === "array") for (const item of node.items) visit(item, enter);
  else if (node.kind === "choice") for (const option of childrenOf(node)) visit(option, enter);
  else if (node.kind === "object") {
    for (const { key, value } of node.members) {
      enter(key);
      visit(value, enter);
    }
  }
}

export const unknownsIn = memoizeWeakly((root: Node): readonly Unknown[] => {
  const found: Unknown[] = [];
  visit(root, (node) => node.kind === "string" && node.unknowns.length > 0 && found.push(...node.unknowns));
  return found;
});

function toPlainObject({ members }: ObjectNode): object {
  if (members.some(({ key }) => key.written === "__proto__"))
    return Object.fromEntries(members.map(({ key, value }) => [key.written, toPlain(value)]));
  const object: Record<string, unknown> = {};
  for (const { key, value } of members) object[key.written] = toPlain(value);
  return object;
}

/** The plain JavaScript value of a tree whose choices have been expanded. */
export function toPlain(node: Node): unknown {
  switch (node.kind) {
    case "string":
      return node.written;
    case "literal":
      return node.value;
    case "array":
      return node.items.map((item) => (item.kind === "string" ? item.written : toPlain(item)));
    case "object":
      return toPlainObject(node);
    case "choice":
      return null;
  }
}

/** Follows a path of names and indexes as far as it leads. */
export function follow(root: Node, path: readonly string[]): Node {
  let node = root;
  for (const step of path) {
    const next = node.kind === "array" ? node.items[Number(step)] : valueAt(node, step);
    if (!next) break;
    node = next;
  }
  return node;
}

/** Minified JSON, duplicate keys included. */
export function serialize(node: Node, textOfString: (text: StringNode) => string): string {
  if (node.kind === "string") return JSON.stringify(textOfString(node));
  if (node.kind === "array") return `[${node.items.map((item) => serialize(item, textOfString)).join(",")}]`;
  if (node.kind !== "object") return JSON.stringify(toPlain(node));
  const members = node.members.map(
    ({ key, value }) => `${serialize(key, textOfString)}:${serialize(value, textOfString)}`,
  );
  return `{${members.join(",")}}`;
}

/** Rebuilds a tree from the leaves up. `change` keeps each node's kind. */
export function mapTree(node: Node, change: <T extends Node>(node: T) => T): Node {
  const map = (child: Node): Node => mapTree(child, change);
  if (node.kind === "array") return change({ ...node, items: node.items.map(map) });
  if (node.kind === "choice") return change({ ...node, options: node.options.map((option) => option && map(option)) });
  if (node.kind !== "object") return change(node);
  return change({
    ...node,
    members: node.members.map((member) => ({ ...member, key: change(member.key), value: map(member.value) })),
  });
}

const sizeOfBranch = memoizeWeakly((node: Node) => childrenOf(node).reduce((sum, child) => sum + sizeOf(child), 1));

/** How many nodes a tree has, counting a shared node each time that it appears. Strings are too many to remember. */
export function sizeOf(node: Node): number {
  return node.kind === "string" ? 1 : sizeOfBranch(node);
}

/** An object's opening, so that a finding about the whole does not underline all of it. */
export function openingOf(node: Node): Span {
  return node.kind === "object" || node.kind === "array" ? firstCharacterOf(node.span) : node.span;
}
