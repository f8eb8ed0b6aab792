// A statement as plain data, in IAM's own elements, so that it can be stored and later compared with another.
import { buildPolicy } from "../../policy/build.js";
import { allOf, type Logic } from "../../policy/logic.js";
import type { Entries, Statement } from "../../policy/model.js";
import { isKnown, maskPlaceholders, partsOf, plainText, type Text } from "../../policy/text.js";
import { membersOf, serialize, stringNode, valueAt, type Node, type StringNode } from "../../policy/tree.js";
import { collect, compareText, groupBy, unique } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { wholeOf } from "../../support/source.js";
import { overlaps } from "../../support/wildcard.js";
import { actionsHold } from "../grants/actions.js";
import { AS_TYPED } from "./perspective.js";

type Lists = Readonly<Record<string, readonly string[]>>;

/** Every list is sorted, so that reordering a statement leaves its terms as they were. */
export interface Terms {
  /** Only the entries that bear on the actions in question. With neither element, the statement has all those actions. */
  readonly Action?: readonly string[] | undefined;
  readonly NotAction?: readonly string[] | undefined;
  readonly Principal?: Lists | undefined;
  readonly NotPrincipal?: Lists | undefined;
  readonly Resource?: readonly string[] | undefined;
  readonly NotResource?: readonly string[] | undefined;
  readonly Condition?: Readonly<Record<string, Lists>> | undefined;
  /** The template's conditions under which the statement is deployed. */
  readonly when?: readonly string[] | undefined;
}

/** An unknown part in a form that `maskPlaceholders` finds again, and that reformatting does not change. */
function placeholderFor(source: string): string {
  const text = source.replace(/\s/g, "");
  const isFound = maskPlaceholders(plainText(text)).masked === UNKNOWN;
  return isFound ? text : `%{${text.replaceAll("{", "(").replaceAll("}", ")")}}`;
}

/** A value as it stands in `Terms`. */
export function termOf(value: Text): string {
  if (isKnown(value)) return value.written;
  return partsOf(value)
    .map((part) => (typeof part === "string" ? part : placeholderFor(part.source)))
    .join("");
}

function listOf(values: readonly Text[]): string[] {
  return unique(values.map(termOf)).sort();
}

function sortedObject<T>(entries: readonly (readonly [string, T])[]): Record<string, T> {
  return Object.fromEntries(entries.toSorted(([a], [b]) => compareText(a, b)));
}

/** As much of a statement as says which actions it has. */
interface WithActions {
  readonly actions?: { readonly isNegated: boolean; readonly values: readonly Text[] } | undefined;
}

function bearsOn(entry: string, action: string): boolean {
  return overlaps(entry.toLowerCase(), action.toLowerCase());
}

/** Whether the statement has one of the actions that `action`, which may be a wildcard, stands for. */
export function hasPartOf({ actions }: WithActions, action: string): boolean {
  if (actions?.isNegated) return !actions.values.some(({ written }) => actionsHold(written, action));
  return actions?.values.some(({ written }) => bearsOn(written, action)) ?? false;
}

/** Whether the statement has every action that `action` stands for. */
export function hasAllOf({ actions }: WithActions, action: string): boolean {
  if (actions?.isNegated) return !actions.values.some(({ written }) => bearsOn(written, action));
  return actions?.values.some(({ written }) => actionsHold(written, action)) ?? false;
}

export function appliesTo({ Action, NotAction = [] }: Terms, action: string): boolean {
  const holdsAction = (entry: string): boolean => actionsHold(entry, action);
  return Action ? Action.some(holdsAction) : !NotAction.some(holdsAction);
}

function actionTerms(statement: WithActions, actions: readonly string[]): Terms {
  if (!statement.actions || actions.every((action) => hasAllOf(statement, action))) return {};
  const { isNegated, values } = statement.actions;
  const entries = listOf(values.filter(({ written }) => actions.some((action) => bearsOn(written, action))));
  return isNegated ? { NotAction: entries } : { Action: entries };
}

function principalTerms({ principals }: Statement): Terms {
  if (!principals) return {};
  const byType = groupBy(principals.values, ({ type }) => (type === "*" ? "AWS" : type));
  const lists = sortedObject([...byType].map(([type, own]) => [type, listOf(own.map(({ value }) => value))]));
  return principals.isNegated ? { NotPrincipal: lists } : { Principal: lists };
}

function resourceTerms(resources: Entries | undefined): Terms {
  if (!resources) return {};
  return resources.isNegated ? { NotResource: listOf(resources.values) } : { Resource: listOf(resources.values) };
}

