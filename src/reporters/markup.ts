// Helpers that build Markdown. Callers must pass any text from a user's file through `code()`, so that it cannot be markup.
import type { Citation } from "../reference/aws/citations.js";
import { urlPathOf } from "../support/paths.js";
import { code, grouped } from "../support/phrases.js";
import type { View } from "./view.js";

/** A link whose `text` is already safe as Markdown. */
export function linkTo(text: string, url: string): string {
  return `[${text}](${url.replace(/[^\w:/.#?=&%-]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`;
}

export function link({ title, url }: Citation): string {
  return linkTo(title.replace(/[^\w :.-]/g, ""), url);
}

/** A link to a line, named by the end of its path. Where the repository's site is not known, only the new version has an address. */
export function lineLink(
  { file, line, isOld = false }: { file: string; line: number; isOld?: boolean },
  { urlOf }: View,
  isFileNamed = false,
): string {
  // A path with other characters stays text, since whatever shows the report may read an address in its own way.
  const isPlain = /^[\p{L}\p{N}_./ +-]+$/u.test(file);
  const url = isPlain ? (urlOf?.(file, isOld) ?? (isOld ? undefined : urlPathOf(file))) : undefined;
  const name = isFileNamed
    ? `line ${line}`
    : code(`${url === undefined ? file : file.split("/").slice(-2).join("/")}:${line}`);
  return `${isOld ? "was at " : ""}${url === undefined ? name : linkTo(name, `${url}#L${line}`)}`;
}

/** One line for each of the first `room` items, and then a count of the rest. */
export function firstOf<T>(items: readonly T[], room: number, say: (item: T) => string): string[] {
  const lines = items.slice(0, room).map(say);
  return items.length > room
    ? [...lines, `${grouped(items.length - room)} more did not fit. \`--verbose\` lists all.`]
    : lines;
}

/** Escapes `|`, which ends a table cell even in backticks. After a backslash it is written `\u007c`, as parsers differ on `\\|`. */
function cell(text: string): string {
  return text.replace(/(\\?)\|/g, (_, backslash: string) => (backslash ? "\\\\u007c" : "\\|"));
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}

/** A fenced code block. The fence is longer than any run of backticks in `lines`, so the content cannot close it. */
export function fenced(language: string, lines: readonly string[]): string {
  const longest = (lines.join("\n").match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return [fence + language, ...lines, fence].join("\n");
}

export function details(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function paragraphs(blocks: readonly (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}
