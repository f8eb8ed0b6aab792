import { describeSyntaxFault, type SyntaxCause } from "../../policy/syntax-faults.js";
import type { Span } from "../../support/source.js";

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
