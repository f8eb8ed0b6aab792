// Writes the text of a review that is posted on a pull request: its summary, comments and suggestions.
import type { Finding } from "../../rules/finding.js";
import type { ReviewWriter } from "../review/github/post.js";
import type { Review } from "../review/review.js";
import { printable } from "../support/phrases.js";
import { lineText } from "../support/source.js";
import { editBlock, findingBody, withBasis } from "./findings/markdown.js";
import { details, fenced } from "./markup.js";
import { hasNews, reviewAsMarkdown } from "./review.js";
import { isVisible, type FindingsView } from "./view.js";

const MAX_SUGGESTION_LENGTH = 20_000;

/** A finding's fix as a GitHub suggestion: a range of whole lines that includes `line`. Undefined if it cannot be shown. */
function suggestionOf(
  finding: Finding,
  line: number,
  view: FindingsView,
): { first: number; last: number; lines: string[] } | undefined {
  const replacements = view.editFor?.(finding)?.replacements ?? [];
  const [head, tail] = [replacements[0], replacements.at(-1)];
  if (!head || !tail) return undefined;
  const [first, last] = [Math.min(line, head.line), Math.max(line, tail.line + tail.before.length - 1)];
  const lines = Array.from({ length: last - first + 1 }, (_, index) =>
    lineText(view.sourceOf(finding.place.file), first + index),
  );
  for (const { line: at, before, after } of replacements.toReversed())
    lines.splice(at - first, before.length, ...after);
  const isPlain = lines.map((text) => text.replaceAll("\t", " ")).every((text) => printable(text) === text);
  return isPlain && lines.join("\n").length <= MAX_SUGGESTION_LENGTH ? { first, last, lines } : undefined;
}

export function reviewWriter(review: Review, view: FindingsView): ReviewWriter {
  return {
    hasNews: hasNews(review, view),
    isShown: (finding) => isVisible(finding, view),
    summary: (inline, limit) => reviewAsMarkdown(review, view, { inline, limit }),
    comment(finding, hunk) {
      const { line } = finding.place;
      const basis = view.editFor?.(finding)?.basis;
      const suggestion = suggestionOf(finding, line, view);
      return suggestion && suggestion.first >= hunk.first && suggestion.last <= hunk.last
        ? { ...suggestion, body: findingBody(finding, withBasis(fenced("suggestion", suggestion.lines), { basis })) }
        : { first: line, last: line, body: findingBody(finding, editBlock(finding, view)) };
    },
    plainComment: (finding) => findingBody(finding),
    fixed: (original, commit) =>
      `**Fixed:** no longer reported at ${commit.slice(0, 8)}.\n\n${details("The original comment", original.replace(/^(`{3,})suggestion$/m, "$1"))}`,
  };
}
