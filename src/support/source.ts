// Source files and positions in them: offsets, spans, lines and columns.
import { memoizeWeakly } from "./collections.js";

/** A file's decoded text, without its byte order mark. */
export interface Source {
  readonly path: string;
  readonly text: string;
  /** True for a file of a downloaded Terraform module. Its `path` is only a label, and no report may point into it. */
  readonly isDownloaded?: boolean;
}

/** Offsets into a source's text; the end is exclusive. */
export interface Offsets {
  readonly start: number;
  readonly end: number;
}

export interface Span extends Offsets {
  readonly source: Source;
}

export function wholeOf(source: Source): Span {
  return { source, start: 0, end: source.text.length };
}

export function textAt({ source, start, end }: Span): string {
  return source.text.slice(start, end);
}

/** Turns each lone `\r` into `\n`, for parsers that do not treat `\r` as a line break. Offsets do not change. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r(?!\n)/g, "\n");
}

export function firstCharacterOf({ source, start }: Span): Span {
  return { source, start, end: start + 1 };
}

/** Lines and columns count from 1, in UTF-16 units; the end is exclusive. */
export interface Range {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export function contains(outer: Offsets, inner: Offsets): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

const lineStarts = memoizeWeakly(({ text }: Source): number[] => {
  const starts = [0];
  const fed = withLineFeeds(text);
  for (let at = fed.indexOf("\n"); at >= 0; at = fed.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
});

/** The line (counted from 1) that holds `offset`, given where each line starts. */
function lineAt(starts: readonly number[], offset: number): number {
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low + 1;
}

export function positionOf(source: Source, offset: number): { line: number; column: number } {
  const starts = lineStarts(source);
  const line = lineAt(starts, offset);
  return { line, column: offset - (starts[line - 1] ?? 0) + 1 };
}

export function lineCount(source: Source): number {
  return lineStarts(source).length;
}

/** The start and end offsets of a line (counted from 1), without its line break. */
export function lineSpan(source: Source, line: number): Offsets {
  const starts = lineStarts(source);
  const start = starts[line - 1] ?? source.text.length;
  const next = starts[line];
  if (next === undefined) return { start, end: source.text.length };
  return { start, end: next - (next - 2 >= start && source.text.startsWith("\r\n", next - 2) ? 2 : 1) };
}

export function lineText(source: Source, line: number): string {
  const { start, end } = lineSpan(source, line);
  return source.text.slice(start, end);
}

/** A span's offsets, lines and columns, as plain data that does not keep the file's text in memory. */
export type Extent = Range & Offsets;

export interface Place extends Extent {
  readonly file: string;
}

export function extentOf({ source, start, end }: Span): Extent {
  const starts = lineStarts(source);
  const line = lineAt(starts, start);
  const endLine = start <= end && end < (starts[line] ?? Infinity) ? line : lineAt(starts, end);
  const column = start - (starts[line - 1] ?? 0) + 1;
  return { start, end, line, column, endLine, endColumn: end - (starts[endLine - 1] ?? 0) + 1 };
}

export function placeOf(span: Span): Place {
  return { file: span.source.path, ...extentOf(span) };
}

export function formatPlace({ file, line, column }: Place): string {
  return `${file}:${line}:${column}`;
}
