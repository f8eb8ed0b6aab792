import type { SizeLimit } from "../reference/limits.js";
import type { Source, Span } from "../support/source.js";
import type { Operator } from "./operators.js";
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
  /** One branch of a template's conditional, which may not be deployed. */
  readonly isConditional: boolean;
  /** False in the 2008 language, where `${...}` is plain text. */
  readonly hasVariables: boolean;
}

/** How the policy is written. Only `fix` asks. */
export interface Syntax {
  readonly format: "json" | "yaml" | "hcl" | "hcl-blocks";
  /** Whether a string needs `Fn::Sub` around it to hold an unknown part. */
  readonly needsSub?: boolean;
  /** The whole document is inside `Fn::Sub`. */
  readonly isInSub?: boolean;
}

/** A role, user or group, with the policies that a template gives it. */
export interface Holder {
  readonly name: string;
  readonly policies: Policy[];
  /** What it is called in AWS, where the template says. */
  deployedName?: string | undefined;
  /** It also has managed policies by ARN, which we cannot see. */
  hasOthers?: boolean;
}

/** A managed policy attached by ARN. */
export interface Attachment {
  readonly role: string;
  readonly policyArn: Value;
}

export interface Policy {
  readonly name: string;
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
  readonly holders: Holder[];
}
