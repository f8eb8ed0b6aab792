// Formats findings as Markdown, for a report or a pull request comment.
import type { Finding, Severity } from "../../../rules/finding.js";
import type { Preview } from "../../fix/preview.js";
import { wordingOf } from "../../lint/findings.js";
import { collect, unique, uniqueBy, type Some } from "../../support/collections.js";
import { agree, code, codeList, listOf, printable } from "../../support/phrases.js";
import { groupByCause, placesOf, type Faulted } from "../causes.js";
import { fenced, link, paragraphs } from "../markup.js";
import { sayPrecedent } from "../precedent.js";
import { closingLine, countBySeverity, sectionsOf, verdictSentence, whereRelated } from "../summary.js";
import { visibleOf, type FindingsView, type Reporter } from "../view.js";

export const LABELS: Record<Severity, string> = { error: "Error", warning: "Warning", info: "Info" };
const MAX_CITATIONS = 3;
const MAX_EDIT_LENGTH = 3000;

/** A finding in Markdown: the problem, its consequence, and what to write unless an edit shows that. */
function findingText(finding: Finding, isMended: boolean): string {
  const { severity, crossCheck } = finding;
  const { summary, consequence, help } = wordingOf(finding);
  const where = whereRelated(finding);
  const codes = crossCheck?.findings.map(({ issueCode, url }) => link({ title: issueCode, url })) ?? [];
  return paragraphs([
    `**${LABELS[severity]}:** ${summary} ${consequence ?? ""}`.trimEnd(),
    where && `**Where:** ${where}`,
    !isMended && `**What to write:** ${help}`,
    finding.precedent && `**Precedent:** ${sayPrecedent(finding.precedent, true)}`,
    crossCheck && `${verdictSentence(crossCheck)}${codes.length > 0 ? ` See ${listOf(codes, MAX_CITATIONS)}.` : ""}`,
  ]);
}

/** An edit that is ready to print, and the findings whose help it replaces. */
export interface ShownEdit {
  readonly block: string;
  readonly mended: readonly Finding[];
}

/** The findings of one statement, then the one edit that mends them, then their rules and sources. */
export function findingsBody(findings: Some<Finding>, edit?: ShownEdit): string {
  const rules = unique(findings.map(({ rule }) => rule));
  const citations = uniqueBy(
    collect(findings, (finding) => wordingOf(finding).citations),
    ({ url }) => url,
  );
  return paragraphs([
    ...unique(findings.map((finding) => findingText(finding, edit?.mended.includes(finding) ?? false))),
    edit?.block,
    `<sub>${agree(rules, "Rule", "Rules")} ${codeList(rules, Infinity)} · ${listOf(citations.map(link), MAX_CITATIONS)}</sub>`,
  ]);
}

/** A fenced edit, followed by what it rests on if it is inferred. */
export function shownEdit(block: string, { basis, mended }: Preview): ShownEdit {
  return { block: paragraphs([block, basis && `**Inferred:** ${basis}`]), mended };
}

export function patchFor(findings: Some<Finding>, view: FindingsView): ShownEdit | undefined {
  const preview = view.editFor?.(findings);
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
  return block.length <= MAX_EDIT_LENGTH ? shownEdit(block, preview) : undefined;
}

/** `place` names the statement's line, as Markdown. */
export function findingSection({ findings, copies }: Faulted, place: string, edit: ShownEdit | undefined): string {
  const sid = findings[0].statement?.sid;
  return paragraphs([
    `#### ${place}${sid ? `, statement ${code(sid)}` : ""}`,
    findingsBody(findings, edit),
    copies.length > 0 && `Also in ${codeList(placesOf(copies), 10)}.`,
  ]);
}

export const markdown: Reporter = (outcome, view) => {
  const visible = visibleOf(outcome, view);
  const groups = sectionsOf(groupByCause(visible), ([finding]) => finding).flat();
  const sections = groups.map(([finding, ...copies]) => {
    const [edit, { file, line }] = [patchFor([finding], view), finding.place];
    return findingSection({ findings: [finding], copies }, code(`${file}:${line}`), edit && { ...edit, mended: [] });
  });
  const title = `## policy-lint: ${countBySeverity(visible) || "no findings"}`;
  return `${paragraphs([title, ...sections, `<sub>${closingLine(outcome, view)}</sub>`])}\n`;
};
