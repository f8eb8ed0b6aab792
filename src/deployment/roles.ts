// Which of a deployment's roles an ARN in a policy stands for.
import type { Text } from "../policy/text.js";
import { groupBy, memoizeWeakly } from "../support/collections.js";
import { UNKNOWN } from "../support/masks.js";
import { hasWildcard } from "../support/wildcard.js";
import type { Deployment, Holder } from "./model.js";

const indexOf = memoizeWeakly(({ holders }: Deployment) => {
  const roles = holders.filter(({ type, declaration }) => type === "role" && declaration);
  return {
    // The role that SAM or Serverless makes for a function has the function's `name`, and references use its `alias` instead.
    byAddress: groupBy(roles, ({ name, alias }) => alias ?? name),
    byName: groupBy(roles, ({ deployedName }) => deployedName?.written),
  };
});

/** The roles that an ARN is sure to name, or none. There are several when a condition chooses among roles of one name. */
export function rolesNamedBy(deployment: Deployment, { written, masked, unknowns }: Text): readonly Holder[] {
  const { byAddress, byName } = indexOf(deployment);
  // A role's name is unique in its account, so the path in the ARN can be ignored.
  const name = masked === UNKNOWN ? masked : /^arn:.*:role\/(?:.*\/)?([^/]+)$/.exec(masked)?.[1];
  if (name === undefined || hasWildcard(name)) return [];
  const { address, isOneOfSeveral } = (name === UNKNOWN ? unknowns.at(-1)?.refersTo : undefined) ?? {};
  if (isOneOfSeveral) return [];
  const referred = address === undefined ? undefined : byAddress.get(address);
  return referred ?? (masked === UNKNOWN ? undefined : byName.get(written.slice(written.lastIndexOf("/") + 1))) ?? [];
}
