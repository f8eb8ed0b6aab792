// Translates statements that use other names than IAM's, such as `actions` in a module's arguments, into IAM's form.
import { computedFrom } from "../policy/derive.js";
import { everyItem, optionsOf } from "../policy/branches.js";
import { isKnown } from "../policy/text.js";
import {
  isNull,
  isOpaque,
  itemsOf,
  listNode,
  membersOf,
  objectNode,
  stringAt,
  stringNode,
  valueAt,
  type Member,
  type Node,
  type ObjectNode,
} from "../policy/tree.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { collect, groupBy } from "../support/collections.js";
import { firstCharacterOf } from "../support/source.js";
import { isTerraformFile } from "./formats.js";
import { unknownString } from "./syntax/segments.js";

const NAMES = "Sid Effect Action NotAction Resource NotResource Principal NotPrincipal Condition".split(" ");
const ELEMENTS = new Map(NAMES.map((name) => [name.toLowerCase(), name])).set("policycondition", "Condition");

function elementOf({ key }: Member): string | undefined {
  return ELEMENTS.get(key.written.toLowerCase().replace(/_|s$/g, ""));
}

/** Wraps statements in a policy document with a `Version`, as the tool that deploys them will. */
export function documentAround(statements: Node): Node {
  const { span } = statements;
  return objectNode({ Version: stringNode("2012-10-17", span), Statement: statements }, span);
}

/** Merges members that have the same key into one member, whose value lists the items of them all. */
export function mergeByKey(members: readonly Member[], itemsIn: (value: Node) => readonly Node[] = itemsOf): Member[] {
  return [...groupBy(members, ({ key }) => key.written).values()].map(([first, ...more]) => {
    if (more.length === 0) return first;
    const items = collect([first, ...more], ({ value }) => itemsIn(value));
    return { ...first, value: listNode(items, first.value.span) };
  });
}

/** The objects with `field`, such as `{ test, variable, values }`, whether `node` is a list of them, a map or just one. */
function entriesOf(node: Node, field: string): readonly Node[] | undefined {
  const entries = valueAt(node, field)
    ? [node]
    : node.kind === "array"
      ? node.items
      : membersOf(node).map(({ value }) => value);
  return entries.length > 0 && entries.every((entry) => valueAt(entry, field)?.kind === "string") ? entries : undefined;
}

function pair(entry: Node, name: string, values: string): Member[] {
  const [key, value = listNode([], entry.span)] = [valueAt(entry, name), valueAt(entry, values)];
  return key?.kind === "string" ? [{ key, value }] : [];
}

function conditionsOf(node: Node): Node {
  const entries = entriesOf(node, "test");
  if (!entries) return node;
  const members = [...groupBy(entries, (entry) => stringAt(entry, "test")).values()].flatMap((group) =>
    pair(group[0], "test", "").map(({ key }): Member => {
      const tests = mergeByKey(group.flatMap((entry) => pair(entry, "variable", "values")));
      return { key, value: { kind: "object", members: tests, span: node.span, isIndirect: true } };
    }),
  );
  return { kind: "object", members, span: node.span, isIndirect: true };
}

function principalsOf(node: Node): Node {
  const members = entriesOf(node, "type")?.flatMap((entry) => pair(entry, "type", "identifiers"));
  const isIams = membersOf(node).every(({ key }) => /^(AWS|Service|Federated|CanonicalUser)$/.test(key.written));
  // If there are no `{ type, identifiers }` objects and no IAM keys such as `AWS`, as in Crossplane's principals,
  // wrap the value in a list, which `valueFor` turns into an unknown.
  if (!members) return isIams ? node : listNode([node], node.span);
  const everyone = members.find(({ key }) => key.written === "*")?.key;
  return everyone ?? { kind: "object", members: mergeByKey(members), span: node.span, isIndirect: true };
}

