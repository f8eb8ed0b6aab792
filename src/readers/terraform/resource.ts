import type { Presence } from "../../policy/presence.js";
import type { Span } from "../../support/source.js";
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
