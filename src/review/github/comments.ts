import type { Finding } from "../../../rules/finding.js";
import type { InlineComment } from "./client.js";

export interface Lines {
  readonly first: number;
  readonly last: number;
}

/** Supplies the text of a posted review. This file decides what is posted where, and `src/reporters` decides the wording. */
export interface ReviewWriter {
  readonly hasNews: boolean;
  isShown(finding: Finding): boolean;
  /** The review's main text. `inline` are the findings that have their own inline comment, and so are only listed. */
  summary(inline: ReadonlySet<Finding>, maxLength: number): string;
  /** An inline comment and the lines it covers. A fix that fits within `hunk` is a GitHub suggestion, and sets the lines. */
  comment(finding: Finding, hunk: Lines): Lines & { readonly body: string };
  /** A comment's text without a suggestion, for updating a posted comment, whose lines cannot be changed. */
  plainComment(finding: Finding): string;
  fixed(original: string, commit: string): string;
}

export const MAX_BODY_LENGTH = 65_000;
/** Hidden markers identify our posts on later runs. They count only at the start of a body, where no policy text can be. */
export const SUMMARY_MARKER = "<!-- policy-lint:summary -->";
const COMMENT_MARKER = /^<!-- policy-lint:(finding|fixed) (\w+) -->\s*/;

export function readMarker(body: string | null): { fingerprint: string; isFixed: boolean } | undefined {
  const [, state, fingerprint] = COMMENT_MARKER.exec(body ?? "") ?? [];
  return fingerprint ? { fingerprint, isFixed: state === "fixed" } : undefined;
}

export function markedBody(fingerprint: string, body: string): string {
  return `<!-- policy-lint:finding ${fingerprint} -->\n\n${body}`;
}

export function fixedBody(fingerprint: string, body: string, commit: string, writer: ReviewWriter): string {
  return `<!-- policy-lint:fixed ${fingerprint} -->\n\n${writer.fixed(body.replace(COMMENT_MARKER, ""), commit)}`;
}

/** The first and last line of each hunk of a unified diff, as line numbers in the new file. */
function hunksOf(patch: string): Lines[] {
  return [...patch.matchAll(/^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = "1"]) => ({
    first: Number(start),
    last: Number(start) + Number(count) - 1,
  }));
}

/** A finding's inline comment. Undefined if its line is not in the file's `patch`, since GitHub refuses comments there. */
export function inlineComment(
  finding: Finding,
  path: string,
  patch: string | undefined,
  writer: ReviewWriter,
): InlineComment | undefined {
  const { line } = finding.place;
  const hunk = hunksOf(patch ?? "").find(({ first, last }) => first <= line && line <= last);
  if (!hunk) return undefined;
  const { first, last, body } = writer.comment(finding, hunk);
  return { path, line: last, side: "RIGHT", ...(first < last && { start_line: first, start_side: "RIGHT" }), body };
}
