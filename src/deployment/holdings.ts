// The one walk over a holder's policies: its own, its groups', and its permissions boundary.
import { Identities, type Tests } from "../policy/identities.js";
import { allOf, anyOf, entails, TRUE, type Logic } from "../policy/logic.js";
import type { Policy, Value } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
import { isOpaque } from "../policy/tree.js";
import { memoizeWeakly } from "../support/collections.js";
import { isExternal, type Attachment, type ExternalAttachment, type Holder } from "./model.js";

/** One way in which a holder gets a policy. `presence` says when it does, given that the holder is deployed. */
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

/** One presence for each attachment that gives the holder the policy, with the holder's and the policy's own conditions. */
export function waysOfHolding(holder: Holder, policy: Policy): Presence[] {
  const ways = holdingsOf(holder).filter(({ policies }) => policies.includes(policy));
  const own = both(holder.presence, policy.presence);
  return ways.length > 0 ? ways.map(({ presence }) => both(own, presence)) : [own];
}

/** When the holder has the policy in any way, and a part of the policy, such as a statement, is deployed too. */
export function whenHeld(holder: Holder, policy: Policy, part: Presence = ALWAYS): Logic {
  return anyOf(waysOfHolding(holder, policy).map((way) => whenOf(holder, both(way, part))));
}

/** The boundaries that the holder has in every deployment. Templates often take one as an option that is off by default. */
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
