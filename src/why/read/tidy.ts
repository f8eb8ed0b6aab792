// Cleans up a pasted error message: removes the escapes, colours, margins and wrapping that logs and terminals add.
import { stripVTControlCharacters } from "node:util";

const ESCAPES: Readonly<Record<string, string | undefined>> = { n: "\n", r: "\n", t: " " };
const ENTITIES: Readonly<Record<string, string | undefined>> = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&" };

/** Words of AWS's denial messages. If a line break splits one of them, as in "autho" and "rized", it is joined again. */
const WORDS =
  /^(user|not|authorized|perform|resource|because|allows|explicit|deny|with|policy|identity|based|service|control|permissions|boundary|session|endpoint|trust)$/i;

/** Decodes escapes such as `\n`. A run of backslashes counts as one, since each log that quotes a message adds more. */
export function unescape(text: string): string {
  return text.replace(/\\+(?:u([\da-f]{4})|([nrt"'/*_]))?/gi, (all, hex?: string, char?: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : char ? (ESCAPES[char] ?? char) : all,
  );
}

/** Matches the margin at the start of a line: Terraform's `│`, a quote's `>`, a comment's `#`, or a CI log's timestamp. */
const GUTTER = /^(?:[ \t]{0,200}(?:[│┃|╷╵>#]|\d{4}-\d\d-\d\dT[\d:.]{8,20}Z)){1,4}/;

/** Matches a failed row in the SAM CLI's table of stack events, up to the last column, which has the error message. */
const FAILED_ROW = /^.{0,40}?[A-Z]_FAILED {2,200}\S{1,100} {2,200}\S{1,300} {2,200}(?=\S)/;

/** Keeps only the last column on the wrapped lines of a SAM CLI table row, so that other cells do not break up the error. */
function withoutOtherColumns(lines: readonly string[]): string[] {
  let column = 0;
  return lines.map((line) => {
    const row = FAILED_ROW.exec(line)?.[0];
    // Pasting may shift a line by one character, so allow for that when testing whether the line continues the row.
    const isContinued = !row && column > 0 && /^.? {4}/.test(line) && line.charAt(column - 2) === " ";
    if (!isContinued) column = row?.length ?? 0;
    return isContinued ? line.slice(column - 1) : line;
  });
}

/** Returns the cleaned message, in which words are separated by exactly one space or one line break. */
export function tidy(text: string): string {
  const lines = stripVTControlCharacters(unescape(text))
    .replace(/&(?:(quot|apos|lt|gt|amp)|#(\d{2,3}|x[\da-f]{2}));/gi, (all, name?: string, number?: string) =>
      number ? String.fromCharCode(Number(`0${number}`)) : (ENTITIES[name ?? ""] ?? all),
    )
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\u200b-\u200d\ufeff]/g, "")
    .split(/[\r\n]+/);
  return withoutOtherColumns(lines)
    .map((line) =>
      line
        .replace(GUTTER, "")
        .replace(/\s+/g, " ")
        .replace(/[│|] ?$/, "")
        .trim()
        // Strip Markdown's `**bold**` from a whole line, since the stars would be mistaken for a redaction.
        .replace(/^\*\*(?=\w)(.*[^*])\*\*$/, "$1"),
    )
    .filter(Boolean)
    .join("\n")
    .replace(/\b([a-z]{1,12})\n(?=([a-z]{1,12})\b)/gi, (all, head: string, tail: string) =>
      WORDS.test(head + tail) ? head : all,
    );
}
