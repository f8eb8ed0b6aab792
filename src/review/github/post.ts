// Posts a review on a pull request, as a summary and inline comments, and updates both on later runs.
import path from "node:path";
import type { Finding } from "../../../rules/finding.js";
import { fingerprintsOf } from "../../lint/report.js";
import { collect, hasSome, type Some } from "../../support/collections.js";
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
  /** Groups the findings that get a comment by their statement, with the worst first. */
  byStatement(findings: readonly Finding[]): Some<Finding>[];
  /** The review's main text. `inline` are the findings that have their own inline comment, and so are only listed. */
  summary(inline: ReadonlySet<Finding>, maxLength: number): string;
  /** A comment at `line`, and its lines. A fix within the diff `hunk` becomes a GitHub suggestion on the lines it replaces. */
  comment(findings: Some<Finding>, line: number, hunk: Lines): Lines & { readonly body: string };
  /** A comment's text without a suggestion, for updating a posted comment, whose lines cannot be changed. */
  plainComment(findings: Some<Finding>): string;
  fixed(original: string, commit: string): string;
}

const MAX_BODY_LENGTH = 65_000;
/** Hidden markers identify our posts on later runs. They count only at the start of a body, where no policy text can be. */
const SUMMARY_MARKER = "<!-- policy-lint:summary -->";
const COMMENT_MARKER = /^<!-- policy-lint:(finding|fixed) (\w+(?: \w+)*) -->\s*/;

/** A comment is on one statement, and its marker has the fingerprint of each of that statement's findings. */
function readMarker(body: string | null): { fingerprints: string[]; isFixed: boolean } | undefined {
  const [, state, fingerprints] = COMMENT_MARKER.exec(body ?? "") ?? [];
  return fingerprints ? { fingerprints: fingerprints.split(" "), isFixed: state === "fixed" } : undefined;
}

function marked(state: "finding" | "fixed", fingerprints: readonly string[], body: string): string {
  return `<!-- policy-lint:${state} ${fingerprints.join(" ")} -->\n\n${body}`;
}

/** The first and last line of each hunk of a unified diff, as line numbers in the new file. */
function hunksOf(patch: string): Lines[] {
  return [...patch.matchAll(/^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = "1"]) => ({
    first: Number(start),
    last: Number(start) + Number(count) - 1,
  }));
}

/** A statement's inline comment. Undefined if no finding's line is in the file's `patch`, since GitHub refuses comments there. */
function inlineComment(
  findings: Some<Finding>,
  path: string,
  patch: string | undefined,
  writer: ReviewWriter,
): InlineComment | undefined {
  const hunks = hunksOf(patch ?? "");
  const [anchor] = collect(findings, ({ place: { line } }) => {
    const hunk = hunks.find(({ first, last }) => first <= line && line <= last);
    return hunk && { line, hunk };
  });
  if (!anchor) return undefined;
  const { first, last, body } = writer.comment(findings, anchor.line, anchor.hunk);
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

  const fingerprintOf = new Map([...current].map(([fingerprint, finding]) => [finding, fingerprint]));
  const bodyFor = (findings: readonly Finding[], body: string): string =>
    marked(
      "finding",
      collect(findings, (finding) => fingerprintOf.get(finding)),
      body,
    );
  const stillThere = (own: readonly string[]): Finding[] => collect(own, (fingerprint) => current.get(fingerprint));

  const live = posted.map((comment) => stillThere(comment.fingerprints)).filter(hasSome);
  const commented = new Set(live.flat());
  const fresh = new Map<Some<Finding>, InlineComment>();
  for (const findings of writer.byStatement(review.outcome.findings.filter((finding) => !commented.has(finding)))) {
    // Comments from earlier runs count towards `MAX_COMMENTS`, so that a second run does not post what the first left out.
    if (live.length + fresh.size >= MAX_COMMENTS) break;
    const file = relativePath(top, path.resolve(settings.cwd, findings[0].place.file));
    const comment = inlineComment(findings, file, patches.get(file), writer);
    if (comment) fresh.set(findings, { ...comment, body: bodyFor(findings, comment.body) });
  }

  const summaryWith = (inline: Iterable<Finding>): string =>
    `${SUMMARY_MARKER}\n\n${writer.summary(new Set(inline), MAX_BODY_LENGTH)}`;
  const send = async (comments: ReadonlyMap<Some<Finding>, InlineComment>): Promise<void> => {
    const body = summaryWith([...commented, ...[...comments.keys()].flat()]);
    const isUpdated =
      summary !== undefined && (summary.body === body || (await tryToEdit(pull.updateReview(summary.id, body))));
    if (!isUpdated && (summary ?? writer.hasNews)) await pull.createReview(commit, body, [...comments.values()]);
    else if (comments.size > 0)
      await pull.createReview(
        commit,
        `policy-lint has ${plural([...comments.keys()].flat().length, "new finding")}. Its summary above is up to date.`,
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

  for (const { id, body, path: file, fingerprints: own, isFixed } of posted) {
    const left = stillThere(own);
    const isMended = !isFixed && left.length < own.length && wasChecked(path.join(top, file));
    if (hasSome(left) && (isFixed || isMended))
      await tryToEdit(pull.updateComment(id, bodyFor(left, writer.plainComment(left))));
    else if (isMended) {
      const original = (body ?? "").replace(COMMENT_MARKER, "");
      await tryToEdit(pull.updateComment(id, marked("fixed", own, writer.fixed(original, commit))));
    }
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
