// Helpers that build Markdown. Callers must pass any text from a user's file through `code()`, so that it cannot be markup.
import type { Citation } from "../reference/aws/citations.js";

export function link({ title, url }: Citation): string {
  return `[${title.replace(/[^\w :.-]/g, "")}](${url.replace(/[^\w:/.#?=&%-]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`;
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
