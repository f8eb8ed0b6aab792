// A finding is plain data. It holds no closure and no part of a tree, so it outlives the unit that it was found in.
import type { Bounds } from "../src/access/grants/bounds.js";
import type { GrantTerms } from "../src/access/compare/within-terms.js";
import type { Policy } from "../src/policy/model.js";
import { collect, unique, type Some } from "../src/support/collections.js";
import type { Extent, Place } from "../src/support/source.js";
import type { Repair } from "./repairs.js";

export const SEVERITIES = ["error", "warning", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** One of several like things that a finding lists. When some are excused, the finding is told of the rest. */
export interface Item {
  /** The entry of `Action` as it is written, or the one action that the rule is about. */
  readonly action: string;
  readonly resourceTypes: readonly string[];
  /** What to underline, in the finding's file, when this item is the first that is left. */
  readonly extent?: Extent;
}

export type Agreement = "confirmed" | "not-reported" | "not-covered" | "not-checked";

/** What Access Analyzer made of a finding. */
export interface CrossCheck {
  readonly verdict: Agreement;
  readonly reason?: string;
  readonly findings: readonly {
    readonly issueCode: string;
    readonly message: string;
    readonly url: string;
    readonly line: number;
    readonly column: number;
  }[];
}

/** In a review: other policies of the repository grant the action more strictly, and here is one. */
export interface PrecedentNote {
  readonly action: string;
  readonly message: string;
  readonly file: string;
  readonly line: number;
  readonly url: string;
}

/** Why a finding is only info here, although its rule would say more. */
export const CAVEATS = {
  administrator: "The holder is an administrator anyway, which `privilege-escalation` reports.",
  branch: "That holds only in one branch of a conditional, which may never be deployed.",
  placeholder: "That holds only if nothing replaces this text before AWS sees it.",
  "custom-resource": "That holds only if the custom resource's handler passes this text on as it is.",
};

/** A finding's identity with no instance's key in its policy's name, and with nothing filled in. */
export interface AsTyped {
  readonly policies: readonly string[];
  readonly sid: string | undefined;
  readonly subject: string | undefined;
  readonly resources: readonly string[] | undefined;
}

/** What a run worked out in a finding's `grants`, and the run that recorded them may not have. */
export interface Filled {
  /** Each value, with what it was typed as. */
  readonly values: readonly { readonly value: string; readonly formula: string }[];
  /** The names that this run was given values for. */
  readonly givenNames: readonly string[];
}

export interface PolicyOfFinding extends Pick<Policy, "name" | "isBare" | "listing"> {
  /** Among the policies of its file. */
  readonly index: number;
}

export interface Finding extends Bounds {
  readonly rule: string;
  readonly severity: Severity;
  /** Names one of the rule's messages, which makes its sentences from `data` and `items`. */
  readonly messageId: string;
  readonly data: unknown;
  readonly items?: Some<Item> | undefined;
  /** The smallest thing to change. */
  readonly place: Place;
  readonly policy?: PolicyOfFinding | undefined;
  readonly statement?: { readonly index: number; readonly sid: string | undefined } | undefined;
  /** The one action that the rule is about, or else the affected entries as they are written. */
  readonly actions: readonly string[];
  readonly resourceTypes: readonly string[];
  /** What tells this finding from others of the rule on the same actions: a key, an ARN, an element. */
  readonly subject?: string | undefined;
  /** The keys of the conditions that a house rule misses. A baseline excuses no grant that lacks another. */
  readonly unmet?: readonly string[] | undefined;
  /** Those of its actions that any statement of the holder may grant, such as the steps of a path. Each such grant is recorded. */
  readonly holderActions?: readonly string[] | undefined;
  /** What fingerprints and baselines know it by, where that differs: see `formula` and `aliases`. */
  readonly asTyped?: AsTyped | undefined;
  /** Each branch and instance of the text that has this finding, where there are several. */
  readonly repeats?: readonly Pick<Finding, "policy" | "statement" | "grants" | "filled">[] | undefined;
  /** What a finding about too much access is about. `withGranted` adds this and the next two, where records are compared. */
  readonly grants?: readonly GrantTerms[] | undefined;
  readonly filled?: Filled | undefined;
  /** The types that its actions take and that it is not about. A type in neither list is new to the reference. */
  readonly otherTypes?: readonly string[] | undefined;
  readonly repair?: Repair | undefined;
  /** It is info only for the values of this branch. Where another branch of the text is worse, that counts. */
  readonly isExcused?: boolean | undefined;
  readonly caveat?: keyof typeof CAVEATS | undefined;
  readonly precedent?: PrecedentNote | undefined;
  readonly crossCheck?: CrossCheck | undefined;
}

export function actionsIn(items: readonly Item[]): string[] {
  return unique(items.map(({ action }) => action));
}

export function typesIn(items: readonly Item[]): string[] {
  return unique(collect(items, ({ resourceTypes }) => resourceTypes));
}
