// Posts a review on a pull request, as a summary and inline comments, and updates both on later runs.
import path from "node:path";
import { SEVERITIES, type Finding } from "../../../rules/finding.js";
import { fingerprintsOf } from "../../lint/report.js";
import { causeOf, InputError } from "../../support/errors.js";
import { networkFaultOf } from "../../support/network.js";
import { relativePath } from "../../support/paths.js";
import { code, plural } from "../../support/phrases.js";
import type { Reviewed } from "../run.js";
import { isRateLimit, PullRequest, statusOf, type ChangedFile, type InlineComment } from "./client.js";
import type { PullRequestAddress } from "./target.js";

interface Lines {
  readonly first: number;
  readonly last: number;
}

/** Supplies the text of a posted review. This file decides what is posted where, and `src/reporters` decides the wording. */
export interface ReviewWriter {
  readonly hasNews: boolean;
  isShown(finding: Finding): boolean;
  /** The review's main text. `inline` are the findings that have their own inline comment, and so are only listed. */
  summary(inline: ReadonlySet<Finding>, maxLength: number): string;
  /** An inline comment and its lines. A fix within the diff `hunk` becomes a GitHub suggestion on the lines it replaces. */
  comment(finding: Finding, hunk: Lines): Lines & { readonly body: string };
  /** A comment's text without a suggestion, for updating a posted comment, whose lines cannot be changed. */
  plainComment(finding: Finding): string;
  fixed(original: string, commit: string): string;
}

const MAX_BODY_LENGTH = 65_000;
/** Hidden markers identify our posts on later runs. They count only at the start of a body, where no policy text can be. */
const SUMMARY_MARKER = "<!-- policy-lint:summary -->";
const COMMENT_MARKER = /^<!-- policy-lint:(finding|fixed) (\w+) -->\s*/;

function readMarker(body: string | null): { fingerprint: string; isFixed: boolean } | undefined {
  const [, state, fingerprint] = COMMENT_MARKER.exec(body ?? "") ?? [];
  return fingerprint ? { fingerprint, isFixed: state === "fixed" } : undefined;
}

function markedBody(fingerprint: string, body: string): string {
  return `<!-- policy-lint:finding ${fingerprint} -->\n\n${body}`;
}

function fixedBody(fingerprint: string, body: string, commit: string, writer: ReviewWriter): string {
  return `<!-- policy-lint:fixed ${fingerprint} -->\n\n${writer.fixed(body.replace(COMMENT_MARKER, ""), commit)}`;
}

/** The first and last line of each hunk of a unified diff, as line numbers in the new file. */
function hunksOf(patch: string): Lines[] {
  return [...patch.matchAll(/^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = "1"]) => ({
    first: Number(start),
    last: Number(start) + Number(count) - 1,
  }));
}

/** A finding's inline comment. Undefined if its line is not in the file's `patch`, since GitHub refuses comments there. */
function inlineComment(
  finding: Finding,
  path: string,
  patch: string | undefined,
  writer: ReviewWriter,
): InlineComment | undefined {
  const { line } = finding.place;
  const hunk = hunksOf(patch ?? "").find(({ first, last }) => first <= line && line <= last);
  if (!hunk) return undefined;
  const { first, last, body } = writer.comment(finding, hunk);
  return { path, line: last, side: "RIGHT", ...(first < last && { start_line: first, start_side: "RIGHT" }), body };
}

/** The most inline comments that we post. More in one review have been seen to trip GitHub's abuse detection. */
const MAX_COMMENTS = 30;

function isRefusal(error: unknown): boolean {
  return [403, 404].includes(statusOf(error) ?? 0) && !isRateLimit(error);
}

/** Returns false if GitHub refuses the edit. Anyone can post a comment with our marker, and only its author can edit it. */
async function tryToEdit(edit: Promise<void>): Promise<boolean> {
  try {
    await edit;
    return true;
  } catch (error) {
    if (isRefusal(error) || statusOf(error) === 422) return false;
    throw error;
  }
}

/** Throws unless `commit` is the pull request's last commit, which is read from the `?ref=` in its files' URLs. */
function checkHead(files: readonly ChangedFile[], commit: string, { number }: PullRequestAddress): void {
  const heads = files.flatMap(({ status, contents_url: url }) =>
    status === "removed" ? [] : (/(?<=\?ref=)[\da-f]{40,64}$/.exec(url ?? "")?.[0] ?? []),
  );
  if (heads[0] && !heads.includes(commit))
    throw new InputError(
      `the pull request's last commit is ${heads[0].slice(0, 8)}, but ${commit.slice(0, 8)} is checked out, so nothing was posted. Push this commit, or run ${code(`git fetch origin pull/${number}/head && git checkout FETCH_HEAD`)}.`,
    );
}

