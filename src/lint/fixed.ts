// Works out which findings a change has fixed. A finding that only got more severe or wider does not count as fixed.
import type { Finding } from "../../rules/finding.js";
import { grantsHold } from "../access/compare/within-terms.js";
import { collect, groupBy } from "../support/collections.js";
import { claimsOf, narrowTo } from "./claims.js";
import { compareWithRecords, namesAction, withoutPositions } from "./compare-records.js";
import { identityOf, recordOf, type FindingRecord } from "./records.js";

/** The findings of one version: before the change, or after it. */
export interface Side {
  readonly findings: readonly Finding[];
  readonly fileOf: (finding: Finding) => string;
}

/** The finding's record, widened to all resources and no conditions, so that it matches any earlier report of the same problem. */
function withoutLimits(finding: Finding, file: string): FindingRecord {
  const severity = finding.severity === "info" ? "info" : "error";
  return { ...recordOf(finding, file), resources: undefined, unmet: undefined, grants: undefined, severity };
}

function policyKey(finding: Finding, { fileOf }: Side): string {
  const { file, policy } = identityOf(finding, fileOf(finding));
  return JSON.stringify([file, withoutPositions(policy), finding.policy?.listing?.item]);
}

function grantKey(finding: Finding, side: Side): string {
  return policyKey(finding, side) + JSON.stringify([finding.rule, finding.actions.toSorted(), finding.grants]);
}

/**
 * Drops the parts of an old finding whose access a new finding (one of `successors`) still grants. The new finding may come
 * from another rule or report another problem, as when a privilege escalation grows into full administrator access.
 */
function withoutOutgrown(finding: Finding, successors: readonly Finding[]): Finding | undefined {
  const { grants, items } = finding;
  if (!grants) return finding;
  const claims = claimsOf(finding);
  const gone = claims.filter(
    (claim) => !successors.some((now) => namesAction(now, claim) && grantsHold(now.grants ?? [], grants, claim)),
  );
  // A finding without `items` cannot be split, so it counts as fixed only if all of its access is gone.
  return items || gone.length === claims.length ? narrowTo(finding, gone) : undefined;
}

export function fixedAmong(old: Side, now: Side): Finding[] {
  const remaining = now.findings.map((finding) => withoutLimits(finding, now.fileOf(finding)));
  const earlier = new Set(old.findings.map((finding) => grantKey(finding, old)));
  const changed = groupBy(
    now.findings.filter((finding) => finding.grants && !earlier.has(grantKey(finding, now))),
    (finding) => policyKey(finding, now),
  );
  return collect(compareWithRecords(old.findings, remaining, old.fileOf).fresh, (finding) =>
    withoutOutgrown(finding, changed.get(policyKey(finding, old)) ?? []),
  );
}
