// How a comparison reads what is not known on one of its sides.
import { Identities } from "../../policy/identities.js";
import type { Logic } from "../../policy/logic.js";
import type { Unknown } from "../../policy/text.js";

export interface Perspective {
  /** The same on both sides for unknowns that are the same. */
  readonly identify: (unknown: Unknown) => string;
  /** What one condition of a presence means. */
  readonly logicOf: (label: string) => Logic;
}

export interface Perspectives {
  readonly old: Perspective;
  readonly now: Perspective;
  /** What holds wherever the two sides are compared: that their holder is deployed. */
  readonly given?: Logic | undefined;
  /** Takes an unknown that only one side has to be whatever stands in its place on the other. */
  readonly aligns: boolean;
  /** Whether both sides make the resource that this refers to, so that it is no other resource under a new name. */
  readonly isSettled?: ((unknown: Unknown) => boolean) | undefined;
}

const BY_TEXT: Perspective = { identify: ({ source }) => source, logicOf: new Identities().logicOf };

/** For documents whose unknowns and conditions are known only by how they are typed. */
export const AS_TYPED: Perspectives = { old: BY_TEXT, now: BY_TEXT, aligns: true };
