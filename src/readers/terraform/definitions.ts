// The interfaces between the expression evaluator, its helpers and the enclosing module, kept here to avoid import cycles.
import type { Derivation } from "../../policy/derivation.js";
import type { Presence } from "../../policy/presence.js";
import type { Span } from "../../support/source.js";
import type { Budget } from "../budget.js";
import type { Files } from "../reader.js";
import type { Expression, Loop } from "../syntax/hcl/ast.js";
import type { Scope, Supply, Value } from "./values.js";

/** What the evaluator needs from the module that an expression is written in. */
export interface Definitions {
  /** What each address in the module starts with: `module.x.` in a called module, and "" in the root. */
  readonly prefix: string;
  readonly files: Files | undefined;
  /** Set in a downloaded module. */
  readonly supply?: Supply | undefined;
  /** Resolves the first name of a reference: `local`, `var`, `data`, or a resource type such as `aws_iam_role`. */
  lookUp(name: string, span: Span): Value;
  /** The module's own budget, which paces its loops. */
  readonly budget: Budget;
  /** Charges `amount` steps to the evaluation budget. Returns false once the budget is used up. */
  spend(amount: number): boolean;
  /** A name for a condition such as `var.enabled`: its `text`, with a number added if a different condition has the same text. */
  labelOf(text: string, test: Derivation): string;
  /** Records that a function such as `file()` was given an unknown path, so that any file may be in use. */
  noteUnknownPath(): void;
  /** Records that the text at `span` may hold a policy, but was not read. */
  passOver(span: Span, reason: string): void;
}

export interface Evaluation {
  readonly definitions: Definitions;
  evaluate(expression: Expression, scope: Scope): Value;
  /** An evaluator for `templatefile`. A template sees only the variables passed to it, and nothing of the module. */
  forTemplateFile(): Evaluation;
  /** The name that a presence uses for the condition `test`, such as `var.enabled`. `value` is the evaluated `test`. */
  labelOf(test: Expression, value: Value): string;
  /** Evaluates a conditional: the branch that `test` selects or, if `test` is unknown, a choice node with both branches. */
  choose(test: Expression, span: Span, scope: Scope, option: (isTrue: boolean, isOnly: boolean) => Value): Value;
  /** The scope and presence of each iteration. An unknown collection gives one iteration, whose loop variables are unknown. */
  turns(
    loop: Loop,
    scope: Scope,
    collection?: Value,
  ): { scope: Scope; presence: Presence; isUnplaced?: boolean | undefined }[];
}

/** A Terraform function, such as `concat`. Its arguments are already converted. It returns undefined if the result is unknown. */
export type Builtin = (args: readonly Value[], span: Span, evaluation: Evaluation) => Value | undefined;
