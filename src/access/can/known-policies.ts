// What is in the paths, sorted by whose it is.
import type { Cause } from "../answer.js";
import { holdingsOf } from "../../deployment/holdings.js";
import { combine, type Deployment, type Holder } from "../../deployment/model.js";
import { withoutUncalled } from "../../deployment/picking.js";
import type { Pool } from "../../deployment/pool.js";
import type { Policy } from "../../policy/model.js";
import { unique } from "../../support/collections.js";

/** One role or user, as the holders that stand for it: the one that declares it, and those that attach to it by name. */
export type Candidate = readonly [Holder, ...Holder[]];

export interface Paths {
  readonly policies: readonly Policy[];
  /** One for each unit. */
  readonly deployments: readonly Deployment[];
  /** Whether the user named a bare document, as against a folder in which it lies beside templates. */
  readonly isNamed?: (policy: Policy) => boolean;
  /** Policies that do not parse and files that could not be read, each with its unit's deployment if it has one. */
  readonly faults?: readonly { readonly cause: Cause; readonly deployment: Deployment }[];
  /** What selectors picked. Their policies bear on the request, and one holder among them is the caller. */
  readonly pools?: readonly Pool[];
  /** Picks the holder that the user named, where the user did. */
  readonly choose?: ((holders: readonly Holder[]) => Candidate[]) | undefined;
}

export interface KnownPolicies extends Paths {
  readonly whole: Deployment;
  /** Roles, users, groups and permission sets, without stand-ins. */
  readonly holders: readonly Holder[];
  /** The policies that are nobody's in a template, and that the user puts forward as bearing on the request. */
  readonly loose: ReadonlySet<Policy>;
  /** The user named only bare documents, so they count even if a module beside them gives them to a role that does not fit. */
  readonly isAllBare: boolean;
  /** Those that a template gives to a holder or a resource. */
  readonly placed: ReadonlySet<Policy>;
}

export function knownPoliciesOf(paths: Paths): KnownPolicies {
  const { policies, isNamed = () => true } = paths;
  const deployments = unique(paths.deployments);
  const whole = combine(deployments);
  const typed = whole.holders.filter(({ type }) => type);
  const placed = new Set([
    ...typed.flatMap(holdingsOf).flatMap((each) => each.policies),
    ...typed.flatMap(({ trust }) => trust),
    ...whole.resourcePolicies.flatMap((each) => each.policies),
  ]);
  const picked = new Set(paths.pools?.flatMap((pool) => pool.policies));
  const loose = policies.filter(
    (policy) => !placed.has(policy) && (typed.length === 0 || picked.has(policy) || (policy.isBare && isNamed(policy))),
  );
  const isAllBare = policies.length > 0 && policies.every((policy) => policy.isBare && isNamed(policy));
  return {
    ...paths,
    deployments,
    whole,
    holders: withoutUncalled(typed, ({ declaration }) => declaration),
    loose: new Set(loose),
    isAllBare,
    placed,
  };
}

export function deploymentHolding({ deployments }: KnownPolicies, holder: Holder): Deployment | undefined {
  return deployments.find(({ holders }) => holders.includes(holder));
}
