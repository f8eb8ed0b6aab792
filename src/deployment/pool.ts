// Builds a pool: the roles, users and policies that the user selected by name, merged as if a single role had them all.
import { stepsOf } from "../policy/derivation.js";
import type { Policy } from "../policy/model.js";
import { both } from "../policy/presence.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { contains, textAt, type Span } from "../support/source.js";
import { holdingsOf, type Holding } from "./holdings.js";
import {
  mayHidePolicies,
  standIn,
  type Attachment,
  type BlindSpot,
  type Deployment,
  type Holder,
  type HolderType,
  type Placement,
} from "./model.js";
import type { Pickable } from "./picking.js";

export interface PoolOptions {
  readonly name: string;
  /** Whether the merged holder is a role, user, group or permission set. Defaults to the type of the first holder selected. */
  readonly type?: HolderType | undefined;
  readonly isAccessOnly?: boolean | undefined;
}

export interface Pool {
  readonly name: string;
  /** The merged holder. Undefined if only policies were selected and the options gave no `type`. */
  readonly holder: Holder | undefined;
  readonly policies: readonly Policy[];
  readonly deployment: Deployment;
}

/** Merges holders into one. Each attachment keeps the conditions under which its original holder is deployed. */
function mergeHolders(holders: readonly Holder[], name: string): Holder {
  const [first, ...more] = holders;
  if (first && more.length === 0) return first;
  const inLayer = (wanted: Holding["layer"]): Attachment[] =>
    holders.flatMap((holder) =>
      holdingsOf(holder)
        .filter(({ layer }) => layer === wanted)
        .map((each) => ({ ...each, presence: both(holder.presence, each.presence) })),
    );
  return {
    ...standIn(name, unique(holders.flatMap(({ policies }) => policies)), first?.tests),
    declaration: first?.declaration,
    trust: holders.flatMap(({ trust }) => trust),
    boundaries: inLayer("boundary"),
    attachments: inLayer("identity"),
  };
}

function holderOf(picked: readonly Pickable[], { name, type, isAccessOnly }: PoolOptions): Holder | undefined {
  const holders = collect(picked, ({ holder }) => holder);
  const own = mergeHolders(holders, name);
  const direct = (kind: Policy["kind"], known: readonly Policy[]): Attachment[] =>
    collect(picked, ({ policies, presence }) => {
      const fresh = policies.filter((policy) => policy.kind === kind && !known.includes(policy));
      return fresh.length > 0 ? { kind: "inline", policies: fresh, presence } : undefined;
    });
  const trust = isAccessOnly ? [] : own.trust;
  const added = direct("identity", own.policies);
  const pooled = {
    ...own,
    name,
    // If the merged holder is given a new `name`, it is to be compared with the role of that name, so its old AWS name is dropped.
    deployedName: own.name === name ? own.deployedName : undefined,
    type: type ?? holders[0]?.type,
    trust: unique([...trust, ...direct("trust", trust).flatMap(({ policies }) => policies)]),
    boundaries: isAccessOnly ? [] : own.boundaries,
    attachments: [...own.attachments, ...added],
    policies: unique([...own.policies, ...added.flatMap(({ policies }) => policies)]),
  };
  return pooled.type && pooled;
}

function bearsOn(spot: BlindSpot, picked: readonly Pickable[]): boolean {
  const touches = (span: Span | undefined): boolean =>
    span?.source === spot.span.source && (contains(span, spot.span) || contains(spot.span, span));
  const mayReach = ({ name, deployedName }: Holder): boolean =>
    spot.kind !== "generator" ||
    textAt(spot.span).includes(deployedName?.written ?? name) ||
    stepsOf(spot.derivation()).some(({ address }) => address === name);
  const givesAccess = mayHidePolicies(spot);
  return picked.some(({ span, holder }) => touches(span) || (holder !== undefined && givesAccess && mayReach(holder)));
}

export function poolOf(whole: Deployment, picked: readonly Pickable[], options: PoolOptions): Pool {
  const [{ name }, holder] = [options, holderOf(picked, options)];
  const held = new Set(
    holder && [...holder.policies, ...holder.trust, ...holder.boundaries.flatMap(({ policies }) => policies)],
  );
  const loose = collect(picked, ({ policies, presence }): Placement | undefined => {
    const own = policies.filter((policy) => !held.has(policy));
    return own.length > 0 ? { name, policies: own, presence, isInline: false } : undefined;
  });
  const unheld = unique(loose.flatMap(({ policies }) => policies));
  const included = new Set([...held, ...unheld]);
  const attached = new Set(holder && holdingsOf(holder).map(({ address }) => address));
  const deployment: Deployment = {
    ...whole,
    holders: [...(holder ? [holder] : []), ...(unheld.length > 0 ? [standIn(name, unheld)] : [])],
    placements: [...whole.placements.filter((each) => attached.has(each.name)), ...loose],
    resourcePolicies: whole.resourcePolicies.filter(({ policies }) => policies.some((policy) => included.has(policy))),
    supplied: whole.supplied.filter((policy) => included.has(policy)),
    blindSpots: whole.blindSpots.filter((spot) => bearsOn(spot, picked)),
    resources: whole.resources.unselected(),
    managed: [],
  };
  return { name, holder, policies: [...included], deployment };
}

/** `policies`, with those of the user's own that they selected together merged into one policy of each kind, such as identity. */
export function withPools(policies: readonly Policy[], pools: readonly Pool[]): Policy[] {
  const members = new Set(pools.flatMap((pool) => pool.policies));
  const pooled = pools.flatMap(({ name, policies: own }) =>
    [
      ...groupBy(
        own.filter(({ supplier }) => !supplier),
        ({ kind }) => kind,
      ).values(),
    ].map(([first, ...rest]): Policy => {
      const statements = [first, ...rest].flatMap((policy) => policy.statements);
      return rest.length > 0 ? { ...first, name, statements } : first;
    }),
  );
  return [...policies.filter((policy) => !members.has(policy)), ...pooled];
}
