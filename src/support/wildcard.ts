// IAM's wildcards: `*` is any run of characters and `?` is one. Nothing here backtracks
// beyond the last star, so every function takes polynomial time whatever the pattern.
import { FIRST_MASK_CODE, ONE_BUT_COLON, ONE_BUT_SLASH, RUN_BUT_COLON, RUN_BUT_SLASH } from "./masks.js";

export function hasWildcard(text: string): boolean {
  return text.includes("*") || text.includes("?");
}

const STAR = 42;
const QUESTION_MARK = 63;

function scan(pattern: string, text: string, fitsOne: (char: number) => boolean): boolean {
  let at = 0;
  let star = -1;
  let resume = 0;
  for (let index = 0; index < text.length;) {
    const token = at < pattern.length ? pattern.charCodeAt(at) : -1;
    const char = text.charCodeAt(index);
    if (token === STAR) {
      star = at++;
      if (at === pattern.length) return true;
      resume = index;
    } else if (token === char || (token === QUESTION_MARK && fitsOne(char))) {
      at++;
      index++;
    } else if (star >= 0) {
      at = star + 1;
      index = ++resume;
    } else {
      return false;
    }
  }
  while (at < pattern.length && pattern.charCodeAt(at) === STAR) at++;
  return at === pattern.length;
}

const anyCharacter = (): boolean => true;

const singleCharacter = (char: number): boolean => char !== STAR && char < FIRST_MASK_CODE;

export function matches(pattern: string, text: string): boolean {
  return scan(pattern, text, anyCharacter);
}

/** Whether pattern `outer` matches every text that `inner` does. Never wrongly true, but can be wrongly false: `?*` and `*a`. */
export function covers(outer: string, inner: string): boolean {
  return scan(outer, inner, singleCharacter);
}

function isRun(token: string): boolean {
  return token === "*" || token === RUN_BUT_COLON || token === RUN_BUT_SLASH;
}

function accepts(token: string, other: string): boolean {
  if (token === "*" || token === "?") return true;
  if (token === ONE_BUT_COLON || token === RUN_BUT_COLON) return other !== ":";
  if (token === ONE_BUT_SLASH || token === RUN_BUT_SLASH) return other !== "/";
  return token === other;
}

function isPlain(char: string): boolean {
  return char !== "" && char !== "*" && char !== "?" && char < ONE_BUT_COLON;
}

/** Whether some text matches both patterns, as `ab` matches both `a*` and `*b`. */
export function overlaps(first: string, second: string): boolean {
  // Most pairs already differ in the plain text before their first wildcard, so check that before the slower table below.
  let start = 0;
  while (start < first.length && first[start] === second[start] && isPlain(first.charAt(start))) start++;
  if (isPlain(first.charAt(start)) && isPlain(second.charAt(start))) return false;
  const [a, b] = [first.slice(start), second.slice(start)];
  if ((a.startsWith("*") && b.endsWith("*")) || (b.startsWith("*") && a.endsWith("*")) || a === "*" || b === "*")
    return true;
  if (b === "?*") return a !== "";
  let row = new Uint8Array(b.length + 1);
  let next = new Uint8Array(b.length + 1);
  row[0] = 1;
  for (let i = 0; ; i++) {
    const left = a.charAt(i);
    const isLeftRun = isRun(left);
    let isAlive = false;
    for (let j = 0; j <= b.length; j++) {
      if (!row[j]) continue;
      isAlive = true;
      const right = b.charAt(j);
      const isRightRun = isRun(right);
      if (isLeftRun) next[j] = 1;
      if (isRightRun) row[j + 1] = 1;
      if (!left || !right || !(accepts(left, right) || accepts(right, left))) continue;
      if (isLeftRun) row[j + 1] = 1;
      else next[isRightRun ? j : j + 1] = 1;
    }
    if (!isAlive) return false;
    if (i === a.length) return row[b.length] === 1;
    const done = row.fill(0);
    row = next;
    next = done;
  }
}
