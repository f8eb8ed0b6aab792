// Finds the AWS services that a role's trust policy allows to assume the role.
import type { Holder } from "../deployment/model.js";
import type { Value } from "../policy/model.js";
import { serviceIn } from "../reference/aws/service-principals.js";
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
