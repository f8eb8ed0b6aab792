import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import type { Policy } from "../policy/model.js";
import { groupBy } from "../support/collections.js";
import { Analyzer, type AwsFinding, type ClientOptions, type Failure } from "./client.js";
import { identityOf, requestFor } from "./request.js";

export interface ValidateOptions extends ClientOptions {
  readonly onProgress?: (done: number, total: number) => void;
}

export type Answer = AwsFinding[] | Failure;

const CONCURRENCY = 4;
/** After this many failures in a row, the service is taken to be down. */
const MAX_OUTAGES = 4;
const OUTAGE_PAUSE_MS = 250;

/** One call for each distinct document. */
export async function validateAll(policies: readonly Policy[], options: ValidateOptions): Promise<Map<Policy, Answer>> {
  const groups = [...groupBy(policies, identityOf).values()];
  const analyzer = new Analyzer(options);
  const answers = new Map<Policy, Answer>();
  let fatal: Failure | undefined;
  let outages = 0;
  let done = 0;
  const ask = async (group: [Policy, ...Policy[]]): Promise<void> => {
    // During an outage, let the calls in flight fail too before starting another that would wait as long.
    if (outages > 0 && !fatal) await setTimeout(OUTAGE_PAUSE_MS);
    const answer = fatal ?? (await analyzer.validate(requestFor(group[0])));
    if (Array.isArray(answer)) outages = 0;
    else if (answer.scope === "setup" || (answer.scope === "outage" && ++outages >= MAX_OUTAGES)) fatal ??= answer;
    for (const policy of group) answers.set(policy, answer);
    options.onProgress?.(++done, groups.length);
  };
  const limit = pLimit(CONCURRENCY);
  await Promise.all(groups.map((group) => limit(ask, group)));
  analyzer.close();
  return answers;
}
