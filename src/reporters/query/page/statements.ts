// A table of statements, with a heading wherever the policy changes.
import type { ShownStatement } from "../../../query/report.js";
import { plural } from "../../../support/phrases.js";
import { joined, markup, quoted, sentence, type Content, type Markup } from "./markup.js";
import { folded, table } from "./parts.js";

export interface Row extends ShownStatement {
  /** How many actions were taken out of `actions`, because the question is not about them. */
  readonly omitted?: number;
  /** Given when the row stands for a whole policy that is written elsewhere on the page. */
  readonly shared?: { readonly id: number; readonly count: number };
}

/** The search box matches a typed action or ARN against the patterns in an element of class `action` or `resource`. */
function patterns(
  kind: "action" | "resource",
  listed: readonly string[] | undefined,
  excepted: readonly string[] | undefined,
): Markup {
  return excepted
    ? markup`<div class="${kind} not"><em>Every ${kind} except</em><br>${folded(excepted.map(quoted))}</div>`
    : markup`<div class="${kind}">${folded((listed ?? []).map(quoted))}</div>`;
}

function rowMarkup(row: Row, isPlaced: boolean): Markup {
  const { effect, sid, when, shared, omitted = 0 } = row;
  const line = isPlaced && markup` <small>line&nbsp;${row.line}</small>`;
  if (shared) {
    const link = markup`<a href="#policy-${shared.id}">${plural(shared.count, "statement")}, under Shared policies</a>`;
    return markup`<tr data-policy="${shared.id}"><td colspan="3">${link}</td><td>${line}</td></tr>\n`;
  }
  const cells: Content[] = [
    effect,
    [patterns("action", row.actions, row.notActions), omitted > 0 && markup`<em>and ${plural(omitted, "other")}</em>`],
    [
      patterns("resource", row.resources, row.notResources),
      when.length > 0 && markup`<b>when</b> ${joined(when.map(sentence), markup`<br><b>and</b> `)}`,
    ],
    [sid ? quoted(sid) : undefined, line],
  ];
  return markup`<tr class="${effect.toLowerCase()}">${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`;
}

/** Without `isPlaced`, the table names no file or line. */
export function statementsTable(rows: readonly Row[], isPlaced = true): Markup {
  const body = rows.map((row, index) => {
    const { from, file } = row;
    const isNewPolicy = rows[index - 1]?.from !== from || rows[index - 1]?.file !== file;
    const heading = markup`<tr class="from"><td colspan="4">From ${sentence(from)}${isPlaced && markup` <code class="place">${file}</code>`}</td></tr>`;
    return [isNewPolicy && heading, rowMarkup(row, isPlaced)];
  });
  return table("statements", ["Effect", "Actions", "Resources and conditions", "Statement"], body);
}
