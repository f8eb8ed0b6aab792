// Reads how a file is laid out (line ends, indentation, commas, comments), and edits lists and objects to match.
import { memoizeWeakly } from "../../support/collections.js";
import { lineSpan, positionOf, type Offsets, type Source } from "../../support/source.js";
import { THE_HELP, thenRetry } from "../reasons.js";
import { insertAt, Unfixable, type Edit } from "./edit.js";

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

  /** Where the line above the one that starts at `start` ends. One file may have line ends of two lengths. */
  endOfLineAbove(start: number): number {
    return start - (this.text.startsWith("\r\n", start - 2) ? 2 : 1);
  }

  /** The text from the start of the line up to `offset`. */
  before(offset: number): string {
    return this.text.slice(this.lineStart(offset), offset);
  }

  after(offset: number): string {
    return this.text.slice(offset, this.lineEnd(offset));
  }

  startsLine(offset: number): boolean {
    return this.before(offset).trim() === "";
  }

  /** The start of the line that holds `offset` or, if comment lines stand directly above, of the first of them. */
  startOfCommentsAbove(offset: number): number {
    const start = this.lineStart(offset);
    return start > 0 && /^\s*(#|\/\/)/.test(this.before(start - 1)) ? this.startOfCommentsAbove(start - 1) : start;
  }

  /** The indentation of the line that holds `offset`. The `-` of a YAML list item counts as a space. */
  indentAt(offset: number): string {
    return (/^[ \t]*(- +)*/.exec(this.before(offset))?.[0] ?? "").replaceAll("-", " ");
  }

  /** One level of indentation: how much further the line at `child` is indented than the line at `parent`. */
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

export interface Sequence {
  /** The whole list or object, including its brackets, if it has any. */
  readonly span: Offsets;
  readonly items: readonly Offsets[];
  /** JSON has commas between items, block YAML has none, and an HCL object may be written either way. */
  readonly commas: "between" | "never" | "as-written";
  /** One level of indentation. If set, a one-line list that grows too long is broken into one item per line. */
  readonly step?: string | undefined;
}

const MAX_INLINE_LENGTH = 100;
const COMMENT = /(#|\/\/).*|\/\*.*?\*\//g;

export function computed(): Unfixable {
  return new Unfixable(
    "that part of the statement is computed or conditional, so it cannot be edited in place",
    `Edit the expression that makes it, as ${THE_HELP} says`,
  );
}

function checkPlain({ text }: Layout, { span, items }: Sequence): void {
  const ends = [span.start, ...items.map(({ end }) => end)];
  const starts = [...items.map(({ start }) => start), span.end];
  const isPlain = ends.every(
    (end, index) =>
      end <= (starts[index] ?? 0) && /^[\s,[\]{}-]*$/.test(text.slice(end, starts[index]).replace(COMMENT, "")),
  );
  if (!isPlain || items.length === 0) throw computed();
}

function isOnePerLine(layout: Layout, { items }: Sequence): boolean {
  return items.every(
    ({ start, end }) =>
      /^[\s-]*$/.test(layout.before(start)) && /^\s*,?\s*$/.test(layout.after(end).replace(COMMENT, "")),
  );
}

function editLines(
  layout: Layout,
  sequence: Sequence,
  kept: readonly Offsets[],
  added: readonly string[],
  last: Offsets,
): Edit[] {
  const { items, commas } = sequence;
  const commaAfter = ({ end }: Offsets): number => /^\s*,/.exec(layout.after(end))?.[0].length ?? 0;
  const hasTrailing = commaAfter(last) > 0;
  const hasCommas = commas === "between" || items.some((item) => commaAfter(item) > 0);
  const comma = (isLast: boolean): string => (hasCommas && (!isLast || hasTrailing) ? "," : "");
  const prefix =
    commas === "never" && !/^\s*-/.test(layout.text.slice(sequence.span.start, sequence.span.start + 1))
      ? layout.indentAt(last.start)
      : layout.before(last.start);
  const edits = items.flatMap((item): Edit[] => {
    if (kept.includes(item)) {
      const text = comma(added.length === 0 && item === kept.at(-1));
      return [{ span: { start: item.end, end: item.end + commaAfter(item) }, text }];
    }
    // Removing an item also removes the comment lines directly above the item.
    const start = layout.endOfLineAbove(layout.startOfCommentsAbove(item.start));
    return [{ span: { start, end: layout.lineEnd(item.end) }, text: "" }];
  });
  const lines = added.map((text, index) => layout.newline + prefix + text + comma(index === added.length - 1));
  return [...edits, insertAt(layout.lineEnd(last.end), lines.join(""))];
}

/** Removes the items that fail `keep` and appends `added`, preserving the layout and the other items' comments. */
export function editSequence(
  layout: Layout,
  sequence: Sequence,
  keep: (item: Offsets) => boolean,
  added: readonly string[],
): Edit[] {
  const { items } = sequence;
  const kept = items.filter(keep);
  if (kept.length === items.length && added.length === 0) return [];
  checkPlain(layout, sequence);
  const [first = sequence.span, second] = items;
  const last = items.at(-1) ?? first;
  if (isOnePerLine(layout, sequence)) return editLines(layout, sequence, kept, added, last);
  const isSpaced = (): boolean => /[:=] /.test(layout.before(last.end).slice(-400));
  const gap = second ? layout.text.slice(first.end, second.start) : isSpaced() ? ", " : ",";
  const separator = /^\s*,\s*$/.test(gap) ? gap : ", ";

  if (items.some((item, index) => /[#/]/.test(layout.text.slice(item.end, items[index + 1]?.start ?? item.end))))
    throw new Unfixable("a comment inside the list would be lost", thenRetry("Move the comment above the list"));
  const texts = [...kept.map(({ start, end }) => layout.text.slice(start, end)), ...added];
  const { span, step } = sequence;
  const isTooLong = added.length > 0 && texts.join(separator).length > MAX_INLINE_LENGTH;
  if (step && isTooLong && !layout.text.slice(span.start, span.end).includes("\n")) {
    const lineBreak = layout.newline + layout.indentAt(span.start);
    return [{ span, text: `[${texts.map((text) => lineBreak + step + text).join(",")}${lineBreak}]` }];
  }
  if (kept.length === items.length) return [insertAt(last.end, added.map((text) => separator + text).join(""))];
  return [{ span: { start: first.start, end: last.end }, text: texts.join(separator) }];
}
