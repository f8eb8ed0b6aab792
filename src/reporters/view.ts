// The display options that every reporter is given, and the types of reporters.
import type { Finding, Severity } from "../../rules/finding.js";
import type { Preview } from "../fix/preview.js";
import type { LintResult } from "../lint/outcome.js";
import type { Some } from "../support/collections.js";
import type { Source } from "../support/source.js";

export interface View {
  readonly showsInfo: boolean;
  readonly isVerbose: boolean;
  readonly hasColor: boolean;
  readonly width: number;
  /** Gives the web address of a file in the old or the new version, if the repository's site is known. */
  readonly urlOf?: ((file: string, isOld: boolean) => string) | undefined;
}

/** The display options for a report of findings, which also needs the files' text in order to quote it. */
export interface FindingsView extends View {
  readonly sourceOf: (file: string) => Source;
  /** Returns a file's path from its repository's root, or the path unchanged if the file is not in a repository. */
  readonly pathInRepository: (file: string) => string;
  /** Whether to suggest `policy-lint baseline`. False in a review or if a baseline is in use: new findings should not be hidden. */
  readonly suggestsBaseline?: boolean;
  /** Returns the edit that `fix` would make for the findings of one statement, or undefined if it would make none. */
  readonly editFor?: (findings: Some<Finding>) => Preview | undefined;
}

export type Reporter = (outcome: LintResult, view: FindingsView) => string;

export function isVisible({ severity }: { severity: Severity }, { showsInfo }: View): boolean {
  return showsInfo || severity !== "info";
}

export function visibleOf({ findings }: LintResult, view: View): Finding[] {
  return findings.filter((finding) => isVisible(finding, view));
}

export type AnswerFormat = "text" | "markdown" | "json";

/** One formatter for each output format, for commands that print an answer rather than findings, such as `diff` and `why`. */
export type AnswerReporters<T> = Record<AnswerFormat, (answer: T, view: View) => string>;
