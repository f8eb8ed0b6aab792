import type { Policy, PolicyKind, Statement } from "../src/policy/model.js";
import type { Repair } from "./repairs.js";
import type { Citation } from "../src/reference/citations.js";
import type { Span } from "../src/support/source.js";

export const SEVERITIES = ["error", "warning", "info"] as const;

export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** Says whether to keep an action, or one resource type of an action. */
export type Keep = (action: string, resourceType?: string) => boolean;

/** What a rule reports. Text from the policy goes into its sentences through `code()`. */
export interface Problem {
  readonly severity: Severity;
  /** What is wrong, in one sentence. */
  readonly summary: string;
  /** What can go wrong because of it. */
  readonly consequence?: string;
  /** What to write instead. */
  readonly help: string;
  /** The smallest thing to change. */
  readonly span: Span;
  readonly citations: readonly Citation[];
  readonly statement?: Statement | undefined;
  /** The one action that the rule is about, else the affected entries as written. */
  readonly actions?: readonly string[];
  readonly resourceTypes?: readonly string[];
  /** The resources of a grant that is too broad. A baseline excuses no wider ones. */
  readonly resources?: readonly string[];
  /** What tells this problem from others of the rule on the same actions: a key, an ARN, an element. */
  readonly subject?: string;
  readonly repair?: Repair | undefined;
  /** The same problem, told of only some of its actions or types, for when the rest are excused. */
  readonly only?: (keep: Keep) => Problem | undefined;
}

export type RuleOptions = Readonly<Record<string, number | undefined>>;

export interface Rule {
  readonly id: string;
  readonly description: string;
  /** The highest severity that it reports. */
  readonly severity: Severity;
  /** Every kind, if left out. */
  readonly kinds?: readonly PolicyKind[];
  readonly options?: readonly string[];
  check(policy: Policy, options: RuleOptions): Problem[];
}
