// Formats a review. Formats with no place for changes in access, such as SARIF, report only the new findings.
import { reportFindings, toReport } from "../../lint/report.js";
import type { Review } from "../../review/review.js";
import { changesAsData } from "../changes/data.js";
import { REPORTERS, type Format } from "../index.js";
import { formatJson } from "../json.js";
import { firstOf } from "../markup.js";
import type { FindingsView } from "../view.js";
import { reviewAsMarkdown } from "./markdown.js";
import { alteredChecks } from "./parts.js";
import { reviewAsText } from "./text.js";

const MAX_ANNOTATIONS = 30;

export async function formatReview(review: Review, format: Format, view: FindingsView): Promise<string> {
  const { outcome, fixed, existing, excused, callouts, diff } = review;
  if (format === "markdown") return reviewAsMarkdown(review, view);
  if (format === "text") return reviewAsText(review, view);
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
  if (format !== "github") return findings;
  const notes = firstOf(alteredChecks(review, view), view.isVerbose ? Infinity : MAX_ANNOTATIONS, String);
  return findings + notes.map((line) => `::warning title=policy-lint::${line.replaceAll("%", "%25")}\n`).join("");
}
