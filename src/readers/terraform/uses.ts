// How a module's resources use its documents, which gives each its kind, its limit and its holders.
import { everyItem, optionsOf } from "../../policy/branches.js";
import type { Attachment } from "../../policy/model.js";
import { childrenOf, isOpaque, stringAt, type Node, type StringNode } from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import { looksLikePolicy, mentionsPolicy } from "../documents.js";
import { carrierUse, organizationsUse, otherUse, type Use } from "../resource-policies.js";
import { attributeOf, type Block, type Body } from "../syntax/hcl/ast.js";
import { instancesOf } from "./blocks.js";
import type { Module } from "./module.js";
import { documentOf, sourceText, TOP_LEVEL, type Document } from "./values.js";

export interface Usage {
  readonly document: Document;
  /** The resource that uses the document. */
  readonly address: string;
  readonly use: Use;
  readonly holders: readonly string[];
}

const HOLDER = /^aws_iam_(role|user|group)(_policy)?$/;
const ATTACHMENT = /^aws_iam_((role|user|group)_)?policy_attachments?(_exclusive)?$/;
const OWNER_ATTRIBUTES = ["role", "user", "group", "roles", "users", "groups", "role_name", "user_name", "group_name"];

function isPolicy({ tree }: Document): boolean {
  return optionsOf(tree).some((option) =>
    option.kind === "string" ? mentionsPolicy(option.written) : looksLikePolicy(option),
  );
}

function documentsWithin(node: Node): Document[] {
  const document = documentOf(node);
  return document ? [document].filter(isPolicy) : childrenOf(node).flatMap(documentsWithin);
}

function addressOf({ type, labels }: Block): string {
  return (type === "resource" ? labels : [type, ...labels]).join(".");
}

export class Uses {
  readonly usages: Usage[] = [];
  readonly attachments: Attachment[] = [];
  readonly roles: { address: string; name: string | undefined; boundaries: StringNode[] }[] = [];
  /** Who holds each `aws_iam_policy`, by its address. */
  private readonly managedHolders = new Map<string, string[]>();
  private readonly boundaries = new Set<string>();
  private readonly resources: readonly Block[];

  constructor(private readonly module: Module) {
    this.resources = module.blocks.filter((block) => block.type === "resource");
    for (const resource of this.resources) this.readAttachments(resource);
    for (const resource of this.resources) this.readResource(resource);
    for (const block of module.blocks.filter((block) => block.type === "module" || block.type === "output")) {
      this.search(block, addressOf(block), {});
    }
    for (const block of module.blocks.filter((block) => block.type === "locals")) {
      for (const { name } of block.attributes.filter(({ span }) => sourceText(span).includes("Statement"))) {
        const value = module.local(name)?.value;
        for (const document of value ? documentsWithin(value) : [])
          this.usages.push({ document, address: `local.${name}`, use: {}, holders: [] });
      }
    }
  }

  private value(body: Body, name: string, scope = TOP_LEVEL): Node | undefined {
    const attribute = attributeOf(body, name);
    return attribute && this.module.evaluator.evaluate(attribute.value, scope);
  }

  private strings(block: Block, ...names: string[]): StringNode[] {
    return names.flatMap((name) => everyItem(this.value(block, name))).filter((item) => item.kind === "string");
  }

