// The interface that every rule implements: what a rule is given, and what it returns.
import type { Bounds } from "../src/access/grants/bounds.js";
import type { Deployment, Holder } from "../src/deployment/model.js";
import type { Resource } from "../src/deployment/resources.js";
import type { Policy, PolicyKind, Statement } from "../src/policy/model.js";
import type { Citation } from "../src/reference/aws/citations.js";
import type { Span } from "../src/support/source.js";
import type { Finding, Severity } from "./finding.js";

/** The sentences of one finding. Any text taken from a policy must be quoted with `code()`. */
export interface Wording {
  /** What is wrong, in one sentence. */
  readonly summary: string;
  readonly consequence?: string;
  /** What to write instead. */
  readonly help: string;
  readonly citations: readonly Citation[];
}

/** A rule's message functions, by message id. Each gets a finding's `data` and `items`, and runs only if it is shown. */
export type Messages = Readonly<Record<string, (data: never, items: never) => Wording>>;

/** A finding as a rule returns it. The runner adds the rule id and the policy, and turns `span` and `statement` into data. */
export type RuleFinding = Pick<
  Finding,
  | "severity"
  | "messageId"
  | "data"
  | "items"
  | "subject"
  | "cause"
  | "unmet"
  | "holderActions"
  | "repair"
  | "inference"
  | "whyNoRepair"
  | "isExcused"
  | "caveat"
  | keyof Bounds
> &
  // A finding with `items` may omit these two fields, which the runner then takes from the items.
  Partial<Pick<Finding, "actions" | "resourceTypes">> & {
    readonly span: Span;
    readonly related?: readonly { readonly name: string; readonly span: Span }[] | undefined;
    readonly statement?: Statement | undefined;
  };

/** A message id of `M`, paired with the `data` and `items` types that its message function takes. */
export type MessageOf<M extends Messages> = {
  [Id in keyof M]: {
    readonly messageId: Id;
    readonly data: Parameters<M[Id]>[0];
    readonly items?: Parameters<M[Id]>[1];
  };
}[keyof M];

export type FindingOf<M extends Messages> = RuleFinding & MessageOf<M>;

/** A finding on a unit's deployment. The span may be in any file of the unit. Fingerprints use the `alias` of `resource`. */
export type DeploymentFinding = Omit<RuleFinding, "statement"> & { readonly resource?: Resource };

export type RuleOptions = Readonly<Record<string, number | undefined>>;

export interface Context {
  readonly options: RuleOptions;
  /** The roles, users and groups that hold the policy. Never empty: an unattached policy gets a made-up holder. */
  readonly holders: readonly Holder[];
  /** `holders`, plus the roles that get this same statement from another pass of a loop, or through a merged document. */
  readonly holdersOfText: (statement: Statement) => readonly Holder[];
  readonly deployment: Deployment;
  /** Whether another rule's findings are shown, so that one cause need not be reported twice. */
  readonly isSelected: (id: string) => boolean;
}

export interface Rule {
  readonly id: string;
  readonly description: string;
  /** The highest severity that the rule reports. */
  readonly severity: Severity;
  /** The kinds of policy that the rule checks. If omitted, the rule checks every kind. */
  readonly kinds?: readonly PolicyKind[];
  /**
   * True if the rule reports too much access. A finding in the baseline is then reported again if the grant widens. Also, its
   * findings are not lowered to info in a policy that is passed to a CloudFormation custom resource's handler.
   */
  readonly judgesExcess?: boolean;
  /** True if the rule also checks text that the user did not write, such as an attached AWS managed policy. */
  readonly checksSupplied?: boolean;
  /** Matches `subject`s that only grade one problem, such as `escalation` and `administrator`. Baselines treat them as equal. */
  readonly degrees?: RegExp;
  readonly options?: readonly string[];
  readonly messages: Messages;
  /** By message id, builds a sentence that identifies a finding in its fingerprint. Rewording one breaks users' baselines. */
  readonly identities?: Readonly<Record<string, (data: never) => string>>;
  check?(policy: Policy, context: Context): RuleFinding[];
  /** Runs once for each unit. A resource gets one finding, however many instances it has or callers its module has. */
  checkDeployment?(deployment: Deployment, context: Pick<Context, "options" | "isSelected">): DeploymentFinding[];
}