function valueFor(element: string, value: Node): Node | undefined {
  if (value.kind === "choice")
    return { ...value, options: value.options.map((option) => option && valueFor(element, option)) };
  const isEmpty =
    value.kind === "array" ? value.items.length === 0 : value.kind === "object" && value.members.length === 0;
  if (isNull(value) || isEmpty) return undefined;
  // What a module makes of a null item is its own affair: it may drop the item, or be switched off whenever the item is null.
  if (value.kind === "array" && value.items.some(isNull) && isTerraformFile(value.span.source.path)) {
    const items = value.items.map((item) =>
      isNull(item) ? unknownString("${(null)}", item.span, computedFrom("list", item)) : item,
    );
    return valueFor(element, { ...value, items });
  }
  const written =
    element === "Condition" ? conditionsOf(value) : element.endsWith("Principal") ? principalsOf(value) : value;
  if (written.kind !== "array" || !/Condition|Principal/.test(element)) return written;
  // IAM's `Condition` and `Principal` are never lists. A list here is a form that we could not convert, so it becomes an unknown.
  const opaque = everyItem(written).find(isOpaque);
  return opaque ?? unknownString("${(computed)}", value.span, computedFrom("list", value));
}

/** Rewrites a statement with IAM's element names. Keys that IAM lacks are dropped, and `Effect` defaults to `Allow`. */
export function statementFrom(node: Node): Node {
  if (node.kind === "choice")
    return { ...node, options: node.options.map((option) => option && statementFrom(option)) };
  if (node.kind !== "object") return node;
  const members = collect(node.members, (member): Member | undefined => {
    const element = elementOf(member);
    const value = element === undefined ? undefined : valueFor(element, member.value);
    return value && { key: stringNode(element ?? "", member.key.span), value };
  });
  const opening = firstCharacterOf(node.span);
  const hasEffect = members.some(({ key }) => key.written === "Effect");
  const effect = hasEffect ? [] : objectNode({ Effect: stringNode("Allow", opening) }, opening).members;
  return { ...node, members: [...effect, ...members] };
}

function isAwsAction(node: Node): boolean {
  return node.kind === "string" && servicePrefixes().has(/^([\w-]+):/.exec(node.written)?.[1]?.toLowerCase() ?? "");
}

function mayBeArn(node: Node): boolean {
  return node.kind === "string" && (!isKnown(node) || /^(\*$|arn:)/.test(node.written));
}

/** Whether the node is an IAM statement with lower-case keys. `actions` alone is not enough: other systems use that key. */
export function isLowerCaseStatement(node: Node): node is ObjectNode {
  const members = membersOf(node).filter(({ key }) => /^[a-z]/.test(key.written));
  const at = (element: RegExp): Node[] =>
    collect(members, (member) => (element.test(elementOf(member) ?? "") ? everyItem(member.value) : undefined));
  const actions = at(/Action/);
  const hasEffect = at(/Effect/).some((effect) => /^(Allow|Deny)$/.test(stringAt(effect) ?? ""));
  const isScoped = members.some(
    (member) => /Resource|Principal/.test(elementOf(member) ?? "") && member.key.written.endsWith("s"),
  );
  // With no `effect`, every key must be a statement's and every resource a possible ARN, or our own baseline files would match.
  const isNothingElse = membersOf(node).every(elementOf) && at(/Resource/).every(mayBeArn);
  if (actions.some(isAwsAction)) return hasEffect || (isScoped && isNothingElse);
  const mayBeAws = (action: Node): boolean => action.kind === "string" && (action.written === "*" || !isKnown(action));
  return hasEffect && isScoped && actions.length > 0 && actions.every(mayBeAws);
}

/** Translates a list or map of lower-case statements into a list in IAM's form. Undefined if `node` is anything else. */
export function lowerCaseStatementsIn(node: Node): Node | undefined {
  if (node.kind === "choice" || isLowerCaseStatement(node)) return undefined;
  const items = node.kind === "array" ? node.items : membersOf(node).map(({ value }) => value);
  const options = items.flatMap(optionsOf);
  const isStatement = (option: Node): boolean =>
    membersOf(option).some((member) => elementOf(member)?.endsWith("Action"));
  if (!options.some(isLowerCaseStatement) || !options.every((option) => isOpaque(option) || isStatement(option)))
    return undefined;
  return node.kind === "array"
    ? { ...node, items: items.map(statementFrom) }
    : listNode(items.map(statementFrom), node.span);
}
