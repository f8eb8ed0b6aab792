// Merges `source_policy_documents` and `override_policy_documents` as the AWS provider does: in order, with a later statement
// replacing an earlier statement that has the same `Sid`.
// Source: hashicorp/terraform-provider-aws, internal/service/iam/policy_document_data_source.go.
import { optionsOf } from "../../policy/branches.js";
import { isConditional, type Presence } from "../../policy/presence.js";
import {
  itemsOf,
  listNode,
  mapTree,
  memberOf,
  membersOf,
  objectNode,
  onlyWhen,
  stringAt,
  valueAt,
  type Node,
} from "../../policy/tree.js";
import { collect, compareText, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { InputError } from "../../support/errors.js";
import { UNKNOWN } from "../../support/masks.js";
import type { Span } from "../../support/source.js";
import { LIMITS, OVER_BUDGET } from "../budget.js";
import { unwrap } from "../documents.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import { knownText, type Document, type Value } from "./values.js";

interface MergedStatement {
  readonly owner: Document;
  readonly statement: Node;
  /** The item of the outermost document's `source_policy_documents` (or overrides) that brought this statement in, if any. */
  readonly via?: Span | undefined;
}

export interface Merged {
  /** Each merged document with only the statements that were not overridden. The outermost document is first. */
  readonly parts: readonly { readonly document: Document; readonly tree: Node }[];
  /** The single document that the AWS provider would output. Undefined unless this is an `aws_iam_policy_document`. */
  readonly whole: Node | undefined;
}

/** A document's parsed tree. Text that does not parse stays a string, and `addDocument` reports the fault later. */
const treeOf = memoizeWeakly(({ tree }: Document): Node => {
  const parsed = attempt(() => unwrap(tree));
  return parsed instanceof SyntaxFault ? tree : parsed;
});

function sidOf(statement: Node): string | undefined {
  const [sid, ...others] = unique(optionsOf(statement).map((option) => knownText(valueAt(option, "Sid"))));
  return sid && others.length === 0 ? sid : undefined;
}

function conditionOf(statement: Node): Presence | undefined {
  const mayBeAbsent = statement.kind === "choice" && statement.options.includes(undefined);
  return mayBeAbsent ? optionsOf(statement)[0]?.presence : isConditional(statement) ? statement.presence : undefined;
}

/** Appends `later`, dropping earlier statements with the same `Sid`. If the later one exists only when X, keeps them for not X. */
function overlay(earlier: readonly MergedStatement[], later: readonly MergedStatement[]): MergedStatement[] {
  const replacing = new Map(later.map(({ statement }) => [sidOf(statement), statement]));
  const kept = collect(earlier, (entry) => {
    const sid = sidOf(entry.statement);
    const replacement = sid === undefined ? undefined : replacing.get(sid);
    if (!replacement) return entry;
    const condition = conditionOf(replacement);
    return condition && { ...entry, statement: onlyWhen(entry.statement, [`not ${condition.join(" and ")}`]) };
  });
  return [...kept, ...later];
}

function statementsVia({ document, presence, span }: Value): MergedStatement[] {
  return (document ? statementsOf(document) : []).map(({ owner, statement }) => ({
    owner,
    statement: onlyWhen(statement, presence),
    via: span,
  }));
}

const statementsOf = memoizeWeakly((document: Document): MergedStatement[] => {
  const own = collect(optionsOf(treeOf(document)), (tree) =>
    itemsOf(valueAt(tree, "Statement")).map((statement) => ({
      owner: document,
      statement: onlyWhen(statement, tree.presence),
    })),
  );
  // The provider rejects two source documents with the same `Sid`, so one source never replaces another's statement.
  const sources = (document.sources ?? []).flatMap(statementsVia);
  const entries = (document.overrides ?? []).map(statementsVia).reduce(overlay, overlay(sources, own));
  if (entries.length > LIMITS.nodes) throw new InputError(`has ${OVER_BUDGET}`);
  return entries;
});

/** `document`, followed by every document that is merged into it, at any depth. */
export function withAllMerged(document: Document): Document[] {
  const documents = new Set([document]);
  for (const { sources = [], overrides = [] } of documents)
    for (const item of [...sources, ...overrides]) if (item.document) documents.add(item.document);
  return [...documents];
}

/** A statement as the AWS provider writes it: without an empty `Sid`, and with `["a"]` shortened to `"a"`. */
function asWritten(statement: Node): Node {
  return mapTree(statement, (node) => {
    if (node.kind !== "object") return node;
    const members = node.members
      .filter(({ key, value }) => key.written !== "Sid" || stringAt(value) !== "")
      .map((member) => {
        const [only, ...more] = itemsOf(member.value);
        return only && more.length === 0 ? { ...member, value: only } : member;
      });
    return { ...node, members };
  });
}

/** Makes findings about the `Sid` point to `span`, such as the `source_policy_documents` item that merged the statement in. */
function withSidAt(statement: Node, span: Span | undefined): Node {
  const sid = memberOf(statement, "Sid");
  if (!span || !sid || statement.kind !== "object") return statement;
  const members = statement.members.map((each) => (each === sid ? { ...sid, value: { ...sid.value, span } } : each));
  return { ...statement, members };
}

function withStatements(tree: Node, statements: readonly Node[], version: Node | undefined): Node {
  const [written, { span }] = [valueAt(tree, "Statement"), tree];
  const items = itemsOf(written);
  const isSame = items.length === statements.length && items.every((item, index) => item === statements[index]);
  const others = membersOf(tree).filter(({ key }) => key.written !== "Version");
  const list =
    written?.kind === "array" ? { ...written, items: statements, isIndirect: true } : listNode(statements, span);
  const members = others.map((member) =>
    member.key.written === "Statement" && !isSame ? { ...member, value: list } : member,
  );
  const own = memberOf(tree, "Version");
  const versions =
    own && stringAt(own.value) === stringAt(version)
      ? [own]
      : objectNode({ Version: version && { ...version, span } }, span).members;
  return tree.kind === "object" ? { ...tree, members: [...versions, ...members] } : tree;
}

/** The masked `Sid`s of the statements merged into `top` after `document`. An unknown override may have any `Sid`. */
export function sidsAfter(document: Document, top: Document): string[] {
  if (top.syntax.format !== "hcl-blocks") return [];
  if (withAllMerged(top).some(({ hasUnknownOverrides }) => hasUnknownOverrides)) return [UNKNOWN];
  const entries = statementsOf(top);
  const later = entries.slice(entries.findIndex(({ owner }) => owner === document));
  const sids = collect(later, ({ owner, statement }) =>
    owner === document ? undefined : collect(optionsOf(statement), (option) => optionsOf(valueAt(option, "Sid"))),
  );
  return collect(sids, (sid) => (sid.kind === "string" ? sid.masked : undefined));
}

export function merge(top: Document): Merged {
  if (top.syntax.format !== "hcl-blocks") return { parts: [{ document: top, tree: top.tree }], whole: undefined };
  const [documents, entries] = [withAllMerged(top), statementsOf(top)];
  const [version] = collect(documents, (document) => valueAt(treeOf(document), "Version")).sort((a, b) =>
    compareText(stringAt(b) ?? "", stringAt(a) ?? ""),
  );
  const byOwner = groupBy(entries, ({ owner }) => owner);
  const parts = documents.map((document) => {
    const [tree, left] = [treeOf(document), unique((byOwner.get(document) ?? []).map(({ statement }) => statement))];
    if (tree.kind !== "choice") return { document, tree: withStatements(tree, left, version) };
    return { document, tree: objectNode({ Version: version, Statement: listNode(left, tree.span) }, tree.span) };
  });
  const statements = entries.map(({ statement, via }) => asWritten(withSidAt(statement, via)));
  const { span } = top.tree;
  const whole = objectNode(
    { Version: version, Id: valueAt(top.tree, "Id"), Statement: listNode(statements, span) },
    span,
  );
  return { parts, whole };
}
