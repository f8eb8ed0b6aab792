// A round is a batch of repairs that are applied and checked together, so that the files are linted once for many repairs.
// This file chooses each round's repairs, tries them, and tracks what to try next for each finding.
import { SEVERITIES, type Finding } from "../../rules/finding.js";
import type { Settings } from "../lint/settings.js";
import { cached, collect, groupBy } from "../support/collections.js";
import { textAt } from "../support/source.js";
import { Unfixable } from "./edit/edit.js";
import { attemptOf, type Attempt, type Step, type Steps, type Target } from "./repair.js";
import type { Scope } from "./scope.js";
import { draftOf, textsOf, type Draft } from "./verify/draft.js";
import { textKey, type Holding, type Holdings } from "./verify/holdings.js";
import { EditedFile, verify, type Objection } from "./verify/index.js";

/** The order of repairs, lowest first: by severity, then guards before tags. Room under the size limit goes to the first. */
export function urgencyOf({ severity, repair }: Finding): number {
  const isGuard = ["passed-to-service", "grant-guards", "add-conditions"].includes(repair?.kind ?? "");
  return 3 * SEVERITIES.indexOf(severity) + (isGuard ? 0 : repair?.kind === "tag-condition" ? 2 : 1);
}

/** A key for a finding that holds no line or offset, and so stays the same when other statements are edited. */
export function identityOf({ file, finding, statement }: Target): string {
  const { policy, rule, messageId, subject, actions } = finding;
  return JSON.stringify([file.absolute, policy?.index, rule, messageId, subject, actions, textAt(statement.node.span)]);
}

/** The progress of one finding's repair across rounds. A job refers to no draft, so that old drafts can be freed. */
export class Job {
  /** True if no other edit to the same holders may share a round with this job, since a failure could be due to either. */
  isSolo = false;
  /** Only jobs with the same lane share a round. `separate` appends `0` or `1` to split a failing set of jobs in half. */
  lane = "";
  /** The step to try next or, once the steps have run out, the reason why the finding stays unrepaired. */
  next: Step | string;

  constructor(
    readonly identity: string,
    private readonly steps: Steps,
  ) {
    this.next = steps.next().value;
  }

  advance(obstacles: readonly Unfixable[]): void {
    this.next = this.steps.next(obstacles).value;
  }
}

/** Splits up jobs that failed together, to find the one at fault: first to one job per holder, and then into two halves. */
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

/** The attempts of one round, each mapped to the job that it came from. */
export type Round = ReadonlyMap<Attempt, Job>;

/** A holding's edits share a round only if they have the same batch key, so that no edit can hide another's effect. */
function batchKeyOf({ target: { finding }, job }: Task): string | Job {
  const { kind } = finding.repair;
  // Two findings may lack the same ARN, so that one repair settles both. `add-arns` repairs are therefore tried singly.
  return job.isSolo || kind === "add-arns" ? job : `${urgencyOf(finding)} ${kind}`;
}

function writtenSids({ policies }: Holding): Set<string> {
  return new Set(collect(policies, ({ statements }) => collect(statements, ({ sid }) => sid?.written)));
}

/** Picks the next round from `tasks`, sorted most urgent first. A step that yields no edit is skipped without linting. */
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
    // Even if this task must wait for a later round, less urgent tasks of the same holdings may not go ahead of it.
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
  const texts = textsOf([...before.values()].map(({ file }) => file));
  for (const [absolute, { text }] of edited) texts.set(absolute, text);
  return { draft: draftOf(scope, texts, settings), edited };
}

/** Advances each job that is surely at fault, and separates jobs that share the blame. Returns the attempts to drop. */
function assignBlame(objections: readonly Objection[], round: Round): Set<Attempt> {
  const jobsOf = (attempts: readonly Attempt[]): Job[] => collect(attempts, (attempt) => round.get(attempt));
  const certain = objections.filter(({ suspects }) => suspects.length === 1);
  for (const [job, own] of groupBy(certain, ({ suspects }) => jobsOf(suspects)[0]))
    job?.advance(own.map(({ obstacle }) => obstacle));
  const stopped = new Set(collect(certain, ({ suspects }) => suspects));
  for (const { suspects } of objections) {
    // A suspect that is already dropped may be the cause. If it is not, the objection will come up again in a later try.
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
    // If a file did not parse, the other checks never ran, so no probe can be said to have passed.
    const isConclusive = objections.every(({ isUnread }) => !isUnread);
    const passedProbes = isConclusive ? attempts.filter((each) => probes.has(each) && !suspected.has(each)) : [];
    for (const probe of passedProbes) round.get(probe)?.advance([]);
    const dropped = new Set([...stopped, ...passedProbes]);
    if (dropped.size === 0) return progress;
    // Other edits to the same holdings wait for the next round, since their `Sid`s were chosen to avoid the dropped ones.
    const disturbed = new Set(collect([...dropped], ({ holdings }) => holdings));
    attempts = attempts.filter(
      (each) => !dropped.has(each) && !each.holdings.some((holding) => disturbed.has(holding)),
    );
  }
  return undefined;
}
