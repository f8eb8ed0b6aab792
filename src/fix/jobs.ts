// What is known of each finding's repair, from one draft to the next.
import { SEVERITIES, type Finding } from "../../rules/finding.js";
import { textAt } from "../support/source.js";
import type { Unfixable } from "./edit/edit.js";
import type { Target } from "./repair.js";
import type { Step, Steps } from "./plan/steps.js";

/** Errors come first and tags last, so that room under the size limit goes to what matters most. */
export function urgencyOf({ severity, repair }: Finding): number {
  const isGuard = ["passed-to-service", "grant-guards", "add-conditions"].includes(repair?.kind ?? "");
  return 3 * SEVERITIES.indexOf(severity) + (isGuard ? 0 : repair?.kind === "tag-condition" ? 2 : 1);
}

/** Edits to other statements move a finding, and leave this as it is. */
export function identityOf({ file, finding, statement }: Target): string {
  const { policy, rule, messageId, subject, actions } = finding;
  return JSON.stringify([file.absolute, policy?.index, rule, messageId, subject, actions, textAt(statement.node.span)]);
}

/** It holds no part of a draft, so that each can be let go. */
export class Job {
  /** No other edit may be tried for its holders at the same time, because a failure there could be either's. */
  isSolo = false;
  /** Only jobs of one lane are tried together. Suspects that are apart already are halved into two lanes. */
  lane = "";
  /** What to try next, or why the finding is left. */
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

/** Keeps the suspects of one failure from being tried together again. */
export function separate(suspects: readonly Job[]): void {
  const areSolo = suspects.every(({ isSolo }) => isSolo);
  for (const [index, job] of suspects.entries()) {
    if (areSolo) job.lane += index < suspects.length / 2 ? "0" : "1";
    job.isSolo = true;
  }
}
