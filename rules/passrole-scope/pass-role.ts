// Which roles a holder can pass, and whether it can then run code as one.
import type { Holder } from "../../src/deployment/model.js";
import type { Condition } from "../../src/policy/model.js";
import { CODE_RUNNERS, type CodeRunner } from "../../src/reference/roles/code-runners.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { collect, type Some } from "../../src/support/collections.js";
import { matches } from "../../src/support/wildcard.js";
import {
  abilitiesFor,
  abilitiesOf,
  goTogether,
  namesAnyOf,
  needsForwarding,
  widestOf,
  type Ability,
} from "../../src/access/grants/abilities.js";
import { limitsNothing } from "../../src/advice/administrator.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import type { Grant } from "../../src/access/grants/grants.js";
import { narrowsValues } from "../../src/access/conditions/guards.js";
import { serviceIn } from "../../src/advice/trust.js";

export const PASS_ROLE = "iam:PassRole";
export const PASSED_TO_SERVICE = "iam:passedtoservice";
const ASSOCIATED_RESOURCE = "iam:associatedresourcearn";

export const mayPassRoles = namesAnyOf([PASS_ROLE]);

/** These say where a role goes, or whose it is, and not which role it is. */
const LEAVES_EVERY_ROLE =
  /^(iam:(passedtoservice|associatedresourcearn)|aws:(resourceaccount|requestedregion|calledvia\w*|viaawsservice))$/;

export function leavesEveryRole({ conditions }: Grant): boolean {
  return conditions.every((condition) => LEAVES_EVERY_ROLE.test(condition.name) || limitsNothing(condition));
}

export function passesOfAnyRole(holder: Holder): Ability[] {
  return abilitiesOf(holder, PASS_ROLE, (grant) => widestOf(grant) !== undefined && leavesEveryRole(grant));
}

/** Whether the condition is sure to let a role go to the runner. */
function admits(condition: Condition, { service, steps }: CodeRunner): boolean {
  const { name, values, operator } = condition;
  if (name === ASSOCIATED_RESOURCE && narrowsValues(condition))
    return values.some((value) => [splitAction(steps[0][0])[0], service].includes(arnPattern(value).service));
  if (name !== PASSED_TO_SERVICE || !operator || operator.family === "Null") return true;
  const isListed = values.some(
    ({ masked }) =>
      serviceIn(masked) === service || (operator.comparison === "Like" && matches(masked, `${service}.amazonaws.com`)),
  );
  return isListed !== operator.isNegated;
}

export interface Run {
  readonly service: string;
  readonly steps: Some<Ability>;
}

/** Each way in which the holder can run code as a role that it passes with this grant, the shortest first. */
export function runsWith(holder: Holder, pass: Ability): Run[] {
  if (needsForwarding(pass.conditions)) return [];
  return collect(CODE_RUNNERS, (runner) => {
    const steps = pass.conditions.every((each) => admits(each, runner))
      ? abilitiesFor(holder, runner.steps)
      : undefined;
    return steps && goTogether([pass, ...steps].map(({ presence }) => presence))
      ? { service: runner.service, steps }
      : undefined;
  }).sort((a, b) => a.steps.length - b.steps.length);
}
