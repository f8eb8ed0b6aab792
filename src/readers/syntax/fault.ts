import { describeSyntaxFault, type SyntaxCause } from "../../policy/syntax-faults.js";
import { lineText, positionOf, type Span } from "../../support/source.js";

/** Text that does not parse. */
export class SyntaxFault extends Error {
  constructor(
    override readonly cause: SyntaxCause,
    readonly span: Span,
  ) {
    super(describeSyntaxFault(cause));
  }
}

/** Runs a parser, and gives back its fault in place of throwing it. */
export function attempt<T>(parse: () => T): T | SyntaxFault {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    throw error;
  }
}

/** Adds the invisible character or Markdown fence that the fault's line has, since no parser names either as the cause. */
export function withPasted({ cause, span }: Pick<SyntaxFault, "cause" | "span">): SyntaxCause {
  const line = lineText(span.source, positionOf(span.source, span.start).line);
  const invisible = /(?! )[\p{Zs}\p{Cf}]/u.exec(line)?.[0].codePointAt(0);
  const character = invisible === undefined ? undefined : `U+${invisible.toString(16).toUpperCase().padStart(4, "0")}`;
  return { ...cause, pasted: line.startsWith("```") ? "fence" : character };
}
