// Repairs findings in batches, called rounds. Each round that succeeds makes a new draft of the files, replacing the last.
import type { Finding } from "../../rules/finding.js";
import { basisOf, type FixValues } from "../../rules/repairs.js";
import type { Change } from "../access/compare/changes.js";
import { recordOf } from "../lint/records.js";
import type { Settings } from "../lint/settings.js";
import { isTerraformFile } from "../readers/formats.js";
import { cached, collect, newCounter, unique } from "../support/collections.js";
import { valuesFor, type HoldBack } from "./choices.js";
import { Unfixable } from "./edit/edit.js";
import { addGrant, isGrant, type Request } from "./grant/index.js";
import { alternativesOf, isAboutGrant, leftAfterGrants, remainingIn, UNDONE, type Left, type Remaining } from "./left.js";
import { reasonOf, withInferred, type Reason } from "./reasons.js";
import { stepsFor, targetOf, type Target } from "./repair.js";
import { identityOf, Job, planRound, tryRound, urgencyOf, type Progress, type Round, type Task } from "./round.js";
import type { Scope } from "./scope.js";
import type { Draft, LintedFile } from "./verify/draft.js";
import { holdingsOf } from "./verify/holdings.js";
import type { EditedFile } from "./verify/index.js";

export interface Repaired {
  /** The finding, narrowed to the actions that were repaired. */
  readonly finding: Finding;
  readonly cautions: readonly string[];
}

/** The offset at which a statement starts, in the original text and in the repaired text. Used to line up the diff. */
export interface Landmark {
  readonly old: number;
  readonly now: number;
}

/** A finding that the user wants repaired, with a task for each of its repairs. A string is the reason why one cannot be tried. */
interface WantedFinding {
  readonly absolute: string;
  readonly finding: Finding;
  readonly tasks: readonly (Task | Reason)[];
}

/** Why a task's repair was not made, or undefined if it has steps left to try. */
function outcomeOf(task: Task | Reason): Reason | undefined {
  const next = typeof task === "string" ? task : task.job.next;
  return typeof next === "string" ? next : undefined;
}

function isTask(task: Task | Reason): task is Task {
  return typeof task !== "string";
}

/** Picks the findings of a file that the user wants repaired. */
export type Wanted = (file: LintedFile) => readonly Finding[];

function conditionCountOf({ repair }: Finding): number {
  return repair?.kind === "add-grant" ? repair.presence.length : 0;
}

function recordsIn(linted: LintedFile | undefined): string {
  return JSON.stringify(linted?.reported.map((finding) => recordOf(finding, "")));
}

function landmarksOf({ file }: LintedFile): Landmark[] {
  const starts = collect(file.policies, ({ statements }) => statements.map(({ node }) => node.span.start));
  return unique(starts)
    .sort((a, b) => a - b)
    .map((start) => ({ old: start, now: start }));
}

export class Repairer {
  /** The repairs made so far, by the absolute path of their file. */
  readonly repaired = new Map<string, Repaired[]>();
  readonly landmarks = new Map<string, readonly Landmark[]>();
  /** The access that `grantAll` has added. A change's `scope` is the edited file. */
  readonly granted: Change[] = [];
  /** The display paths of the files outside the scope whose reported findings an edit has changed. */
  readonly altered = new Set<string>();
  private readonly jobs = new Map<string, Job>();
  /** The `Holding.key` of each set of policies edited since `reopen` last ran. Repairs that failed there get another try. */
  private readonly changed = new Set<string>();

  constructor(
    private readonly scope: Scope,
    public draft: Draft,
    private readonly settings: Settings,
    /** Values from the command line, such as `--tag`, which override the configuration's. */
    private readonly given: FixValues = {},
  ) {}

  /** Returns the unrepaired findings, by absolute path. The loop ends because every repair removes a finding. */
  repairAll(wanted: Wanted, holdBack: HoldBack): Map<string, Left[]> {
    for (;;) {
      const entries = this.entriesOf(wanted, holdBack);
      const open = (): Task[] =>
        collect(entries, ({ tasks }) => tasks.filter(isTask).find((task) => outcomeOf(task) === undefined));
      if (this.advanceAny(open) || this.reopen(collect(entries, ({ tasks }) => tasks.filter(isTask)))) continue;
      const left = new Map<string, Left[]>();
      for (const { absolute, finding, tasks } of entries) {
        const [reason, inferred] = collect(tasks, outcomeOf);
        if (reason) cached(left, absolute, () => []).push({ finding, reason: withInferred(reason, inferred) });
      }
      return left;
    }
  }

