import type { SizeLimit } from "../reference/limits.js";
import type { Source, Span } from "../support/source.js";
import type { Logic } from "./logic.js";
import type { Operator } from "./operators.js";
import type { Presence } from "./presence.js";
import type { Member, Node, ObjectNode, StringNode } from "./tree.js";

export const POLICY_KINDS = ["identity", "trust", "resource", "boundary", "scp"] as const;

export type PolicyKind = (typeof POLICY_KINDS)[number];

/** A string of the policy, with its place in the file. */
export type Value = StringNode;

/** `Action` or `Resource`, or their `Not` forms. */
export interface Entries {
  readonly isNegated: boolean;
  readonly values: readonly Value[];
  /** Those with no unknown part. */
  readonly known: readonly Value[];
  readonly member: Member;
}

/** One key under one operator. */
export interface Condition {
  /** Undefined when the operator is unknown or invalid. */
  readonly operator: Operator | undefined;
  readonly operatorName: Value;
  readonly key: Value;
  /** The key, masked and in lower case. */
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
  /** Undefined when it is unknown, missing or invalid. */
  readonly effect: "Allow" | "Deny" | undefined;
  readonly actions: Entries | undefined;
  readonly resources: Entries | undefined;
  readonly principals: Principals | undefined;
  readonly conditions: readonly Condition[];
  /** Some condition cannot be read, so any guard may be among them. */
  readonly hasUnknownConditions: boolean;
  /** Within its policy. */
  readonly presence: Presence;
  /** What `presence` comes to, once a comparison has worked that out. */
  readonly when?: Logic;
  /** False in the 2008 language, where `${...}` is plain text. */
  readonly hasVariables: boolean;
}

/** How the policy is written. Only `fix` asks, and the checks of how it is written. */
export interface Syntax {
  readonly format: "json" | "yaml" | "hcl" | "hcl-blocks";
  /** Whether a string needs `Fn::Sub` around it to hold an unknown part. */
  readonly needsSub?: boolean;
  /** Whether the template has a parameter or resource of this name. Undefined where another tool fills in `${...}` first. */
  readonly declares?: ((name: string) => boolean) | undefined;
  /** The whole document is inside `Fn::Sub`. */
  readonly isInSub?: boolean;
  /** The first two have names of their own for IAM's elements. */
  readonly form?: "credentials-request" | "arguments" | "format-string" | undefined;
  /** The masked `Sid`s that Terraform merges over its statements. One that is unknown or conditional may replace any that it matches. */
  readonly overridingSids?: (() => readonly string[]) | undefined;
  /** What made the file, if a tool did: "a snapshot". */
  readonly generated?: string | undefined;
}

/** What identifies a policy whose name changes when a list gains an item. */
export interface Listing {
  /** The names that the list items around the policy give themselves. */
  readonly item?: string | undefined;
  /** The name that the policy has alone, and the name that it has among neighbours, where those differ. */
  readonly names?: readonly string[] | undefined;
}

export interface Policy {
  readonly name: string;
  /** Other names that fingerprints and baselines know it by, the first above all: one without its instance's key. */
  readonly aliases: readonly string[];
  readonly listing?: Listing | undefined;
  /** The file is this document alone, and the name is the file's. */
  readonly isBare: boolean;
  readonly kind: PolicyKind;
  readonly source: Source;
  readonly document: Node;
  readonly statements: readonly Statement[];
  /** Statements whose content comes from whoever uses the template. */
  readonly openStatements: readonly Span[];
  /** Every value with an unknown part. */
  readonly unresolved: readonly Value[];
  readonly syntax: Syntax;
  /** `null` when there is none; undefined for the usual limit of the kind. */
  readonly sizeLimit: SizeLimit | null | undefined;
  /** For a resource policy, the CloudFormation type of what holds it. */
  readonly attachedTo: string | undefined;
  /** It is a property of a custom resource, whose handler decides what AWS sees of it. */
  readonly isForHandler: boolean;
  readonly presence: Presence;
  /** What is deployed, where that is not `document`: Terraform merges several, and writes them its own way. */
  readonly deployed: Node | undefined;
}
