// Reads the output of `terraform show -json`, for a plan or a state. Only resources that will exist after apply are read.
import { soleResource, withoutKeys } from "../../deployment/resources.js";
import { ALWAYS } from "../../policy/presence.js";
import { isNull, itemsOf, listNode, mapTree, membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { collect, groupBy, uniqueBy } from "../../support/collections.js";
import type { DataRoot } from "../data-file.js";
import { findDocuments } from "../documents.js";
import type { Collector } from "../reader.js";
import { carrierUse, otherUse } from "../resource-policies.js";
import { documentAround, statementFrom } from "../statements.js";
import { unknownString } from "../syntax/segments.js";
import { wrappedNames } from "../wrapped/index.js";
import { Documents, usageOf } from "./documents.js";
import { IamResources } from "./iam.js";
import { isPermission, readPermission } from "./permissions.js";
import { withPolicyVariables } from "./policy-document.js";
import { argumentsAt, type Arguments, type TerraformResource } from "./blocks.js";
import type { Document, Value } from "./values.js";

/** One resource in a plan. `values` holds its arguments as they will be after apply. */
interface PlannedResource {
  readonly node: Node;
  readonly address: string;
  readonly values: Node | undefined;
}

function entryOf(node: Node): PlannedResource {
  return {
    node,
    address: stringAt(node, "address") ?? "",
    values: valueAt(node, "values") ?? valueAt(node, "change", "after"),
  };
}

function entriesIn(module: Node | undefined): PlannedResource[] {
  return [
    ...itemsOf(valueAt(module, "resources")).map(entryOf),
    ...itemsOf(valueAt(module, "child_modules")).flatMap(entriesIn),
  ];
}

/** The `expressions` of each resource in the plan's `configuration`, by address without instance keys. */
function expressionsIn(module: Node | undefined, prefix = ""): [string, Node | undefined][] {
  return [
    ...itemsOf(valueAt(module, "resources")).map((each): [string, Node | undefined] => [
      prefix + (stringAt(each, "address") ?? ""),
      valueAt(each, "expressions"),
    ]),
    ...membersOf(valueAt(module, "module_calls")).flatMap(({ key, value }) =>
      expressionsIn(valueAt(value, "module"), `${prefix}module.${key.written}.`),
    ),
  ];
}

function argumentsOf(values: Node | undefined): Arguments {
  return {
    presence: ALWAYS,
    value: (name) => (isNull(valueAt(values, name)) ? undefined : valueAt(values, name)),
    nested: (type) =>
      itemsOf(valueAt(values, type))
        .filter(({ kind }) => kind === "object")
        .map(argumentsOf),
  };
}

/** Puts an unknown in `value` wherever `flags`, the plan's `after_unknown`, is true. The plan has null or nothing there. */
function withUnknowns(value: Node | undefined, flags: Node | undefined, path: string): Node | undefined {
  if (flags?.kind === "literal" && flags.value === true) return unknownString(`\${${path}}`, value?.span ?? flags.span);
  if (value?.kind === "array")
    return {
      ...value,
      items: value.items.map((item, index) => withUnknowns(item, itemsOf(flags)[index], `${path}[${index}]`) ?? item),
    };
  if (value?.kind !== "object") return value;
  const members = collect(
    uniqueBy([...value.members, ...membersOf(flags)], ({ key }) => key.written),
    ({ key }) => {
      const own = withUnknowns(valueAt(value, key.written), valueAt(flags, key.written), `${path}.${key.written}`);
      return own && { key, value: own };
    },
  );
  return { ...value, members };
}

function deferredDocument({ node, address, values }: PlannedResource): Document {
  const all = withUnknowns(values, valueAt(node, "change", "after_unknown"), address);
  const itemsIn = (name: string): Node[] => itemsOf(valueAt(all, name)).filter((each) => !isNull(each));
  const merged = ["source_policy_documents", "override_policy_documents"].flatMap(itemsIn);
  const statements = [
    ...itemsIn("statement").map(statementFrom),
    ...merged.map(({ span }) => unknownString(`\${(a document that ${address} merges)}`, span)),
  ];
  const tree = mapTree(documentAround(listNode(statements, values?.span ?? node.span)), withPolicyVariables);
  return { tree, syntax: { format: "json" }, address: { name: address, alias: address } };
}

class Plan {
  readonly entries: readonly PlannedResource[];
  /** The `aws_iam_policy_document` data sources that Terraform reads only at apply, by address. */
  readonly deferred: ReadonlyMap<string, Document>;
  private readonly changes: ReadonlyMap<string, PlannedResource>;
  private readonly expressions: ReadonlyMap<string, Node | undefined>;
  private readonly byAddress: ReadonlyMap<string, PlannedResource>;
  /** The `keyOf` of each policy that is a separate resource, such as an `aws_iam_role_policy` or `aws_s3_bucket_policy`. */
  private readonly standalone: ReadonlySet<string>;

  constructor(root: Node) {
    const changes = itemsOf(valueAt(root, "resource_changes")).map(entryOf);
    const planned = valueAt(root, "planned_values") ?? valueAt(root, "values");
    this.entries = (planned ? entriesIn(valueAt(planned, "root_module")) : changes).filter(
      ({ node, values }) =>
        stringAt(node, "mode") !== "data" && !isNull(values) && stringAt(node, "type")?.includes("aws"),
    );
    const documents = changes.filter(({ node }) => stringAt(node, "type") === "aws_iam_policy_document");
    this.deferred = new Map(documents.map((each) => [each.address, deferredDocument(each)]));
    this.changes = new Map(changes.map((each) => [each.address, each]));
    this.byAddress = new Map(this.entries.map((each) => [each.address, each]));
    this.expressions = new Map(expressionsIn(valueAt(root, "configuration", "root_module")));
    const own = this.entries.filter(({ node }) => stringAt(node, "type")?.endsWith("_policy"));
    this.standalone = new Set(collect(own, (entry) => this.keyOf(stringAt(entry.values, "role"), entry.values)));
  }

  resourceOf(entry: PlannedResource): TerraformResource {
    const { node, address, values } = entry;
    const [type, known] = [stringAt(node, "type") ?? "", argumentsOf(values)];
    const expressions = this.expressions.get(withoutKeys(address));
    return {
      presence: ALWAYS,
      name: address,
      alias: address,
      type,
      span: node.span,
      // The provider copies separately attached policies into the role, bucket or key. Skip the copies, to lint each once.
      nested: (name) =>
        itemsOf(valueAt(values, name))
          .filter(
            (item) => item.kind === "object" && !this.standalone.has(this.keyOf(stringAt(values, "name"), item) ?? ""),
          )
          .map(argumentsOf),
      value: (name) => {
        const mayBeCopy =
          name === "managed_policy_arns" || (name === "policy" && carrierUse(type) && !type.endsWith("_policy"));
        const isCopy = expressions
          ? !valueAt(expressions, name)
          : this.standalone.has(this.keyOf(undefined, values) ?? "");
        return mayBeCopy && isCopy
          ? undefined
          : (known.value(name) ?? this.unknownOf(entry, name, valueAt(expressions, name)));
      },
    };
  }

  /** Matches a policy resource to the plan's copy of it in a role or bucket: `ROLE/POLICY_NAME`, or with no role the JSON text. */
  private keyOf(role: string | undefined, values: Node | undefined): string | undefined {
    return role === undefined
      ? stringAt(values, "policy")?.replace(/\s/g, "")
      : `${role}/${stringAt(values, "name") ?? ""}`;
  }

  /** The value of an argument that is "known after apply": an unknown, linked to whatever its `expression` refers to. */
  private unknownOf(
    { address: own, node }: PlannedResource,
    name: string,
    expression: Node | undefined,
  ): Value | undefined {
    const flag = valueAt(this.changes.get(own)?.node, "change", "after_unknown", name);
    if (flag?.kind !== "literal" || flag.value !== true) return undefined;
    // Without an expression, the provider may be what computes the value. It computes none of a permission's limits.
    const isGiven = name === "policy" || name === "assume_role_policy" || isPermission(stringAt(node, "type") ?? "");
    if (!expression && !isGiven) return undefined;
    const module = own.slice(0, Math.max(0, own.lastIndexOf(`${stringAt(node, "type") ?? ""}.`)));
    const key = own.slice(own.lastIndexOf(stringAt(node, "name") ?? "") + (stringAt(node, "name") ?? "").length);
    const references = itemsOf(valueAt(expression, "references")).flatMap((reference) => {
      const address = module + (stringAt(reference) ?? "");
      return [address, address + key];
    });
    const targets = references.filter((each) => this.byAddress.has(each));
    const [document] = collect(references, (each) => this.deferred.get(each));
    const unknown = (address?: string): Node =>
      unknownString(`\${${address ?? `${own}.${name}`}}`, node.span, {
        refersTo: address === undefined ? undefined : { address, type: undefined, attribute: undefined },
      });
    if (/(policy|content)$/.test(name)) return { ...unknown(), document };
    return targets.length === 0 ? unknown() : listNode([...new Set(targets)].map(unknown), node.span);
  }
}

/** Reads `data` and returns true if it is a Terraform plan or state. Otherwise returns false. */
export function readPlan(into: Collector, data: DataRoot): boolean {
  const { root } = data;
  const planned = valueAt(root, "planned_values") ?? valueAt(root, "resource_changes");
  if (!planned && !valueAt(root, "values", "root_module")) return false;
  into.understood.push(root.span);
  const plan = new Plan(root);
  // A plan repeats each document under several JSON paths. A baseline may use any of them as its name, so all become aliases.
  const copies = groupBy(findDocuments(root), ({ node }) => stringAt(node));
  const aliasesOf = (tree: Node): string[] =>
    [tree, ...(copies.get(stringAt(tree)) ?? []).map(({ node }) => node)].flatMap((node) => wrappedNames(data, node));
  const documents = new Documents(into, { isOwn: () => true, aliasesOf, generated: "a plan" });
  const iam = new IamResources(into.deployment, documents);
  const permissions: TerraformResource[] = [];
  for (const entry of plan.entries) {
    const resource = plan.resourceOf(entry);
    const { name, alias, type, span } = resource;
    if (isPermission(type)) permissions.push(resource);
    const refersTo = { address: resource.name, type: undefined, attribute: undefined };
    const arn = (): Node => resource.value("arn") ?? unknownString(`\${${resource.name}}`, resource.span, { refersTo });
    into.deployment.addResource(
      soleResource({ name, alias, type, span, presence: ALWAYS, arn }, (steps) => argumentsAt(resource, steps)),
    );
    if (iam.read(resource)) continue;
    for (const { node } of findDocuments(entry.values))
      documents.addValue(node, { ...usageOf(resource), use: () => otherUse(resource.type) });
  }
  for (const resource of permissions) readPermission(into, resource);
  for (const [name, document] of plan.deferred)
    documents.add(document, { name, alias: name, span: document.tree.span, presence: ALWAYS, isFallback: true });
  documents.finish();
  return true;
}
