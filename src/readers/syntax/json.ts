// Parses strict JSON into a tree with positions. Duplicate keys are kept, for the rule `policy-grammar` to report.
import type * as Jsonc from "jsonc-parser";
import type { SyntaxCause } from "../../policy/syntax-faults.js";
import { isKnown, maskPlaceholders, plainText } from "../../policy/text.js";
import { stringNode, type Member, type Node, type StringNode } from "../../policy/tree.js";
import { markVerbatim } from "../../policy/verbatim.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import { load } from "../../support/package.js";
import type { Offsets, Source, Span } from "../../support/source.js";
import { SyntaxFault } from "./fault.js";
import { endOfString, outlineOf, type Stretch } from "./json-outline.js";

const SPACE = 32;
const COMMA = 44;
const COLON = 58;
/** An escape, or a character that is not ASCII. */
const NOT_PLAIN = /[\\\x7f-\uffff]/;
const LITERAL = /[^\s,\]}]+/y;

/** From this length, a text's lists and objects are built only when they are opened. */
const LARGE_TEXT = 1_000_000;

/** A list or object of a large file, whose `items` or `members` are built when they are first read. */
class Closed {
  // A copy such as `{ ...node }` must have the content and nothing else, so these are `#` fields and the getter is enumerable.
  readonly #build: () => unknown;
  readonly #mayHoldPolicy: boolean;
  #content: unknown;

  /** All nodes share one getter, because V8 gives an object with a getter of its own several times the memory. */
  private static readonly CONTENT = {
    enumerable: true,
    get(this: Closed): unknown {
      return (this.#content ??= this.#build());
    },
  };

  constructor(
    readonly kind: "array" | "object",
    readonly span: Span,
    mayHoldPolicy: boolean,
    build: () => Node[] | Member[],
  ) {
    this.#build = build;
    this.#mayHoldPolicy = mayHoldPolicy;
    Object.defineProperty(this, kind === "array" ? "items" : "members", Closed.CONTENT);
  }

  get isPolicyFree(): boolean {
    return !this.#mayHoldPolicy;
  }
}

/** Whether `node` is a part of a large file whose text shows that no policy is in it. A search would open it for nothing. */
export function isPolicyFree(node: Node): boolean {
  return node instanceof Closed && node.isPolicyFree;
}

/** Builds the tree of text that `JSON.parse` has accepted. With no checks, it is several times faster than `parseJsonIn`. */
class Builder {
  /** False once a placeholder is met, or a number that prints as other text, as `1e9` does. */
  isAsWritten = true;
  private at = 0;
  private readonly text: string;

  constructor(
    private readonly source: Source,
    private readonly outline?: ReadonlyMap<number, Stretch>,
  ) {
    this.text = source.text;
  }

  value(depth: number): Node {
    const first = this.next();
    if (first === '"') return this.string();
    const start = this.at;
    if (first !== "{" && first !== "[") {
      LITERAL.lastIndex = start;
      const token = LITERAL.exec(this.text)?.[0] ?? "";
      this.at = start + token.length;
      const value = JSON.parse(token) as number | boolean | null;
      this.isAsWritten &&= String(value) === token;
      return { kind: "literal", value, span: this.spanFrom(start) };
    }
    if (depth >= MAX_DEPTH) throw nestedTooDeeply();
    const stretch = this.outline?.get(start);
    if (stretch) return this.closed(start, stretch, depth);
    return first === "["
      ? { kind: "array", items: this.items(start, depth), span: this.spanFrom(start) }
      : { kind: "object", members: this.members(start, depth), span: this.spanFrom(start) };
  }

  private items(start: number, depth: number): Node[] {
    const items: Node[] = [];
    this.at = start + 1;
    for (let next = this.next(); next !== "]"; next = this.next())
      items.push(next === '"' ? this.string() : this.value(depth + 1));
    this.at++;
    return items;
  }

  private members(start: number, depth: number): Member[] {
    const members: Member[] = [];
    this.at = start + 1;
    while (this.next() !== "}") members.push({ key: this.string(), value: this.value(depth + 1) });
    this.at++;
    return members;
  }

  private closed(start: number, { end, mayHoldPolicy }: Stretch, depth: number): Node {
    this.at = end;
    const kind = this.text[start] === "[" ? "array" : "object";
    const build = (): Node[] | Member[] => (kind === "array" ? this.items(start, depth) : this.members(start, depth));
    return new Closed(kind, this.spanFrom(start), mayHoldPolicy, build) as unknown as Node;
  }

  private spanFrom(start: number): Span {
    return { source: this.source, start, end: this.at };
  }

  /** Skips white space, commas and colons, and returns the first character of the next token. */
  private next(): string {
    const { text } = this;
    let { at } = this;
    for (let code = text.charCodeAt(at); code <= SPACE || code === COMMA || code === COLON;)
      code = text.charCodeAt(++at);
    this.at = at;
    return text.charAt(at);
  }

