// The characters that stand for something other than themselves. IAM allows none above U+00FF, so these are free.

/** One unknown part of a value, which may come to any text or to none. */
export const UNKNOWN = "\uffff";
/** Text that is not known here but is never empty: a policy variable, or `${AWS::AccountId}`. */
export const FILLED = "\ufffe";

/** Wildcards for the reference's ARN templates, in which a name may hold no colon or no slash. */
export const ONE_BUT_COLON = "\ufdd0";
export const RUN_BUT_COLON = "\ufdd1";
export const ONE_BUT_SLASH = "\ufdd2";
export const RUN_BUT_SLASH = "\ufdd3";

/** In a comparison, any unknown that only one side has, so that those in the same position correspond. */
export const UNPAIRED = "\ue010";

const LITERAL_STAR = "\ue000";
const LITERAL_QUESTION_MARK = "\ue001";
const REPLACEMENT = "\ufffd";

/** From here on, a character may stand for text of any length. */
export const FIRST_MASK_CODE = 0xe000;

const MARKS = /[\ue010-\uf8ff]+/g;
const MARKS_PER_ROW = 0x1000;

/** A name for one unknown or policy variable, which equals only itself. Two characters give enough for any file. */
export function markAt(index: number): string {
  return String.fromCharCode(0xe100 + Math.floor(index / MARKS_PER_ROW), 0xe900 + (index % MARKS_PER_ROW));
}

export function hasMark(text: string): boolean {
  return text.search(MARKS) >= 0;
}

export function maskMarks(text: string): string {
  return text.replace(MARKS, UNKNOWN);
}

/** The marks and wildcards of a pattern, in order. */
export function skeletonOf(pattern: string): string {
  return pattern.replace(/[^*?\ue100-\uf8ff]/g, "");
}

/** Where the first `UNKNOWN` or `FILLED` is, or -1. */
export function firstMaskIn(text: string): number {
  return text.search(/[\ufffe\uffff]/);
}

/** The plain text that a pattern starts with. */
export function literalPrefixOf(pattern: string): string {
  return pattern.slice(0, pattern.search(/[*?\ufffe\uffff]|$/));
}

/** The widest pattern that masked text can come to. */
export function widest(text: string): string {
  return /[\ue010-\uffff]/.test(text)
    ? text.replaceAll(UNKNOWN, "*").replaceAll(FILLED, "?*").replace(MARKS, "*")
    : text;
}

/** Text in which `*` and `?` are no wildcards. */
export function literal(text: string): string {
  return text.replaceAll("*", LITERAL_STAR).replaceAll("?", LITERAL_QUESTION_MARK);
}

/** Text from a file, in which nothing passes for an unknown part. */
export function withoutUnknown(text: string): string {
  return text.includes(UNKNOWN) ? text.replaceAll(UNKNOWN, REPLACEMENT) : text;
}
