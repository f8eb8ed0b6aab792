// What all readers share: recognising a policy document, and turning one into policies.
import path from "node:path";
import { branchesOf, everyItem, optionsOf } from "../policy/branches.js";
import { buildPolicy, type PolicyOrigin } from "../policy/build.js";
import type { Policy, PolicyKind } from "../policy/model.js";
import { isOpaque, itemsOf, memberOf, membersOf, stringAt, valueAt, type Node } from "../policy/tree.js";
import { collect } from "../support/collections.js";
import type { Reading } from "./reader.js";
import { isUrlEncoded, parseEmbedded, urlDecoded } from "./syntax/embedded-json.js";
import { attempt, SyntaxFault } from "./syntax/fault.js";
import { segmentsOf } from "./syntax/segments.js";

function hasKey(node: Node | undefined, pattern: RegExp): boolean {
  return membersOf(node).some(({ key }) => pattern.test(key.written));
}

function isStatement(node: Node): boolean {
  return hasKey(node, /^effect$/i) && hasKey(node, /^(not)?(action|resource|principal)s?$/i);
}

/** CloudFormation's stack policies look like IAM's, but have actions and resources of their own. */
function isStackStatement(node: Node): boolean {
  return itemsOf(valueAt(node, "Action") ?? valueAt(node, "NotAction")).some(
    (action) => action.kind === "string" && action.written.startsWith("Update:"),
  );
}

/** Whether this is evidently meant as a policy, however broken. WAF rules have a `Statement` too. */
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

/** Statements saved without the document around them. */
export function looksLikeStatements(node: Node): boolean {
  return itemsOf(node).some((item) => isStatement(item) && /^(Allow|Deny)$/.test(stringAt(item, "Effect") ?? ""));
}

/** For text that does not parse, or has not been parsed yet. */
export function mentionsPolicy(text: string): boolean {
  return /\bStatement\\?["']?\s*:/.test(text) && /\bEffect\b|20(12|08)-10-17/.test(text);
}

/** The policies anywhere in a value, under names that say so. `isCertain` lets a name vouch for whatever is under it. */
export function findDocuments(
  node: Node | undefined,
  name: string,
  isCertain: (name: string) => boolean = () => false,
  path: readonly string[] = [],
): { node: Node; path: readonly string[] }[] {
  const isDocument = (option: Node): boolean =>
    option.kind === "string"
      ? option.written.trimStart().startsWith("{") && mentionsPolicy(option.written)
      : looksLikePolicy(option);
  if (node && (isCertain(name) || (/polic/i.test(name) && optionsOf(node).some(isDocument)))) return [{ node, path }];
  return optionsOf(node).flatMap((option) =>
    option.kind === "array"
      ? option.items.flatMap((item, index) => findDocuments(item, name, isCertain, [...path, String(index + 1)]))
      : membersOf(option).flatMap(({ key, value }) =>
          findDocuments(value, key.written, isCertain, [...path, key.written]),
        ),
  );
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

/** A string that holds JSON becomes its tree. One that may hold anything stays unknown. */
function unwrap(node: Node): Node {
  if (node.kind !== "string" || isOpaque(node)) return node;
  const segments = segmentsOf(node);
  return parseEmbedded(isUrlEncoded(node.written) ? segments.flatMap(urlDecoded) : segments, node.span);
}

/** Adds a document to a reading: one policy for each branch of it, or its fault. */
export function addDocument(reading: Reading, document: Node | undefined, origin: PolicyOrigin): Policy[] {
  const policies = branchesOf(document).flatMap((branch) => {
    const tree = attempt(() => unwrap(branch));
    if (!(tree instanceof SyntaxFault))
      return buildPolicy(
        tree,
        tree === branch
          ? origin
          : { ...origin, syntax: { format: "json", isInSub: origin.syntax.needsSub && "segments" in branch } },
      );
    reading.faults.push(tree);
    return [];
  });
  reading.policies.push(...policies);
  return policies;
}
