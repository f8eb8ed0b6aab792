// A dead grant was never tried, so nobody has seen how much it reaches. Bringing it to life must not open a whole account.
import type { Policy, Value } from "../policy/model.js";
import { tagRoleOf } from "../reference/aws/condition-keys.js";
import { onlyDescribes } from "../reference/calls/gravity.js";
import type { Action } from "../reference/aws/types.js";
import { FILLED } from "../support/masks.js";
import { arnPattern } from "../access/resources/arn.js";
import { grantsOf, mayWork, type Grant } from "../access/grants/grants.js";
import { isTagCondition } from "../access/conditions/guards.js";
import { isWideOpen } from "./tag-scope.js";

/** Whether a grant reaches every resource of its type. A request tag says nothing of a resource that exists. */
function isOpen({ statement, target, resources, conditions }: Grant): boolean {
  // In a resource's own policy, `*` is that one resource.
  if (!target || statement.principals) return false;
  const tags = conditions.filter(isTagCondition);
  const isConfined =
    target.part === "acted-on" ? tags.some(({ name }) => tagRoleOf(name) === "resource") : tags.length > 0;
  // `arn:aws:s3:::${aws:username}/*` has the shape of every object's ARN, and yet is one bucket's.
  const isOne = (resource: Value): boolean => arnPattern(resource).fields?.resource.includes(FILLED) === true;
  return !isConfined && resources.some((resource) => isWideOpen(resource, target) && !isOne(resource));
}

/**
 * A grant in `after` that opens every resource of a type, which no grant in `before` did. An action that only describes
 * counts only where `before` held it to some resources, since it is commonly granted on `*`.
 */
export function openedGrant(before: readonly Policy[], after: readonly Policy[], action: Action): Grant | undefined {
  const had = grantsOf(before, action).filter(mayWork);
  if (had.length === 0 && onlyDescribes(action)) return undefined;
  const wasOpen = new Set(had.filter(isOpen).map(({ target }) => target));
  const opened = grantsOf(after, action).filter(
    (grant) => !wasOpen.has(grant.target) && mayWork(grant) && isOpen(grant),
  );
  // The plainest type, such as a bucket before an access point, is the one to tell the reader of.
  return opened.sort((a, b) => (a.target?.type.name.length ?? 0) - (b.target?.type.name.length ?? 0))[0];
}
