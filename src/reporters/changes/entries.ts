// Makes the entries of a report of changes: each edit once, with all the holders that share it, and the riskiest first.
import type { Change } from "../../access/compare/changes.js";
import { isGain, isLoss, type Effects, type WorkloadChange } from "../../diff/changes.js";
import { findAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { managesPermissions } from "../../reference/calls/gravity.js";
import { collect, groupBy, unique, uniqueBy, without, type Some } from "../../support/collections.js";
import { code, codeList, plural } from "../../support/phrases.js";
import { editsOf, placeOf, type Edit } from "./edits.js";
import { holdersOf, sayHolders, type EditedLine, type Entry, type Holder } from "./entry.js";
import { linkEntries, linkEntry } from "./links.js";
import { actionList, PERMISSIONS, READS, riskOfEntry } from "./lists.js";
import { risksOfEdit, RISKY } from "./risks.js";
import { BRIEF, entriesOf, isTrust, sayEdit, UNCUT } from "./statements.js";

/** How many of one statement's edits, or of a workload's gains, an entry names. */
const MAX_CLAUSES = 3;

function joinClauses(clauses: readonly string[], limit = MAX_CLAUSES): string {
  const rest = clauses.length - limit;
  return (rest > 1 ? [...clauses.slice(0, limit), `and ${plural(rest, "more change")}`] : clauses).join("; ");
}

function holderOf({ policy, scope, origin }: Change): Holder {
  return { role: policy, scope, origin };
}

function lineOf({ old, now }: Edit): EditedLine[] {
  const current = now[0] ?? old[0]?.written?.counterpart;
  return collect([current ?? old[0]], (each) => each && { file: each.file, line: each.line, isOld: !current });
}

/** A trust policy's edit sorts with actions that manage permissions, unless it only lets in a service, as every function's does. */
function harmOf(edit: Edit): number {
  const isForServices =
    edit.now.length > 0 &&
    edit.now.every(({ written }) => written?.principals.every(({ origin }) => origin === "service"));
  if (isTrust(edit)) return isForServices ? READS : PERMISSIONS;
  return entriesOf(edit).reduce((least, entry) => Math.min(least, riskOfEntry(entry)), READS);
}

/** Names the statement that an edit is told under, and whether the edit gives or takes. */
function statementKey({ kind, old, now }: Edit): string {
  return JSON.stringify([isGain(kind), collect([...now, ...old].slice(0, 1), placeOf), now.length > 0]);
}

/** Names an action that manages permissions, if only a wildcard grants it, since the reader would not see why the edit is risky. */
function hiddenManagement(edits: readonly Edit[]): string | undefined {
  const managing = (ids: readonly string[]): Action[] => collect(ids, findAction).filter(managesPermissions);
  const entries = collect(edits, entriesOf);
  if (managing(entries).length > 0 || entries.includes("*")) return undefined;
  const all = managing(collect(edits, ({ actions }) => actions));
  const example = all.find(({ name }) => /^(Put|Set|Attach|Add).*(Policy|Acl|Permission)$/.test(name)) ?? all[0];
  return example && `which includes ${code(example.id)}`;
}

/** One holder's edits of one statement. `holders` has that holder, as its own unit and the callers of that unit name it. */
function statementEntry(all: Some<Edit>, holders: readonly Holder[]): Entry {
  // A wildcard on a new resource both gains actions and widens others, and the second edit's words cover the first.
  const covers = (wider: Edit, edit: Edit): boolean =>
    wider.old.length * wider.now.length > 0 &&
    edit.old.length === 0 &&
    without(entriesOf(edit), entriesOf(wider)).length === 0 &&
    without(edit.now[0]?.resources ?? [], wider.now[0]?.resources ?? []).length === 0;
  const edits = all
    .filter((edit) => !all.some((wider) => covers(wider, edit)))
    .sort((a, b) => a.old.length - b.old.length || harmOf(a) - harmOf(b));
  const kinds = edits.map(({ kind }) => kind);
  const [text = "", full = ""] = [BRIEF, UNCUT].map((limits) =>
    joinClauses(unique(edits.map((edit) => sayEdit(edit, limits))), limits === BRIEF ? MAX_CLAUSES : Infinity),
  );
  const origins = holders.map(({ origin }) => origin);
  const risks = collect(all, (edit) => risksOfEdit(edit, origins));
  return {
    kind: kinds.some(isGain) && kinds.some(isLoss) ? "changed" : (kinds[0] ?? all[0].kind),
    holders,
    lines: lineOf(all[0]),
    text,
    fullTexts: full === text ? [] : [full],
    actions: collect(all, (edit) => (isTrust(edit) ? undefined : entriesOf(edit))),
    effect: risks.includes("Permissions management") ? hiddenManagement(all) : undefined,
    risks,
    harm: Math.min(...edits.map(harmOf)),
  };
}

function merged(entries: Some<Entry>): Entry {
  return {
    ...entries[0],
    holders: holdersOf(collect(entries, ({ holders }) => holders)),
    lines: uniqueBy(
      collect(entries, ({ lines }) => lines),
      ({ file, line }) => `${file}:${line}`,
    ),
    fullTexts: unique(collect(entries, ({ fullTexts }) => fullTexts)),
    risks: RISKY.filter((risk) => entries.some(({ risks }) => risks.includes(risk))),
    harm: entries.reduce((least, { harm }) => Math.min(least, harm), READS),
  };
}

/** Text without the names of the modules around a value, so that `module.east.var.queue` and `module.west.var.queue` read alike. */
function withoutModules(text: string): string {
  return text.replace(/\bmodule\.[\w-]+(\[[^\]]*\])?\.(?=module\.|data\.|var\.|local\.|aws_)/g, "");
}

