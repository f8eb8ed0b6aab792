import type { Named } from "../../deployment/builder.js";
import type { HolderType } from "../../deployment/model.js";
import { everyString } from "../../policy/branches.js";
import type { Policy, Value } from "../../policy/model.js";
import { itemsOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import type { DataRoot } from "../data-file.js";
import type { Collector } from "../reader.js";
import { carrierUse, organizationsUse, otherUse, type Use } from "../resource-policies.js";
import { unknownString } from "../syntax/segments.js";
import { addFound, findWrapped, wrappedNames } from "../wrapped/index.js";

export interface Manifest {
  readonly node: Node;
  readonly kind: string;
  /** The manifest's kind and `metadata.name`, such as `Role/builder`. */
  readonly name: string;
}

const IAM_GROUP = /^iam\.(aws|services)\./;

/** The kind and size limit of a policy that is found in `field` of a manifest. */
export function useOf({ node, kind }: Pick<Manifest, "node" | "kind">, field: string): Use {
  const [service = ""] = (stringAt(node, "apiVersion") ?? "").split(".");
  if (/assumeRole/i.test(field)) return { kind: "trust" };
  if (service === "organizations") return organizationsUse(stringAt(node, "spec", "forProvider", "type")) ?? {};
  if (service !== "iam") {
    const snake = kind.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
    return carrierUse(`aws_${service}_${snake}`) ?? otherUse(service);
  }
  const holder = holderTypeIn(kind);
  if (holder) return { kind: "identity", sizeLimit: SIZE_LIMITS[holder] };
  return kind === "Policy" ? { sizeLimit: SIZE_LIMITS.managed } : {};
}

function holderTypeIn(kind: string): Exclude<HolderType, "permission-set"> | undefined {
  return (["role", "user", "group"] as const).find((type) => kind.toLowerCase().startsWith(type));
}

/** The values of fields such as `role`, plus a reference to each manifest of `kind` that `roleRef` or `roleRefs` names. */
function valuesOf(spec: Node | undefined, fields: readonly string[], kind: string): Value[] {
  return fields.flatMap((field) => {
    const references = [`${field}Ref`, `${field.replace(/ies$/, "y").replace(/s$/, "")}Refs`]
      .flatMap((name) => itemsOf(valueAt(spec, name)))
      .flatMap((item) => everyString(valueAt(valueAt(item, "from") ?? item, "name")))
      .map(({ written, span }) => {
        const address = `${kind}/${written}`;
        return unknownString(`\${${address}}`, span, { refersTo: { address, type: undefined, attribute: undefined } });
      });
    return [...everyString(valueAt(spec, field)), ...references];
  });
}

/** Records the holder, attachments and memberships that a Crossplane or ACK IAM manifest declares. */
function link({ deployment }: Collector, { node, kind, name }: Manifest, policies: readonly Policy[]): void {
  const spec = valueAt(node, "spec", "forProvider") ?? valueAt(node, "spec");
  const external = valueAt(node, "metadata", "annotations", "crossplane.io/external-name");
  const [deployedName] = everyString(valueAt(spec, "name") ?? external ?? valueAt(node, "metadata", "name"));
  const named = (type: HolderType, noun: string): Named[] =>
    valuesOf(spec, [type, `${type}Name`, `${type}s`], noun).map((value) => ({ type, value }));
  const type = holderTypeIn(kind);
  const isHolder = kind.toLowerCase() === type;
  if (kind === "Policy") {
    deployment.declareManaged(name, deployedName?.written);
    deployment.provide(name, policies);
  } else if (isHolder)
    deployment.declare({ name, type, span: node.span, deployedName, path: everyString(valueAt(spec, "path"))[0] });
  const [users, groups] = [named("user", "User"), named("group", "Group")];
  if (kind.endsWith("Membership")) for (const user of users) for (const group of groups) deployment.join(user, group);
  for (const holder of isHolder ? [name] : [...named("role", "Role"), ...users, ...groups]) {
    deployment.trust(
      holder,
      policies.filter((policy) => policy.kind === "trust"),
    );
    deployment.attach(
      holder,
      policies.filter((policy) => policy.kind === "identity"),
    );
    for (const arn of valuesOf(spec, ["policyArn", "managedPolicyArns", "policies"], "Policy"))
      deployment.attach(holder, arn);
    for (const arn of valuesOf(spec, ["permissionsBoundary"], "Policy")) deployment.bound(holder, arn);
  }
}

/** Reads the documents in one manifest. `replaced` lists the fields that a patch always overwrites, and so never deploys. */
export function readManifest(
  into: Collector,
  manifest: Manifest,
  data: DataRoot,
  replaced: readonly string[] = [],
): void {
  const { node, name } = manifest;
  // Any policy under `status` or `metadata` is only a copy of the one in `spec`.
  const copies = [valueAt(node, "status"), valueAt(node, "metadata")].flatMap((each) => each?.span ?? []);
  into.understood.push(...copies);
  const found = findWrapped(node, true).filter(({ path }) => path[0] !== "status" && path[0] !== "metadata");
  const policies = found.flatMap((each) => {
    if (replaced.includes(each.path.join("."))) {
      into.undeployed.push(each.node.span);
      return [];
    }
    const path = each.path.filter((step) => step !== "spec" && step !== "forProvider");
    const use = useOf(manifest, path.join("/"));
    const amongOthers = [name, ...path].join("/");
    const isTrust = use.kind === "trust";
    return addFound(into, each, data, {
      sizeLimit: undefined,
      fallbackKind: undefined,
      ...use,
      name: isTrust ? `${name}/trust` : found.length > 1 ? amongOthers : name,
      listing: isTrust ? undefined : { names: [name, amongOthers] },
      aliases: wrappedNames(data, each.node),
    });
  });
  if (IAM_GROUP.test(stringAt(node, "apiVersion") ?? "")) link(into, manifest, policies);
}
