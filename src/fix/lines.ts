// A repaired file's lines, set against its old ones.
import { diffArrays } from "diff";
import { memoizeWeakly } from "../support/collections.js";
import { positionOf, type Place, type Source } from "../support/source.js";
import type { FileFix } from "./fix-scope.js";

export interface Line {
  readonly mark: " " | "-" | "+";
  /** With its line feed, if it has one. */
  readonly text: string;
  /** How many lines of each side come before it. */
  readonly old: number;
  readonly now: number;
}

/** As Git has them: only a line feed ends one. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The text from each statement's line to the next one's, on both sides. */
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

/** A diff takes time by the square of the lines that changed, so each stretch is compared apart. */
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

/** Where a place of the repaired text is in the old. One on a line that is new has only the line of its old statement. */
export function oldPositionOf(fix: FileFix, { start, line, column }: Place): { line: number; column?: number } {
  const { source } = fix.before.file;
  // A place counts a lone carriage return as a line's end, and a patch does not.
  const found = hasLoneReturn(source) ? undefined : newLines(fix)[line - 1];
  if (found?.mark === " ") return { line: found.old + 1, column };
  return { line: positionOf(source, fix.landmarks.findLast(({ now }) => now <= start)?.old ?? 0).line };
}