function withHolder(entry: Entry): string {
  const [only, ...more] = entry.fullTexts;
  return `${sayHolders(entry, 2)}: ${only && more.length === 0 ? only : sayEntry(entry)}`;
}

/** From this many, entries that differ only in their values are told as one. */
const MANY_INSTANCES = 3;

/** Merges the entries that a loop or the calls of a module make of one statement, each with its own resources. */
function acrossInstances(entries: readonly Entry[]): Entry[] {
  // Actions, `*` and an outside principal are never folded away.
  const shapeOf = ({ kind, risks, text }: Entry): string =>
    JSON.stringify([
      kind,
      risks,
      risks.some((risk) => risk.includes("principal"))
        ? text
        : text.replace(/`[^`]*`/g, (value) => (/^`(arn:|\$\{)/.test(value) ? String(value.split("*").length) : value)),
    ]);
  return collect([...groupBy(entries, shapeOf).values()], (own) => {
    if (own.length < MANY_INSTANCES) return own;
    const [first] = own;
    const text = `${first.text} for the first holder, and the like for the others`;
    return { ...merged(own), text, fullTexts: own.map(withHolder) };
  });
}

/**
 * Merges the entries of one statement across holders. If a module shows the edit by itself, its text is the one that the author
 * wrote, so its callers add only their holders. Otherwise callers that give the module different values get an entry each.
 */
function acrossHolders(entries: Some<Entry>): Entry[] {
  const calls = (outer: Entry, inner: Entry): boolean =>
    inner.holders[0]?.origin?.callers.includes(outer.holders[0]?.origin?.unit ?? "") ?? false;
  const called = entries.filter(({ holders }) => holders[0]?.origin?.callers.length);
  const innermost = (entry: Entry): Entry =>
    called.find((inner) => calls(entry, inner) && !called.some((other) => calls(inner, other))) ?? entry;
  return [...groupBy(entries, (entry) => withoutModules(innermost(entry).text)).values()].map((group) => {
    const { text, kind } = innermost(group[0]);
    const others = group.filter((each) => withoutModules(each.text) !== withoutModules(text));
    const whole = merged(group);
    const fullTexts = uniqueBy(
      [...whole.fullTexts, ...collect(others, (each) => (each.fullTexts[0] ? [] : withHolder(each)))],
      withoutModules,
    );
    return { ...whole, kind, text, fullTexts };
  });
}

function statementEntries(changes: readonly Change[]): Entry[] {
  const byHolder = groupBy(changes, ({ policy, scope, origin }) => JSON.stringify([policy, scope, origin?.unit]));
  const all = collect([...byHolder.values()], (own) =>
    [...groupBy(editsOf(own), statementKey)].map(([key, edits]) => {
      const sharing = unique(collect(edits, ({ change }) => [change, ...(change.echoes ?? [])]));
      return { key, entry: statementEntry(edits, sharing.map(holderOf)) };
    }),
  );
  return collect([...groupBy(all, ({ key }) => key).values()], ([first, ...rest]) =>
    acrossInstances(acrossHolders([first.entry, ...rest.map(({ entry }) => entry)])),
  );
}

