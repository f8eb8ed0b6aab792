// Converts a statement to `Terms` and back, so that it can be stored, as in a baseline, and compared later.
import { buildPolicy } from "../../policy/build.js";
import { allOf } from "../../policy/logic.js";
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

/** A statement as plain JSON, in IAM's element names. Lists are sorted, so reordering a statement changes nothing here. */
export interface Terms {
  /** The `Action` entries that match the `actions` given to `termsOf`. With neither this nor `NotAction`, all of those are covered. */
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

/** Writes an unknown value as `${x}` or `%{x}`, which reads back as unknown. Drops spaces, so reformatting changes nothing. */
function placeholderFor(source: string): string {
  const text = source.replace(/\s/g, "");
  const isFound = maskPlaceholders(plainText(text)).masked === UNKNOWN;
  return isFound ? text : `%{${text.replaceAll("{", "(").replaceAll("}", ")")}}`;
}

/** The string that `Terms` stores for a value, with a placeholder for each unknown part. */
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

interface WithActions {
  readonly actions?: { readonly isNegated: boolean; readonly values: readonly Text[] } | undefined;
}

function bearsOn(entry: string, action: string): boolean {
  return overlaps(entry.toLowerCase(), action.toLowerCase());
}

/** Whether the statement covers at least one action that `action` matches. `action` may be a wildcard. */
export function hasPartOf({ actions }: WithActions, action: string): boolean {
  if (actions?.isNegated) return !actions.values.some(({ written }) => actionsHold(written, action));
  return actions?.values.some(({ written }) => bearsOn(written, action)) ?? false;
}

/** Whether the statement covers every action that `action` matches. `action` may be a wildcard. */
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

/** The unknown parts that may narrow a statement by any amount, such as a whole `Condition` taken from a variable. */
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
    // `Unknown` is a made-up operator. A comparison cannot read it, so the condition matches only an identical condition.
    ...unknownLimitsOf(statement).map((key) => ({ operator: "Unknown", key, values: [] })),
  ];
  const byOperator = [...groupBy(tests, ({ operator }) => operator)].map(
    ([operator, own]) => [operator, sortedObject(own.map(({ key, values }) => [key, values]))] as const,
  );
  return tests.length > 0 ? { Condition: sortedObject(byOperator) } : {};
}

/** Converts a statement to `Terms`, keeping only the `Action` entries that matter for `actions`. */
export function termsOf(statement: Statement, actions: readonly string[]): Terms {
  return {
    ...actionTerms(statement, actions),
    ...principalTerms(statement),
    ...resourceTerms(statement.resources),
    ...conditionTerms(statement),
  };
}

/** Drops from a stored statement the `Action` entries that do not concern `actions`. Undefined if it covers none of `actions`. */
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

/** Rewrites an ARN's partition as `aws` if it is `home` or unknown, so moving a policy to `aws-cn` does not count as more access. */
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

/** Rebuilds a statement from `terms`. Its `Action` is always `*`, so ask `appliesTo` whether `terms` covers a given action. */
export function statementsOf(Effect: "Allow" | "Deny", terms: Terms, allow: Terms): Statement[] {
  const { Principal, NotPrincipal, Resource, NotResource, Condition, when = [] } = terms;
  const Statement = { Effect, Action: "*", Principal, NotPrincipal, Resource, NotResource, Condition };
  const document = nodeOf({ Version: "2012-10-17", Statement }, homeOf(allow));
  return buildPolicy(document, { name: "", syntax: { format: "json" } }).statements.map((statement) => ({
    ...statement,
    // `termsOf` stored each unreadable part as an `Unknown` condition, which is compared like any other condition.
    hasUnknownConditions: false,
    presence: when,
    when: when.length > 0 ? allOf(when.map(AS_TYPED.now.logicOf)) : undefined,
  }));
}