  /**
   * Adds the grants that findings ask for, and returns the unrepaired findings. A grant may make a new policy, and rounds know a
   * policy by its position in its file, so this comes after `repairAll`, whose result is `earlier`.
   */
  grantAll(wanted: Wanted, holdBack: HoldBack, earlier: Map<string, Left[]>): Map<string, Left[]> {
    const reasons = new Map<string, Reason>();
    const remaining = (): (Remaining & { linted: LintedFile })[] =>
      collect(this.scope.files, ({ absolute, isBroughtIn }) => {
        const linted = this.draft.get(absolute);
        // A grant for a file that is only read, such as a state machine's definition, is written in the file that reads it.
        const findings = linted ? wanted(linted).filter((each) => !isBroughtIn || isAboutGrant(each)) : [];
        return linted && findings.map((finding) => ({ linted, ...remainingIn(absolute, finding) }));
      });
    const findingsOfUnit = ({ file }: LintedFile): Finding[] =>
      collect(remaining(), ({ linted, finding }) => (linted.file.unit === file.unit ? finding : undefined));
    for (;;) {
      // A new policy is deployed only when its first grant is needed, so the grants that are always needed go first.
      const [next] = remaining()
        .filter(({ finding, key }) => isGrant(finding) && !holdBack(finding) && !reasons.has(key))
        .sort((a, b) => conditionCountOf(a.finding) - conditionCountOf(b.finding));
      if (!next || !isGrant(next.finding)) break;
      // Each finding gets one try, so that the loop ends. One that is repaired is not met again.
      reasons.set(next.key, this.grant(next.linted, next.finding, findingsOfUnit(next.linted)) ?? UNDONE);
    }
    return leftAfterGrants(remaining(), earlier, holdBack, reasons);
  }

  /** Tries to repair one finding of the current draft, and returns it with the repair that was made, if any. */
  repairOne(file: LintedFile, finding: Finding): Finding | undefined {
    if (isGrant(finding)) return this.grant(file, finding) === undefined ? finding : undefined;
    return alternativesOf(finding).find((alternative) => {
      const target = targetOf(file.file, alternative, this.valuesFor(file));
      return typeof target !== "string" && this.advance([this.taskFor(target, identityOf(target))]);
    });
  }

  /** Adds the grant that a finding asks for, or returns why that cannot be done. `others` may be repaired along with it. */
  private grant(linted: LintedFile, finding: Request, others: readonly Finding[] = []): Reason | undefined {
    const work = { scope: this.scope, draft: this.draft, settings: this.settings };
    const result = addGrant(linted, finding, others, work);
    if (result instanceof Unfixable) return reasonOf(result);
    const { absolute, edited, cautions, changes, draft, companions = [] } = result;
    this.moveLandmarks(absolute, edited);
    for (const each of [finding, ...companions])
      cached(this.repaired, absolute, () => []).push({ finding: each, cautions });
    this.granted.push(...changes);
    this.moveTo(draft);
    return undefined;
  }

  private moveTo(draft: Draft): void {
    const own = new Set(this.scope.files.map(({ absolute }) => absolute));
    for (const [absolute, linted] of this.draft) {
      const { path, isBroughtIn } = linted.file;
      // A called module is repaired as it reads by itself, which no edit to its caller changes.
      if (own.has(absolute) || (isBroughtIn && isTerraformFile(absolute))) continue;
      if (recordsIn(linted) !== recordsIn(draft.get(absolute))) this.altered.add(path);
    }
    this.draft = draft;
  }

  private moveLandmarks(absolute: string, file: Pick<EditedFile, "follow">): void {
    const old = this.draft.get(absolute);
    const landmarks = this.landmarks.get(absolute) ?? (old ? landmarksOf(old) : []);
    const moved = landmarks.map((landmark) => ({ ...landmark, now: file.follow(landmark.now) }));
    this.landmarks.set(absolute, moved);
  }

  private valuesFor({ file }: LintedFile): FixValues {
    return valuesFor(file.absolute, this.settings, this.given);
  }

  private taskFor(target: Target, identity: string): Task {
    const start = (): Job => new Job(identity, stepsFor(target, holdingsOf(this.draft)));
    return { target, job: cached(this.jobs, identity, start) };
  }

  private entriesOf(wanted: Wanted, holdBack: HoldBack): WantedFinding[] {
    const countBefore = newCounter();
    const given = collect(this.scope.files, (file) => (file.isBroughtIn ? undefined : this.draft.get(file.absolute)));
    const entries = collect(given, (linted) =>
      wanted(linted).map((finding): WantedFinding => {
        const tasks = alternativesOf(finding).map((alternative) => {
          const target = holdBack(alternative) ?? targetOf(linted.file, alternative, this.valuesFor(linted));
          if (typeof target === "string") return target;
          // Findings on two identical statements in one policy get the same key, so a count is added to tell them apart.
          const shared = identityOf(target);
          return this.taskFor(target, `${countBefore(shared)} ${shared}`);
        });
        return { absolute: linted.file.absolute, finding, tasks };
      }),
    );
    return entries.sort((a, b) => urgencyOf(a.finding) - urgencyOf(b.finding));
  }

  /** Like `advance`, but when a finding's repair runs out of steps, goes on to the finding's next repair, which `open` then gives. */
  private advanceAny(open: () => Task[]): boolean {
    for (let tasks = open(); tasks.length > 0;) {
      if (this.advance(tasks)) return true;
      const tried = new Set(tasks);
      tasks = open();
      if (tasks.every((task) => tried.has(task))) break;
    }
    return false;
  }

  /** Tries batches of edits until one passes its checks, and keeps it. Returns false if there is nothing left to try. */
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
      this.moveLandmarks(absolute, file);
      for (const attempt of file.attempts) {
        const { finding, plan, holdings } = attempt;
        this.jobs.delete(round.get(attempt)?.identity ?? "");
        const basis = basisOf(finding);
        cached(this.repaired, absolute, () => []).push({
          finding,
          cautions: [...(basis ? [basis] : []), ...(plan.cautions ?? [])],
        });
        for (const { key } of holdings) this.changed.add(key);
      }
    }
    this.moveTo(draft);
  }

  /** Retries failed repairs in roles whose policies were since edited, as one repair can unblock another. True if there are any. */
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
