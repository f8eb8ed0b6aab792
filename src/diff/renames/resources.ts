// Guesses which resources were only given a new logical id or address, by their properties and by what runs as them.
import { Resource, type ResourceDeclaration } from "../../deployment/resources.js";
import { Identities } from "../../policy/identities.js";
import { membersOf, unknownsIn, type Member } from "../../policy/tree.js";
import { resourceTypeOf } from "../../reference/aws/references.js";
import { BEFORE_NAME, HOLDS_DATA, STATELESS } from "../../reference/resources/replacement.js";
import { collect, groupBy, memoizeWeakly } from "../../support/collections.js";
import { crossEnvironments } from "./environments.js";
import { pairsBy, type Both, type Guesses, type Version } from "./guesses.js";
import { placeOf, type AwsName } from "./map.js";

const HOLDER = /^(iam:(role|user|group)|sso:PermissionSet)$/;
const NOTED = /^(lambda:function|states:statemachine|events:rule)/;

/** These match a property's name in either format, in lower case and without underscores. */
const LABEL = /^(tags|description|dependson|lifecycle|count|foreach)$/;
const NAME = /^((function|statemachine|role|(managed)?policy|instanceprofile)?name(prefix)?|statementid|targetid)$/;
const ROLE = /^(\w*role(arn)?|roles)$/;
const CODE = /^(handler|code|codeuri|inlinecode|filename|s3bucket|s3key|imageuri|definition\w*|provider|region)$/;
const HAS_CODE = /^(handler|code|imageuri|definition\w*)$/;

const propertiesOf = memoizeWeakly((declaration: ResourceDeclaration): { key: string; member: Member }[] =>
  collect(declaration.instances(), ({ valuesAt }) => valuesAt([]).flatMap(membersOf)).map((member) => ({
    key: member.key.written.replaceAll("_", "").toLowerCase(),
    member,
  })),
);

const namesOf = memoizeWeakly((declaration: ResourceDeclaration) =>
  collect(declaration.instances(), (instance) => new Resource(declaration, instance).name),
);

function typeOf({ templateType }: ResourceDeclaration): string {
  return resourceTypeOf(templateType);
}

/** Whether a new address makes this another resource, with another ARN, as it does for a bucket whose name AWS makes up. */
export function holdsUnnamedData(declaration: ResourceDeclaration): boolean {
  // What another provider makes, such as a `random_id`, may get another value, and so change the names that use it.
  if (!/^aws/i.test(declaration.templateType)) return true;
  return HOLDS_DATA.has(typeOf(declaration)) && !declaration.isGenerated && namesOf(declaration).length === 0;
}

/** What a pass compares of a resource. `of` hashes the properties whose names pass a test. Undefined leaves the resource out. */
type Clue = (
  declaration: ResourceDeclaration,
  of: (isWanted: (key: string) => boolean) => string,
  identities: Identities,
) => string | undefined;

const byName: Clue = (declaration, of, identities) => {
  const names = namesOf(declaration).map((name) => identities.ofNode(name));
  return names.length > 0 ? names.join() + of((key) => /^(provider|region)$/.test(key)) : undefined;
};

/** A role's properties may leave out its policies, so they prove nothing. A workload's role is compared by itself. */
const byContent: Clue = (declaration, of) => {
  if (HOLDER.test(typeOf(declaration)) || (propertiesOf(declaration).length === 0 && !declaration.isGenerated))
    return undefined;
  if (typeOf(declaration) === "lambda:function" && !byCode(declaration, () => "code")) return undefined;
  const isStateless = STATELESS.test(declaration.templateType);
  const isWorkload = !/iam|polic/i.test(declaration.templateType);
  return of((key) => !LABEL.test(key) && !(isStateless && NAME.test(key)) && !(isWorkload && ROLE.test(key)));
};

function byCode(declaration: ResourceDeclaration, of: Parameters<Clue>[1]): string | undefined {
  const hasCode = BEFORE_NAME[typeOf(declaration)] && propertiesOf(declaration).some(({ key }) => HAS_CODE.test(key));
  return hasCode ? of((key) => CODE.test(key)) : undefined;
}

