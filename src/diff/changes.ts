// The result of `diff`: the kinds of change in access that it reports, and helpers to build and merge them.
import type { Change, ChangeKind, Origin, Uncertain } from "../access/compare/changes.js";
import type { BindingChange } from "../rbac/index.js";
import { unique, uniqueBy } from "../support/collections.js";
import { placeOf, type Span } from "../support/source.js";

export interface Line {
  readonly file: string;
  readonly line: number;
}

export interface OfHolder {
  readonly role: string;
  /** The file or module that declares the holder. Set only when several units are compared. */
  readonly scope?: string | undefined;
  /** The line that makes the change. For something that was removed, the line is in the old version. */
  readonly at?: Line | undefined;
  readonly origin?: Origin | undefined;
  /** The holders that have the same change in the callers of the module or template. */
  readonly echoes?: readonly OfHolder[];
}

export interface AttachmentChange extends OfHolder {
  readonly change: "gained" | "lost";
  readonly policyArn: string;
  /** For one of AWS's policies: its name, and the actions that the holder gains or loses by it, wholly or on some resources. */
  readonly name?: string | undefined;
  readonly actions?: readonly string[];
  /** The entries of that policy's `Action` lists that match those actions, as AWS wrote them. */
  readonly entries?: readonly string[];
  /** The AWS managed policies that take this one's place, or whose place it takes, and that change nothing by themselves. */
  readonly swappedWith?: readonly string[];
  /** The deployment conditions under which the policy is attached, in words. Undefined if it is always attached. */
  readonly when?: readonly string[] | undefined;
}

export interface BoundaryChange extends OfHolder {
  readonly change: "widened" | "changed" | "narrowed";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** A user joined or left a group. The inherited `role` field holds the user's name. */
export interface MembershipChange extends OfHolder {
  readonly change: "gained" | "lost";
  readonly group: string;
}

/** A holder, attachment, boundary or membership is in both versions, but the conditions for deploying it changed. */
export interface PresenceChange extends OfHolder {
  readonly change: "widened" | "changed" | "narrowed";
  /** The attachment, boundary or membership whose conditions changed, in words. Undefined if the holder's own changed. */
  readonly of?: string | undefined;
  /** The deployment conditions before and after the change, in words. An empty list means "always deployed". */
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** A resource, such as a function or an identity pool, refers to another role. The inherited `role` field holds its address. */
export interface WorkloadChange extends OfHolder {
  readonly change: ChangeKind;
  /** The property that names the role, as the template writes it: `role`, or `Roles.unauthenticated`. */
  readonly property: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** What the new role allows beyond the old one, and the reverse. Undefined if the input lacks the policies of either. */
  readonly access?: Pick<Effects, "changes" | "attachments"> | undefined;
}

/** The policies named in `before` were replaced by those in `after`, and together they allow the same access. */
export interface Regrouping {
  readonly change: "split" | "joined" | "regrouped";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** The changes in access that are known for sure, as opposed to those reported as uncertain. */
export interface Effects {
  readonly changes: readonly Change[];
  readonly attachments: readonly AttachmentChange[];
  readonly boundaries: readonly BoundaryChange[];
  readonly memberships: readonly MembershipChange[];
  readonly presence: readonly PresenceChange[];
  readonly bindings: readonly BindingChange[];
  readonly workloads: readonly WorkloadChange[];
}

export interface Uncertainty extends Uncertain {
  /** Whether the edit can only give access, or only take it away. Undefined if it may do either. */
  readonly direction?: "gives" | "takes" | undefined;
  /** True if a setting that keeps callers out, such as an ACL or an authorizer, now lets more of them in. */
  readonly isOpening?: boolean;
  /** A label such as "name". Uncertainties with the same file, line and topic are duplicates, and only one is shown. */
  readonly topic?: string | undefined;
  /** Whether the uncertainty might be resolved by assuming that every variable has its default value. */
  readonly restsOnValues?: boolean;
  /** The further changes in access if every variable and parameter has its default. Empty if there are provably none. */
  readonly underDefaults?: Effects | undefined;
  /** Computes `underDefaults`, which is costly. Returns undefined if the change stays uncertain even with the defaults. */
  readonly settle?: () => Effects | undefined;
}

export interface AccessDiff extends Effects {
  readonly uncertain: readonly Uncertainty[];
  /** The holders whose name in AWS changed. One sentence in `notes` lists them all. */
  readonly renamed: readonly string[];
  /** The renames that the comparison followed, by the absolute path of the old unit. A review applies them to findings. */
  readonly renames: readonly { readonly unit: string; readonly rename: (address: string) => string }[];
  /** The policies that were split or joined. Each regrouping also has a sentence in `notes`. */
  readonly regroupings: readonly Regrouping[];
  /** Sentences for the reader, mostly about what the comparison had to assume. */
  readonly notes: readonly string[];
}

export function uncertainAt(span: Span, cause: string): Uncertainty {
  const { file, line } = placeOf(span);
  return { file, line, cause };
}

/** Makes an uncertain change that depends on variables' values. `diff` later checks it again with their default values. */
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
    workloads: diffs.flatMap(({ workloads = [] }) => workloads),
    uncertain: uniqueBy(
      diffs.flatMap(({ uncertain = [] }) => uncertain),
      ({ file, line, cause, direction = "" }) => `${file} ${line} ${cause} ${direction}`,
    ),
    renamed: unique(diffs.flatMap(({ renamed = [] }) => renamed)),
    renames: diffs.flatMap(({ renames = [] }) => renames),
    regroupings: diffs.flatMap(({ regroupings = [] }) => regroupings),
    notes: unique(diffs.flatMap(({ notes = [] }) => notes)),
  };
}

export function kindsOf(effects: Effects): ChangeKind[] {
  const { changes, attachments, boundaries, memberships, presence, bindings, workloads } = effects;
  return [changes, attachments, boundaries, memberships, presence, bindings, workloads]
    .flat()
    .map(({ change }) => change);
}

export function isGain(kind: ChangeKind): boolean {
  return kind !== "narrowed" && kind !== "lost";
}

export function isLoss(kind: ChangeKind): boolean {
  return kind !== "widened" && kind !== "gained";
}

/** The most that an uncertain change may amount to. */
export function worstCaseOf({ direction }: Uncertainty): ChangeKind {
  return direction === "gives" ? "widened" : direction === "takes" ? "narrowed" : "changed";
}

/** Whether the diff gains (or loses) access. "Widened" is a gain, "narrowed" a loss, and "changed" is both. */
export function hasChange(diff: AccessDiff, direction: "gained" | "lost" | "any" | "never"): boolean {
  const isWanted = { gained: isGain, lost: isLoss, any: () => true, never: () => false }[direction];
  return [...kindsOf(diff), ...diff.uncertain.map(worstCaseOf)].some(isWanted);
}
