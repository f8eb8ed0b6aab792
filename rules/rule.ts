import type { Bounds } from "../src/access/grants/bounds.js";
import type { Deployment, Holder } from "../src/deployment/model.js";
import type { Resource } from "../src/deployment/resources.js";
import type { Policy, PolicyKind, Statement } from "../src/policy/model.js";
import type { Citation } from "../src/reference/aws/citations.js";
import type { Span } from "../src/support/source.js";
import type { Finding, Severity } from "./finding.js";

/** Text from a policy goes into these sentences through `code()`. */
export interface Wording {
  /** What is wrong, in one sentence. */
  readonly summary: string;
  /** What can go wrong because of it. */
  readonly consequence?: string;
  /** What to write instead. */
  readonly help: string;
  readonly citations: readonly Citation[];
}

/** By id. A message sees only a finding's data and items, and runs only when the finding is shown. */
export type Messages = Readonly<Record<string, (data: never, items: never) => Wording>>;

/** A finding as its rule returns it. The runner adds the rule and the policy, and turns the span and statement into data. */
export type RuleFinding = Pick<
  Finding,
  | "severity"
  | "messageId"
  | "data"
  | "items"
  | "subject"
  | "unmet"
  | "holderActions"
  | "repair"
  | "isExcused"
  | "caveat"
  | keyof Bounds
> &
  // These come from the items, where there are any.
  Partial<Pick<Finding, "actions" | "resourceTypes">> & {
    readonly span: Span;
    readonly statement?: Statement | undefined;
  };

/** One of these messages' ids, with the data that it takes. */
export type MessageOf<M extends Messages> = {
  [Id in keyof M]: {
    readonly messageId: Id;
    readonly data: Parameters<M[Id]>[0];
    readonly items?: Parameters<M[Id]>[1];
  };
}[keyof M];

export type FindingOf<M extends Messages> = RuleFinding & MessageOf<M>;

/** A finding about a resource. Its span may be in any file of the unit, and fingerprints know it by the resource's `alias`. */
export type DeploymentFinding = Omit<RuleFinding, "statement" | "repair"> & { readonly resource: Resource };

export type RuleOptions = Readonly<Record<string, number | undefined>>;

export interface Context {
  readonly options: RuleOptions;
  /** Whoever holds the policy. There is always one. */
  readonly holders: readonly Holder[];
  /** Those, and whoever else gets the text of one of its statements, through another instance or a merge. */
  readonly holdersOfText: (statement: Statement) => readonly Holder[];
  readonly deployment: Deployment;
  /** Whether another rule's findings are shown, so that one cause need not be reported twice. */
  readonly isSelected: (id: string) => boolean;
}

export interface Rule {
  readonly id: string;
  readonly description: string;
  /** The highest severity that it reports. */
  readonly severity: Severity;
  /** Every kind, if left out. */
  readonly kinds?: readonly PolicyKind[];
  /** It finds too much access. A baseline excuses no wider grant, and a custom resource's handler excuses none. */
  readonly judgesExcess?: boolean;
  /** The subjects of its findings about too much access, where those name one fault by how far it goes. */
  readonly degrees?: RegExp;
  readonly options?: readonly string[];
  readonly messages: Messages;
  /** By message id: the `subject` of findings that were released with a sentence as their identity. */
  readonly identities?: Readonly<Record<string, (data: never) => string>>;
  check?(policy: Policy, context: Context): RuleFinding[];
  /** Runs once for each unit. The instances of a resource, and the callers of its module, share one finding. */
  checkDeployment?(deployment: Deployment, context: Pick<Context, "options" | "isSelected">): DeploymentFinding[];
}
