// Workflow commands, which GitHub Actions shows as annotations.
import { messageOf, type Detection } from "../lint/detection.js";
import { printable } from "../support/phrases.js";
import { rangeOf } from "../support/source.js";
import { checkedSentence, notShown, verdictSentence } from "./summary.js";
import { visibleOf, type Reporter } from "./view.js";
import { SEVERITIES } from "../../rules/rule.js";

const COMMANDS = { error: "error", warning: "warning", info: "notice" };

function escapeData(text: string): string {
  return text.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A");
}

function escapeProperty(text: string): string {
  return escapeData(text).replace(/[^%]+/g, printable).replaceAll(":", "%3A").replaceAll(",", "%2C");
}

function annotation(detection: Detection): string {
  const { severity, rule, source, span, help, citations, crossCheck } = detection;
  const { line, column, endLine, endColumn } = rangeOf(source, span);
  const properties = {
    file: source.path,
    line,
    endLine,
    ...(line === endLine && { col: column, endColumn }),
    title: rule,
  };
  const message = [messageOf(detection), help, crossCheck && verdictSentence(crossCheck), citations[0]?.url]
    .filter(Boolean)
    .join("\n");
  const list = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(String(value))}`);
  return `::${COMMANDS[severity]} ${list.join(",")}::${escapeData(message)}`;
}

/** The worst come first, because GitHub shows only so many. */
export function annotations(detections: readonly Detection[]): string[] {
  return detections.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)).map(annotation);
}

export const github: Reporter = (outcome, view) =>
  `${[...annotations(visibleOf(outcome, view)), [checkedSentence(outcome), ...notShown(outcome, view).map((line) => `${line}.`)].join(" ")].join("\n")}\n`;
