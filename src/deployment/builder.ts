// Builds a `Deployment` from the holders, policies and attachments that readers report. They may report in any order,
// because names and references are resolved only in `finish`.
import type { Derivation } from "../policy/derivation.js";
import { derivedFrom } from "../policy/derive.js";
import { Identities } from "../policy/identities.js";
import type { Policy, Value } from "../policy/model.js";
import { ALWAYS, both, type Presence } from "../policy/presence.js";
import { isOpaque, type Node } from "../policy/tree.js";
import { cached, collect, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import type { Span } from "../support/source.js";
import { AwsPolicies } from "./aws-policies.js";
import { identityHoldingsOf } from "./holdings.js";
import {
  NO_DEPLOYMENT,
  standIn,
  type Attachment,
  type BlindSpot,
  type ResourcePolicy,
  type Deployment,
  type Holder,
  type HolderType,
  type Managed,
  type Membership,
  type Move,
  type Placement,
} from "./model.js";
import { Resources, type ResourceDeclaration } from "./resources.js";

/** Names each template condition. The text alone will not do: `each.value.on` is a different condition in each turn of a loop. */
class ConditionLabels {
  readonly byLabel = new Map<string, Derivation>();
  private readonly identities = new Identities(this.byLabel, { isShallow: true });
  /** For a text such as `each.value.on` that was seen more than once: the label of each condition with that text, by its hash. */
  private readonly meanings = new Map<string, Map<string, string>>();

  /** The label for a condition: its text, plus a number such as `(2)` if a different condition already has that text. */
  readonly labelOf = (text: string, test: Derivation): string => {
    const first = this.byLabel.get(text);
    if (!first) this.byLabel.set(text, test);
    if (!first || first === test) return text;
    const labels = cached(this.meanings, text, () => new Map([[this.identities.of(first), text]]));
    return cached(labels, this.identities.of(test), () => {
      const label = `${text} (${labels.size + 1})`;
      this.byLabel.set(label, test);
      return label;
    });
  };
}

export interface Declaration {
  readonly name: string;
  readonly type: HolderType;
  readonly span: Span;
  readonly presence?: Presence | undefined;
  readonly deployedName?: Value | undefined;
  readonly path?: Value | undefined;
  /** A second logical id that references may use, such as `MyFunctionRole` for the role that SAM makes for `MyFunction`. */
  readonly alias?: string | undefined;
  readonly isKnownByName?: boolean;
}

/** Points to a role, user or group: by its logical id or Terraform address, or by a value that is a reference, AWS name or ARN. */
export type Named = string | { readonly type: HolderType; readonly value: Value };

/** What is attached: inline policies, a managed policy's address, or a template value that names a managed policy. */
export type Attached = readonly Policy[] | { readonly address: string } | Value;

interface Link {
  readonly holder: Named;
  readonly policy: Attached;
  readonly presence: Presence;
  readonly role: "identity" | "boundary" | "trust";
  readonly isImplied?: boolean;
}

interface MutableHolder extends Holder {
  trust: Policy[];
  boundaries: Attachment[];
  attachments: Attachment[];
  groups: Membership[];
  policies: Policy[];
}

function isInline(policy: Attached): policy is readonly Policy[] {
  return Array.isArray(policy);
}

function addressIn(value: Value): string | undefined {
  return isOpaque(value) ? value.unknowns[0]?.refersTo?.address : undefined;
}

/** The name at the end of an IAM ARN. Any other value, and the ARN of an AWS managed policy, is returned whole. */
function nameIn({ written }: Value): string {
  return /^arn:.*:(?!aws:)[^:]+:(?:role|user|group|policy)\/(?:.*\/)?(.+)$/.exec(written)?.[1] ?? written;
}

function valueOf(named: Named | Attached): Value | undefined {
  if (typeof named === "string") return undefined;
  return "type" in named ? named.value : "kind" in named ? named : undefined;
}

function presenceOf(named: Named | Attached): Presence | undefined {
  return valueOf(named)?.presence;
}

/**
 * Under an unknown `for_each`, we read `aws_iam_policy.x["read"]` and `x["admin"]` as the same policy. So an attachment that
 * names one gets a blind spot, which lets `diff` notice a switch from one to the other.
 */
function chosenInstances(...ends: (Named | Attached)[]): BlindSpot[] {
  const values = collect(ends, valueOf);
  const derivation = (): Derivation => derivedFrom("attachment", ...values);
  return values
    .filter(({ unknowns }) => unknowns.some(({ refersTo }) => refersTo?.key !== undefined))
    .map(({ written, span }) => ({
      kind: "permission",
      cause: `which instance ${code(written)} is`,
      span,
      derivation,
    }));
}

export class DeploymentBuilder {
  private readonly declarations = new Map<string, Declaration>();
  /** The logical id or Terraform address of each role, user, group and managed policy, keyed by type and AWS name: `role my-app`. */
  private readonly deployed = new Map<string, string>();
  private readonly managed = new Map<string, Policy[]>();
  private readonly standalone: Managed[] = [];
  private readonly links: Link[] = [];
  private readonly memberships: { user: Named; group: Named; presence: Presence }[] = [];
  private readonly standIns: Holder[] = [];
  private readonly resourcePolicies: ResourcePolicy[] = [];
  private readonly awsPolicies = new AwsPolicies();
  private readonly supplied: Policy[] = [];
  private readonly blindSpots: BlindSpot[] = [];
  private readonly resources: ResourceDeclaration[] = [];
  private readonly placements: Placement[] = [];
  private readonly moves: Move[] = [];
  private readonly exports: (() => readonly Node[])[] = [];
  readonly tests = new ConditionLabels();

  declare(declaration: Declaration): void {
    const { name, alias, type, deployedName } = declaration;
    this.declarations.set(name, declaration);
    if (alias && !this.declarations.has(alias)) this.declarations.set(alias, declaration);
    if (deployedName) this.deployed.set(`${type} ${deployedName.written}`, name);
  }

  /** Declares a managed policy. `names` are the other ways for an attachment to name it: its name in AWS, or its ARN. */
  declareManaged(address: string, ...names: (string | undefined)[]): void {
    cached(this.managed, address, () => []);
    this.standalone.push({ address, names: names.filter((name) => name !== undefined) });
    for (const name of names) if (name) this.deployed.set(`policy ${name}`, address);
  }

  provide(address: string, policies: readonly Policy[]): void {
    cached(this.managed, address, () => []).push(...policies);
  }

  attach(holder: Named, policy: Attached, presence = ALWAYS, isImplied = false): void {
    this.links.push({ holder, policy, presence, role: "identity", isImplied });
  }

  bound(holder: Named, policy: Value, presence = ALWAYS): void {
    this.links.push({ holder, policy, presence, role: "boundary" });
  }

  trust(holder: Named, policies: readonly Policy[]): void {
    this.links.push({ holder, policy: policies, presence: ALWAYS, role: "trust" });
  }

  join(user: Named, group: Named, presence = ALWAYS): void {
    this.memberships.push({ user, group, presence });
  }

  /** Has the rules check a merged document's pieces as one set of permissions, even if no role, user or group has it attached. */
  holdTogether(name: string, policies: readonly Policy[]): void {
    this.standIns.push(standIn(name, policies, this.tests.byLabel));
  }

  addSupplied(policies: readonly Policy[]): void {
    this.supplied.push(...policies);
  }

  addResource(resource: ResourceDeclaration): void {
    this.resources.push(resource);
  }

  resourcesSoFar(): Resources {
    return new Resources([...this.resources]);
  }

  addResourcePolicy(policy: ResourcePolicy): void {
    this.resourcePolicies.push(policy);
  }

  addExports(values: () => readonly Node[]): void {
    this.exports.push(values);
  }

  addMove(move: Move): void {
    this.moves.push(move);
  }

  addPlacement(placement: Placement): void {
    this.placements.push(placement);
  }

  addBlindSpot(blindSpot: BlindSpot): void {
    this.blindSpots.push(blindSpot);
  }

  /** For each managed policy attached so far, whether it serves as an identity policy or a boundary. If both, `identity`. */
  kindsOfManaged(): Map<string, "identity" | "boundary"> {
    const kinds = new Map<string, "identity" | "boundary">();
    for (const { policy, role } of this.links) {
      const address = this.managedAddress(policy);
      if (address && role !== "trust" && kinds.get(address) !== "identity") kinds.set(address, role);
    }
    return kinds;
  }

  finish(): Deployment {
    const { declarations, links, memberships, standIns, blindSpots, resourcePolicies, placements, moves } = this;
    const [tests, managed, resources] = [this.tests.byLabel, this.standalone, new Resources(this.resources)];
    const { supplied, exports } = this;
    const lists = [
      links,
      memberships,
      standIns,
      supplied,
      blindSpots,
      resourcePolicies,
      placements,
      managed,
      this.resources,
    ];
    if (declarations.size + tests.size === 0 && lists.every(({ length }) => length === 0)) return NO_DEPLOYMENT;
    blindSpots.push(...collect(links, ({ holder, policy }) => chosenInstances(holder, policy)));
    blindSpots.push(...collect(memberships, ({ user, group }) => chosenInstances(user, group)));
    const built = new Map<string, MutableHolder>();
    for (const { name } of declarations.values()) this.holderFor(name, built);
    for (const link of links) this.applyLink(link, this.holderFor(link.holder, built));
    for (const { user, group, presence } of memberships) {
      this.holderFor(user, built).groups.push({
        group: this.holderFor(group, built),
        span: (valueOf(group) ?? valueOf(user))?.span,
        presence: both(presence, both(presenceOf(user), presenceOf(group))),
      });
    }
    for (const owner of built.values()) {
      const attached = identityHoldingsOf(owner).flatMap(({ policies }) => policies);
      owner.policies = unique(attached).filter(({ kind }) => kind === "identity");
    }
    const held = new Set([...built.values()].flatMap(({ policies }) => policies));
    const needed = standIns.filter(({ policies }) => !policies.every((policy) => held.has(policy)));
    const holders = [...built.values(), ...needed];
    supplied.push(...this.awsPolicies.all());
    return { holders, supplied, blindSpots, resources, resourcePolicies, placements, managed, moves, exports, tests };
  }

  private managedAddress(policy: Attached): string | undefined {
    if (isInline(policy)) return undefined;
    if ("address" in policy) return policy.address;
    const address = addressIn(policy);
    if (address !== undefined && this.managed.has(address)) return address;
    return this.deployed.get(`policy ${policy.written}`) ?? this.deployed.get(`policy ${nameIn(policy)}`);
  }

  private applyLink({ holder, policy, presence, role, isImplied = false }: Link, owner: MutableHolder): void {
    const address = this.managedAddress(policy);
    const policies = isInline(policy) ? policy : (this.managed.get(address ?? "") ?? []);
    if (role === "trust") return void owner.trust.push(...policies);
    const arn = "kind" in policy ? policy : undefined;
    const common = { policies, address, presence: both(presence, both(presenceOf(holder), presenceOf(policy))) };
    const attachments = role === "boundary" ? owner.boundaries : owner.attachments;
    if (!arn || policies.length > 0)
      return void attachments.push({ ...common, arn, kind: isInline(policy) ? "inline" : "own" });
    const aws = this.awsPolicies.attachedBy(arn, role, owner.name);
    attachments.push(
      aws
        ? { ...common, arn, policies: [aws], kind: isImplied ? "generated" : "aws" }
        : { ...common, arn, kind: "unknown" },
    );
  }

  private addressOf(named: Named): string {
    if (typeof named === "string") return named;
    const { type, value } = named;
    const address = addressIn(value);
    if (address !== undefined && this.declarations.has(address)) return address;
    return this.deployed.get(`${type} ${nameIn(value)}`) ?? address ?? value.written;
  }

  private holderFor(named: Named, built: Map<string, MutableHolder>): MutableHolder {
    const address = this.addressOf(named);
    const referred = typeof named === "string" ? undefined : named;
    const found = this.declarations.get(address);
    const declared = found && (!referred || found.type === referred.type) ? found : undefined;
    const [name, type] = [declared?.name ?? address, declared?.type ?? referred?.type ?? "role"];
    return cached(built, `${type} ${name}`, () => ({
      name,
      alias: declared?.alias,
      isKnownByName: declared?.isKnownByName,
      type,
      declaration: declared?.span,
      presence: declared?.presence ?? ALWAYS,
      deployedName: declared ? declared.deployedName : referred?.value,
      path: declared?.path,
      trust: [],
      boundaries: [],
      attachments: [],
      groups: [],
      policies: [],
      tests: this.tests.byLabel,
    }));
  }
}
