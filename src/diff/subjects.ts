// The things whose access is compared: each holder, and each policy that nobody in the input holds.
import { identityHoldingsOf } from "../deployment/holdings.js";
import {
  holdersOf,
  isExternal,
  type ExternalAttachment,
  type Holder,
  type HolderType,
  type Placement,
} from "../deployment/model.js";
import type { Policy, PolicyKind } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
import { collect, groupBy, unique } from "../support/collections.js";
import type { Span } from "../support/source.js";
import type { Side } from "./side.js";

/** A policy, and when the subject has it in one of the ways that it does. */
export interface Held {
  readonly policy: Policy;
  readonly presence: Presence;
}

export interface Subject {
  /** Its address on the new side. */
  readonly address: string;
  /** What a reader is told. */
  readonly name: string;
  readonly type: HolderType | PolicyKind;
  readonly holder: Holder | undefined;
  readonly span: Span;
  readonly presence: Presence;
  readonly policies: readonly Held[];
  readonly trust: readonly Held[];
  /** Those of policies that are not in the input. A user has its groups' too. */
  readonly attachments: readonly ExternalAttachment[];
  /** A policy that some holder has, and so is compared by itself only with one that none has. */
  readonly isHeld: boolean;
}

class Subjects {
  private readonly included: ReadonlySet<Policy>;
  private readonly placements: ReadonlyMap<string, readonly Placement[]>;

  constructor(private readonly side: Side) {
    this.included = new Set(side.policies);
    this.placements = groupBy(side.deployment.placements, ({ name }) => name);
  }

  ofHolder(holder: Holder, type: HolderType): Subject | undefined {
    const { side } = this;
    const attachments = identityHoldingsOf(holder);
    const policies = attachments
      .flatMap(({ policies: own, address, presence }) => this.held(own, address, presence))
      .filter(({ policy }) => policy.kind === "identity");
    const byArn = attachments.filter(isExternal).filter(({ arn }) => side.includes(arn.span));
    const spans = [
      holder.declaration,
      byArn[0]?.arn.span,
      holder.deployedName?.span,
      policies[0]?.policy.document.span,
    ];
    const trust = this.held(unique(holder.trust), `${holder.name}/trust`, ALWAYS);
    const span = [...spans, trust[0]?.policy.document.span].find((each) => each && side.includes(each));
    const { name, presence } = holder;
    const address = side.rename(name);
    return span && { address, name, type, holder, span, presence, policies, trust, attachments: byArn, isHeld: false };
  }

  /** The policies of each resource that deploys some by itself, and the rest by their own names. */
  ofPolicies(): Subject[] {
    const { deployment, policies, rename } = this.side;
    const holders = deployment.holders.filter(({ type }) => type);
    const attached = new Set(holders.flatMap(({ attachments }) => attachments.map(({ address }) => address)));
    const bounding = new Set(holders.flatMap(({ boundaries }) => boundaries.map(({ address }) => address)));
    const held = new Set(holders.flatMap((holder) => [...holder.policies, ...holder.trust]));
    const carried = groupBy(
      deployment.placements
        .filter(({ isInline }) => !isInline)
        .flatMap(({ name, policies: own }) => own.map((policy) => ({ name, policy }))),
      ({ policy }) => policy,
    );
    const ownName = (policy: Policy): string =>
      holdersOf(deployment, policy).find(({ type }) => !type)?.name ?? policy.name;
    const members = [
      ...[...this.placements].flatMap(([address, own]) =>
        this.held(unique(own.flatMap((each) => each.policies)), address, ALWAYS).map((each) => ({
          ...each,
          address,
          isHeld: own.every(({ isInline }) => isInline) || attached.has(address),
        })),
      ),
      ...policies
        .filter((policy) => !carried.has(policy) && (deployment.placements.length === 0 || !held.has(policy)))
        .map((policy) => ({ policy, presence: policy.presence, address: ownName(policy), isHeld: held.has(policy) })),
    ];
    return [...groupBy(members, ({ address, policy }) => `${policy.kind} ${address}`).values()].map((own) => {
      const [{ address, policy, presence }] = own;
      const isOnly =
        (carried.get(policy)?.length ?? 0) < 2 && unique(own.map((each) => ownName(each.policy))).length < 2;
      return {
        address: rename(address),
        name: isOnly ? ownName(policy) : address,
        type: policy.kind,
        holder: undefined,
        span: policy.document.span,
        presence: presence.filter((label) => own.every((each) => each.presence.includes(label))),
        policies: own,
        trust: [],
        attachments: [],
        isHeld: own.every(({ isHeld }) => isHeld) && !bounding.has(address),
      };
    });
  }

  /** `carrier` may choose among documents, and knows when it has which. */
  private held(policies: readonly Policy[], carrier: string | undefined, presence: Presence): Held[] {
    const placements = this.placements.get(carrier ?? "") ?? [];
    return policies
      .filter((policy) => this.included.has(policy))
      .flatMap((policy) => {
        const ways = placements.filter((each) => each.policies.includes(policy)).map((each) => each.presence);
        return (ways.length > 0 ? ways : [ALWAYS]).map((way) => ({
          policy,
          presence: both(both(presence, way), policy.presence),
        }));
      });
  }
}

export function subjectsOf(side: Side): Subject[] {
  const subjects = new Subjects(side);
  const holders = collect(side.deployment.holders, (holder) => holder.type && subjects.ofHolder(holder, holder.type));
  return [...holders, ...subjects.ofPolicies()];
}
