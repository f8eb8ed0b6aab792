import { SEVERITIES, type Severity } from "../../rules/rule.js";
import type { Detection } from "../lint/detection.js";
import type { Outcome } from "../lint/outcome.js";
import { distinctPolicies } from "../lint/report.js";
import { compareText, groupBy, unique } from "../support/collections.js";
import { code, grouped, plural, printable } from "../support/phrases.js";
import { lineSpan, placeOf, positionOf, type Source, type Span } from "../support/source.js";
import {
  checkedSentence,
  compressPaths,
  countBySeverity,
  groupIdentical,
  notShown,
  verdictSentence,
} from "./summary.js";
import { colorsOf, columns, wrap, type Colors } from "./terminal.js";
import { visibleOf, type Reporter, type View } from "./view.js";

const SEVERITY_COLORS = { error: "red", warning: "yellow", info: "cyan" } as const satisfies Record<
  Severity,
  keyof Colors
>;
const MAX_CITATIONS = 2;
const MAX_EDIT_LINES = 40;
/** How much of a long line, as in minified JSON, is shown around the underline. */
const CONTEXT = 60;

function shown(text: string): string {
  return printable(text.replaceAll("\t", "  "));
}

function excerpt(source: Source, span: Span, line: number): { text: string; offset: number; length: number } {
  const whole = lineSpan(source, line);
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

function editLines(detection: Detection, view: View, colors: Colors): string[] {
  const lines = (view.editFor?.(detection) ?? []).flatMap(({ line, before, after }) => [
    colors.dim(`@ line ${line}`),
    ...before.map((text) => colors.red(`- ${shown(text)}`)),
    ...after.map((text) => colors.green(`+ ${shown(text)}`)),
  ]);
  if (lines.length <= MAX_EDIT_LINES && lines.every((text) => text.length < 4 * CONTEXT)) return lines;
  return ["`policy-lint fix` prints the edit, which is too long to show here."];
}

function formatFinding([detection, ...others]: [Detection, ...Detection[]], view: View): string {
  const colors = colorsOf(view);
  const { rule, severity, summary, consequence, help, source, span, policy, statement, citations, crossCheck } =
    detection;
  const paint = colors[SEVERITY_COLORS[severity]];
  const { line } = positionOf(source, span.start);
  const pad = " ".repeat(String(line).length);
  const note = (label: string, body: string | undefined, isWrapped = true): string[] => {
    const indent = " ".repeat(pad.length + label.length + 5);
    return body
      ? [`${pad} ${colors.blue("=")} ${colors.bold(`${label}:`)} ${isWrapped ? wrap(body, view.width, indent) : body}`]
      : [];
  };
  const context = [
    policy?.isBare === false && code(policy.name),
    statement?.sid && `statement ${code(statement.sid.written)}`,
  ]
    .filter(Boolean)
    .join(", ");
  const { text, offset, length } = excerpt(source, span, line);
  const elsewhere =
    others.length > 2
      ? compressPaths(others.map((other) => other.source.path))
      : others.map((other) => placeOf(other.source, other.span));
  const title = `${severity}[${rule}]`;
  const edit = editLines(detection, view, colors);
  return [
    `${colors.bold(paint(title))}: ${colors.bold(
      wrap(`${title}: ${summary}`, view.width, "    ")
        .slice(title.length + 1)
        .replace(/^ /, ""),
    )}`,
    `${pad}${colors.blue("-->")} ${printable(placeOf(source, span))}${context ? colors.dim(` (${context})`) : ""}`,
    `${colors.blue(`${line} |`)} ${text}`,
    `${pad} ${colors.blue("|")} ${" ".repeat(offset)}${paint("^".repeat(length))}`,
    ...note("why", consequence),
    ...note("help", help),
    ...edit.map(
      (editLine, index) =>
        `${pad} ${index === 0 ? `${colors.blue("=")} ${colors.bold("fix:")}` : "      "} ${editLine}`,
    ),
    ...note("aws", crossCheck && verdictSentence(crossCheck)),
    ...(crossCheck?.findings ?? []).flatMap((finding) =>
      note(
        "aws",
        printable(`${finding.issueCode} at line ${positionOf(source, finding.span.start).line}: ${finding.url}`),
        false,
      ),
    ),
    ...citations
      .slice(0, view.isVerbose ? Infinity : MAX_CITATIONS)
      .flatMap(({ url }) => note("see", printable(url), false)),
    ...elsewhere.flatMap((place) => note("also in", printable(place), false)),
  ].join("\n");
}

function formatUnseen({ files }: Outcome): string[] {
  const lines = files.flatMap((file) => [
    ...(file.status === "skipped" ? [`skipped: ${printable(file.path)} (${file.reason ?? ""})`] : []),
    ...distinctPolicies(file).flatMap(({ unresolved }) =>
      unresolved.map(({ span, written }) => `unresolved: ${printable(placeOf(file.source, span))} ${code(written)}`),
    ),
  ]);
  return lines.length > 0 ? [lines.join("\n")] : [];
}

function formatSummary(outcome: Outcome, visible: readonly Detection[], distinct: number, view: View): string {
  const rows = [...groupBy(visible, ({ severity, rule }) => `${SEVERITIES.indexOf(severity)} ${rule}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => [
      `  ${group[0].severity}`,
      group[0].rule,
      `${grouped(group.length)} in ${plural(unique(group.map(({ source }) => source)).length, "file")}`,
    ]);
  const found =
    visible.length === 0
      ? "No findings."
      : `Found ${countBySeverity(visible)}${distinct < visible.length ? `, ${grouped(distinct)} of them distinct` : ""}.`;
  return [
    colorsOf(view).bold(`${checkedSentence(outcome)} ${found}`),
    ...columns(rows),
    ...notShown(outcome, view).map((line) => `${line}.`),
  ].join("\n");
}

export const text: Reporter = (outcome, view) => {
  const visible = visibleOf(outcome, view);
  const groups = groupIdentical(visible);
  const blocks = [
    ...groups.map((group) => formatFinding(group, view)),
    ...(view.isVerbose ? formatUnseen(outcome) : []),
    formatSummary(outcome, visible, groups.length, view),
  ];
  return `${blocks.join("\n\n")}\n`;
};
