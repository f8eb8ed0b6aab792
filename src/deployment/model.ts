// What a unit deploys: who holds which policies, when, and what could not be worked out.
import type { Derivation } from "../policy/derivation.js";
import type { Tests } from "../policy/identities.js";
import type { Policy, Value } from "../policy/model.js";
import { ALWAYS, type Presence } from "../policy/presence.js";
import type { Node } from "../policy/tree.js";
import { cached, memoizeWeakly, unique } from "../support/collections.js";
import type { Source, Span } from "../support/source.js";
import { Resources } from "./resources.js";

export type HolderType = "role" | "user" | "group" | "permission-set";

/** A policy whose text is in the unit: an inline policy, or a managed policy that the unit makes. */
interface ReadAttachment {
  readonly kind: "inline" | "own";
  /** The policy document, as several policies if it is merged from pieces or a conditional chooses among versions of it. */
  readonly policies: readonly Policy[];
  /** How the template names the managed policy, as in `ManagedPolicyArns`. Undefined if the policy lists its `Roles` instead. */
  readonly arn?: Value | undefined;
  readonly address?: string | undefined;
  readonly presence: Presence;
}

/**
 * A managed policy from outside the unit. Its kind is `aws` for one of AWS's, `generated` for one of AWS's that a framework such as
 * SAM attaches unasked, and `unknown` for any whose text we lack. Only an `unknown` attachment has no `policies`.
 */
export interface ExternalAttachment extends Omit<ReadAttachment, "kind"> {
  readonly kind: "aws" | "generated" | "unknown";
  readonly arn: Value;
}

/** A policy that is attached to a holder, or set as its permissions boundary. */
export type Attachment = ReadAttachment | ExternalAttachment;

export function isExternal<T extends Attachment>(attachment: T): attachment is T & ExternalAttachment {
  return attachment.kind !== "inline" && attachment.kind !== "own";
}

export function isUnknown<T extends Attachment>(attachment: T): attachment is T & ExternalAttachment {
  return attachment.kind === "unknown";
}

export interface Membership {
  readonly group: Holder;
  /** Where the user and the group are joined, if the template names either there. */
  readonly span?: Span | undefined;
  readonly presence: Presence;
}

export interface Holder {
  /** The holder's logical id or address. For a holder made outside the unit, the text by which the template names it. */
  readonly name: string;
  /** A second logical id that references may use, such as `MyFunctionRole` for the role that SAM makes for `MyFunction`. */
  readonly alias?: string | undefined;
  /** True if `name` decides who may assume the role, as for an eksctl service account. Renaming it then counts as a new role. */
  readonly isKnownByName?: boolean | undefined;
  /** Undefined for the placeholder that `standIn` makes, which holds policies that no real holder in the input has. */
  readonly type: HolderType | undefined;
  /** Where the holder is declared. Undefined if the unit only refers to the holder and does not create it. */
  readonly declaration: Span | undefined;
  readonly presence: Presence;
  /** The holder's name in AWS (such as `RoleName`) and its IAM path, if the template sets them. */
  readonly deployedName: Value | undefined;
  readonly path: Value | undefined;
  readonly trust: readonly Policy[];
  /** The permissions boundary. There are several only when a conditional chooses among them. */
  readonly boundaries: readonly Attachment[];
  readonly attachments: readonly Attachment[];
  readonly groups: readonly Membership[];
  /** All of the holder's identity policies, including those that a user gets from its groups. */
  readonly policies: readonly Policy[];
  /** The definition of each template condition, such as `IsProd`, that this role or its attachments may depend on. */
  readonly tests: Tests;
}

/** Something in the unit that may affect access, and that we could not work out. */
export interface BlindSpot {
  /** A noun phrase for messages, such as "the module `x`, which is not in this repository". */
  readonly cause: string;
  readonly span: Span;
  /**
   * - `unread`: text that was not read, and may hold anything.
   * - `generator`: a module, stack or framework setting that makes policies for the holders that it contains or is given.
   * - `permission`: a resource that changes access without a policy document, such as `aws_kms_grant`.
   * - `value`: a computed value inside a policy that was read.
   * - `target`: a policy's unknown `Bucket`, or a template's loop. `diff` reports an edit to it; an added policy is already reported as new.
   */
  readonly kind: "unread" | "generator" | "permission" | "value" | "target";
  /** True for unread text that only looks like a statement, as in the code of an authorizer. */
  readonly isStatement?: boolean | undefined;
  /** Whether the blind spot can only give access, or only take it away. Undefined if it may do either. */
  readonly direction?: "gives" | "takes" | undefined;
  /** The only services whose actions the blind spot can allow. Undefined if it may allow those of any service. */
  readonly services?: readonly string[] | undefined;
  /** Returns the expression that we could not work out, so that `diff` can tell whether it was edited. */
  readonly derivation: () => Derivation;
  /** For a module's call: `derivation` with only the arguments that may differ from one caller of the enclosing module to another. */
  readonly varying?: (() => Derivation) | undefined;
  /** For a module's call: the names in its `bucket` argument, since a policy that it is handed is for that bucket. */
  readonly buckets?: (() => readonly Value[]) | undefined;
  /** True if it gives policies only to roles that it makes itself, and not to those that it is passed. */
  readonly keepsToOwnRoles?: boolean | undefined;
}

