// Says whether a condition key is present when AWS authorises an action on a given type of resource.
import { memoize, unique } from "../../support/collections.js";
import { isOnSeveralPages } from "./citations.js";
import { findConditionKey, isFederationKey, listsKey, tagRoleOf } from "./condition-keys.js";
import { EXTRA_ACTION_KEYS, lookUp } from "../corrections.js";
import { readService } from "./data.js";
import type { Action, Target } from "./types.js";

/** Whether a request carries a condition key. `unsure` means that the reference is known to be incomplete on the point. */
export type Support = "yes" | "no" | "unsure";

type Keyed = Pick<Action, "conditionKeys">;

function isTagKey(key: string): boolean {
  return tagRoleOf(key) !== undefined;
}

/**
 * The tag condition keys that the reference lists for `action`, plus those in its row for `target`. If that row has none, uses
 * the resource type's keys, like `aws:ResourceTag`, leaving out `aws:RequestTag`, which applies only to creating the resource.
 */
export function tagKeysOf(action: Keyed, target: (Keyed & { type: Keyed }) | undefined): readonly string[] {
  const own = tagKeysIn(action.conditionKeys);
  if (!target) return own;
  const row = tagKeysIn(target.conditionKeys);
  const ofType = row.length > 0 ? row : resourceTagKeysIn(target.type.conditionKeys);
  return own.length > 0 ? unionWith(own)(ofType) : ofType;
}

// These three are cached by the identity of the list, since many actions of a service share one list of keys.
const unionWith = memoize((own: readonly string[]) => memoize((more: readonly string[]) => unique([...more, ...own])));
const tagKeysIn = memoize((keys: readonly string[]) => keys.filter(isTagKey));
const resourceTagKeysIn = memoize((keys: readonly string[]) => keys.filter((key) => tagRoleOf(key) === "resource"));

function tagKeySupport(action: Action, target: Target | undefined, key: string): Support {
  const role = tagRoleOf(key);
  const listed = tagKeysOf(action, target);
  if (listsKey(listed, key)) return target || role !== "resource" ? "yes" : "unsure";
  const roles = listed.map(tagRoleOf);
  if (role === "names") return roles.includes("request") ? "yes" : "no";
  // Outside EC2, the tags that a create call sends often show up in `aws:ResourceTag` too, though the resource is new.
  const isTaggedAtBirth =
    role === "resource" && action.service !== "ec2" && action.creates === "always" && roles.includes("request");
  if (isTaggedAtBirth && key.startsWith("aws:")) return "unsure";
  // A service that lists `ec2:ResourceTag`, say, usually supports `aws:ResourceTag` too, and the other way round.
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

/** The condition keys that a service defines, but that neither the reference nor our corrections list for any action. */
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

/** Whether the lower-cased condition `key` is in the request when AWS authorises `action` on the resource type `target`. */
export function keySupport(action: Action, target: Target | undefined, key: string): Support {
  const support = listedSupport(action, target, key);
  if (support !== "no") return support;
  // Answer `unsure` where the reference has gaps. If it defines a key but lists it under no action, this action may have it.
  const isInDoubt =
    isOnSeveralPages(action) ||
    listsKey(lookUp(EXTRA_ACTION_KEYS, action.id), key) ||
    listsKey(unplacedKeysOf(action.service), key);
  return isInDoubt ? "unsure" : "no";
}
