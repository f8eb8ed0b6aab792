// Strict JSON to a tree with positions. Duplicate keys are kept, for `policy-grammar` to report.
import type * as Jsonc from "jsonc-parser";
import { maskPlaceholders, plainText } from "../policy/text.js";
import { stringNode, type Member, type Node, type StringNode } from "../policy/tree.js";
import { MAX_DEPTH, nestedTooDeeply } from "../support/errors.js";
import { load } from "../support/package.js";
import { code } from "../support/phrases.js";
import type { Span } from "../support/source.js";
import { SyntaxFault } from "./reading.js";
import { parseValidJson } from "./valid-json.js";

/** How JSON that lives inside something else differs from a file of it. */
export interface Embedding {
  place(span: Span): Span;
  string(value: string, span: Span): StringNode;
  /** A template's loops and conditionals leave commas that cannot be judged. */
  readonly forgivesCommas: boolean;
}

const IN_A_FILE: Embedding = {
  place: (span) => span,
  string: (value, span) => stringNode(maskPlaceholders(plainText(value)), span),
  forgivesCommas: false,
};

const FAULTS: Record<string, string> = {
  CommaExpected: "a comma is missing before this",
  ColonExpected: "a colon is missing before this",
  PropertyNameExpected: "a name in double quotes belongs here",
  ValueExpected: "a value belongs here",
  CloseBraceExpected: "a closing `}` is missing",
  CloseBracketExpected: "a closing `]` is missing",
  EndOfFileExpected: "there is more text after the end of the document",
  InvalidCommentToken: "JSON has no comments",
  UnexpectedEndOfComment: "JSON has no comments",
  UnexpectedEndOfString: "this string is never closed",
  InvalidCharacter: "this string holds a control character",
  InvalidEscapeCharacter: "this string holds a bad escape",
  InvalidUnicode: "this string holds a bad escape",
  InvalidNumberFormat: "this is not a number",
  UnexpectedEndOfNumber: "this is not a number",
};

function describeFault(text: string, name: string, span: Span): { cause: string; span: Span; isComma: boolean } {
  const token = text.slice(span.start, span.end);
  const isAtEnd = span.start >= text.length;
  const wantsItem = name === "ValueExpected" || name === "PropertyNameExpected";
  let before = span.start;
  while (before > 0 && text.charAt(before - 1).trim() === "") before--;
  const previous = { start: Math.max(0, before - 1), end: before };
  if (isAtEnd)
    return {
      cause: before === 0 ? "the document is empty" : "the document ends before it is closed",
      span: previous,
      isComma: false,
    };
  if (wantsItem && /^[\]}]$/.test(token) && text[before - 1] === ",") {
    return { cause: "no comma may follow the last item", span: previous, isComma: true };
  }
  const cause = FAULTS[name] ?? `${code(token.slice(0, 40))} is unexpected; strings need straight double quotes`;
  return { cause, span, isComma: name === "CommaExpected" || (wantsItem && token === ",") };
}

interface OpenNode {
  readonly start: number;
  readonly items: Node[];
  readonly members: Member[];
  key?: StringNode | undefined;
}

export function parseJson(text: string, embedding = IN_A_FILE): Node {
  const valid = embedding === IN_A_FILE ? parseValidJson(text) : undefined;
  if (valid) return valid;
  const jsonc = load("jsonc-parser") as typeof Jsonc;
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

  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: (offset) => finish("object", offset + 1),
    onArrayEnd: (offset) => finish("array", offset + 1),
    onObjectProperty: (name, start, length) => {
      open.key = embedding.string(name, { start, end: start + length });
    },
    onLiteralValue: (value: string | number | boolean | null, start, length) => {
      const span = { start, end: start + length };
      add(
        typeof value === "string"
          ? embedding.string(value, span)
          : { kind: "literal", value, span: embedding.place(span) },
      );
    },
    onError: (error, start, length) => {
      const { cause, span, isComma } = describeFault(text, jsonc.printParseErrorCode(error), {
        start,
        end: start + length,
      });
      if (!(isComma && embedding.forgivesCommas))
        throw new SyntaxFault(`Invalid JSON: ${cause}.`, embedding.place(span));
    },
  };
  jsonc.visit(text, visitor, { disallowComments: true, allowTrailingComma: embedding.forgivesCommas });
  const [document] = root.items;
  if (!document) throw new SyntaxFault("Invalid JSON: the document is empty.", embedding.place({ start: 0, end: 0 }));
  return document;
}
