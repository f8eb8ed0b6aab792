// A clause is a statement as plain data, which `merge` can trim and join. This file converts statements to and from clauses.
import { buildPolicy } from "../policy/build.js";
import type { Entries, Policy, PolicyKind, Statement } from "../policy/model.js";
import type { Operator } from "../policy/operators.js";
import { POLICY_VARIABLE } from "../policy/text.js";
import { parseJson } from "../readers/syntax/json.js";
import { groupBy, oneOrMany, unique } from "../support/collections.js";

/**
 * One list of a statement: its actions, its resources, its principals, or the values of one condition key. A statement
 * applies when the request meets every one of its lists.
 */
export interface List {
  /** The keys that lead to the list, such as `["Action"]` or `["Condition", "StringEquals", "aws:SourceVpc"]`. */
  readonly path: readonly string[];
  /** A principal's value starts with its type, as in `Service ec2.amazonaws.com`. */
  readonly values: readonly string[];
  /** True if a request need match only one value, as in `Action` but not `NotAction`. Such a list can be split or joined. */
  readonly isUnion: boolean;
}

export interface Clause {
  readonly sid: string | undefined;
  readonly effect: Statement["effect"];
  readonly lists: readonly List[];
}

export function keyOf({ path }: List): string {
  return JSON.stringify(path).toLowerCase();
}

export function withValues(clause: Clause, list: List, values: readonly string[]): Clause {
  return { ...clause, lists: clause.lists.map((each) => (each === list ? { ...list, values } : each)) };
}

/** Whether any one listed value is enough to match. Not `Bool`: AWS refuses a list (`INVALID_CONDITION_MULTIPLE_BOOLEAN`). */
function takesMoreValues({ isNegated, set, family }: Operator): boolean {
  return !isNegated && set !== "ForAllValues" && family !== "Bool" && family !== "Null";
}

export function clauseOf({ sid, effect, actions, resources, principals, conditions, hasVariables }: Statement): Clause {
  // The output has `Version` 2012-10-17, so a `${...}` that was plain text in a 2008-10-17 policy must be escaped.
  const text = ({ written }: { written: string }): string =>
    hasVariables ? written : written.replace(POLICY_VARIABLE, (variable) => "${$}" + variable.slice(1));
  const listOf = (name: string, isNegated: boolean, values: readonly string[]): List => ({
    path: [isNegated ? `Not${name}` : name],
    values: unique(values),
    isUnion: !isNegated,
  });
  const ofEntries = (name: string, entries: Entries | undefined): List[] =>
    entries ? [listOf(name, entries.isNegated, entries.values.map(text))] : [];
  const who = principals?.values.map(({ type, value }) => `${type} ${value.written}`);
  return {
    sid: sid?.written,
    effect,
    lists: [
      ...(principals && who ? [listOf("Principal", principals.isNegated, who)] : []),
      ...ofEntries("Action", actions),
      ...ofEntries("Resource", resources),
      ...conditions.map(({ operator, operatorName, key, values }) => ({
        path: ["Condition", operatorName.written, key.written],
        values: unique(values.map(text)),
        isUnion: operator !== undefined && takesMoreValues(operator),
      })),
    ],
  };
}

/** False if `Action`, `Resource` or `Principal` is an empty list, as a variable can make it. AWS refuses such a statement. */
export function canApply({ lists }: Clause): boolean {
  return lists.every(({ path, values, isUnion }) => values.length > 0 || !isUnion || path.length > 1);
}

function principalsData(values: readonly string[]): unknown {
  if (values.includes("* *")) return "*";
  const byType = groupBy(values, (value) => value.slice(0, value.indexOf(" ")));
  return Object.fromEntries(
    [...byType].map(([type, own]) => [type, oneOrMany(own.map((value) => value.slice(type.length + 1)))]),
  );
}

export function dataOf({ sid, effect, lists }: Clause): object {
  const elements = lists.filter(({ path }) => path.length === 1);
  const tests = lists.filter(({ path }) => path.length > 1);
  const operators = [...groupBy(tests, ({ path }) => path[1] ?? "")].map(([operator, own]): [string, unknown] => [
    operator,
    Object.fromEntries(own.map(({ path, values }) => [path[2] ?? "", oneOrMany(values)])),
  ]);
  return {
    Sid: sid,
    Effect: effect,
    ...Object.fromEntries(
      elements.map(({ path: [name = ""], values }) => [
        name,
        name.endsWith("Principal") ? principalsData(values) : oneOrMany(values),
      ]),
    ),
    Condition: operators.length > 0 ? Object.fromEntries(operators) : undefined,
  };
}

export function documentOf(clauses: readonly Clause[]): object {
  return { Version: "2012-10-17", Statement: clauses.map(dataOf) };
}

export function textOfDocument(clauses: readonly Clause[]): string {
  return `${JSON.stringify(documentOf(clauses), null, 2)}\n`;
}

/** Parses generated JSON into a policy, just as the written file would be parsed. */
export function policyOfText(text: string, kind?: PolicyKind): Policy {
  return buildPolicy(parseJson({ path: "merged", text }), { name: "merged", kind, syntax: { format: "json" } });
}

/** Numbers repeated `Sid`s (`Read`, `Read2`), and strips all but letters and digits in the kinds of policy that need it. */
export function withDistinctSids(clauses: readonly Clause[], kind: PolicyKind): Clause[] {
  const sids = clauses.map(({ sid }) =>
    kind === "resource" || kind === "scp" ? sid : sid?.replace(/[^A-Za-z\d]/g, ""),
  );
  const [taken, seen] = [new Set(sids), new Set<string>()];
  return clauses.map((clause, index) => {
    const own = sids[index];
    if (!own) return { ...clause, sid: undefined };
    if (seen.size < seen.add(own).size) return { ...clause, sid: own };
    let number = 2;
    while (taken.has(`${own}${number}`)) number++;
    taken.add(`${own}${number}`);
    return { ...clause, sid: `${own}${number}` };
  });
}
