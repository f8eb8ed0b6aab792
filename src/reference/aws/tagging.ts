// Says how an action relates to tags: whether it sets them, creates something taggable, or can be limited by them.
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

/** The resource types that the action creates, whether as its purpose or as a by-product. */
export function createdTargets({ targets }: Action): Target[] {
  return targets.filter(({ part }) => part === "created" || part === "by-product");
}

/** Whether the action is a `Put` that creates its resource if absent and otherwise updates it, like `events:PutRule`. */
export function isUpsert({ creates, name }: Action): boolean {
  return creates === "sometimes" && name.startsWith("Put");
}

/**
 * The action's resource types in which AWS publishes resources of its own, such as SSM documents. Those have no account in their
 * ARN and none of the user's tags. Empty unless the action takes more than one taggable type.
 */
export function awsOwnedTargets({ taggableTargets }: Action): Target[] {
  const hasAccount = (template: string): boolean => template.split(":")[4] !== "";
  return taggableTargets.length > 1
    ? taggableTargets.filter(
        ({ type }) =>
          type.allArns.length > type.arns.length && type.arns.every(hasAccount) && !type.allArns.every(hasAccount),
      )
    : [];
}

/** The action's required resource types that no tag condition can limit, such as the alias for `kms:CreateAlias`. */
export function taglessTargets({ targets }: Action): Target[] {
  return targets.filter(({ required, tagKey, part }) => required && !tagKey && part !== "referred-to");
}

export function isTagConditionable({ taggableTargets }: Action): boolean {
  return taggableTargets.length > 0;
}

/** Guesses which tagging actions apply to what `action` creates. `TagResource` comes first, as it replaces older names. */
function guessTaggingActions(action: Action): Action[] {
  const all = actionsMatching(`${action.service}:*tag*`).filter(addsTags);
  const created = createdTargets(action).map(({ type }) => type);
  const fitting = all.filter(({ targets }) => targets.some(({ type }) => created.includes(type)));
  const rank = ({ name }: Action): number => Number(name !== "TagResource");
  return fitting.length > 0 ? fitting.sort((a, b) => rank(a) - rank(b)) : all;
}

/** Whether AWS documents the tagging action for this action, so that `taggingActionsFor` does not have to guess. */
export function hasListedTagging({ id }: Action): boolean {
  return listedTaggingActions(id).some(findAction);
}

/** The actions that can authorise the tags which a create call sends, such as `ec2:CreateTags`. Recommend the first. */
export const taggingActionsFor = memoize((action: Action): Action[] =>
  hasListedTagging(action) ? collect(listedTaggingActions(action.id), findAction) : guessTaggingActions(action),
);
