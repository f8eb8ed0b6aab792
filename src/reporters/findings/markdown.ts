// Formats findings as Markdown, for a report or a pull request comment.
import type { Finding, Severity } from "../../../rules/finding.js";
import type { Preview } from "../../fix/preview.js";
import { wordingOf } from "../../lint/findings.js";
import type { LintResult } from "../../lint/outcome.js";
import { code, codeList, listOf, printable } from "../../support/phrases.js";
import { groupByCause, placesOf } from "../causes.js";
import { fenced, link, paragraphs } from "../markup.js";
import { sayPrecedent } from "../precedent.js";
import { closingLine, countBySeverity, sectionsOf, verdictSentence, whereRelated } from "../summary.js";
import { visibleOf, type FindingsView, type Reporter, type View } from "../view.js";

const LABELS: Record<Severity, string> = { error: "Error", warning: "Warning", info: "Info" };
const MAX_CITATIONS = 4;
const MAX_EDIT_LENGTH = 3000;

export function lineOf({ place }: Finding): string {
  return code(`${place.file}:${place.line}`);
}

/** A finding in Markdown: the problem, its consequence, what to write, and sources. `edit` is the fix, already fenced. */
export function findingBody(finding: Finding, edit?: string): string {
  const { severity, rule, crossCheck } = finding;
  const { summary, consequence, help, citations } = wordingOf(finding);
  const where = whereRelated(finding);
  const codes = crossCheck?.findings.map(({ issueCode, url }) => link({ title: issueCode, url })) ?? [];
  return paragraphs([
    `**${LABELS[severity]}:** ${summary} ${consequence ?? ""}`.trimEnd(),
    where && `**Where:** ${where}`,
    `**What to write:** ${help}`,
    finding.precedent && `**Precedent:** ${sayPrecedent(finding.precedent, true)}`,
    edit,
    crossCheck && `${verdictSentence(crossCheck)}${codes.length > 0 ? ` See ${listOf(codes, MAX_CITATIONS)}.` : ""}`,
    `<sub>Rule ${code(rule)} · ${listOf(citations.map(link), MAX_CITATIONS)}</sub>`,
  ]);
}

/** A fenced edit, followed by what it rests on if it is inferred. */
export function withBasis(block: string, { basis }: Pick<Preview, "basis">): string {
  return paragraphs([block, basis && `**Inferred:** ${basis}`]);
}

export function editBlock(finding: Finding, view: FindingsView): string | undefined {
  const preview = view.editFor?.(finding);
  if (!preview) return undefined;
  const lines = preview.replacements.flatMap(({ line, before, after }) => [
    `@@ line ${line} @@`,
    ...before.map((text) => `-${text}`),
    ...after.map((text) => `+${text}`),
  ]);
  const block = fenced(
    "diff",
    lines.map((text) => printable(text.replaceAll("\t", "  "))),
  );
  return block.length <= MAX_EDIT_LENGTH ? withBasis(block, preview) : undefined;
}

export function findingSections(findings: readonly Finding[], view: FindingsView): string[] {
  const groups = sectionsOf(groupByCause(findings), ([finding]) => finding).flat();
  return groups.map(([finding, ...others]) => {
    const sid = finding.statement?.sid;
    return paragraphs([
      `#### ${lineOf(finding)}${sid ? `, statement ${code(sid)}` : ""}`,
      findingBody(finding, editBlock(finding, view)),
      others.length > 0 && `Also in ${codeList(placesOf(others), 10)}.`,
    ]);
  });
}

export function footer(outcome: LintResult, view: View): string {
  return `<sub>${closingLine(outcome, view)}</sub>`;
}

export const markdown: Reporter = (outcome, view) => {
  const visible = visibleOf(outcome, view);
  return `${paragraphs([`## policy-lint: ${countBySeverity(visible) || "no findings"}`, ...findingSections(visible, view), footer(outcome, view)])}\n`;
};
