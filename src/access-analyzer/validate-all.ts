import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { Analyzer, type AwsFinding, type ClientOptions, type Failure } from "./client.js";
import type { ValidationRequest } from "./request.js";

export interface ValidateOptions extends ClientOptions {
  readonly onProgress?: (done: number, total: number) => void;
}

export type Reply = AwsFinding[] | Failure;

const CONCURRENCY = 4;
/** After this many failures in a row, the service is taken to be down. */
const MAX_OUTAGES = 4;
const OUTAGE_PAUSE_MS = 250;

/** One call for each request, whose reply comes back under the same key. */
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
    // During an outage, let the calls in flight fail too before starting another that would wait as long.
    if (outages > 0 && !fatal) await setTimeout(OUTAGE_PAUSE_MS);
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
