import { appendFileSync } from "node:fs";
import { hasChange } from "../diff/changes.js";
import { annotations } from "../reporters/github.js";
import { reviewWriter } from "../reporters/pull-request.js";
import { formatReview, reviewAsMarkdown } from "../reporters/review.js";
import { visibleOf, type FindingsView } from "../reporters/view.js";
import type { Review } from "../review/review.js";
import { reviewChange, type Reviewed } from "../review/run.js";
import { findTarget, type PullRequestAddress } from "../review/target.js";
import { causeOf } from "../support/errors.js";
import { findingsViewOf } from "./findings-view.js";
import type { FailOnChange, LintFlags } from "./flags.js";
import { finish, hasFailing, printNotice, printReport } from "./output.js";
import { runOf } from "./run.js";

interface ReviewFlags extends LintFlags {
  base: string;
  post?: boolean;
  repo?: string;
  pr?: string;
  failOnChange: FailOnChange;
}

/** In characters of up to three bytes, for a limit of 1 MiB. */
const MAX_JOB_SUMMARY_LENGTH = 340_000;

function fallBack(review: Review, view: FindingsView, { format, output }: ReviewFlags): void {
  printNotice("the token may not write to this pull request, so the review is in annotations and the job summary.");
  const hasData = output === undefined && ["json", "sarif", "gitlab"].includes(format);
  const lines = format === "github" && output === undefined ? [] : annotations(visibleOf(review.outcome, view));
  (hasData ? process.stderr : process.stdout).write(lines.map((line) => `${line}\n`).join(""));
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  if (summaryFile) appendFileSync(summaryFile, reviewAsMarkdown(review, view, { limit: MAX_JOB_SUMMARY_LENGTH }));
}

async function post(
  target: PullRequestAddress,
  reviewed: Reviewed,
  view: FindingsView,
  flags: ReviewFlags,
): Promise<string[]> {
  try {
    const { postReview } = await import("../review/post.js");
    if (!(await postReview(target, reviewed, reviewWriter(reviewed.review, view))))
      fallBack(reviewed.review, view, flags);
    return [];
  } catch (error) {
    return [causeOf(error)];
  }
}

export async function reviewCommand(paths: string[], flags: ReviewFlags): Promise<number> {
  const run = runOf(flags);
  const target = flags.post ? findTarget(flags, process.env) : undefined;
  const reviewed = await reviewChange(flags.base, paths, run, target?.head);
  const { outcome, diff } = reviewed.review;
  const view = await findingsViewOf(flags, outcome, reviewed.settings, "review");
  printReport(await formatReview(reviewed.review, flags.format, view), flags);
  const errors = [...reviewed.errors, ...(target ? await post(target, reviewed, view, flags) : [])];
  return finish(errors, hasFailing(outcome.findings, flags.failOn) || hasChange(diff, flags.failOnChange));
}
