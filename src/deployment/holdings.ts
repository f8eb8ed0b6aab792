// The one walk over a holder's policies: its own, its groups', and its permissions boundary.
import type { Policy } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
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

export function presenceOfHolding(holder: Holder, policy: Policy): Presence {
  const way = identityHoldingsOf(holder).find(({ policies }) => policies.includes(policy));
  return both(both(holder.presence, way?.presence), policy.presence);
}
