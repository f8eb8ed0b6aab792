// Formats a review for a terminal, in the order of its Markdown form.
import type { Review } from "../../review/review.js";
import { faultedStatements } from "../causes.js";
import { reportOf } from "../changes/report.js";
import { textBlocks } from "../changes/text.js";
import { formatFinding } from "../findings/text.js";
import { firstOf, paragraphs } from "../markup.js";
import { sayDeparture } from "../precedent.js";
import { colorsOf, wrap } from "../terminal.js";
import { visibleOf, type FindingsView } from "../view.js";
import { alteredChecks, briefly, closingOf, fixedIn, infoIn, verdictOf } from "./parts.js";

const MAX_LISTED = 20;

export function reviewAsText(review: Review, view: FindingsView): string {
  const changes = reportOf(review.diff);
  const { outcome, basis } = verdictOf(review, changes, view);
  const room = view.isVerbose ? Infinity : MAX_LISTED;
  const labelled = <T>(label: string, items: readonly T[], say: (item: T) => string): string =>
    firstOf(items, room, say)
      .map((line) => `${label}: ${line}`)
      .join("\n");
  // A statement's one patch comes under its last finding.
  const statements = firstOf(faultedStatements(visibleOf(review.outcome, view)), room, ({ findings, copies }) =>
    findings
      .map((finding) =>
        finding === findings.at(-1)
          ? formatFinding([finding, ...copies], view.editFor?.(findings), view)
          : formatFinding([finding], undefined, view),
      )
      .join("\n"),
  );
  return `${paragraphs([
    `${colorsOf(view).bold(outcome)} ${basis}`,
    ...statements,
    labelled("note", alteredChecks(review, view), String),
    ...textBlocks(changes, view),
    labelled("precedent", review.departures, (each) => sayDeparture(each, false)),
    labelled("info", infoIn(review, view), briefly),
    labelled("fixed", fixedIn(review, view), briefly),
    wrap(closingOf(review, view), view.width, ""),
  ])}\n`;
}
