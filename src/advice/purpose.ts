// Guesses whether a holder is meant to have broad access, from its type, who assumes it, and what it is granted.
import type { Holder } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { knownAction } from "../reference/aws/actions.js";
import { PROVISIONING_ACTIONS, PROVISIONING_SERVICES } from "../reference/roles/service-roles.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { actionsOf, listedEntries, spansServices } from "../access/grants/actions.js";
import { administrationsOf } from "./administrator.js";
import { grantsOf, mayWork, type Grant } from "../access/grants/grants.js";
import { isWideOpen } from "./tag-scope.js";
import { trustedServices } from "./trust.js";

export type Purpose = "cloudformation" | "people" | "deployer";

/** An application's role seldom has `service:*` on `Resource: "*"` for this many services. */
const MANY_SERVICES = 5;

/** AWS's managed policies show no purpose: people attach broad ones to any role, and that must not excuse the role's own statements. */
function tellingPoliciesOf({ policies }: Holder): Policy[] {
  return policies.filter(({ supplier }) => supplier?.kind !== "aws");
}

/** The services for which the policies allow `service:*` on `*`. */
function wholeServicesIn(policies: readonly Policy[]): string[] {
  const onEverything = collect(policies, ({ statements }) => statements).filter(
    ({ effect, resources }) =>
      effect === "Allow" && resources?.isNegated === false && resources.values.some(({ written }) => written === "*"),
  );
  const whole = collect(onEverything, listedEntries).filter(({ written }) => written.endsWith(":*"));
  return unique(collect(whole, (entry) => actionsOf(entry)[0]?.service));
}

/** Whether the action was granted on purpose, and not merely swept in by `*` or `NotAction`. */
function isAskedFor({ statement, entry }: Grant): boolean {
  return statement.actions?.isNegated === false && !spansServices(entry);
}

function managesRoles(holder: Holder): boolean {
  const policies = tellingPoliciesOf(holder);
  return PROVISIONING_ACTIONS.every((id) =>
    grantsOf(policies, knownAction(id)).some((grant) => isAskedFor(grant) && mayWork(grant)),
  );
}

function deploysInfrastructure(holder: Holder): boolean {
  // A bare policy does not show who uses it, so we answer no. Nor does an administrator count: its `*` shows no particular purpose.
  if (!holder.type && holder.policies.every(({ isBare }) => isBare)) return false;
  return (
    administrationsOf(holder).length === 0 &&
    (wholeServicesIn(tellingPoliciesOf(holder)).length >= MANY_SERVICES || managesRoles(holder))
  );
}

/** Whether a holder that the unit makes may deploy any stack: it has all of CloudFormation, or creates stacks under a role. */
function deploysStacks({ declaration, policies }: Holder): boolean {
  const deployed = policies.filter(({ syntax }) => syntax.form !== "credentials-request");
  const hasByName = (id: string, test: (grant: Grant) => boolean): boolean =>
    grantsOf(deployed, knownAction(id)).some((grant) => isAskedFor(grant) && mayWork(grant) && test(grant));
  const isOnAnyStack = ({ target, resources }: Grant): boolean =>
    target?.type.name === "stack" && resources.some((resource) => isWideOpen(resource, target));
  return (
    declaration !== undefined &&
    (wholeServicesIn(deployed).includes("cloudformation") ||
      (hasByName("cloudformation:CreateStack", isOnAnyStack) && hasByName("iam:PassRole", () => true)))
  );
}

/** Why the holder is broad on purpose, or undefined if it is an ordinary workload. */
export const purposeOf = memoizeWeakly((holder: Holder): Purpose | undefined => {
  if (holder.type === "permission-set") return "people";
  if (trustedServices(holder).some((service) => PROVISIONING_SERVICES.includes(service))) return "cloudformation";
  return deploysInfrastructure(holder) || deploysStacks(holder) ? "deployer" : undefined;
});

/** The services for which the holder is allowed `service:*` or a `Create...` action. */
function buildingServicesOf(holder: Holder): string[] {
  const allows = collect(tellingPoliciesOf(holder), ({ statements }) => statements).filter(
    ({ effect }) => effect === "Allow",
  );
  return unique(
    collect(collect(allows, listedEntries), ({ masked }) => /^([\w-]+):(\*$|create)/.exec(masked.toLowerCase())?.[1]),
  );
}

/**
 * Whether the holder builds so much that a way to gain more access comes with its job. Stricter than `purposeOf`: a permission set
 * that can make itself an administrator is worth a warning, and so is an application that creates roles and little else.
 */
export const buildsAnything = memoizeWeakly(
  (holder: Holder): boolean =>
    purposeOf(holder) === "cloudformation" ||
    wholeServicesIn(tellingPoliciesOf(holder)).length >= MANY_SERVICES ||
    (buildingServicesOf(holder).length >= MANY_SERVICES && managesRoles(holder)),
);
