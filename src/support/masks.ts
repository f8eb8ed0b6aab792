// Reserved characters that stand for unknowns and special wildcards in masked text. IAM allows no character above U+00FF
// in a policy, so these cannot clash with real text.

/** Stands for one unknown part of a value, which may turn out to be any text, including the empty string. */
export const UNKNOWN = "\uffff";
/** Stands for text that is unknown but never empty, such as a policy variable or `${AWS::AccountId}`. */
export const FILLED = "\ufffe";

/** Like `?` (ONE) and `*` (RUN), but not matching a colon or a slash. They stand for names in AWS's ARN templates. */
export const ONE_BUT_COLON = "\ufdd0";
export const RUN_BUT_COLON = "\ufdd1";
export const ONE_BUT_SLASH = "\ufdd2";
export const RUN_BUT_SLASH = "\ufdd3";

/** Replaces each unknown that only one of two compared policies has. `${a}/*` and `${b}/*` then look equal, but may differ. */
export const UNPAIRED = "\ue010";

const LITERAL_STAR = "\ue000";
const LITERAL_QUESTION_MARK = "\ue001";
const REPLACEMENT = "\ufffd";

/** Character codes from this one up are placeholders. A placeholder may stand for text of any length, so `?` may not match it. */
export const FIRST_MASK_CODE = 0xe000;

const MARKS = /[\ue010-\uf8ff]+/g;
const MARKS_PER_ROW = 0x1000;

/** Returns a mark: two reserved characters that stand for one particular unknown or policy variable, and equal no other. */
export function markAt(index: number): string {
  return String.fromCharCode(0xe100 + Math.floor(index / MARKS_PER_ROW), 0xe900 + (index % MARKS_PER_ROW));
}

export function hasMark(text: string): boolean {
  return text.search(MARKS) >= 0;
}

export function maskMarks(text: string): string {
  return text.replace(MARKS, UNKNOWN);
}

/** Keeps only a pattern's wildcards and its placeholders for particular unknowns (see `markAt`): `a*b?` gives `*?`. */
export function skeletonOf(pattern: string): string {
  return pattern.replace(/[^*?\ue100-\uf8ff]/g, "");
}

/** The index of the first `UNKNOWN` or `FILLED` character in `text`, or -1 if there is none. */
export function firstMaskIn(text: string): number {
  return text.search(/[\ufffe\uffff]/);
}

/** The text before a pattern's first wildcard or unknown: `logs-` for `logs-*`. */
export function literalPrefixOf(pattern: string): string {
  return pattern.slice(0, pattern.search(/[*?\ufffe\uffff]|$/));
}

/** Replaces each unknown in masked text with a wildcard, giving a pattern that matches whatever the text could become. */
export function widest(text: string): string {
  return /[\ue010-\uffff]/.test(text)
    ? text.replaceAll(UNKNOWN, "*").replaceAll(FILLED, "?*").replace(MARKS, "*")
    : text;
}

/** Replaces `*` and `?` with reserved characters, so that they match only themselves and are not wildcards. */
export function literal(text: string): string {
  return text.replaceAll("*", LITERAL_STAR).replaceAll("?", LITERAL_QUESTION_MARK);
}

/** Replaces any U+FFFF in text read from a file, so that it cannot be mistaken for the `UNKNOWN` character. */
export function withoutUnknown(text: string): string {
  return text.includes(UNKNOWN) ? text.replaceAll(UNKNOWN, REPLACEMENT) : text;
}
