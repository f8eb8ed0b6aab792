// One unit, as a question about several of them sees it.
import type { Deployment } from "../../deployment/model.js";
import type { Policy } from "../../policy/model.js";
import type { Origin } from "./names.js";

export interface Unit extends Origin {
  readonly deployment: Deployment;
  /** The policies that are written in the unit's files, whether or not anything holds them. */
  readonly policies: readonly Policy[];
}
