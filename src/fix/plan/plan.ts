// What a repair does to a policy's statements, and how it may change access.
import type { Edit, Rewrite } from "../edit/edit.js";

export interface Plan {
  readonly rewrites: readonly Rewrite[];
  /** The actions whose access the repair is meant to change. A change to any other action fails verification. */
  readonly actions: readonly string[];
  /** How access to `actions` may change. `corrects` allows a change in either direction. */
  readonly effect: "narrows" | "adds" | "corrects";
  /** Edits to the same file, outside the statements. */
  readonly edits?: readonly Edit[];
  /** The entries of `Action` that the plan repairs, if it may leave some of the finding's. */
  readonly entries?: readonly string[];
  /** True if the repair takes it that an ARN, such as a reference to a bucket, matches no resource of another type. */
  readonly reliesOnTypes?: boolean;
  /** Warnings for the user about what must hold outside the policy, such as that existing resources carry a tag. */
  readonly cautions?: readonly string[];
  /** An action, in lower case, that its rule still reports as info once it is repaired, as it does tagging at creation. */
  readonly staysAtInfo?: string | undefined;
}
