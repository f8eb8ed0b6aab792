// The types that describe a change of access, for both IAM policies and Kubernetes roles, and helpers to group changes.
import type { Logic } from "../../policy/logic.js";
import { withoutNumber, type Presence } from "../../policy/presence.js";
import type { Supplier } from "../../policy/supplied.js";
import { compareText, groupBy, unique, uniqueBy } from "../../support/collections.js";

export const CHANGE_KINDS = ["gained", "widened", "changed", "narrowed", "lost"] as const;

export type ChangeKind = (typeof CHANGE_KINDS)[number];

export interface Principal {
  readonly name: string;
  /** `own` is in the account that is deployed to. `account` is named by its account's number, and so may be anybody's. */
  readonly origin: "anyone" | "federated" | "account" | "unknown" | "own" | "service";
}

/** One key that a statement tests. `term` is the test as a phrase. */
export interface Tested {
  readonly term: string;
  readonly operator: string;
  readonly key: string;
  readonly values: readonly string[];
}

/** An IAM statement as its author wrote it, so that a report can tell the edit and not only its effect. */
export interface Written {
  /** The statement's offset in its file, which tells apart statements that share a line. */
  readonly start: number;
  readonly actions: readonly string[];
  readonly isNotAction: boolean;
  readonly principals: readonly Principal[];
  readonly isNotPrincipal: boolean;
  readonly tested: readonly Tested[];
  readonly presence: Presence;
  readonly when: Logic;
  /** Fuller names for the resources and principals that are made in a module, by their text: `${module.logs.aws_s3_bucket.this.arn}`. */
  readonly fullNames: Readonly<Record<string, string>>;
  /** Whether the other version has a statement with just the same text. */
  readonly isUnedited?: boolean;
  /** Equal for statements that differ only in their `Sid` and actions. */
  readonly apartFromActions: string;
  /** The same statement in the other version, if only its actions were edited. */
  readonly counterpart?: Pick<Side, "file" | "line"> & Pick<Written, "actions">;
}

/** An IAM statement or Kubernetes rule, as shown in the "before" or "after" of a change. */
export interface Side {
  readonly file: string;
  readonly line: number;
  readonly effect: "Allow" | "Deny";
  readonly resources: readonly string[];
  /** The entries of `NotResource`, if the statement has that element. */
  readonly except?: readonly string[] | undefined;
  readonly conditions: object;
  /** For Kubernetes, the API group and the scope, in words. */
  readonly where?: string;
  /** The statement's conditions, as phrases to print. */
  readonly terms: readonly string[];
  readonly supplier?: Supplier | undefined;
  /** Undefined for a Kubernetes rule. */
  readonly written?: Written;
}

/** Where a change was found, when several units are compared. */
export interface Origin {
  readonly unit: string;
  /** The units that call or read `unit`, and so find the same change again. */
  readonly callers: readonly string[];
  /** The kind of holder, such as `role`. Undefined for a policy that is compared by itself. */
  readonly holderType: string | undefined;
  /** For a resource's policy, the resource that has it. For a generated role that is removed, the role's own logical id. */
  readonly resource?: string | undefined;
  /** Set if only one version declares the holder. */
  readonly state?: "new" | "removed" | undefined;
  /** Whether the holder is an administrator after the change. */
  readonly isAdministrator: boolean;
}

export interface Change {
  readonly change: ChangeKind;
  /** The name of the policy, role or Kubernetes subject whose access changed. */
  readonly policy: string;
  /** The file or module that holds the policy, where several are compared. */
  readonly scope?: string | undefined;
  readonly actions: readonly string[];
  /** `actions`, shortened: a wildcard such as `s3:Get*` replaces a group of actions when all its matches are in the list. */
  readonly shortActions?: readonly string[];
  readonly resources: readonly string[];
  readonly before: readonly Side[];
  readonly after: readonly Side[];
  /** Sentences to print with the change, which describe related access that stayed the same. */
  readonly kept?: readonly string[];
  readonly origin?: Origin | undefined;
  /** The same change as the callers of its module or template have it. */
  readonly echoes?: readonly Change[];
}

/** An edit that may affect access, but whose effect could not be worked out. */
export interface Uncertain {
  readonly file: string;
  readonly line: number;
  /** What changed and why its effect is not known, as a full sentence. */
  readonly cause: string;
}

/** Labels a change, such as "widened". Of `old` or `now`, `isEmpty` says it grants nothing, `isKept` that the other covers it. */
export function classify(
  old: { isEmpty: boolean; isKept: boolean },
  now: { isEmpty: boolean; isKept: boolean },
): ChangeKind | undefined {
  if (old.isEmpty || now.isEmpty) return old.isEmpty === now.isEmpty ? undefined : old.isEmpty ? "gained" : "lost";
  if (old.isKept) return now.isKept ? undefined : "widened";
  return now.isKept ? "narrowed" : "changed";
}

/** A key for all that a statement says, apart from its actions. */
export function contentOf({ effect, resources, except, where, terms, written }: Side): string {
  const lists = [
    resources,
    except,
    terms,
    written?.principals.map(({ name }) => name),
    // A term cuts a long list of values short.
    written?.tested.flatMap(({ values }) => values),
    written?.presence.map(withoutNumber),
  ];
  return JSON.stringify([effect, where, written?.isNotPrincipal, ...lists.map((list) => list?.toSorted())]);
}

/** The distinct statements in `sides` whose content appears nowhere in `others`. */
export function differing(sides: readonly Side[], others: readonly Side[]): Side[] {
  const known = new Set(others.map(contentOf));
  return uniqueBy(sides, contentOf).filter((side) => !known.has(contentOf(side)));
}

/** Merges changes that differ only in their actions into one change that lists all the actions. */
export function groupAlike(changes: readonly Change[]): Change[] {
  const likeness = ({ change, policy, resources, before, after }: Change): string =>
    JSON.stringify([
      policy,
      change,
      resources,
      ...[differing(before, after), differing(after, before)].map((sides) => sides.map(contentOf).sort()),
    ]);
  const distinct = (sides: Side[]): Side[] =>
    uniqueBy(
      sides,
      (side) =>
        `${side.file} ${side.line} ${side.supplier?.name ?? ""} ${side.written?.actions.join() ?? ""} ${contentOf(side)}`,
    );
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
