// The JSON-shaped tree that every reader produces, whatever the file's format.
import { collect, memoizeWeakly } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { firstCharacterOf, type Span } from "../support/source.js";
import { both, isConditional, type Presence } from "./presence.js";
import { plainText, textOf, type Text, type Unknown } from "./text.js";

/** A change that Terraform makes, without a word, to what the author typed: `011122223333` becomes `11122223333`. */
export interface Rewrite {
  readonly id:
    | "number"
    | `yaml-${"number" | "boolean" | "date"}`
    | `dropped-${"condition" | "element" | "statement"}`
    | "principal-everyone"
    | "variable-in-key";
  readonly typed: string;
  /** The new text or, for a dropped condition, the value that the provider could not read. */
  readonly became: string;
  /** Where the text is typed, which may be in another file than the policy. */
  readonly span: Span;
}

/** Who wrote a piece of policy text, if not the user. */
export interface Supplier {
  /** `service` is an AWS service that makes a statement of a resource's properties, as Lambda does of a permission's. */
  readonly kind: "aws" | "sam" | "serverless" | "module" | "service";
  /** The name by which the user brings the text in: `ReadOnlyAccess`, `S3ReadPolicy`, or a module's `source`. */
  readonly name: string;
}

export interface Placed {
  readonly span: Span;
  readonly presence?: Presence | undefined;
  /** True if a loop makes the node, so that this one piece of source may be deployed several times. */
  readonly isRepeated?: boolean;
  /** True if the node is computed, or is written somewhere other than its span. `fix` cannot edit such a node in place. */
  readonly isIndirect?: boolean;
  /**
   * The value as typed, such as `${each.value}`, before a loop, module call or function filled it in. Findings are fingerprinted by
   * this text, so their fingerprints stay the same when a later release evaluates more expressions.
   */
  readonly formula?: Text | undefined;
  /** Where the value is defined, as in a local or a mapping, when `span` points at the place that uses the value. */
  readonly origin?: Span | undefined;
  /** Where an object that another unit outputs is typed, when `span` points at the import. */
  readonly importedFrom?: Span | undefined;
  /** What Terraform changed in this value, or in a part of it, so that a finding can give the cause. */
  readonly rewrites?: readonly Rewrite[] | undefined;
  /** For a document in a Go, Jinja or like template: the text of the loops and assignments that decide what it holds. */
  readonly steering?: string;
  /** Set on a document or statement that the user did not write, and that their template may put among their own. */
  readonly supplier?: Supplier | undefined;
}

/** A string. If the whole string is a single unknown, it may stand for a value of any type, such as a list. */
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
  /** For a condition key from a Terraform `condition` block, the operator as written in that block's own `test` argument. */
  readonly operator?: StringNode;
}

export interface ObjectNode extends Placed {
  readonly kind: "object";
  /** The members in the order written, including duplicate keys. */
  readonly members: readonly Member[];
}

/** A conditional: `Fn::If`, or Terraform's `a ? b : c`. An undefined option means no value, like `AWS::NoValue`. */
export interface ChoiceNode extends Placed {
  readonly kind: "choice";
  /** The name of the template condition, such as `IsProd`. All conditionals with the same `test` take the same branch. */
  readonly test: string;
  readonly options: readonly (Node | undefined)[];
  /** The condition for each option. By default the first option is taken when `test` holds, and the other when it fails. */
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

/** A list that we put together. The file has no such list, so `fix` cannot edit it in place. */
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

/**
 * Whether the node is a `null` or `""` in one branch of a conditional, as in `var.on ? arn : ""`. Templates write those for "none",
 * and a `count` or `Condition` elsewhere often keeps that branch from being deployed.
 */
export function isNoneInABranch(node: Node): boolean {
  return isConditional(node) && (isNull(node) || (node.kind === "string" && node.written === ""));
}

/** Whether the whole value is a single unknown, as `${var.x}` is and `arn:${var.x}` is not. */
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

/** The items of a list. A lone value counts as a list of one item, as it does anywhere in an IAM policy. */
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

/** Follows a path of keys and list indexes from `root`, and returns the last node that exists along the path. */
export function follow(root: Node, path: readonly string[]): Node {
  let node = root;
  for (const step of path) {
    const next = node.kind === "array" ? node.items[Number(step)] : valueAt(node, step);
    if (!next) break;
    node = next;
  }
  return node;
}

/** The tree as minified JSON, including duplicate keys. `textOfString` says what to write for each string. */
export function serialize(node: Node, textOfString: (text: StringNode) => string): string {
  if (node.kind === "string") return JSON.stringify(textOfString(node));
  if (node.kind === "array") return `[${node.items.map((item) => serialize(item, textOfString)).join(",")}]`;
  if (node.kind !== "object") return JSON.stringify(toPlain(node));
  const members = node.members.map(
    ({ key, value }) => `${serialize(key, textOfString)}:${serialize(value, textOfString)}`,
  );
  return `{${members.join(",")}}`;
}

/** Rebuilds a tree from the leaves up, applying `change` to every node and key. `change` must keep each node's kind. */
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

/** The span of an object's or list's opening bracket, so that a finding about the whole value does not underline it all. */
export function openingOf(node: Node): Span {
  return node.kind === "object" || node.kind === "array" ? firstCharacterOf(node.span) : node.span;
}
