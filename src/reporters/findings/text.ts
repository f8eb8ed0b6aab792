// Formats findings for a terminal, each with its source line underlined, followed by a summary.
import type { Finding, Severity } from "../../../rules/finding.js";
import type { Preview } from "../../fix/preview.js";
import { canBeBaselined, wordingOf } from "../../lint/findings.js";
import type { LintResult } from "../../lint/outcome.js";
import { collect, groupBy, unique, type Some } from "../../support/collections.js";
import { code, grouped, plural, printable } from "../../support/phrases.js";
import { formatPlace, lineSpan, type Place, type Source } from "../../support/source.js";
import { groupByCause, placesOf } from "../causes.js";
import { sayPrecedent } from "../precedent.js";
import {
  checkedSentence,
  countBySeverity,
  firstBlocks,
  notShown,
  sectionsOf,
  verdictSentence,
  whereRelated,
} from "../summary.js";
import { colorsOf, columns, wrap, type Colors } from "../terminal.js";
import { visibleOf, type FindingsView, type Reporter, type View } from "../view.js";

const SEVERITY_COLORS = { error: "red", warning: "yellow", info: "cyan" } as const satisfies Record<
  Severity,
  keyof Colors
>;
const MAX_CITATIONS = 2;
/** The lines allowed for findings without `--verbose`. With the summary, this keeps a first run under 200 lines. */
const MAX_LINES = 150;
const MAX_PLACES = 3;
const MAX_EDIT_LINES = 40;
/** How many characters of a long line, as in minified JSON, are shown on each side of the underlined text. */
const CONTEXT = 60;

function shown(text: string): string {
  return printable(text.replaceAll("\t", "  "));
}

function excerpt(source: Source, span: Place): { text: string; offset: number; length: number } {
  const whole = lineSpan(source, span.line);
  const from = Math.max(whole.start, span.start - CONTEXT);
  const end = Math.min(whole.end, span.end, span.start + 2 * CONTEXT);
  const to = Math.min(whole.end, end + CONTEXT);
  const before = (from > whole.start ? "…" : "") + shown(source.text.slice(from, span.start));
  const marked = shown(source.text.slice(span.start, end));
  return {
    text: `${before}${marked}${shown(source.text.slice(end, to))}${to < whole.end ? "…" : ""}`,
    offset: before.length,
    length: Math.max(1, marked.length),
  };
}

function editLines({ replacements, basis }: Preview, colors: Colors): string[] {
  const lines = replacements.flatMap(({ line, before, after }) => [
    colors.dim(`@ line ${line}`),
    ...before.map((text) => colors.red(`- ${shown(text)}`)),
    ...after.map((text) => colors.green(`+ ${shown(text)}`)),
  ]);
  if (lines.length <= MAX_EDIT_LINES && lines.every((text) => text.length < 4 * CONTEXT)) return lines;
  return [`\`policy-lint fix${basis ? " --infer" : ""}\` prints the edit, which is too long to show here.`];
}

function otherPlaces(others: readonly Finding[], { isVerbose }: View): string[] {
  const places = placesOf(others);
  if (isVerbose || places.length <= MAX_PLACES) return places;
  const files = [...groupBy(others, ({ place }) => place.file).values()];
  return [...files.slice(0, MAX_PLACES - 1).flatMap(placesOf), plural(files.length - MAX_PLACES + 1, "more file")];
}

/** The first finding, with the places of the others, which have the same cause. `preview` is the edit to show under it. */
export function formatFinding(
  [finding, ...others]: Some<Finding>,
  preview: Preview | undefined,
  view: FindingsView,
): string {
  const colors = colorsOf(view);
  const { rule, severity, place, policy, statement, crossCheck } = finding;
  const { summary, consequence, help, citations } = wordingOf(finding);
  const paint = colors[SEVERITY_COLORS[severity]];
  const { line } = place;
  const pad = " ".repeat(String(line).length);
  const note = (label: string, body: string | undefined, isWrapped = true): string[] => {
    const indent = " ".repeat(pad.length + label.length + 5);
    return body
      ? [`${pad} ${colors.blue("=")} ${colors.bold(`${label}:`)} ${isWrapped ? wrap(body, view.width, indent) : body}`]
      : [];
  };
  const context = [policy?.isBare === false && code(policy.name), statement?.sid && `statement ${code(statement.sid)}`]
    .filter(Boolean)
    .join(", ");
  const { text, offset, length } = excerpt(view.sourceOf(place.file), place);
  const title = `${severity}[${rule}]`;
  const edit = preview ? editLines(preview, colors) : [];
  return [
    `${colors.bold(paint(title))}: ${colors.bold(
      wrap(`${title}: ${summary}`, view.width, "    ")
        .slice(title.length + 1)
        .replace(/^ /, ""),
    )}`,
    `${pad}${colors.blue("-->")} ${printable(formatPlace(place))}${context ? colors.dim(` (${context})`) : ""}`,
    `${colors.blue(`${line} |`)} ${text}`,
    `${pad} ${colors.blue("|")} ${" ".repeat(offset)}${paint("^".repeat(length))}`,
    ...note("where", whereRelated(finding)),
    ...note("why", consequence),
    ...note("help", help),
    ...note("precedent", finding.precedent && sayPrecedent(finding.precedent, false)),
    ...edit.map(
      (editLine, index) =>
        `${pad} ${index === 0 ? `${colors.blue("=")} ${colors.bold("fix:")}` : "      "} ${editLine}`,
    ),
    ...note("inferred", preview?.basis),
    ...note("aws", crossCheck && verdictSentence(crossCheck)),
    ...(crossCheck?.findings ?? []).flatMap((finding) =>
      note("aws", printable(`${finding.issueCode} at line ${finding.line}: ${finding.url}`), false),
    ),
    ...citations
      .slice(0, view.isVerbose ? Infinity : MAX_CITATIONS)
      .flatMap(({ url }) => note("see", printable(url), false)),
    ...otherPlaces(others, view).flatMap((other) => note("also in", printable(other), false)),
  ].join("\n");
}

