// What an action does with tags: creates something that can carry them, sets them, or only meets them.
import { collect, memoize } from "../../support/collections.js";
import { actionsMatching, findAction } from "./actions.js";
import { tagRoleOf } from "./condition-keys.js";
import { listedTaggingActions } from "./operations.js";
import type { Action, Target } from "./types.js";

export function isTaggingAction({ accessLevels, name }: Pick<Action, "accessLevels" | "name">): boolean {
  return accessLevels[0] === "Tagging" && name.toLowerCase().includes("tag") && !name.startsWith("List");
}

export function addsTags(action: Action): boolean {
  return isTaggingAction(action) && !/^(Untag|Delete|Remove)/i.test(action.name);
}

export const hasRequestTag = memoize((keys: readonly string[]) => keys.some((key) => tagRoleOf(key) === "request"));

export function sendsTags(action: {
  conditionKeys: readonly string[];
  targets: readonly Pick<Target, "conditionKeys">[];
}): boolean {
  return hasRequestTag(action.conditionKeys) || action.targets.some((target) => hasRequestTag(target.conditionKeys));
}

/** The types that the call brings into being. */
export function createdTargets({ targets }: Action): Target[] {
  return targets.filter(({ part }) => part === "created" || part === "by-product");
}

/** A `Put` that makes its resource if there is none, and else changes it. */
export function isUpsert({ creates, name }: Action): boolean {
  return creates === "sometimes" && name.startsWith("Put");
}

/** The types, among others that the call takes, of which AWS publishes its own. Those have no account, and no tags of yours. */
export function awsOwnedTargets({ taggableTargets }: Action): Target[] {
  const hasAccount = (template: string): boolean => template.split(":")[4] !== "";
  return taggableTargets.length > 1
    ? taggableTargets.filter(
        ({ type }) =>
          type.allArns.length > type.arns.length && type.arns.every(hasAccount) && !type.allArns.every(hasAccount),
      )
    : [];
}

/** The types that every call is also authorised on, and that no tag key reaches: the alias, for `kms:CreateAlias`. */
export function taglessTargets({ targets }: Action): Target[] {
  return targets.filter(({ required, tagKey, part }) => required && !tagKey && part !== "referred-to");
}

export function isTagConditionable({ taggableTargets }: Action): boolean {
  return taggableTargets.length > 0;
}

/** The service's tagging actions for what the call creates. `TagResource` has replaced the older names, so it leads. */
function guessTaggingActions(action: Action): Action[] {
  const all = actionsMatching(`${action.service}:*tag*`).filter(addsTags);
  const created = createdTargets(action).map(({ type }) => type);
  const fitting = all.filter(({ targets }) => targets.some(({ type }) => created.includes(type)));
  const rank = ({ name }: Action): number => Number(name !== "TagResource");
  return fitting.length > 0 ? fitting.sort((a, b) => rank(a) - rank(b)) : all;
}

/** Whether AWS names the call's tagging action, so that it is no guess. */
export function hasListedTagging({ id }: Action): boolean {
  return listedTaggingActions(id).some(findAction);
}

/** The actions, any of which may authorise the tags that a create call sends. The first is the one to advise. */
export const taggingActionsFor = memoize((action: Action): Action[] =>
  hasListedTagging(action) ? collect(listedTaggingActions(action.id), findAction) : guessTaggingActions(action),
);
