// The three-valued answer to every question about access: yes, no, or the reasons why we cannot tell.
import { collect } from "../support/collections.js";
import type { Span } from "../support/source.js";

export interface Cause {
  /**
   * `value`: part of a string is filled in at deployment. `resource`: a whole resource is filled in at deployment.
   * `condition`: a condition cannot be read. `presence`: the statement may not be deployed. `request`: the request leaves
   * out a fact. `comparison`: everything is known, but neither a proof nor a counter-example was found.
   */
  readonly kind: "value" | "resource" | "condition" | "presence" | "request" | "comparison";
  /** What the user could supply to settle the answer: a condition `key`, the `role` to be assumed, or the `region`. */
  readonly needs?: "key" | "role" | "region" | undefined;
  /** A phrase that completes the sentence "The answer depends on ...". */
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
