// Builds a `Policy` from a document's tree. Malformed parts are left out here, and the `policy-grammar` rule reports them.
import type { SizeLimit } from "../reference/limits.js";
import { collect, uniqueBy } from "../support/collections.js";
import { isReadable } from "./conditions.js";
import type { Condition, Entries, Listing, Policy, PolicyKind, Principals, Statement, Syntax, Value } from "./model.js";
import { OPERATORS } from "./operators.js";
import { ALWAYS, both, type Presence } from "./presence.js";
import type { Supplier } from "./supplied.js";
import { isKnown } from "./text.js";
import {
  isOpaque,
  itemsOf,
  memberOf,
  membersOf,
  stringAt,
  stringNode,
  valueAt,
  visit,
  type Node,
  type ObjectNode,
} from "./tree.js";
import { isVerbatim } from "./verbatim.js";

/** What a reader knows of a document from the file around it. `Policy` describes the fields of the same name. */
export interface PolicyOrigin {
  readonly name: string;
  readonly aliases?: readonly string[] | undefined;
  readonly listing?: Listing | undefined;
  readonly syntax: Syntax;
  readonly isBare?: boolean;
  /** The policy's kind, if the user or the enclosing resource settles it. This overrides what the statements suggest. */
  readonly kind?: PolicyKind | undefined;
  /** The kind to assume when `kind` is not set and no statement has a `Principal`. */
  readonly fallbackKind?: PolicyKind | undefined;
  readonly sizeLimit?: SizeLimit | null | undefined;
  readonly attachedTo?: string | undefined;
  readonly isForHandler?: boolean;
  readonly presence?: Presence | undefined;
  readonly deployed?: Node | undefined;
  readonly supplier?: Supplier | undefined;
}

function isString(node: Node): node is Value {
  return node.kind === "string";
}

function stringsOf(node: Node | undefined): readonly Value[] {
  const items = itemsOf(node);
  return items.every(isString) ? items : items.filter(isString);
}

/** Builds an `Action` or `Resource` list. If no value has an unknown part, `known === values`, which callers use as a quick test. */
export function withValues(
  { isNegated, member }: Omit<Entries, "values" | "known">,
  values: readonly Value[],
): Entries {
  return { isNegated, values, known: values.every(isKnown) ? values : values.filter(isKnown), member };
}

function readEntries(statement: ObjectNode, name: string): Entries | undefined {
  const positive = memberOf(statement, name);
  const member = positive ?? memberOf(statement, `Not${name}`);
  if (!member) return undefined;
  return withValues({ isNegated: !positive, member }, stringsOf(member.value));
}

function readPrincipals(statement: ObjectNode): Principals | undefined {
  const entries = readEntries(statement, "Principal");
  if (!entries) return undefined;
  const typed = membersOf(entries.member.value).flatMap(({ key, value }) =>
    stringsOf(value).map((item) => ({ type: key.written, value: item })),
  );
  return { isNegated: entries.isNegated, values: [...entries.values.map((value) => ({ type: "*", value })), ...typed] };
}

function conditionValues(node: Node): Value[] {
  return collect(itemsOf(node), (item) => {
    if (item.kind === "string") return item;
    return item.kind === "literal" && item.value !== null ? stringNode(String(item.value), item.span) : undefined;
  });
}

function readConditions(block: Node | undefined): Condition[] {
  return collect(membersOf(block), ({ key: operatorName, value: tests }) =>
    membersOf(tests).map(({ key, value, operator }) => ({
      operator: OPERATORS.get(operatorName.written),
      operatorName: operator ?? operatorName,
      key,
      name: key.masked.toLowerCase(),
      values: conditionValues(value),
    })),
  );
}

function readStatement(node: ObjectNode, hasVariables: boolean, supplier: Supplier | undefined): Statement {
  const sid = valueAt(node, "Sid");
  const effect = stringAt(node, "Effect")?.toLowerCase();
  const block = valueAt(node, "Condition");
  const conditions = readConditions(block);
  return {
    node,
    sid: sid?.kind === "string" && sid.written !== "" ? sid : undefined,
    effect: effect === "allow" ? "Allow" : effect === "deny" ? "Deny" : undefined,
    actions: readEntries(node, "Action"),
    resources: readEntries(node, "Resource"),
    principals: readPrincipals(node),
    conditions,
    hasUnknownConditions:
      (block !== undefined && block.kind !== "object") ||
      membersOf(block).some(({ value }) => value.kind !== "object") ||
      node.members.some(({ key }) => !isKnown(key)) ||
      !conditions.every(isReadable),
    presence: node.presence ?? ALWAYS,
    hasVariables,
    supplier: node.supplier ?? supplier,
  };
}

/** Whether there is a `Principal` or `NotPrincipal`. A map with only unknown keys may be empty, so does not count. */
export function namesPrincipal({ node }: Statement): boolean {
  const principal = valueAt(node, "Principal") ?? valueAt(node, "NotPrincipal");
  const members = membersOf(principal);
  return principal !== undefined && !(members.length > 0 && members.every(({ key }) => isOpaque(key)));
}

function kindOfContent(statements: readonly Statement[]): PolicyKind | undefined {
  if (!statements.some(namesPrincipal)) return undefined;
  const actions = statements.flatMap((statement) => statement.actions?.values ?? []).filter(isKnown);
  const isTrust =
    actions.length > 0 &&
    actions.every(({ written }) => /^sts:/i.test(written)) &&
    (statements.some(({ resources }) => !resources) || statements.some(({ effect }) => effect === "Allow"));
  return isTrust ? "trust" : "resource";
}

/** Whether the `Effect` or a whole action is unknown, so that whoever uses the template decides what is granted. */
function isFromCaller({ node, actions }: Statement): boolean {
  return (
    isOpaque(valueAt(node, "Effect")) ||
    (actions !== undefined && actions.known !== actions.values && actions.values.some(isOpaque))
  );
}

/** `document` must have no conditionals left in it. Expand them with `branchesOf` first. */
export function buildPolicy(document: Node, origin: PolicyOrigin): Policy {
  const items = isOpaque(document) ? [document] : itemsOf(valueAt(document, "Statement"));
  const supplier = origin.supplier ?? document.supplier;
  const hasVariables = (stringAt(document, "Version") ?? "2008-10-17") !== "2008-10-17";
  const statements = items
    .filter((item) => item.kind === "object")
    .map((item) => readStatement(item, hasVariables, supplier));
  const unresolved: Value[] = [];
  if (!isVerbatim(document))
    visit(document, (node) => {
      if (node.kind === "string" && !isKnown(node)) unresolved.push(node);
    });
  return {
    name: origin.name,
    aliases: origin.aliases?.filter((alias) => alias !== origin.name) ?? [],
    listing: origin.listing,
    isBare: origin.isBare ?? false,
    kind: origin.kind ?? kindOfContent(statements) ?? origin.fallbackKind ?? "identity",
    source: document.span.source,
    document,
    statements,
    openStatements: [...items.filter(isOpaque), ...statements.filter(isFromCaller).map(({ node }) => node)].map(
      ({ span }) => span,
    ),
    unresolved: uniqueBy(unresolved, ({ span, written }) => `${span.start} ${written}`),
    syntax: origin.syntax,
    sizeLimit: origin.sizeLimit,
    attachedTo: origin.attachedTo,
    isForHandler: origin.isForHandler ?? false,
    presence: both(origin.presence, document.presence),
    deployed: origin.deployed,
    supplier,
  };
}
