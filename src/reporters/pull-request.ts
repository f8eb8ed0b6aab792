// Writes the text of a review that is posted on a pull request: its summary, comments and suggestions.
import type { Preview } from "../fix/preview.js";
import type { ReviewWriter } from "../review/github/post.js";
import type { Review } from "../review/review.js";
import { printable } from "../support/phrases.js";
import { lineText, type Source } from "../support/source.js";
import { groupByStatement } from "./causes.js";
import { findingsBody, patchFor, shownEdit } from "./findings/markdown.js";
import { details, fenced } from "./markup.js";
import { reviewAsMarkdown } from "./review/markdown.js";
import { hasNews } from "./review/parts.js";
import { isVisible, type FindingsView } from "./view.js";

const MAX_SUGGESTION_LENGTH = 20_000;

/** An edit of `source` as a GitHub suggestion: a range of whole lines that includes `line`. Undefined if it cannot be shown. */
function suggestionOf(
  { replacements }: Preview,
  source: Source,
  line: number,
): { first: number; last: number; lines: string[] } | undefined {
  const [head, tail] = [replacements[0], replacements.at(-1)];
  if (!head || !tail) return undefined;
  const [first, last] = [Math.min(line, head.line), Math.max(line, tail.line + tail.before.length - 1)];
  const lines = Array.from({ length: last - first + 1 }, (_, index) => lineText(source, first + index));
  for (const { line: at, before, after } of replacements.toReversed())
    lines.splice(at - first, before.length, ...after);
  const isPlain = lines.map((text) => text.replaceAll("\t", " ")).every((text) => printable(text) === text);
  return isPlain && lines.join("\n").length <= MAX_SUGGESTION_LENGTH ? { first, last, lines } : undefined;
}

export function reviewWriter(review: Review, view: FindingsView): ReviewWriter {
  return {
    hasNews: hasNews(review, view),
    byStatement: (findings) => groupByStatement(findings.filter((finding) => isVisible(finding, view))),
    summary: (inline, limit) => reviewAsMarkdown(review, view, { inline, limit }),
    comment(findings, line, hunk) {
      const preview = view.editFor?.(findings);
      const suggestion = preview && suggestionOf(preview, view.sourceOf(findings[0].place.file), line);
      return suggestion && suggestion.first >= hunk.first && suggestion.last <= hunk.last
        ? { ...suggestion, body: findingsBody(findings, shownEdit(fenced("suggestion", suggestion.lines), preview)) }
        : { first: line, last: line, body: findingsBody(findings, patchFor(findings, view)) };
    },
    plainComment: (findings) => findingsBody(findings),
    fixed: (original, commit) =>
      `**Fixed:** no longer reported at ${commit.slice(0, 8)}.\n\n${details("The original comment", original.replace(/^(`{3,})suggestion$/m, "$1"))}`,
  };
}
