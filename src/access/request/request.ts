// The request that the evaluator judges, including which parts of it are not known.
import type { Part, Unknown } from "../../policy/text.js";

/** The unknown parts of a request's strings: text redacted from an error message, or placeholders for wildcards. */
export interface Hidden {
  /** Returns the text with `UNKNOWN` in place of each redacted part. */
  readonly mask: (text: string) => string;
  /** Role and user ARNs that were built from a name alone, and so may be missing an IAM path such as `/service-role/`. */
  readonly pathless: readonly string[];
  /** Whether two strings with unknown parts certainly differ, as the ARNs of two different buckets do. */
  readonly areApart?: (a: string, b: string) => boolean;
  /** Whether a policy's value certainly matches the request's, though comparing them character by character does not show it. */
  readonly areAlike?: (pattern: string, actual: string) => boolean;
  /** Why it is not known whether a policy's value, `written` and then `filled` in, matches the request's. Completes "depends on". */
  readonly doubtAbout?: (written: string, filled: string, actual: string) => string;
}

/** Returns what an unknown part of a policy stands for, such as the caller's account id for `${AWS::AccountId}`. */
export type Fill = ((unknown: Unknown) => readonly Part[] | undefined) | undefined;

/** One authorisation check: an action on one resource. */
export interface Request {
  readonly action: string;
  /** Undefined when AWS's error message does not name the resource. */
  readonly resource: string | undefined;
  readonly principal?: string | undefined;
  /** The request's values for each condition key. The keys are in lower case. */
  readonly context: ReadonlyMap<string, readonly string[]>;
  /** Whether a key missing from `context` is known to be absent from the request, and not just unreported. */
  readonly lacks: (key: string) => boolean;
  readonly hidden?: Hidden | undefined;
  readonly fill?: Fill;
}
