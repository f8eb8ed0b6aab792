// Statements, as the rows of a table.
import type { ShownStatement } from "../../../query/report.js";
import { plural } from "../../../support/phrases.js";
import { markup, quoted, sentence, type Content, type Markup } from "./markup.js";
import { folded, place, table } from "./parts.js";

/** `omitted` counts the actions that were taken out of `actions` because the question is not about them. */
export type Row = ShownStatement & { readonly omitted?: number };

/** The search box matches a typed action or ARN against the patterns in a cell of class `action` or `resource`. */
function patternsCell(
  kind: "action" | "resource",
  listed: readonly string[] | undefined,
  excepted: readonly string[] | undefined,
  note?: Content,
): Markup {
  return excepted
    ? markup`<td class="${kind} not"><em>Every ${kind} except</em><br>${folded(excepted.map(quoted))}</td>`
    : markup`<td class="${kind}">${folded((listed ?? []).map(quoted))}${note}</td>`;
}

export function statementRow(statement: Row, isPlaced = true): Markup {
  const { effect, sid, from, when, omitted = 0 } = statement;
  const note = omitted > 0 && markup`<br><em>and ${plural(omitted, "other")}</em>`;
  const cells = [
    markup`<td>${effect}</td>`,
    patternsCell("action", statement.actions, statement.notActions, note),
    patternsCell("resource", statement.resources, statement.notResources),
    markup`<td>${when.map((clause, index) => markup`<p>${index > 0 && "and "}${sentence(clause)}</p>`)}</td>`,
    markup`<td>${sid ? [quoted(sid), " in "] : undefined}${sentence(from)}${isPlaced && markup`<br>${place(statement)}`}</td>`,
  ];
  return markup`<tr class="${effect.toLowerCase()}">${cells}</tr>\n`;
}

export function statementsTable(rows: readonly Markup[]): Markup {
  return table("statements", ["Effect", "Actions", "Resources", "Only when", "From"], rows);
}
