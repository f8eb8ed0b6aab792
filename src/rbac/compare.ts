import { classify, contentOf, groupAlike, type Change, type Side } from "../access/compare/changes.js";
import { groupBy, unique, uniqueBy } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { coversOperation, coversReach, type Permission } from "./permissions.js";
import { DEFAULT_NAMESPACE } from "./read.js";

function sidesOf(permissions: readonly Permission[]): Side[] {
  const groups = groupBy(permissions, ({ rule, namespace, apiGroup, resource }) =>
    JSON.stringify([rule.file, rule.line, namespace, apiGroup, resource]),
  );
  return [...groups.values()].map((group) => {
    const [{ rule, namespace, apiGroup, resource }] = group;
    const resourceNames = unique(group.flatMap(({ name }) => name ?? []));
    const scope =
      namespace === undefined
        ? "cluster-wide"
        : namespace === DEFAULT_NAMESPACE
          ? "in its own namespace"
          : `in namespace ${code(namespace)}`;
    return {
      file: rule.file,
      line: rule.line,
      effect: "Allow",
      resources: [resource],
      conditions: {
        apiGroup,
        scope: namespace === undefined ? "cluster" : "namespace",
        namespace,
        resourceNames: resourceNames.length > 0 ? resourceNames : undefined,
      },
      where: [apiGroup && `of ${code(apiGroup)}`, apiGroup !== undefined && scope].filter(Boolean).join(" "),
      terms: resourceNames.length > 0 ? [`the name is ${codeList(resourceNames, 12, "or")}`] : [],
    };
  });
}

function compareOperation(operation: Permission, old: readonly Permission[], now: readonly Permission[]): Change[] {
  const [before, after] = [old, now].map((side) => side.filter((each) => coversOperation(each, operation))) as [
    Permission[],
    Permission[],
  ];
  // What is left of a wildcard that was spelt out, or what a new wildcard grew from.
  const partsIn = (side: readonly Permission[]): Permission[] =>
    side.filter((each) => coversOperation(operation, each));
  const state = (
    own: readonly Permission[],
    other: readonly Permission[],
    side: readonly Permission[],
  ): { isEmpty: boolean; isKept: boolean } => ({
    isEmpty: own.length === 0 && partsIn(side).length === 0,
    isKept: own.every((each) => other.some((wider) => coversReach(wider, each))),
  });
  const change = classify(state(before, after, old), state(after, before, now));
  const shown = (own: readonly Permission[], side: readonly Permission[]): Side[] => {
    const parts = partsIn(side);
    const verbs =
      operation.verb === "*" ? [`the verb is ${codeList(unique(parts.map(({ verb }) => verb)), 12, "or")}`] : [];
    return own.length > 0
      ? sidesOf(own)
      : sidesOf(parts).map((each) => ({ ...each, terms: [...each.terms, ...verbs] }));
  };
  const { subject, verb, resource } = operation;
  return change
    ? [
        {
          change,
          policy: subject,
          actions: [verb],
          resources: [resource],
          before: shown(before, old),
          after: shown(after, now),
        },
      ]
    : [];
}

/** What a reader might fear went with it: other verbs on the resource, and these verbs on its subresources. */
function keptBeside(
  { change, resources: [resource = ""], actions }: Change,
  unchanged: readonly Permission[],
): string[] {
  if (change !== "lost" && change !== "narrowed") return [];
  const verbs = unique(unchanged.filter((each) => each.resource === resource).map(({ verb }) => verb));
  const hasAll = (subresource: string): boolean =>
    actions.every((verb) => unchanged.some((each) => each.resource === subresource && each.verb === verb));
  const subresources = unique(unchanged.map((each) => each.resource)).filter(
    (other) => other.startsWith(`${resource}/`) && hasAll(other),
  );
  return [
    ...(verbs.length > 0 ? [`unchanged: ${codeList(verbs, 12)} on ${code(resource)}`] : []),
    ...(subresources.length > 0 ? [`unchanged: the same verbs on ${codeList(subresources)}`] : []),
  ];
}

/** Resources on which the same verbs changed in the same way are told together. */
function mergeResources(changes: readonly Change[]): Change[] {
  const apartFromResources = (sides: readonly Side[]): string[] =>
    unique(sides.map((side) => contentOf({ ...side, resources: [] }))).sort();
  const merge = (sides: Side[]): Side[] =>
    [...groupBy(sides, (side) => `${side.file} ${side.line} ${apartFromResources([side]).join()}`).values()].map(
      (group) => ({ ...group[0], resources: unique(group.flatMap(({ resources }) => resources)) }),
    );
  const groups = groupBy(changes, ({ change, actions, before, after, kept }) =>
    JSON.stringify([change, actions, apartFromResources(before), apartFromResources(after), kept]),
  );
  return [...groups.values()].map((group) => ({
    ...group[0],
    resources: unique(group.flatMap(({ resources }) => resources)),
    before: merge(group.flatMap(({ before }) => before)),
    after: merge(group.flatMap(({ after }) => after)),
  }));
}

/** The permissions of one subject, before and after. */
export function compareSubject(old: readonly Permission[], now: readonly Permission[]): Change[] {
  const operations = uniqueBy([...old, ...now], ({ verb, apiGroup, resource }) =>
    JSON.stringify([verb, apiGroup, resource]),
  );
  const results = operations.map((operation) => ({ operation, changes: compareOperation(operation, old, now) }));
  const unchanged = results.filter(({ changes }) => changes.length === 0).map(({ operation }) => operation);
  return mergeResources(
    groupAlike(results.flatMap(({ changes }) => changes)).map((change) => ({
      ...change,
      kept: keptBeside(change, unchanged),
    })),
  );
}
