// Finds precedent for an action: the ways in which existing policies already grant it, commonest first.
import path from "node:path";
import { actionsOf, listedEntries } from "../access/grants/actions.js";
import { conditionsMeet, keyOf } from "../access/conditions/strictness.js";
import { grantsOf, mayWork, type Grant } from "../access/grants/grants.js";
import { isWideOpen } from "../advice/tag-scope.js";
import type { Condition, Policy, Statement } from "../policy/model.js";
import type { Action } from "../reference/aws/types.js";
import {
  cached,
  collect,
  compareText,
  groupBy,
  hasSome,
  memoizeWeakly,
  unique,
  type Some,
} from "../support/collections.js";
import { positionOf } from "../support/source.js";
import type { Config } from "../workspace/config.js";
import { compareVersions, copyKeyOf } from "../workspace/families.js";
import type { LoadedFile } from "../workspace/files.js";

/** One statement that allows the action, with its grants on all of the action's resource types. */
export interface Use {
  readonly file: string;
  readonly absolute: string;
  readonly line: number;
  readonly policy: Policy;
  readonly statement: Statement;
  readonly grants: Some<Grant>;
  /** The statement's conditions, plus any that a `Deny` imposes on every one of `grants`. */
  readonly conditions: readonly Condition[];
  readonly resources: readonly string[];
  /** True if the statement names particular resources, such as `table/orders`, and not `*` or `table/*`. */
  readonly isScoped: boolean;
  /** True if the `Action` entry matches only this action, so the author chose it and no broad wildcard swept it in. */
  readonly isNamed: boolean;
  /** The absolute paths of all the searched files that have this file's name, whether or not they grant the action. */
  readonly namesakes: readonly string[];
}

/** The statements that allow an action in all versions of one policy (`v2/node.json`, `v1/node.json`), latest first. */
export type Copies = Some<Use>;

/** Statements that grant an action alike: with equivalent conditions, and either all on named resources or all on wildcards. */
export interface Pattern {
  readonly policies: Some<Copies>;
}

function usesIn(
  { path: file, absolute }: LoadedFile,
  policies: readonly Policy[],
  action: Action,
  namesakes: readonly string[],
): Use[] {
  return collect(policies, (policy) => {
    // A permissions boundary or an SCP only limits access, so its `Allow` statements are no precedent for a grant.
    const grants =
      policy.kind === "boundary" || policy.kind === "scp" ? [] : grantsOf([policy], action).filter(mayWork);
    return [...groupBy(grants, ({ statement }) => statement)].map(([statement, own]): Use => {
      const { source, start } = statement.node.span;
      const isOnAll = ({ key }: Condition): boolean =>
        own.every((each) => each.conditions.some((one) => one.key === key));
      return {
        file,
        absolute,
        line: positionOf(source, start).line,
        policy,
        statement,
        grants: own,
        conditions: own[0].conditions.filter(isOnAll),
        resources: unique(collect(own, ({ resources }) => resources.map(({ written }) => written))),
        isScoped: own.every(({ target, resources }) => target && !resources.some((each) => isWideOpen(each, target))),
        isNamed: actionsOf(own[0].entry).length === 1,
        namesakes,
      };
    });
  });
}

export function meets({ statement, conditions }: Use, wanted: Condition): boolean {
  return conditionsMeet(statement, conditions, wanted);
}

