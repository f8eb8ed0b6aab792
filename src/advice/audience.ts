// Says whom a policy is written for, which decides how strict the rules are with it.
import type { Holder } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { CONTROLLER_TAG_KEY } from "../reference/roles/service-roles.js";
import { collect, memoizeWeakly } from "../support/collections.js";
import { purposeOf, type Purpose } from "./purpose.js";

/** A permission set that is made elsewhere counts as seen, since its type alone says what it is for. */
function isSeen({ declaration, type }: Holder): boolean {
  return declaration !== undefined || type === "permission-set";
}

/**
 * Whether the input leaves out a holder of the policy: it is a bare document, a CredentialsRequest, a policy that nobody here
 * holds, or one attached to a role made elsewhere. Such a policy may go to other people's accounts. Any other is "deployed".
 */
export function isPublished(policy: Policy, holders: readonly Holder[]): boolean {
  return policy.syntax.form === "credentials-request" || !holders.every(isSeen);
}

/** Why the holders have broad access, if every one of them is meant to. */
export function sharedPurposeOf(holders: readonly Holder[]): Purpose | undefined {
  const purposes = collect(holders, purposeOf);
  return purposes.length === holders.length ? purposes[0] : undefined;
}

/** Whether the policy is a copy of one that a Kubernetes controller publishes, and so changes only with the controller's releases. */
export const isControllerCopy = memoizeWeakly(({ statements }: Policy): boolean =>
  statements.some(({ conditions }) => conditions.some(({ name }) => CONTROLLER_TAG_KEY.test(name))),
);