function formatUnseen({ files }: LintResult): string[] {
  const lines = files.flatMap((file) => [
    ...(file.status === "skipped" ? [`skipped: ${printable(file.path)} (${file.reason ?? ""})`] : []),
    ...file.unresolved.map(
      ({ place, written, about }) =>
        `unresolved: ${printable(formatPlace(place))} ${code(written)}${about ? ` (${about})` : ""}`,
    ),
    ...file.blindSpots.map(({ place, cause }) => `not worked out: ${printable(formatPlace(place))} ${cause}`),
    ...file.notDownloaded.map(
      ({ line, module, source, version }) =>
        `not downloaded: ${printable(file.path)}:${line} ${code(module)}, from ${code(source)}${version ? ` at ${code(version)}` : ""}`,
    ),
  ]);
  return lines.length > 0 ? [lines.join("\n")] : [];
}

function restOf(groups: readonly Some<Finding>[], view: View): string[] {
  const [first] = groups[0] ?? [];
  if (!first) return [];
  const count = groups.reduce((sum, { length }) => sum + length, 0);
  return [colorsOf(view).dim(`... and ${grouped(count)} more ${first.severity}[${first.rule}].`)];
}

function nextStep(visible: readonly Finding[], isCut: boolean, { suggestsBaseline }: FindingsView): string[] {
  const steps = [
    isCut && "`--rule ID` shows more of one rule, and `--verbose` lists everything.",
    visible.some(({ repair, inference }) => repair ?? inference) &&
      `\`policy-lint fix${visible.some(({ inference }) => inference) ? " --infer" : ""}\` prints the repairs that are safe, and says what the others need.`,
    suggestsBaseline &&
      visible.some(canBeBaselined) &&
      "`policy-lint baseline` records these findings, so that only new ones show.",
  ].filter((step) => typeof step === "string");
  return steps.map((step, index) => `${index === 0 ? "Next:" : "     "} ${step}`);
}

function formatSummary(outcome: LintResult, visible: readonly Finding[], distinct: number, view: View): string[] {
  const rows = sectionsOf(visible, (finding) => finding).map((group) => [
    `  ${group[0].severity}`,
    group[0].rule,
    `${grouped(group.length)} in ${plural(unique(group.map(({ place }) => place.file)).length, "file")}`,
  ]);
  const found =
    visible.length === 0
      ? "No findings."
      : `Found ${countBySeverity(visible)}${distinct < visible.length ? `, ${grouped(distinct)} of them distinct` : ""}.`;
  return [
    colorsOf(view).bold(`${checkedSentence(outcome)} ${found}`),
    ...columns(rows),
    ...notShown(outcome, view).map((line) => wrap(`${line}.`, view.width, "    ")),
  ];
}

export const text: Reporter = (outcome, view) => {
  const visible = visibleOf(outcome, view);
  const groups = groupByCause(visible);
  const sections = sectionsOf<Some<Finding>>(groups, ([finding]) => finding);
  const shownOf = firstBlocks(
    sections,
    (group) => formatFinding(group, view.editFor?.([group[0]]), view),
    view.isVerbose ? Infinity : MAX_LINES,
  );
  const isCut = shownOf.flat().length < groups.length;
  const blocks = [
    ...collect(shownOf, (own, index) => [...own, ...restOf(sections[index]?.slice(own.length) ?? [], view)]),
    ...(view.isVerbose ? formatUnseen(outcome) : []),
    [...formatSummary(outcome, visible, groups.length, view), ...nextStep(visible, isCut, view)].join("\n"),
  ];
  return `${blocks.join("\n\n")}\n`;
};
