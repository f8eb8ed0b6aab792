// `policy-lint review`: prints the review of a change and, with `--post`, posts it on the GitHub pull request.
import { appendFileSync } from "node:fs";
import path from "node:path";
import { hasChange } from "../diff/changes.js";
import { annotations } from "../reporters/findings/github.js";
import { reviewWriter } from "../reporters/pull-request.js";
import { formatReview } from "../reporters/review/index.js";
import { reviewAsMarkdown } from "../reporters/review/markdown.js";
import { visibleOf, type FindingsView } from "../reporters/view.js";
import { withPrecedent } from "../review/precedent.js";
import { openVersions } from "../review/git/repository.js";
import type { Review } from "../review/review.js";
import { reviewChange, type Reviewed } from "../review/run.js";
import { findTarget, headOutsideCheckout, siteOf, type PullRequestAddress } from "../review/github/target.js";
import { causeOf } from "../support/errors.js";
import { relativePath, urlPathOf } from "../support/paths.js";
import { attemptWrite } from "../tree/write.js";
import { findingsViewOf } from "./findings-view.js";
import type { FailOnChange, LintFlags } from "./flags.js";
import { guardOf } from "./output-guard.js";
import { finish, hasFailing, print, printNotice, printReport } from "./output.js";
import { runOf } from "./run.js";
import { tuneHeapFor } from "./tuning.js";

interface ReviewFlags extends LintFlags {
  base: string;
  post?: boolean;
  repo?: string;
  pr?: string;
  failOnChange: FailOnChange;
}

/** GitHub limits a job summary to 1 MiB. This limit is in characters, each of which may take three bytes. */
const MAX_JOB_SUMMARY_LENGTH = 340_000;

function writeJobSummary(review: Review, view: FindingsView): void {
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  if (!summaryFile) return;
  const summary = reviewAsMarkdown(review, view, { limit: MAX_JOB_SUMMARY_LENGTH });
  attemptWrite("the job summary", () => appendFileSync(summaryFile, summary));
}

function annotates({ format, output }: ReviewFlags): boolean {
  return format === "github" && output === undefined;
}

function fallBack(reason: string, review: Review, view: FindingsView, flags: ReviewFlags): void {
  printNotice(`${reason}, so the review is in annotations and the job summary.`);
  if (annotates(flags)) return;
  const hasData = flags.output === undefined && ["json", "sarif", "gitlab"].includes(flags.format);
  const lines = annotations(visibleOf(review.outcome, view), view);
  print(hasData ? "stderr" : "stdout", lines.map((line) => `${line}\n`).join(""));
  writeJobSummary(review, view);
}

async function post(
  target: PullRequestAddress | undefined,
  reviewed: Reviewed,
  view: FindingsView,
  flags: ReviewFlags,
): Promise<string[]> {
  const { review, errors } = reviewed;
  // Post nothing after an error: readers of the pull request do not see the log, and would take the review as complete.
  if (errors.length > 0) return ["the review is incomplete, so nothing was posted."];
  try {
    if (!target) fallBack("a merge queue has no pull request", review, view, flags);
    else {
      const { postReview } = await import("../review/github/post.js");
      const isPosted = await postReview(target, reviewed, reviewWriter(review, view));
      if (!isPosted) fallBack("the token may not write to this pull request", review, view, flags);
    }
    return [];
  } catch (error) {
    return [causeOf(error)];
  }
}

export async function reviewCommand(paths: string[], flags: ReviewFlags): Promise<number> {
  const target = flags.post ? findTarget(flags, process.env) : undefined;
  const pullHead = target ? target.head : headOutsideCheckout(process.env);
  const versions = openVersions(flags.base, { cwd: process.cwd(), pullHead, onRead: guardOf(flags.output)?.onRead });
  tuneHeapFor(versions.trees.now.listing.size);
  const run = runOf(flags, { tree: versions.settingsTree });
  const site = siteOf(target, process.env);
  const reviewed = withPrecedent(await reviewChange(versions, paths, run), site);
  const { outcome, diff } = reviewed.review;
  const urlOf = (file: string, isOld: boolean): string =>
    `${site ?? ""}/blob/${isOld ? versions.mergeBase : versions.commit}/${urlPathOf(relativePath(versions.top, path.resolve(file)))}`;
  const view = { ...(await findingsViewOf(flags, outcome, reviewed.settings, "review")), ...(site && { urlOf }) };
  printReport(await formatReview(reviewed.review, flags.format, view), flags);
  if (annotates(flags) && reviewed.errors.length === 0) writeJobSummary(reviewed.review, view);
  const errors = [...reviewed.errors, ...(flags.post ? await post(target, reviewed, view, flags) : [])];
  return finish(errors, hasFailing(outcome.findings, flags.failOn) || hasChange(diff, flags.failOnChange));
}
