// The output of `aws iam get-policy-version`, `get-role-policy`, `get-role`, `get-account-authorization-details` and their kin.
import type { Policy, PolicyKind } from "../../policy/model.js";
import { itemsOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { hasMarks, readDataFile, type DataRoot } from "../data-file.js";
import { addDocument, kindFromFileName, looksLikePolicy, mentionsPolicy } from "../documents.js";
import { Holders } from "../holders.js";
import type { Reader, Reading } from "../reader.js";
import { isUrlEncoded } from "../syntax/embedded-json.js";

const HOLDER_LISTS = ["Role", "Roles", "RoleDetailList", "UserDetailList", "GroupDetailList"];
const INLINE_LISTS = ["RolePolicyList", "UserPolicyList", "GroupPolicyList"];

function isDocument(node: Node | undefined): boolean {
  return node?.kind === "string" ? isUrlEncoded(node.written) || mentionsPolicy(node.written) : looksLikePolicy(node);
}

function holderName(node: Node): string | undefined {
  return stringAt(node, "RoleName") ?? stringAt(node, "UserName") ?? stringAt(node, "GroupName");
}

function isDefaultVersion(version: Node): boolean {
  const flag = valueAt(version, "IsDefaultVersion");
  return flag?.kind !== "literal" || flag.value !== false;
}

function readExport(reading: Reading, { root, format, name: fileName, kind: givenKind }: DataRoot): boolean {
  // What IAM already holds fits its limits.
  const add = (document: Node | undefined, name: string, kind?: PolicyKind, fallbackKind?: PolicyKind): Policy[] =>
    isDocument(document)
      ? addDocument(reading, document, { syntax: { format }, name, kind, fallbackKind, sizeLimit: null })
      : [];

  const single =
    valueAt(root, "PolicyVersion", "Document") ??
    valueAt(root, "PolicyDocument") ??
    valueAt(root, "Document") ??
    valueAt(root, "Policy");
  add(single, stringAt(root, "PolicyName") ?? fileName, givenKind, kindFromFileName(root.span.source.path));

  const owners = HOLDER_LISTS.flatMap((list) => itemsOf(valueAt(root, list)));
  const boundaries = new Set(owners.map((owner) => stringAt(owner, "PermissionsBoundary", "PermissionsBoundaryArn")));
  const attachedTo = (owner: Node): Node[] =>
    itemsOf(valueAt(owner, "AttachedManagedPolicies")).flatMap((item) => valueAt(item, "PolicyArn") ?? []);
  const attached = new Set(owners.flatMap(attachedTo).map((arn) => stringAt(arn)));

  const managed = new Map<string, Policy[]>();
  for (const policy of itemsOf(valueAt(root, "Policies"))) {
    const arn = stringAt(policy, "Arn") ?? "";
    const version = itemsOf(valueAt(policy, "PolicyVersionList")).find(isDefaultVersion);
    const kind = boundaries.has(arn) && !attached.has(arn) ? "boundary" : "identity";
    managed.set(arn, add(valueAt(version, "Document"), stringAt(policy, "PolicyName") ?? arn, kind));
  }

  const holders = new Holders();
  for (const owner of owners) {
    const name = holderName(owner) ?? fileName;
    holders.declare(reading, name, name);
    const boundary = valueAt(owner, "PermissionsBoundary", "PermissionsBoundaryArn");
    if (boundary?.kind === "string") reading.boundaries.push({ role: name, policyArn: boundary });
    add(valueAt(owner, "AssumeRolePolicyDocument"), `${name}/trust`, "trust");
    for (const inline of INLINE_LISTS.flatMap((list) => itemsOf(valueAt(owner, list)))) {
      holders.attach(
        name,
        add(valueAt(inline, "PolicyDocument"), `${name}/${stringAt(inline, "PolicyName") ?? "inline"}`, "identity"),
      );
    }
    for (const policyArn of attachedTo(owner).filter((arn) => arn.kind === "string")) {
      const policies = managed.get(policyArn.written);
      if (policies) holders.attach(name, policies);
      else holders.attachByArn(reading, { role: name, policyArn });
    }
  }
  return reading.policies.length + reading.faults.length > 0 || owners.some(holderName);
}

const MARKS = {
  json: /"(Policy(Version|Document)?|Policies|Document|Roles?)"|DetailList"/,
  yaml: /^["']?(Policy(Version|Document)|Roles?|\w+DetailList)["']?\s*:/m,
};

export const awsExportReader: Reader = {
  name: "AWS CLI output",
  isOwn: (source) => hasMarks(source, MARKS),
  read: (unit) => readDataFile(unit, readExport),
};
