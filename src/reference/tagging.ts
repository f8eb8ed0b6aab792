// What an action does with tags: creates something that can carry them, sets them, or only meets them.
import { memoize, memoizeWeakly } from "../support/collections.js";
import { actionsMatching, isReadOnly, type Action, type Target } from "./actions.js";
import { tagRoleOf, type TagRole } from "./condition-keys.js";
import { lookUp, NOT_TAG_CONDITIONABLE } from "./corrections.js";
import { tagKeysOf } from "./key-support.js";

export function isTaggingAction(action: Action): boolean {
  return (
    action.accessLevels.includes("Tagging") &&
    action.name.toLowerCase().includes("tag") &&
    !action.name.startsWith("List")
  );
}

export function addsTags(action: Action): boolean {
  return isTaggingAction(action) && !/^(Untag|Delete|Remove)/i.test(action.name);
}

export const taggingActionsOf = memoize((service: string): Action[] =>
  actionsMatching(`${service}:*tag*`).filter(addsTags),
);

const hasRequestTag = memoize((keys: readonly string[]) => keys.some((key) => tagRoleOf(key) === "request"));

function plainName({ type }: Target): string {
  return type.name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

function namesTarget(action: Action, target: Target): boolean {
  return action.name.toLowerCase().replace(/s$/, "").endsWith(plainName(target).replace(/s$/, ""));
}

const CREATING_VERB =
  /^(Create|Run|Allocate|Copy|Import|Register|Request|Restore|Purchase|Provision|Clone|Launch|Submit)/;

/** The types that the call brings into being. Its other types exist already, and it only refers to them. */
export function createdTargets(action: Action): readonly Target[] {
  return isReadOnly(action) || isTaggingAction(action) ? [] : findCreated(action);
}

const findCreated = memoize((action: Action): readonly Target[] => {
  const tagged = action.targets.filter((target) => hasRequestTag(target.conditionKeys));
  if (tagged.length > 0 || !CREATING_VERB.test(action.name)) return tagged;
  const named = action.targets.filter((target) => namesTarget(action, target));
  if (!hasRequestTag(action.conditionKeys)) return action.name.startsWith("Create") ? named : [];
  return named.length > 0 ? named : action.targets.length === 1 ? action.targets : [];
});

/** Whether making something is the call's purpose. Authorising ingress makes a rule, but changes a group. */
export function isCreateCall(action: Action): boolean {
  return createdTargets(action).some((target) => target.required || CREATING_VERB.test(action.name));
}

/** The subnet or image of a launch. */
export function isOnlyReferredTo(action: Action, target: Target): boolean {
  const created = createdTargets(action);
  return created.length > 0 && !created.includes(target) && isCreateCall(action);
}

export function sendsTags(action: Action): boolean {
  return hasRequestTag(action.conditionKeys) || action.targets.some((target) => hasRequestTag(target.conditionKeys));
}

/** For each role, the key without its tag. The global one is preferred to a service's own. */
const stemsOf = memoizeWeakly((keys: readonly string[]) => {
  const stem = (role: TagRole): string | undefined => {
    const fitting = keys.filter((key) => tagRoleOf(key) === role);
    return (fitting.find((key) => key.startsWith("aws:")) ?? fitting[0])?.replace(/\/.*/, "");
  };
  return { resource: stem("resource"), request: stem("request") };
});

/** The key, such as `aws:ResourceTag`, that can confine the action on this type to tagged resources. */
export function confiningTagKey(action: Action, target: Target): string | undefined {
  return confiningKeysOf(action)[action.targets.indexOf(target)];
}

const confiningKeysOf = memoize((action: Action): (string | undefined)[] => {
  if (lookUp(NOT_TAG_CONDITIONABLE, action.lowerId).length > 0) return [];
  const created = createdTargets(action);
  return action.targets.map((target) => {
    const { resource, request } = stemsOf(tagKeysOf(action, target));
    // What does not exist yet has no tags of its own, whatever the type's record lists.
    if (created.includes(target)) return request;
    return resource ?? (isTaggingAction(action) ? undefined : request);
  });
});

export function isTagConditionable(action: Action): boolean {
  return action.targets.length > 0 && confiningKeysOf(action).some(Boolean);
}

/** The actions, any of which may authorise the tags that a create call sends. */
export const taggingActionsFor = memoize((action: Action): Action[] => {
  const all = taggingActionsOf(action.service);
  const fitting = all.filter(({ targets }) =>
    targets.some(({ type }) => createdTargets(action).some((created) => created.type === type)),
  );
  return fitting.length > 0 ? fitting : all;
});
