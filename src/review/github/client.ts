// The GitHub API calls that posting a review needs, with rate limiting, pagination and retries.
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

export interface ChangedFile {
  readonly filename: string;
  readonly status?: string;
  readonly patch?: string;
  readonly contents_url?: string | null;
}

export interface Posted {
  readonly id: number;
  readonly body: string | null;
}

const TIMEOUT_MS = 30_000;
const MAX_WAIT_SECONDS = 300;
const MAX_RETRIES = 3;
/** Below GitHub's maximum of 100, because another project saw GitHub omit the `patch` field from larger pages. */
const FILES_PER_PAGE = 50;

interface HttpFailure {
  status?: number;
  message: string;
  response?: { headers: Record<string, unknown> };
}

/** The HTTP status of a failed call, or undefined if no reply came. Octokit itself reports that case as a 500. */
export function statusOf(error: unknown): number | undefined {
  const { status, response } = error as HttpFailure;
  return response && status;
}

/** Whether GitHub refused a call for rate limiting. That can be a 403, so a 403 does not always mean a lack of permission. */
export function isRateLimit(error: unknown): boolean {
  const { status, message, response } = error as HttpFailure;
  const headers = response?.headers ?? {};
  return (
    status === 429 ||
    (status === 403 &&
      ("retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(message)))
  );
}

/** Adds "secondary rate limit" to such errors' messages, because the throttling plugin knows them only by that wording. */
function nameSecondaryLimits(octokit: Octokit): void {
  octokit.hook.error("request", (error) => {
    const headers = (error as HttpFailure).response?.headers ?? {};
    const isPrimary = headers["x-ratelimit-remaining"] === "0" && !("retry-after" in headers);
    if (isRateLimit(error) && !isPrimary && !error.message.includes("secondary rate"))
      error.message += " (secondary rate limit)";
    throw error;
  });
}

/** A `fetch` that throws, and so is retried, if the reply is cut off. Octokit would treat a cut-off body as empty. */
async function fetchWhole(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
  try {
    await response.clone().arrayBuffer();
  } catch {
    throw new Error("the reply was cut off");
  }
  return response;
}

const MALFORMED = "the reply was malformed";

/** Fails a `GET` that returns no list. The pagination plugin would take an empty body, or a 409, for the end of the list. */
function requireLists(octokit: Octokit): void {
  octokit.hook.after("request", ({ data }, { method }) => {
    if (method === "GET" && !Array.isArray(data)) throw new Error(MALFORMED);
  });
  octokit.hook.error("request", (error) => {
    throw statusOf(error) === 409 ? new Error(`${error.message} (HTTP 409)`) : error;
  });
}

type Fields = Record<string, unknown>;

function isPosted({ id, body }: Fields): boolean {
  return typeof id === "number" && (typeof body === "string" || body === null);
}

export class PullRequest {
  private readonly octokit;
  private readonly where;

  constructor({ apiUrl, token, owner, repo, number }: PullRequestAddress) {
    const shouldWait = (seconds: number, _options: unknown, _octokit: unknown, retries: number): boolean =>
      seconds <= MAX_WAIT_SECONDS && retries < MAX_RETRIES;
    const quiet = (): void => undefined;
    this.octokit = new (Octokit.plugin(nameSecondaryLimits, throttling, retry, requireLists, paginateRest))({
      auth: token,
      baseUrl: apiUrl,
      userAgent: "policy-lint",
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
      request: { fetch: fetchWhole },
      retry: { retries: 2, doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451] },
      throttle: { onRateLimit: shouldWait, onSecondaryRateLimit: shouldWait },
    });
    this.where = { owner, repo, pull_number: number };
  }

  files(): Promise<ChangedFile[]> {
    return this.list("files", FILES_PER_PAGE, ({ filename }) => typeof filename === "string");
  }

  comments(): Promise<(Posted & { path: string })[]> {
    return this.list("comments", 100, (item) => isPosted(item) && typeof item.path === "string");
  }

  reviews(): Promise<Posted[]> {
    return this.list("reviews", 100, isPosted);
  }

  private async list<T>(name: string, perPage: number, isWellFormed: (item: Fields) => boolean): Promise<T[]> {
    const items = await this.octokit.paginate<Fields | null>(`GET /repos/{owner}/{repo}/pulls/{pull_number}/${name}`, {
      ...this.where,
      per_page: perPage,
    });
    if (!items.every((item) => item && isWellFormed(item))) throw new Error(MALFORMED);
    return items as T[];
  }

  /** Posts a new review. It is not retried after a server error, since GitHub may have created the review anyway. */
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
