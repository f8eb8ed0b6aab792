// The sentences of a review that its text and Markdown forms share.
import type { Finding } from "../../../rules/finding.js";
import { hasChange, kindsOf } from "../../diff/changes.js";
import { wordingOf } from "../../lint/findings.js";
import type { Review } from "../../review/review.js";
import type { NewCopies } from "../../review/siblings.js";
import { agree, code, codeList, grouped, listOf, plural } from "../../support/phrases.js";
import type { ChangeReport } from "../changes/report.js";
import { countBySeverity, notSeen } from "../summary.js";
import { isVisible, visibleOf, type View } from "../view.js";

/** Says that a new version folder, like `4.15/` beside `4.14/`, is new access, even if its policies equal the other folder's. */
function sayCopies({ folder, sibling, files, leftOut }: NewCopies): string {
  const what = files.length === 1 ? code(files.join()) : `${plural(files.length, "file")} in ${code(folder)}`;
  const absent = leftOut.length > 0 ? ` It has no copy of ${codeList(leftOut, 4, "or")}.` : "";
  return `${what} ${agree(files, "is", "are")} new, and ${agree(files, "is", "are")} compared with ${agree(files, "its copy", "their copies")} in ${code(sibling)}.${absent}`;
}

/** Up to this many compared units are named, and more are counted. */
const MAX_UNITS = 2;

function sayCompared({ compared, diff }: Review): string {
  if (compared.length === 0)
    return diff.uncertain.length > 0
      ? "What changed could not be compared."
      : "No module, template or policy file was affected.";
  const [modules, files] = [true, false].map(
    (isFolder) => compared.filter((unit) => unit.endsWith("/") === isFolder).length,
  );
  const counts = [modules ? plural(modules, "Terraform module") : [], files ? plural(files, "file") : []].flat();
  const names = compared.map((unit) => (unit === "./" ? "the Terraform module here" : code(unit)));
  return `Compared ${listOf(compared.length > MAX_UNITS ? counts : names)} before and after.`;
}

/** The review's first line: what the change brings, and then what was compared to find that. */
export function verdictOf(review: Review, { verdict }: ChangeReport, view: View): { outcome: string; basis: string } {
  const { outcome, copies, diff, callouts } = review;
  const found = countBySeverity(visibleOf(outcome, view), "new ");
  const none = outcome.findings.length > 0 ? "No new errors or warnings" : "No new findings";
  const differs = hasChange(diff, "any");
  const access =
    copies.length === 0
      ? verdict
      : differs
        ? `New access, in a new version. ${verdict}`
        : "New access, in a new version.";
  const sameAsCopies = `Nothing ${copies.some(({ leftOut }) => leftOut.length > 0) ? "else " : ""}differs: each allows just what its copy does, and no other access changes.`;
  return {
    outcome: `policy-lint review: ${found || none}. ${access}${callouts.length > 0 ? " The change also alters the checks." : ""}`,
    basis:
      copies.length === 0
        ? sayCompared(review)
        : [...copies.map(sayCopies), differs ? "What differs is listed as a change." : sameAsCopies].join(" "),
  };
}

export function briefly(finding: Finding): string {
  return `${code(`${finding.place.file}:${finding.place.line}`)}: ${wordingOf(finding).summary}`;
}

/** The edits to the configuration, the baseline and suppressions, and then the new findings that those may hide. */
export function alteredChecks({ callouts, excused }: Review, view: View): string[] {
  const hidden = callouts.length > 0 ? excused.filter((finding) => isVisible(finding, view)) : [];
  return [...callouts, ...hidden.map((finding) => `New, but suppressed or in the baseline: ${briefly(finding)}`)];
}

/** The change's new info findings that a plain lint would not print. A review lists them briefly, as a reviewer may ask. */
export function infoIn({ outcome }: Review, view: View): Finding[] {
  return outcome.findings.filter((finding) => !isVisible(finding, view));
}

export function fixedIn({ fixed }: Review, view: View): Finding[] {
  return fixed.filter((finding) => isVisible(finding, view));
}

/** The review's last line: the findings that are not new, and what was not read. Empty if there is nothing to say. */
export function closingOf(review: Review, view: View): string {
  const [fixed, existing] = [
    fixedIn(review, view).length,
    review.existing.filter((each) => isVisible(each, view)).length,
  ];
  const failed = review.outcome.files.filter(({ status }) => status === "failed").length;
  const lines = [
    fixed + existing > 0 ? `Findings: ${grouped(fixed)} fixed, ${grouped(existing)} already there` : [],
    failed > 0 ? `${plural(failed, "file")} could not be read` : [],
    notSeen(review.outcome.files, view),
  ];
  return lines
    .flat()
    .map((line) => `${line}.`)
    .join(" ");
}

export function hasNews(review: Review, view: View): boolean {
  const { outcome, fixed, callouts, diff } = review;
  return (
    outcome.findings.length + review.copies.length > 0 ||
    fixed.some((finding) => isVisible(finding, view)) ||
    callouts.length + kindsOf(diff).length + diff.uncertain.length + diff.notes.length > 0
  );
}