/** What narrows a statement by an amount that only its deployment settles, such as a `Condition` from a variable. */
function unknownLimitsOf({ node, actions }: Statement): string[] {
  const block = valueAt(node, "Condition");
  const parts = [
    ...(block && block.kind !== "object" ? [block] : membersOf(block).map(({ value }) => value)).filter(
      ({ kind }) => kind !== "object",
    ),
    ...node.members.map(({ key }) => key).filter((key) => !isKnown(key)),
    ...(actions?.isNegated ? actions.values.filter((entry) => !isKnown(entry)) : []),
  ];
  return parts.map((part) => (part.kind === "string" ? termOf(part) : serialize(part, termOf)));
}

function conditionTerms(statement: Statement): Terms {
  const tests = [
    ...statement.conditions.map(({ operatorName, key, values }) => ({
      operator: termOf(operatorName),
      key: termOf(key),
      values: listOf(values),
    })),
    // IAM has no such operator, and the engine takes a test that it cannot read to imply only its twin.
    ...unknownLimitsOf(statement).map((key) => ({ operator: "Unknown", key, values: [] })),
  ];
  const byOperator = [...groupBy(tests, ({ operator }) => operator)].map(
    ([operator, own]) => [operator, sortedObject(own.map(({ key, values }) => [key, values]))] as const,
  );
  return tests.length > 0 ? { Condition: sortedObject(byOperator) } : {};
}

/** The terms on which a statement applies to these actions. */
export function termsOf(statement: Statement, actions: readonly string[]): Terms {
  return {
    ...actionTerms(statement, actions),
    ...principalTerms(statement),
    ...resourceTerms(statement.resources),
    ...conditionTerms(statement),
  };
}

/** Terms that list their actions, as `termsOf` gives them for `actions`. Undefined if the terms have none of those actions. */
export function termsFor(terms: Terms, actions: readonly string[]): Terms | undefined {
  const { Action = [], NotAction, ...rest } = terms;
  const listed = {
    actions: { isNegated: NotAction !== undefined, values: (NotAction ?? Action).map((entry) => plainText(entry)) },
  };
  return actions.some((action) => hasPartOf(listed, action)) ? { ...actionTerms(listed, actions), ...rest } : undefined;
}

const NOWHERE = wholeOf({ path: "", text: "" });
const PARTITION = /^arn:([a-z-]+|[$%]\{[^{}]*\}):/;

/** The partition that an `Allow` is written for, if it names just one. */
function homeOf({ Resource = [] }: Terms): string | undefined {
  const named = unique(collect(Resource, (arn) => /^arn:([a-z-]+):/.exec(arn)?.[1]));
  return named.length === 1 ? named[0] : undefined;
}

/** A grant is no wider for being deployed in another partition, so its own and an unknown one are both read as `aws`. */
function stringOf(text: string, home: string | undefined): StringNode {
  const inAws = text.replace(PARTITION, (start, name: string) =>
    name === home || name.endsWith("}") ? "arn:aws:" : start,
  );
  return stringNode(maskPlaceholders(plainText(inAws)), NOWHERE);
}

function nodeOf(data: unknown, home: string | undefined): Node {
  if (typeof data === "string") return stringOf(data, home);
  if (Array.isArray(data)) return { kind: "array", items: data.map((item) => nodeOf(item, home)), span: NOWHERE };
  const members = Object.entries(data as object)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ key: stringOf(name, home), value: nodeOf(value, home) }));
  return { kind: "object", members, span: NOWHERE };
}

function deployedWhen({ when = [] }: Terms): Logic {
  return allOf(when.map(AS_TYPED.now.logicOf));
}

/** A statement of every action, for the engine. `appliesTo` says which actions the terms are about. */
export function statementsOf(Effect: "Allow" | "Deny", terms: Terms, allow: Terms): Statement[] {
  const { Principal, NotPrincipal, Resource, NotResource, Condition, when = [] } = terms;
  const Statement = { Effect, Action: "*", Principal, NotPrincipal, Resource, NotResource, Condition };
  const document = nodeOf({ Version: "2012-10-17", Statement }, homeOf(allow));
  return buildPolicy(document, { name: "", syntax: { format: "json" } }).statements.map((statement) => ({
    ...statement,
    // Each test that cannot be read is among the conditions, where it is compared by itself.
    hasUnknownConditions: false,
    presence: when,
    when: when.length > 0 ? deployedWhen(terms) : undefined,
  }));
}
