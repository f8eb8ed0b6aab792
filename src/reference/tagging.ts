// What an action does with tags: creates something that can carry them, sets them, or only meets them.
import { memoize } from "../support/collections.js";
import { actionsMatching, isReadOnly, type Action, type Target } from "./actions.js";
import { tagRoleOf } from "./condition-keys.js";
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

function hasRequestTag(keys: readonly string[]): boolean {
  return keys.some((key) => tagRoleOf(key) === "request");
}

function plainName({ type }: Target): string {
  return type.name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

function namesTarget(action: Action, target: Target): boolean {
  return action.name.toLowerCase().replace(/s$/, "").endsWith(plainName(target).replace(/s$/, ""));
}

const CREATING_VERB =
  /^(Create|Run|Allocate|Copy|Import|Register|Request|Restore|Purchase|Provision|Clone|Launch|Submit)/;

/** The types that the call brings into being. Its other types exist already, and it only refers to them. */
export const createdTargets = memoize((action: Action): readonly Target[] => {
  if (isTaggingAction(action) || isReadOnly(action)) return [];
  const tagged = action.targets.filter((target) => hasRequestTag(target.conditionKeys));
  if (tagged.length > 0) return tagged;
  const named = action.targets.filter((target) => namesTarget(action, target));
  if (!hasRequestTag(action.conditionKeys)) return action.name.startsWith("Create") ? named : [];
  if (!CREATING_VERB.test(action.name)) return [];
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

function preferGlobal(keys: string[]): string | undefined {
  const key = keys.find((name) => name.startsWith("aws:")) ?? keys[0];
  return key?.slice(0, key.indexOf("/"));
}

/** The key, such as `aws:ResourceTag`, that can confine the action on this type to tagged resources. */
export function confiningTagKey(action: Action, target: Target): string | undefined {
  return confiningKeysOf(action)[action.targets.indexOf(target)];
}

const confiningKeysOf = memoize((action: Action) => action.targets.map((target) => findConfiningKey(action, target)));

function findConfiningKey(action: Action, target: Target): string | undefined {
  if (lookUp(NOT_TAG_CONDITIONABLE, action.id).length > 0) return undefined;
  const keys = tagKeysOf(action, target);
  const withRole = (role: string): string | undefined => preferGlobal(keys.filter((key) => tagRoleOf(key) === role));
  // What does not exist yet has no tags of its own, whatever the type's record lists.
  if (createdTargets(action).includes(target)) return withRole("request");
  return withRole("resource") ?? (isTaggingAction(action) ? undefined : withRole("request"));
}

export function isTagConditionable(action: Action): boolean {
  return action.targets.length > 0 && confiningKeysOf(action).some(Boolean);
}

/** The actions, any of which may authorise the tags that a create call sends. */
export function taggingActionsFor(action: Action): Action[] {
  const all = taggingActionsOf(action.service);
  const fitting = all.filter(({ targets }) =>
    targets.some(({ type }) => createdTargets(action).some((created) => created.type === type)),
  );
  return fitting.length > 0 ? fitting : all;
}
