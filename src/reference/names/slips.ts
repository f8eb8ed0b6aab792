// Tells a typo (a "slip") from a different word. Edit distance cannot, since `Detach` is as near to `Attach` as many typos.
import { nearestSpellings } from "../../support/spelling.js";
import { isActionWord } from "../aws/operations.js";
import { wordsOf } from "../aws/words.js";

/** Words that look alike but allow different things. A typo near two in a group is not corrected: `aet` may be `get` or `set`. */
const RIVALS: readonly (readonly string[])[] = [
  ["get", "set", "put"],
  ["attach", "detach"],
  ["encrypt", "decrypt"],
  ["ingress", "egress"],
  ["import", "export"],
  ["enable", "disable"],
  ["increase", "decrease"],
  ["include", "exclude"],
  ["pull", "push"],
];

/** Whether `typed` is `text` with two adjacent letters swapped. Safe to correct: no swap turns `attach` into `detach`, say. */
function isSwap(typed: string, text: string): boolean {
  return isOneSlip(typed, text, false) && typed.length === text.length;
}

/** Whether `typed` is `word` with one letter added, dropped or (if `mayReplace`) replaced, or two neighbours swapped. */
export function isOneSlip(typed: string, word: string, mayReplace = true): boolean {
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) at++;
  const [a, b] = [typed.slice(at), word.slice(at)];
  if (a === b) return false;
  const areSwapped = a === b.charAt(1) + b.charAt(0) + b.slice(2);
  return a.slice(1) === b || a === b.slice(1) || areSwapped || (mayReplace && a.slice(1) === b.slice(1));
}

function differInNumber(a: string, b: string): boolean {
  const pluralsOf = (word: string): string[] => [`${word}s`, `${word}es`, word.replace(/y$/, "ies")];
  return pluralsOf(a).includes(b) || pluralsOf(b).includes(a);
}

/** Whether `typed` is also one typo from the opposite of `word`: `ntag` could be meant as `tag` or as `untag`. */
function isHalfReversed(typed: string, word: string): boolean {
  const stem = word.replace(/^(un|de)/, "");
  const opposites = stem === word ? ["un", "de"].map((prefix) => prefix + word) : [stem];
  return opposites.some((other) => isOneSlip(typed, other) && isActionWord(other));
}

/** Whether the two words differ only in a prefix, as `reregister` and `deregister` do. That is another word, not a typo. */
function hasOtherPrefix(typed: string, word: string): boolean {
  const [[, own, stem] = [], [, other, otherStem] = []] = [typed, word].map(
    (text) => /^(re|de|un|en|in)(.+)$/.exec(text) ?? [],
  );
  return stem !== undefined && stem === otherStem && own !== other;
}

function isTypoOf(typed: string, word: string): boolean {
  if (typed.length < 2 || /\d/.test(typed + word) || isActionWord(typed) || hasOtherPrefix(typed, word)) return false;
  const rivals = RIVALS.find((group) => group.includes(word))?.filter((other) => other !== word) ?? [];
  if (rivals.some((rival) => isOneSlip(typed, rival))) return false;
  if (isOneSlip(typed, word)) return !isHalfReversed(typed, word);
  // Accept two typos only in a word of 6 or more letters whose first 3 are right, since opposites (`enable`, `disable`) differ at
  // the start. Do not accept `word` plus extra letters, since that may be a different word.
  const startsAlike = typed.slice(0, 3) === word.slice(0, 3) && !typed.startsWith(word);
  return word.length >= 6 && startsAlike && nearestSpellings(typed, [word]).length > 0;
}

/** Whether `typed` is the action `name` apart from plurals and a typo in one word. An added or missing word is no typo. */
export function isMisspellingOf(typed: string, name: string): boolean {
  const fits = (rest: string, words: readonly string[], maySlip: boolean): boolean => {
    const [word, ...later] = words;
    if (word === undefined) return rest === "";
    if (rest.startsWith(word) && fits(rest.slice(word.length), later, maySlip)) return true;
    return [-2, -1, 0, 1, 2].some((more) => {
      const length = Math.max(1, word.length + more);
      const [part, after] = [rest.slice(0, length), rest.slice(length)];
      if (differInNumber(part, word)) return fits(after, later, maySlip);
      return maySlip && part !== word && isTypoOf(part, word) && fits(after, later, false);
    });
  };
  const letters = typed.toLowerCase().replace(/[\s_-]/g, "");
  // If `typed` has a word that other actions use and `name` lacks, like `Role` in `GetRole` for `GetRule`, it is no typo.
  const own = wordsOf(name);
  const isOtherWord = (word: string): boolean =>
    isActionWord(word) && !own.join("").includes(word) && !own.some((each) => differInNumber(each, word));
  return isSwap(letters, own.join("")) || (!wordsOf(typed).some(isOtherWord) && fits(letters, own, true));
}
