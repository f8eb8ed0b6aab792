// Decides which open grants earn a warning. Every write does in a published policy. A deployed one needs something definite to do.
import { isAdministrator } from "../../src/advice/administrator.js";
import { isControllerCopy, isPublished, sharedPurposeOf } from "../../src/advice/audience.js";
import { purposeOf, type Purpose } from "../../src/advice/purpose.js";
import type { OpenScope } from "../../src/advice/tag-scope.js";
import { isForPeople, isForVendor } from "../../src/advice/trust.js";
import { writtenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { contentsReadBy, deletesResources, runsCommands } from "../../src/reference/calls/gravity.js";
import { kindMadeBy, kindOfIamType } from "../../src/reference/resources/makers.js";
import { collect, groupBy, memoizeWeakly } from "../../src/support/collections.js";
import type { Context } from "../rule.js";
import type { Affected } from "../shared/helpers.js";

/** All the roles, users and groups that have a statement, and their template. Advice on the statement must break none of them. */
export type HeldBy = Pick<Context, "holders" | "deployment">;

/** Why a grant is only info: its holders are broad on purpose, or others choose its targets. */
export type Leniency = Purpose | "administrator" | "operators" | "vendor" | "run-time";

interface OpenGrant extends Affected {
  readonly scope: OpenScope;
}

function hasTagTest({ conditions, supplier }: Statement): boolean {
  return !supplier && conditions.some(({ name }) => tagRoleOf(name) === "resource" || tagRoleOf(name) === "request");
}

/** Whether the unit's own identity policies test a resource tag or request tag, which shows that its author controls access by tag. */
const testsTags = memoizeWeakly(({ holders, placements }: Deployment): boolean =>
  [...collect(holders, writtenPoliciesOf), ...collect(placements, ({ policies }) => policies)].some(
    ({ kind, statements }) => kind === "identity" && statements.some(hasTagTest),
  ),
);

const declarationsByKind = memoizeWeakly(({ resources }: Deployment) =>
  groupBy(resources.declarations, ({ templateType }) => kindMadeBy(templateType)),
);

/** Whether a call only places something in the target, as a launch does in a subnet, or may do without the target. */
function isIncidental({ part, required, type }: Target): boolean {
  return part === "referred-to" && (!required || ["vpc", "subnet", "security-group"].includes(type.name));
}

function makesTarget(deployment: Deployment, action: Action, { targets }: OpenScope): boolean {
  return targets.some((target) => {
    const { service, name } = target.type;
    const declarations = declarationsByKind(deployment).get(kindOfIamType(`${service || action.service}:${name}`));
    return !isIncidental(target) && declarations?.some(({ instances }) => instances().length > 0);
  });
}

/** Why the holders are meant to reach everything, if they are. */
export function breadthOf(holders: readonly Holder[]): Leniency | undefined {
  return sharedPurposeOf(holders) ?? (holders.every(isAdministrator) ? "administrator" : undefined);
}

/** Why an open write is only info, or undefined if it earns a warning. `isEverything` is true for `*` and `NotAction`. */
export function leniencyFor(
  policy: Policy,
  { entry, action, scope }: OpenGrant,
  isEverything: boolean,
  { holders, deployment }: HeldBy,
): Leniency | undefined {
  if (isPublished(policy, holders)) return undefined;
  const breadth = breadthOf(holders);
  if (breadth || isEverything || entry.written.endsWith(":*")) return breadth;
  if (holders.every(isForPeople)) return "operators";
  if (holders.every(isForVendor) || isControllerCopy(policy)) return "vendor";
  const isDefinite =
    action.service === "kms" ||
    deletesResources(action) ||
    runsCommands(action) ||
    testsTags(deployment) ||
    makesTarget(deployment, action, scope);
  return isDefinite ? undefined : "run-time";
}

/** Whether the grant lets a workload read every secret, parameter or object. An administrator is reported as such instead. */
export function exposesContents(policy: Policy, { action, scope }: OpenGrant, { holders }: HeldBy): boolean {
  const contents = contentsReadBy(action);
  if (contents === undefined) return false;
  const isWorkload = (holder: Holder): boolean =>
    !isPublished(policy, [holder]) && !purposeOf(holder) && !isAdministrator(holder) && !isForPeople(holder);
  return scope.targets.some(({ type }) => type.name === contents) && holders.some(isWorkload);
}