async function publish(target: PullRequestAddress, reviewed: Reviewed, writer: ReviewWriter): Promise<void> {
  const { review, settings, versions, wasChecked } = reviewed;
  const { commit, top } = versions;
  const pull = new PullRequest(target);
  const files = await pull.files();
  if (target.head === undefined) checkHead(files, commit, target);
  const patches = new Map(files.map(({ filename, patch }) => [filename, patch]));
  const posted = (await pull.comments()).flatMap((comment) => {
    const marker = readMarker(comment.body);
    return marker ? [{ ...comment, ...marker }] : [];
  });
  const summary = (await pull.reviews()).findLast(({ body }) => body?.startsWith(SUMMARY_MARKER));
  const fingerprints = fingerprintsOf(review.outcome.findings);
  const current = new Map(review.outcome.findings.map((finding, index) => [fingerprints[index] ?? "", finding]));

  const commented = new Set(posted.flatMap(({ fingerprint }) => current.get(fingerprint) ?? []));
  const fresh = new Map<Finding, InlineComment>();
  const rank = ([, { severity }]: [string, Finding]): number => SEVERITIES.indexOf(severity);
  for (const [fingerprint, finding] of [...current].sort((a, b) => rank(a) - rank(b))) {
    // Comments from earlier runs count towards `MAX_COMMENTS`, so that a second run does not post what the first left out.
    if (commented.has(finding) || !writer.isShown(finding) || commented.size + fresh.size >= MAX_COMMENTS) continue;
    const file = relativePath(top, path.resolve(settings.cwd, finding.place.file));
    const comment = inlineComment(finding, file, patches.get(file), writer);
    if (comment) fresh.set(finding, { ...comment, body: markedBody(fingerprint, comment.body) });
  }

  const summaryWith = (inline: Iterable<Finding>): string =>
    `${SUMMARY_MARKER}\n\n${writer.summary(new Set(inline), MAX_BODY_LENGTH)}`;
  const send = async (comments: ReadonlyMap<Finding, InlineComment>): Promise<void> => {
    const body = summaryWith([...commented, ...comments.keys()]);
    const isUpdated =
      summary !== undefined && (summary.body === body || (await tryToEdit(pull.updateReview(summary.id, body))));
    if (!isUpdated && (summary ?? writer.hasNews)) await pull.createReview(commit, body, [...comments.values()]);
    else if (comments.size > 0)
      await pull.createReview(
        commit,
        `policy-lint has ${plural(comments.size, "new finding")}. Its summary above is up to date.`,
        [...comments.values()],
      );
  };
  try {
    await send(fresh);
  } catch (error) {
    // One invalid comment fails the whole review and GitHub does not say which, so post the summary without new comments.
    if (statusOf(error) !== 422 || fresh.size === 0) throw error;
    if (summary) await tryToEdit(pull.updateReview(summary.id, summaryWith(commented)));
    else await send(new Map());
  }

  for (const { id, body, path: file, fingerprint, isFixed } of posted) {
    const finding = current.get(fingerprint);
    if (finding && isFixed)
      await tryToEdit(pull.updateComment(id, markedBody(fingerprint, writer.plainComment(finding))));
    if (!finding && !isFixed && wasChecked(path.join(top, file)))
      await tryToEdit(pull.updateComment(id, fixedBody(fingerprint, body ?? "", commit, writer)));
  }
}

/** Posts or updates the review. Returns false if the token may not write, as on a pull request from a fork. */
export async function postReview(
  target: PullRequestAddress,
  reviewed: Reviewed,
  writer: ReviewWriter,
): Promise<boolean> {
  try {
    await publish(target, reviewed, writer);
    return true;
  } catch (error) {
    if (error instanceof InputError) throw error;
    const status = statusOf(error);
    if (status === 403 && isRefusal(error)) return false;
    const remedy = isRateLimit(error)
      ? "Try again later"
      : status === 401
        ? "Check GITHUB_TOKEN"
        : status === 422
          ? "Check that this commit is pushed"
          : status === undefined
            ? "Check GITHUB_API_URL and the network, and try again"
            : "Check --repo, --pr and GITHUB_API_URL";
    const cause = (networkFaultOf(error) ?? causeOf(error)).replaceAll(target.token, "***");
    throw new InputError(
      `cannot post the review on ${target.owner}/${target.repo}#${target.number}: ${cause}${status ? ` (HTTP ${status})` : ""}. ${remedy}.`,
    );
  }
}
