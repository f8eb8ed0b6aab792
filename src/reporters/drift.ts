// Formats the answer of `drift` as text, Markdown or JSON.
import { CHANGE_KINDS } from "../access/compare/changes.js";
import type { AccessDiff } from "../diff/changes.js";
import type { Group } from "../drift/grouping.js";
import type { Drift, FileDrift } from "../drift/index.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { code, codeList, grouped, listOf, plural } from "../support/phrases.js";
import { changesAsData } from "./changes/data.js";
import { entriesIn } from "./changes/entries.js";
import { sayHolders } from "./changes/entry.js";
import { actionList } from "./changes/lists.js";
import { MAX_HOLDERS, sentenceOf } from "./changes/report.js";
import { formatJson } from "./json.js";
import { paragraphs } from "./markup.js";
import { colorsOf, wrap } from "./terminal.js";
import type { AnswerReporters, View } from "./view.js";

const MAX_LINES = 150;
const MAX_CLOSING = 10;

interface Outline {
  readonly text: string;
  readonly under?: readonly Outline[];
}

/** How fully a difference is described: every change as `diff` shows it, or only the first action of each kind of change. */
type Detail = "changes" | "actions";

/** Shortens folder names: drops the parent path that they share, and writes consecutive versions as "`4.10` to `4.14`". */
class Names {
  readonly parent: string;

  constructor(private readonly folders: readonly string[]) {
    const steps = folders.map((folder) => folder.split("/").slice(0, -1));
    const [first = []] = steps;
    const end = first.findIndex((step, index) => steps.some((other) => other[index] !== step));
    this.parent = first
      .slice(0, end < 0 ? undefined : end)
      .map((step) => `${step}/`)
      .join("");
  }

  one(folder: string): string {
    return code(folder.slice(this.parent.length));
  }

  some(members: readonly string[]): string {
    const isNumbered = (member: string): boolean => /\d/.test(member.slice(this.parent.length));
    let numbered = 0;
    const runs = groupBy(members, (member) =>
      isNumbered(member) ? this.folders.indexOf(member) - numbered++ : member,
    );
    return listOf(
      [...runs.values()].flatMap((run) => {
        const names = run.map((member) => this.one(member));
        return names.length > 2 ? `${names[0] ?? ""} to ${names.at(-1) ?? ""}` : names;
      }),
    );
  }
}

function changeLines(diff: AccessDiff, view: View): Outline[] {
  const entries = entriesIn(diff).map((entry) => ({ ...entry, who: sayHolders(entry, MAX_HOLDERS) }));
  // A bare policy is named after its file, and the heading above names the file, so the policy's name is not repeated.
  const isBare = diff.changes.some(({ policy, before, after }) =>
    [...before, ...after].some(({ file }) => `/${file}`.includes(`/${policy}.`)),
  );
  const isOneHolder = isBare && unique(entries.map(({ who }) => who)).length === 1;
  return [
    ...entries.map((entry) => ({
      text: `${isOneHolder ? "" : `${entry.who}: `}${entry.kind} ${sentenceOf(entry, view.isVerbose)}`,
    })),
    ...diff.uncertain.map(({ cause }) => ({ text: `uncertain: ${cause}` })),
    ...(view.isVerbose ? diff.notes.map((text) => ({ text })) : []),
  ];
}

function inBrief(diff: AccessDiff): string {
  const links = entriesIn({ ...diff, changes: [] });
  const parts = collect(CHANGE_KINDS, (kind) => {
    const actions = unique(
      collect(diff.changes, (each) => (each.change === kind ? (each.shortActions ?? each.actions) : [])),
    );
    const titles = [
      ...(actions.length > 0 ? [actionList(actions, 1)] : []),
      ...collect(links, (each) => (each.kind === kind ? each.text : [])),
    ];
    return titles.length > 0 ? `${kind} ${listOf(titles, 1)}` : undefined;
  });
  return [...parts, ...(diff.uncertain.length > 0 ? [`${grouped(diff.uncertain.length)} uncertain`] : [])].join("; ");
}

function groupOutline(
  { members, difference }: Group,
  above: Group | undefined,
  names: Names,
  detail: Detail,
  view: View,
): Outline {
  const who = names.some(members);
  if (!difference) return { text: who };
  const { from, diff } = difference;
  if (detail !== "actions") return { text: `${who}, against ${names.one(from)}:`, under: changeLines(diff, view) };
  return {
    text: `${who}${above?.members.includes(from) ? "" : `, against ${names.one(from)}`}: ${inBrief(diff)}`,
  };
}

function fileOutline({ path, groups }: FileDrift, names: Names, detail: Detail, view: View): Outline {
  return {
    text: `${code(path)}: ${plural(groups.length, "group")}`,
    under: groups.map((group, index) => groupOutline(group, groups[index - 1], names, detail, view)),
  };
}

