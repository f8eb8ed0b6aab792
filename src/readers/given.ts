// The values that the user gives to parameters, variables, references and placeholders.
import { isKnown, partsOf, textOf, type Text, type Unknown } from "../policy/text.js";
import { isOpaque, listNode, mapTree, stringNode, type Node, type StringNode } from "../policy/tree.js";
import { collect, groupBy } from "../support/collections.js";
import type { Source, Span } from "../support/source.js";

export interface GivenValue {
  readonly name: string;
  /** Plain data. From the command line it is always a string. */
  readonly value: unknown;
  /** The file of values that it comes from. */
  readonly file?: string | undefined;
}

/** What `--var` calls an unknown part: its text without the braces, and a Terraform variable without `var.`. */
export function nameOfText(text: string): string {
  const inner = /^(?:\$?\{\{-?(.*?)-?\}\}|[$%]\{~?(.*?)~?\})$/s.exec(text);
  return (inner?.[1] ?? inner?.[2] ?? text).trim().replace(/^(var)?\./, "");
}

/** A reference from the top of its unit, and then as it is typed. */
export function namesOfUnknown({ source, refersTo }: Unknown): string[] {
  if (!refersTo || refersTo.isOneOfSeveral) return [nameOfText(source)];
  return [[refersTo.address, refersTo.attribute].filter(Boolean).join("."), nameOfText(source)];
}

/** The first of a `count` goes by the block's own address. */
function keyOf(name: string): string {
  return nameOfText(name).replaceAll("[0]", "");
}

/** All the values of a run. Of two for one name, the later counts. */
export class Given {
  private readonly byName: ReadonlyMap<string, readonly GivenValue[]>;
  private readonly used = new Set<string>();
  /** The names that were asked for and have no value, among which a misspelt one may be. */
  readonly lacking = new Set<string>();

  constructor(values: readonly GivenValue[]) {
    this.byName = groupBy(values, ({ name }) => keyOf(name));
  }

  get names(): string[] {
    return [...this.byName.keys()];
  }

  take(name: string): GivenValue | undefined {
    const key = keyOf(name);
    const given = this.byName.get(key)?.at(-1);
    (given ? this.used : this.lacking).add(key);
    return given;
  }

  /** A file of values serves a whole deployment, so it may give one to a name that is only declared. */
  declare(name: string, isMentioned: () => boolean): void {
    const given = this.byName.get(keyOf(name))?.at(-1);
    if (!given || given.file !== undefined || isMentioned()) this.take(name);
  }

  unused(): GivenValue[] {
    return collect([...this.byName], ([key, values]) => (this.used.has(key) ? undefined : values.at(-1)));
  }
}

/** No file has this text, so whatever is in it is placed where it is used. */
const NOWHERE: Source = { path: "--var", text: "" };

function treeOf(value: unknown, place: () => { span: Span; origin?: Span }): Node {
  if (typeof value === "string") return { ...stringNode(value, place().span), ...place() };
  if (Array.isArray(value)) return { kind: "array", items: value.map((item) => treeOf(item, place)), ...place() };
  if (typeof value !== "object" || value === null)
    return { kind: "literal", value: value as number | boolean | null, ...place() };
  const members = Object.entries(value).map(([key, own]) => ({
    key: treeOf(key, place) as StringNode,
    value: treeOf(own, place),
  }));
  return { kind: "object", members, ...place() };
}

/** `origin` is what declares it or asks for it, and stands for where it is typed. */
export function nodeOfGiven(value: unknown, origin: Span): Node {
  return treeOf(value, () => ({ span: { source: NOWHERE, start: 0, end: 0 }, origin }));
}

/** A whole value may be a list, which the command line gives as JSON. */
function listIn(value: unknown): unknown[] | undefined {
  try {
    const data: unknown = typeof value === "string" && value.startsWith("[") ? JSON.parse(value) : value;
    return Array.isArray(data) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** The given values, as one unit takes them. */
export class Filling {
  private readonly declared = new Set<string>();

  constructor(private readonly given: Given) {}

  take(name: string): GivenValue | undefined {
    return this.given.take(name);
  }

  /** The unit's language fills in this name. Where its text is left over, as without `Fn::Sub`, nothing ever will. */
  declare(name: string, isMentioned = (): boolean => true): void {
    this.declared.add(keyOf(name));
    this.given.declare(name, isMentioned);
  }

  /** Fills in what is still unknown in a document. Each string keeps its formula, and so its findings their fingerprints. */
  fill(document: Node): Node {
    return mapTree(document, (node) => {
      if (node.kind === "string") return this.fillText(node) as typeof node;
      if (node.kind === "array") return { ...node, items: collect(node.items, (item) => this.itemsFor(item) ?? item) };
      if (node.kind !== "object") return node;
      const members = node.members.map((member) => {
        const items = this.itemsFor(member.value);
        return items ? { ...member, value: listNode(items, member.value.span) } : member;
      });
      return { ...node, members };
    });
  }

  private valueOf(unknown: Unknown): unknown {
    const names = namesOfUnknown(unknown).filter((name) => !this.declared.has(keyOf(name)));
    return collect(names, (name) => this.given.take(name))[0]?.value;
  }

  private fillText(node: StringNode): StringNode {
    if (isKnown(node)) return node;
    const parts = partsOf(node).map((part) => {
      const value = typeof part === "string" ? part : this.valueOf(part);
      const isText = ["string", "number", "boolean"].includes(typeof value) && !(isOpaque(node) && listIn(value));
      return isText ? String(value) : part;
    });
    const text = textOf(parts);
    return text.unknowns.length === node.unknowns.length ? node : this.replaced(node, text);
  }

  private itemsFor(node: Node): Node[] | undefined {
    if (!isOpaque(node)) return undefined;
    const list = listIn(node.unknowns.map((unknown) => this.valueOf(unknown))[0]);
    if (!list?.every((item) => typeof item === "string")) return undefined;
    return list.map((item) => this.replaced(node, textOf([item])));
  }

  private replaced({ span, presence, isRepeated, origin, formula, ...typed }: StringNode, text: Text): StringNode {
    return { ...stringNode(text, span), presence, isRepeated, origin, isIndirect: true, formula: formula ?? typed };
  }
}
