// A whole lint: from paths to an outcome, with a second opinion if one was asked for.
import type { Finding } from "../../rules/finding.js";
import type { Discovery } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { unusedValueErrors } from "../workspace/workspace.js";
import { loadEach } from "../workspace/load.js";
import { errorsOf } from "../workspace/paths.js";
import { judgeEach } from "./judge.js";
import { conclude, concludeJudged, type LintResult } from "./outcome.js";
import { ruleFinder, type Finder } from "./run-rules.js";
import type { Settings } from "./settings.js";

/** Looks at every file first, and can then add its view to each one's findings. */
export type CrossChecker = (files: Iterable<LoadedFile>) => Promise<{
  readonly merge: (file: LoadedFile, findings: readonly Finding[]) => Finding[];
  readonly errors: readonly string[];
}>;

export interface Run {
  readonly settings: Settings;
  readonly crossChecker?: CrossChecker | undefined;
  /** Whether finding no policy is as expected. */
  readonly allowsEmpty?: boolean | undefined;
}

export async function finderFor(
  files: Iterable<LoadedFile>,
  { settings, crossChecker }: Run,
): Promise<{ find: Finder; errors: readonly string[] }> {
  const find = ruleFinder(settings);
  if (!crossChecker) return { find, errors: [] };
  const { merge, errors } = await crossChecker(files);
  return { find: (file) => merge(file, find(file)), errors };
}

/** `errors` are what kept the job from being done in full. */
export async function lintFiles(found: Discovery, run: Run): Promise<{ outcome: LintResult; errors: string[] }> {
  const { settings, allowsEmpty } = run;
  const { find, errors } = await finderFor(loadEach(found.inputs, settings), run);
  // A cross-check compares AWS's findings with ours once the readings of a shared file have been merged.
  const outcome = run.crossChecker
    ? conclude(loadEach(found.inputs, settings), settings, find)
    : concludeJudged(judgeEach(found.inputs, settings), settings);
  return {
    outcome,
    errors: [...errorsOf(outcome.files, found, settings, allowsEmpty), ...unusedValueErrors(settings.given), ...errors],
  };
}
