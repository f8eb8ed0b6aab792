// Formats an access diff as text, Markdown or JSON.
import type { AccessDiff } from "../../diff/changes.js";
import { formatJson } from "../json.js";
import { paragraphs } from "../markup.js";
import { colorsOf, wrap } from "../terminal.js";
import type { AnswerReporters, View } from "../view.js";
import { changesAsData } from "./data.js";
import { markdownBlocks } from "./markdown.js";
import { reportOf } from "./report.js";
import { textBlocks } from "./text.js";

export function changesAsText(diff: AccessDiff, view: View): string {
  const report = reportOf(diff);
  return `${paragraphs([colorsOf(view).bold(wrap(report.verdict, view.width, "")), ...textBlocks(report, view)])}\n`;
}

function changesAsMarkdown(diff: AccessDiff, view: View): string {
  const report = reportOf(diff);
  return `${paragraphs([`**${report.verdict}**`, ...markdownBlocks(report, view)])}\n`;
}

export const CHANGE_REPORTERS: AnswerReporters<AccessDiff> = {
  text: changesAsText,
  markdown: changesAsMarkdown,
  json: (diff) => formatJson({ version: 1, ...changesAsData(diff) }),
};