/** A resource of a renamed module or nested stack has the same text in the same file. */
const byDeclaration: Clue = (declaration, of) =>
  placeOf(declaration.address) === ""
    ? undefined
    : `${declaration.span.source.path} ${declaration.alias} ${of((key) => /name(prefix)?$|^bucket$/.test(key))}`;

class ResourceGuesser {
  private readonly all: Both<readonly ResourceDeclaration[]>;
  private readonly places: Both<ReadonlySet<string>>;

  constructor(private readonly guesses: Guesses) {
    const { old, now } = guesses.sides;
    this.all = { old: old.deployment.resources.declarations, now: now.deployment.resources.declarations };
    const placesOn = (side: Version): Set<string> =>
      new Set(this.all[side].map(({ address }) => placeOf(side === "old" ? guesses.declared(address) : address)));
    this.places = { old: placesOn("old"), now: placesOn("now") };
  }

  /** One rename may make another visible, since a reference to a renamed resource reads differently until that is known. */
  run(): void {
    const steps = [
      (): Both<ResourceDeclaration>[] => this.pairs(byName, true),
      (): Both<ResourceDeclaration>[] => this.withOwnCode(this.pairs(byContent, true)),
      (): Both<ResourceDeclaration>[] => this.pairs(byDeclaration, true),
      (): Both<ResourceDeclaration>[] => this.withOwnCode(this.pairs(byCode, true)),
      (): Both<ResourceDeclaration>[] => this.rolesOfWorkloads(),
      (): Both<ResourceDeclaration>[] => this.cycles(),
    ];
    const isFruitful = (step: (typeof steps)[number]): boolean => step().map((pair) => this.add(pair)).length > 0;
    while (this.candidates().old.length > 0 && steps.some(isFruitful));
  }

  private candidates(): Both<ResourceDeclaration[]> {
    const left = this.guesses.unmatched(this.all);
    const of = (own: readonly ResourceDeclaration[], others: readonly ResourceDeclaration[]): ResourceDeclaration[] => {
      const types = new Set(others.map(({ templateType }) => templateType));
      return own.filter((each) => types.has(each.templateType) && !holdsUnnamedData(each));
    };
    return {
      old: of(left.old, left.now).filter(({ address }) => !this.guesses.has(address)),
      now: of(left.now, left.old),
    };
  }

  /** Returns a function that gives a resource's clue. `instead` has addresses to use in place of those of the map. */
  private keys(
    clue: Clue,
    instead?: Both<ReadonlyMap<string, string>>,
  ): (declaration: ResourceDeclaration, side: Version) => string | undefined {
    const identitiesOn = (side: Version): Identities =>
      new Identities(this.guesses.sides[side].deployment.tests, {
        rename: (address) => instead?.[side].get(address) ?? this.guesses.renameOn(side)(address),
      });
    const identities = { old: identitiesOn("old"), now: identitiesOn("now") };
    return (declaration, side) => {
      const of = (isWanted: (key: string) => boolean): string =>
        collect(propertiesOf(declaration), ({ key, member }) =>
          isWanted(key) ? `${key} ${identities[side].ofNode(member.value)}` : undefined,
        )
          .sort()
          .join();
      const key = clue(declaration, of, identities[side]);
      return key === undefined ? undefined : `${declaration.templateType} ${key}`;
    };
  }

  private pairs(
    clue: Clue,
    mustBeSole: boolean,
    instead?: Both<ReadonlyMap<string, string>>,
  ): Both<ResourceDeclaration>[] {
    return pairsBy(this.candidates(), this.keys(clue, instead), mustBeSole).filter((pair) => this.mayBeOne(pair));
  }

