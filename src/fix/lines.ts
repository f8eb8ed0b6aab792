// Compares a file's lines before and after its repairs, for patches and for reporting positions in the original file.
import { diffArrays } from "diff";
import { memoizeWeakly } from "../support/collections.js";
import { positionOf, type Place, type Source } from "../support/source.js";
import type { FileFix } from "./fix-inputs.js";

export interface Line {
  readonly mark: " " | "-" | "+";
  /** The line's text, including the line feed that ends it, if any. */
  readonly text: string;
  /** How many lines come before this line in the original file (`old`) and in the repaired file (`now`). */
  readonly old: number;
  readonly now: number;
}

/** Splits text into lines as Git does: a line feed ends a line, and a lone carriage return does not. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Cuts the original and the repaired text into matching pieces, at each line on which a statement starts. */
function stretchesOf({ before, after, landmarks }: FileFix): [string, string][] {
  const [old, now] = [before.file.source.text, after.file.source.text];
  const stretches: [string, string][] = [];
  let [from, seen] = [{ old: 0, now: 0 }, 0];
  for (const landmark of landmarks) {
    const startsLine = old.slice(seen, landmark.old).includes("\n");
    seen = landmark.old;
    if (!startsLine) continue;
    const to = { old: old.lastIndexOf("\n", landmark.old) + 1, now: now.lastIndexOf("\n", landmark.now) + 1 };
    stretches.push([old.slice(from.old, to.old), now.slice(from.now, to.now)]);
    from = to;
  }
  return [...stretches, [old.slice(from.old), now.slice(from.now)]];
}

/** Every line, marked as kept, removed or added. Diffing is quadratic, so each statement's lines are diffed separately. */
export const markedLines = memoizeWeakly((fix: FileFix): Line[] => {
  const differences = stretchesOf(fix).flatMap(([before, after]) => diffArrays(linesOf(before), linesOf(after)));
  const lines: Line[] = [];
  let [old, now] = [0, 0];
  for (const { added, removed, value } of differences) {
    for (const text of value) {
      lines.push({ mark: added ? "+" : removed ? "-" : " ", text, old, now });
      old += Number(!added);
      now += Number(!removed);
    }
  }
  return lines;
});

const hasLoneReturn = memoizeWeakly(({ text }: Source): boolean => /\r(?!\n)/.test(text));

const newLines = memoizeWeakly((fix: FileFix): Line[] => markedLines(fix).filter(({ mark }) => mark !== "-"));

/** Maps a place in the repaired text to the original. A place on an added line maps to its statement's first line. */
export function oldPositionOf(fix: FileFix, { start, line, column }: Place): { line: number; column?: number } {
  const { source } = fix.before.file;
  // `Place.line` counts a lone carriage return as a line end and `markedLines` does not, so their numbers would differ.
  const found = hasLoneReturn(source) ? undefined : newLines(fix)[line - 1];
  if (found?.mark === " ") return { line: found.old + 1, column };
  return { line: positionOf(source, fix.landmarks.findLast(({ now }) => now <= start)?.old ?? 0).line };
}
