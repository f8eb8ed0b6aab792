import type { Doubts } from "../access/compare/doubts.js";
import type { Perspectives } from "../access/compare/perspective.js";
import type { Pairing } from "./pairing.js";
import type { Side } from "./side.js";

/** What is known of a whole scope while its subjects are compared. */
export interface Context extends Pairing {
  readonly old: Side;
  readonly now: Side;
  readonly perspectives: Perspectives;
  readonly doubts: Doubts;
}
