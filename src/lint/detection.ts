import type { Problem } from "../../rules/rule.js";
import type { Policy } from "../policy/model.js";
import { compareText } from "../support/collections.js";
import type { Source, Span } from "../support/source.js";

export type Verdict = "confirmed" | "not-reported" | "not-covered" | "not-checked";

export interface AnalyzerFinding {
  readonly issueCode: string;
  readonly message: string;
  readonly url: string;
  readonly span: Span;
}

export interface CrossCheck {
  readonly verdict: Verdict;
  readonly reason?: string;
  readonly findings: readonly AnalyzerFinding[];
}

/** A rule's problem, and where it was found. Reports call it a finding. */
export interface Detection extends Problem {
  readonly rule: string;
  readonly source: Source;
  readonly policy?: Policy | undefined;
  readonly crossCheck?: CrossCheck | undefined;
}

export function messageOf({ summary, consequence }: Problem): string {
  return consequence ? `${summary} ${consequence}` : summary;
}

export function compareDetections(a: Detection, b: Detection): number {
  return (
    compareText(a.source.path, b.source.path) ||
    a.span.start - b.span.start ||
    compareText(a.rule, b.rule) ||
    compareText(a.summary, b.summary)
  );
}
