import type { Finding, Severity } from "../../rules/finding.js";
import type { Replacement } from "../fix/preview.js";
import type { LintResult } from "../lint/outcome.js";
import type { Source } from "../support/source.js";

export interface View {
  readonly showsInfo: boolean;
  readonly isVerbose: boolean;
  readonly hasColor: boolean;
  readonly width: number;
}

/** For a report of findings, which quotes their files. */
export interface FindingsView extends View {
  readonly sourceOf: (file: string) => Source;
  /** A file's path from its repository's root, or as it is shown when it is in none. */
  readonly pathInRepository: (file: string) => string;
  /** Not where a baseline is in use, or in a review: there the findings are new, and should be looked at. */
  readonly suggestsBaseline?: boolean;
  /** The edit that `fix` would make for a finding, if it has one. */
  readonly editFor?: (finding: Finding) => readonly Replacement[] | undefined;
}

export type Reporter = (outcome: LintResult, view: FindingsView) => string;

export function isVisible({ severity }: { severity: Severity }, { showsInfo }: View): boolean {
  return showsInfo || severity !== "info";
}

export function visibleOf({ findings }: LintResult, view: View): Finding[] {
  return findings.filter((finding) => isVisible(finding, view));
}

export type AnswerFormat = "text" | "markdown" | "json";

/** The formats of `explain`, `diff` and `why`. */
export type AnswerReporters<T> = Record<AnswerFormat, (answer: T, view: View) => string>;
