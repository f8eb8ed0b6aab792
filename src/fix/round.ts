// A round is a batch of repairs that are applied and checked together, so that the files are linted once for many repairs.
// This file chooses each round's repairs, tries them, and tracks what to try next for each finding.
import { SEVERITIES, type Finding } from "../../rules/finding.js";
import type { Settings } from "../lint/settings.js";
import { cached, collect, groupBy } from "../support/collections.js";
import { textAt } from "../support/source.js";
import { Unfixable } from "./edit/edit.js";
import type { Reason } from "./reasons.js";
import { attemptOf, obstacleOf, type Attempt, type Step, type Steps, type Target } from "./repair.js";
import type { Scope } from "./scope.js";
import { draftOf, type Draft } from "./verify/draft.js";
import { textKey, type Holding, type Holdings } from "./verify/holdings.js";
import { EditedFile, verify, type Objection } from "./verify/index.js";

/**
 * Ranks a repair; the lowest goes first, in case the policy reaches its size limit. The most severe findings lead. Within one
 * severity, conditions such as `iam:PassedToService` come first and tag conditions last.
 */
export function urgencyOf({ severity, repair }: Finding): number {
  const isGuard = ["passed-to-service", "grant-guards", "add-conditions"].includes(repair?.kind ?? "");
  return 3 * SEVERITIES.indexOf(severity) + (isGuard ? 0 : repair?.kind === "tag-condition" ? 2 : 1);
}

/** Identifies a finding without using its line or offset, so that the key stays the same when other statements are edited. */
export function identityOf({ file, finding, statement }: Target): string {
  const { policy, rule, messageId, subject, actions, repair, inference } = finding;
  const about = [rule, messageId, subject, actions, repair === inference?.repair];
  return JSON.stringify([file.absolute, policy?.index, ...about, textAt(statement.node.span)]);
}

/** Tracks one finding's repair across rounds. It keeps no reference to the linted files, so that old versions can be freed. */
export class Job {
  /** True if this repair must be tried without other edits to the same roles, so that a failure can be traced to one edit. */
  isSolo = false;
  /** Only repairs with the same `lane` are tried together. `separate` halves a failing batch by appending `0` or `1` to it. */
  lane = "";
  /** The step to try next or, once the steps have run out, the reason why the finding stays unrepaired. */
  next: Step | Reason;

  constructor(
    readonly identity: string,
    private readonly steps: Steps,
  ) {
    this.next = steps.next().value;
  }

  advance(obstacles: readonly Unfixable[]): void {
    this.next = this.steps.next(obstacles.map(obstacleOf)).value;
  }
}

/** Finds which of several repairs failed: retries them with one repair per role and, if they still fail, in two halves. */
function separate(suspects: readonly Job[]): void {
  const areSolo = suspects.every(({ isSolo }) => isSolo);
  for (const [index, job] of suspects.entries()) {
    if (areSolo) job.lane += index < suspects.length / 2 ? "0" : "1";
    job.isSolo = true;
  }
}

export interface Task {
  readonly target: Target;
  readonly job: Job;
}

/** The edits that are tried together, each mapped to the `Job` that tracks its finding's repair. */
export type Round = ReadonlyMap<Attempt, Job>;

/** Edits to one role's policies are tried together only if this key is equal, so that no edit can hide another's effect. */
function batchKeyOf({ target: { finding }, job }: Task): string | Job {
  const { kind } = finding.repair;
  // Two findings may lack the same ARN, so that one repair settles both. `add-arns` repairs are therefore tried singly.
  // So is `move-actions`, since two removals could empty a policy, or edit the same list of statements.
  return job.isSolo || kind === "add-arns" || kind === "move-actions" ? job : `${urgencyOf(finding)} ${kind}`;
}

function writtenSids({ policies }: Holding): Set<string> {
  return new Set(collect(policies, ({ statements }) => collect(statements, ({ sid }) => sid?.written)));
}

