// Runs a whole review: loads both versions of the changed units, lints them, and compares the results.
import { withHeldGrants } from "../lint/granted.js";
import { judged } from "../lint/judge.js";
import type { JudgedFile } from "../lint/judged.js";
import { ruleChecker } from "../lint/run-rules.js";
import { finderFor, type Run } from "../lint/run.js";
import type { Settings } from "../lint/settings.js";
import { unique } from "../support/collections.js";
import { isIgnored } from "../workspace/config.js";
import { isUnseen, type LoadedFile } from "../workspace/files.js";
import { unusedInPaths } from "../workspace/paths.js";
import { readChangeSet } from "./change-set.js";
import type { Versions } from "./git/repository.js";
import { buildReview, type Review } from "./review.js";

export interface Reviewed {
  readonly review: Review;
  /** The run's settings, with `tree` set to the files as they are after the change. */
  readonly settings: Settings;
  readonly versions: Versions;
  /** Whether this run fully checked the file. If so, an earlier finding there that is no longer reported counts as fixed. */
  readonly wasChecked: (absolute: string) => boolean;
  readonly errors: readonly string[];
}

export async function reviewChange(versions: Versions, paths: readonly string[], run: Run): Promise<Reviewed> {
  const { settings } = run;
  const check = ruleChecker(settings);
  const judge = (file: LoadedFile): JudgedFile =>
    judged(
      file,
      check(file).map((finding) => withHeldGrants(finding, file, settings)),
      settings,
    );
  // A cross-check needs whole files, merged across the units that read them.
  const changeSet = readChangeSet(versions, paths, settings, run.crossChecker ? undefined : judge);
  const after = { ...settings, tree: versions.trees.now };

  const now = await finderFor(changeSet.linted, run);
  const old = await finderFor(changeSet.old, now.errors.length > 0 ? { settings } : run);
  const { review, errors: diffErrors } = await buildReview(changeSet, { old: old.find, now: now.find }, settings);
  const errors = unique([
    ...changeSet.errors,
    ...now.errors,
    ...old.errors,
    ...diffErrors,
    ...unusedInPaths(paths, after),
  ]);
  const unread = new Set(
    [...changeSet.linted, ...changeSet.earlier.now].filter(isUnseen).map(({ absolute }) => absolute),
  );
  return {
    review,
    settings: after,
    versions,
    // A posted comment does not record its rule, so a run of only some rules cannot mark any comment as fixed.
    wasChecked: (absolute) =>
      errors.length === 0 &&
      !settings.rules?.length &&
      changeSet.isInScope(absolute) &&
      !isIgnored(settings.config, absolute) &&
      !unread.has(absolute),
    errors,
  };
}