export function sayEntry({ text, effect }: Entry): string {
  return effect ? `${text}, ${effect}` : text;
}

function workloadEntry(workload: WorkloadChange): Entry {
  const { property, before, after, access, origin, at } = workload;
  const [was, is] = [codeList(before, 3, "or"), codeList(after, 3, "or")];
  const text = `${after.length === 0 ? `no longer uses the role ${was}` : `now uses the role ${is}${before.length > 0 ? `, instead of ${was}` : ""}`} (${code(property)})`;
  const marked = <T>(items: readonly T[] = []): T[] => items.map((item) => ({ ...item, origin }));
  const parts = entriesIn({ changes: marked(access?.changes), attachments: marked(access?.attachments) });
  const [gains, losses] = [parts.filter(({ kind }) => isGain(kind)), parts.filter(({ kind }) => !isGain(kind))];
  const say = (own: readonly Entry[], limit: number): string =>
    joinClauses(
      own.map((each) =>
        sayEntry({ ...each, text: each.text.replace(/ (at|de)tached\b/, "").replace(" replaced by ", " for ") }),
      ),
      limit,
    );
  const effectOf = (limit: number): string =>
    [
      gains.length > 0 && `${before.length > 0 ? "so it gains" : "a role that has"} ${say(gains, limit)}`,
      losses.length > 0 &&
        `${gains.length > 0 ? "and" : "so"} it loses ${say(losses, Math.min(limit, gains.length > 0 && limit < Infinity ? 1 : limit))}`,
    ]
      .filter(Boolean)
      .join("; ");
  const [effect, full] = [effectOf(MAX_CLAUSES), effectOf(Infinity)];
  return linkEntry(workload, text, {
    lines: at ? [{ ...at, isOld: after.length === 0 }] : [],
    effect: effect || undefined,
    fullTexts: full === effect ? [] : [`${text}, ${full}`],
    risks: collect(gains, ({ risks }) => risks),
    harm: access ? Math.min(READS, ...parts.map(({ harm }) => harm)) : PERMISSIONS,
  });
}

/** Tells the holders that were removed from a unit in one entry, and not by each statement that they had. */
function withRemovals(entries: readonly Entry[]): Entry[] {
  const isRemoval = ({ kind, holders }: Entry): boolean =>
    kind === "lost" && holders.every(({ origin }) => origin?.state === "removed");
  const groups = groupBy(entries, (entry) => (isRemoval(entry) ? entry.holders[0]?.origin?.unit : entry));
  return collect([...groups.values()], (own) => {
    if (own.length < MANY_INSTANCES) return own;
    const [whole, actions] = [merged(own), unique(collect(own, (each) => each.actions))];
    const lines = whole.lines.toSorted((a, b) => a.line - b.line).slice(0, 1);
    const fate =
      whole.holders.length > 1 ? "all their access, since they are removed" : "all its access, since it is removed";
    const text = `${fate}${actions.length > 0 ? `${whole.holders.length > 1 ? ". Between them they had" : ":"} ${actionList(actions, BRIEF.actions / 2)}` : ""}`;
    const fullTexts = own.map((each) =>
      whole.holders.length > 1 ? withHolder(each) : (each.fullTexts[0] ?? sayEntry(each)),
    );
    return { ...whole, text, effect: undefined, lines, fullTexts };
  });
}

function rankOf({ risks: [risk], kind, harm }: Entry): number {
  return (risk ? RISKY.indexOf(risk) : RISKY.length + Number(!isGain(kind))) * 10 + harm;
}

/** The entries, with risky ones first, then other gains, then losses. Like edits in several places, as in copies, are one entry. */
export function entriesIn(effects: Partial<Effects>): Entry[] {
  const { changes = [], workloads = [] } = effects;
  const all = [...statementEntries(changes), ...linkEntries(effects), ...workloads.map(workloadEntry)];
  const alike = groupBy(all, (entry) => JSON.stringify([entry.kind, sayEntry(entry), entry.fullTexts]));
  return withRemovals([...alike.values()].map(merged)).sort((a, b) => rankOf(a) - rankOf(b));
}
