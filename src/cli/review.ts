import { appendFileSync } from "node:fs";
import { hasChange } from "../diff/changes.js";
import { readChangeSet } from "../review/change-set.js";
import { Repository } from "../review/repository.js";
import { resolveSettings } from "../lint/settings.js";
import { annotations } from "../reporters/github.js";
import { formatReview, reviewAsMarkdown } from "../reporters/review.js";
import { visibleOf } from "../reporters/view.js";
import type { Posting } from "../review/post.js";
import { buildReview } from "../review/review.js";
import { findTarget, type PullRequestAddress } from "../review/target.js";
import { unique } from "../support/collections.js";
import { causeOf } from "../support/errors.js";
import { findAll } from "./check.js";
import { withEdits } from "./edits.js";
import { lintOptionsOf, type FailOnChange, type LintFlags } from "./flags.js";
import { finish, hasFailing, printNotice, printReport, viewOf } from "./output.js";

interface ReviewFlags extends LintFlags {
  base: string;
  post?: boolean;
  repo?: string;
  pr?: string;
  failOnChange: FailOnChange;
}

/** In characters of up to three bytes, for a limit of 1 MiB. */
const MAX_JOB_SUMMARY_LENGTH = 340_000;

function fallBack({ review, view }: Posting, { format, output }: ReviewFlags): void {
  printNotice("the token may not write to this pull request, so the review is in annotations and the job summary.");
  const hasData = output === undefined && ["json", "sarif", "gitlab"].includes(format);
  const lines = format === "github" && output === undefined ? [] : annotations(visibleOf(review.outcome, view));
  (hasData ? process.stderr : process.stdout).write(lines.map((line) => `${line}\n`).join(""));
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  if (summaryFile) appendFileSync(summaryFile, reviewAsMarkdown(review, view, { limit: MAX_JOB_SUMMARY_LENGTH }));
}

async function post(target: PullRequestAddress, posting: Posting, flags: ReviewFlags): Promise<string[]> {
  try {
    const { postReview } = await import("../review/post.js");
    if (!(await postReview(target, posting))) fallBack(posting, flags);
    return [];
  } catch (error) {
    return [causeOf(error)];
  }
}

export async function reviewCommand(paths: string[], flags: ReviewFlags): Promise<number> {
  const settings = resolveSettings(lintOptionsOf(flags));
  const target = flags.post ? findTarget(flags, process.env) : undefined;
  const repository = new Repository(settings.cwd);
  // Actions checks out a merge commit, whose lines may differ from those of the pull request's own last commit.
  const [checkedOut = "HEAD", eventHead] = [repository.commit("HEAD"), target?.head && repository.commit(target.head)];
  const head = eventHead && eventHead !== checkedOut ? eventHead : undefined;
  const changeSet = readChangeSet(repository, flags.base, paths, settings, head);

  const now = await findAll(changeSet.now, settings, flags);
  const old = await findAll(changeSet.old, settings, now.errors.length > 0 ? {} : flags);
  const { review, errors: diffErrors } = await buildReview(
    changeSet,
    { old: old.detections, now: now.detections },
    settings,
  );
  const view = await withEdits(viewOf(flags), review.outcome.detections, settings, changeSet.newStore);
  printReport(await formatReview(review, flags.format, view), flags);

  const errors = unique([...changeSet.errors, ...now.errors, ...old.errors, ...diffErrors]);
  if (target) {
    const unread = new Set(changeSet.now.filter(({ faults }) => faults.length > 0).map(({ absolute }) => absolute));
    const wasChecked = (absolute: string): boolean =>
      errors.length === 0 && changeSet.isInScope(absolute) && !unread.has(absolute);
    errors.push(
      ...(await post(
        target,
        { review, view, commit: head ?? checkedOut, top: repository.top, cwd: settings.cwd, wasChecked },
        flags,
      )),
    );
  }
  return finish(
    errors,
    hasFailing(review.outcome.detections, flags.failOn) || hasChange(review.diff, flags.failOnChange),
  );
}
