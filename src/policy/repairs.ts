// What a rule would have done about a problem. `src/fix` turns these into edits.
import type { Action, Target } from "../reference/actions.js";
import type { Condition, Statement, Value } from "./model.js";
import type { Text } from "./text.js";

export interface MissingArn {
  readonly target: Target;
  readonly arn: Text;
  /** The statement to add it to. Undefined when it needs one of its own. */
  readonly home: Statement | undefined;
}

export type Repair =
  | { readonly kind: "passed-to-service"; readonly entry: Value }
  | {
      readonly kind: "grant-guards";
      readonly entry: Value;
      readonly needsAwsResource: boolean;
      readonly needsViaService: boolean;
    }
  | { readonly kind: "tag-condition"; readonly entries: readonly Value[] }
  | { readonly kind: "add-arns"; readonly action: Action; readonly arns: readonly MissingArn[] }
  | { readonly kind: "rename-action"; readonly entry: Value; readonly name: string }
  | { readonly kind: "like-operator"; readonly condition: Condition; readonly name: string };
