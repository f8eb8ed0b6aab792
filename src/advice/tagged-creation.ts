// Grants that let a call create something only with tags.
import { failsWhenAbsent } from "../policy/conditions.js";
import type { Condition, Policy } from "../policy/model.js";
import { ADD_ONS, type AddOn } from "../reference/calls/add-ons.js";
import { tagRoleOf } from "../reference/aws/condition-keys.js";
import type { Action } from "../reference/aws/types.js";
import type { Grant } from "../access/grants/grants.js";
import { holdsFor } from "../access/conditions/keys.js";

export function requiresTags(condition: Condition): boolean {
  const role = tagRoleOf(condition.name);
  return (role === "request" || role === "names") && failsWhenAbsent(condition);
}

/** `ec2:CreateAction` and its kin confine a grant of tagging to the calls that they name. */
export function admitsCall({ conditions }: Grant, { name }: Action): boolean {
  return conditions.every((each) => !each.name.endsWith(":createaction") || holdsFor(each, [name]) !== "no");
}

/** The add-on from AWS's guides that this policy is, if any. The managed policies beside it may grant what it lacks. */
export function addOnOf({ statements }: Policy): AddOn | undefined {
  return ADD_ONS.find(({ tagValue }) => {
    const isMark = (condition: Condition): boolean =>
      requiresTags(condition) &&
      condition.values.some(({ written }) => written.toLowerCase() === tagValue.toLowerCase());
    return statements.every(({ conditions }) => conditions.some(isMark));
  });
}
