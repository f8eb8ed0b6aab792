// Which pull request to post on, from the flags or from GitHub Actions.
import { readFileSync } from "node:fs";
import { InputError } from "../../support/errors.js";

export interface PullRequestAddress {
  readonly apiUrl: string;
  readonly token: string;
  readonly owner: string;
  readonly repo: string;
  readonly number: number;
  /** The pull request's last commit, where the event names it. */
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

/** On `pull_request_target` it is the base that is checked out, so the working tree does not hold the change. */
export function headOutsideCheckout(env: NodeJS.ProcessEnv): string | undefined {
  return env.GITHUB_EVENT_NAME === "pull_request_target"
    ? readEvent(env.GITHUB_EVENT_PATH).pull_request?.head?.sha
    : undefined;
}

/** Undefined in a merge queue, which has no pull request to post on. */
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

/** The repository's web address, where a link to one of its files can be made. */
export function siteOf(target: PullRequestAddress | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const name = target ? `${target.owner}/${target.repo}` : env.GITHUB_REPOSITORY;
  // GitHub's own API is on a host of its own, and an Enterprise Server's is under its site.
  const ofApi = target?.apiUrl.replace("//api.", "//").replace(/\/api\/v3$/, "");
  const server = env.GITHUB_SERVER_URL || ofApi;
  return name && server ? `${server.replace(/\/+$/, "")}/${name}` : undefined;
}
