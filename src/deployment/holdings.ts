// Lists every policy that applies to a holder: its own, its groups', and its permissions boundary.
import { Identities, type Tests } from "../policy/identities.js";
import { allOf, anyOf, entails, TRUE, type Logic } from "../policy/logic.js";
import type { Policy, Value } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
import { isOpaque } from "../policy/tree.js";
import { memoizeWeakly } from "../support/collections.js";
import { isExternal, type Attachment, type ExternalAttachment, type Holder } from "./model.js";

/** One way in which a holder gets a policy. Its `presence` leaves out the conditions on the holder itself. */
export type Holding = Attachment & {
  readonly layer: "identity" | "boundary";
  /** The holder itself, or the group through which a user gets the policy. */
  readonly via: Holder;
};

export const holdingsOf = memoizeWeakly((holder: Holder): readonly Holding[] => [
  ...[{ group: holder, presence: ALWAYS }, ...holder.groups].flatMap(({ group, presence }) =>
    group.attachments.map((each): Holding => ({
      ...each,
      layer: "identity",
      via: group,
      presence: both(presence, each.presence),
    })),
  ),
  ...holder.boundaries.map((each): Holding => ({ ...each, layer: "boundary", via: holder })),
]);

export function identityHoldingsOf(holder: Holder): Holding[] {
  return holdingsOf(holder).filter(({ layer }) => layer === "identity");
}

/** The managed policies that the template attaches by ARN, and whose text is not in the unit. */
export function unseenPoliciesOf(holder: Holder): ExternalAttachment[] {
  return identityHoldingsOf(holder)
    .filter(isExternal)
    .filter(({ kind }) => kind !== "generated");
}

const identitiesOf = memoizeWeakly((tests: Tests) => new Identities(tests));

/** A presence as logic, in which `Prod` and a condition defined as `Not: [Dev]` can be compared. */
export function whenOf({ tests }: { readonly tests: Tests }, presence: Presence = ALWAYS): Logic {
  return presence.length === 0 ? TRUE : allOf(presence.map(identitiesOf(tests).logicOf));
}

/** The conditions under which the holder has the policy: one presence per attachment, with the holder's and policy's own. */
export function waysOfHolding(holder: Holder, policy: Policy): Presence[] {
  const ways = holdingsOf(holder).filter(({ policies }) => policies.includes(policy));
  const own = both(holder.presence, policy.presence);
  return ways.length > 0 ? ways.map(({ presence }) => both(own, presence)) : [own];
}

/** The condition that the holder has the policy through any attachment, and that `part` (say, a statement's) holds too. */
export function whenHeld(holder: Holder, policy: Policy, part: Presence = ALWAYS): Logic {
  return anyOf(waysOfHolding(holder, policy).map((way) => whenOf(holder, both(way, part))));
}

/** The boundaries that the holder has in every deployment. This leaves out an optional boundary that is off by default. */
export function firmBoundariesOf(holder: Holder): Attachment[] {
  return holder.boundaries.filter(({ arn, presence }) => {
    const fallback = isOpaque(arn) ? arn.unknowns[0]?.default : undefined;
    const isChosenAmongOthers = holder.boundaries.length > 1;
    const isAlwaysSet = isChosenAmongOthers || entails(whenOf(holder, holder.presence), whenOf(holder, presence));
    return fallback !== null && fallback !== "" && isAlwaysSet;
  });
}

/** The ARN of a boundary whose text is not in the unit. Such a boundary may stop any request. */
export function unseenBoundaryOf(holder: Holder): Value | undefined {
  return firmBoundariesOf(holder).find(isExternal)?.arn;
}
