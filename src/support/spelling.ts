// Suggests corrections for mistyped names.
import type * as Levenshtein from "fastest-levenshtein";
import { load } from "./package.js";
import { code } from "./phrases.js";

let levenshtein: typeof Levenshtein | undefined;

/** The candidates closest to `word`, ignoring case. Empty if none is close enough for `word` to be a typo of it. */
export function nearestSpellings(word: string, candidates: Iterable<string>): string[] {
  levenshtein ??= load("fastest-levenshtein") as typeof Levenshtein;
  const wanted = word.toLowerCase();
  let limit = wanted.length > 14 ? 3 : wanted.length > 3 ? 2 : 1;
  let nearest: string[] = [];
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - wanted.length) > limit) continue;
    const distance = levenshtein.distance(wanted, candidate.toLowerCase());
    if (distance < limit) [limit, nearest] = [distance, []];
    if (distance === limit) nearest.push(candidate);
  }
  return nearest;
}

/** Returns " Did you mean `x`?" for the candidate closest to `word`, or "" if none is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const [nearest] = nearestSpellings(word, candidates);
  return nearest === undefined ? "" : ` Did you mean ${code(nearest)}?`;
}
