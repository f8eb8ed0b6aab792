// Decides whether a tag condition would break a call that a role needs, judging by who assumes it and what else it may do.
import type { Holder } from "../deployment/model.js";
import { knownAction } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { untaggableCasesOf, type Untaggable } from "../reference/calls/untaggable.js";
import { memoize, memoizeWeakly } from "../support/collections.js";
import { entryFor } from "../access/grants/actions.js";
import { hasKnownTrust, trustedServices } from "./trust.js";

/** Whether the holder is allowed the action by its exact name. A wildcard says nothing about what the holder is for. */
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

/** Cached for each holder, because every statement needs the answer, and finding it scans all the holder's statements. */
const verdictsOf = memoizeWeakly((holder: Holder) => memoize((each: Untaggable) => holdsOf(holder, each)));

/** Cached for each list of holders, because every call of a module asks about the roles of all its calls. */
const verdictsAmong = memoizeWeakly((holders: readonly Holder[]) =>
  memoize((each: Untaggable) => holders.some((holder) => verdictsOf(holder)(each))),
);

/** Why a tag condition would break the action, if it would for even one of the roles that share the policy. */
export function untaggableFor(holders: readonly Holder[], action: Action): Untaggable | undefined {
  const cases = untaggableCasesOf(action);
  if (cases.length === 0) return undefined;
  const [only] = holders;
  return cases.find(only && holders.length === 1 ? verdictsOf(only) : verdictsAmong(holders));
}

/** For a role whose trust policy we lack: a warning that a tag condition would break this action if, say, Lambda assumes the role. */
export function trustCautionFor(holders: readonly Holder[], action: Action): string | undefined {
  const caution = untaggableCasesOf(action).find(({ ifTrustUnknown }) => ifTrustUnknown)?.ifTrustUnknown;
  const isUnknown = (holder: Holder): boolean => (holder.type ?? "role") === "role" && !hasKnownTrust(holder);
  return caution && holders.some(isUnknown) ? caution : undefined;
}
