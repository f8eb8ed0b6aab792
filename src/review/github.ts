// The few calls that a review makes, paced, paged and retried.
import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import type { PullRequestAddress } from "./target.js";

export interface InlineComment {
  path: string;
  body: string;
  line: number;
  side: "RIGHT";
  start_line?: number;
  start_side?: "RIGHT";
}

export interface Posted {
  readonly id: number;
  readonly body: string | null;
}

const TIMEOUT_MS = 30_000;
const MAX_WAIT_SECONDS = 300;
const MAX_RETRIES = 3;
/** One project saw `patch` dropped from larger pages. */
const FILES_PER_PAGE = 50;

interface HttpFailure {
  status?: number;
  message: string;
  response?: { headers: Record<string, unknown> };
}

export function statusOf(error: unknown): number | undefined {
  return (error as HttpFailure).status;
}

/** A limit can come as a 403, so that status alone does not mean a lack of permission. */
export function isRateLimit(error: unknown): boolean {
  const { status, message, response } = error as HttpFailure;
  const headers = response?.headers ?? {};
  return (
    status === 429 ||
    (status === 403 &&
      ("retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(message)))
  );
}

/** The throttling plugin knows a secondary limit only by its wording. */
function nameSecondaryLimits(octokit: Octokit): void {
  octokit.hook.error("request", (error) => {
    const headers = (error as HttpFailure).response?.headers ?? {};
    const isPrimary = headers["x-ratelimit-remaining"] === "0" && !("retry-after" in headers);
    if (isRateLimit(error) && !isPrimary && !error.message.includes("secondary rate"))
      error.message += " (secondary rate limit)";
    throw error;
  });
}

export class PullRequest {
  private readonly octokit;
  private readonly where;

  constructor({ apiUrl, token, owner, repo, number }: PullRequestAddress) {
    const shouldWait = (seconds: number, _options: unknown, _octokit: unknown, retries: number): boolean =>
      seconds <= MAX_WAIT_SECONDS && retries < MAX_RETRIES;
    const quiet = (): void => undefined;
    this.octokit = new (Octokit.plugin(nameSecondaryLimits, throttling, retry, paginateRest))({
      auth: token,
      baseUrl: apiUrl,
      userAgent: "policy-lint",
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
      request: {
        fetch: (url: string, init: RequestInit) => fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }),
      },
      retry: { retries: 2, doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451] },
      throttle: { onRateLimit: shouldWait, onSecondaryRateLimit: shouldWait },
    });
    this.where = { owner, repo, pull_number: number };
  }

  files(): Promise<{ filename: string; patch?: string }[]> {
    return this.octokit.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", {
      ...this.where,
      per_page: FILES_PER_PAGE,
    });
  }

  comments(): Promise<(Posted & { path: string })[]> {
    return this.octokit.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/comments", {
      ...this.where,
      per_page: 100,
    });
  }

  reviews(): Promise<Posted[]> {
    return this.octokit.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews", {
      ...this.where,
      per_page: 100,
    });
  }

  /** Never retried after a server error, since the review may have been made all the same. */
  async createReview(commit: string, body: string, comments: InlineComment[]): Promise<void> {
    const review = { commit_id: commit, event: "COMMENT" as const, body, comments };
    await this.octokit.request("POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews", {
      ...this.where,
      ...review,
      request: { retries: 0 },
    });
  }

  async updateReview(id: number, body: string): Promise<void> {
    await this.octokit.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}", {
      ...this.where,
      review_id: id,
      body,
    });
  }

  async updateComment(id: number, body: string): Promise<void> {
    const { owner, repo } = this.where;
    await this.octokit.request("PATCH /repos/{owner}/{repo}/pulls/comments/{comment_id}", {
      owner,
      repo,
      comment_id: id,
      body,
    });
  }
}
