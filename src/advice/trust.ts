// Finds whom a role's trust policy allows to assume the role.
import type { Holder } from "../deployment/model.js";
import { failsWhenAbsent } from "../policy/conditions.js";
import type { Statement, Value } from "../policy/model.js";
import { serviceIn } from "../reference/aws/service-principals.js";
import { THIRD_PARTY_KEY } from "../reference/keys/caller.js";
import { collect, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";

const principalsOf = memoizeWeakly(({ trust }: Holder) =>
  collect(trust, ({ statements }) =>
    collect(statements, ({ effect, principals }) =>
      effect === "Deny"
        ? undefined
        : principals?.values.map(({ type, value }) => ({
            type,
            value,
            service: type === "Service" && !principals.isNegated ? serviceIn(value.masked) : undefined,
          })),
    ),
  ),
);

export function trustedServices(holder: Holder): string[] {
  return unique(collect(principalsOf(holder), ({ service }) => service));
}

/** Whether every statement of the trust policy is in the input, with its principals. */
function isFullyRead({ trust }: Holder): boolean {
  return trust.every(
    ({ openStatements, statements }) =>
      openStatements.length === 0 && statements.every(({ principals }) => principals?.values.length),
  );
}

/** Whether we know of anyone who can assume the role. A service whose name is a variable does not count. There may be others. */
export function hasKnownPrincipal(holder: Holder): boolean {
  return principalsOf(holder).some(({ type, service }) => type !== "Service" || service);
}

/** Whether we know every service that can assume the role. False if a service's name is only filled in at deployment. */
export function hasKnownTrust(holder: Holder): boolean {
  const principals = principalsOf(holder);
  return (
    principals.length > 0 &&
    isFullyRead(holder) &&
    principals.every(({ type, service }) => type !== "Service" || service)
  );
}

/** One `Principal` value for each service that can assume the role. Undefined if anyone else may be able to assume it. */
export function onlyServicesOf(holder: Holder): Value[] | undefined {
  const principals = uniqueBy(principalsOf(holder), ({ service }) => service);
  const isOnlyServices = principals.length > 0 && principals.every(({ service }) => service);
  return isFullyRead(holder) && isOnlyServices ? principals.map(({ value }) => value) : undefined;
}

/** Whether just one service can be given the role. People and other roles may assume it too, which takes no `iam:PassRole`. */
export function trustsOneService(holder: Holder): boolean {
  const isNamed = principalsOf(holder).every(({ value }) => value.written !== "*");
  return isNamed && hasKnownTrust(holder) && trustedServices(holder).length === 1;
}

function alwaysTrusts({ trust }: Holder, test: (statement: Statement) => boolean): boolean {
  const allows = collect(trust, ({ statements }) => statements).filter(({ effect }) => effect === "Allow");
  return allows.length > 0 && allows.every(test);
}

/** Whether only people can assume the role: each way in needs SAML or MFA. */
export function isForPeople(holder: Holder): boolean {
  return alwaysTrusts(
    holder,
    ({ actions, conditions }) =>
      conditions.some((each) => each.name.startsWith("aws:multifactorauth") && failsWhenAbsent(each)) ||
      (actions?.values.some(({ written }) => written.toLowerCase() === "sts:assumerolewithsaml") ?? false),
  );
}

/** Whether the role is for a vendor, as each way in needs an external id. */
export function isForVendor(holder: Holder): boolean {
  return alwaysTrusts(holder, ({ conditions }) => conditions.some(({ name }) => name === THIRD_PARTY_KEY));
}
