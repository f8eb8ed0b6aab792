// A whole lint: from paths to an outcome, with a second opinion if one was asked for.
import type { Finding } from "../../rules/finding.js";
import type { Discovery } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { unusedValueErrors } from "../workspace/given.js";
import { errorsOf } from "../workspace/paths.js";
import { forCopies, loadWithCopies } from "./copies.js";
import { conclude, type LintResult } from "./outcome.js";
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
  const files = loadWithCopies(found.inputs, settings);
  const { find, errors } = await finderFor(files, run);
  const outcome = conclude(files, settings, forCopies(find));
  return {
    outcome,
    errors: [...errorsOf(outcome.files, found, settings, allowsEmpty), ...unusedValueErrors(settings.given), ...errors],
  };
}