  /** Drops the pairs of functions whose code others have too. That code may be a stand-in, which a pipeline replaces by name. */
  private withOwnCode(pairs: readonly Both<ResourceDeclaration>[]): Both<ResourceDeclaration>[] {
    const [keyOf, isFunction] = [this.keys(byCode), (each: ResourceDeclaration) => typeOf(each) === "lambda:function"];
    const functions = pairs.some(({ now }) => isFunction(now)) ? this.all.now.filter(isFunction) : [];
    const sharers = groupBy(functions, (each) => keyOf(each, "now"));
    return pairs.filter(({ now }) => !isFunction(now) || sharers.get(keyOf(now, "now"))?.length === 1);
  }

  /** False for a move into another module that already existed, or into another environment. */
  private mayBeOne({ old, now }: Both<ResourceDeclaration>): boolean {
    const [from, to] = [placeOf(this.guesses.declared(old.address)), placeOf(now.address)];
    return (
      (from === to || !this.places.old.has(to) || (to === "" && !this.places.now.has(from))) &&
      !crossEnvironments(namesOf(old)[0]?.written, namesOf(now)[0]?.written)
    );
  }

  /** Resources that are renamed together may refer to each other, as a rule and its queue do, or be exactly alike. */
  private cycles(): Both<ResourceDeclaration>[] {
    const left = this.candidates();
    const typesOn = (side: Version): Map<string, string> =>
      new Map(left[side].map(({ address, templateType }) => [address, templateType]));
    let pairs = this.withOwnCode(this.pairs(byContent, false, { old: typesOn("old"), now: typesOn("now") }));
    // References were compared by type alone. Keep a pair only if each of its references leads to a pair that is kept.
    for (let count = Infinity; pairs.length < count;) {
      count = pairs.length;
      const keyOf = this.keys(byContent, {
        old: new Map(pairs.map(({ old, now }) => [old.address, now.address])),
        now: new Map(),
      });
      pairs = pairs.filter(({ old, now }) => keyOf(old, "old") === keyOf(now, "now"));
    }
    return pairs;
  }

  /** A removed role and an added one are the same role if the same workload, such as a function, goes from one to the other. */
  private rolesOfWorkloads(): Both<ResourceDeclaration>[] {
    const left = this.candidates();
    const rolesOn = (side: Version): ResourceDeclaration[] => left[side].filter((each) => typeOf(each) === "iam:role");
    const roles = { old: rolesOn("old"), now: rolesOn("now") };
    if (roles.old.length === 0) return [];
    const usesOn = (side: Version): Map<string, { use: string }[]> => {
      const workloads = this.all[side].filter(
        ({ templateType }) => !/iam(?!.*instance_?profile)|polic/i.test(templateType),
      );
      const uses = collect(workloads, (workload) =>
        collect(propertiesOf(workload), ({ key, member }) =>
          collect(ROLE.test(key) ? unknownsIn(member.value) : [], ({ refersTo }) => {
            const use = `${this.guesses.renameOn(side)(workload.address)} ${key}`;
            return refersTo && { role: refersTo.address.replace(/\[[^\]]*\]$/, ""), use };
          }),
        ),
      );
      return groupBy(uses, ({ role }) => role);
    };
    const uses = { old: usesOn("old"), now: usesOn("now") };
    const keyOf = ({ address }: ResourceDeclaration, side: Version): string | undefined =>
      uses[side]
        .get(address)
        ?.map(({ use }) => use)
        .sort()
        .join();
    return pairsBy(roles, keyOf, true).filter((pair) => this.mayBeOne(pair));
  }

  private add({ old, now }: Both<ResourceDeclaration>): void {
    const type = typeOf(now);
    const [[from, ...more], [to]] = [namesOf(old), namesOf(now)];
    const isSameName = from !== undefined && from.written === to?.written;
    const awsName: AwsName | undefined =
      BEFORE_NAME[type] && from && to && !isSameName && more.length === 0 ? { type, from, to } : undefined;
    const isTold =
      (NOTED.test(type) || HOLDER.test(type)) && !isSameName && (!now.isGenerated || type === "lambda:function");
    this.guesses.add({ from: old.address, to: now.address, isTold, keepsName: isSameName, awsName });
  }
}

export function guessResources(guesses: Guesses): void {
  new ResourceGuesser(guesses).run();
}
