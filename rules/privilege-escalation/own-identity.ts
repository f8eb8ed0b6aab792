import { holdingsOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Value } from "../../src/policy/model.js";
import { UNKNOWN } from "../../src/support/masks.js";
import { covers } from "../../src/support/wildcard.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { newSpelling } from "../../src/access/spelling.js";

/** The template address of the resource that an ARN refers to, as in `${Role.Arn}` or `arn:...:role/${Role}`. */
function addressIn({ masked, unknowns }: Value): string | undefined {
  const reference = masked === UNKNOWN || masked.endsWith(`/${UNKNOWN}`) ? unknowns.at(-1)?.refersTo : undefined;
  return reference?.isOneOfSeveral ? undefined : reference?.address;
}

function names(resource: Value, { type, name, alias, deployedName, path }: Holder): boolean {
  if (type && addressIn(resource) === (alias ?? name)) return true;
  if (!type || !deployedName || !arnPattern(resource).fields) return false;
  const spell = newSpelling();
  const own = `${type}${path ? spell(path, false) : "/"}${spell(deployedName, false)}`;
  return covers(spell(resource, false).split(":").slice(5).join(":"), own);
}

export function isCallersUser({ masked }: Value): boolean {
  return /:user\/(.*\/)?\$\{aws:username\}$/i.test(masked);
}

export function isHolderItself(resource: Value, holder: Holder): boolean {
  return names(resource, holder) || (holder.type !== "role" && isCallersUser(resource));
}

export function isOwnGroup(resource: Value, holder: Holder): boolean {
  return [holder, ...holder.groups.map(({ group }) => group)].some(
    (each) => each.type === "group" && names(resource, each),
  );
}

export function isOwnPolicy(resource: Value, holder: Holder): boolean {
  const address = addressIn(resource);
  const spell = newSpelling();
  return holdingsOf(holder).some(
    ({ kind, arn, address: own }) =>
      (address !== undefined && address === own) ||
      (arn !== undefined && kind !== "aws" && covers(spell(resource, false), spell(arn, false))),
  );
}
