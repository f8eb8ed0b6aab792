// Skims a large JSON text for its lists and objects, so that the tree builder can leave them closed until a reader asks.
// A plan or a data file is mostly values that no reader asks for, and a tree takes tens of times the memory of its text.
import { MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import { LIMITS, pastLimit } from "../budget.js";

/** A shorter list or object takes less memory open than closed. */
const MIN_LENGTH = 128;

/** The text of any policy document or list of statements matches this, even if it writes a letter or digit as an escape. */
const POLICY_WORD = /statement|20(12|08)-10-17|action[s_]*"|\\u00(2d|3\d|[4-7])/gi;

export interface Stretch {
  readonly end: number;
  readonly mayHoldPolicy: boolean;
}

/** The offset after the string that opens at `start`. */
export function endOfString(text: string, start: number): number {
  let close = text.indexOf('"', start + 1);
  if (text[close - 1] === "\\")
    for (close = start + 1; close < text.length && text[close] !== '"';) close += text[close] === "\\" ? 2 : 1;
  return close < 0 ? text.length : close + 1;
}

/** The longer lists and objects of the text's first value, by where they start. Throws if it is too deep or has too many values. */
export function outlineOf(text: string): Map<number, Stretch> {
  const outline = new Map<number, Stretch>();
  const words = text.matchAll(POLICY_WORD);
  const nextWord = (): number => words.next().value?.index ?? Infinity;
  const starts: number[] = [];
  let [lastWord, word, values, isFirst] = [-1, nextWord(), 1, false];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char <= " ") continue;
    const isClosing = char === "]" || char === "}";
    if ((char === "," || (isFirst && !isClosing)) && ++values > LIMITS.jsonValues)
      throw pastLimit(LIMITS.jsonValues, "JSON values");
    isFirst = char === "[" || char === "{";
    if (char === '"') at = endOfString(text, at) - 1;
    else if (isFirst && starts.push(at) > MAX_DEPTH) throw nestedTooDeeply();
    else if (isClosing) {
      const start = starts.pop() ?? 0;
      for (; word < at; word = nextWord()) lastWord = word;
      if (at - start >= MIN_LENGTH) outline.set(start, { end: at + 1, mayHoldPolicy: lastWord > start });
    }
    if (starts.length === 0) break;
  }
  return outline;
}
