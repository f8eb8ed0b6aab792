// An entry for each holder, with its statements and findings.
import { LEVELS, type HolderFinding, type HolderSummary, type Level } from "../../../query/report.js";
import { compareText } from "../../../support/collections.js";
import { plural } from "../../../support/phrases.js";
import { isBroad, LEVEL_NAMES } from "./grid.js";
import { joined, markup, quoted, sentence, type Content, type Markup } from "./markup.js";
import {
  bullets,
  disclosure,
  doubts,
  facts,
  folded,
  holderTags,
  place,
  tag,
  typeLabel,
  type Section,
} from "./parts.js";
import { SharedPolicies } from "./shared-policies.js";
import { statementsTable, type Row } from "./statements.js";
import { assumersList } from "./trust.js";

/** Entries start open on a page with no more holders than this. */
const FEW_HOLDERS = 5;

function servicesAt({ services }: HolderSummary, level: Level): string[] {
  return Object.keys(services).filter((service) => services[service] === level);
}

/** Administrators come first, then holders by how many services they have at each level, from the highest level down. */
export function riskiestFirst(holders: readonly HolderSummary[]): HolderSummary[] {
  const ranked = holders.map((holder) => ({
    holder,
    ranks: [Number(holder.isAdministrator), ...LEVELS.toReversed().map((level) => servicesAt(holder, level).length)],
  }));
  return ranked
    .sort((a, b) => b.ranks.map((rank, index) => rank - (a.ranks[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ holder }) => holder);
}

function servicesFact(holder: HolderSummary, level: Level): [string, Content] {
  const services = servicesAt(holder, level).sort(compareText);
  const text =
    isBroad(holder) && services.length > 10 ? plural(services.length, "service") : joined(services.map(quoted));
  return [LEVEL_NAMES[level], services.length > 0 && text];
}

function findingTags(findings: readonly HolderFinding[]): Content {
  return (["error", "warning"] as const).map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 && tag(plural(count, severity), severity);
  });
}

/** Errors, then warnings, with info folded away. A finding in the holder's own file gives only its line. */
function findingsList(findings: readonly HolderFinding[], holdersFile: string): Content {
  const itemsOf = (wanted: HolderFinding["severity"]): Markup[] =>
    findings
      .filter(({ severity }) => severity === wanted)
      .map(({ severity, message, rule, file, line }) => {
        const where = file === holdersFile ? markup`<small>line&nbsp;${line}</small>` : place({ file, line });
        return markup`${tag(severity, severity)} ${sentence(message)} <code class="place">${rule}</code> ${where}`;
      });
  const [serious, info] = [[...itemsOf("error"), ...itemsOf("warning")], itemsOf("info")];
  return [serious.length > 0 && bullets(serious), info.length > 0 && disclosure(`${info.length} info`, bullets(info))];
}

function entry(holder: HolderSummary, rows: readonly Row[], assumers: Content, isOpen: boolean): Markup {
  const { id, name, workloads, boundaries, unseen, findings = [] } = holder;
  const summary = markup`<summary><b>${quoted(holder.holder)}</b>${typeLabel(holder.type)}${holderTags(holder)}${findingTags(findings)} ${place(holder)}</summary>`;
  const about = facts([
    ["Name in AWS", name !== undefined && quoted(name)],
    ["Assumed by", holder.assumedBy.length > 0 && assumers],
    ["Used by", workloads.length > 0 && folded(workloads.map(quoted), ", ")],
    ["Boundary", boundaries.length > 0 && joined(boundaries.map(quoted))],
    ...LEVELS.toReversed().map((level) => servicesFact(holder, level)),
    ["May have more from", unseen.length > 0 && doubts(unseen)],
    ["Findings", findings.length > 0 && findingsList(findings, holder.file)],
  ]);
  const statements =
    rows.length > 0 ? statementsTable(rows) : markup`<p>No statement that was read gives it access.</p>`;
  return markup`<details class="entry holder" id="holder-${id}" data-holders="${id}"${isOpen && " open"}>${summary}${about}${statements}</details>\n`;
}

/** The holders' section, and the section of the policies that they share, if they share any. */
export function holdersSections(holders: readonly HolderSummary[]): (Section | undefined)[] {
  const shared = new SharedPolicies(holders);
  const byId = new Map(holders.map((holder) => [holder.id, holder]));
  const body = holders.map((holder) =>
    entry(holder, shared.rowsOf(holder), assumersList(holder.assumedBy, byId), holders.length <= FEW_HOLDERS),
  );
  return [{ id: "holders", title: "Holders", body }, shared.section()];
}
