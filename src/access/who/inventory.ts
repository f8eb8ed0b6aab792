// Lists the holders and the resource policies of several units, and finds the ones that bear on a request.
import type { ResourcePolicy } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { isRcp } from "../../policy/kinds.js";
import type { Policy } from "../../policy/model.js";
import { textOf } from "../../policy/text.js";
import { collect, groupBy, memoize, unique } from "../../support/collections.js";
import { widest } from "../../support/masks.js";
import { hasWildcard, overlaps } from "../../support/wildcard.js";
import { knownPoliciesOf } from "../can/known-policies.js";
import { isLeftUnattached, resourcesWith, wholeResource } from "../can/resources-side.js";
import { splitFields } from "../resources/arn.js";
import { actorsIn, type Actor } from "./actors.js";
import { Names } from "./names.js";
import { inPartition } from "./patterns.js";
import type { Unit } from "./unit.js";

/** A resource policy, and the unit that deploys it. */
export interface Attached {
  readonly unit: Unit;
  readonly document: ResourcePolicy;
}

/** A resource that the paths make. */
export interface Owned {
  readonly unit: Unit;
  readonly resource: Resource | undefined;
  readonly arn: string;
  readonly account: string;
  readonly policies: readonly Attached[];
  /** Set if the resource is a role. */
  readonly role?: Actor | undefined;
}

/** What is known of the resource in a request, beyond its ARN. */
export interface Surroundings {
  /** The resource, if the ARN surely names one that the paths make. */
  readonly own: Owned | undefined;
  /** The resources that the ARN may name, though that is not sure. */
  readonly possible: readonly Owned[];
}

export class Inventory {
  readonly names = new Names();
  readonly actors: readonly Actor[];
  /** The SCPs and RCPs. */
  readonly organization: readonly Policy[];
  /** The policies that a template attaches to something. */
  readonly placed: ReadonlySet<Policy>;
  /** The resource policies whose resource the paths do not make, or do not show. */
  readonly unowned: readonly Attached[];
  /** The resources that have a policy of their own, roles among them. */
  readonly owned: readonly Owned[];
  private readonly byResource = new Map<Resource, Owned>();
  private readonly byArn: ReadonlyMap<string, readonly Owned[]>;

  constructor(readonly units: readonly Unit[]) {
    const isOrganizations = (policy: Policy): boolean => policy.kind === "scp" || isRcp(policy);
    this.organization = unique(collect(units, ({ policies }) => policies.filter(isOrganizations)));
    this.placed = new Set(
      collect(units, ({ deployment }) => [...knownPoliciesOf({ policies: [], deployments: [deployment] }).placed]),
    );
    this.actors = actorsIn(units, this.names, (unit, resource) => this.accountOf(unit, resource));
    const attached = collect(units, (unit) =>
      [...unit.deployment.resourcePolicies, ...this.unattachedIn(unit)]
        .filter(({ policies }) => policies.some((policy) => policy.kind === "resource" && !isOrganizations(policy)))
        .filter(({ type }) => !/vpc.?endpoint/i.test(type))
        .map((document) => ({
          unit,
          document,
          owners: resourcesWith(document, unit.deployment)?.filter(({ arn }) => arn),
        })),
    );
    this.unowned = attached.filter(({ owners }) => !owners?.length);
    const pairs = collect(attached, (policy) => policy.owners?.map((resource) => ({ resource, policy })));
    const withPolicies = [...groupBy(pairs, ({ resource }) => resource)].map(([resource, own]) => ({
      ...this.ownedFor(own[0].policy.unit, resource),
      policies: own.map(({ policy }) => policy),
    }));
    const roles = this.actors
      .filter(({ type, holders }) => type === "role" && holders?.[0].declaration)
      .map((role): Owned => ({
        unit: role.unit,
        resource: role.resource,
        arn: role.arn,
        account: role.account,
        policies: [],
        role,
      }));
    this.owned = [...withPolicies, ...roles];
    for (const each of this.owned) if (each.resource) this.byResource.set(each.resource, each);
    this.byArn = groupBy(this.owned, ({ arn }) => arn);
  }

  ownedFor(unit: Unit, resource: Resource): Owned {
    const arn = resource.arn ? this.names.spell(resource.arn, unit).replace(/:\*$/, "") : "";
    return (
      this.byResource.get(resource) ?? { unit, resource, arn, account: this.accountOf(unit, resource), policies: [] }
    );
  }

  /** The account that a resource is deployed in: an id, or a placeholder. */
  accountOf(unit: Unit, resource: Resource | undefined): string {
    const arn = resource?.arn;
    const home = (arn?.unresolved ?? arn)?.unknowns[0]?.refersTo?.home?.("account");
    const known =
      home === undefined
        ? /^arn:(?:[^:]*:){3}(\d{12}):/.exec(arn?.masked ?? "")?.[1]
        : this.names.spell(textOf([home]), unit);
    return known ?? this.names.account;
  }

  /** The resources with a policy of their own that some ARN in the pattern may name, or be in. */
  readonly ownedAmong = memoize((pattern: string): Owned[] => {
    const whole = wholeResource(inPartition(pattern));
    const { service } = splitFields(whole);
    const actual = this.names.withoutWildcards(whole);
    return this.owned.filter(
      ({ arn }) =>
        splitFields(arn).service === service &&
        // A `*` in a bucket's name may also take in the start of an object's key.
        overlaps(widest(arn), widest(whole.replace(/(?<=:s3:::[^*]*\*).*/s, ""))) &&
        (service === "s3" && hasWildcard(whole) ? true : !this.names.areApart(arn, actual)),
    );
  });

  /** One entry for each resource that the request may surely be for. There are several if units make resources of one name. */
  readonly surroundingsOf = memoize((pattern: string): readonly Surroundings[] => {
    const whole = wholeResource(inPartition(pattern));
    const { account } = splitFields(whole);
    const atHome = account === "" ? whole : whole.replace(`:${account}:`, `:${this.names.account}:`);
    const sure = this.byArn.get(whole) ?? (/^\d+$/.test(account) ? this.byArn.get(atHome) : undefined);
    return sure?.map((own) => ({ own, possible: [] })) ?? [{ own: undefined, possible: this.ownedAmong(pattern) }];
  });

  /** The resource policies that no template attaches: a file by itself, or a document that is handed to an unread module. */
  private unattachedIn({ policies, deployment }: Unit): ResourcePolicy[] {
    const unplaced = policies.filter((policy) => policy.kind === "resource" && !this.placed.has(policy));
    return [...groupBy(unplaced, ({ name }) => name)]
      .filter(([, own]) => !isLeftUnattached({ policies: own }, { whole: deployment }))
      .map(([name, own]) => ({ name, type: "", span: own[0].document.span, subjects: [], policies: own }));
  }
}
