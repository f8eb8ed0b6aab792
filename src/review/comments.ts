// A finding as an inline comment, where GitHub allows one.
import type { Detection } from "../lint/detection.js";
import { editBlock, findingBody } from "../reporters/markdown.js";
import { details, fenced } from "../reporters/markup.js";
import type { View } from "../reporters/view.js";
import { printable } from "../support/phrases.js";
import { lineText, positionOf } from "../support/source.js";
import type { InlineComment } from "./github.js";

export const MAX_BODY_LENGTH = 65_000;
const MAX_SUGGESTION_LENGTH = 20_000;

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

export function fixedBody(fingerprint: string, body: string, commit: string): string {
  const original = body.replace(COMMENT_MARKER, "").replace(/^(`{3,})suggestion$/m, "$1");
  return `<!-- policy-lint:fixed ${fingerprint} -->\n\n**Fixed:** no longer reported at ${commit.slice(0, 8)}.\n\n${details("The original comment", original)}`;
}

/** The first and last line of each hunk, in the new file. */
function hunksOf(patch: string): [number, number][] {
  return [...patch.matchAll(/^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = "1"]) => [
    Number(start),
    Number(start) + Number(count) - 1,
  ]);
}

/** The edit as one run of whole lines that takes in the finding's own. */
function suggestionOf(
  detection: Detection,
  line: number,
  view: View,
): { first: number; last: number; lines: string[] } | undefined {
  const replacements = view.editFor?.(detection) ?? [];
  const [head, tail] = [replacements[0], replacements.at(-1)];
  if (!head || !tail) return undefined;
  const [first, last] = [Math.min(line, head.line), Math.max(line, tail.line + tail.before.length - 1)];
  const lines = Array.from({ length: last - first + 1 }, (_, index) => lineText(detection.source, first + index));
  for (const { line: at, before, after } of replacements.toReversed())
    lines.splice(at - first, before.length, ...after);
  const isPlain = lines.map((text) => text.replaceAll("\t", " ")).every((text) => printable(text) === text);
  return isPlain && lines.join("\n").length <= MAX_SUGGESTION_LENGTH ? { first, last, lines } : undefined;
}

/** Undefined when the finding's line is not in the diff. A file without a `patch` has no such lines. */
export function inlineComment(
  detection: Detection,
  path: string,
  patch: string | undefined,
  view: View,
): InlineComment | undefined {
  const { line } = positionOf(detection.source, detection.span.start);
  const hunk = hunksOf(patch ?? "").find(([first, last]) => first <= line && line <= last);
  if (!hunk) return undefined;
  const suggestion = suggestionOf(detection, line, view);
  if (!suggestion || suggestion.first < hunk[0] || suggestion.last > hunk[1])
    return { path, line, side: "RIGHT", body: findingBody(detection, editBlock(detection, view)) };
  const { first, last, lines } = suggestion;
  return {
    path,
    line: last,
    side: "RIGHT",
    ...(first < last && { start_line: first, start_side: "RIGHT" }),
    body: findingBody(detection, fenced("suggestion", lines)),
  };
}