/** Groups items by likeness: each item joins the first group whose first member `isLike` it, or starts a new group. */
function cluster<T>(items: readonly T[], isLike: (first: T, item: T) => boolean): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  for (const item of items) {
    const group = groups.find(([first]) => isLike(first, item));
    if (group) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

const entriesOf = memoizeWeakly(
  ({ statements }: Policy) => new Set(collect(statements, listedEntries).map(({ written }) => written.toLowerCase())),
);

/**
 * Whether two policies with the same file name are copies. The name alone is too weak, since many files are `policy.json`. So the
 * configuration must list their folders as versions of one another, or most of their actions must agree.
 */
function isCopy(a: Use, b: Use, config: Config): boolean {
  const key = copyKeyOf(config, a.absolute);
  if (key !== undefined && key === copyKeyOf(config, b.absolute)) return true;
  const [ours, theirs] = [entriesOf(a.policy), entriesOf(b.policy)];
  return 2 * [...ours].filter((entry) => theirs.has(entry)).length > Math.max(ours.size, theirs.size);
}

export function foldCopies(uses: readonly Use[], config: Config): Copies[] {
  const namesakes = groupBy(uses, ({ absolute, policy }) => `${path.basename(absolute)}\n${policy.name}`);
  return [...namesakes.values()].flatMap((own) =>
    cluster(
      own.toSorted((a, b) => compareVersions(b.file, a.file)),
      (a, b) => a.policy === b.policy || (!a.policy.supplier && isCopy(a, b, config)),
    ),
  );
}

/** The copies among `files` that a later version in their family has replaced. */
export function retiredAmong(files: readonly string[], config: Config): Set<string> {
  const copies = [...groupBy(files, (file) => copyKeyOf(config, file))];
  return new Set(
    collect(copies, ([key, own]) => (key === undefined ? undefined : own.sort(compareVersions).slice(0, -1))),
  );
}

function isUnlimited({ conditions, resources, statement }: Use): boolean {
  return conditions.length === 0 && !statement.hasUnknownConditions && resources.includes("*");
}

export function patternsOf(all: readonly Use[], config: Config): Pattern[] {
  // A statement's limits are no precedent if another statement of its policy grants the action with none.
  const unlimited = new Set(all.filter(isUnlimited).map(({ policy }) => policy));
  const uses = all.filter((use) => isUnlimited(use) || !unlimited.has(use.policy));
  const retired = retiredAmong(unique(uses.map(({ namesakes }) => namesakes)).flat(), config);
  const outlineOf = ({ conditions, isScoped, statement, policy }: Use): string =>
    JSON.stringify([policy.kind, isScoped, statement.hasUnknownConditions, unique(conditions.map(keyOf)).sort()]);
  const isAsStrict = (a: Use, b: Use): boolean => b.conditions.every((condition) => meets(a, condition));
  const textOf = ({ conditions }: Use): string =>
    JSON.stringify(
      conditions.map(({ operator, name, values }) => [operator, name, values.map(({ written }) => written)]),
    );
  // Comparing conditions by meaning is slow, so uses whose conditions have the same text are grouped first.
  const alike = [...groupBy(uses, outlineOf).values()].flatMap((own) =>
    cluster([...groupBy(own, textOf).values()], ([a], [b]) => isAsStrict(a, b) && isAsStrict(b, a)),
  );
  const filesIn = ({ policies }: Pattern): number => policies.flat().length;
  return collect(alike, (own): Pattern | undefined => {
    const policies = foldCopies(own.flat(), config)
      .filter(([newest]) => !retired.has(newest.absolute))
      .sort(([a], [b]) => compareText(a.file, b.file));
    return hasSome(policies) ? { policies } : undefined;
  }).sort(
    (a, b) =>
      b.policies.length - a.policies.length ||
      filesIn(b) - filesIn(a) ||
      b.policies[0][0].conditions.length - a.policies[0][0].conditions.length,
  );
}

export interface Precedent {
  readonly action: Action;
  readonly patterns: readonly Pattern[];
}

/** Finds the statements that allow each action. `files` is read once and not kept, so the caller may load them lazily. */
export function usesOfEach(
  files: Iterable<LoadedFile>,
  actions: readonly Action[],
  policiesOf = (file: LoadedFile): readonly Policy[] => file.policies,
): Map<Action, Use[]> {
  const uses = new Map(actions.map((action): [Action, Use[]] => [action, []]));
  const byName = new Map<string, string[]>();
  for (const file of files) {
    const namesakes = cached(byName, path.basename(file.absolute), (): string[] => []);
    namesakes.push(file.absolute);
    for (const [action, own] of uses) own.push(...usesIn(file, policiesOf(file), action, namesakes));
  }
  return uses;
}
