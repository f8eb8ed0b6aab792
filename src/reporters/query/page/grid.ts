// The grid of holders by services. Each cell has a letter as well as a shade, so that it can be read without colour.
import { LEVELS, type HolderSummary, type Level } from "../../../query/report.js";
import { collect, compareText, groupBy } from "../../../support/collections.js";
import { grouped } from "../../../support/phrases.js";
import { markup, type Markup } from "./markup.js";
import { holderLink, holderTags, place, typeLabel, type Section } from "./parts.js";

/** As many columns as fit across a laptop's screen or a sheet of paper. An administrator has hundreds of services. */
const MOST_COLUMNS = 24;

export const LEVEL_NAMES: Readonly<Record<Level, string>> = {
  list: "List",
  read: "Read",
  write: "Write",
  permissions: "Permissions",
};

/** Whether a holder has so many services, as an administrator or a read-only role has, that their names tell the reader nothing. */
export function isBroad({ services }: HolderSummary): boolean {
  return Object.keys(services).length > 100;
}

/** The services that get a column: those in the question, IAM and STS, and then those that most holders have. */
function columnsFor(holders: readonly HolderSummary[], askedActions: readonly string[]): string[] {
  const first = new Set([...askedActions.map((action) => action.toLowerCase().split(":")[0]), "iam", "sts"]);
  const votes = collect(holders, (holder) => {
    const names = Object.keys(holder.services);
    return isBroad(holder) ? names.filter((name) => first.has(name)) : names;
  });
  return [...groupBy(votes, (name) => name)]
    .sort(([a, x], [b, y]) => Number(first.has(b)) - Number(first.has(a)) || y.length - x.length || compareText(a, b))
    .slice(0, MOST_COLUMNS)
    .map(([name]) => name)
    .sort(compareText);
}

function letterOf(level: Level): string {
  return LEVEL_NAMES[level].charAt(0);
}

function cell(level: Level | undefined, note = ""): Markup {
  return level ? markup`<td class="${letterOf(level)}">${letterOf(level)}${note}</td>` : markup`<td></td>`;
}

/** The holder's file, less the folders that it has in common with all the other holders of the same address. */
function distinctPlace({ file, line }: HolderSummary, namesakes: readonly HolderSummary[]): Markup {
  let common = file.slice(0, file.lastIndexOf("/") + 1);
  while (!namesakes.every((other) => other.file.startsWith(common))) common = common.replace(/[^/]*\/$/, "");
  return place({ file: common ? `…/${file.slice(common.length)}` : file, line });
}

function row(
  holder: HolderSummary,
  columns: readonly string[],
  hasOthers: boolean,
  namesakes: readonly HolderSummary[],
): Markup {
  const others = new Map(Object.entries(holder.services));
  const cells = columns.map((service) => cell(others.get(service)));
  for (const service of columns) others.delete(service);
  const levels = new Set(others.values());
  const rest = cell(
    LEVELS.findLast((level) => levels.has(level)),
    ` (${others.size})`,
  );
  const type = holder.type !== "role" && typeLabel(holder.type);
  const name = markup`<th scope="row">${holderLink(holder)}${type}${holderTags(holder)}${namesakes.length > 1 && markup`<br>${distinctPlace(holder, namesakes)}`}</th>`;
  return markup`<tr data-holders="${holder.id}">${name}<td class="number">${grouped(holder.actionCount)}</td>${cells}${hasOthers && rest}</tr>\n`;
}

export function gridSection(holders: readonly HolderSummary[], askedActions: readonly string[]): Section {
  const columns = columnsFor(holders, askedActions);
  const hasOthers = collect(holders, ({ services }) => Object.keys(services)).some((name) => !columns.includes(name));
  const namesakes = groupBy(holders, ({ holder }) => holder);
  const rows = holders.map((holder) => row(holder, columns, hasOthers, namesakes.get(holder.holder) ?? []));
  const head = columns.map((service) => markup`<th scope="col" class="service"><span>${service}</span></th>`);
  const legend = LEVELS.map(
    (level) => markup`<span><b class="${letterOf(level)}">${letterOf(level)}</b> ${LEVEL_NAMES[level]}</span> `,
  );
  const body = markup`<p>The highest level of access that each holder's own policies allow, or may, on some resource. Permissions is the power to change who has access.
${hasOthers && "The last column has the highest level among the other services, and their number."}</p>
<p class="legend">${legend}</p>
<div class="scroll" tabindex="0" role="group" aria-label="Holders by services"><table class="grid">
<thead><tr><th scope="col">Holder</th><th scope="col" class="number">Actions</th>${head}${hasOthers && markup`<th scope="col">Other<br>services</th>`}</tr></thead>
<tbody>\n${rows}</tbody></table></div>`;
  return { id: "grid", title: "Access by service", body };
}
