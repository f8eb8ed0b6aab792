// Checks that repairing a grant that never worked, such as a misspelt action, does not open every resource of a type. Nobody
// has seen how much such a grant allows, because it has never been in effect.
import type { Policy, Value } from "../policy/model.js";
import { tagRoleOf } from "../reference/aws/condition-keys.js";
import { onlyDescribes } from "../reference/calls/gravity.js";
import type { Action } from "../reference/aws/types.js";
import { FILLED } from "../support/masks.js";
import { arnPattern } from "../access/resources/arn.js";
import { grantsOf, mayWork, type Grant } from "../access/grants/grants.js";
import { isTagCondition } from "../access/conditions/guards.js";
import { isWideOpen } from "./tag-scope.js";

/** Whether a grant covers every resource of its type. A request tag does not limit access to existing resources. */
function isOpen({ statement, target, resources, conditions }: Grant): boolean {
  // In a resource policy, `*` means only the resource that the policy is attached to.
  if (!target || statement.principals) return false;
  const tags = conditions.filter(isTagCondition);
  const isConfined =
    target.part === "acted-on" ? tags.some(({ name }) => tagRoleOf(name) === "resource") : tags.length > 0;
  // `arn:aws:s3:::${aws:username}/*` looks like a pattern for all objects, but the variable limits it to one bucket.
  const isOne = (resource: Value): boolean => arnPattern(resource).fields?.resource.includes(FILLED) === true;
  return !isConfined && resources.some((resource) => isWideOpen(resource, target) && !isOne(resource));
}

/**
 * Finds a grant in `after` that covers every resource of a type, where no grant in `before` did. An action that only
 * describes resources is commonly granted on `*`, so it counts only if `before` limited it to some resources.
 */
export function openedGrant(before: readonly Policy[], after: readonly Policy[], action: Action): Grant | undefined {
  const had = grantsOf(before, action).filter(mayWork);
  if (had.length === 0 && onlyDescribes(action)) return undefined;
  const wasOpen = new Set(had.filter(isOpen).map(({ target }) => target));
  const opened = grantsOf(after, action).filter(
    (grant) => !wasOpen.has(grant.target) && mayWork(grant) && isOpen(grant),
  );
  // Report the type with the shortest name, which is usually the most familiar: a bucket rather than an access point.
  return opened.sort((a, b) => (a.target?.type.name.length ?? 0) - (b.target?.type.name.length ?? 0))[0];
}
