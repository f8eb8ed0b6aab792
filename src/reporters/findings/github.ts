// Formats findings as workflow commands (`::error file=...::`), which GitHub Actions shows as annotations.
import { SEVERITIES, type Finding } from "../../../rules/finding.js";
import { messageOf, wordingOf } from "../../lint/findings.js";
import { printable } from "../../support/phrases.js";
import { sayPrecedent } from "../precedent.js";
import { closingLine, verdictSentence } from "../summary.js";
import { visibleOf, type FindingsView, type Reporter } from "../view.js";

const COMMANDS = { error: "error", warning: "warning", info: "notice" };

function escapeData(text: string): string {
  return text.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A");
}

function escapeProperty(text: string): string {
  return escapeData(text).replace(/[^%]+/g, printable).replaceAll(":", "%3A").replaceAll(",", "%2C");
}

function annotation(finding: Finding, view: FindingsView): string {
  const { severity, rule, place, crossCheck } = finding;
  const { file, line, column, endLine, endColumn } = place;
  const wording = wordingOf(finding);
  const properties = {
    file: view.pathInRepository(file),
    line,
    endLine,
    ...(line === endLine && { col: column, endColumn }),
    title: rule,
  };
  const message = [
    messageOf(wording),
    wording.help,
    finding.precedent && sayPrecedent(finding.precedent, false),
    crossCheck && verdictSentence(crossCheck),
    wording.citations[0]?.url,
  ]
    .filter(Boolean)
    .join("\n");
  const list = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(String(value))}`);
  return `::${COMMANDS[severity]} ${list.join(",")}::${escapeData(message)}`;
}

/** One annotation for each finding. The most severe come first, because GitHub shows only a limited number. */
export function annotations(findings: readonly Finding[], view: FindingsView): string[] {
  return findings
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .map((finding) => annotation(finding, view));
}

export const github: Reporter = (outcome, view) =>
  `${[...annotations(visibleOf(outcome, view), view), closingLine(outcome, view)].join("\n")}\n`;
