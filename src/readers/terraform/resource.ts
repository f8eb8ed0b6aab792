import { valuesAt } from "../../deployment/resources.js";
import type { Presence } from "../../policy/presence.js";
import { onlyWhen, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { unwrap } from "../documents.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import type { Value } from "./values.js";

/** A block's arguments, whether they are worked out from a module or read from a plan. */
export interface Arguments {
  /** Undefined for never. */
  readonly presence: Presence | undefined;
  /** Undefined for an argument that is not set. */
  value(name: string): Value | undefined;
  nested(type: string): Arguments[];
}

/** One instance of a resource. */
export interface TerraformResource extends Arguments {
  /** Its address. */
  readonly name: string;
  /** Its address without its modules and its key. */
  readonly alias: string;
  readonly type: string;
  readonly span: Span;
}

/** The values at a path of arguments and nested blocks, and on into JSON text such as a queue's `redrive_policy`. */
export function argumentsAt(body: Arguments, [step = "", ...rest]: readonly string[], outer = body.presence): Node[] {
  const value = body.value(step);
  if (!value) return rest.length > 0 ? body.nested(step).flatMap((block) => argumentsAt(block, rest, outer)) : [];
  const tree = rest.length > 0 ? (value.document?.tree ?? attempt(() => unwrap(value))) : value;
  const own = body.presence?.filter((label) => !outer?.includes(label));
  return tree instanceof SyntaxFault ? [] : valuesAt(onlyWhen(tree, own), rest);
}
