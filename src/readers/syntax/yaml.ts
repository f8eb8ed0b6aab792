// Parses YAML into the same tree as JSON. CloudFormation's short tags become their long forms: `!Sub` becomes `Fn::Sub`.
import {
  Composer,
  CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  type Pair,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { maskPlaceholders, plainText } from "../../policy/text.js";
import { sizeOf } from "../../policy/copies.js";
import { itemsOf, membersOf, stringNode, visit, type Member, type Node } from "../../policy/tree.js";
import { uniqueBy } from "../../support/collections.js";
import { InputError, MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import { contains, textAt, withLineFeeds, type Offsets, type Source, type Span } from "../../support/source.js";
import { LIMITS, pastLimit } from "../budget.js";
import { IGNORE_MARKER } from "../reader.js";
import { attempt, SyntaxFault } from "./fault.js";
import { stretchesOf } from "./segments.js";

interface Reindented {
  readonly text: string;
  /** Converts an offset in the reindented `text` to the offset in the original file. */
  readonly original: (offset: number) => number;
}

const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'/y;
/** Matches what comes before a YAML value on its line: indentation, dashes, a key, tags and anchors. */
const LEAD = /( *(?:- +)*)((?:"[^"\n]*"|'[^'\n]*'|[^\s"'[{#][^\n]*?)[ \t]*:(?:[ \t]+|(?=\r?\n)))?(?:[!&]\S*[ \t]*)*/y;

function endOfQuoted(text: string, start: number): number | undefined {
  QUOTED.lastIndex = start;
  return QUOTED.test(text) ? QUOTED.lastIndex : undefined;
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

function endOfBracketed(text: string, start: number): number | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const [before, char] = [text.charAt(at - 1), text.charAt(at)];
    if (char === "[" || char === "{") depth++;
    else if ((char === "]" || char === "}") && --depth === 0) return at + 1;
    else if (char === "#" && before.trim() === "") at = endOfLine(text, at);
    else if ((char === '"' || char === "'") && /[\s[{,:]/.test(before)) at = (endOfQuoted(text, at) ?? text.length) - 1;
  }
  return undefined;
}

/** The lines of a quoted or bracketed value that are not indented past its key, and how many spaces each line lacks. */
function shortLines(text: string, start: number, end: number, indent: number): [offset: number, spaces: number][] {
  return [...text.slice(start, end).matchAll(/\n( *)/g)].flatMap(({ index, 1: own = "" }) =>
    own.length > indent ? [] : [[start + index + 1, indent + 1 - own.length]],
  );
}

/**
 * CloudFormation, Ansible and Kubernetes parse as libyaml does, which ignores indentation between quotes or brackets. This
 * adds the spaces that a strict parser needs (undefined if it needs none). `firstEnd` is where the first reindented value ends.
 */
function reindent(text: string): (Reindented & { firstEnd: number }) | undefined {
  const insertions: [offset: number, spaces: number][] = [];
  let firstEnd: number | undefined;
  /** `parent` is the indentation of the nearest key or dash. `isInText` says whether deeper lines continue its string value. */
  let [parent, isInText] = [-1, false];
  for (let at = 0; at < text.length; at = endOfLine(text, at) + 1) {
    const line = text.slice(at, endOfLine(text, at));
    const indent = line.search(/\S/);
    if (indent < 0 || line[indent] === "#" || (isInText && indent > parent)) continue;
    LEAD.lastIndex = at;
    const [lead = "", dashes = "", key] = LEAD.exec(text) ?? [];
    if (key !== undefined) parent = dashes.length;
    else if (dashes.includes("-")) parent = dashes.lastIndexOf("-");
    at += lead.length;
    const first = text.charAt(at);
    isInText = /[^\s#"'[{]/.test(first) && !/^-(--)?\s*$/.test(line.trim());
    if (!/["'[{]/.test(first)) continue;
    const end = /["']/.test(first) ? endOfQuoted(text, at) : endOfBracketed(text, at);
    if (end === undefined) break;
    for (const insertion of shortLines(text, at, end, parent)) insertions.push(insertion);
    if (insertions.length > 0) firstEnd ??= end;
    at = end;
  }
  return firstEnd === undefined ? undefined : { ...withSpaces(text, insertions), firstEnd };
}

function withSpaces(text: string, insertions: readonly [offset: number, spaces: number][]): Reindented {
  const pieces = insertions.map(([offset, spaces], index) => {
    return text.slice(insertions[index - 1]?.[0] ?? 0, offset) + " ".repeat(spaces);
  });
  const padded = pieces.join("") + text.slice(insertions.at(-1)?.[0]);
  const originals = new Uint32Array(padded.length + 1);
  let [from, to] = [0, 0];
  for (const [offset, spaces] of [...insertions, [text.length + 1, 0] as const]) {
    while (from < offset) originals[to++] = from++;
    originals.fill(offset, to, (to += spaces));
  }
  return { text: padded, original: (offset) => originals[offset] ?? text.length };
}

/** How many nodes YAML aliases (`*name`) may add to a file. Nested aliases can otherwise expand exponentially. */
const ALIAS_ALLOWANCE = 100_000;

/** A YAML anchor (`&name`). `span` covers the anchored value, and `isAliased` says whether any `*name` refers to it. */
export interface Anchor {
  readonly name: string;
  readonly span: Span;
  isAliased: boolean;
}

class Converter {
  readonly defined: Anchor[] = [];
  private readonly anchors = new Map<string, { node: Node; height: number; definition: Anchor }>();
  private aliased = 0;
  private deepest = 0;

  private readonly text: string;

  constructor(
    private readonly source: Source,
    private readonly parsed: Reindented,
    private readonly merges: boolean,
  ) {
    this.text = source.text;
  }

  convert(node: ParsedNode | null, depth: number, fallback: Span): Node {
    this.noteDepth(depth);
    if (!node) return { kind: "literal", value: null, span: fallback };
    const span = this.trimmed(this.parsed.original(node.range[0]), this.parsed.original(node.range[1]));
    if (isAlias(node)) return this.alias(node.source, span, depth);
    const outerDeepest = this.deepest;
    this.deepest = depth;
    const value = this.tagged(node.tag, this.untagged(node, span, depth));
    if (node.anchor) {
      const definition = { name: node.anchor, span: value.span, isAliased: false };
      this.defined.push(definition);
      this.anchors.set(node.anchor, { node: value, height: this.deepest - depth, definition });
    }
    this.noteDepth(outerDeepest);
    return value;
  }

  private noteDepth(depth: number): void {
    if (depth > MAX_DEPTH) throw nestedTooDeeply();
    this.deepest = Math.max(this.deepest, depth);
  }

  private trimmed(start: number, end: number): Span {
    while (end > start && this.text.charAt(end - 1).trim() === "") end--;
    return { source: this.source, start, end };
  }

  private alias(name: string, span: Span, depth: number): Node {
    const anchor = this.anchors.get(name);
    if (!anchor) throw new SyntaxFault({ id: "yaml-unknown-anchor", found: name }, span);
    anchor.definition.isAliased = true;
    this.noteDepth(depth + anchor.height);
    this.aliased += sizeOf(anchor.node);
    if (this.aliased > ALIAS_ALLOWANCE) throw new InputError("its YAML aliases expand to too much");
    return { ...anchor.node, isIndirect: true };
  }

  private untagged(node: Scalar.Parsed | YAMLMap.Parsed | YAMLSeq.Parsed, span: Span, depth: number): Node {
    if (isScalar(node)) {
      const { value } = node;
      if (typeof value === "boolean" || value === null) return { kind: "literal", value, span };
      // Keep a number as the text that was written, as CloudFormation does, so that an account id keeps its leading zeros.
      return stringNode(maskPlaceholders(plainText(typeof value === "string" ? value : node.source)), span);
    }
    const written = textAt(span);
    if (isMap(node) && /^\{\{[^{}]*\}\}$/.test(written)) return stringNode(maskPlaceholders(plainText(written)), span);
    // The `yaml` package's range for a block list or map includes trailing comments, so end the span at the last value.
    const upTo = (last: Node | undefined): Span =>
      node.flow || !last || last.isIndirect ? span : { ...span, end: last.span.end };
    if (isSeq(node)) {
      const items = node.items.map((item) => this.convert(item, depth + 1, span));
      return { kind: "array", items, span: upTo(items.at(-1)) };
    }
    const members = node.items.map((pair) => this.member(pair, depth + 1, span));
    return { kind: "object", members: this.merges ? merged(members) : members, span: upTo(members.at(-1)?.value) };
  }

  private member(pair: Pair<ParsedNode, ParsedNode | null>, depth: number, parent: Span): Member {
    const name = this.convert(pair.key, depth, parent);
    const key: Member["key"] = name.kind === "string" ? name : stringNode(textAt(name.span), name.span);
    return { key, value: this.convert(pair.value, depth, key.span) };
  }

  private tagged(tag: string | undefined, value: Node): Node {
    if (!tag || !/^!\w/.test(tag)) return value;
    const start = Math.max(0, this.text.lastIndexOf(tag, value.span.start));
    const span = { source: this.source, start, end: start + tag.length };
    const key = stringNode(tag === "!Ref" ? "Ref" : `Fn::${tag.slice(1)}`, span);
    return { kind: "object", members: [{ key, value }], span: { ...span, end: Math.max(span.end, value.span.end) } };
  }
}

/** Applies YAML's merge keys: `<<: *base` adds each member of `base` that the map does not have itself. */
function merged(members: Member[]): Member[] {
  const own = members.filter(({ key }) => key.written !== "<<");
  if (own.length === members.length) return members;
  const inherited = members.flatMap(({ key, value }) =>
    key.written === "<<" ? itemsOf(value).flatMap(membersOf) : [],
  );
  const names = new Set(own.map(({ key }) => key.written));
  const added = uniqueBy(inherited, ({ key }) => key.written).filter(({ key }) => !names.has(key.written));
  return [...added.map(({ key, value }) => ({ key, value: { ...value, isIndirect: true } })), ...own];
}

interface Parsed {
  readonly documents: Node[];
  readonly anchors: readonly Anchor[];
}

/** Counting tokens takes a tenth of the time of parsing them, and no memory. */
function checkTokenCount(text: string): void {
  if (text.length <= LIMITS.yamlTokens) return;
  let count = 0;
  for (const token of new Lexer().lex(text))
    if (token !== CST.SCALAR && ++count > LIMITS.yamlTokens) throw pastLimit(LIMITS.yamlTokens, "YAML tokens");
}

/** Yields the syntax of one document at a time, and stops as soon as it is far too deep. `Converter` applies the exact limit. */
function* syntaxOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const token of new Lexer().lex(text)) {
    yield* parser.next(token);
    if (parser.stack.length > 2 * MAX_DEPTH) throw nestedTooDeeply();
  }
  yield* parser.end();
}

function parse(source: Source, parsed: Reindented, merges: boolean): Parsed {
  const converter = new Converter(source, parsed, merges);
  const options = { schema: "core", uniqueKeys: false, prettyErrors: false, logLevel: "silent" } as const;
  const documents = Array.from(new Composer(options).compose(syntaxOf(parsed.text)), (document) => {
    if (document.errors.some((error) => error.code === "RESOURCE_EXHAUSTION")) throw nestedTooDeeply();
    const error = document.errors.find(({ message }) => !message.startsWith("Comments must be separated"));
    if (!error) return converter.convert(document.contents, 0, { source, start: 0, end: 0 });
    const [start = 0, end = 0] = error.pos.map((offset) => Math.min(parsed.original(offset), source.text.length));
    throw new SyntaxFault({ id: "yaml-invalid", found: error.message.split("\n")[0] }, { source, start, end });
  });
  return { documents, anchors: converter.defined };
}

function parseLeniently(source: Source, merges = true): Parsed {
  const text = withLineFeeds(source.text);
  checkTokenCount(text);
  const strict = attempt(() => parse(source, { text, original: (offset) => offset }, merges));
  if (!(strict instanceof SyntaxFault)) return strict;
  const repaired = reindent(text);
  const loose = repaired && attempt(() => parse(source, repaired, merges));
  if (loose && !(loose instanceof SyntaxFault)) return loose;
  // The text parses neither as written (`strict`) nor reindented (`loose`). Report the error in the text as written,
  // unless the other error lies on a line after the first reindented value: then indentation was not the real fault.
  throw loose && loose.span.start > text.indexOf("\n", repaired.firstEnd) ? loose : strict;
}

/** Parses a YAML file into one tree for each of its `---` documents. Throws `SyntaxFault` if the file is not valid. */
export function parseYaml(source: Source, { merges = true } = {}): Node[] {
  return parseLeniently(source, merges).documents;
}

export function findAnchors(source: Source): readonly Anchor[] {
  return parseLeniently(source).anchors;
}

/** Finds the `# policy-lint-ignore` comments, leaving out text inside a string that only looks like such a comment. */
export function findComments(source: Source, documents: readonly Node[]): Span[] {
  const { text } = source;
  if (!text.includes(IGNORE_MARKER)) return [];
  const strings: Offsets[] = [];
  for (const document of documents) {
    visit(document, ({ kind, span }) => {
      // A comment may follow the `|` or `>` that opens a block string, so that first line does not count as string text.
      const header = /^[|>].*/.exec(text.slice(span.start, span.end))?.[0] ?? "";
      if (kind === "string") strings.push({ start: span.start + header.length, end: span.end });
    });
  }
  return stretchesOf(text, new RegExp(`(?<!\\S)#[ \\t]*${IGNORE_MARKER}.*`, "g"))
    .filter(({ start }) => !strings.some((string) => contains(string, { start, end: start + 1 })))
    .map((offsets) => ({ source, ...offsets }));
}
