// The types of a policy and its statements, as rules see them whatever the file's format.
import type { SizeLimit } from "../reference/limits.js";
import type { Source, Span } from "../support/source.js";
import type { Logic } from "./logic.js";
import type { Operator } from "./operators.js";
import type { Presence } from "./presence.js";
import type { Supplier } from "./supplied.js";
import type { Member, Node, ObjectNode, StringNode } from "./tree.js";

export const POLICY_KINDS = ["identity", "trust", "resource", "boundary", "scp"] as const;

export type PolicyKind = (typeof POLICY_KINDS)[number];

/** A string of the policy, with its place in the file. */
export type Value = StringNode;

/** A statement's `Action` or `Resource` element. `isNegated` is true for `NotAction` and `NotResource`. */
export interface Entries {
  readonly isNegated: boolean;
  readonly values: readonly Value[];
  /** The `values` that have no unknown part. */
  readonly known: readonly Value[];
  readonly member: Member;
}

/** One condition key with its operator and values, such as `"StringEquals": { "aws:SourceVpc": [...] }`. */
export interface Condition {
  /** Undefined when the operator is unknown or invalid. */
  readonly operator: Operator | undefined;
  readonly operatorName: Value;
  readonly key: Value;
  /** The condition key in lower case, with each unknown part masked. */
  readonly name: string;
  readonly values: readonly Value[];
}

export interface Principals {
  readonly isNegated: boolean;
  /** `type` is `AWS`, `Service`, `Federated`, `CanonicalUser`, or `*`. */
  readonly values: readonly { readonly type: string; readonly value: Value }[];
}

export interface Statement {
  readonly node: ObjectNode;
  readonly sid: Value | undefined;
  /** Undefined when the statement's `Effect` is unknown, missing or invalid. */
  readonly effect: "Allow" | "Deny" | undefined;
  readonly actions: Entries | undefined;
  readonly resources: Entries | undefined;
  readonly principals: Principals | undefined;
  readonly conditions: readonly Condition[];
  /** Part of the `Condition` block cannot be read, so the statement may be stricter than `conditions` shows. */
  readonly hasUnknownConditions: boolean;
  /** The template conditions that put the statement in its policy, not counting those that deploy the policy itself. */
  readonly presence: Presence;
  /** When the statement is deployed, as a Boolean expression. Readers leave it unset; the code in `access/compare` fills it in. */
  readonly when?: Logic;
  /** Whether policy variables work. False under `Version` 2008-10-17, the default, where `${...}` is plain text. */
  readonly hasVariables: boolean;
  /** Who wrote the statement, if not the user. */
  readonly supplier?: Supplier | undefined;
}

/** How the policy is spelt in its file. It does not affect access: it is for `fix`, and for checks like a missing `Fn::Sub`. */
export interface Syntax {
  readonly format: "json" | "yaml" | "hcl" | "hcl-blocks";
  /** True in CloudFormation, where `${...}` in a string is filled in only if `Fn::Sub` is around the string. */
  readonly needsSub?: boolean;
  /** Whether the template has a parameter or resource of this name. Unset for Serverless, which fills in `${...}` itself. */
  readonly declares?: ((name: string) => boolean) | undefined;
  /** The whole document is inside `Fn::Sub`. */
  readonly isInSub?: boolean;
  /** Set if not plain IAM JSON: an OpenShift CredentialsRequest, a tool's arguments such as `actions`, or a Go format string. */
  readonly form?: "credentials-request" | "arguments" | "format-string" | undefined;
  /**
   * The `Sid`s in the documents that Terraform merges on top of this one, with `UNKNOWN` for unknown parts. A `Sid` that is partly
   * unknown, or only sometimes deployed, may replace any statement here whose `Sid` it matches.
   */
  readonly overridingSids?: (() => readonly string[]) | undefined;
  /** If a tool generated the file, what messages should call the file, such as "a snapshot". */
  readonly generated?: string | undefined;
  /** True for a template that the CDK wrote. Unlike a `generated` file, some people go on to edit such a template by hand. */
  readonly isSynthesised?: boolean | undefined;
}

/** Lets a baseline still recognise a policy that is one of a list, when adding an item to the list changes the policy's name. */
export interface Listing {
  /** The `name` of each list item around the policy: `app/logs` for policy "logs" in role "app". Insertions do not change it. */
  readonly item?: string | undefined;
  /** For a Kubernetes manifest, both names that the policy can have: one when it is alone in the manifest, one when it is not. */
  readonly names?: readonly string[] | undefined;
}

export interface Policy {
  readonly name: string;
  /** Other names that fingerprints and baselines know the policy by, best first, such as its address without `["key"]`. */
  readonly aliases: readonly string[];
  readonly listing?: Listing | undefined;
  /** True if the document is its whole file. The policy is then named after the file. */
  readonly isBare: boolean;
  readonly kind: PolicyKind;
  readonly source: Source;
  readonly document: Node;
  readonly statements: readonly Statement[];
  /** The statements that the template's user supplies: wholly unknown, or with an unknown `Effect` or action. */
  readonly openStatements: readonly Span[];
  /** Every value with an unknown part. */
  readonly unresolved: readonly Value[];
  readonly syntax: Syntax;
  /** `null` if the policy has no size limit. Undefined if it has the usual limit for its `kind`. */
  readonly sizeLimit: SizeLimit | null | undefined;
  /** For a resource policy, the CloudFormation type of the resource that the policy is on, such as `AWS::S3::Bucket`. */
  readonly attachedTo: string | undefined;
  /** True if the document is a property of a custom resource, whose handler may change it before AWS sees it. */
  readonly isForHandler: boolean;
  readonly presence: Presence;
  /** The document that AWS receives, if that differs from `document`, as when Terraform merges several documents. */
  readonly deployed: Node | undefined;
  /** Who wrote the policy, if not the user. Such a policy is in the deployment's `supplied`, and in no file's `policies`. */
  readonly supplier: Supplier | undefined;
}
