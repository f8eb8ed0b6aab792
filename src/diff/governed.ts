// Tells whose actions a resource's policy speaks of: `"Action": "*"` in a bucket's policy allows or denies only S3's.
import { arnPattern } from "../access/resources/arn.js";
import { typedValue } from "../access/resources/typed.js";
import type { Deployment } from "../deployment/model.js";
import { isRcp } from "../policy/kinds.js";
import type { Policy, Statement } from "../policy/model.js";
import { splitAction } from "../reference/aws/actions.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { mainServiceOf, servicesOfCarrier } from "../reference/resources/own-policies.js";
import { collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { hasWildcard } from "../support/wildcard.js";

/** A policy, and the types of the resources that it is on, as the template writes them. */
export interface Placed {
  readonly policy: Policy;
  readonly types: readonly string[];
}

const typesByPolicy = memoizeWeakly(({ resourcePolicies }: Deployment) =>
  groupBy(
    collect(resourcePolicies, ({ type, policies }) => policies.map((policy) => ({ type, policy }))),
    ({ policy }) => policy,
  ),
);

export function placed(policy: Policy, deployment: Deployment): Placed {
  const uses = policy.kind === "resource" ? typesByPolicy(deployment).get(policy) : undefined;
  return { policy, types: uses?.map(({ type }) => type) ?? [] };
}

function namedServices({ actions }: Statement): string[] {
  return (actions?.known ?? []).map(({ masked }) => splitAction(masked.toLowerCase())[0]);
}

/** The services of a statement's ARNs. Undefined if any of its resources may be of any service. */
function servicesOfArns({ resources }: Statement): string[] | undefined {
  const services = resources?.isNegated === false && resources.values.map((arn) => arnPattern(typedValue(arn)).service);
  return services && services.every((service) => servicePrefixes().has(service)) ? services : undefined;
}

function governedBy({ policy, types }: Placed): readonly string[] | undefined {
  const { kind, statements } = policy;
  if ((kind !== "resource" && kind !== "trust") || isRcp(policy)) return undefined;
  const named = collect(statements, namedServices).filter((service) => !hasWildcard(service));
  if (kind === "trust") return ["sts", ...named];
  const main = collect(types, mainServiceOf);
  if (main.length > 0 && main.length === types.length) {
    const all = [...named, ...collect(statements, servicesOfArns)];
    const isAccepted = (service: string): boolean =>
      types.some((type) => servicesOfCarrier(type)?.includes(service) ?? true);
    return [...main, ...all.filter(isAccepted)];
  }
  // With no resource to go by, a wildcard reaches the services of its statement's ARNs. On `*`, as in a VPC endpoint's policy,
  // it reaches any, unless the rest of the document shows a key's policy.
  const spanning = statements.filter((each) => each.actions?.isNegated || namedServices(each).some(hasWildcard));
  const ofArns = spanning.map(servicesOfArns);
  if (ofArns.every(Boolean)) return [...named, ...collect(ofArns, (services) => services)];
  return types.length === 0 && unique(named).join() === "kms" ? named : undefined;
}

/** The services whose actions these policies can allow or deny. Undefined if they may be any. */
export function servicesGovernedBy(policies: readonly Placed[]): string[] | undefined {
  const lists = policies.map(governedBy);
  return lists.every(Boolean) ? unique(collect(lists, (services) => services)) : undefined;
}
