// Terraform and OpenTofu. A folder is read as a whole, and each document is reported in the file that holds it.
import path from "node:path";
import { everyItem } from "../../policy/branches.js";
import { itemsOf, mapTree, stringAt, valueAt, type Node } from "../../policy/tree.js";
import { cached, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import type { Source } from "../../support/source.js";
import { addDocument, Holders, kindFromFileName } from "../documents.js";
import type { Body } from "../hcl/ast.js";
import { parseHcl, parseTemplateFile } from "../hcl/parser.js";
import { attempt, emptyReading, IGNORE_MARKER, SyntaxFault, type Reading, type ReadOptions } from "../reading.js";
import { Evaluator } from "./evaluator.js";
import { jsonTemplate } from "./json-template.js";
import { Module } from "./module.js";
import { Uses, type Usage } from "./uses.js";
import { documentOf, type Document } from "./values.js";

const parse = memoizeWeakly(({ text }: Source) => attempt(() => parseHcl(text)));

/** A neighbour that does not parse is reported when its own turn comes. */
function parsedFiles(sources: readonly Source[]): Map<Source, Body> {
  const files = new Map<Source, Body>();
  for (const source of sources) {
    try {
      const body = parse(source);
      if (!(body instanceof SyntaxFault)) files.set(source, body);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return files;
}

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

const readModule = memoizeWeakly((sources: readonly Source[]): Map<Source, Reading> => {
  const module = new Module(parsedFiles(sources));
  const { usages, attachments, roles: declared } = new Uses(module);
  const readings = new Map<Source, Reading>();
  const readingOf = (source: Source): Reading => cached(readings, source, emptyReading);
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
    const { source, syntax, name = usage?.address ?? parents[0]?.name ?? "" } = document;
    const tree = withoutOverridden(
      document,
      parents,
      usages.some((other) => other.document === document),
    );
    const policies = addDocument(readingOf(source), tree, {
      source,
      syntax,
      name,
      fallbackKind: kindFromFileName(source.path),
      ...usage?.use,
    });

    // Merged documents count together even when no role in this module holds them.
    const wholes = documents.filter((whole) => familyOf(whole).length > 1 && familyOf(whole).includes(document));
    const tops = wholes.filter((whole) => !wholes.some((other) => other !== whole && familyOf(other).includes(whole)));
    const roles = own.flatMap((each) => each.holders);
    for (const holder of roles.length > 0 ? roles : tops.map((top) => top.name ?? "")) holders.attach(holder, policies);
  }
  for (const { source, attachment } of attachments) holders.attachByArn(readingOf(source), attachment);
  for (const { source, address, boundaries } of declared)
    readingOf(source).boundaries.push(...boundaries.map((policyArn) => ({ role: address, policyArn })));
  for (const reading of readings.values())
    for (const { address, name } of declared) holders.declare(reading, address, name);
  return readings;
});

const HOLDS_POLICY = /aws_iam_(\w+_)?policy|assume_role_policy|\bStatement\b/;

export function readTerraform(source: Source, { module }: ReadOptions): Reading {
  const body = parse(source);
  if (body instanceof SyntaxFault) return { ...emptyReading(), faults: HOLDS_POLICY.test(source.text) ? [body] : [] };
  const neighbours = module?.() ?? [];
  const isThisFile = (other: Source): boolean => path.resolve(other.path) === path.resolve(source.path);
  const sources = neighbours.includes(source)
    ? neighbours
    : [source, ...neighbours.filter((other) => !isThisFile(other))];
  const comments = body.comments.filter(({ start, end }) => source.text.slice(start, end).includes(IGNORE_MARKER));
  return { ...(readModule(sources).get(source) ?? emptyReading()), comments };
}

/** The JSON in a file for `templatefile`. Undefined when the file is for some other template engine. */
export function parseJsonTemplate(source: Source): Node | undefined {
  const parts = attempt(() => parseTemplateFile(source.text));
  if (parts instanceof SyntaxFault) return undefined;
  const evaluator = new Evaluator({ local: () => undefined, policyDocument: () => undefined });
  const scope = { source, names: new Map() };
  // Terraform's own advice is to make the whole file one call of `jsonencode`.
  const [only, ...more] = parts.filter((part) => part.kind !== "text" || part.text.trim() !== "");
  const encoded =
    only?.kind === "interpolation" && more.length === 0
      ? documentOf(evaluator.evaluate(only.expression, scope))
      : undefined;
  if (encoded) return mapTree(encoded.tree, (node) => ({ ...node, isIndirect: true }));
  return jsonTemplate(parts, { start: 0, end: source.text.length }, scope, evaluator);
}
