// Whatever other JSON or YAML wraps a policy, such as a list of them, a playbook or a Pulumi program, must not hide it.
import { computedFrom } from "../../policy/derive.js";
import { optionsOf } from "../../policy/branches.js";
import type { PolicyOrigin } from "../../policy/build.js";
import type { Policy } from "../../policy/model.js";
import { membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { memoizeWeakly } from "../../support/collections.js";
import { textAt } from "../../support/source.js";
import { resolveAlone } from "../cloudformation/intrinsics.js";
import { dataReader, type DataRoot } from "../data-file.js";
import { addDocument, findIn, isDocument, isUnderPolicyName, kindFromFileName, type Found } from "../documents.js";
import type { Collector } from "../reader.js";
import { documentAround, lowerCaseStatementsIn } from "../statements.js";
import { unknownString } from "../syntax/segments.js";

/** Tools have lists of their own called `statements`. */
function isIamDocument(node: Node): boolean {
  return (
    isDocument(node) &&
    (node.kind === "string" || valueAt(node, "Statement") !== undefined || stringAt(node, "Version") !== undefined)
  );
}

/** Alibaba's, Tencent's and Huawei's policies look like IAM's, but their versions are numbers. */
function isAnotherClouds(node: Node): boolean {
  const version =
    node.kind === "string" ? /"version"\s*:\s*"([^"]*)"/i.exec(node.written)?.[1] : stringAt(node, "Version");
  return /^\d(\.\d)?$/.test(version ?? "");
}

/** A list at the top of a file needs no name to say that it is one of policies. */
export function findWrapped(root: Node, isAnywhere = false): Found[] {
  return findIn(root, (node, path) => {
    const isNamed = isAnywhere || isUnderPolicyName(path) || (root.kind === "array" && path.length === 1);
    return (isNamed && optionsOf(node).some(isIamDocument)) || lowerCaseStatementsIn(node) !== undefined;
  });
}

const namesByOffset = memoizeWeakly((root: Node): Map<number, readonly string[]> => {
  const found = findIn(
    root,
    (node, path) => isUnderPolicyName(path.filter((step) => !/^\d+$/.test(step)).slice(-1)) && isDocument(node),
  );
  return new Map(found.map(({ node, path }) => [node.span.start, path]));
});

/** A document in JSON is known to fingerprints and baselines by its path, whatever a reader of its format calls it. */
export function wrappedNames(
  { root, format, name }: Pick<DataRoot, "root" | "format" | "name">,
  { span }: Node,
): string[] {
  const path = format === "json" ? namesByOffset(root).get(span.start) : undefined;
  return path ? [[name, ...path].join("/")] : [];
}

/** Pulumi has functions of its own, which are objects where a string belongs. */
function withoutCalls(node: Node): Node {
  if (node.kind === "array") return { ...node, items: node.items.map(withoutCalls) };
  if (node.kind !== "object") return node;
  const [only, ...more] = node.members;
  if (only && more.length === 0 && /^(fn::|Ref$)/i.test(only.key.written))
    return unknownString(`\${${only.key.written}}`, node.span, computedFrom("call", node));
  return { ...node, members: membersOf(node).map((member) => ({ ...member, value: withoutCalls(member.value) })) };
}

/** Adds a document, or statements under other names, that a search has found. */
export function addFound(
  into: Collector,
  { node, path, item }: Found,
  { format, name, kind }: DataRoot,
  known: Partial<PolicyOrigin> = {},
): Policy[] {
  if (isAnotherClouds(node)) {
    into.understood.push(node.span);
    return [];
  }
  const statements = lowerCaseStatementsIn(node);
  const isCloudFormation = /Fn::|"Ref"|\bRef:|![A-Z]/.test(textAt(node.span));
  const document = statements ? documentAround(statements) : isCloudFormation ? resolveAlone(node) : node;
  return addDocument(into, document && withoutCalls(document), {
    name: [name, ...path].join("/"),
    kind,
    fallbackKind: kindFromFileName(path.findLast((step) => /polic|boundar|scp/i.test(step)) ?? ""),
    sizeLimit: null,
    ...known,
    listing: { ...known.listing, item },
    syntax: { format, ...known.syntax, form: statements && "arguments" },
  });
}

function readWrapped(into: Collector, data: DataRoot): boolean {
  for (const found of findWrapped(data.root)) addFound(into, found, data);
  return true;
}

const MARKS = { json: /./s, yaml: /\b(Statement|effect|actions)["']?\s*:/i };

export const wrappedReader = dataReader("JSON or YAML that wraps policies", MARKS, readWrapped);
