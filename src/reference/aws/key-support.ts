// Which condition keys a call carries, for each resource that it touches.
import { memoize, unique } from "../../support/collections.js";
import { isOnSeveralPages } from "./citations.js";
import { findConditionKey, isFederationKey, listsKey, tagRoleOf } from "./condition-keys.js";
import { EXTRA_ACTION_KEYS, lookUp } from "../corrections.js";
import { readService } from "./data.js";
import type { Action, Target } from "./types.js";

/** `unsure` is for the places where the reference is known to be incomplete. */
export type Support = "yes" | "no" | "unsure";

type Keyed = Pick<Action, "conditionKeys">;

function isTagKey(key: string): boolean {
  return tagRoleOf(key) !== undefined;
}

/**
 * The tag keys of an action on one type. The call's own keys hold for every type. Unless the row names one,
 * the type's record adds the resource's tags, but never request tags: it lists those for the create call.
 */
export function tagKeysOf(action: Keyed, target: (Keyed & { type: Keyed }) | undefined): readonly string[] {
  const own = tagKeysIn(action.conditionKeys);
  if (!target) return own;
  const row = tagKeysIn(target.conditionKeys);
  const ofType = row.length > 0 ? row : resourceTagKeysIn(target.type.conditionKeys);
  return own.length > 0 ? unionWith(own)(ofType) : ofType;
}

// A service's actions share their lists of keys.
const unionWith = memoize((own: readonly string[]) => memoize((more: readonly string[]) => unique([...more, ...own])));
const tagKeysIn = memoize((keys: readonly string[]) => keys.filter(isTagKey));
const resourceTagKeysIn = memoize((keys: readonly string[]) => keys.filter((key) => tagRoleOf(key) === "resource"));

function tagKeySupport(action: Action, target: Target | undefined, key: string): Support {
  const role = tagRoleOf(key);
  const listed = tagKeysOf(action, target);
  if (listsKey(listed, key)) return target || role !== "resource" ? "yes" : "unsure";
  const roles = listed.map(tagRoleOf);
  if (role === "names") return roles.includes("request") ? "yes" : "no";
  // Outside EC2, a create call commonly shows the tags that it sends as the new resource's own.
  const isTaggedAtBirth =
    role === "resource" && action.service !== "ec2" && action.creates === "always" && roles.includes("request");
  if (isTaggedAtBirth && key.startsWith("aws:")) return "unsure";
  // A service's own spelling of a tag key and the global one mostly go together.
  const isOwnOrGlobal = key.startsWith("aws:") || key.startsWith(`${action.service}:`);
  return isOwnOrGlobal && roles.includes(role) ? "unsure" : "no";
}

function listedSupport(action: Action, target: Target | undefined, key: string): Support {
  if (isTagKey(key)) return tagKeySupport(action, target, key);
  if (findConditionKey(key)?.isGlobal) return "yes";
  if (listsKey(action.conditionKeys, key) || (target && listsKey(target.conditionKeys, key))) return "yes";
  if (target && listsKey(target.type.conditionKeys, key)) return "yes";
  return isFederationKey(key) || (key.startsWith("aws:") && !findConditionKey(key)) ? "unsure" : "no";
}

/** The keys that a service defines, and that neither a row of the reference nor a correction gives to any action. */
const unplacedKeysOf = memoize((service: string): readonly string[] => {
  const { keys, lists, types } = readService(service);
  const placed = new Set(
    [
      ...lists.flat(),
      ...types.flatMap(({ conditionKeys }) => conditionKeys),
      ...EXTRA_ACTION_KEYS.flatMap(({ add = [] }) => add),
    ].map((key) => key.toLowerCase()),
  );
  return keys.map(([key]) => key).filter((key) => !key.startsWith("aws:") && !placed.has(key.toLowerCase()));
});

/** Whether the call carries a lower-cased `key` when it is authorised against `target`. */
export function keySupport(action: Action, target: Target | undefined, key: string): Support {
  const support = listedSupport(action, target, key);
  if (support !== "no") return support;
  // Some call must carry a key that the service defines, and the reference does not say which.
  const isInDoubt =
    isOnSeveralPages(action) ||
    listsKey(lookUp(EXTRA_ACTION_KEYS, action.id), key) ||
    listsKey(unplacedKeysOf(action.service), key);
  return isInDoubt ? "unsure" : "no";
}