function closingOutlines({ files }: Drift, names: Names, { isVerbose }: View): Outline[] {
  const limit = isVerbose ? Infinity : 2;
  const absences = groupBy(
    files.filter(({ missing }) => missing.length > 0),
    ({ missing }) => names.some(missing),
  );
  const pathsOf = (own: readonly FileDrift[]): string =>
    codeList(
      own.map(({ path }) => path),
      limit,
    );
  const alike = files.filter(({ groups }) => groups.length === 1 && (groups[0]?.members.length ?? 0) > 1);
  const notes = files.flatMap(({ path, notes: own }) => own.map((note) => ({ text: `${code(path)}: ${note}` })));
  return [
    { text: "Missing", under: [...absences].map(([where, own]) => ({ text: `from ${where}: ${pathsOf(own)}` })) },
    {
      text: "Not compared, because it does not parse",
      under: files.flatMap(({ unparsed }) =>
        unparsed.map(({ file, line, reason }) => ({ text: `${code(`${file}:${line}`)}: ${reason}` })),
      ),
    },
    {
      text: "The same in every copy that was compared",
      under: isVerbose ? alike.map(({ path }) => ({ text: code(path) })) : [],
    },
    {
      text: "Notes on copies that are in one group",
      under:
        notes.length > limit + 1 ? [...notes.slice(0, limit), { text: `And ${notes.length - limit} more.` }] : notes,
    },
  ].filter(({ under }) => under.length > 0);
}

function summaryOf({ files, folders, ignoresPartition }: Drift, names: Names): string {
  const count = (isSo: (file: FileDrift) => boolean): number => files.filter(isSo).length;
  const [differing, absent] = [count(({ groups }) => groups.length > 1), count(({ missing }) => missing.length > 0)];
  const unparsed = files.flatMap((file) => file.unparsed).length;
  const found = [
    differing > 0
      ? `${grouped(differing)} ${differing === 1 ? "differs" : "differ"} in access`
      : "no two copies that were compared differ in access",
    absent > 0 && `${grouped(absent)} ${absent === 1 ? "is" : "are"} missing somewhere`,
    unparsed > 0 && `${plural(unparsed, "copy does", "copies do")} not parse`,
  ].filter((part) => part !== false);
  const where = `${names.some(folders)}${names.parent ? `, under ${code(names.parent)}` : ""}`;
  return `Compared ${plural(files.length, "file")} in ${where}: ${listOf(found)}.${ignoresPartition ? " Every partition was read as `aws`." : ""}`;
}

/** Writes the report in as much detail as fits in `MAX_LINES`. If even the brief form is too long, the last files are left out. */
function report(drift: Drift, view: View, format: (outline: Outline) => string): string {
  const names = new Names(drift.folders);
  const differing = drift.files.filter(({ groups }) => groups.length > 1);
  const [closing, summary] = [closingOutlines(drift, names, view), summaryOf(drift, names)];
  const written = (outlines: readonly Outline[], ...end: string[]): string =>
    `${paragraphs([outlines.map(format).join("\n"), wrap([summary, ...end].join(" "), view.width, "")])}\n`;
  const fits = (text: string): boolean => text.split("\n").length - 1 <= MAX_LINES;
  const outlinesWith = (detail: Detail): Outline[] => differing.map((file) => fileOutline(file, names, detail, view));
  const everything = [...outlinesWith("changes"), ...closing];
  if (view.isVerbose) return written(everything);
  const whole = written(everything, "`--verbose` says the rest.");
  if (fits(whole)) return whole;
  const brief = outlinesWith("actions");
  const cut = closing.map(({ text, under = [] }) => ({
    text,
    under:
      under.length > MAX_CLOSING
        ? [...under.slice(0, MAX_CLOSING - 1), { text: `And ${under.length - MAX_CLOSING + 1} more.` }]
        : under,
  }));
  for (let shown = Math.min(brief.length, MAX_LINES / 3); ; shown--) {
    const left = differing.slice(shown).map(({ path }) => path);
    const rest = left.length > 0 ? [{ text: `These differ too: ${codeList(left, 6)}` }] : [];
    const text = written(
      [...brief.slice(0, shown), ...rest, ...cut],
      "A group is told by how it differs from the one above. `--verbose` says the rest.",
    );
    if (fits(text) || shown === 0) return text;
  }
}

function asText({ text, under = [] }: Outline, view: View, depth = 0): string {
  const indent = "  ".repeat(depth);
  const line = wrap(text, view.width, `${indent}    `);
  return [
    indent + (depth === 0 ? colorsOf(view).bold(line) : line),
    ...under.map((each) => asText(each, view, depth + 1)),
  ].join("\n");
}

function asBullets({ text, under = [] }: Outline, depth = 0): string {
  return [
    `${"  ".repeat(depth)}- ${depth === 0 ? `**${text}**` : text}`,
    ...under.map((each) => asBullets(each, depth + 1)),
  ].join("\n");
}

export const DRIFT_REPORTERS: AnswerReporters<Drift> = {
  text: (drift, view) => report(drift, view, (outline) => asText(outline, view)),
  markdown: (drift, view) => report(drift, { ...view, width: Infinity }, (outline) => asBullets(outline)),
  json: ({ folders, ignoresPartition, files }) =>
    formatJson({
      version: 1,
      folders,
      ignoresPartition,
      files: files.map(({ path, groups, missing, unparsed, notes }) => ({
        path,
        groups: groups.map(({ members, difference }) => ({
          members,
          ...(difference && { comparedWith: difference.from, ...changesAsData(difference.diff) }),
        })),
        missing,
        unparsed,
        notes,
      })),
    }),
};
