// Calls Access Analyzer's `ValidatePolicy` for a batch of policies, and explains any failure to the user.
import { setTimeout as sleep } from "node:timers/promises";
import {
  AccessAnalyzerClient,
  ValidatePolicyCommand,
  type ValidatePolicyCommandInput,
} from "@aws-sdk/client-accessanalyzer";
import pLimit from "p-limit";
import { causeOf } from "../support/errors.js";
import { networkFaultOf } from "../support/network.js";
import type { ValidationRequest } from "./request.js";

export interface PathStep {
  value?: string | undefined;
  key?: string | undefined;
  index?: number | undefined;
}

export interface AwsFinding {
  readonly findingType: string;
  readonly issueCode: string;
  readonly findingDetails: string;
  readonly learnMoreLink: string;
  readonly paths: readonly (readonly PathStep[])[];
}

interface ClientOptions {
  readonly region?: string | undefined;
  readonly profile?: string | undefined;
  /** The time limit for one call to AWS, including its retries. */
  readonly timeoutMs?: number;
}

export interface Failure {
  readonly message: string;
  /** `setup` would fail every call (bad credentials, say), `outage` may be temporary, and `document` concerns one policy. */
  readonly scope: "setup" | "outage" | "document";
}

const TIMEOUT_MS = 20_000;
const MAX_ATTEMPTS = 5;
const MAX_PAGES = 2000;

class MalformedReply extends Error {}
class DeadlinePassed extends Error {}

function explain(error: unknown, timeoutMs: number): Failure {
  const { name = "", $metadata } = error as { name?: string; $metadata?: { httpStatusCode?: number } };
  const [cause, status = 0] = [causeOf(error).replace(/\.$/, ""), $metadata?.httpStatusCode];
  const setup = (message: string): Failure => ({ scope: "setup", message });
  const outage = (message: string): Failure => ({ scope: "outage", message });
  if (/^Region (is missing|not accepted)/.test(cause))
    return setup("no valid region is set. Pass --region, or set AWS_REGION");
  if (/CredentialsProvider|TokenProvider/.test(name))
    return setup(`no usable AWS credentials (${cause}). Sign in, or pass --profile`);
  if (name === "AccessDeniedException")
    return setup(`access denied (${cause}). Allow access-analyzer:ValidatePolicy on "*"`);
  if (status === 401 || status === 403)
    return setup(`AWS refused the credentials (${cause}). Renew them, and allow access-analyzer:ValidatePolicy`);
  const fault = networkFaultOf(error);
  if (fault) return outage(`${fault}. Check the region, the network and any proxy, and try again`);
  if (error instanceof DeadlinePassed)
    return outage(`timed out after ${timeoutMs / 1000} seconds. Check the network, and try again`);
  if (status === 429) return outage(`still throttled after ${MAX_ATTEMPTS} attempts. Try again later`);
  if (status >= 400 && status < 500)
    return {
      scope: "document",
      message: `AWS refused the document (${cause}). Check its size, or leave it out with "ignore"`,
    };
  if (error instanceof MalformedReply || status === 200)
    return outage("the reply was malformed. Check the endpoint and any proxy, and try again");
  const problem = status ? `the service failed with HTTP ${status}` : "the service cannot be reached";
  return outage(`${problem} (${cause}). Check the region and the network, and try again`);
}

class Analyzer {
  private readonly client: AccessAnalyzerClient;
  private readonly timeoutMs: number;

  constructor({ region, profile, timeoutMs = TIMEOUT_MS }: ClientOptions) {
    // Silence the AWS SDK's warning about Node versions that it will stop supporting, which is meant for maintainers.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
    this.client = new AccessAnalyzerClient({ region, profile, maxAttempts: MAX_ATTEMPTS });
    this.timeoutMs = timeoutMs;
  }

  async validate(request: ValidationRequest): Promise<AwsFinding[] | Failure> {
    try {
      return await this.allPages(request);
    } catch (error) {
      return explain(error, this.timeoutMs);
    }
  }

  close(): void {
    this.client.destroy();
  }

  private async allPages(request: ValidationRequest): Promise<AwsFinding[]> {
    const all: AwsFinding[] = [];
    const tokens = new Set<string | undefined>();
    let nextToken: string | undefined;
    do {
      if (tokens.has(nextToken) || tokens.add(nextToken).size > MAX_PAGES) throw new MalformedReply();
      const command = new ValidatePolicyCommand({ ...request, nextToken } as ValidatePolicyCommandInput);
      const page = await this.withDeadline((abortSignal) => this.client.send(command, { abortSignal }));
      if (!Array.isArray(page.findings)) throw new MalformedReply();
      for (const { findingType, issueCode, findingDetails = "", learnMoreLink = "", locations = [] } of page.findings) {
        if (!findingType || !issueCode) throw new MalformedReply();
        const paths = locations.map(({ path = [] }) => path);
        all.push({ findingType, issueCode, findingDetails, learnMoreLink, paths });
      }
      nextToken = page.nextToken;
    } while (nextToken);
    return all;
  }

  /** Runs `call` with a time limit. An abort signal alone would not interrupt a credential lookup or a wait to retry. */
  private async withDeadline<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), this.timeoutMs);
    const deadline = new Promise<never>((_, reject) =>
      controller.signal.addEventListener("abort", () => reject(new DeadlinePassed())),
    );
    try {
      return await Promise.race([call(controller.signal), deadline]);
    } finally {
      clearTimeout(timer);
    }
  }
}

export interface ValidateOptions extends ClientOptions {
  readonly onProgress?: (done: number, total: number) => void;
}

export type Reply = AwsFinding[] | Failure;

const CONCURRENCY = 4;
/** After this many outage failures in a row, the service is taken to be down, and no more calls are made. */
const MAX_OUTAGES = 4;
const OUTAGE_PAUSE_MS = 250;

/** Sends every request to Access Analyzer, a few at a time. Returns each reply under its request's key. */
export async function validateAll(
  requests: ReadonlyMap<string, ValidationRequest>,
  options: ValidateOptions,
): Promise<Map<string, Reply>> {
  const analyzer = new Analyzer(options);
  const replies = new Map<string, Reply>();
  let fatal: Failure | undefined;
  let outages = 0;
  let done = 0;
  const ask = async ([key, request]: [string, ValidationRequest]): Promise<void> => {
    // After a failure that looks like an outage, let the calls in flight fail too before starting another that may hang as long.
    if (outages > 0 && !fatal) await sleep(OUTAGE_PAUSE_MS);
    const reply = fatal ?? (await analyzer.validate(request));
    if (Array.isArray(reply)) outages = 0;
    else if (reply.scope === "setup" || (reply.scope === "outage" && ++outages >= MAX_OUTAGES)) fatal ??= reply;
    replies.set(key, reply);
    options.onProgress?.(++done, requests.size);
  };
  const limit = pLimit(CONCURRENCY);
  await Promise.all([...requests].map((entry) => limit(ask, entry)));
  analyzer.close();
  return replies;
}
