// What `diff` reports.
import { CHANGE_KINDS, type Change, type ChangeKind, type Uncertain } from "../access/compare/changes.js";
import type { BindingChange } from "../rbac/index.js";
import { unique, uniqueBy } from "../support/collections.js";
import { placeOf, type Span } from "../support/source.js";

interface OfHolder {
  readonly role: string;
  /** The file that says so, where several are compared. */
  readonly scope?: string | undefined;
}

export interface AttachmentChange extends OfHolder {
  readonly change: "gained" | "lost";
  readonly policyArn: string;
  /** The conditions in words, where it is not always made. */
  readonly when?: readonly string[] | undefined;
}

export interface BoundaryChange extends OfHolder {
  readonly change: "widened" | "changed" | "narrowed";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** `role` is the user. */
export interface MembershipChange extends OfHolder {
  readonly change: "gained" | "lost";
  readonly group: string;
}

/** Something is on both sides, and is deployed under other conditions. */
export interface PresenceChange extends OfHolder {
  readonly change: "widened" | "changed" | "narrowed";
  /** The attachment, boundary or membership, in words. Undefined for the holder itself. */
  readonly of?: string | undefined;
  /** The conditions in words. Empty for always. */
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** Policies that one side has in place of the other's, with the same access in all. */
export interface Regrouping {
  readonly change: "split" | "joined" | "regrouped";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** The changes that were worked out. */
export interface Effects {
  readonly changes: readonly Change[];
  readonly attachments: readonly AttachmentChange[];
  readonly boundaries: readonly BoundaryChange[];
  readonly memberships: readonly MembershipChange[];
  readonly presence: readonly PresenceChange[];
  readonly bindings: readonly BindingChange[];
}

export interface Uncertainty extends Uncertain {
  /** What it is about, among the things at its line. A module and its callers tell of each once. */
  readonly topic?: string | undefined;
  /** Whether giving each variable its default could settle it. */
  readonly restsOnValues?: boolean;
  /** What else changes if each variable and parameter has its default. Empty if that is proved to be nothing. */
  readonly underDefaults?: Effects | undefined;
  /** Works that out. Undefined where the defaults leave it open. */
  readonly settle?: () => Effects | undefined;
}

export interface AccessDiff extends Effects {
  readonly uncertain: readonly Uncertainty[];
  /** The holders that have another name in AWS. A note tells of them all. */
  readonly renamed: readonly string[];
  /** A note tells of each. */
  readonly regroupings: readonly Regrouping[];
  /** What the comparison had to assume. */
  readonly notes: readonly string[];
}

export function uncertainAt(span: Span, cause: string): Uncertainty {
  const { file, line } = placeOf(span);
  return { file, line, cause };
}

/** For what the values of variables would settle. */
export function dependsAt(span: Span, topic: string, cause: string): Uncertainty {
  return { ...uncertainAt(span, cause), topic, restsOnValues: true };
}

export function mergeDiffs(diffs: readonly Partial<AccessDiff>[]): AccessDiff {
  return {
    changes: diffs.flatMap(({ changes = [] }) => changes),
    attachments: diffs.flatMap(({ attachments = [] }) => attachments),
    boundaries: diffs.flatMap(({ boundaries = [] }) => boundaries),
    memberships: diffs.flatMap(({ memberships = [] }) => memberships),
    presence: diffs.flatMap(({ presence = [] }) => presence),
    bindings: diffs.flatMap(({ bindings = [] }) => bindings),
    uncertain: uniqueBy(
      diffs.flatMap(({ uncertain = [] }) => uncertain),
      ({ file, line, cause }) => `${file} ${line} ${cause}`,
    ),
    renamed: unique(diffs.flatMap(({ renamed = [] }) => renamed)),
    regroupings: diffs.flatMap(({ regroupings = [] }) => regroupings),
    notes: unique(diffs.flatMap(({ notes = [] }) => notes)),
  };
}

export function kindsOf({ changes, attachments, boundaries, memberships, presence, bindings }: Effects): ChangeKind[] {
  return [changes, attachments, boundaries, memberships, presence, bindings].flat().map(({ change }) => change);
}

/** A widening counts as gained, a narrowing as lost, and what is `changed` or uncertain as both. */
export function hasChange(diff: AccessDiff, direction: "gained" | "lost" | "any" | "never"): boolean {
  const wanted: readonly ChangeKind[] = {
    gained: CHANGE_KINDS.slice(0, 3),
    lost: CHANGE_KINDS.slice(2),
    any: CHANGE_KINDS,
    never: [],
  }[direction];
  return [...kindsOf(diff), ...diff.uncertain.map(() => "changed" as const)].some((kind) => wanted.includes(kind));
}
