// A folder is read as a whole, and each document is reported in the file that holds it.
import path from "node:path";
import { everyItem } from "../../policy/branches.js";
import { itemsOf, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { collect, compareText, groupBy, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { textAt, type Source } from "../../support/source.js";
import { addDocument, kindFromFileName } from "../documents.js";
import { Holders } from "../holders.js";
import { emptyReading, IGNORE_MARKER, type Reading, type Unit } from "../reader.js";
import { SyntaxFault } from "../syntax/fault.js";
import type { Body } from "../syntax/hcl/ast.js";
import { parseHcl } from "../syntax/hcl/parser.js";
import { Module } from "./module.js";
import { Uses, type Usage } from "./uses.js";
import type { Document } from "./values.js";

/** A document and those merged into it. */
function familyOf(document: Document): Document[] {
  const family = new Set([document]);
  for (const member of family)
    for (const part of [...(member.sources ?? []), ...(member.overrides ?? [])]) family.add(part);
  return [...family];
}

function sidsOf({ tree }: Document): (string | undefined)[] {
  return itemsOf(valueAt(tree, "Statement")).map((statement) =>
    statement.isConditional ? undefined : stringAt(statement, "Sid"),
  );
}

/** A statement is replaced by a later one with the same `Sid`: its document's own, or an override's. */
function withoutOverridden(document: Document, parents: readonly Document[], isUsedAlone: boolean): Node {
  const [parent, ...otherParents] = parents;
  const isOnlyASource = parent?.sources?.includes(document) === true && otherParents.length === 0 && !isUsedAlone;
  const replacing = [...(document.overrides ?? []), ...(isOnlyASource ? [parent, ...(parent.overrides ?? [])] : [])];
  const sids = new Set(replacing.flatMap(sidsOf).filter(Boolean));
  const { tree } = document;
  if (sids.size === 0 || tree.kind !== "object") return tree;
  const isKept = (statement: Node): boolean =>
    !everyItem(statement).some((option) => sids.has(stringAt(option, "Sid")));
  const members = tree.members.map(({ key, value }) => ({
    key,
    value: value.kind === "array" ? { ...value, items: value.items.filter(isKept) } : value,
  }));
  return { ...tree, members };
}

function addPolicies(reading: Reading, module: Module): void {
  const { usages, attachments, roles: declared } = new Uses(module);
  const documents = unique([...module.policyDocuments(), ...usages.map(({ document }) => document)].flatMap(familyOf));
  const inherited = usages.flatMap((usage) =>
    familyOf(usage.document).map((document): Usage => ({ ...usage, document })),
  );
  const usagesOf = groupBy(inherited, ({ document }) => document);
  const holders = new Holders();

  for (const document of documents) {
    const own = usagesOf.get(document) ?? [];
    const usage = own.find(({ use }) => use.kind === "identity") ?? own.find(({ use }) => use.kind) ?? own[0];
    const parents = documents.filter(
      ({ sources = [], overrides = [] }) => sources.includes(document) || overrides.includes(document),
    );
    const { syntax, name = usage?.address ?? parents[0]?.name ?? "" } = document;
    const tree = withoutOverridden(
      document,
      parents,
      usages.some((other) => other.document === document),
    );
    const policies = addDocument(reading, tree, {
      syntax,
      name,
      fallbackKind: kindFromFileName(tree.span.source.path),
      ...usage?.use,
    });

    // Merged documents count together even when no role in this module holds them.
    const wholes = documents.filter((whole) => familyOf(whole).length > 1 && familyOf(whole).includes(document));
    const tops = wholes.filter((whole) => !wholes.some((other) => other !== whole && familyOf(other).includes(whole)));
    const roles = own.flatMap((each) => each.holders);
    for (const holder of roles.length > 0 ? roles : tops.map((top) => top.name ?? "")) holders.attach(holder, policies);
  }
  for (const attachment of attachments) holders.attachByArn(reading, attachment);
  for (const { address, name, boundaries } of declared) {
    holders.declare(reading, address, name);
    reading.boundaries.push(...boundaries.map((policyArn) => ({ role: address, policyArn })));
  }
}

const HOLDS_POLICY = /aws_iam_(\w+_)?policy|assume_role_policy|\bStatement\b/;

/** A file that cannot be parsed leaves what it would have defined unknown, and does not stop the rest. */
function parseInto(reading: Reading, source: Source): Body | undefined {
  try {
    const body = parseHcl(source);
    reading.comments.push(...body.comments.filter((span) => textAt(span).includes(IGNORE_MARKER)));
    return body;
  } catch (error) {
    if (error instanceof InputError) reading.refusals.push({ source, reason: error.message });
    else if (!(error instanceof SyntaxFault)) throw error;
    else if (HOLDS_POLICY.test(source.text)) reading.faults.push(error);
    return undefined;
  }
}

export function readModule({ sources, neighbours }: Unit): Reading {
  const reading = emptyReading();
  const files = [...sources, ...(neighbours?.() ?? [])].sort((a, b) =>
    compareText(path.basename(a.path), path.basename(b.path)),
  );
  addPolicies(reading, new Module(collect(files, (source) => parseInto(reading, source))));
  return reading;
}
