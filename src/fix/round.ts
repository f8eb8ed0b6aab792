// Chooses the repairs that can be tried together, so that a scope is read once for many.
import { cached, collect } from "../support/collections.js";
import { Unfixable } from "./edit/edit.js";
import { textKey, type Holding, type Holdings } from "./verify/holdings.js";
import { urgencyOf, type Job } from "./jobs.js";
import { attemptOf, type Attempt, type Target } from "./repair.js";

export interface Task {
  readonly target: Target;
  readonly job: Job;
}

/** The attempts of one round, each with its job. */
export type Round = ReadonlyMap<Attempt, Job>;

/** What a holding's edits in a round must have in common, so that none can hide what another does. */
function companyOf({ target: { finding }, job }: Task): string | Job {
  const { kind } = finding.repair;
  // Two findings may lack the same ARN, and the first repair then settles both.
  return job.isSolo || kind === "add-arns" ? job : `${urgencyOf(finding)} ${kind}`;
}

function writtenSids({ policies }: Holding): Set<string> {
  return new Set(collect(policies, ({ statements }) => collect(statements, ({ sid }) => sid?.written)));
}

/** The tasks come most urgent first. A step that cannot even be written is passed over here, at the cost of no reading. */
export function planRound(tasks: readonly Task[], holdings: Holdings): Round {
  const round = new Map<Attempt, Job>();
  const [companies, urgencies] = [new Map<Holding, string | Job>(), new Map<Holding, number>()];
  const [rewritten, sids] = [new Set<string>(), new Map<Holding, Set<string>>()];
  const sidsOf = (holding: Holding): Set<string> => cached(sids, holding, writtenSids);
  let lane: string | undefined;
  for (const task of tasks) {
    const { target, job } = task;
    if (typeof job.next === "string") continue;
    const [company, urgency] = [companyOf(task), urgencyOf(target.finding)];
    const own = holdings.withText(target.statement);
    const admits = (holding: Holding): boolean =>
      (companies.get(holding) ?? company) === company && (urgencies.get(holding) ?? urgency) === urgency;
    const isFree = (lane ?? job.lane) === job.lane && !rewritten.has(textKey(target.statement)) && own.every(admits);
    let attempt: Attempt | undefined;
    while (isFree && !attempt && typeof job.next !== "string") {
      const result = attemptOf(target, job.next, holdings, sidsOf);
      if (result instanceof Unfixable) job.advance([result]);
      else attempt = result;
    }
    // A task that has to wait keeps its place ahead of less urgent ones.
    if (typeof job.next !== "string") for (const holding of own) cached(urgencies, holding, () => urgency);
    if (!attempt?.holdings.every(admits)) continue;
    lane = job.lane;
    round.set(attempt, job);
    for (const { statement } of attempt.plan.rewrites) rewritten.add(textKey(statement));
    for (const holding of attempt.holdings) {
      companies.set(holding, company);
      for (const sid of attempt.sids) sidsOf(holding).add(sid);
    }
  }
  return round;
}
