// Runs a whole lint on the discovered files, with a cross-check by IAM Access Analyzer if the user asked for it.
import type { Finding } from "../../rules/finding.js";
import type { Discovery } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { unusedValueErrors } from "../workspace/workspace.js";
import { loadEach } from "../workspace/load.js";
import { errorsOf } from "../workspace/paths.js";
import { brokenExpectations } from "./expect/index.js";
import { judgeEach } from "./judge.js";
import { conclude, concludeJudged, type LintResult } from "./outcome.js";
import { ruleFinder, type Finder } from "./run-rules.js";
import type { Settings } from "./settings.js";

/** Checks all files with Access Analyzer. The returned `merge` then adds AWS's results to one file's findings. */
export type CrossChecker = (files: Iterable<LoadedFile>) => Promise<{
  readonly merge: (file: LoadedFile, findings: readonly Finding[]) => Finding[];
  readonly errors: readonly string[];
}>;

export interface Run {
  readonly settings: Settings;
  readonly crossChecker?: CrossChecker | undefined;
  /** `--allow-empty`: finding no policy at all is not an error. */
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

/** Lints the files. `errors` lists what left the run incomplete, such as an unreadable file or an unused `--var`. */
export async function lintFiles(found: Discovery, run: Run): Promise<{ outcome: LintResult; errors: string[] }> {
  const { settings, allowsEmpty } = run;
  const { find, errors } = await finderFor(loadEach(found.inputs, settings), run);
  const broken = brokenExpectations(found.inputs, settings);
  // A cross-check needs whole files, merged across the units that read them, so it cannot use the leaner `judgeEach`.
  const outcome = run.crossChecker
    ? conclude(loadEach(found.inputs, settings), settings, broken, find)
    : concludeJudged(judgeEach(found.inputs, settings), settings, broken);
  return {
    outcome,
    errors: [...errorsOf(outcome.files, found, settings, allowsEmpty), ...unusedValueErrors(settings.given), ...errors],
  };
}
