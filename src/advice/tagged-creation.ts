// Helpers for grants that let a call create a resource only if the call also tags it.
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

/** Whether a tagging grant works during this create call. A key such as `ec2:CreateAction` limits it to the listed calls. */
export function admitsCall({ conditions }: Grant, { name }: Action): boolean {
  return conditions.every((each) => !each.name.endsWith(":createaction") || holdsFor(each, [name]) !== "no");
}

/** Recognises a policy that AWS says to attach beside a managed one, as for EKS Auto Mode. That one may grant what it lacks. */
export function addOnOf({ statements }: Policy): AddOn | undefined {
  return ADD_ONS.find(({ tagValue }) => {
    const isMark = (condition: Condition): boolean =>
      requiresTags(condition) &&
      condition.values.some(({ written }) => written.toLowerCase() === tagValue.toLowerCase());
    return statements.every(({ conditions }) => conditions.some(isMark));
  });
}
