import type { Offsets } from "../../support/source.js";

export interface Edit {
  readonly span: Offsets;
  readonly text: string;
}

/** Why a finding is left as it is. The message completes "left because ...". */
export class Unfixable extends Error {
  constructor(
    message: string,
    readonly about: {
      /** The edit was sound, and there was only no room for it. */
      readonly isTooLarge?: boolean;
      /** The entries of `Action` that are at fault, where that is known. */
      readonly entries?: readonly string[];
    } = {},
  ) {
    super(message);
  }
}

export function orUnfixable<T>(work: () => T): T | Unfixable {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unfixable) return error;
    throw error;
  }
}

export function insertAt(offset: number, text: string): Edit {
  return { span: { start: offset, end: offset }, text };
}

/** The text of `region`, with edits inside it applied. */
export function applyEdits(
  text: string,
  edits: readonly Edit[],
  region: Offsets = { start: 0, end: text.length },
): string {
  const changes = edits.filter(({ span, text: replacement }) => replacement !== text.slice(span.start, span.end));
  let result = "";
  let done = region.start;
  for (const { span, text: replacement } of changes.toSorted(
    (a, b) => a.span.start - b.span.start || a.span.end - b.span.end,
  )) {
    if (span.start < done || span.end > region.end) throw new Unfixable("the text to change is not all in one place");
    result += text.slice(done, span.start) + replacement;
    done = span.end;
  }
  return result + text.slice(done, region.end);
}
