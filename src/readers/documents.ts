// Recognises policy documents in a tree, and turns them into policies. Every reader uses these functions.
import { derivationOf } from "../policy/derive.js";
import path from "node:path";
import { branchesOf, everyItem, optionsOf } from "../policy/branches.js";
import { buildPolicy, type PolicyOrigin } from "../policy/build.js";
import type { Policy, PolicyKind } from "../policy/model.js";
import { isOpaque, itemsOf, memberOf, membersOf, onlyWhen, stringAt, valueAt, type Node } from "../policy/tree.js";
import { collect } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { firstCharacterOf } from "../support/source.js";
import { checkDocumentLength, LIMITS, pastLimit } from "./budget.js";
import type { Collector } from "./reader.js";
import { isUrlEncoded, parseEmbedded, urlDecoded } from "./syntax/embedded-json.js";
import { attempt, SyntaxFault } from "./syntax/fault.js";
import { isPolicyFree } from "./syntax/json.js";
import { segmentsOf } from "./syntax/segments.js";

function hasKey(node: Node | undefined, pattern: RegExp): boolean {
  return membersOf(node).some(({ key }) => pattern.test(key.written));
}

function isStatement(node: Node): boolean {
  return hasKey(node, /^effect$/i) && hasKey(node, /^(not)?(action|resource|principal)s?$/i);
}

/** Whether the statement is from a CloudFormation stack policy, which looks like IAM's but has `Update:` actions. */
function isStackStatement(node: Node): boolean {
  return itemsOf(valueAt(node, "Action") ?? valueAt(node, "NotAction")).some(
    (action) => action.kind === "string" && action.written.startsWith("Update:"),
  );
}

/** Whether a node is evidently meant as an IAM policy, however broken. A `Statement` key is not enough: WAF rules have one. */
export function looksLikePolicy(node: Node | undefined): boolean {
  const statements = collect(membersOf(node), ({ key, value }) =>
    /^statements?$/i.test(key.written) ? everyItem(value) : undefined,
  );
  if (statements.length > 0 && statements.every(isStackStatement)) return false;
  if (/^20(12|08)-10-17$/.test(stringAt(node, "Version") ?? "") || statements.some(isStatement)) return true;
  return (
    memberOf(node, "Statement") !== undefined &&
    membersOf(node).every(({ key }) => /^(version|id|statement)$/i.test(key.written))
  );
}

/** Whether the node is a statement, or a list of statements, without a policy document around it. */
export function looksLikeStatements(node: Node): boolean {
  return itemsOf(node).some((item) => isStatement(item) && /^(Allow|Deny)$/.test(stringAt(item, "Effect") ?? ""));
}

/** Whether raw text seems to contain a policy. For text that does not parse, or has not been parsed yet. */
export function mentionsPolicy(text: string): boolean {
  return /\bStatement\\?["'“”‘’]?\s*:/.test(text) && /\bEffect\b|20(12|08)-10-17/.test(text);
}

/** Whether the node is a policy document, either as an object or as a string of JSON. */
export function isDocument(node: Node): boolean {
  return node.kind === "string"
    ? node.written.trimStart().startsWith("{") && mentionsPolicy(node.written)
    : looksLikePolicy(node);
}

export interface Found {
  readonly node: Node;
  readonly path: readonly string[];
  /** The `name` of each list item on `path`: `app/logs` for policy "logs" in role "app". Insertions do not change it. */
  readonly item?: string;
}

function within(item: Node, found: Found): Found {
  const name = membersOf(item).find(({ key }) => /^((role|user|group|policy)_?)?name$/i.test(key.written))?.value;
  return name?.kind === "string" ? { ...found, item: [name.written, found.item].filter(Boolean).join("/") } : found;
}

type Wanted = (node: Node, path: readonly string[]) => boolean;

/** The outermost values in a tree that `isWanted` accepts, each with the keys and list positions (from 1) that lead to it. */
export function findIn(root: Node | undefined, isWanted: Wanted, isSkipped?: (node: Node) => boolean): Found[] {
  const search = (node: Node, path: readonly string[]): Found[] => {
    if (isSkipped?.(node)) return [];
    if (isWanted(node, path)) return [{ node, path }];
    return collect(optionsOf(node), (option) =>
      option.kind === "array"
        ? collect(option.items, (item, index) =>
            search(item, [...path, String(index + 1)]).map((found) => within(item, found)),
          )
        : collect(membersOf(option), ({ key, value }) => search(value, [...path, key.written])),
    );
  };
  return root ? search(root, []) : [];
}

/** Like `findIn`, where `isWanted` accepts only documents and lists of statements. It skips most of a large file. */
export function findPoliciesIn(root: Node | undefined, isWanted: Wanted): Found[] {
  return findIn(root, isWanted, isPolicyFree);
}

/** Whether a path's keys suggest a policy, as `policy`, `policies/1/text` and `policy/document` do. */
export function isUnderPolicyName(path: readonly string[]): boolean {
  const name = path.findLast((step) => !/^(\d+|fn::toJSON|document|json)$/i.test(step));
  return /polic/i.test(name ?? "") || path.some((step) => /policies$/i.test(step));
}

/** Finds the documents under keys that suggest a policy. Any value is taken as a document if `isCertain` accepts its key. */
export function findDocuments(node: Node | undefined, isCertain?: (name: string) => boolean): Found[] {
  const isNamedDocument: Wanted = (value, path) => isUnderPolicyName(path) && optionsOf(value).some(isDocument);
  return isCertain
    ? findIn(node, (value, path) => isCertain(path.at(-1) ?? "") || isNamedDocument(value, path))
    : findPoliciesIn(node, isNamedDocument);
}

export function kindFromFileName(file: string): PolicyKind | undefined {
  if (!/scp|boundar/i.test(file)) return undefined;
  const words = path
    .basename(file)
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^a-z]+/);
  if (words.includes("scp") || words.includes("scps")) return "scp";
  return words.includes("boundary") || words.includes("boundaries") ? "boundary" : undefined;
}

