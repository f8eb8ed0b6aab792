// Helpers for writing messages: safe quoting, lists, plurals and numbers.
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const MAX_CODE_LENGTH = 300;

/** Escapes the characters that would break a line, or that a terminal or a CI log would act on. */
export function printable(text: string): string {
  if (!/[^ -"$-~]/.test(text)) return text;
  // Control characters, line separators, and the marks that reorder text on screen.
  const unprintable = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Cs}\ufeff\p{Noncharacter_Code_Point}]/gu;
  return text
    .replace(unprintable, (char) => NAMED_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replaceAll("##[", "#\\u0023["); // GitHub Actions obeys an old-style `##[command]` anywhere in a line.
}

/**
 * Quotes text for a message. Everything taken from a file goes through here, so backticks in a
 * message are always ours and always paired, which the Markdown reporters rely on.
 */
export function code(text: string): string {
  const short = text.length > MAX_CODE_LENGTH ? `${text.slice(0, MAX_CODE_LENGTH)}…` : text;
  return `\`${printable(short).replaceAll("`", "\\u0060") || '""'}\``;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** Joins items as "a, b and c". Items past `limit` are counted instead, if there are two or more: "a, b and 5 more". */
export function listOf(items: readonly string[], limit = Infinity, conjunction = "and"): string {
  const shown = items.length > limit + 1 ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1) ?? ""}`;
}

export function codeList(items: readonly string[], limit = 4, conjunction = "and"): string {
  const shown =
    items.length > limit + 1 ? [...items.slice(0, limit).map(code), `${items.length - limit} more`] : items.map(code);
  return listOf(shown, Infinity, conjunction);
}

/** Picks the singular or plural word to go with a list, as in `agree(actions, "is", "are")`. */
export function agree(items: readonly unknown[], one: string, many: string): string {
  return items.length === 1 ? one : many;
}

/** Formats 6144 as "6,144", without the start-up cost of `Intl`. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Makes a sentence from another tool, such as a parser's error, safe in a message: words that could be markup are quoted. */
export function foreign(sentence: string): string {
  return sentence
    .trim()
    .split(/\s+/)
    .map((word) => (/^\(?[a-z\d][a-z\d'-]*[.,:;)]*$/i.test(word) ? word : code(word)))
    .join(" ");
}
