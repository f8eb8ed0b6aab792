// Reads the policies in Kubernetes manifests: OpenShift's, Crossplane's, ACK's, and any other that contains a document.
import type { Named } from "../../deployment/builder.js";
import type { HolderType } from "../../deployment/model.js";
import { everyString } from "../../policy/branches.js";
import type { Policy, Value } from "../../policy/model.js";
import { itemsOf, stringAt, valueAt, type Node, type StringNode } from "../../policy/tree.js";
import { SIZE_LIMITS } from "../../reference/limits.js";
import { dataReader, type DataRoot } from "../data-file.js";
import { addDocument, findIn, isDocument } from "../documents.js";
import type { Collector } from "../reader.js";
import { carrierUse, organizationsUse, otherUse, type Use } from "../resource-policies.js";
import { documentAround, statementFrom } from "../statements.js";
import { concatenate, fixedSegment, segmentsOf, splitSegment, stretchesOf, unknownString } from "../syntax/segments.js";
import { addFound, findWrapped, wrappedNames } from "../wrapped/index.js";

interface Manifest {
  readonly node: Node;
  readonly kind: string;
  /** The manifest's kind and `metadata.name`, such as `Role/builder`. */
  readonly name: string;
}

const IAM_GROUP = /^iam\.(aws|services)\./;

/** The kind and size limit of a policy that is found in `field` of a manifest. */
function useOf({ node, kind }: Pick<Manifest, "node" | "kind">, field: string): Use {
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

/** The values of `fields` in `spec`. For `role`, also includes a reference to each manifest that `roleRef` or `roleRefs` names. */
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
  const ofKind = (wanted: Policy["kind"]): Policy[] => policies.filter((policy) => policy.kind === wanted);
  for (const holder of isHolder ? [name] : [...named("role", "Role"), ...users, ...groups]) {
    deployment.trust(holder, ofKind("trust"));
    deployment.attach(holder, ofKind("identity"));
    for (const arn of valuesOf(spec, ["policyArn", "managedPolicyArns", "policies"], "Policy"))
      deployment.attach(holder, arn);
    for (const arn of valuesOf(spec, ["permissionsBoundary"], "Policy")) deployment.bound(holder, arn);
  }
}

/** Reads the documents in one manifest. `replaced` lists the fields that a patch always overwrites, and so never deploys. */
function readManifest(into: Collector, manifest: Manifest, data: DataRoot, replaced: readonly string[] = []): void {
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

/** Fills in a patch's Go format string. Each verb, such as `%s` or `%[2]s`, becomes an unknown named after its source field. */
function formatted(format: StringNode, patch: Node): Node {
  const variables = valueAt(patch, "combine", "variables");
  const fields = (variables ? itemsOf(variables) : [patch]).map((each) => stringAt(each, "fromFieldPath"));
  let next = 0;
  const items = segmentsOf(format).flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, /%(%|(\[\d+\])?[sdvq])/g), (verb, place) => {
      if (verb === "%%") return fixedSegment("%", place);
      next = Number(/\d+/.exec(verb)?.[0] ?? next + 1);
      return unknownString(`\${${fields[next - 1] ?? verb}}`, place);
    }),
  );
  return concatenate(items, format.span);
}

/** Reads a Crossplane Composition, whose documents are in each resource's `base`, or in format strings that patch it. */
function readComposition(into: Collector, { node, name: own }: Manifest, data: DataRoot): void {
  const isPatched = (each: Node): boolean => (valueAt(each, "base") ?? valueAt(each, "patches")) !== undefined;
  findIn(node, isPatched).forEach(({ node: resource }, index) => {
    const base = valueAt(resource, "base") ?? resource;
    const name = `${own}/${stringAt(resource, "name") ?? index + 1}`;
    const manifest = { node: base, kind: stringAt(base, "kind") ?? "", name };
    const patches = itemsOf(valueAt(resource, "patches"));
    const required = patches.filter((patch) => stringAt(patch, "policy", "fromFieldPath") === "Required");
    const replaced = required.flatMap((patch) => stringAt(patch, "toFieldPath") ?? []);
    if (base !== resource) readManifest(into, manifest, data, replaced);
    for (const patch of patches) {
      const field = stringAt(patch, "toFieldPath") ?? "";
      for (const { node: text, path } of findIn(patch, isDocument)) {
        const use = useOf(manifest, field);
        const document = text.kind === "string" && path.at(-1) === "fmt" ? formatted(text, patch) : text;
        // `form` stops `fix` from copying a statement that has a `%s`: the patch supplies exactly one value for each `%s`.
        const syntax = { format: data.format, form: "format-string" } as const;
        addDocument(into, document, { ...use, name: use.kind === "trust" ? `${name}/trust` : name, syntax });
      }
    }
  });
}

/** Reads an OpenShift CredentialsRequest, from which the Cloud Credential Operator makes a user or role with one policy. */
function readCredentialsRequest(into: Collector, { node, name }: Manifest, { format }: DataRoot): void {
  const spec = valueAt(node, "spec", "providerSpec");
  const entries = valueAt(spec, "statementEntries");
  if (/^(?!AWS)\w+ProviderSpec$/.test(stringAt(spec, "kind") ?? "")) into.understood.push(node.span);
  else if (entries?.kind === "array") {
    const document = documentAround({ ...entries, items: entries.items.map(statementFrom) });
    const syntax = { format, form: "credentials-request" } as const;
    into.deployment.declare({ name, type: "role", span: node.span });
    // No size limit is checked, because the limit depends on the mode that the operator runs in.
    into.deployment.attach(name, addDocument(into, document, { name, kind: "identity", syntax, sizeLimit: null }));
  }
}

/** The API groups of schemas and admission rules. Any policy text in them is a pattern, and is never deployed. */
const DESCRIBES_OTHERS = /^(apiextensions\.k8s\.io|[\w.]*(kyverno\.io|gatekeeper\.sh))\//;

function isManifest(node: Node): boolean {
  return stringAt(node, "apiVersion") !== undefined && stringAt(node, "kind") !== undefined;
}

/** The manifests inside a `List`, an OpenShift template or a sync set. Any other manifest is returned by itself. */
function manifestsIn(node: Node): Manifest[] {
  const inner = [valueAt(node, "items"), valueAt(node, "objects"), valueAt(node, "spec", "resources")];
  const held = inner.flatMap((list) => (list?.kind === "array" ? list.items.filter(isManifest) : []));
  if (held.length > 0) return held.flatMap(manifestsIn);
  const kind = stringAt(node, "kind") ?? "";
  return [{ node, kind, name: `${kind}/${stringAt(node, "metadata", "name") ?? ""}` }];
}

function readManifests(into: Collector, data: DataRoot): boolean {
  if (!isManifest(data.root)) return false;
  for (const manifest of manifestsIn(data.root)) {
    if (DESCRIBES_OTHERS.test(stringAt(manifest.node, "apiVersion") ?? "")) into.understood.push(manifest.node.span);
    else if (manifest.kind === "CredentialsRequest") readCredentialsRequest(into, manifest, data);
    else if (manifest.kind === "Composition") readComposition(into, manifest, data);
    else readManifest(into, manifest, data);
  }
  return true;
}

/** A YAML file of manifests may be large, so it is parsed only if it mentions statements or an IAM API group. */
const SIGNATURE = { json: /"apiVersion"/, yaml: /Statement|statementEntries|\biam\.(aws|services)\./ };

export const kubernetesReader = dataReader("Kubernetes", SIGNATURE, readManifests);
