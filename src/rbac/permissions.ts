// What each subject may do, one verb on one resource at a time.
import { isTemplated } from "./helm.js";
import type { Binding, Manifests, RbacRule, Role } from "./read.js";

export interface Permission {
  readonly subject: string;
  readonly rule: RbacRule;
  readonly verb: string;
  /** Undefined for a non-resource URL. */
  readonly apiGroup: string | undefined;
  readonly resource: string;
  /** Undefined for every name. */
  readonly name: string | undefined;
  /** Undefined for the whole cluster. */
  readonly namespace: string | undefined;
}

export function rolesBoundBy({ roles }: Manifests, binding: Binding): Role[] {
  const named = roles.filter(
    ({ name, namespace }) => name === binding.role && (namespace === undefined) === binding.isClusterRole,
  );
  const inNamespace = named.filter(({ namespace }) => namespace === binding.namespace);
  // One of the two may leave its namespace to be filled in.
  const isOpen = (namespace = ""): boolean => isTemplated(namespace) || namespace.startsWith("(");
  return binding.isClusterRole
    ? named
    : inNamespace.length > 0
      ? inNamespace
      : named.filter(({ namespace }) => isOpen(namespace) || isOpen(binding.namespace));
}

function expand({ rules }: Role, subject: string, namespace: string | undefined): Permission[] {
  return rules.flatMap((rule) => {
    const names = rule.resourceNames.length > 0 ? rule.resourceNames : [undefined];
    const objects = [
      ...rule.apiGroups.flatMap((apiGroup) =>
        rule.resources.flatMap((resource) => names.map((name) => ({ apiGroup, resource, name }))),
      ),
      // A URL belongs to no namespace, so only a cluster-wide binding grants it.
      ...(namespace === undefined ? rule.nonResourceURLs : []).map((resource) => ({
        apiGroup: undefined,
        resource,
        name: undefined,
      })),
    ];
    return objects.flatMap((object) => rule.verbs.map((verb) => ({ subject, rule, verb, namespace, ...object })));
  });
}

/** A role that neither side binds is its own subject, and so are those whose subjects' names are template expressions. */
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

/** Whether `outer` is about the same verb and resource as `inner`, or more. */
export function coversOperation(outer: Permission, inner: Permission): boolean {
  return (outer.verb === "*" || outer.verb === inner.verb) && resourceCovers(outer, inner);
}

/** Whether `outer` reaches every name and namespace that `inner` does. */
export function coversReach(outer: Permission, inner: Permission): boolean {
  return (["name", "namespace"] as const).every((field) => outer[field] === undefined || outer[field] === inner[field]);
}
