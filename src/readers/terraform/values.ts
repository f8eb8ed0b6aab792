// The value of a Terraform expression, which is a policy tree node with a few more fields, and helpers to inspect values.
import { originalOf } from "../../policy/copies.js";
import type { Derivation } from "../../policy/derivation.js";
import { computedFrom } from "../../policy/derive.js";
import { optionsOf } from "../../policy/branches.js";
import type { Syntax } from "../../policy/model.js";
import { isConditional, type Presence } from "../../policy/presence.js";
import type { Supplier } from "../../policy/supplied.js";
import { isKnown, type Unknown } from "../../policy/text.js";
import {
  childrenOf,
  isNull,
  isOpaque,
  onlyWhen,
  type ArrayNode,
  type ChoiceNode,
  type Node,
  type ObjectNode,
  type StringNode,
} from "../../policy/tree.js";
import { UNKNOWN } from "../../support/masks.js";
import { textAt, type Span } from "../../support/source.js";
import { unknownString } from "../syntax/segments.js";

/** A JSON document, from a `jsonencode` call, a heredoc, a file, or an `aws_iam_policy_document`. */
export interface Document {
  readonly tree: Node;
  readonly syntax: Syntax;
  /** The data source that defines the document, if any. `alias` is its address `name` without `module.x.` or an index like `[0]`. */
  readonly address?: { readonly name: string; readonly alias: string };
  readonly presence?: Presence | undefined;
  /** The items of `source_policy_documents` (and below, `override_policy_documents`) that evaluate to documents. */
  readonly sources?: readonly Value[];
  readonly overrides?: readonly Value[];
  /** Whether any item of `override_policy_documents` (and below, `source_policy_documents`) could not be evaluated. */
  readonly hasUnknownOverrides?: boolean;
  readonly hasUnknownSources?: boolean;
  /** Set if a downloaded module wrote the document. */
  readonly supply?: Supply | undefined;
  /** The document as it is written, if this one is what `replace` makes of it. */
  readonly original?: Document;
}

/** The user's call of a downloaded module, at which everything that the module makes is placed. */
export interface Supply {
  readonly supplier: Supplier;
  readonly span: Span;
  /** The user's own documents among the call's arguments. */
  readonly passed: Document[];
  /** Moves a value to the call, or to the argument that it came from. The user's own documents in it stay where they are. */
  readonly place: (value: Value) => Value;
  readonly placeDocument: (document: Document) => Document;
  /** Records, once for each reason, that some of the module was not read. */
  passOver(reason: string, derivation: () => Derivation): void;
}

/** Whether an `aws_iam_policy_document` merges in any source or override document. */
export function isMerged({ sources = [], overrides = [] }: Partial<Document> = {}): boolean {
  return sources.length + overrides.length > 0;
}

/** A Terraform type. `any` is also the type of a bare `null`. `unsure` stands for a type that we could not work out. */
export type Type =
  | { readonly kind: "string" | "number" | "bool" | "any" | "unsure" }
  | { readonly kind: "list" | "set" | "map"; readonly item: Type }
  | { readonly kind: "tuple"; readonly items: readonly Type[] }
  | {
      readonly kind: "object";
      readonly fields: ReadonlyMap<string, Type>;
      /** The default of each `optional` attribute in a variable's type, which is `null` if none is written. */
      readonly optional?: ReadonlyMap<string, Value>;
    };

export type Value = Node & {
  /** For a string that holds JSON, such as the result of `jsonencode`: the document that the string holds. */
  readonly document?: Document | undefined;
  /** For a string from `file()` or `templatefile()`: the same string, with its characters positioned in that file. */
  readonly rendered?: StringNode | undefined;
  /** For a resource, a module or a namespace such as `var`: evaluates an attribute on demand. */
  readonly attributes?: ((name: string) => Value | undefined) | undefined;
  /** For the unknown result of `file()` or `templatefile()`: why the file could not be read. */
  readonly unreadReason?: string;
  /** Whether Terraform would raise an error for this value, as for a missing key. `try` and `can` catch the error. */
  readonly fails?: boolean;
  /** Whether Terraform raises an error for this value in some deployments, or for a reason that we do not model. */
  readonly mayFail?: boolean;
  /** With `mayFail`: the conditions under which there is no error. */
  readonly needs?: readonly Derivation[] | undefined;
  /** Whether this unknown list item stands for any number of items, as `var.arns` does in `concat(var.arns, ["a"])`. */
  readonly isSpread?: boolean;
  /** Whether this list item's index is not known, or the item may be a repeat that was dropped, as in `toset([var.a, "b"])`. */
  readonly isUnplaced?: boolean | undefined;
  /** For `count.index` in a loop over a list that is partly unknown: the list's digest, and its item at this index. */
  readonly picks?: { readonly list: string; readonly item: Value };
  /** Whether this unknown number is at least 1, as the `length` of `toset([var.a, var.b])` is. */
  readonly isPositive?: boolean;
  /** The type, where the node does not show it. Without one, an array is a tuple, and an object is not a map. */
  readonly type?: Type | undefined;
};

/** The variables of the enclosing loops and blocks, such as `each` and `count`, by name. */
export type Scope = ReadonlyMap<string, Value>;

export const TOP_LEVEL: Scope = new Map();

export function bind(scope: Scope, ...names: [string | undefined, Value][]): Scope {
  return new Map([...scope, ...names.map(([name = "", value]) => [name, value] as const)]);
}

export function sourceText(span: Span): string {
  return textAt(span).replace(/\s*[\r\n]\s*/g, " ");
}

