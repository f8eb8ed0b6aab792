// The words in which a change of access is told, for IAM policies and Kubernetes roles alike.
import { compareText, groupBy, unique, uniqueBy } from "../../support/collections.js";

export const CHANGE_KINDS = ["gained", "widened", "changed", "narrowed", "lost"] as const;

export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** One statement or rule, as far as it bears on a change. */
export interface Side {
  readonly file: string;
  readonly line: number;
  readonly effect: "Allow" | "Deny";
  readonly resources: readonly string[];
  /** Set for `NotResource`. */
  readonly except?: readonly string[] | undefined;
  readonly conditions: object;
  /** For Kubernetes, the API group and the scope, in words. */
  readonly where?: string;
  /** The conditions in words. */
  readonly terms: readonly string[];
}

export interface Change {
  readonly change: ChangeKind;
  /** The policy, role or subject. */
  readonly policy: string;
  /** The file or module that holds the policy, where several are compared. */
  readonly scope?: string | undefined;
  readonly actions: readonly string[];
  /** The actions, with a wildcard in place of all that it matches. */
  readonly shortActions?: readonly string[];
  readonly resources: readonly string[];
  readonly before: readonly Side[];
  readonly after: readonly Side[];
  /** Sentences about related access that did not change. */
  readonly kept?: readonly string[];
}

/** Something that bears on access changed, and its effect could not be worked out. */
export interface Uncertain {
  readonly file: string;
  readonly line: number;
  /** A sentence. */
  readonly cause: string;
}

/** From whether each side has any access, and whether each holds all that the other does. */
export function classify(
  old: { isEmpty: boolean; isKept: boolean },
  now: { isEmpty: boolean; isKept: boolean },
): ChangeKind | undefined {
  if (old.isEmpty || now.isEmpty) return old.isEmpty === now.isEmpty ? undefined : old.isEmpty ? "gained" : "lost";
  if (old.isKept) return now.isKept ? undefined : "widened";
  return now.isKept ? "narrowed" : "changed";
}

export function contentOf({ effect, resources, except, where, terms }: Side): string {
  return JSON.stringify([effect, resources.toSorted(), except?.toSorted(), where, terms.toSorted()]);
}

/** The sides that the other list has no twin of. */
export function differing(sides: readonly Side[], others: readonly Side[]): Side[] {
  const known = new Set(others.map(contentOf));
  return uniqueBy(sides, contentOf).filter((side) => !known.has(contentOf(side)));
}

/** Merges the changes of actions that changed alike. */
export function groupAlike(changes: readonly Change[]): Change[] {
  const likeness = ({ change, policy, resources, before, after }: Change): string =>
    JSON.stringify([
      policy,
      change,
      resources,
      ...[differing(before, after), differing(after, before)].map((sides) => sides.map(contentOf).sort()),
    ]);
  const distinct = (sides: Side[]): Side[] => uniqueBy(sides, (side) => `${side.file} ${side.line} ${contentOf(side)}`);
  return [...groupBy(changes, likeness).values()]
    .map((group) => ({
      ...group[0],
      actions: unique(group.flatMap(({ actions }) => actions)).sort(compareText),
      before: distinct(group.flatMap(({ before }) => before)),
      after: distinct(group.flatMap(({ after }) => after)),
    }))
    .sort(
      (a, b) =>
        compareText(a.policy, b.policy) ||
        CHANGE_KINDS.indexOf(a.change) - CHANGE_KINDS.indexOf(b.change) ||
        compareText(a.actions[0] ?? "", b.actions[0] ?? ""),
    );
}
