import type { Attachment, Policy, PolicyKind } from "../policy/model.js";
import type { Source, Span } from "../support/source.js";

/** Text that does not parse. */
export class SyntaxFault extends Error {
  constructor(
    message: string,
    readonly span: Span,
  ) {
    super(message);
  }
}

/** What a file holds. With no policy, fault or attachment, it is not our business. */
export interface Reading {
  readonly policies: Policy[];
  /** Policies that do not parse. */
  readonly faults: SyntaxFault[];
  readonly attachments: Attachment[];
  readonly boundaries: Attachment[];
  /** The roles, users and groups that the template or module declares. */
  readonly roles: string[];
  /** Comments that mention `policy-lint-ignore`. */
  readonly comments: Span[];
}

export interface ReadOptions {
  /** The kind of a bare document, where the user has said. */
  readonly kind?: PolicyKind | undefined;
  /** The Terraform files in this file's folder. Return the same array each time, and they are evaluated once. */
  readonly module?: (() => readonly Source[]) | undefined;
}

export const IGNORE_MARKER = "policy-lint-ignore";

export function emptyReading(): Reading {
  return { policies: [], faults: [], attachments: [], boundaries: [], roles: [], comments: [] };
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
