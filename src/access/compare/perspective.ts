// Options that tell a comparison how to interpret the unknown values and template conditions of each side.
import { Identities } from "../../policy/identities.js";
import type { Logic } from "../../policy/logic.js";
import type { Unknown } from "../../policy/text.js";

export interface Perspective {
  /** Returns an id for an unknown. Unknowns with the same id, in the old or the new policy, have the same value. */
  readonly identify: (unknown: Unknown) => string;
  /** Turns the label of a template condition, such as `IsProd`, into a logical expression. */
  readonly logicOf: (label: string) => Logic;
}

export interface Perspectives {
  readonly old: Perspective;
  readonly now: Perspective;
  /** The template condition that deploys the role or user whose policies are compared. The comparison assumes that it holds. */
  readonly given?: Logic | undefined;
  /** If true, an unknown in just one policy is taken to equal the other's text in its place: `${bucket}/*` then equals `logs/*`. */
  readonly aligns: boolean;
  /** Whether both versions create the resource that `unknown` refers to, so it cannot be another resource renamed. */
  readonly isSettled?: ((unknown: Unknown) => boolean) | undefined;
  /** The only services whose actions are compared, as `s3` for a bucket's policy. Undefined for all services. */
  readonly services?: readonly string[] | undefined;
}

const BY_TEXT: Perspective = { identify: ({ source }) => source, logicOf: new Identities().logicOf };

/** Identifies unknowns and template conditions by their source text alone, for documents with no template around them. */
export const AS_TYPED: Perspectives = { old: BY_TEXT, now: BY_TEXT, aligns: true };
