// Takes a scope from draft to draft, one round of repairs at a time. Only the latest draft is held.
import type { Finding } from "../../rules/finding.js";
import type { FixValues } from "../../rules/repairs.js";
import type { Settings } from "../lint/settings.js";
import { cached, collect, newCounter, unique } from "../support/collections.js";
import { configFor } from "../workspace/overrides.js";
import type { Draft, LintedFile } from "./verify/draft.js";
import { holdingsOf } from "./verify/holdings.js";
import { identityOf, Job, urgencyOf } from "./jobs.js";
import { stepsFor, targetOf, type Target } from "./repair.js";
import { planRound, type Round, type Task } from "./round.js";
import type { Scope } from "./scope.js";
import { tryRound, type Progress } from "./verify/trial.js";

export interface Repaired {
  /** The finding, or the part of it that was repaired. */
  readonly finding: Finding;
  readonly cautions: readonly string[];
}

export interface Left {
  readonly finding: Finding;
  readonly reason: string;
}

/** Where one of a file's statements started, and where it starts now. A patch is worked out from each to the next. */
export interface Landmark {
  readonly old: number;
  readonly now: number;
}

/** A finding that is wanted, with its task or the reason why it has none. */
interface Entry {
  readonly absolute: string;
  readonly finding: Finding;
  readonly task: Task | string;
}

function landmarksOf({ file }: LintedFile): Landmark[] {
  const starts = collect(file.policies, ({ statements }) => statements.map(({ node }) => node.span.start));
  return unique(starts)
    .sort((a, b) => a - b)
    .map((start) => ({ old: start, now: start }));
}

export class Repairer {
  /** By absolute path. */
  readonly repaired = new Map<string, Repaired[]>();
  readonly landmarks = new Map<string, Landmark[]>();
  private readonly jobs = new Map<string, Job>();
  /** The keys of the holdings that have changed since their findings were last all tried. */
  private readonly changed = new Set<string>();

  constructor(
    private readonly scope: Scope,
    public draft: Draft,
    private readonly settings: Settings,
    /** From the command line. They outrank the configuration's. */
    private readonly given: FixValues = {},
  ) {}

  /** Gives what is left, by absolute path. Each repair removes a finding, so this ends. */
  repairAll(
    wanted: (file: LintedFile) => readonly Finding[],
    holdBack: (finding: Finding) => string | undefined,
  ): Map<string, Left[]> {
    for (;;) {
      const entries = this.entriesOf(wanted, holdBack);
      const tasks = collect(entries, ({ task }) => (typeof task === "string" ? undefined : task));
      if (this.advance(tasks) || this.reopen(tasks)) continue;
      const left = new Map<string, Left[]>();
      for (const { absolute, finding, task } of entries) {
        const reason = typeof task === "string" ? task : task.job.next;
        if (typeof reason === "string") cached(left, absolute, () => []).push({ finding, reason });
      }
      return left;
    }
  }

  /** Repairs one finding of the current draft, if it can. */
  repairOne(file: LintedFile, finding: Finding): boolean {
    const target = targetOf(file.file, finding, this.valuesFor(file));
    if (typeof target === "string") return false;
    return this.advance([this.taskFor(target, identityOf(target))]);
  }

  private valuesFor({ file }: LintedFile): FixValues {
    const { fix = {} } = configFor(this.settings.config, file.absolute);
    return { ...fix, ...this.given, tagByService: { ...fix.tagByService, ...this.given.tagByService } };
  }

  private taskFor(target: Target, identity: string): Task {
    const start = (): Job => new Job(identity, stepsFor(target, holdingsOf(this.draft)));
    return { target, job: cached(this.jobs, identity, start) };
  }

  private entriesOf(
    wanted: (file: LintedFile) => readonly Finding[],
    holdBack: (finding: Finding) => string | undefined,
  ): Entry[] {
    const countBefore = newCounter();
    const entries = collect(this.scope.files, ({ absolute, isBroughtIn }) => {
      const linted = isBroughtIn ? undefined : this.draft.get(absolute);
      return (
        linted &&
        wanted(linted).map((finding): Entry => {
          const target = holdBack(finding) ?? targetOf(linted.file, finding, this.valuesFor(linted));
          if (typeof target === "string") return { absolute, finding, task: target };
          // A policy may have the same statement twice.
          const shared = identityOf(target);
          return { absolute, finding, task: this.taskFor(target, `${countBefore(shared)} ${shared}`) };
        })
      );
    });
    return entries.sort((a, b) => urgencyOf(a.finding) - urgencyOf(b.finding));
  }

  /** Tries rounds until one makes a new draft. Returns whether one did. */
  private advance(tasks: readonly Task[]): boolean {
    for (;;) {
      const round = planRound(tasks, holdingsOf(this.draft));
      if (round.size === 0) return false;
      const progress = tryRound(round, this.scope, this.draft, this.settings);
      if (!progress) continue;
      this.accept(progress, round);
      return true;
    }
  }

  private accept({ draft, edited }: Progress, round: Round): void {
    for (const [absolute, file] of edited) {
      const old = this.draft.get(absolute);
      const landmarks = this.landmarks.get(absolute) ?? (old ? landmarksOf(old) : []);
      this.landmarks.set(
        absolute,
        landmarks.map((landmark) => ({ ...landmark, now: file.follow(landmark.now) })),
      );
      for (const attempt of file.attempts) {
        const { finding, plan, holdings } = attempt;
        this.jobs.delete(round.get(attempt)?.identity ?? "");
        cached(this.repaired, absolute, () => []).push({ finding, cautions: plan.cautions ?? [] });
        for (const { key } of holdings) this.changed.add(key);
      }
    }
    this.draft = draft;
  }

  /** One repair may have made way for another of the same holder that was passed over. Returns whether any may have. */
  private reopen(tasks: readonly Task[]): boolean {
    const stale = tasks.filter(({ target }) =>
      holdingsOf(this.draft)
        .withText(target.statement)
        .some(({ key }) => this.changed.has(key)),
    );
    this.changed.clear();
    for (const { job } of stale) this.jobs.delete(job.identity);
    return stale.length > 0;
  }
}
