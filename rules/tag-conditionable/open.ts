// What a `tag-conditionable` finding holds, and what the reference says of its items.
import { knownAction } from "../../src/reference/aws/actions.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import type { Untaggable } from "../../src/reference/calls/untaggable.js";
import { unique } from "../../src/support/collections.js";
import type { AffectedItem, Unseen } from "../shared/helpers.js";
import type { Provisioning } from "./provisioning.js";

export type Stopped = Pick<Untaggable, "reason" | "instead" | "source">;

export interface OpenItem extends AffectedItem {
  /** The statement's resources that reach every one of a type. */
  readonly resources: readonly string[];
  /** The key of a guard that narrows the call without a tag. */
  readonly guard: string | undefined;
  /** Why a tag would only stop the call, if it would. */
  readonly stopped: Stopped | undefined;
}

export interface OpenStatement {
  readonly hasNotAction: boolean;
  readonly hasNotResource: boolean;
  /** The statement's entries that take only `*`, which a tag condition would stop. */
  readonly mustStay: readonly string[];
  /** Its actions that a tag condition would stop for these holders. */
  readonly mustNotBeTagged: readonly string[];
  /** Where the advice that follows would do harm to some holders, and we cannot tell. */
  readonly caution: string | undefined;
  readonly provisioning: Provisioning | undefined;
  readonly unseen: Unseen;
}

/** An item, with what the reference says of it. */
export interface Open {
  readonly entry: string;
  readonly action: Action;
  readonly targets: readonly Target[];
  readonly isOnStar: boolean;
}

export function lookedUp({ action: entry, actionId, resourceTypes, resources }: OpenItem): Open {
  const action = knownAction(actionId);
  const targets = action.taggableTargets.filter(({ type }) => resourceTypes.includes(type.name));
  return { entry, action, targets, isOnStar: resources.includes("*") };
}

export function entriesIn(items: readonly Open[]): string[] {
  return unique(items.map(({ entry }) => entry));
}

/** Without those that a create call only refers to, if that leaves any. */
export function ownTargets({ targets }: Open): readonly Target[] {
  return targets.some(isReferredTo) && !targets.every(isReferredTo)
    ? targets.filter((target) => !isReferredTo(target))
    : targets;
}

function isReferredTo({ part }: Target): boolean {
  return part === "referred-to";
}
