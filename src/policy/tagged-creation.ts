// Grants that let a call create something only with tags.
import type { Action } from "../reference/actions.js";
import { tagRoleOf } from "../reference/condition-keys.js";
import { lookUp, MANAGED_ROLE_VARIABLES } from "../reference/corrections.js";
import { matches } from "../support/wildcard.js";
import type { Grant } from "./grants.js";
import { failsWhenAbsent, narrowsValues } from "./guards.js";
import type { Condition, Policy } from "./model.js";
import { isKnown } from "./text.js";

export function requiresTags(condition: Condition): boolean {
  const role = tagRoleOf(condition.name);
  return (role === "request" || role === "names") && failsWhenAbsent(condition);
}

/** `ec2:CreateAction` and its kin confine a grant of tagging to the calls that they name. */
export function admitsCall({ conditions }: Grant, { name }: Action): boolean {
  return conditions
    .filter((condition) => condition.name.endsWith(":createaction") && narrowsValues(condition))
    .every(({ values }) =>
      values.some((value) => !isKnown(value) || matches(value.written.toLowerCase(), name.toLowerCase())),
    );
}

function tagsForManagedRole(condition: Condition): boolean {
  return (
    requiresTags(condition) &&
    condition.values.some(({ written }) => lookUp(MANAGED_ROLE_VARIABLES, written).length > 0)
  );
}

/** A policy that only allows tagged creation, for a role whose managed policies may grant what it lacks. */
export function isSupplement({ statements }: Policy): boolean {
  return statements.every(({ conditions }) => conditions.some(tagsForManagedRole));
}

/** Whether it adds to managed policies that are attached by ARN, to the holder whose policies `company` is. */
export function supplementsUnseen(policy: Policy, company: readonly Policy[]): boolean {
  return policy.holders.some(({ policies, hasOthers }) => policies === company && hasOthers) && isSupplement(policy);
}
