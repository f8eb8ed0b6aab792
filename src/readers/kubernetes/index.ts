// Reads the policies in Kubernetes manifests: OpenShift's, Crossplane's, ACK's, and any other that contains a document.
import { itemsOf, stringAt, valueAt, type ArrayNode, type Node } from "../../policy/tree.js";
import { dataReader, type DataRoot } from "../data-file.js";
import { addDocument } from "../documents.js";
import type { Collector } from "../reader.js";
import { documentAround, statementFrom } from "../statements.js";
import { readComposition } from "./composition.js";
import { readManifest, type Manifest } from "./manifest.js";


/** Reads an OpenShift CredentialsRequest, from which the Cloud Credential Operator makes a user or role with one policy. */
function readCredentialsRequest(into: Collector, { node, name }: Manifest, { format }: DataRoot): void {
  const spec = valueAt(node, "spec", "providerSpec");
  const entries = valueAt(spec, "statementEntries");
  if (/^(?!AWS)\w+ProviderSpec$/.test(stringAt(spec, "kind") ?? "")) into.understood.push(node.span);
  else if (entries?.kind === "array") readEntries(into, node, name, entries, format);
}

function readEntries(into: Collector, node: Node, name: string, entries: ArrayNode, format: DataRoot["format"]): void {
  const document = documentAround({ ...entries, items: itemsOf(entries).map(statementFrom) });
  const syntax = { format, form: "credentials-request" } as const;
  into.deployment.declare({ name, type: "role", span: node.span });
  // No size limit is checked, because the limit depends on the mode that the operator runs in.
  into.deployment.attach(name, addDocument(into, document, { name, kind: "identity", syntax, sizeLimit: null }));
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
const MARKS = { json: /"apiVersion"/, yaml: /Statement|statementEntries|\biam\.(aws|services)\./ };

export const kubernetesReader = dataReader("Kubernetes", MARKS, readManifests);
