// Formats a report of changes as Markdown: the risky changes, a table of the others, and then the details, folded.
import { groupBy } from "../../support/collections.js";
import { code, grouped, listOf, plural } from "../../support/phrases.js";
import { bullets, details, firstOf, lineLink, paragraphs, table } from "../markup.js";
import type { View } from "../view.js";
import { sayHolders, type EditedLine, type Entry } from "./entry.js";
import { MAX_HOLDERS, OPENING, sentenceOf, tidy, type ChangeReport, type Doubt } from "./report.js";

/** A longer table goes on in a fold. */
const MAX_OPEN_ROWS = 12;
/** More notes than this are folded. */
const MAX_OPEN_NOTES = 2;

/** The files of an uncertain change may be all that says which environments it is for. */
const MAX_DOUBT_LINES = 3;
const MAX_FULL_TEXTS = 8;

function linesOf(
  [first, ...others]: readonly (Omit<EditedLine, "isOld"> & { isOld?: boolean })[],
  view: View,
  isFileNamed = false,
): string {
  return first
    ? `${lineLink(first, view, isFileNamed)}${others.length > 0 ? ` and ${grouped(others.length)} more` : ""}`
    : "";
}

function inBrackets(text: string): string {
  return text && ` (${text})`;
}

function holdersOf(entry: Entry, { isVerbose }: View): string {
  return tidy(sayHolders(entry, isVerbose ? Infinity : MAX_HOLDERS));
}

/** The file is not named again if its name is the holder's, as a bare policy's is. */
function lineOfEntry(entry: Entry, view: View): string {
  return linesOf(entry.lines, view, holdersOf(entry, view) === code(entry.lines[0]?.file ?? ""));
}

/** A name cannot wrap, so a column of longer ones would squeeze the changes. Each holder then gets a row of its own. */
const MAX_HOLDER_COLUMN = 32;

function tableOf(entries: readonly Entry[], view: View): string {
  const byHolder = [...groupBy(entries, (entry) => holdersOf(entry, view))];
  const cellsOf = (entry: Entry): string[] => [
    `**${entry.kind}** ${sentenceOf(entry, view.isVerbose)}`,
    lineOfEntry(entry, view),
  ];
  if (byHolder.some(([holders]) => holders.length > MAX_HOLDER_COLUMN))
    return table(
      ["Changes, by holder", "Line"],
      byHolder.flatMap(([holders, own]) => [[`**Holder:** ${holders}`, ""], ...own.map(cellsOf)]),
    );
  return table(
    ["Holder", "Change", "Line"],
    byHolder.flatMap(([holders, own]) => own.map((entry, index) => [index === 0 ? holders : "", ...cellsOf(entry)])),
  );
}

function otherBlocks({ others, risky, openings }: ChangeReport, view: View, room: number): string[] {
  if (others.length === 0) return [];
  const shown = others.slice(0, room);
  const [open, folded] =
    shown.length > MAX_OPEN_ROWS + 2 ? [shown.slice(0, MAX_OPEN_ROWS), shown.slice(MAX_OPEN_ROWS)] : [shown, []];
  return [
    risky.length + openings.length > 0 ? "### Other changes" : "### Changes",
    open.length > 0 ? tableOf(open, view) : "",
    folded.length > 0 ? details(plural(folded.length, "more change"), tableOf(folded, view)) : "",
    shown.length < others.length
      ? `${plural(others.length - shown.length, "more change")} did not fit. \`--verbose\` lists all.`
      : "",
  ];
}

/** What an entry cut short, in full. */
function uncut(entry: Entry, view: View): string[] {
  const holders = tidy(sayHolders(entry, Infinity));
  const texts = view.isVerbose && entry.fullTexts.length < 2 ? [] : entry.fullTexts.map(tidy);
  if (texts.length === 0 && holders === holdersOf(entry, view)) return [];
  const title = `${holders}, ${entry.kind}${inBrackets(lineOfEntry(entry, view))}`;
  return [[title, ...firstOf(texts, view.isVerbose ? Infinity : MAX_FULL_TEXTS, String)].join("\n  - ")];
}

/** Joins a risky entry's holder to its sentence. One that starts with a list of actions, or with a policy's name, needs a verb. */
function verbOf({ kind, text }: Entry): string {
  if (/^(lets|now|no longer) /.test(text)) return "";
  return kind === "gained" && !text.startsWith("managed policy") ? " gained" : ":";
}

/** The report's blocks, without its verdict. Each list has at most `room` items. */
export function markdownBlocks(report: ChangeReport, view: View, room = Infinity): string[] {
  const { risky, openings, others, doubts, notes } = report;
  const sayDoubt = ({ text, lines }: Doubt): string =>
    text +
    inBrackets(
      listOf(
        lines.map((line) => lineLink(line, view)),
        view.isVerbose ? Infinity : MAX_DOUBT_LINES,
      ),
    );
  const sayRisky = (entry: Entry): string =>
    `**${entry.risks[0] ?? ""}:** ${holdersOf(entry, view)}${verbOf(entry)} ${sentenceOf(entry, view.isVerbose)}${inBrackets(lineOfEntry(entry, view))}`;
  const risks = [
    ...firstOf(risky, room, sayRisky),
    ...firstOf(openings, room, (each) => `**${OPENING}:** ${sayDoubt(each)}`),
  ];
  const full = [...risky.slice(0, room), ...others.slice(0, room)].flatMap((entry) => uncut(entry, view));
  const foldedRoom = Math.floor(room / 5);
  const allNotes = notes.map((note) => `_Note:_ ${note}`);
  return [
    risks.length > 0 ? paragraphs(["### Risky", bullets(risks)]) : "",
    ...otherBlocks(report, view, room),
    doubts.length > 0 ? paragraphs(["### Uncertain", bullets(firstOf(doubts, Math.ceil(room / 2), sayDoubt))]) : "",
    full.length > 0 && foldedRoom > 0 ? details("Lists in full", bullets(firstOf(full, foldedRoom, String))) : "",
    ...(notes.length > MAX_OPEN_NOTES
      ? [details(plural(notes.length, "note"), bullets(firstOf(notes, foldedRoom, String)))]
      : allNotes),
  ].filter(Boolean);
}
