// Finds the policies in a CloudFormation or SAM template, and which role holds each.
import { everyItem } from "../../policy/branches.js";
import type { Policy, Syntax } from "../../policy/model.js";
import {
  isOpaque,
  itemsOf,
  membersOf,
  stringAt,
  stringNode,
  valueAt,
  type Node,
  type StringNode,
} from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import type { DataRoot } from "../data-file.js";
import { addDocument, findDocuments, kindFromFileName, looksLikePolicy } from "../documents.js";
import { Holders } from "../holders.js";
import type { Reading } from "../reader.js";
import { carrierUse, organizationsUse, otherUse, type Use } from "../resource-policies.js";
import { unknownString } from "../syntax/segments.js";
import { resolve } from "./intrinsics.js";

interface Resource {
  readonly id: string;
  readonly type: string;
  readonly properties: Node | undefined;
}

const HOLDER_TYPES = ["role", "group", "user"] as const;
const HOLDER_PROPERTIES = { role: ["Roles", "RoleName"], group: ["Groups", "GroupName"], user: ["Users", "UserName"] };

function listResources(resources: Node | undefined): Resource[] {
  return membersOf(resources).flatMap(({ key, value }) => {
    if (key.written.startsWith("Fn::ForEach")) return listResources(itemsOf(value)[2]);
    const [type, properties] = [stringAt(value, "Type"), valueAt(value, "Properties")];
    return type?.includes("::") ? [{ id: key.written, type, properties: properties && resolve(properties) }] : [];
  });
}

/** The resource that a `Ref` or `GetAtt` names, or the literal text. */
function referent(value: StringNode): string {
  return isOpaque(value) ? (/^\$\{(\w+)(\.\w+)?\}$/.exec(value.written)?.[1] ?? value.written) : value.written;
}

function stringsAt({ properties }: Resource, ...names: string[]): StringNode[] {
  return names.flatMap((name) => everyItem(valueAt(properties, name))).filter((item) => item.kind === "string");
}

function documentAround(statements: Node): Node {
  const { span } = statements;
  const members = [
    { key: stringNode("Version", span), value: stringNode("2012-10-17", span) },
    { key: stringNode("Statement", span), value: statements },
  ];
  return { kind: "object", members, span };
}

class TemplateReader {
  private readonly holders = new Holders();
  private readonly managed = new Map<string, Policy[]>();

  constructor(
    private readonly reading: Reading,
    private readonly resources: readonly Resource[],
    private readonly syntax: Syntax,
    private readonly file: string,
  ) {}

  read(): void {
    for (const resource of this.resources) this.readResource(resource);
    for (const resource of this.resources) this.attachManaged(resource);
  }

  private add(document: Node | undefined, name: string, use: Use): Policy[] {
    return addDocument(this.reading, document, { syntax: this.syntax, ...use, name });
  }

  private readResource(resource: Resource): void {
    const { id, type, properties } = resource;
    const holderType = HOLDER_TYPES.find((name) => type.toLowerCase() === `aws::iam::${name}`);
    if (holderType || /^AWS::Serverless::(Function|StateMachine)$/.test(type))
      this.readHolder(resource, holderType ?? "role");
    else if (/^AWS::IAM::(Managed|Role|User|Group)?Policy$/.test(type)) this.readStandalone(resource);
    else if (type === "AWS::SSO::PermissionSet") {
      this.holders.attach(
        id,
        this.add(valueAt(properties, "InlinePolicy"), id, { kind: "identity", sizeLimit: SIZE_LIMITS.permissionSet }),
      );
    } else if (type === "AWS::Organizations::Policy") {
      const use = organizationsUse(stringAt(properties, "Type"));
      if (use) this.add(valueAt(properties, "Content"), id, use);
    } else this.search(resource);
  }

  private readHolder(resource: Resource, type: (typeof HOLDER_TYPES)[number]): void {
    const { id, properties } = resource;
    this.holders.declare(this.reading, id, stringAt(properties, "RoleName") ?? stringAt(properties, "UserName"));
    for (const policyArn of stringsAt(resource, "PermissionsBoundary"))
      this.reading.boundaries.push({ role: id, policyArn });
    this.add(valueAt(properties, "AssumeRolePolicyDocument"), `${id}/trust`, { kind: "trust" });
    everyItem(valueAt(properties, "Policies")).forEach((item, index) => {
      if (item.kind === "string" && !isOpaque(item)) {
        this.holders.attachByArn(this.reading, { role: id, policyArn: item });
        return;
      }
      // SAM also takes bare documents, and its own policy templates, whose statements we cannot see.
      const samTemplate =
        membersOf(item).length === 1 && !looksLikePolicy(item) ? membersOf(item)[0]?.key.written : undefined;
      const document =
        valueAt(item, "PolicyDocument") ?? (samTemplate ? unknownString(`\${${samTemplate}}`, item.span) : item);
      const name = `${id}/${stringAt(item, "PolicyName") ?? samTemplate ?? index + 1}`;
      this.holders.attach(id, this.add(document, name, { kind: "identity", sizeLimit: SIZE_LIMITS[type] }));
    });
  }

