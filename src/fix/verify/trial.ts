// Tries a round's edits together, tells each job how its own went, and keeps those that passed.
import type { Settings } from "../../lint/settings.js";
import { collect, groupBy } from "../../support/collections.js";
import { draftOf, textsOf, type Draft } from "./draft.js";
import { EditedFile } from "../edit/edited.js";
import { separate, type Job } from "../jobs.js";
import type { Attempt } from "../repair.js";
import type { Round } from "../round.js";
import type { Scope } from "../scope.js";
import { verify, type Objection } from "./index.js";

export interface Progress {
  readonly draft: Draft;
  /** By absolute path. */
  readonly edited: ReadonlyMap<string, EditedFile>;
}

function apply(attempts: readonly Attempt[], scope: Scope, before: Draft, settings: Settings): Progress {
  const edited = new Map(
    [...groupBy(attempts, ({ target }) => target.file)].map(([{ absolute, source }, own]) => [
      absolute,
      new EditedFile(source.text, own),
    ]),
  );
  const texts = textsOf([...before.values()].map(({ file }) => file));
  for (const [absolute, { text }] of edited) texts.set(absolute, text);
  return { draft: draftOf(scope, texts, settings), edited };
}

/** Gives the attempts that are blamed or suspected. */
function answer(objections: readonly Objection[], round: Round): Set<Attempt> {
  const jobsOf = (attempts: readonly Attempt[]): Job[] => collect(attempts, (attempt) => round.get(attempt));
  const certain = objections.filter(({ suspects }) => suspects.length === 1);
  for (const [job, own] of groupBy(certain, ({ suspects }) => jobsOf(suspects)[0]))
    job?.advance(own.map(({ obstacle }) => obstacle));
  const stopped = new Set(collect(certain, ({ suspects }) => suspects));
  for (const { suspects } of objections) {
    // A suspect that is stopped already may be the cause, and if it is not, the next reading will say so again.
    if (suspects.some((attempt) => stopped.has(attempt))) continue;
    separate(jobsOf(suspects));
    for (const attempt of suspects) stopped.add(attempt);
  }
  return stopped;
}

/** Undefined when no edit can be kept. What is kept has always been read and checked as a whole. */
export function tryRound(round: Round, scope: Scope, before: Draft, settings: Settings): Progress | undefined {
  const probes = new Set(
    [...round].flatMap(([attempt, { next }]) => (typeof next !== "string" && next.isProbe ? [attempt] : [])),
  );
  for (let attempts = [...round.keys()]; attempts.length > 0;) {
    const progress = apply(attempts, scope, before, settings);
    const objections = verify(before, progress.draft, progress.edited);
    const stopped = answer(objections, round);
    const suspected = new Set(collect(objections, ({ suspects }) => suspects));
    // A file that does not parse tells nothing of the other edits.
    const isConclusive = objections.every(({ isUnread }) => !isUnread);
    const passedProbes = isConclusive ? attempts.filter((each) => probes.has(each) && !suspected.has(each)) : [];
    for (const probe of passedProbes) round.get(probe)?.advance([]);
    const dropped = new Set([...stopped, ...passedProbes]);
    if (dropped.size === 0) return progress;
    // The others of their holders wait for the next round, since their `Sid`s were chosen to differ from these.
    const disturbed = new Set(collect([...dropped], ({ holdings }) => holdings));
    attempts = attempts.filter(
      (each) => !dropped.has(each) && !each.holdings.some((holding) => disturbed.has(holding)),
    );
  }
  return undefined;
}
