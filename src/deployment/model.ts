// What a unit deploys: who holds which policies, when, and what could not be worked out.
import type { Derivation } from "../policy/derivation.js";
import type { Tests } from "../policy/identities.js";
import type { Policy, Value } from "../policy/model.js";
import { ALWAYS, type Presence } from "../policy/presence.js";
import { cached, memoizeWeakly, unique } from "../support/collections.js";
import type { Span } from "../support/source.js";
import { Resources } from "./resources.js";

export type HolderType = "role" | "user" | "group" | "permission-set";

/** A policy whose text is in the unit: an inline policy, or a managed policy that the unit makes. */
interface ReadAttachment {
  readonly kind: "inline" | "own";
  /** The document's parts, and one policy for each branch of a conditional in it. */
  readonly policies: readonly Policy[];
  /** How the template names the managed policy. Undefined where the policy names its holders instead. */
  readonly arn?: Value | undefined;
  /** The managed policy's logical id or address. */
  readonly address?: string | undefined;
  readonly presence: Presence;
}

/** A managed policy that is defined outside the unit: by AWS, or by someone `unknown`. A framework attaches a `generated` one unasked. */
export interface ExternalAttachment extends Omit<ReadAttachment, "kind"> {
  readonly kind: "aws" | "generated" | "unknown";
  readonly arn: Value;
}

/** A policy that is attached to a holder, or set as its permissions boundary. */
export type Attachment = ReadAttachment | ExternalAttachment;

export function isExternal<T extends Attachment>(attachment: T): attachment is T & ExternalAttachment {
  return attachment.kind !== "inline" && attachment.kind !== "own";
}

export interface Membership {
  readonly group: Holder;
  readonly presence: Presence;
}

export interface Holder {
  /** Its logical id or address. For one that is made elsewhere, whatever the template calls it. */
  readonly name: string;
  /** Another address that references to it use: SAM calls a function's role `NAMERole`. */
  readonly alias?: string | undefined;
  /** Its name says who may assume it, so under another name it is another holder. */
  readonly isKnownByName?: boolean | undefined;
  /** Undefined for the stand-in that holds a document which nobody in the input does. */
  readonly type: HolderType | undefined;
  /** Undefined for one that the unit refers to and does not make. */
  readonly declaration: Span | undefined;
  readonly presence: Presence;
  /** What it is called in AWS, and its path there, where the template says. */
  readonly deployedName: Value | undefined;
  readonly path: Value | undefined;
  /** The actions that the Serverless Framework may add to the role, on resources that are not worked out. */
  readonly impliedActions?: readonly string[] | undefined;
  readonly trust: readonly Policy[];
  /** Several only where a conditional chooses among them. */
  readonly boundaries: readonly Attachment[];
  readonly attachments: readonly Attachment[];
  readonly groups: readonly Membership[];
  /** The identity policies that count together: its own and its groups'. */
  readonly policies: readonly Policy[];
  /** What the conditions named in these presences test. */
  readonly tests: Tests;
}

/** Something that bears on access, and was not worked out. */
export interface BlindSpot {
  /** "the module `x`, which is not in this repository" */
  readonly cause: string;
  readonly span: Span;
  /**
   * - `unread`: text that was not read, and may hold anything.
   * - `generator`: a module, stack or framework setting that makes policies for the holders that it contains or is given.
   * - `connector`: a SAM connector, which makes policies for the roles of the resources at its two ends.
   * - `permission`: a resource that changes access without a policy document, such as `AWS::Lambda::Permission`.
   * - `value`: a computed value inside a policy that was read.
   * - `target`: what a policy that was read applies to. Only a change to it is news, since the policy's own arrival shows.
   */
  readonly kind: "unread" | "generator" | "connector" | "permission" | "value" | "target";
  /** Whether it can give access or take it away. Undefined where it may do either. */
  readonly direction?: "gives" | "takes" | undefined;
  /** The only services whose actions it can allow. Undefined for any. */
  readonly services?: readonly string[] | undefined;
  /** Only a comparison asks. */
  readonly derivation: () => Derivation;
}

/** Whether the blind spot may stand for identity policies that we have not seen. */
export function mayHidePolicies({ kind }: BlindSpot): boolean {
  return kind === "unread" || kind === "generator" || kind === "connector";
}

/** A resource that deploys a document. One document may have several, and one resource may choose among documents. */
export interface Placement {
  readonly name: string;
  readonly policies: readonly Policy[];
  readonly presence: Presence;
  /** It is part of something else, such as a holder, and is not deployed by itself. */
  readonly isInline: boolean;
}

/** The template says that a resource, or all that a module makes, has a new address. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

/** A resource that has a policy of its own, or that sets one on another. */
export interface ResourcePolicy {
  /** Its logical id or address, and its type as the template names it. */
  readonly name: string;
  readonly type: string;
  readonly span: Span;
  /** What the policy is on, by name, ARN, URL or reference. Empty where the template does not say. */
  readonly subjects: readonly Value[];
  readonly policies: readonly Policy[];
}

/** A policy that is deployed by itself, for whoever attaches it. */
export interface Managed {
  readonly address: string;
  /** Its name in AWS and its ARN, where the template says. */
  readonly names: readonly string[];
}

export interface Deployment {
  readonly holders: readonly Holder[];
  readonly resourcePolicies: readonly ResourcePolicy[];
  readonly blindSpots: readonly BlindSpot[];
  readonly resources: Resources;
  /** Empty where each policy is named after its own. */
  readonly placements: readonly Placement[];
  readonly managed: readonly Managed[];
  readonly moves: readonly Move[];
  readonly tests: Tests;
}

export const NO_DEPLOYMENT: Deployment = {
  holders: [],
  blindSpots: [],
  resources: new Resources(),
  resourcePolicies: [],
  placements: [],
  managed: [],
  moves: [],
  tests: new Map(),
};

/** For a file that several units read. */
export function combine(deployments: readonly Deployment[]): Deployment {
  const distinct = unique(deployments);
  if (distinct.length < 2) return distinct[0] ?? NO_DEPLOYMENT;
  return {
    holders: distinct.flatMap(({ holders }) => holders),
    resourcePolicies: distinct.flatMap(({ resourcePolicies: carriers }) => carriers),
    blindSpots: distinct.flatMap(({ blindSpots }) => blindSpots),
    resources: new Resources(distinct.flatMap(({ resources }) => resources.declarations)),
    placements: distinct.flatMap(({ placements }) => placements),
    managed: distinct.flatMap(({ managed }) => managed),
    moves: distinct.flatMap(({ moves }) => moves),
    tests: new Map(distinct.flatMap(({ tests }) => [...tests])),
  };
}

/** The holder of documents that count together, though nobody in the input holds them. */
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

/** Never empty: a policy that nobody holds has a stand-in, so that no feature needs a case for it. */
export function holdersOf(deployment: Deployment, policy: Policy): readonly Holder[] {
  const holders = deployment.holders.length > 0 ? indexOf(deployment).get(policy) : undefined;
  return holders ?? [standIn(policy.name, [policy], deployment.tests)];
}
