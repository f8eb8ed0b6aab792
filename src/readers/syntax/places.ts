// Maps offsets in a text that was joined from segments back to the file.
import type { Offsets, Span } from "../../support/source.js";
import type { Segment } from "./segments.js";

export class Places {
  private readonly pieces: { readonly start: number; readonly place: Segment["place"] }[] = [];
  private length = 0;

  constructor(private readonly whole: Span) {}

  /** Records where the next `length` characters of the text come from. */
  add(length: number, place: Segment["place"]): void {
    if (length > 0) this.pieces.push({ start: this.length, place });
    this.length += length;
  }

  /** The place of one character. Undefined outside the text. */
  at(offset: number): Span | undefined {
    if (offset < 0 || offset >= this.length) return undefined;
    let [low, high] = [0, this.pieces.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.pieces[middle]?.start ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    const piece = this.pieces[low];
    return piece?.place(offset - piece.start);
  }

  readonly spanOf = ({ start, end }: Offsets): Span => {
    const { whole } = this;
    const from = this.at(start)?.start ?? whole.start;
    return { source: whole.source, start: from, end: Math.max(from, this.at(end - 1)?.end ?? whole.end) };
  };
}