  private readStandalone(resource: Resource): void {
    const { id, type, properties } = resource;
    const owners = HOLDER_TYPES.flatMap((holderType) =>
      stringsAt(resource, ...HOLDER_PROPERTIES[holderType]).map((name) => ({ holderType, name })),
    );
    const use: Use =
      type === "AWS::IAM::ManagedPolicy"
        ? { kind: this.managedKind(id, owners.length > 0) }
        : { kind: "identity", sizeLimit: SIZE_LIMITS[owners.at(-1)?.holderType ?? "role"] };
    const policies = this.add(valueAt(properties, "PolicyDocument"), id, use);
    this.managed.set(id, policies);
    for (const { name } of owners) this.holders.attach(this.holderId(name), policies);
  }

  private holderId(name: StringNode): string {
    const isNamed = (resource: Resource): boolean =>
      /^AWS::IAM::(Role|User|Group)$/.test(resource.type) &&
      stringsAt(resource, "RoleName", "UserName", "GroupName").some(({ written }) => written === name.written);
    return this.resources.find(isNamed)?.id ?? referent(name);
  }

  private managedKind(id: string, hasOwners: boolean): "identity" | "boundary" {
    const isUsedAs = (...names: string[]): boolean =>
      this.resources.some((resource) =>
        stringsAt(resource, ...names)
          .map(referent)
          .includes(id),
      );
    if (hasOwners || isUsedAs("ManagedPolicyArns", "Policies")) return "identity";
    return isUsedAs("PermissionsBoundary") || kindFromFileName(this.file) === "boundary" ? "boundary" : "identity";
  }

  private attachManaged(resource: Resource): void {
    for (const policyArn of stringsAt(resource, "ManagedPolicyArns", "ManagedPolicies")) {
      const policies = this.managed.get(referent(policyArn));
      if (policies) this.holders.attach(resource.id, policies);
      else this.holders.attachByArn(this.reading, { role: resource.id, policyArn });
    }
    for (const reference of stringsAt(resource, "Policies").filter(isOpaque)) {
      this.holders.attach(resource.id, this.managed.get(referent(reference)) ?? []);
    }
  }

  /** Any resource may hold a policy, under a property whose name says so. */
  private search({ id, type, properties }: Resource): void {
    const use = carrierUse(type);
    const isCertain = (name: string): boolean => use !== undefined && /^(PolicyDocument|KeyPolicy)$/.test(name);
    for (const { node } of findDocuments(properties, "", isCertain)) this.add(node, id, use ?? otherUse(type));
    // A SAM API takes the statements of its resource policy without a document around them.
    const statements = valueAt(properties, "Auth", "ResourcePolicy", "CustomStatements");
    if (statements) this.add(documentAround(statements), id, { kind: "resource", sizeLimit: null });
  }
}

/** The Serverless Framework takes its role's statements without a document around them. */
function readProviderRole(reading: Reading, root: Node, syntax: Syntax): boolean {
  const written =
    valueAt(root, "provider", "iam", "role", "statements") ?? valueAt(root, "provider", "iamRoleStatements");
  const statements = written?.kind === "array" ? resolve(written) : undefined;
  if (!statements) return false;
  addDocument(reading, documentAround(statements), {
    syntax,
    name: "provider",
    kind: "identity",
    sizeLimit: SIZE_LIMITS.role,
  });
  return true;
}

/** Returns whether `root` is a template. The Serverless Framework keeps one under `resources`. */
export function readTemplate(reading: Reading, { root, format }: DataRoot): boolean {
  const resources = listResources(valueAt(root, "Resources") ?? valueAt(root, "resources", "Resources"));
  const syntax = { format, needsSub: true };
  new TemplateReader(reading, resources, syntax, root.span.source.path).read();
  return readProviderRole(reading, root, syntax) || resources.length > 0;
}
