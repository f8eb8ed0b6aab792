// Formats a review. Formats with no place for changes in access, such as SARIF, report only the new findings.
import type { Finding } from "../../rules/finding.js";
import { hasChange, kindsOf } from "../diff/changes.js";
import { wordingOf } from "../lint/findings.js";
import { reportFindings, toReport } from "../lint/report.js";
import type { Review } from "../review/review.js";
import type { NewCopies } from "../review/siblings.js";
import { agree, code, codeList, plural } from "../support/phrases.js";
import { changesAsData, changesAsMarkdown, changesAsText, changeSentence } from "./changes/index.js";
import { findingSections, footer, lineOf } from "./findings/markdown.js";
import { REPORTERS, type Format } from "./index.js";
import { formatJson } from "./json.js";
import { bullets, details, paragraphs } from "./markup.js";
import { sayDeparture } from "./precedent.js";
import { countBySeverity } from "./summary.js";
import { isVisible, visibleOf, type FindingsView, type View } from "./view.js";

/** Says that a new version folder, like `4.15/` beside `4.14/`, is new access, even if its policies equal the other folder's. */
function sayCopies({ folder, sibling, files, leftOut }: NewCopies): string {
  const what = files.length === 1 ? code(files.join()) : `${plural(files.length, "file")} in ${code(folder)}`;
  const absent = leftOut.length > 0 ? ` It has no copy of ${codeList(leftOut, 4, "or")}.` : "";
  return `New access: ${what} ${agree(files, "is", "are")} new, and ${agree(files, "is", "are")} compared with ${agree(files, "its copy", "their copies")} in ${code(sibling)}.${absent}`;
}

/** The sentence that sums up the changes in access, preceded by `sayCopies` for each new version folder, such as `4.15/`. */
function accessSentence({ diff, copies }: Review): string {
  if (copies.length === 0) return changeSentence(diff);
  const outcome = hasChange(diff, "any")
    ? `What differs is listed as a change. ${changeSentence(diff)}`
    : `Nothing ${copies.some(({ leftOut }) => leftOut.length > 0) ? "else " : ""}differs: each allows just what its copy does, and no other access changes.`;
  return [...copies.map(sayCopies), outcome].join(" ");
}

const MAX_LISTED = 20;
/** The most characters for changes in access in a posted review, so that a long list cannot crowd out the findings. */
const MAX_CHANGES_LENGTH = 20_000;

/** One line for each of the first `MAX_LISTED` items, and then a count of the rest. */
function firstLines<T>(items: readonly T[], say: (item: T) => string): string[] {
  const lines = items.slice(0, MAX_LISTED).map(say);
  return items.length > MAX_LISTED ? [...lines, `And ${items.length - MAX_LISTED} more.`] : lines;
}

function brief(findings: readonly Finding[]): string[] {
  return firstLines(findings, (finding) => `${lineOf(finding)}: ${wordingOf(finding).summary}`);
}

function warnings({ callouts, excused }: Review, view: View): string[] {
  const hidden = callouts.length > 0 ? excused.filter((finding) => isVisible(finding, view)) : [];
  return [...callouts, ...brief(hidden).map((line) => `New, but suppressed or in the baseline: ${line}`)];
}

function departuresOf({ departures }: Review, isLinked: boolean): string[] {
  return firstLines(departures, (departure) => sayDeparture(departure, isLinked));
}

/** The change's new info findings that a plain lint would not print. A review lists them briefly, as a reviewer may ask. */
function foldedIn({ outcome }: Review, view: View): Finding[] {
  return outcome.findings.filter((finding) => !isVisible(finding, view));
}

function tally(review: Review, view: View): string {
  const { outcome, fixed, existing } = review;
  const count = (findings: readonly Finding[]): number => findings.filter((finding) => isVisible(finding, view)).length;
  const fresh = countBySeverity(visibleOf(outcome, view));
  const none = foldedIn(review, view).length > 0 ? "no new errors or warnings" : "no new findings";
  return `This change brings ${fresh || none}. ${count(fixed)} fixed, ${count(existing)} already there.`;
}

