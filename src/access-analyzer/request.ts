// Builds the `ValidatePolicy` request for a policy. Each unknown value is replaced by a valid placeholder.
import { isRcp } from "../policy/kinds.js";
import type { Policy } from "../policy/model.js";
import { OPERATORS, type Family } from "../policy/operators.js";
import { isKnown } from "../policy/text.js";
import { isOpaque, toPlain, type Member, type Node, type StringNode } from "../policy/tree.js";
import { VALIDATED_RESOURCES } from "../reference/validated-resources.js";
import { compareText } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";

export interface ValidationRequest {
  readonly policyDocument: string;
  readonly policyType: "IDENTITY_POLICY" | "RESOURCE_POLICY" | "SERVICE_CONTROL_POLICY" | "RESOURCE_CONTROL_POLICY";
  readonly validatePolicyResourceType?: string | undefined;
}

const ACCOUNT = "111122223333";
const ROLE = `arn:aws:iam::${ACCOUNT}:role/standin`;
const ARN_FIELDS = ["arn", "aws", "s3", "us-east-1", ACCOUNT];
const CONDITION_VALUES: Partial<Record<Family, string>> = {
  Arn: ROLE,
  Bool: "true",
  Null: "false",
  Numeric: "1",
  Date: "2020-01-01T00:00:00Z",
  IpAddress: "203.0.113.0/24",
  Binary: "AA==",
};
const CONDITION = { StringEquals: { "aws:PrincipalAccount": ACCOUNT } };

const WHOLE_VALUES = new Map<string | undefined, unknown>([
  ["Version", "2012-10-17"],
  ["Statement", { Effect: "Deny", Action: "s3:GetObject", Resource: "*" }],
  ["Effect", "Allow"],
  ["Action", "s3:GetObject"],
  ["Resource", ROLE],
  ["Principal", { AWS: ROLE }],
  ["AWS", ROLE],
  ["Service", "ec2.amazonaws.com"],
  ["Federated", `arn:aws:iam::${ACCOUNT}:oidc-provider/standin.example.com`],
  ["Condition", CONDITION],
]);

/** The value to send for `text`, with placeholders for unknown parts. `names` is the object keys that lead to `text`. */
function valueToSend(text: StringNode, names: readonly string[]): unknown {
  if (isKnown(text)) return text.written;
  const isCondition = names[1] === "Condition";
  if (isOpaque(text)) {
    if (isCondition && names.length === 3) return CONDITION.StringEquals;
    const family = OPERATORS.get(names[2] ?? "")?.family;
    return (
      (isCondition && family ? CONDITION_VALUES[family] : WHOLE_VALUES.get(names.at(-1)?.replace(/^Not/, ""))) ??
      "standin"
    );
  }
  const masked =
    /Resource$/.test(names.at(-1) ?? "") && text.masked.startsWith(UNKNOWN)
      ? text.masked.replace(UNKNOWN, "arn:aws:s3:::standin")
      : text.masked;
  const fields = masked
    .split(":")
    .map((field, index) => (masked.startsWith("arn:") && field === UNKNOWN ? (ARN_FIELDS[index] ?? field) : field));
  return fields.join(":").replace(`.${UNKNOWN}.amazonaws`, ".us-east-1.amazonaws").replaceAll(UNKNOWN, "standin");
}

function render(node: Node, names: readonly string[], isSorted: boolean): string {
  if (node.kind === "string") return JSON.stringify(valueToSend(node, names));
  if (node.kind === "array") return `[${node.items.map((item) => render(item, names, isSorted)).join(",")}]`;
  if (node.kind !== "object") return JSON.stringify(toPlain(node));
  const members = node.members.map(
    (member) => `${JSON.stringify(sentName(member))}:${render(member.value, [...names, member.key.written], isSorted)}`,
  );
  return `{${(isSorted ? members.sort(compareText) : members).join(",")}}`;
}

export function sentName({ key }: Member): string {
  return isKnown(key) ? key.written : key.masked.replaceAll(UNKNOWN, "standin");
}

function typeOf(policy: Policy): Omit<ValidationRequest, "policyDocument"> {
  const { kind, attachedTo } = policy;
  if (kind === "scp") return { policyType: "SERVICE_CONTROL_POLICY" };
  if (kind === "trust") return { policyType: "RESOURCE_POLICY", validatePolicyResourceType: VALIDATED_RESOURCES.role };
  if (kind !== "resource") return { policyType: "IDENTITY_POLICY" };
  if (isRcp(policy)) return { policyType: "RESOURCE_CONTROL_POLICY" };
  return { policyType: "RESOURCE_POLICY", validatePolicyResourceType: attachedTo };
}

export function requestFor(policy: Policy): ValidationRequest {
  return { ...typeOf(policy), policyDocument: render(policy.document, [], false) };
}

/** A key that is equal for policies of the same type whose documents differ only in layout and in the order of keys. */
export function identityOf(policy: Policy): string {
  return JSON.stringify(typeOf(policy)) + render(policy.document, [], true);
}
