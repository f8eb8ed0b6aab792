// Tells a slip of the fingers from another word. `Detach` is as near to `Attach` as many a typing error is.
import { nearestSpellings } from "../../support/spelling.js";
import { isActionWord } from "../aws/operations.js";
import { wordsOf } from "../aws/words.js";

/** Words that are near in spelling and far apart in what they allow. */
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

/** Two neighbours have changed places, which never makes an opposite. */
function isSwap(typed: string, text: string): boolean {
  return isOneSlip(typed, text, false) && typed.length === text.length;
}

/** One letter added or dropped, or two neighbours swapped; or if `mayReplace`, one letter in place of another. */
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

/** `ntag` may be half of `untag`, and `nlock` of `unlock`, as well as a slip in `tag` or `lock`. */
function isHalfReversed(typed: string, word: string): boolean {
  const stem = word.replace(/^(un|de)/, "");
  const opposites = stem === word ? ["un", "de"].map((prefix) => prefix + word) : [stem];
  return opposites.some((other) => isOneSlip(typed, other) && isActionWord(other));
}

/** `reregister` is a word in its own right, and one letter from its opposite. */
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
  // Opposites differ at the start, so two slips count only in the rest of a long word. Two more letters may be a word.
  const startsAlike = typed.slice(0, 3) === word.slice(0, 3) && !typed.startsWith(word);
  return word.length >= 6 && startsAlike && nearestSpellings(typed, [word]).length > 0;
}

/** Whether a name is this action's, but for plurals and a slip in one word. No word may be added or lost. */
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
  // Where the author's capitals show a word that the action lacks, it is not a part of some other word.
  const own = wordsOf(name);
  const isOtherWord = (word: string): boolean =>
    isActionWord(word) && !own.join("").includes(word) && !own.some((each) => differInNumber(each, word));
  return isSwap(letters, own.join("")) || (!wordsOf(typed).some(isOtherWord) && fits(letters, own, true));
}
