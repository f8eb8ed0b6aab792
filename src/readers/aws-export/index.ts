// Reads the output of `aws iam get-policy-version`, `get-role`, `get-account-authorization-details` and similar commands.
import type { HolderType } from "../../deployment/model.js";
import { everyString } from "../../policy/branches.js";
import type { Policy, PolicyKind } from "../../policy/model.js";
import { itemsOf, stringAt, valueAt, type Node, type StringNode } from "../../policy/tree.js";
import { dataReader, type DataRoot } from "../data-file.js";
import { addDocument, kindFromFileName, looksLikePolicy, mentionsPolicy } from "../documents.js";
import type { Collector } from "../reader.js";
import { isUrlEncoded } from "../syntax/embedded-json.js";

const HOLDER_LISTS = ["Role", "Roles", "RoleDetailList", "UserDetailList", "GroupDetailList"];
const INLINE_LISTS = ["RolePolicyList", "UserPolicyList", "GroupPolicyList"];

function isDocument(node: Node | undefined): boolean {
  return node?.kind === "string" ? isUrlEncoded(node.written) || mentionsPolicy(node.written) : looksLikePolicy(node);
}

const NAME_FIELDS = [
  ["role", "RoleName"],
  ["user", "UserName"],
  ["group", "GroupName"],
] as const;

function holderIn(node: Node): { type: HolderType; value: StringNode } | undefined {
  return NAME_FIELDS.flatMap(([type, field]) => everyString(valueAt(node, field)).map((value) => ({ type, value })))[0];
}

function isDefaultVersion(version: Node): boolean {
  const flag = valueAt(version, "IsDefaultVersion");
  return flag?.kind !== "literal" || flag.value !== false;
}

function readExport(into: Collector, { root, format, name: fileName, kind: givenKind }: DataRoot): boolean {
  const { deployment, policies, faults } = into;
  const before = policies.length + faults.length;
  // IAM has already accepted these policies, so they get no size limit.
  const add = (document: Node | undefined, name: string, kind?: PolicyKind, fallbackKind?: PolicyKind): Policy[] =>
    isDocument(document)
      ? addDocument(into, document, { syntax: { format }, name, kind, fallbackKind, sizeLimit: null })
      : [];

  const single =
    valueAt(root, "PolicyVersion", "Document") ??
    valueAt(root, "PolicyDocument") ??
    valueAt(root, "Document") ??
    valueAt(root, "Policy");
  add(single, stringAt(root, "PolicyName") ?? fileName, givenKind, kindFromFileName(root.span.source.path));

  const owners = HOLDER_LISTS.flatMap((list) => itemsOf(valueAt(root, list)));
  for (const owner of owners) {
    const { type = "role", value: deployedName } = holderIn(owner) ?? {};
    const name = deployedName?.written ?? fileName;
    const holder = deployedName ? { type, value: deployedName } : name;
    const stringsAt = (...names: string[]): StringNode[] => everyString(valueAt(owner, ...names));
    if (deployedName) deployment.declare({ name, type, span: owner.span, deployedName, path: stringsAt("Path")[0] });
    for (const arn of stringsAt("PermissionsBoundary", "PermissionsBoundaryArn")) deployment.bound(holder, arn);
    for (const value of stringsAt("GroupList")) deployment.join(holder, { type: "group", value });
    const trust = add(valueAt(owner, "AssumeRolePolicyDocument"), `${name}/trust`, "trust");
    if (trust.length > 0) deployment.trust(holder, trust);
    for (const inline of INLINE_LISTS.flatMap((list) => itemsOf(valueAt(owner, list)))) {
      const own = `${name}/${stringAt(inline, "PolicyName") ?? "inline"}`;
      deployment.attach(holder, add(valueAt(inline, "PolicyDocument"), own, "identity"));
    }
    for (const item of itemsOf(valueAt(owner, "AttachedManagedPolicies")))
      for (const arn of everyString(valueAt(item, "PolicyArn"))) deployment.attach(holder, arn);
    // An instance profile in the output repeats its role's trust policy, which must not be reported as missed.
    into.understood.push(owner.span);
  }

  const managed = itemsOf(valueAt(root, "Policies")).map((node) => ({ node, arn: stringAt(node, "Arn") ?? "" }));
  for (const { arn } of managed) deployment.declareManaged(arn, arn);
  const kinds = deployment.kindsOfManaged();
  for (const { node, arn } of managed) {
    const versions = itemsOf(valueAt(node, "PolicyVersionList"));
    const document = valueAt(versions.find(isDefaultVersion), "Document");
    deployment.provide(arn, add(document, stringAt(node, "PolicyName") ?? arn, kinds.get(arn) ?? "identity"));
    into.understood.push(...versions.map(({ span }) => span));
  }
  return policies.length + faults.length > before || owners.some(holderIn);
}

const SIGNATURE = {
  json: /"(Policy(Version|Document)?|Policies|Document|Roles?)"|DetailList"/,
  yaml: /^[ \t]*["']?(Policy(Version|Document)|Roles?|\w+DetailList)["']?\s*:/m,
};

export const awsExportReader = dataReader("AWS CLI output", SIGNATURE, readExport);
