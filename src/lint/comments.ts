// `# policy-lint-ignore RULE: reason`, and the text that such a comment is about.
import { IGNORE_MARKER } from "../readers/reader.js";
import {
  lineCount,
  lineSpan,
  lineText,
  positionOf,
  textAt,
  type Offsets,
  type Source,
  type Span,
} from "../support/source.js";

export interface IgnoreComment {
  readonly span: Span;
  readonly rules: readonly string[];
  readonly reason: string;
  /** Its own line, or else the next, with whatever is indented under that. */
  readonly scope: Offsets;
  readonly firstLine: Offsets;
}

const DIRECTIVE = new RegExp(`^(?:#|//|/\\*)\\s*${IGNORE_MARKER}(?![\\w-])([^:]*)(?::(.*))?$`, "s");

function isBlank(line: string): boolean {
  return /^\s*(#|\/\/|\/\*|$)/.test(line);
}

function scopeFrom(source: Source, start: number): Pick<IgnoreComment, "scope" | "firstLine"> {
  let first = start;
  while (first < lineCount(source) && isBlank(lineText(source, first))) first++;
  const indent = lineText(source, first).search(/\S/);
  let last = first;
  for (let line = first + 1; line <= lineCount(source); line++) {
    const text = lineText(source, line);
    if (isBlank(text)) continue;
    if (text.search(/\S/) <= indent) break;
    last = line;
  }
  const firstLine = lineSpan(source, first);
  return { firstLine, scope: { start: firstLine.start, end: lineSpan(source, last).end } };
}

export function parseComments(spans: readonly Span[]): IgnoreComment[] {
  return spans.flatMap((span) => {
    const match = DIRECTIVE.exec(textAt(span).replace(/\*\/$/, ""));
    if (!match) return [];
    const [, rules = "", reason = ""] = match;
    return [
      {
        span,
        rules: rules.split(",").map((rule) => rule.trim()),
        reason: reason.trim(),
        ...scopeFrom(span.source, positionOf(span.source, span.start).line),
      },
    ];
  });
}
