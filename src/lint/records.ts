// Builds records: findings without their place or wording. Fingerprints, baselines and reviews compare records.
import { isAtLeast, type Finding, type Severity } from "../../rules/finding.js";
import { boundsHold, type Bounds } from "../access/grants/bounds.js";
import { compareText, unique } from "../support/collections.js";

export interface FindingRecord extends Bounds, Pick<Finding, "grants" | "otherTypes"> {
  readonly file: string;
  readonly policy?: string | undefined;
  /** The `name` fields of the YAML or JSON list items that enclose the policy. They identify one named by position: `Worker/2`. */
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

/** The fields that identify a finding. Fingerprints hash this object as JSON, so reordering the fields changes them all. */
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

/** The finding's records with `${var.x}` left unexpanded, one per name that its policy goes by. Fingerprints hash the first. */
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

/** The record that a baseline or a review stores for a finding, to compare later findings with. */
export function recordOf(finding: Finding, file: string): FindingRecord {
  const { policy, grants, otherTypes } = finding;
  // `grants` already say which resources are covered, so `resources` and `excluded` would be redundant.
  const bounds = grants && { resources: undefined, excluded: undefined };
  return { ...identityOf(finding, file), ...bounds, item: policy?.listing?.item, otherTypes, grants };
}

/** Whether `now` is no more severe than `recorded`, and adds no missing condition key (`unmet`) and no resource to it. */
export function isNoWorse(now: FindingRecord, recorded: FindingRecord): boolean {
  // A missing `Version` may be a warning or an error, so a recorded `policy-grammar` warning also hides that finding as an error.
  const floor = now.rule === "policy-grammar" && now.severity === "error" ? "warning" : now.severity;
  const lacksNoMore = (now.unmet ?? []).every((key) => recorded.unmet?.includes(key) ?? true);
  return isAtLeast(recorded.severity, floor) && lacksNoMore && (!now.resources || boundsHold(recorded, now));
}
