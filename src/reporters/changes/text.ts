// Formats a report of changes for a terminal.
import type { ChangeKind } from "../../access/compare/changes.js";
import type { Line } from "../../diff/changes.js";
import { groupBy } from "../../support/collections.js";
import { codeList } from "../../support/phrases.js";
import { colorsOf, wrap, type Colors } from "../terminal.js";
import type { View } from "../view.js";
import { sayHolders, type Entry } from "./entry.js";
import { MAX_HOLDERS, OPENING, sentenceOf, tidy, type ChangeReport, type Doubt } from "./report.js";

const KIND_COLORS = {
  gained: "green",
  widened: "green",
  changed: "yellow",
  narrowed: "red",
  lost: "red",
} as const satisfies Record<ChangeKind, keyof Colors>;

const INDENT = " ".repeat(12);

function sayLines(lines: readonly (Line & { isOld?: boolean })[], { isVerbose }: View): string {
  const places = codeList(
    lines.map(({ file, line }) => `${file}:${line}`),
    isVerbose ? Infinity : 2,
  );
  return lines.length > 0 ? ` (${lines[0]?.isOld ? "was at " : ""}${places})` : "";
}

/** The report's blocks, from the risky changes to the notes. The verdict is not among them. */
export function textBlocks({ risky, openings, others, doubts, notes }: ChangeReport, view: View): string[] {
  const colors = colorsOf(view);
  const item = (label: string, color: keyof Omit<Colors, "isColorSupported">, text: string): string =>
    `  ${colors[color](label.padEnd(10))}${wrap(text, view.width, INDENT)}`;
  const linesOf = (entry: Entry): string[] => [
    item(entry.kind, KIND_COLORS[entry.kind], sentenceOf(entry, view.isVerbose) + sayLines(entry.lines, view)),
    ...(view.isVerbose && entry.fullTexts.length > 1 ? entry.fullTexts : []).map(
      (text) => `${INDENT}- ${wrap(tidy(text), view.width, `${INDENT}  `)}`,
    ),
  ];
  const headingOf = (entry: Entry): string =>
    entry.risks
      .slice(0, 1)
      .map((risk) => `${risk}: `)
      .join("") + tidy(sayHolders(entry, view.isVerbose ? Infinity : MAX_HOLDERS));
  const sectionsOf = (all: readonly Entry[]): string[][] =>
    [...groupBy(all, headingOf)].map(([heading, entries]) => [
      colors.bold(wrap(heading, view.width, "    ")),
      ...entries.flatMap(linesOf),
    ]);
  const uncertain = (heading: string, own: readonly Doubt[]): string[] =>
    own.length > 0
      ? [
          colors.bold(heading),
          ...own.map(({ text, lines }) => item("uncertain", "yellow", text + sayLines(lines, view))),
        ]
      : [];
  return [
    ...sectionsOf(risky),
    uncertain(OPENING, openings),
    ...sectionsOf(others),
    uncertain("Not worked out", doubts),
    notes.map((note) => wrap(note, view.width, "")),
  ]
    .map((lines) => lines.join("\n"))
    .filter(Boolean);
}
