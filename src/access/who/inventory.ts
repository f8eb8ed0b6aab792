// Lists the holders and the resource policies of several units, and finds the ones that bear on a request.
import { NO_DEPLOYMENT, type Deployment, type ResourcePolicy } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { stepsOf } from "../../policy/derivation.js";
import { derivationOfUnknown } from "../../policy/derive.js";
import { isRcp } from "../../policy/kinds.js";
import type { Policy, Value } from "../../policy/model.js";
import { textOf } from "../../policy/text.js";
import { NAMED_IN_ARN } from "../../reference/calls/denials.js";
import { cached, collect, groupBy, memoize, memoizeWeakly, unique } from "../../support/collections.js";
import { UNKNOWN, widest } from "../../support/masks.js";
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
  /** The other resource policies that may be on the resource. */
  readonly unowned: readonly Attached[];
}

/** For a resource of which the paths know nothing. */
export const NOWHERE: Surroundings = { own: undefined, possible: [], unowned: [] };

/** The bucket that an unread module is told to make, if the policy is that module's argument, or names only that module's outputs. */
function subjectsInModule(name: string, policies: readonly Policy[], { blindSpots }: Deployment): readonly Value[] {
  const entries = collect(policies, ({ statements }) => collect(statements, (each) => each.resources?.values));
  const callOf = ({ unknowns: [first], masked }: Value): string =>
    (first &&
      masked.startsWith(UNKNOWN) &&
      stepsOf(derivationOfUnknown(first)).find(({ how }) => how === "outputs")?.address) ||
    name;
  const [call = name, ...others] = unique(entries.map(callOf));
  return (
    (others.length === 0 && blindSpots.find((spot) => spot.buckets && spot.derivation().owner === call)?.buckets?.()) ||
    []
  );
}

export class Inventory {
  readonly names = new Names();
  readonly actors: readonly Actor[];
  /** The SCPs and RCPs. */
  readonly organization: readonly Policy[];
  /** A deployment that has only the RCPs that templates make. */
  readonly withRcps: Deployment;
  /** The policies that a template attaches to something. */
  readonly placed: ReadonlySet<Policy>;
  /** The resource policies whose resource the paths do not make, or do not show. */
  readonly unowned: readonly Attached[];
  /** The resources that have a policy of their own, roles among them. */
  readonly owned: readonly Owned[];
  private readonly byResource = new Map<Resource, Owned>();
  private readonly byPolicies = new Map<string, Surroundings>();
  private readonly byArn: ReadonlyMap<string, readonly Owned[]>;

  constructor(readonly units: readonly Unit[]) {
    const isOrganizations = (policy: Policy): boolean => policy.kind === "scp" || isRcp(policy);
    this.organization = unique(collect(units, ({ policies }) => policies.filter(isOrganizations)));
    const resourcePolicies = collect(units, ({ deployment }) =>
      deployment.resourcePolicies.filter(({ policies }) => policies.some(isRcp)),
    );
    this.withRcps = { ...NO_DEPLOYMENT, resourcePolicies };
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
    return sure?.map(this.around) ?? [{ ...this.elsewhere(pattern), possible: this.ownedAmong(pattern) }];
  });

  readonly around = memoizeWeakly((own: Owned): Surroundings => ({ ...this.elsewhere(own.arn), own }));

  /** For the resource that a policy is on, which the paths do not make. */
  readonly under = memoizeWeakly((attached: Attached): Surroundings => ({ ...NOWHERE, unowned: [attached] }));

  /** For a resource in the pattern that the paths do not make. Patterns with the same policies share one object, and so its caches. */
  readonly elsewhere = memoize((pattern: string): Surroundings => {
    const whole = wholeResource(inPartition(pattern));
    const { service, resource } = splitFields(whole);
    const name = widest(NAMED_IN_ARN.get(service)?.exec(resource)?.[1] ?? "*").replace(/\*.*/s, "*");
    const mayBeOn = ({ unit, document: { subjects, policies } }: Attached): boolean => {
      const entries = collect(policies, ({ statements }) =>
        collect(statements, ({ resources }) => (resources?.isNegated === false ? resources.values : undefined)),
      );
      const services = entries.map(
        (value) => /^arn:[^:]*:([\w-]+):/.exec(this.names.spell(value, unit))?.[1] ?? service,
      );
      const mayBeIt = (subject: Value): boolean =>
        /[:/]/.test(subject.masked) || overlaps(widest(subject.masked), name);
      return (services.length === 0 || services.includes(service)) && (subjects.length === 0 || subjects.some(mayBeIt));
    };
    const unowned = whole === "*" ? [] : this.unowned.filter(mayBeOn);
    const key = unowned.map((each) => this.unowned.indexOf(each)).join();
    return cached(this.byPolicies, key, () => ({ ...NOWHERE, unowned }));
  });

  /** The resource policies that no template attaches: a file by itself, or a document that is handed to an unread module. */
  private unattachedIn({ policies, deployment }: Unit): ResourcePolicy[] {
    const unplaced = policies.filter((policy) => policy.kind === "resource" && !this.placed.has(policy));
    return [...groupBy(unplaced, ({ name }) => name)]
      .filter(([, own]) => !isLeftUnattached({ policies: own }, { whole: deployment }))
      .map(([name, own]) => ({
        name,
        type: "",
        span: own[0].document.span,
        subjects: subjectsInModule(name, own, deployment),
        policies: own,
      }));
  }
}
