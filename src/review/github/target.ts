// Works out which pull request to post on, from the command's flags or from the GitHub Actions environment.
import { readFileSync } from "node:fs";
import { InputError } from "../../support/errors.js";

export interface PullRequestAddress {
  readonly apiUrl: string;
  readonly token: string;
  readonly owner: string;
  readonly repo: string;
  readonly number: number;
  /** The pull request's last commit, if the GitHub Actions event payload gives it. */
  readonly head: string | undefined;
}

interface PullRequestEvent {
  pull_request?: { number?: number; head?: { sha?: string } };
  merge_group?: object;
}

function readEvent(file: string | undefined): PullRequestEvent {
  try {
    return { ...(JSON.parse(readFileSync(file ?? "", "utf8")) as PullRequestEvent) };
  } catch {
    return {};
  }
}

/** The pull request's last commit on a `pull_request_target` event, where the base is checked out and not the change. */
export function headOutsideCheckout(env: NodeJS.ProcessEnv): string | undefined {
  return env.GITHUB_EVENT_NAME === "pull_request_target"
    ? readEvent(env.GITHUB_EVENT_PATH).pull_request?.head?.sha
    : undefined;
}

/** The pull request to post on. Returns undefined in a merge queue, which has no pull request. */
export function findTarget(
  flags: { repo?: string; pr?: string },
  env: NodeJS.ProcessEnv,
): PullRequestAddress | undefined {
  const { pull_request: event, merge_group: mergeGroup } = readEvent(env.GITHUB_EVENT_PATH);
  if (mergeGroup && flags.pr === undefined) return undefined;
  const token = env.GITHUB_TOKEN?.trim();
  if (!token) throw new InputError("--post needs a token in GITHUB_TOKEN.");
  const [, owner, repo] = /^([\w.-]+)\/([\w.-]+)$/.exec(flags.repo ?? env.GITHUB_REPOSITORY ?? "") ?? [];
  if (!owner || !repo) throw new InputError("--post needs the repository. Pass --repo OWNER/NAME.");
  const number = Number(flags.pr ?? event?.number ?? /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? "")?.[1]);
  if (!Number.isSafeInteger(number) || number < 1)
    throw new InputError("--post needs the pull request's number. Pass --pr N.");
  const apiUrl = (env.GITHUB_API_URL || "https://api.github.com").replace(/\/+$/, "");
  return { apiUrl, token, owner, repo, number, head: event?.number === number ? event.head?.sha : undefined };
}

/** The repository's web address, such as `https://github.com/owner/repo`, for links to files. Undefined if not known. */
export function siteOf(target: PullRequestAddress | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const name = target ? `${target.owner}/${target.repo}` : env.GITHUB_REPOSITORY;
  // github.com's API is at `api.github.com`, while a GitHub Enterprise Server's API is at `HOST/api/v3`.
  const ofApi = target?.apiUrl.replace("//api.", "//").replace(/\/api\/v3$/, "");
  const server = env.GITHUB_SERVER_URL || ofApi;
  return name && server ? `${server.replace(/\/+$/, "")}/${name}` : undefined;
}
