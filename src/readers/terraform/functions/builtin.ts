import type { Span } from "../../../support/source.js";
import type { Evaluation } from "../definitions.js";
import type { Value } from "../values.js";

/** A Terraform function, such as `concat`. It returns undefined if the result depends on an unknown value. */
export type Builtin = (args: readonly Value[], span: Span, evaluation: Evaluation) => Value | undefined;