/** Whether the blind spot may stand for identity policies that we have not seen. */
export function mayHidePolicies({ kind }: BlindSpot): boolean {
  return kind === "unread" || kind === "generator";
}

/** A template resource and the policy document that it deploys. Resources may share a document, or choose among several. */
export interface Placement {
  readonly name: string;
  readonly policies: readonly Policy[];
  readonly presence: Presence;
  /** True if the document is part of something else, as a role's inline policy is, and is not deployed by itself. */
  readonly isInline: boolean;
}

/** A Terraform `moved` block: a resource, or everything in a module, has a new address. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

/** What a file calls the properties of a permission, for advice: `SourceArn` in CloudFormation is `source_arn` in Terraform. */
export type PermissionProperties = Readonly<Record<string, string | undefined>>;

/** A resource that has a resource policy, such as a KMS key, or that sets one on another, such as a `BucketPolicy`. */
export interface ResourcePolicy {
  /** The resource's logical id or address. `type` is as the template writes it, such as `aws_sqs_queue_policy`. */
  readonly name: string;
  readonly type: string;
  readonly span: Span;
  /** The resources that the policy is on, by name, ARN, URL or reference. Empty if the template does not say. */
  readonly subjects: readonly Value[];
  readonly policies: readonly Policy[];
  /** For a permission, the function, layer or bus whose one policy it adds a statement to. `type` is as in `lambda:function`. */
  readonly addsTo?: { readonly arn: Value; readonly type: string } | undefined;
  /** Set for a permission that the user declares, and unset for one that a framework generates. */
  readonly properties?: PermissionProperties | undefined;
}

/** A customer managed policy that the unit creates. */
export interface Managed {
  readonly address: string;
  /** The policy's name in AWS and its ARN, as far as the template gives them. */
  readonly names: readonly string[];
}

export interface Deployment {
  readonly holders: readonly Holder[];
  readonly resourcePolicies: readonly ResourcePolicy[];
  /** The policies that the user did not write. Each is placed at the line that brings it in. */
  readonly supplied: readonly Policy[];
  readonly blindSpots: readonly BlindSpot[];
  readonly resources: Resources;
  /** Which template resource deploys each policy document. Empty for formats that name each policy after its resource. */
  readonly placements: readonly Placement[];
  readonly managed: readonly Managed[];
  readonly moves: readonly Move[];
  /** Each gives values that are handed to what may add grants unseen: exports and outputs, or the inputs of a macro or script. */
  readonly exports: readonly (() => readonly Node[])[];
  /** The unit's own files, including those that only set variables or providers. */
  readonly sources?: readonly Source[] | undefined;
  readonly tests: Tests;
}

export const NO_DEPLOYMENT: Deployment = {
  holders: [],
  supplied: [],
  blindSpots: [],
  resources: new Resources(),
  resourcePolicies: [],
  placements: [],
  managed: [],
  moves: [],
  exports: [],
  tests: new Map(),
};

/** Merges deployments into one. A file that several units read, such as a shared module's, is part of them all. */
export function combine(deployments: readonly Deployment[]): Deployment {
  const distinct = unique(deployments);
  if (distinct.length < 2) return distinct[0] ?? NO_DEPLOYMENT;
  return {
    holders: distinct.flatMap(({ holders }) => holders),
    resourcePolicies: distinct.flatMap(({ resourcePolicies }) => resourcePolicies),
    supplied: distinct.flatMap(({ supplied }) => supplied),
    blindSpots: distinct.flatMap(({ blindSpots }) => blindSpots),
    resources: new Resources(distinct.flatMap(({ resources }) => resources.declarations)),
    placements: distinct.flatMap(({ placements }) => placements),
    managed: distinct.flatMap(({ managed }) => managed),
    moves: distinct.flatMap(({ moves }) => moves),
    exports: distinct.flatMap(({ exports }) => exports),
    sources: distinct.flatMap(({ sources = [] }) => sources),
    tests: new Map(distinct.flatMap(({ tests }) => [...tests])),
  };
}

/** The supplied policies that a line of this file brings in. */
export function suppliedIn({ deployment, source }: { deployment: Deployment; source: Source }): Policy[] {
  return deployment.supplied.filter((policy) => policy.source === source);
}

/** A placeholder holder for policies that must be judged together, though no role, user or group in the input has them. */
export function standIn(name: string, policies: readonly Policy[], tests = NO_DEPLOYMENT.tests): Holder {
  return {
    name,
    type: undefined,
    declaration: undefined,
    presence: ALWAYS,
    deployedName: undefined,
    path: undefined,
    trust: [],
    boundaries: [],
    attachments: [{ kind: "inline", policies, presence: ALWAYS }],
    groups: [],
    policies,
    tests,
  };
}

const indexOf = memoizeWeakly(({ holders }: Deployment): Map<Policy, Holder[]> => {
  const index = new Map<Policy, Holder[]>();
  for (const holder of holders) for (const policy of holder.policies) cached(index, policy, () => []).push(holder);
  return index;
});

/** The holders that have an identity policy. Never empty: an unattached policy gets a placeholder from `standIn`. */
export function holdersOf(deployment: Deployment, policy: Policy): readonly Holder[] {
  const holders = deployment.holders.length > 0 ? indexOf(deployment).get(policy) : undefined;
  return holders ?? [standIn(policy.name, [policy], deployment.tests)];
}
