// How a file lays out its text, so that an edit can follow suit.
import { memoizeWeakly } from "../../support/collections.js";
import { lineSpan, positionOf, type Source } from "../../support/source.js";

const newlineOf = memoizeWeakly(({ text }: Source): string => /\r\n?|\n/.exec(text)?.[0] ?? "\n");

export class Layout {
  readonly text: string;
  readonly newline: string;

  constructor(private readonly source: Source) {
    this.text = source.text;
    this.newline = newlineOf(source);
  }

  lineStart(offset: number): number {
    return lineSpan(this.source, positionOf(this.source, offset).line).start;
  }

  lineEnd(offset: number): number {
    return lineSpan(this.source, positionOf(this.source, offset).line).end;
  }

  /** What stands on the line before this offset. */
  before(offset: number): string {
    return this.text.slice(this.lineStart(offset), offset);
  }

  after(offset: number): string {
    return this.text.slice(offset, this.lineEnd(offset));
  }

  startsLine(offset: number): boolean {
    return this.before(offset).trim() === "";
  }

  /** The start of this line, or of the comment lines directly above it. */
  startOfCommentsAbove(offset: number): number {
    const start = this.lineStart(offset);
    return start > 0 && /^\s*(#|\/\/)/.test(this.before(start - 1)) ? this.startOfCommentsAbove(start - 1) : start;
  }

  /** The line's indentation. A YAML item's dash counts as part of it. */
  indentAt(offset: number): string {
    return (/^[ \t]*(- +)*/.exec(this.before(offset))?.[0] ?? "").replaceAll("-", " ");
  }

  /** One level of indentation: what a child's line has more than its parent's. */
  step(parent: number, child: number): string {
    return this.indentAt(child).slice(this.indentAt(parent).length) || "  ";
  }
}

const ASSIGNMENT = /^(\s*(?:[\w-]+|"[^"]*")) +(=(?![=>]) .*)$/s;

function opensBrackets(line: string): boolean {
  const bare = line.replace(/"(?:\\.|[^"\\])*"|(#|\/\/).*/g, "");
  return bare.replace(/[^([{]/g, "").length > bare.replace(/[^)\]}]/g, "").length;
}

/** Lines up `=` on consecutive one-line attributes, as `terraform fmt` does. */
export function alignAssignments(text: string): string {
  const lines = text.split("\n");
  const names = lines.map((line) => (opensBrackets(line) ? undefined : ASSIGNMENT.exec(line)?.[1]));
  const widthAround = (index: number, direction: 1 | -1): number => {
    const name = names[index];
    return name === undefined ? 0 : Math.max(name.length, widthAround(index + direction, direction));
  };
  return lines
    .map((line, index) =>
      line.replace(
        ASSIGNMENT,
        (_, name: string, rest: string) =>
          `${name.padEnd(Math.max(widthAround(index, 1), widthAround(index, -1)))} ${rest}`,
      ),
    )
    .join("\n");
}
