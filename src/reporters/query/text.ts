// Lays out the answer to a query for a terminal, or as Markdown.
import { printable } from "../../support/phrases.js";
import { lineLink, paragraphs } from "../markup.js";
import { colorsOf, wrap } from "../terminal.js";
import type { View } from "../view.js";
import type { Entry, Line, Outline } from "./outline.js";

export function asText({ headline, sections, closing }: Outline, view: View): string {
  const { bold, dim } = colorsOf(view);
  const say = ({ text, at }: Line, indent: string, home?: Line["at"]): string => {
    const place = at && (at.file === home?.file ? `line ${at.line}` : printable(`${at.file}:${at.line}`));
    return indent + wrap(text, view.width, `${indent}  `) + (place ? dim(` (${place})`) : "");
  };
  const blocks = sections.map(({ title, entries }) => {
    const indent = title === undefined ? "" : "  ";
    const lines = entries.map((entry) =>
      [say(entry, indent), ...entry.details.map((line) => say(line, `${indent}    `, entry.at))].join("\n"),
    );
    return [...(title === undefined ? [] : [bold(`${title}:`)]), ...lines].join("\n");
  });
  return `${paragraphs([bold(wrap(headline, view.width, "")), ...blocks, closing.map((line) => wrap(line, view.width, "")).join("\n")])}\n`;
}

export function asMarkdown({ headline, sections, closing }: Outline, view: View): string {
  const say = ({ text, at }: Line, home?: Line["at"]): string =>
    text + (at ? ` (${lineLink(at, view, at.file === home?.file)})` : "");
  const item = (entry: Entry): string =>
    [`- ${say(entry)}`, ...entry.details.map((line) => `  - ${say(line, entry.at)}`)].join("\n");
  const blocks = sections.flatMap(({ title, entries }) => [
    title !== undefined && `### ${title}`,
    entries.map(item).join("\n"),
  ]);
  return `${paragraphs([`**${headline}**`, ...blocks, ...closing])}\n`;
}
