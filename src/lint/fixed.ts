// Which findings a change has fixed. A finding that got worse or wider is not among them.
import type { Finding } from "../../rules/finding.js";
import { grantsHold } from "../access/compare/within-terms.js";
import { collect, groupBy } from "../support/collections.js";
import { claimsOf, narrowTo } from "./claims.js";
import { compareWithRecords, namesAction, withoutPositions } from "./compare-records.js";
import { identityOf, recordOf, type FindingRecord } from "./records.js";

/** What is found before or after a change. */
export interface Side {
  readonly findings: readonly Finding[];
  readonly fileOf: (finding: Finding) => string;
}

/** A record that accounts for every earlier finding of the same fault, however far that finding reached. */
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
 * What is left of a finding, without the claims whose grant lives on in one of `successors`. A wider grant may be
 * another rule's finding, or have another subject, as when a path to more rights grows into an administrator.
 */
function withoutOutgrown(finding: Finding, successors: readonly Finding[]): Finding | undefined {
  const { grants, items } = finding;
  if (!grants) return finding;
  const claims = claimsOf(finding);
  const gone = claims.filter(
    (claim) => !successors.some((now) => namesAction(now, claim) && grantsHold(now.grants ?? [], grants, claim)),
  );
  // A finding without items cannot be told in part.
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
