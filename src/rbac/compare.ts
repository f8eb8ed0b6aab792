// Expands Kubernetes roles into single permissions, and compares a subject's permissions before and after a change. A
// subject is Kubernetes' word for a user, group or service account.
import { classify, contentOf, groupAlike, type Change, type Side } from "../access/compare/changes.js";
import { groupBy, unique, uniqueBy } from "../support/collections.js";
import { code, codeList } from "../support/phrases.js";
import { DEFAULT_NAMESPACE, isTemplated, type Binding, type Manifests, type RbacRule, type Role } from "./read.js";

/** One verb on one resource, granted to one subject. */
export interface Permission {
  readonly subject: string;
  readonly rule: RbacRule;
  readonly verb: string;
  /** Undefined if `resource` is a non-resource URL, such as `/healthz`. */
  readonly apiGroup: string | undefined;
  readonly resource: string;
  /** One of the rule's `resourceNames`. Undefined if the rule applies to objects of any name. */
  readonly name: string | undefined;
  /** Undefined if the permission applies across the whole cluster. */
  readonly namespace: string | undefined;
}

export function rolesBoundBy({ roles }: Manifests, binding: Binding): Role[] {
  const named = roles.filter(
    ({ name, namespace }) => name === binding.role && (namespace === undefined) === binding.isClusterRole,
  );
  const inNamespace = named.filter(({ namespace }) => namespace === binding.namespace);
  // A namespace that is templated or omitted is settled only at deployment, so it may match any other namespace.
  const isOpen = (namespace = ""): boolean => isTemplated(namespace) || namespace.startsWith("(");
  if (binding.isClusterRole) return named;
  if (inNamespace.length > 0) return inNamespace;
  return named.filter(({ namespace }) => isOpen(namespace) || isOpen(binding.namespace));
}

function expand({ rules }: Role, subject: string, namespace: string | undefined): Permission[] {
  return rules.flatMap((rule) => {
    const names = rule.resourceNames.length > 0 ? rule.resourceNames : [undefined];
    const urls = namespace === undefined ? rule.nonResourceURLs : [];
    const objects = [
      ...rule.apiGroups.flatMap((apiGroup) =>
        rule.resources.flatMap((resource) => names.map((name) => ({ apiGroup, resource, name }))),
      ),
      // A non-resource URL belongs to no namespace, so only a `ClusterRoleBinding` grants access to one.
      ...urls.map((resource) => ({ apiGroup: undefined, resource, name: undefined })),
    ];
    return objects.flatMap((object) => rule.verbs.map((verb) => ({ subject, rule, verb, namespace, ...object })));
  });
}

/** Lists who may do what. "Who" is the role itself if Helm fills in the account's name, or if neither version binds the role. */
export function permissionsOf(manifests: Manifests, otherSide: Manifests): Permission[] {
  const bound = manifests.bindings.flatMap((binding) => {
    const subjects = new Set(binding.subjects.map(({ name, label }) => (isTemplated(name) ? binding.role : label)));
    return rolesBoundBy(manifests, binding).flatMap((role) =>
      [...subjects].flatMap((subject) => expand(role, subject, binding.namespace)),
    );
  });
  const isBoundIn = (side: Manifests, role: Role): boolean =>
    side.bindings.some((binding) => rolesBoundBy({ ...side, roles: [role] }, binding).length > 0);
  const unbound = manifests.roles.filter((role) => !isBoundIn(manifests, role) && !isBoundIn(otherSide, role));
  return [...bound, ...unbound.flatMap((role) => expand(role, role.name, role.namespace))];
}

function resourceCovers(outer: Permission, inner: Permission): boolean {
  if (outer.apiGroup === undefined || inner.apiGroup === undefined) {
    const isPrefix = outer.resource.endsWith("*") && inner.resource.startsWith(outer.resource.slice(0, -1));
    return outer.apiGroup === inner.apiGroup && (isPrefix || outer.resource === inner.resource);
  }
  const isSameSubresource =
    outer.resource.startsWith("*/") && inner.resource.includes("/") && inner.resource.endsWith(outer.resource.slice(1));
  return (
    ["*", inner.apiGroup].includes(outer.apiGroup) &&
    (["*", inner.resource].includes(outer.resource) || isSameSubresource)
  );
}

/** Whether the verb and resource of `outer` include those of `inner`, as `*` on `pods` includes `get` on `pods`. */
function coversOperation(outer: Permission, inner: Permission): boolean {
  return (outer.verb === "*" || outer.verb === inner.verb) && resourceCovers(outer, inner);
}

/** Whether `outer` applies to every object name and namespace that `inner` applies to. */
function coversReach(outer: Permission, inner: Permission): boolean {
  return (["name", "namespace"] as const).every((field) => outer[field] === undefined || outer[field] === inner[field]);
}

function sidesOf(permissions: readonly Permission[]): Side[] {
  const groups = groupBy(permissions, ({ rule, namespace, apiGroup, resource }) =>
    JSON.stringify([rule.file, rule.line, namespace, apiGroup, resource]),
  );
  return [...groups.values()].map((group) => {
    const [{ rule, namespace, apiGroup, resource }] = group;
    const resourceNames = unique(group.flatMap(({ name }) => name ?? []));
    const namedScope = namespace === undefined ? "cluster-wide" : `in namespace ${code(namespace)}`;
    const scope = namespace === DEFAULT_NAMESPACE ? "in its own namespace" : namedScope;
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
  // The permissions within a wildcard, such as `get` within `*`. Replacing `*` with `get` is then "narrowed" and not "lost".
  const partsIn = (side: readonly Permission[]): Permission[] =>
    side.filter((each) => coversOperation(operation, each));
  const state = (
    own: Permission[],
    other: Permission[],
    side: readonly Permission[],
  ): { isEmpty: boolean; isKept: boolean } => ({
    isEmpty: own.length === 0 && partsIn(side).length === 0,
    isKept: own.every((each) => other.some((wider) => coversReach(wider, each))),
  });
  const change = classify(state(before, after, old), state(after, before, now));
  if (!change) return [];
  const shown = (own: readonly Permission[], side: readonly Permission[]): Side[] => {
    const parts = partsIn(side);
    const verbs =
      operation.verb === "*" ? [`the verb is ${codeList(unique(parts.map(({ verb }) => verb)), 12, "or")}`] : [];
    return own.length > 0
      ? sidesOf(own)
      : sidesOf(parts).map((each) => ({ ...each, terms: [...each.terms, ...verbs] }));
  };
  const { subject: policy, verb, resource } = operation;
  return [
    { change, policy, actions: [verb], resources: [resource], before: shown(before, old), after: shown(after, now) },
  ];
}

/** When access is lost, lists what remains nearby: other verbs on the resource, and the same verb on its subresources. */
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

/** Combines changes that differ only in their resource, so that the report lists those resources together. */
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

/** Compares the permissions that one user, group or service account has before (`old`) and after (`now`) a change. */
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