/** Picks the next edits to try together. `tasks` are most urgent first. A step that gives no edit is skipped without linting. */
export function planRound(tasks: readonly Task[], holdings: Holdings): Round {
  const round = new Map<Attempt, Job>();
  const [batchKeys, urgencies] = [new Map<Holding, string | Job>(), new Map<Holding, number>()];
  const [rewritten, sids] = [new Set<string>(), new Map<Holding, Set<string>>()];
  const sidsOf = (holding: Holding): Set<string> => cached(sids, holding, writtenSids);
  let lane: string | undefined;
  for (const task of tasks) {
    const { target, job } = task;
    if (typeof job.next === "string") continue;
    const [batchKey, urgency] = [batchKeyOf(task), urgencyOf(target.finding)];
    const own = holdings.withText(target.statement);
    const admits = (holding: Holding): boolean =>
      (batchKeys.get(holding) ?? batchKey) === batchKey && (urgencies.get(holding) ?? urgency) === urgency;
    const isFree = (lane ?? job.lane) === job.lane && !rewritten.has(textKey(target.statement)) && own.every(admits);
    let attempt: Attempt | undefined;
    while (isFree && !attempt && typeof job.next !== "string") {
      const result = attemptOf(target, job.next, holdings, sidsOf);
      if (result instanceof Unfixable) job.advance([result]);
      else attempt = result;
    }
    // Even if this repair must wait for a later round, it keeps less urgent repairs to the same role's policies out of this one.
    if (typeof job.next !== "string") for (const holding of own) cached(urgencies, holding, () => urgency);
    if (!attempt?.holdings.every(admits)) continue;
    lane = job.lane;
    round.set(attempt, job);
    for (const { statement } of attempt.plan.rewrites) rewritten.add(textKey(statement));
    for (const holding of attempt.holdings) {
      batchKeys.set(holding, batchKey);
      for (const sid of attempt.sids) sidsOf(holding).add(sid);
    }
  }
  return round;
}

export interface Progress {
  readonly draft: Draft;
  /** The files that the round changed, by absolute path. */
  readonly edited: ReadonlyMap<string, EditedFile>;
}

function apply(attempts: readonly Attempt[], scope: Scope, before: Draft, settings: Settings): Progress {
  const edited = new Map<string, EditedFile>();
  for (const [{ absolute, source }, own] of groupBy(attempts, ({ target }) => target.file))
    edited.set(absolute, new EditedFile(source.text, own));
  const texts = new Map([...edited].map(([absolute, { text }]) => [absolute, text]));
  return { draft: draftOf(scope, texts, settings, before), edited };
}

/** Returns the edits to drop. A failure's only suspect moves on to its next `Step`; several suspects are retried separately. */
function assignBlame(objections: readonly Objection[], round: Round): Set<Attempt> {
  const jobsOf = (attempts: readonly Attempt[]): Job[] => collect(attempts, (attempt) => round.get(attempt));
  const certain = objections.filter(({ suspects }) => suspects.length === 1);
  for (const [job, own] of groupBy(certain, ({ suspects }) => jobsOf(suspects)[0]))
    job?.advance(own.map(({ obstacle }) => obstacle));
  const stopped = new Set(collect(certain, ({ suspects }) => suspects));
  for (const { suspects } of objections) {
    // An edit that was already dropped may have caused this failure too. If it did not, the failure will recur on the next try.
    if (suspects.some((attempt) => stopped.has(attempt))) continue;
    separate(jobsOf(suspects));
    for (const attempt of suspects) stopped.add(attempt);
  }
  return stopped;
}

/** Applies a round's edits, dropping those that fail until the rest pass together. Undefined if none can be kept. */
export function tryRound(round: Round, scope: Scope, before: Draft, settings: Settings): Progress | undefined {
  const probes = new Set(
    [...round].flatMap(([attempt, { next }]) => (typeof next !== "string" && next.isProbe ? [attempt] : [])),
  );
  for (let attempts = [...round.keys()]; attempts.length > 0;) {
    const progress = apply(attempts, scope, before, settings);
    const objections = verify(before, progress.draft, progress.edited);
    const stopped = assignBlame(objections, round);
    const suspected = new Set(collect(objections, ({ suspects }) => suspects));
    // If an edited file did not parse, the other checks never ran, so no trial edit (`isProbe`) counts as having passed.
    const isConclusive = objections.every(({ isUnread }) => !isUnread);
    const passedProbes = isConclusive ? attempts.filter((each) => probes.has(each) && !suspected.has(each)) : [];
    for (const probe of passedProbes) round.get(probe)?.advance([]);
    const dropped = new Set([...stopped, ...passedProbes]);
    if (dropped.size === 0) return progress;
    // A dropped edit frees the `Sid`s that other edits to the same roles avoided, so those edits are planned again next round.
    const disturbed = new Set(collect([...dropped], ({ holdings }) => holdings));
    attempts = attempts.filter(
      (each) => !dropped.has(each) && !each.holdings.some((holding) => disturbed.has(holding)),
    );
  }
  return undefined;
}
