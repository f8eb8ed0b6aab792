// Sorts the policies in the input by whether a template attaches them to a holder, to a resource, or to nothing.
import type { Cause } from "../answer.js";
import { holdingsOf } from "../../deployment/holdings.js";
import { combine, type Deployment, type Holder } from "../../deployment/model.js";
import { withoutUncalled } from "../../deployment/picking.js";
import type { Pool } from "../../deployment/pool.js";
import type { Policy } from "../../policy/model.js";
import { unique } from "../../support/collections.js";

/** One role or user: first its declaration, then each mention by name through which a template attaches policies to it. */
export type Candidate = readonly [Holder, ...Holder[]];

export interface Paths {
  readonly policies: readonly Policy[];
  readonly deployments: readonly Deployment[];
  /** Whether the user's paths name this standalone policy file itself, and not just a folder that also holds templates. */
  readonly isNamed?: (policy: Policy) => boolean;
  /** Each policy or file that could not be parsed or read, with what the template or module around it deploys. */
  readonly faults?: readonly { readonly cause: Cause; readonly deployment: Deployment }[];
  /** What `FILE#PATTERN` arguments select. Selected policies apply to the request, and a single selected role can be the caller. */
  readonly pools?: readonly Pool[];
  /** Picks the holder that the user named with `--role`. Undefined without that flag. */
  readonly choose?: ((holders: readonly Holder[]) => Candidate[]) | undefined;
}

export interface KnownPolicies extends Paths {
  readonly whole: Deployment;
  /** The real roles, users, groups and permission sets, without the holders made up for unattached policies. */
  readonly holders: readonly Holder[];
  /** The policies that no template attaches, and that count for the request because the user supplied them. */
  readonly loose: ReadonlySet<Policy>;
  /** True if the user named only standalone policy files. They then apply even if a nearby module attaches them to another role. */
  readonly isAllBare: boolean;
  /** The policies that a template attaches to a holder or a resource. */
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
