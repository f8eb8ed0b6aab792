import type { Part, Unknown } from "../../policy/text.js";

/** What a request leaves unsaid within its texts: the redactions of a pasted message, or the marks of a pattern. */
export interface Hidden {
  /** The text with `UNKNOWN` for each part that was redacted. */
  readonly mask: (text: string) => string;
  /** IAM's ARNs that were made from a name, and so may lack a path. */
  readonly pathless: readonly string[];
  /** Whether two texts are sure to differ, although neither is fully known. */
  readonly areApart?: (a: string, b: string) => boolean;
}

/** Returns what an unknown part of a policy stands for, such as the caller's account id for `${AWS::AccountId}`. */
export type Fill = ((unknown: Unknown) => readonly Part[] | undefined) | undefined;

/** One authorisation: an action on one resource. */
export interface Request {
  readonly action: string;
  /** Undefined when the message does not say. */
  readonly resource: string | undefined;
  readonly principal?: string | undefined;
  /** By lower-cased key. */
  readonly context: ReadonlyMap<string, readonly string[]>;
  /** Whether a key that `context` lacks is known to be absent, and not merely left out of the message. */
  readonly lacks: (key: string) => boolean;
  readonly hidden?: Hidden | undefined;
  readonly fill?: Fill;
}
