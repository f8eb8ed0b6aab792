// Formats a review as Markdown that is quicker to read than its patch: the verdict, the new findings, and the changes in access.
import type { Finding } from "../../../rules/finding.js";
import { wordingOf } from "../../lint/findings.js";
import type { Review } from "../../review/review.js";
import { plural } from "../../support/phrases.js";
import { faultedStatements, type Faulted } from "../causes.js";
import { markdownBlocks } from "../changes/markdown.js";
import { reportOf, type ChangeReport } from "../changes/report.js";
import { findingSection, LABELS, patchFor } from "../findings/markdown.js";
import { bullets, details, firstOf, lineLink, paragraphs } from "../markup.js";
import { sayDeparture } from "../precedent.js";
import { visibleOf, type FindingsView } from "../view.js";
import { alteredChecks, briefly, closingOf, fixedIn, infoIn, verdictOf } from "./parts.js";

/** The most bytes in a review without `--verbose`. A reviewer does not read a longer comment. */
const MAX_BYTES = 11_800;

/** How many items each list may have. They are tried in turn until the review fits. */
const ROOMS = [Infinity, 200, 100, 60, 40, 30, 24, 20, 16, 12, 10, 8, 6, 4, 3, 2, 1, 0];

interface Parts {
  readonly changes: ChangeReport;
  /** The statements whose findings are told here, and those that have an inline comment. */
  readonly told: readonly Faulted[];
  readonly commented: readonly Faulted[];
}

function oneLine({ findings: [finding, ...others], copies }: Faulted, view: FindingsView): string {
  const more = [
    others.length > 0 && plural(others.length, "more finding"),
    copies.length > 0 && plural(copies.length, "copy", "copies"),
  ];
  const rest = more.filter(Boolean).join(", ");
  return `**${LABELS[finding.severity]}:** ${wordingOf(finding).summary} (${lineLink(finding.place, view)}${rest && `; ${rest}`})`;
}

/** A quarter of the room goes to statements that are told in full. The others get a line each. */
function findingBlocks({ told, commented }: Parts, view: FindingsView, room: number): string[] {
  const inFull = Math.ceil(room / 4);
  const lines = (faulted: readonly Faulted[]): string => bullets(firstOf(faulted, room, (each) => oneLine(each, view)));
  return [
    commented.length > 0 ? `Commented on their lines:\n\n${lines(commented)}` : "",
    ...told
      .slice(0, inFull)
      .map((each) => findingSection(each, lineLink(each.findings[0].place, view), patchFor(each.findings, view))),
    told.length > inFull ? `#### More findings\n\n${lines(told.slice(inFull))}` : "",
  ];
}

function layOut(review: Review, parts: Parts, view: FindingsView, room: number): string {
  const { outcome, basis } = verdictOf(review, parts.changes, view);
  const [checks, closing] = [alteredChecks(review, view), closingOf(review, view)];
  const folded = <T>(noun: string, items: readonly T[], say: (item: T) => string): string =>
    items.length > 0 ? details(plural(items.length, noun), bullets(firstOf(items, Math.floor(room / 4), say))) : "";
  return `${paragraphs([
    `**${outcome}** ${basis}`,
    ...findingBlocks(parts, view, room),
    checks.length > 0 && `### This change alters the checks\n\n${bullets(firstOf(checks, room, String))}`,
    ...markdownBlocks(parts.changes, view, room),
    review.departures.length > 0 &&
      `### Precedent\n\n${bullets(firstOf(review.departures, Math.ceil(room / 4), (each) => sayDeparture(each, true)))}`,
    folded("new info finding", infoIn(review, view), briefly),
    folded("fixed finding", fixedIn(review, view), briefly),
    closing && `<sub>${closing}</sub>`,
  ])}\n`;
}

/** `limit` is the most bytes that the review's destination takes. Findings in `inline` have their own comments, and are only listed. */
export function reviewAsMarkdown(
  review: Review,
  view: FindingsView,
  { inline = new Set(), limit = Infinity }: { inline?: ReadonlySet<Finding>; limit?: number } = {},
): string {
  const visible = visibleOf(review.outcome, view);
  const parts = {
    changes: reportOf(review.diff),
    told: faultedStatements(visible.filter((finding) => !inline.has(finding))),
    commented: faultedStatements(visible.filter((finding) => inline.has(finding))),
  };
  const most = Math.min(limit, view.isVerbose ? Infinity : MAX_BYTES);
  let text = "";
  // An item takes some hundred bytes, so more room than this cannot fit, and would only work out patches that are not shown.
  for (const room of ROOMS.filter((each) => each <= most / 200)) {
    text = layOut(review, parts, view, room);
    if (Buffer.byteLength(text) <= most) break;
  }
  return text;
}
