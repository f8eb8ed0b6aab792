// The reader of last resort: finds policies inside any other JSON or YAML, such as a playbook or a Pulumi program.
import { computedFrom } from "../../policy/derive.js";
import { optionsOf } from "../../policy/branches.js";
import type { PolicyOrigin } from "../../policy/build.js";
import type { Policy } from "../../policy/model.js";
import { membersOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { memoizeWeakly } from "../../support/collections.js";
import { textAt } from "../../support/source.js";
import { resolveAlone } from "../cloudformation/alone.js";
import { dataReader, type DataRoot } from "../data-file.js";
import {
  addDocument,
  findPoliciesIn,
  isDocument,
  isUnderPolicyName,
  kindFromFileName,
  type Found,
} from "../documents.js";
import type { Collector } from "../reader.js";
import { documentAround, lowerCaseStatementsIn } from "../statements.js";
import { unknownString } from "../syntax/segments.js";

/** Stricter than `isDocument`: an object needs `Statement` or `Version`, since other tools have their own `statements`. */
function isIamDocument(node: Node): boolean {
  return (
    isDocument(node) &&
    (node.kind === "string" || valueAt(node, "Statement") !== undefined || stringAt(node, "Version") !== undefined)
  );
}

/** Whether the policy is Alibaba's, Tencent's or Huawei's. Those look like IAM's, but have a version such as `1` or `2.0`. */
function isAnotherClouds(node: Node): boolean {
  const version =
    node.kind === "string" ? /"version"\s*:\s*"([^"]*)"/i.exec(node.written)?.[1] : stringAt(node, "Version");
  return /^\d(\.\d)?$/.test(version ?? "");
}

/** Matches the keys under which a CloudTrail event records a call. A policy there is history or a test's data, and is not deployed. */
const RECORDED_CALL = /^(requestParameters|responseElements)$/;

/**
 * Finds documents and statement lists. A document counts only under a key like `policy`, as an item of a top-level array,
 * or anywhere if `isAnywhere` is true.
 */
export function findWrapped(root: Node, isAnywhere = false): Found[] {
  return findPoliciesIn(root, (node, path) => {
    if (path.some((step) => RECORDED_CALL.test(step))) return false;
    const isNamed = isAnywhere || isUnderPolicyName(path) || (root.kind === "array" && path.length === 1);
    return (isNamed && optionsOf(node).some(isIamDocument)) || lowerCaseStatementsIn(node) !== undefined;
  });
}

const namesByOffset = memoizeWeakly((root: Node): Map<number, readonly string[]> => {
  const found = findPoliciesIn(
    root,
    (node, path) => isUnderPolicyName(path.filter((step) => !/^\d+$/.test(step)).slice(-1)) && isDocument(node),
  );
  return new Map(found.map(({ node, path }) => [node.span.start, path]));
});

/** The name that fingerprints and baselines use for a policy inside a JSON file: the file's name, then the keys leading to it. */
export function wrappedNames(
  { root, format, name }: Pick<DataRoot, "root" | "format" | "name">,
  { span }: Node,
): string[] {
  const path = format === "json" ? namesByOffset(root).get(span.start) : undefined;
  return path ? [[name, ...path].join("/")] : [];
}

/** Replaces each call of a Pulumi function, such as `{ "fn::join": ... }`, with an unknown. */
function withoutCalls(node: Node): Node {
  if (node.kind === "array") return { ...node, items: node.items.map(withoutCalls) };
  if (node.kind !== "object") return node;
  const [only, ...more] = node.members;
  if (only && more.length === 0 && /^(fn::|Ref$)/i.test(only.key.written))
    return unknownString(`\${${only.key.written}}`, node.span, computedFrom("call", node));
  return { ...node, members: membersOf(node).map((member) => ({ ...member, value: withoutCalls(member.value) })) };
}

/** Adds the policies for a document, or a list of lower-case statements, that `findWrapped` has found. */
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

const SIGNATURE = { json: /./s, yaml: /\b(Statement|effect|actions)["']?\s*:/i };

export const wrappedReader = dataReader("JSON or YAML that wraps policies", SIGNATURE, readWrapped);
