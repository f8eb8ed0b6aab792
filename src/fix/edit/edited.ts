// One file with several attempts' edits applied, and where each thing in it has gone.
import type { Offsets } from "../../support/source.js";
import { applyEdits } from "./edit.js";
import type { Attempt } from "../repair.js";

interface Moved {
  readonly attempt: Attempt;
  readonly old: Offsets;
  readonly now: Offsets;
}

/** The last stretch that starts at or before the offset, on one side. */
function lastUpTo(moves: readonly Moved[], side: "old" | "now", offset: number): Moved | undefined {
  let [low, high] = [0, moves.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((moves[middle]?.[side].start ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return moves[low - 1];
}

export class EditedFile {
  readonly text: string;
  private readonly moves: readonly Moved[];

  constructor(
    original: string,
    readonly attempts: readonly Attempt[],
  ) {
    const edits = attempts
      .flatMap((attempt) => attempt.edits.map((edit) => ({ ...edit, attempt })))
      .sort((a, b) => a.span.start - b.span.start);
    let shift = 0;
    this.moves = edits.map(({ span, text, attempt }) => {
      const start = span.start + shift;
      shift += text.length - (span.end - span.start);
      return { attempt, old: span, now: { start, end: start + text.length } };
    });
    this.text = applyEdits(original, edits);
  }

  /** The attempt that replaces the old text at this offset, or that wrote the new. */
  attemptAt(side: "old" | "now", offset: number): Attempt | undefined {
    const move = lastUpTo(this.moves, side, offset);
    return move && offset < move[side].end ? move.attempt : undefined;
  }

  /** Where an offset of the old text is in the new. One inside an edit goes to its start. */
  follow(offset: number): number {
    const move = lastUpTo(this.moves, "old", offset);
    if (!move) return offset;
    return offset < move.old.end ? move.now.start : offset + move.now.end - move.old.end;
  }
}
