// The data of a `tag-conditionable` finding, from which its sentences are made.
import { knownAction } from "../../src/reference/aws/actions.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import type { Untaggable } from "../../src/reference/calls/untaggable.js";
import { unique } from "../../src/support/collections.js";
import type { AffectedItem, Unseen } from "../shared/helpers.js";
import type { Names } from "./inference.js";
import type { Leniency } from "./severity.js";

export interface OpenItem extends AffectedItem {
  /** The statement's `Resource` entries that cover every resource of a type, such as `*` or `instance/*`. */
  readonly resources: readonly string[];
  /** The key of a condition, other than on a tag, that already narrows the call. */
  readonly guard: string | undefined;
  /** Set if a tag condition would break the call rather than limit it: the reason, and what to do instead. */
  readonly stopped: Pick<Untaggable, "reason" | "instead" | "source"> | undefined;
}

export interface OpenStatement {
  readonly hasNotAction: boolean;
  readonly hasNotResource: boolean;
  /** The statement's actions that work only on `"Resource": "*"`. A tag condition would block them, so they must not get one. */
  readonly mustStay: readonly string[];
  /** The statement's actions that a tag condition would break for the statement's holders. */
  readonly mustNotBeTagged: readonly string[];
  /** A warning to put before the advice, if a tag condition would break some kinds of role and this role may be one. */
  readonly caution: string | undefined;
  readonly leniency: Leniency | undefined;
  readonly isPublished: boolean;
  /** True for a policy file that a Terraform module attaches to a role which its caller names. */
  readonly awaitsCaller: boolean;
  readonly unseen: Unseen;
  readonly names: Names;
}

/** A finding's item, with its action and resource types looked up in the reference. */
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

/** The action's resource types, minus those that a create call only uses (a subnet), unless that would leave none. */
export function ownTargets({ targets }: Open): readonly Target[] {
  return targets.some(isReferredTo) && !targets.every(isReferredTo)
    ? targets.filter((target) => !isReferredTo(target))
    : targets;
}

function isReferredTo({ part }: Target): boolean {
  return part === "referred-to";
}
