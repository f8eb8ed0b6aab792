// The error that every parser throws for text that does not parse.
import { describeSyntaxFault, type SyntaxCause } from "../../policy/syntax-faults.js";
import { lineText, positionOf, type Span } from "../../support/source.js";

export class SyntaxFault extends Error {
  constructor(
    override readonly cause: SyntaxCause,
    readonly span: Span,
  ) {
    super(describeSyntaxFault(cause));
  }
}

/** Runs `parse`, and returns a `SyntaxFault` instead of throwing it. Any other error is still thrown. */
export function attempt<T>(parse: () => T): T | SyntaxFault {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    throw error;
  }
}

/** A fault's cause, plus any invisible character or Markdown fence on its line. Pasting leaves both, and no parser says so. */
export function withPasted({ cause, span }: Pick<SyntaxFault, "cause" | "span">): SyntaxCause {
  const line = lineText(span.source, positionOf(span.source, span.start).line);
  const invisible = /(?! )[\p{Zs}\p{Cf}]/u.exec(line)?.[0].codePointAt(0);
  const character = invisible === undefined ? undefined : `U+${invisible.toString(16).toUpperCase().padStart(4, "0")}`;
  return { ...cause, pasted: line.startsWith("```") ? "fence" : character };
}
