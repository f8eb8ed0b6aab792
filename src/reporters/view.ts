import type { Severity } from "../../rules/rule.js";
import type { Detection } from "../lint/detection.js";
import type { Outcome } from "../lint/outcome.js";

/** Whole lines of a file, and what to write in their place. */
export interface Replacement {
  readonly line: number;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface View {
  readonly showsInfo: boolean;
  readonly isVerbose: boolean;
  readonly hasColor: boolean;
  readonly width: number;
  /** The edit that `fix` would make for a finding, if it has one. */
  readonly editFor?: (detection: Detection) => readonly Replacement[] | undefined;
}

export type Reporter = (outcome: Outcome, view: View) => string;

export function isVisible({ severity }: { severity: Severity }, { showsInfo }: View): boolean {
  return showsInfo || severity !== "info";
}

export function visibleOf({ detections }: Outcome, view: View): Detection[] {
  return detections.filter((detection) => isVisible(detection, view));
}

export type AnswerFormat = "text" | "markdown" | "json";

/** The formats of `explain`, `diff` and `why`. */
export type AnswerReporters<T> = Record<AnswerFormat, (answer: T, view: View) => string>;
