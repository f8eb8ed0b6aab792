// What the engine says to any question: yes, no, or why it cannot tell.
import { collect } from "../support/collections.js";
import type { Span } from "../support/source.js";

export interface Cause {
  /**
   * `value`: part of a string is filled in at deployment. `resource`: a whole resource is. `condition`: a condition
   * cannot be read. `presence`: the statement may not be deployed. `request`: the request does not say.
   * `comparison`: all is known, but the engine has neither a proof nor an example against.
   */
  readonly kind: "value" | "resource" | "condition" | "presence" | "request" | "comparison";
  /** What would settle it: a condition `key` of the request, the name of the `role` to assume, or the deployment's `region`. */
  readonly needs?: "key" | "role" | "region" | undefined;
  /** Completes "the answer depends on ...". */
  readonly reason: string;
  readonly span: Span;
}

export type Answer = "yes" | "no" | { readonly causes: readonly Cause[] };

export function answerOf(isSo: boolean): Answer {
  return isSo ? "yes" : "no";
}

export function unknown(kind: Cause["kind"], reason: string, span: Span, needs?: Cause["needs"]): Answer {
  return { causes: [{ kind, reason, span, needs }] };
}

export function causesOf(answers: readonly Answer[]): Cause[] {
  return collect(answers, (answer) => (typeof answer === "string" ? undefined : answer.causes));
}

export function not(answer: Answer): Answer {
  return typeof answer === "string" ? answerOf(answer === "no") : answer;
}

export function all(answers: readonly Answer[]): Answer {
  if (answers.includes("no")) return "no";
  return answers.every((answer) => answer === "yes") ? "yes" : { causes: causesOf(answers) };
}

export function any(answers: readonly Answer[]): Answer {
  return not(all(answers.map(not)));
}
