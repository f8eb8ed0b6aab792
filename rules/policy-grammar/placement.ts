// Finds what is not allowed in a trust policy, resource policy or RCP, such as an SQS action in a bucket policy.
import { listedEntries } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { typedValue } from "../../src/access/resources/typed.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import { isKnown } from "../../src/policy/text.js";
import { isOpaque, memberOf, valueAt } from "../../src/policy/tree.js";
import { splitAction } from "../../src/reference/aws/actions.js";
import { servicesOfCarrier } from "../../src/reference/resources/own-policies.js";
import { servicePrefixes } from "../../src/reference/aws/data.js";
import { RCP_SERVICES } from "../../src/reference/organizations.js";
import { collect, memoizeWeakly, uniqueBy } from "../../src/support/collections.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import type { Offence } from "./messages.js";

function serviceOf({ masked }: Value): string {
  return splitAction(masked.toLowerCase())[0];
}

/** Whether the statement is that of AWS's `RCPFullAWSAccess`, the only resource control policy that may have an `Allow`. */
function isFullAccess({ effect, actions, resources, conditions }: Statement): boolean {
  const isAll = [actions, resources].every((entries) => !entries?.isNegated && entries?.values[0]?.masked === "*");
  return effect === "Allow" && isAll && conditions.length === 0;
}

export function rcpOffences(statement: Statement): Offence[] {
  if (isFullAccess(statement)) return [];
  const { node, principals, actions } = statement;
  const effect = valueAt(node, "Effect");
  const notPrincipal = memberOf(node, "NotPrincipal")?.key;
  const named = notPrincipal ?? principals?.values.find(({ value }) => value.masked !== "*" && !isOpaque(value))?.value;
  return [
    ...(statement.effect === "Allow" && effect?.kind === "string" ? [{ id: "rcp-allow", at: effect } as const] : []),
    ...(named ? [{ id: "rcp-principal", at: named } as const] : []),
    ...(actions?.isNegated ? [{ id: "rcp-not-action", at: actions.member.key } as const] : []),
    ...collect(listedEntries(statement), (entry): Offence | undefined => {
      const service = serviceOf(entry);
      if (hasWildcard(service)) return { id: "rcp-any-service", at: entry };
      return RCP_SERVICES.has(service) ? undefined : { id: "rcp-unlisted-service", at: entry, severity: "info" };
    }),
  ];
}

export function rcpVersionOffences({ document }: Policy): Offence[] {
  const version = valueAt(document, "Version");
  return version?.kind === "string" && isKnown(version) && version.written === "2008-10-17"
    ? [{ id: "rcp-version", at: version }]
    : [];
}

const servicesByPolicy = memoizeWeakly(({ resourcePolicies }: Deployment) => {
  const index = new Map<Policy, (readonly string[] | undefined)[]>();
  for (const { type, policies } of resourcePolicies)
    for (const policy of policies) index.set(policy, [...(index.get(policy) ?? []), servicesOfCarrier(type)]);
  return index;
});

/** The services whose actions a trust or resource policy may name, the resource's own service first. Undefined if unknown. */
export function servicesFor(policy: Policy, deployment: Deployment): readonly string[] | undefined {
  if (policy.kind === "trust") return ["sts"];
  const perResource = policy.kind === "resource" ? servicesByPolicy(deployment).get(policy) : undefined;
  return perResource?.every(Boolean) ? perResource.flatMap((services) => services ?? []) : undefined;
}

export function foreignOffences(statement: Statement, services: readonly string[]): Offence[] {
  const isForeign = (service: string): boolean => !services.includes(service) && servicePrefixes().has(service);
  const [detail] = services;
  const resources = statement.resources?.isNegated === false && detail !== "sts" ? statement.resources.values : [];
  return [
    ...uniqueBy(listedEntries(statement), serviceOf)
      .filter((entry) => isForeign(serviceOf(entry)))
      .map((at): Offence => ({ id: "foreign-action", at, detail, severity: "warning" })),
    ...resources
      .filter((value) => isForeign(arnPattern(typedValue(value)).service))
      .map((at): Offence => ({ id: "foreign-resource", at, detail, severity: "warning" })),
  ];
}
