// Says why each finding is left, once the repairs and the grants have been tried.
import type { Finding, Refusal } from "../../rules/finding.js";
import { cached, groupBy } from "../support/collections.js";
import type { HoldBack } from "./choices.js";
import { isGrant } from "./grant/index.js";
import { reasonOf, thenRetry, type Reason } from "./reasons.js";

export interface Left {
  readonly finding: Finding;
  readonly reason: Reason;
}

export function leave(findings: readonly Finding[], refusal: Refusal): Left[] {
  return findings.map((finding) => ({ finding, reason: reasonOf(refusal) }));
}

/** The finding with each repair to try, in order: the rule's own, which uses the user's values, and then the inferred repair. */
export function alternativesOf(finding: Finding): Finding[] {
  const { repair, inference } = finding;
  if (!inference) return [finding];
  return [...(repair ? [finding] : []), { ...finding, repair: inference.repair }];
}

/** Whether `leftAfterGrants` accounts for a finding, even in a file that is only read. */
export function isAboutGrant(finding: Finding): boolean {
  return isGrant(finding) || finding.whyNoRepair !== undefined;
}

/** A finding that is still in the file at `absolute`. */
export interface Remaining {
  readonly absolute: string;
  readonly finding: Finding;
  /** A key that stays the same when statements and policies are added to the file. */
  readonly key: string;
}

export function remainingIn(absolute: string, finding: Finding): Remaining {
  const { policy, rule, messageId, subject, actions } = finding;
  return { absolute, finding, key: JSON.stringify([absolute, policy?.name, rule, messageId, subject, actions]) };
}

const AFTER_THE_PATCH = thenRetry("Apply the patch");
export const UNDONE = reasonOf({ cause: "another repair undid its repair", remedy: AFTER_THE_PATCH });
const ADDED = reasonOf({ cause: "it is about a statement that this run adds", remedy: AFTER_THE_PATCH });

/** The findings that are left, by absolute path. `earlier` is what the rounds left, and `tried` has why each grant failed, by key. */
export function leftAfterGrants(
  remaining: readonly Remaining[],
  earlier: Map<string, Left[]>,
  holdBack: HoldBack,
  tried: ReadonlyMap<string, Reason> = new Map(),
): Map<string, Left[]> {
  if (tried.size === 0 && !remaining.some(({ finding }) => isAboutGrant(finding))) return earlier;
  const old = groupBy(
    [...earlier].flatMap(([absolute, own]) => own.map((each) => ({ ...each, absolute }))),
    ({ absolute, finding }) => remainingIn(absolute, finding).key,
  );
  const left = new Map<string, Left[]>();
  for (const { absolute, finding, key } of remaining) {
    const reason =
      tried.get(key) ??
      holdBack(finding) ??
      (finding.whyNoRepair && reasonOf(finding.whyNoRepair)) ??
      old.get(key)?.shift()?.reason ??
      ADDED;
    cached(left, absolute, () => []).push({ finding, reason });
  }
  return left;
}
