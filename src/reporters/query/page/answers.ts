// The question, when it names an action or a resource, and an entry for each answer.
import type { HolderSummary, QueryAnswer, QueryReport, ShownStatement } from "../../../query/report.js";
import { grouped } from "../../../support/phrases.js";
import { hasWildcard, overlaps } from "../../../support/wildcard.js";
import { joined, markup, quoted, type Markup } from "./markup.js";
import { doubts, facts, folded, holderLink, place, tag, typeLabel, type Section } from "./parts.js";
import { statementsTable, type Row } from "./statements.js";

/** Entries start open on a page with no more answers than this. */
const FEW_ANSWERS = 3;
/** A statement with more actions than this shows only those that the answer is about. */
const MOST_ACTIONS = 10;

export function asksAboutAccess({ question }: QueryReport): boolean {
  return question.actions.length > 0 || question.resources.length > 0;
}

function questionOf({ actions, resources }: QueryReport["question"]): Markup {
  const what = actions.length > 0 ? joined(actions.map(quoted), " or ") : "any action";
  return markup`Who is allowed ${what}${resources.length > 0 && [" on ", joined(resources.map(quoted), " or ")]}?`;
}

function tally({ answers, unseen }: QueryReport): string {
  if (answers.length === 0) return unseen.length > 0 ? "Nobody in what was read." : "Nobody in these files.";
  const allowed = answers.filter(({ decision }) => decision === "allowed").length;
  const unsure = answers.length - allowed;
  const sure = allowed === 0 ? "None is surely allowed" : `${grouped(allowed)} ${allowed === 1 ? "is" : "are"} allowed`;
  return `${sure}${unsure > 0 ? `, and ${grouped(unsure)} may be` : ""}.`;
}

function narrowed(statement: ShownStatement, asked: readonly string[]): Row {
  const { actions = [] } = statement;
  if (actions.length <= MOST_ACTIONS) return statement;
  const names = new Set(asked.map((action) => action.toLowerCase()));
  const patterns = [...names].filter(hasWildcard);
  const kept = actions.filter((action) => {
    const name = action.toLowerCase();
    return names.has(name) || (hasWildcard(name) ? [...names] : patterns).some((other) => overlaps(name, other));
  });
  return kept.length > 0 ? { ...statement, actions: kept, omitted: actions.length - kept.length } : statement;
}

function entry(answer: QueryAnswer, holder: HolderSummary | undefined, isOpen: boolean): Markup {
  const { decision, via, actions, resources, causes, statements } = answer;
  const verdict = decision === "allowed" ? tag("allowed", "info") : tag("depends", "warning");
  const path = via.length > 0 && markup` by assuming ${joined(via.map(quoted), ", then ")}`;
  const summary = markup`<summary>${verdict} <b>${quoted(answer.holder)}</b>${typeLabel(answer.type)}${path} ${place(answer)}</summary>`;
  const about = facts([
    ["Actions", actions.length > 0 && folded(actions.map(quoted), ", ")],
    ["On", resources.length > 0 && folded(resources.map(quoted), ", ")],
    ["Depends on", causes.length > 0 && doubts(causes)],
    ["All access of", holder !== undefined && holderLink(holder)],
  ]);
  const rows = statements.map((statement) => narrowed(statement, actions));
  return markup`<details class="entry answer" data-holders="${holder?.id}"${isOpen && " open"}>${summary}${about}${rows.length > 0 && statementsTable(rows)}</details>\n`;
}

export function answersSection(report: QueryReport): Section {
  const { answers, holders = [] } = report;
  const keyOf = ({ holder, file, line }: QueryAnswer | HolderSummary): string => JSON.stringify([holder, file, line]);
  const byKey = new Map(holders.map((holder) => [keyOf(holder), holder]));
  const entries = answers.map((answer) => entry(answer, byKey.get(keyOf(answer)), answers.length <= FEW_ANSWERS));
  const body = markup`<p class="question">${questionOf(report.question)} <b>${tally(report)}</b></p>\n${entries}`;
  return { id: "answer", title: "Answer", body };
}