/** Keeps the Markdown blocks that fit in `limit` characters. No block is cut, so that no code fence is left open. */
export function fit(blocks: readonly string[], limit: number): string[] {
  let room = limit - 200;
  const kept = blocks.filter((block) => block.length + 2 <= room && (room -= block.length + 2) >= 0);
  const left = blocks.length - kept.length;
  return left > 0
    ? [...kept, `_${plural(left, "more section")} did not fit. Run \`policy-lint review\` to see everything._`]
    : kept;
}

export function hasNews(review: Review, view: View): boolean {
  const { outcome, fixed, callouts, diff } = review;
  return (
    outcome.findings.length + review.copies.length > 0 ||
    fixed.some((finding) => isVisible(finding, view)) ||
    callouts.length + kindsOf(diff).length + diff.uncertain.length + diff.notes.length > 0
  );
}

/** The review in at most `limit` characters. Findings in `inline` have their own inline comments, and so are only listed. */
export function reviewAsMarkdown(
  review: Review,
  view: FindingsView,
  { inline = new Set(), limit = Infinity }: { inline?: ReadonlySet<Finding>; limit?: number } = {},
): string {
  const { outcome, diff } = review;
  const visible = visibleOf(outcome, view);
  const listed = visible.filter((finding) => inline.has(finding));
  const told = visible.filter((finding) => !inline.has(finding));
  const [fixed, cautions] = [review.fixed.filter((finding) => isVisible(finding, view)), warnings(review, view)];
  const changes = changesAsMarkdown(diff, view);
  const folded = foldedIn(review, view);
  const blocks = [
    "## policy-lint review",
    `### Access\n\n${accessSentence(review)}`,
    ...(limit === Infinity ? changes : fit(changes, MAX_CHANGES_LENGTH)),
    ...(cautions.length > 0 ? ["### This change alters the checks", ...cautions.map((line) => `- ${line}`)] : []),
    `### Findings\n\n${tally(review, view)}`,
    ...(listed.length > 0 ? [`Commented on their lines:\n\n${bullets(brief(listed))}`] : []),
    ...findingSections(told, view),
    ...(folded.length > 0 ? [details(plural(folded.length, "new info finding"), bullets(brief(folded)))] : []),
    ...(review.departures.length > 0 ? [`### Precedent\n\n${bullets(departuresOf(review, true))}`] : []),
    ...(fixed.length > 0 ? [`### Fixed\n\n${bullets(brief(fixed))}`] : []),
    footer({ ...outcome, findings: visible }, view),
  ];
  return `${paragraphs(fit(blocks, limit))}\n`;
}

export async function formatReview(review: Review, format: Format, view: FindingsView): Promise<string> {
  const { outcome, fixed, existing, excused, callouts, diff } = review;
  if (format === "markdown") return reviewAsMarkdown(review, view);
  if (format === "json") {
    return formatJson({
      ...toReport(outcome),
      fixed: reportFindings(fixed),
      existing: existing.length,
      excused: reportFindings(excused),
      callouts,
      copies: review.copies,
      departures: review.departures,
      ...changesAsData(diff),
    });
  }
  const findings = (await REPORTERS[format]())(outcome, view);
  const annotation = (line: string): string => `::warning title=policy-lint::${line.replaceAll("%", "%25")}\n`;
  if (format === "github") return findings + warnings(review, view).map(annotation).join("");
  if (format !== "text") return findings;
  const notes = [
    ...brief(foldedIn(review, view)).map((line) => `info: ${line}`),
    ...departuresOf(review, false).map((line) => `precedent: ${line}`),
    ...warnings(review, view).map((line) => `note: ${line}`),
    ...brief(fixed.filter((each) => isVisible(each, view))).map((line) => `fixed: ${line}`),
    tally(review, view),
  ];
  return `${changesAsText(diff, view, accessSentence(review))}\n${findings}${notes.join("\n")}\n`;
}
