import { valuesAt } from "../../deployment/resources.js";
import type { Presence } from "../../policy/presence.js";
import { onlyWhen, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { unwrap } from "../documents.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import type { Value } from "./values.js";

/** A block's arguments, whether evaluated from a module or read from a plan. */
export interface Arguments {
  /** The conditions under which the block is deployed. Undefined if it is never deployed. */
  readonly presence: Presence | undefined;
  /** The value of the argument `name`. Undefined if the argument is not set, or is `null`. */
  value(name: string): Value | undefined;
  nested(type: string): Arguments[];
}

/** One instance of a resource. */
export interface TerraformResource extends Arguments {
  /** The full address, such as `module.app.aws_iam_role.x["a"]`. */
  readonly name: string;
  /** The address without modules or instance key, such as `aws_iam_role.x`. */
  readonly alias: string;
  readonly type: string;
  readonly span: Span;
}

/** The values at a path through arguments and nested blocks. The path may go on into JSON text, such as `redrive_policy`. */
export function argumentsAt(body: Arguments, [step = "", ...rest]: readonly string[], outer = body.presence): Node[] {
  const value = body.value(step);
  if (!value) return rest.length > 0 ? body.nested(step).flatMap((block) => argumentsAt(block, rest, outer)) : [];
  const tree = rest.length > 0 ? (value.document?.tree ?? attempt(() => unwrap(value))) : value;
  const own = body.presence?.filter((label) => !outer?.includes(label));
  return tree instanceof SyntaxFault ? [] : valuesAt(onlyWhen(tree, own), rest);
}
