// Undoes what logs, terminals and issue trackers do to a message.
import { stripVTControlCharacters } from "node:util";

const ESCAPES: Readonly<Record<string, string | undefined>> = { n: "\n", r: "\n", t: " " };
const ENTITIES: Readonly<Record<string, string | undefined>> = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&" };

/** The words of a denial, which a terminal's wrapping may cut in two. */
const WORDS = new Set(
  "user not authorized perform resource because allows explicit deny with policy identity based service control permissions boundary session endpoint trust".split(
    " ",
  ),
);

/** Any number of backslashes counts as one, since each log that a message passes through adds its own. */
export function unescape(text: string): string {
  return text.replace(/\\+(?:u([\da-f]{4})|([nrt"'/*_]))?/gi, (all, hex?: string, char?: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : char ? (ESCAPES[char] ?? char) : all,
  );
}

/** A quote's or a diagnostic's bar, a comment's mark, or the time that a CI log puts before each line. */
const GUTTER = /^(?:[ \t]{0,200}(?:[│┃|╷╵>#]|\d{4}-\d\d-\d\dT[\d:.]{8,20}Z)){1,4}/;

/** A row of the SAM CLI's table of stack events, up to its last column, which gives the reason. */
const FAILED_ROW = /^.{0,40}?[A-Z]_FAILED {2,200}\S{1,100} {2,200}\S{1,300} {2,200}(?=\S)/;

/** Each cell of that table is wrapped by itself, so the others' ends lie between the lines of the reason. */
function withoutOtherColumns(lines: readonly string[]): string[] {
  let column = 0;
  return lines.map((line) => {
    const row = FAILED_ROW.exec(line)?.[0];
    // A paste may shift a line by a character.
    const isContinued = !row && column > 0 && /^.? {4}/.test(line) && line.charAt(column - 2) === " ";
    if (!isContinued) column = row?.length ?? 0;
    return isContinued ? line.slice(column - 1) : line;
  });
}

/** In the result, words are parted by one space or one line break. */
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
        // Markdown's bold would pass for a redaction.
        .replace(/^\*\*(?=\w)(.*[^*])\*\*$/, "$1"),
    )
    .filter(Boolean)
    .join("\n")
    .replace(/\b([a-z]{1,12})\n(?=([a-z]{1,12})\b)/gi, (all, head: string, tail: string) =>
      WORDS.has((head + tail).toLowerCase()) ? head : all,
    );
}
