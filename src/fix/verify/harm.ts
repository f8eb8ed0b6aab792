// A repair that adds access is offered only if the holder gains no more than its author could have foreseen.
import { sayHazard } from "../../../rules/shared/hazard-wording.js";
import { newHazards, withPolicies } from "../../../rules/shared/hazards.js";
import { openedGrant } from "../../advice/revival.js";
import type { Deployment, Holder } from "../../deployment/model.js";
import type { Policy } from "../../policy/model.js";
import { findAction } from "../../reference/aws/actions.js";
import { nameOfTarget } from "../../reference/calls/copies.js";
import { collect, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { Unfixable } from "../edit/edit.js";
import type { Plan } from "../plan/index.js";

/**
 * `edit` gives each policy as the plans leave it. New findings do not show all of this: a rule says only info of a
 * holder that is broad on purpose, and of a grant that only reads.
 */
export function harmOf(
  plans: readonly Plan[],
  holder: Holder,
  edit: (policy: Policy) => Policy,
  deployment: Deployment,
): Unfixable | undefined {
  if (plans.every(({ effect }) => effect === "narrows") || holder.policies.some(({ kind }) => kind !== "identity"))
    return undefined;
  const after = withPolicies(holder, edit);
  const [hazard] = newHazards(holder, after, deployment);
  if (hazard) return new Unfixable(`the edit would ${sayHazard(hazard)}`);
  const revived = unique(collect(plans, ({ effect, actions }) => (effect === "corrects" ? actions : undefined)));
  for (const action of collect(revived, findAction)) {
    const target = openedGrant(holder.policies, after.policies, action)?.target;
    if (target)
      return new Unfixable(
        `the edit would open every ${code(nameOfTarget(target))} to ${code(action.id)}. Name the resources that need it`,
      );
  }
  return undefined;
}
