// Parses HCL's template language: quoted strings, heredocs and template files.
import type { Span } from "../../../support/source.js";
import type { Expression, Loop, TemplatePart } from "./ast.js";
import type { Cursor } from "./cursor.js";

/** What templates need from the expression parser. It is an interface because that parser imports this file. */
export interface Expressions {
  expression(): Expression;
  loop(): Loop;
}

interface Delimiter {
  readonly isQuoted: boolean;
  readonly isAtEnd: () => boolean;
}

const QUOTED_TEXT = /(?:[^"\\$%\n]+|\$(?!\$?\{)|%(?!%?\{))+|[$%]/y;
const RAW_TEXT = /[^$%\n]+\n?|[$%\n]/y;
const ESCAPE = /\\([nrt"\\]|u[\da-fA-F]{4}|U00(0[\da-fA-F]|10)[\da-fA-F]{4})/y;
const SIMPLE_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

function unescape(escape: string): string {
  if (escape.length > 2) return String.fromCodePoint(parseInt(escape.slice(2), 16));
  return SIMPLE_ESCAPES[escape.charAt(1)] ?? escape.charAt(1);
}

type TextPart = Extract<TemplatePart, { kind: "text" }>;

function trimmed(part: TextPart, start: number, end = part.text.length): TextPart {
  const { text, span, place } = part;
  const isVerbatim = text.length === span.end - span.start;
  return {
    kind: "text",
    text: text.slice(start, end),
    span: isVerbatim ? { ...span, start: span.start + start, end: span.start + end } : span,
    place: place && ((index) => place(start + index)),
  };
}

/** Removes the smallest indentation of any line from every line, as a `<<-` heredoc does. */
function unindented(parts: readonly TemplatePart[], text: string): TemplatePart[] {
  const startsLine = ({ span }: TemplatePart): boolean => text[span.start - 1] === "\n";
  const indentOf = (part: TemplatePart): number[] => {
    const inner = part.kind === "if" ? [...part.then, ...part.otherwise] : part.kind === "for" ? part.body : [];
    const isBlank = part.kind === "text" && /^\s*\n$/.test(part.text);
    const own = part.kind === "text" ? part.text.search(/\S|$/) : 0;
    return [...(startsLine(part) && !isBlank ? [own] : []), ...inner.flatMap(indentOf)];
  };
  const indent = parts.flatMap(indentOf).reduce((least, each) => Math.min(least, each), Infinity);
  const strip = (part: TemplatePart): TemplatePart => {
    if (part.kind === "if") return { ...part, then: part.then.map(strip), otherwise: part.otherwise.map(strip) };
    if (part.kind === "for") return { ...part, body: part.body.map(strip) };
    return part.kind === "text" && indentOf(part).length > 0 ? trimmed(part, indent) : part;
  };
  return parts.map(strip);
}

class TemplateParser {
  /** The directive that ended the last run of parts: `else`, `endif` or `endfor`. */
  private closer: string | undefined;
  /** The offset just after the last `~}`, which strips the white space that follows it. */
  private stripsFrom = -1;

  constructor(
    private readonly cursor: Cursor,
    private readonly expressions: Expressions,
    private readonly delimiter: Delimiter,
  ) {}

  partsUntil(...closers: (string | undefined)[]): TemplatePart[] {
    const parts: TemplatePart[] = [];
    for (;;) {
      const last = parts.at(-1);
      if (last?.kind === "text" && /^[$%]\{~/.test(this.cursor.text.slice(this.cursor.at, this.cursor.at + 3)))
        parts[parts.length - 1] = trimmed(last, 0, last.text.trimEnd().length);
      const part = this.part();
      if (!part) break;
      parts.push(part);
    }
    if (closers.includes(this.closer)) return parts;
    return this.cursor.fail(
      this.closer
        ? { id: "hcl-stray-directive", found: this.closer }
        : { id: "hcl-unclosed-directive", found: closers.at(-1) },
    );
  }

  private part(): TemplatePart | undefined {
    const { cursor, delimiter } = this;
    const start = cursor.at;
    const isStripped = this.stripsFrom === start;
    this.closer = undefined;
    if (delimiter.isAtEnd()) return undefined;
    if (cursor.match(/\$\{~?/y)) {
      const expression = this.closed(() => this.expressions.expression());
      return { kind: "interpolation", expression, span: cursor.spanFrom(start) };
    }
    if (cursor.match(/%\{~?/y)) return cursor.nested(() => this.directive(start), true);
    const escape = delimiter.isQuoted ? cursor.match(ESCAPE) : undefined;
    const text =
      (escape && unescape(escape)) ??
      cursor.match(/\$\$\{|%%\{/y)?.slice(1) ??
      cursor.match(delimiter.isQuoted ? QUOTED_TEXT : RAW_TEXT);
    if (text === undefined)
      return cursor.fail({ id: cursor.text[start] === "\\" ? "hcl-bad-escape" : "hcl-unclosed-string" });
    const { embedded } = cursor;
    const place = embedded && ((index: number): Span => embedded.place(start + index));
    const part = { kind: "text", text, place, span: cursor.spanFrom(start, cursor.at) } as const;
    return isStripped ? trimmed(part, text.length - text.trimStart().length) : part;
  }

  private closed<T>(parse: () => T): T {
    return this.cursor.nested(() => {
      const result = parse();
      const closer = this.cursor.take(/~?\}/y) ?? this.cursor.unexpected({ token: "}" });
      if (closer === "~}") this.stripsFrom = this.cursor.at;
      return result;
    }, true);
  }

  private directive(start: number): TemplatePart | undefined {
    const { cursor, expressions } = this;
    if (cursor.takeKeyword("for")) {
      const loop = this.closed(() => expressions.loop());
      return { kind: "for", loop, body: this.partsUntil("endfor"), span: cursor.spanFrom(start) };
    }
    if (cursor.takeKeyword("if")) {
      const test = this.closed(() => expressions.expression());
      const then = this.partsUntil("else", "endif");
      const otherwise = this.closer === "else" ? this.partsUntil("endif") : [];
      return { kind: "if", test, then, otherwise, span: cursor.spanFrom(start) };
    }
    this.closer = this.closed(() => cursor.take(/else|endif|endfor/y) ?? cursor.unexpected("directive"));
    return undefined;
  }
}

function parseParts(cursor: Cursor, expressions: Expressions, delimiter: Delimiter): TemplatePart[] {
  return new TemplateParser(cursor, expressions, delimiter).partsUntil(undefined);
}

/** Parses a quoted string. The cursor must be just after the opening quote. */
export function quotedParts(cursor: Cursor, expressions: Expressions): TemplatePart[] {
  const parts = parseParts(cursor, expressions, { isQuoted: true, isAtEnd: () => cursor.text[cursor.at] === '"' });
  cursor.end = ++cursor.at;
  return parts;
}

/** Parses a heredoc. The cursor must be just after `<<` or `<<-`. */
export function heredocParts(cursor: Cursor, expressions: Expressions): TemplatePart[] {
  const start = cursor.at;
  const marker = cursor.expectIdentifier();
  if (!cursor.match(/\r?\n/y)) cursor.unexpected("new-line");
  const closing = new RegExp(`(?<=\\n)[ \\t]*${marker}(?=[ \\t]*\\r?(\\n|$))`, "y");
  const isAtEnd = (): boolean => {
    if (cursor.at >= cursor.text.length) cursor.fail({ id: "hcl-unclosed-heredoc" }, start);
    closing.lastIndex = cursor.at;
    return closing.test(cursor.text);
  };
  const parts = parseParts(cursor, expressions, { isQuoted: false, isAtEnd });
  cursor.match(closing);
  cursor.end = cursor.at;
  return cursor.text[start - 1] === "-" ? unindented(parts, cursor.text) : parts;
}

export function fileParts(cursor: Cursor, expressions: Expressions): TemplatePart[] {
  return parseParts(cursor, expressions, { isQuoted: false, isAtEnd: () => cursor.at >= cursor.text.length });
}
