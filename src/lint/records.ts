// A finding without its place or wording. Fingerprints, baselines and reviews are made of these.
import { isAtLeast, type Finding, type Severity } from "../../rules/finding.js";
import { boundsHold, type Bounds } from "../access/grants/bounds.js";
import { compareText, unique } from "../support/collections.js";

export interface FindingRecord extends Bounds, Pick<Finding, "grants" | "otherTypes"> {
  readonly file: string;
  readonly policy?: string | undefined;
  /** The names of the list items around the policy, where its own name has their positions. */
  readonly item?: string | undefined;
  readonly rule: string;
  readonly severity: Severity;
  readonly sid?: string | undefined;
  readonly subject?: string | undefined;
  readonly actions?: readonly string[] | undefined;
  readonly resourceTypes?: readonly string[] | undefined;
  readonly unmet?: readonly string[] | undefined;
}

function sorted(items: readonly string[] = []): string[] | undefined {
  return items.length > 0 ? unique(items).sort((a, b) => compareText(a.toLowerCase(), b.toLowerCase())) : undefined;
}

/** The order of these fields is part of each fingerprint. */
export function identityOf(finding: Finding, file: string): FindingRecord {
  const { policy, rule, severity, statement, subject, actions, resourceTypes, resources, excluded } = finding;
  return {
    file,
    policy: policy?.isBare ? undefined : policy?.name,
    rule,
    severity,
    sid: statement?.sid,
    subject,
    actions: sorted(actions),
    resourceTypes: sorted(resourceTypes),
    resources: sorted(resources),
    excluded,
    unmet: finding.unmet,
  };
}

/** The records that a finding has by its text alone. The first is its fingerprint's. */
export function typedRecordsOf(finding: Finding, file: string): FindingRecord[] {
  const [record, { asTyped }] = [identityOf(finding, file), finding];
  if (!asTyped) return [record];
  const { policies, sid, subject, resources } = asTyped;
  return policies.map((name) => ({
    ...record,
    policy: record.policy && name,
    sid,
    subject,
    resources: sorted(resources),
  }));
}

/** What is kept of a finding, for later findings to be compared with. */
export function recordOf(finding: Finding, file: string): FindingRecord {
  const { policy, grants, otherTypes } = finding;
  // The grants say all that the bounds do.
  const bounds = grants && { resources: undefined, excluded: undefined };
  return { ...identityOf(finding, file), ...bounds, item: policy?.listing?.item, otherTypes, grants };
}

/** Whether a finding is no more severe than its record, and within what an entry without `grants` says of it. */
export function isNoWorse(now: FindingRecord, recorded: FindingRecord): boolean {
  // A missing `Version` may have been recorded as a warning where it is now known to be an error.
  const floor = now.rule === "policy-grammar" && now.severity === "error" ? "warning" : now.severity;
  const lacksNoMore = (now.unmet ?? []).every((key) => recorded.unmet?.includes(key) ?? true);
  return isAtLeast(recorded.severity, floor) && lacksNoMore && (!now.resources || boundsHold(recorded, now));
}
