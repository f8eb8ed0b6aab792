// Whether a tag condition would stop a call that these holders need, going by who assumes them and what else they have.
import type { Holder } from "../deployment/model.js";
import { knownAction } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { untaggableCasesOf, type Untaggable } from "../reference/calls/untaggable.js";
import { memoize, memoizeWeakly } from "../support/collections.js";
import { entryFor } from "../access/grants/actions.js";
import { hasKnownTrust, trustedServices } from "./trust.js";

/** Only a grant by name shows what the holder is for. */
function hasByName({ policies }: Holder, id: string): boolean {
  const action = knownAction(id);
  return policies.some(({ statements }) =>
    statements.some(
      (statement) =>
        statement.effect === "Allow" && entryFor(statement, action)?.written.toLowerCase() === action.lowerId,
    ),
  );
}

function testsKey({ policies }: Holder, key: string): boolean {
  return policies.some(({ statements }) =>
    statements.some(({ conditions }) => conditions.some(({ name }) => name === key)),
  );
}

function holdsOf(holder: Holder, { assumedBy, alongside, markedBy }: Untaggable): boolean {
  return (
    (!assumedBy || trustedServices(holder).some(assumedBy)) &&
    (!alongside || hasByName(holder, alongside)) &&
    (!markedBy || testsKey(holder, markedBy))
  );
}

/** Each statement asks, and the answer takes a pass over all of the holder's. */
const verdictsOf = memoizeWeakly((holder: Holder) => memoize((each: Untaggable) => holdsOf(holder, each)));

/** A policy's holders share its text, so it is enough that a tag would stop one of them. */
export function untaggableFor(holders: readonly Holder[], action: Action): Untaggable | undefined {
  return untaggableCasesOf(action).find((each) => holders.some((holder) => verdictsOf(holder)(each)));
}

/** What to warn of where a tag would stop the call or not according to who assumes the role, and that is not known. */
export function trustCautionFor(holders: readonly Holder[], action: Action): string | undefined {
  const caution = untaggableCasesOf(action).find(({ ifTrustUnknown }) => ifTrustUnknown)?.ifTrustUnknown;
  const isUnknown = (holder: Holder): boolean => (holder.type ?? "role") === "role" && !hasKnownTrust(holder);
  return caution && holders.some(isUnknown) ? caution : undefined;
}