/** The expression at `span`, written as an interpolation: `${var.name}`. */
export function typedAt(span: Span): string {
  return `\${${sourceText(span)}}`;
}

export function unknownAt(span: Span, about?: Partial<Unknown>): StringNode {
  return unknownString(typedAt(span), span, about);
}

/** An unknown result of the operation `how`. It records `inputs`, so that `diff` can tell whether the result may change. */
export function computedAt(span: Span, how: string, inputs: readonly (Node | undefined)[]): StringNode {
  return unknownAt(span, computedFrom(how, ...inputs));
}

export function literal(value: number | boolean | null, span: Span): Value {
  return { kind: "literal", value, span };
}

/** Turns `null` into undefined, also in each branch of a choice, because Terraform treats a `null` argument as not set. */
export function withoutNull(node: Value | undefined): Value | undefined {
  if (node?.kind === "choice") return { ...node, options: node.options.map(withoutNull) };
  return isNull(node) ? undefined : node;
}

/** The text of a string, number or Boolean, if all of it is known. */
export function knownText(node: Value | undefined): string | undefined {
  if (node?.kind === "literal") return node.value === null ? undefined : String(node.value);
  return node?.kind === "string" && isKnown(node) ? node.written : undefined;
}

const FOLDER = "path.cwd";

/** The absolute path of the unit's folder, as `path.cwd` gives it. It depends on the checkout, and so is unknown. */
export function unitFolder(span: Span): Value {
  return unknownAt(span, { refersTo: { address: FOLDER, type: undefined, attribute: undefined } });
}

/** The file path in `value`, if known. `${path.cwd}/a.json` counts as known, and gives `./a.json`. */
export function knownPath(value: Value | undefined): string | undefined {
  if (value?.kind !== "string" || value.unknowns.length !== 1) return knownText(value);
  const isFromFolder = value.masked.startsWith(UNKNOWN) && value.unknowns[0]?.refersTo?.address === FOLDER;
  return isFromFolder ? `.${value.masked.slice(1)}` : undefined;
}

export function knownNumber(node: Value | undefined): number | undefined {
  const text = knownText(node);
  return text !== undefined && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

export function knownTruth(node: Value | undefined): boolean | undefined {
  const text = knownText(node);
  return text === "true" ? true : text === "false" ? false : undefined;
}

/** Three-valued `||` (with `decisive` true) or `&&` (false). Undefined stands for an unknown truth value. */
export function combineTruths(decisive: boolean, truths: readonly (boolean | undefined)[]): boolean | undefined {
  return truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
}

/** Whether a list item or a member's value exists exactly once: it has no condition, and does not stand for many items. */
export function isCertain(node: Value): boolean {
  return (
    !isConditional(node) && !node.isSpread && !(node.kind === "choice" && originalOf(node).options.includes(undefined))
  );
}

/** Whether `node` is a list of which we know how many items it has, and which item is at each index. */
export function isExactList(node: Value | undefined): node is ArrayNode & Value {
  return node?.kind === "array" && node.items.every((item: Value) => isCertain(item) && !item.isUnplaced);
}

export function isExactObject(node: Value | undefined): node is ObjectNode & Value {
  return node?.kind === "object" && node.members.every(({ key, value }) => isKnown(key) && isCertain(value));
}

export function isWhollyKnown(node: Value): boolean {
  if (node.kind === "string") return isKnown(node);
  return (
    node.kind !== "choice" && childrenOf(originalOf(node)).every((child) => isCertain(child) && isWhollyKnown(child))
  );
}

/** A copy of `choice` that has `value` in the branch `index`, and nothing in its other branches. */
export function onlyInBranch(choice: ChoiceNode, index: number, value: Node): ChoiceNode {
  return { ...choice, span: value.span, options: choice.options.map((_, at) => (at === index ? value : undefined)) };
}

/** A list's items. Each item of a conditional list gets the list's condition; an unknown list gives one `isSpread` item. */
export function spread(list: Value | undefined): Value[] {
  if (!list || isNull(list)) return [];
  const placed = (item: Value): Value => (list.isUnplaced ? { ...item, isUnplaced: true } : item);
  if (list.kind === "array") return list.items.map((item) => placed(onlyWhen(item, list.presence)));
  if (list.kind !== "choice") return [isOpaque(list) ? { ...list, isSpread: true, type: undefined } : list];
  const choice = { ...list, type: undefined };
  return list.options.flatMap((option, index) => spread(option).map((item) => onlyInBranch(choice, index, item)));
}

const MAX_COMBINATIONS = 16;

/** Turns `f(c ? a : b)` into `c ? f(a) : f(b)`, where `f` is `apply`. Past `MAX_COMBINATIONS` branches, just calls `apply(args)`. */
export function overChoices(args: readonly Value[], apply: (args: readonly Value[]) => Value): Value {
  const at = args.findIndex(({ kind }) => kind === "choice");
  const choice: Value | undefined = args[at];
  if (choice?.kind !== "choice" || args.reduce((all, arg) => all * optionsOf(arg).length, 1) > MAX_COMBINATIONS)
    return apply(args);
  const options = choice.options.map((option) => option && overChoices(args.with(at, option), apply));
  const [first] = options;
  const isLikeFirst = (each: Value | undefined): boolean =>
    first?.kind === "literal" &&
    each?.kind === "literal" &&
    each.value === first.value &&
    each.type === first.type &&
    !each.fails &&
    !each.mayFail;
  if (!first || !options.every(isLikeFirst)) return { ...choice, options, type: undefined };
  return choice.fails === true || choice.mayFail === true ? { ...first, mayFail: true, needs: choice.needs } : first;
}