  private string(): StringNode {
    const { text, at: start } = this;
    this.at = endOfString(text, start);
    const value = JSON.parse(text.slice(start, this.at)) as string;
    const node = stringNode(maskPlaceholders(plainText(value)), this.spanFrom(start));
    this.isAsWritten &&= isKnown(node);
    return node;
  }
}

/** The fast path for nearly every file. Undefined when the text is not valid JSON. */
function parseValidJson(source: Source): Node | undefined {
  const outline = source.text.length >= LARGE_TEXT ? outlineOf(source.text) : undefined;
  let data: unknown;
  try {
    data = JSON.parse(source.text);
  } catch {
    return undefined;
  }
  const builder = new Builder(source, outline);
  const root = builder.value(0);
  // With an outline, the builder has not seen the whole text.
  const isAsWritten = !outline && builder.isAsWritten && !NOT_PLAIN.test(source.text);
  if (isAsWritten && typeof data === "object" && data) markVerbatim(root, data);
  return root;
}

/** How to turn offsets and strings in JSON text into spans and nodes, since the text may be embedded in another file. */
export interface Embedding {
  place(offsets: Offsets): Span;
  string(value: string, offsets: Offsets): StringNode;
  /** Whether to accept missing and extra commas, which a template's loops and conditionals leave behind. */
  readonly forgivesCommas: boolean;
}

const FAULTS: Record<string, SyntaxCause["id"]> = {
  CommaExpected: "json-missing-comma",
  ColonExpected: "json-missing-colon",
  PropertyNameExpected: "json-missing-name",
  ValueExpected: "json-missing-value",
  CloseBraceExpected: "json-unclosed-object",
  CloseBracketExpected: "json-unclosed-list",
  EndOfFileExpected: "json-trailing-text",
  InvalidCommentToken: "json-comment",
  UnexpectedEndOfComment: "json-comment",
  UnexpectedEndOfString: "json-unclosed-string",
  InvalidCharacter: "json-control-character",
  InvalidEscapeCharacter: "json-bad-escape",
  InvalidUnicode: "json-bad-escape",
  InvalidNumberFormat: "json-bad-number",
  UnexpectedEndOfNumber: "json-bad-number",
};

function describeFault(
  text: string,
  name: string,
  span: Offsets,
): { cause: SyntaxCause; span: Offsets; isComma?: boolean } {
  const token = text.slice(span.start, span.end);
  const isAtEnd = span.start >= text.length;
  const wantsItem = name === "ValueExpected" || name === "PropertyNameExpected";
  let before = span.start;
  while (before > 0 && text.charAt(before - 1).trim() === "") before--;
  const previous = { start: Math.max(0, before - 1), end: before };
  if (isAtEnd) return { cause: { id: before === 0 ? "json-empty" : "json-unclosed-document" }, span: previous };
  if (wantsItem && /^[\]}]$/.test(token) && text[before - 1] === ",")
    return { cause: { id: "json-trailing-comma" }, span: previous, isComma: true };
  const cause = { id: FAULTS[name] ?? "json-unexpected", found: token.slice(0, 40) };
  return { cause, span, isComma: name === "CommaExpected" || (wantsItem && token === ",") };
}

interface OpenNode {
  readonly start: number;
  readonly items: Node[];
  readonly members: Member[];
  key?: StringNode | undefined;
}

export function parseJson(source: Source): Node {
  const place = ({ start, end }: Offsets): Span => ({ source, start, end });
  const string: Embedding["string"] = (value, offsets) =>
    stringNode(maskPlaceholders(plainText(value)), place(offsets));
  const tree = parseValidJson(source);
  if (tree) return tree;
  const embedding = { place, string, forgivesCommas: false };
  // Find the fault first, since a large file that was cut off would be built to its end for nothing.
  if (source.text.length >= LARGE_TEXT) visitJson(source.text, embedding, {});
  return parseJsonIn(source.text, embedding);
}

/** Calls `visitor` for each token of the text. Throws `SyntaxFault` at the first fault. */
function visitJson(text: string, embedding: Embedding, visitor: Jsonc.JSONVisitor): void {
  const jsonc = load("jsonc-parser") as typeof Jsonc;
  const onError: Jsonc.JSONVisitor["onError"] = (error, start, length) => {
    const token = { start, end: start + length };
    const { cause, span, isComma } = describeFault(text, jsonc.printParseErrorCode(error), token);
    if (!(isComma && embedding.forgivesCommas)) throw new SyntaxFault(cause, embedding.place(span));
  };
  jsonc.visit(text, { ...visitor, onError }, { disallowComments: true, allowTrailingComma: embedding.forgivesCommas });
}

export function parseJsonIn(text: string, embedding: Embedding): Node {
  const root: OpenNode = { start: 0, items: [], members: [] };
  const parents: OpenNode[] = [];
  let open = root;

  const add = (value: Node): void => {
    if (open.key) open.members.push({ key: open.key, value });
    else open.items.push(value);
  };
  const begin = (start: number): void => {
    if (parents.push(open) > MAX_DEPTH) throw nestedTooDeeply();
    open = { start, items: [], members: [] };
  };
  const finish = (kind: "array" | "object", end: number): void => {
    const { start, items, members } = open;
    const span = embedding.place({ start, end });
    open = parents.pop() ?? root;
    add(kind === "array" ? { kind, items, span } : { kind, members, span });
  };

  visitJson(text, embedding, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: (offset) => finish("object", offset + 1),
    onArrayEnd: (offset) => finish("array", offset + 1),
    onObjectProperty: (name, start, length) => {
      open.key = embedding.string(name, { start, end: start + length });
    },
    onLiteralValue: (value: string | number | boolean | null, start, length) => {
      const span = { start, end: start + length };
      if (typeof value === "string") add(embedding.string(value, span));
      else add({ kind: "literal", value, span: embedding.place(span) });
    },
  });
  const [document] = root.items;
  if (!document) throw new SyntaxFault({ id: "json-empty" }, embedding.place({ start: 0, end: 0 }));
  return document;
}
