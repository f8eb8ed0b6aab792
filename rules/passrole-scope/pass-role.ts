// Works out which roles a holder can pass to a service, and whether the holder can then run its own code as such a role.
import type { Holder } from "../../src/deployment/model.js";
import type { Condition, Value } from "../../src/policy/model.js";
import { CODE_RUNNERS, type CodeRunner } from "../../src/reference/roles/code-runners.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { collect, memoizeWeakly, type Some } from "../../src/support/collections.js";
import { admitsValue } from "../../src/access/conditions/keys.js";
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
import { serviceIn } from "../../src/reference/aws/service-principals.js";

export const PASS_ROLE = "iam:PassRole";
export const PASSED_TO_SERVICE = "iam:passedtoservice";
const ASSOCIATED_RESOURCE = "iam:associatedresourcearn";

export const mayPassRoles = namesAnyOf([PASS_ROLE]);

/** Condition keys that limit where a role is passed, or which account owns it, but not which role is passed. */
const LEAVES_EVERY_ROLE =
  /^(iam:(passedtoservice|associatedresourcearn)|aws:(resourceaccount|requestedregion|calledvia\w*|viaawsservice))$/;

export function leavesEveryRole({ conditions }: Grant): boolean {
  return conditions.every((condition) => LEAVES_EVERY_ROLE.test(condition.name) || limitsNothing(condition));
}

export function passesOfAnyRole(holder: Holder): Ability[] {
  return abilitiesOf(holder, PASS_ROLE, (grant) => widestOf(grant) !== undefined && leavesEveryRole(grant));
}

/** Whether the condition surely allows passing a role to this code-running service, such as Lambda. */
function admits(condition: Condition, { service, steps }: CodeRunner): boolean {
  const { name, values, operator } = condition;
  if (name === ASSOCIATED_RESOURCE && narrowsValues(condition))
    return values.some((value) => [splitAction(steps[0][0])[0], service].includes(arnPattern(value).service));
  const principal = `${service}.amazonaws.com`;
  // A regional or China form of the service principal counts as the same service.
  const plainly = ({ masked }: Value): string | undefined => (serviceIn(masked) === service ? principal : undefined);
  return name !== PASSED_TO_SERVICE || !operator || admitsValue(condition, principal, plainly);
}

export interface Run {
  readonly service: string;
  readonly steps: Some<Ability>;
}

/** The services in which the holder can run code, and by which calls. Cached, since each grant of `iam:PassRole` asks. */
const runnersOf = memoizeWeakly((holder: Holder) =>
  collect(CODE_RUNNERS, (runner) => {
    const steps = abilitiesFor(holder, runner.steps);
    return steps && { runner, steps };
  }),
);

/** The ways to run code as a role that `pass` allows passing, such as creating and invoking a function. Shortest first. */
export function runsWith(holder: Holder, pass: Ability): Run[] {
  if (needsForwarding(pass.conditions)) return [];
  return collect(runnersOf(holder), ({ runner, steps }) => {
    const canRun = pass.conditions.every((each) => admits(each, runner)) && goTogether([pass, ...steps]);
    return canRun ? { service: runner.service, steps } : undefined;
  }).sort((a, b) => a.steps.length - b.steps.length);
}
