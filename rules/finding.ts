// What a finding holds: plain data, with no closure or syntax node, so that the parsed template can be freed from memory.
import type { Bounds } from "../src/access/grants/bounds.js";
import type { GrantTerms } from "../src/access/compare/within-terms.js";
import type { Policy } from "../src/policy/model.js";
import { collect, unique, type Some } from "../src/support/collections.js";
import type { Extent, Place } from "../src/support/source.js";
import type { Inference, Repair } from "./repairs.js";

export const SEVERITIES = ["error", "warning", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** One thing that a finding lists, such as an action. If some items are suppressed, the finding shows only the rest. */
export interface Item {
  /** The entry of `Action` as written, such as `s3:Get*`, or the action that the rule is about, such as `iam:PassRole`. */
  readonly action: string;
  readonly resourceTypes: readonly string[];
  /** The text to underline in the finding's file, if this item is the first that is not suppressed. */
  readonly extent?: Extent;
}

export type Agreement = "confirmed" | "not-reported" | "not-covered" | "not-checked";

/** Whether AWS's Access Analyzer reported the same problem as one of our findings, and what it said. */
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

/** A note in a review, pointing to another policy of the repository that grants the same action more strictly. */
export interface PrecedentNote {
  readonly action: string;
  readonly message: string;
  readonly file: string;
  readonly line: number;
  readonly url: string;
}

/** Another place that a finding is about, such as the role that lacks a permission. */
export interface Related {
  /** What is there, as messages call it: a logical id, an address, or `Deny`. */
  readonly name: string;
  readonly place: Place;
}

/** The sentences that explain why a finding was lowered to info from the severity that its rule would give. */
export const CAVEATS = {
  administrator: "The holder is an administrator anyway, which `privilege-escalation` reports.",
  branch: "That holds only in one branch of a conditional, which may never be deployed.",
  placeholder: "That holds only if nothing replaces this text before AWS sees it.",
  "custom-resource": "That holds only if the custom resource's handler passes this text on as it is.",
};

/** The names that identify a finding, as typed: `${var.bucket}` is not filled in, and no name has a `count` or `for_each` key. */
export interface AsTyped {
  readonly policies: readonly string[];
  readonly sid: string | undefined;
  readonly subject: string | undefined;
  readonly resources: readonly string[] | undefined;
}

/** The values that this run found for a finding's variables, so that it can match a baseline that recorded `${var.x}` instead. */
export interface Filled {
  /** Each resolved value, with the expression that the author typed for it (`formula`), such as `${var.bucket}`. */
  readonly values: readonly { readonly value: string; readonly formula: string }[];
  /** The variables that got a value from `--var` or `--var-file` in this run. */
  readonly givenNames: readonly string[];
}

export interface PolicyOfFinding extends Pick<Policy, "name" | "isBare" | "listing"> {
  /** The policy's position among the policies of its file. */
  readonly index: number;
  /** True if a tool wrote the policy's file, as with a test snapshot or a Terraform plan. */
  readonly isGenerated: boolean;
}

export interface Finding extends Bounds {
  readonly rule: string;
  readonly severity: Severity;
  /** The key of the function in the rule's `messages` that turns `data` and `items` into sentences. */
  readonly messageId: string;
  readonly data: unknown;
  readonly items?: Some<Item> | undefined;
  /** Where the finding points: the smallest piece of text that has to change. */
  readonly place: Place;
  readonly related?: readonly Related[] | undefined;
  readonly policy?: PolicyOfFinding | undefined;
  readonly statement?: { readonly index: number; readonly sid: string | undefined } | undefined;
  /** The action that the rule is about, such as `iam:PassRole`, or else the affected entries of `Action` as written. */
  readonly actions: readonly string[];
  readonly resourceTypes: readonly string[];
  /** Tells apart the findings of one rule on the same actions. It is, for example, a condition key or an ARN. */
  readonly subject?: string | undefined;
  /** Equal for findings that one edit mends, though their words differ. Reports for people show those findings once. */
  readonly cause?: string | undefined;
  /** The condition keys that a house rule requires and the grant lacks. If the list grows, a baseline stops matching. */
  readonly unmet?: readonly string[] | undefined;
  /** Actions, such as an escalation's steps, that the role's other statements may grant. A baseline records those grants as well. */
  readonly holderActions?: readonly string[] | undefined;
  /** Names as typed, such as `${var.bucket}`, if they differ from the resolved names. Fingerprints and baselines use these. */
  readonly asTyped?: AsTyped | undefined;
  /** Set if the same text has this finding several times: once for each branch of a conditional or instance of a loop. */
  readonly repeats?: readonly Pick<Finding, "policy" | "statement" | "grants" | "filled">[] | undefined;
  /** For a finding of too much access, what exactly is granted. `withGranted` sets this and `filled`. */
  readonly grants?: readonly GrantTerms[] | undefined;
  readonly filled?: Filled | undefined;
  /** The actions' other resource types. If neither this nor `resourceTypes` has a type, a baseline knows AWS added it later. */
  readonly otherTypes?: readonly string[] | undefined;
  readonly repair?: Repair | undefined;
  /** A repair that needs no value from the user. It is tried if there is no `repair`, or if that cannot be made. */
  readonly inference?: Inference | undefined;
  /** Why the rule proposes no repair for this finding, as it does for others. */
  readonly whyNoRepair?: Refusal | undefined;
  /** The finding is info because its values are harmless. If another `Fn::If` branch has a worse finding, it takes that severity. */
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

/** Why `fix` leaves a finding, and what the user can do about that. Neither part ends with a full stop. */
export interface Refusal {
  /** Completes "Left because ...". */
  readonly cause: string;
  /** A sentence that names the flag to pass, what to change first, or what to write by hand. */
  readonly remedy: string;
}
