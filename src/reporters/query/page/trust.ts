// The section on who can assume whom: drawings, and a table that says the same in words.
import type { Assumer, HolderSummary } from "../../../query/report.js";
import { groupBy } from "../../../support/collections.js";
import { plural } from "../../../support/phrases.js";
import { drawing } from "./drawing.js";
import { joined, markup, quoted, sentence, type Markup } from "./markup.js";
import { disclosure, folded, holderLink, holderTags, table, tag, type Section } from "./parts.js";
import { trustGraphs } from "./trust-graph.js";

type HoldersById = ReadonlyMap<number | undefined, HolderSummary>;

function assumerMarkup({ name, kind, id, decision, when }: Assumer, holders: HoldersById): Markup {
  const holder = holders.get(id);
  return markup`${[
    holder ? holderLink(holder) : quoted(name),
    kind === "outside" && tag("outside", "warning"),
    kind === "account" && tag("own account"),
    decision === "depends" && tag("depends"),
    when.length > 0 && [" when ", joined(when.map(sentence), " and ")],
  ]}`;
}

export function assumersList(assumers: readonly Assumer[], holders: HoldersById): Markup {
  return folded(assumers.map((assumer) => assumerMarkup(assumer, holders)));
}

/** A row for each set of roles that the same parties can assume. */
function trustTable(roles: readonly HolderSummary[], holders: HoldersById): Markup {
  const partiesOf = ({ assumedBy }: HolderSummary): Assumer[] => assumedBy.filter(({ kind }) => kind !== "service");
  const rows = [...groupBy(roles, (role) => JSON.stringify(partiesOf(role))).values()].map((alike) => {
    const names = folded(alike.map((role) => [holderLink(role), holderTags(role)]));
    return markup`<tr data-holders="${alike.map(({ id }) => id).join(" ")}"><td>${assumersList(partiesOf(alike[0]), holders)}</td><td>${names}</td></tr>\n`;
  });
  return table("trust", ["Who", "Can assume"], rows);
}

export function trustSection(holders: readonly HolderSummary[]): Section {
  const section = { id: "trust", title: "Who can assume whom" };
  const roles = holders.filter(({ assumedBy }) => assumedBy.some(({ kind }) => kind !== "service"));
  if (roles.length === 0)
    return { ...section, body: markup`<p>Nobody but AWS's services was found to assume a role on this page.</p>` };
  const { graphs, omitted } = trustGraphs(holders);
  const byId = new Map(holders.map((holder) => [holder.id, holder]));
  const body = markup`<p>An arrow leads to a role that can be assumed. It is dashed where that depends on a condition, or on something that was not read.
Names in one box have the same arrows. AWS's services are not drawn.
${omitted > 0 && markup`<b>The drawings have no room for ${plural(omitted, "more name")}. The table has them all.</b>`}</p>
<div class="drawings">${graphs.map(drawing)}</div>
${disclosure("The same as a table, with conditions", trustTable(roles, byId))}`;
  return { ...section, body };
}
