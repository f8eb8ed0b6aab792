// What a rule would have done about a problem. `src/fix` turns these into edits.
import type { Action, Target } from "../src/reference/types.js";
import type { Condition, Statement, Value } from "../src/policy/model.js";
import type { Text } from "../src/policy/text.js";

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

/** The services and tags that repairs write. They come from the user, and are never invented. */
export interface FixValues {
  tag?: Record<string, string>;
  passedToService?: string[];
  viaService?: string[];
}

export function missingValues(
  repair: Repair,
  { passedToService = [], viaService = [], tag = {} }: FixValues,
): (keyof FixValues)[] {
  if (repair.kind === "passed-to-service" && passedToService.length === 0) return ["passedToService"];
  if (repair.kind === "grant-guards" && repair.needsViaService && viaService.length === 0) return ["viaService"];
  return repair.kind === "tag-condition" && Object.keys(tag).length === 0 ? ["tag"] : [];
}

export function addsAccess({ kind }: Repair): boolean {
  return kind === "add-arns" || kind === "rename-action" || kind === "like-operator";
}
