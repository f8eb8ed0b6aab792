// What `diff` reports.
import { CHANGE_KINDS, type Change, type ChangeKind } from "../access/changes.js";
import type { BindingChange } from "../rbac/index.js";
import { unique } from "../support/collections.js";

export interface AttachmentChange {
  readonly change: "gained" | "lost";
  readonly role: string;
  readonly policyArn: string;
}

export interface BoundaryChange {
  readonly change: "widened" | "changed" | "narrowed";
  readonly role: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface AccessDiff {
  readonly changes: readonly Change[];
  readonly attachments: readonly AttachmentChange[];
  readonly boundaries: readonly BoundaryChange[];
  readonly bindings: readonly BindingChange[];
  /** What the comparison had to assume, or could not see. */
  readonly notes: readonly string[];
}

export function mergeDiffs(diffs: readonly Partial<AccessDiff>[]): AccessDiff {
  return {
    changes: diffs.flatMap(({ changes = [] }) => changes),
    attachments: diffs.flatMap(({ attachments = [] }) => attachments),
    boundaries: diffs.flatMap(({ boundaries = [] }) => boundaries),
    bindings: diffs.flatMap(({ bindings = [] }) => bindings),
    notes: unique(diffs.flatMap(({ notes = [] }) => notes)),
  };
}

export function kindsOf({ changes, attachments, boundaries, bindings }: AccessDiff): ChangeKind[] {
  return [...changes, ...attachments, ...boundaries, ...bindings].map(({ change }) => change);
}

/** A widening counts as gained, a narrowing as lost, and `changed` as both. */
export function hasChange(diff: AccessDiff, direction: "gained" | "lost" | "any" | "never"): boolean {
  const wanted: readonly ChangeKind[] = {
    gained: CHANGE_KINDS.slice(0, 3),
    lost: CHANGE_KINDS.slice(2),
    any: CHANGE_KINDS,
    never: [],
  }[direction];
  return kindsOf(diff).some((kind) => wanted.includes(kind));
}
