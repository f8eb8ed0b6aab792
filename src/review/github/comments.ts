// A finding as an inline comment, where GitHub allows one.
import type { Finding } from "../../../rules/finding.js";
import type { InlineComment } from "./client.js";

export interface Lines {
  readonly first: number;
  readonly last: number;
}

/** The words of a posted review. This folder decides what is posted where, and a reporter how it reads. */
export interface ReviewWriter {
  readonly hasNews: boolean;
  isShown(finding: Finding): boolean;
  /** `inline` are the findings that have a comment of their own. */
  summary(inline: ReadonlySet<Finding>, maxLength: number): string;
  /** With an edit that stays within `hunk` as a suggestion, which then decides the comment's lines. */
  comment(finding: Finding, hunk: Lines): Lines & { readonly body: string };
  /** For a comment whose lines are settled already. */
  plainComment(finding: Finding): string;
  fixed(original: string, commit: string): string;
}

export const MAX_BODY_LENGTH = 65_000;
/** Markers count only at the very start of a body, where no text from a policy can be. */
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

/** The first and last line of each hunk, in the new file. */
function hunksOf(patch: string): Lines[] {
  return [...patch.matchAll(/^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = "1"]) => ({
    first: Number(start),
    last: Number(start) + Number(count) - 1,
  }));
}

/** Undefined when the finding's line is not in the diff. A file without a `patch` has no such lines. */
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