  /** The address of the IAM resource that a value refers to, or else the value. */
  private referent({ written }: StringNode): string {
    const address = /^\$\{.*?((?:data\.)?aws_iam_(?:role|user|group|policy)\.[\w-]+)/.exec(written)?.[1];
    const isNamed = (resource: Block): boolean =>
      /^aws_iam_(role|user|group)$/.test(resource.labels[0] ?? "") &&
      this.strings(resource, "name").some((name) => name.written === written);
    return address ?? this.resources.filter(isNamed).map(addressOf)[0] ?? written;
  }

  private owners(resource: Block): string[] {
    return this.strings(resource, ...OWNER_ATTRIBUTES).map((owner) => this.referent(owner));
  }

  private readAttachments(resource: Block): void {
    const type = resource.labels[0] ?? "";
    for (const boundary of this.strings(resource, "permissions_boundary")) this.boundaries.add(this.referent(boundary));
    if (!ATTACHMENT.test(type) && type !== "aws_iam_role") return;
    const owners = type === "aws_iam_role" ? [addressOf(resource)] : this.owners(resource);
    for (const policyArn of this.attachedArns(resource)) {
      const policy = this.referent(policyArn);
      if (policy.startsWith("aws_iam_policy."))
        this.managedHolders.set(policy, [...(this.managedHolders.get(policy) ?? []), ...owners]);
      else this.attachments.push(...owners.map((role) => ({ role, policyArn })));
    }
  }

  /** One attachment with `for_each` commonly stands for several. */
  private attachedArns(resource: Block): StringNode[] {
    const arns = this.strings(resource, "policy_arn", "policy_arns", "managed_policy_arns");
    if (!arns.some(({ written }) => /^\$\{each\.(value|key)\}$/.test(written))) return arns;
    const collections = optionsOf(this.value(resource, "for_each"));
    return collections
      .flatMap(
        (collection) =>
          this.module.evaluator.turnsOf(collection)?.flatMap(([, value]) => optionsOf(value)) ?? [collection],
      )
      .filter((item) => item.kind === "string");
  }

  private readResource(resource: Block): void {
    const [type = "", address] = [resource.labels[0], addressOf(resource)];
    const [, holderType, isStandalone] = HOLDER.exec(type) ?? [];
    const add = (name: string, use: Use, holders: string[] = []): void =>
      this.add(this.value(resource, name), { address, use, holders });
    const carrier = carrierUse(type);
    if (holderType) {
      const use: Use = { kind: "identity", sizeLimit: SIZE_LIMITS[holderType as "role" | "user" | "group"] };
      if (isStandalone) add("policy", use, this.owners(resource));
      else
        this.roles.push({
          address,
          name: this.strings(resource, "name")[0]?.written,
          boundaries: this.strings(resource, "permissions_boundary").filter(({ written }) => written !== ""),
        });
      this.add(this.value(resource, "assume_role_policy"), {
        address: `${address}/trust`,
        use: { kind: "trust" },
        holders: [],
      });
      for (const { body, scope: inner } of instancesOf(resource, "inline_policy", TOP_LEVEL, this.module.evaluator)) {
        const name = `${address}/${stringAt(this.value(body, "name", inner)) ?? "inline"}`;
        this.add(this.value(body, "policy", inner), { address: name, use, holders: [address] });
      }
    } else if (type === "aws_iam_policy") {
      const holders = this.managedHolders.get(address) ?? [];
      add(
        "policy",
        holders.length > 0 ? { kind: "identity" } : this.boundaries.has(address) ? { kind: "boundary" } : {},
        holders,
      );
    } else if (type === "aws_ssoadmin_permission_set_inline_policy") {
      add("inline_policy", { kind: "identity", sizeLimit: SIZE_LIMITS.permissionSet });
    } else if (type === "aws_organizations_policy") {
      const use = organizationsUse(stringAt(this.value(resource, "type")));
      if (use) add("content", use);
    } else if (carrier) add("policy", carrier);
    // Other clouds have policies that look like IAM's.
    else if (type.includes("aws")) this.search(resource, address, otherUse(type));
  }

  /** For an attribute that must be a policy: what cannot be read counts as an unknown one. */
  private add(value: Node | undefined, usage: Omit<Usage, "document">): void {
    for (const tree of optionsOf(value).filter((option) => stringAt(option) !== "")) {
      const document = documentOf(tree) ?? { tree, syntax: { format: "json" } };
      if (documentOf(tree) || isOpaque(tree) || tree.kind === "string") this.usages.push({ ...usage, document });
    }
  }

  /** For any other block: only what is evidently a policy counts. */
  private search(body: Body, address: string, use: Use): void {
    for (const { name, span } of body.attributes) {
      const value = /polic|Statement/i.test(sourceText(span)) ? this.value(body, name) : undefined;
      for (const document of value ? documentsWithin(value) : [])
        this.usages.push({ document, address, use, holders: [] });
    }
    for (const block of body.blocks) this.search(block, address, use);
  }
}
