import type { Doubts } from "../access/compare/doubts.js";
import type { Perspectives } from "../access/compare/perspective.js";
import type { Pairing } from "./pairing.js";
import type { Side } from "./side.js";

/** What comparing any one pair of subjects needs to know about the whole unit: both sides, and all the other pairs. */
export interface Context extends Pairing {
  readonly old: Side;
  readonly now: Side;
  readonly perspectives: Perspectives;
  readonly doubts: Doubts;
}
