// Resource types that a call needs only because they contain the resource that it acts on, as Glue's catalog contains a table.
// Source: "Specifying AWS Glue resource ARNs", and the reference, which lists the parent beside the child for each such action.
import type { Action, Target } from "../aws/types.js";

/** By service, each parent with the types that it contains. */
const CHILDREN: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  glue: {
    catalog: ["database", "table", "userdefinedfunction", "connection"],
    database: ["table", "userdefinedfunction"],
  },
  s3: { accessgrantsinstance: ["accessgrant", "accessgrantslocation"] },
  securitylake: { "data-lake": ["subscriber"] },
  sso: { Instance: ["PermissionSet", "Application", "TrustedTokenIssuer"] },
};

/** Whether each of `targets` only contains what the call acts on. A grant on every such parent reaches no child by itself. */
export function areOnlyParents(action: Action, targets: readonly Target[]): boolean {
  const parents = Object.hasOwn(CHILDREN, action.service) ? CHILDREN[action.service] : undefined;
  // A tagging action lists every type of its service, and acts on any one of them alone.
  if (!parents || action.accessLevels[0] === "Tagging") return false;
  return targets.every((parent) => action.targets.some(({ type }) => parents[parent.type.name]?.includes(type.name)));
}