/** Parses a string of JSON, which may be URL-encoded, into a tree. Other nodes, and a wholly unknown string, are unchanged. */
export function unwrap(node: Node): Node {
  if (node.kind !== "string" || isOpaque(node)) return node;
  const segments = segmentsOf(node);
  const tree = parseEmbedded(isUrlEncoded(node.written) ? segments.flatMap(urlDecoded) : segments, node.span);
  return onlyWhen(tree, node.presence);
}

/** Adds a blind spot for each unknown that stands for whole statements, and each value from a function we do not evaluate. */
function addBlindSpots(into: Collector, { document, unresolved, openStatements }: Policy): void {
  const [{ deployment }, { steering }] = [into, document];
  if (steering !== undefined) into.addLoops(firstCharacterOf(document.span), steering);
  for (const value of unresolved) {
    const isOpen = isOpaque(value) && openStatements.includes(value.span);
    if (!isOpen && !value.unknowns.some(({ isComputed }) => isComputed)) continue;
    const cause = `${isOpen ? "the statements in" : "the value of"} ${code(value.written)}`;
    deployment.addBlindSpot({ cause, span: value.span, kind: "value", derivation: () => derivationOf(value) });
  }
}

const NOT_YET_JSON = "text that is not JSON until a custom resource's handler fills it in";

/** Adds one policy to `into` for each branch of the document's conditionals, and returns them. Records any JSON error. */
export function addDocument(into: Collector, document: Node | undefined, origin: PolicyOrigin): Policy[] {
  if (document) checkDocumentLength(document.span);
  if (into.policies.length >= LIMITS.policies) throw pastLimit(LIMITS.policies, "policies");
  const fill = (tree: Node): Node => into.filling?.fill(tree) ?? tree;
  const build = (tree: Node, own: PolicyOrigin): Policy =>
    buildPolicy(fill(tree), own.deployed ? { ...own, deployed: fill(own.deployed) } : own);
  const policies = branchesOf(document).flatMap((branch) => {
    const tree = attempt(() => unwrap(isOpaque(branch) ? fill(branch) : branch));
    if (tree instanceof SyntaxFault) {
      if (origin.isForHandler) into.passOver(branch.span, NOT_YET_JSON, () => derivationOf(branch));
      else into.faults.push(tree);
      return [];
    }
    if (tree === branch) return build(tree, origin);
    const { needsSub, declares, generated, form } = origin.syntax;
    const syntax = { format: "json", isInSub: needsSub && "segments" in branch, declares, generated, form } as const;
    return branchesOf(tree).map((each) => build(each, { ...origin, syntax }));
  });
  for (const policy of policies) addBlindSpots(into, policy);
  into.deployment.addSupplied(policies.filter(({ supplier }) => supplier));
  into.policies.push(...policies.filter(({ supplier }) => !supplier));
  return policies;
}
