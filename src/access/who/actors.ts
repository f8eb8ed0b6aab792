// Lists those who make requests: each role, user, group and permission set, and each identity policy that none of them holds.
import { holdingsOf } from "../../deployment/holdings.js";
import { holdersOf, standIn, type ExternalAttachment, type Holder, type HolderType } from "../../deployment/model.js";
import { otherNamesOfHolder, pick, pickablesOf } from "../../deployment/picking.js";
import type { Resource } from "../../deployment/resources.js";
import type { Policy, Statement } from "../../policy/model.js";
import { sharedBy } from "../../policy/presence.js";
import { collect, groupBy } from "../../support/collections.js";
import { wholeOf, type Span } from "../../support/source.js";
import { matches } from "../../support/wildcard.js";
import { callerOfArn } from "../can/caller.js";
import { joined } from "../can/holders.js";
import type { Candidate } from "../can/known-policies.js";
import { PARTITION } from "../can/marks.js";
import type { Caller } from "../request/principals.js";
import type { Names } from "./names.js";
import type { Unit } from "./unit.js";

export interface Actor {
  /** A holder's address, a policy's name, or a principal as a policy writes it. */
  readonly name: string;
  readonly type: HolderType | "policy" | "principal";
  readonly span: Span;
  readonly unit: Unit;
  readonly caller: Caller;
  readonly arn: string;
  readonly account: string;
  /** The holder, and each mention of it by name in `units`. Undefined for a principal outside the paths. */
  readonly holders?: Candidate | undefined;
  readonly units: readonly Unit[];
  readonly resource?: Resource | undefined;
  /** For a principal outside the paths, the statements that name it. The evaluator copies a statement, and keeps its node. */
  readonly namedBy?: ReadonlySet<Statement["node"]> | undefined;
}

type AccountOf = (unit: Unit, resource: Resource | undefined) => string;

function arnOf(
  { type, deployedName }: Holder,
  resource: Resource | undefined,
  unit: Unit,
  names: Names,
  account: string,
): string {
  const own = resource?.arn && names.spell(resource.arn, unit);
  if (own?.includes(`:${type ?? ""}/`) && type !== "group") return own;
  const name = deployedName && type !== "group" ? names.spell(deployedName, unit) : names.fresh();
  if (name.startsWith("arn:") && /:(role|user)\//.test(name)) return name;
  // Identity Center makes a role for a permission set in each account that the set is assigned to.
  const inAws =
    type === "permission-set"
      ? `aws-reserved/sso.amazonaws.com/${names.fresh()}AWSReservedSSO_${name}_${names.fresh()}`
      : name;
  return `arn:${PARTITION}:iam::${account}:${type === "user" || type === "group" ? "user" : "role"}/${inAws}`;
}

/** An actor for identity policies that are judged together and by themselves. `unseen` are those whose text we lack. */
export function actorForPolicies(
  name: string,
  policies: readonly Policy[],
  unit: Unit,
  { account }: Names,
  unseen: readonly ExternalAttachment[] = [],
): Actor | undefined {
  const span = policies[0]?.document.span ?? unseen[0]?.arn.span;
  const own = standIn(name, policies, unit.deployment.tests);
  const holder = {
    ...own,
    attachments: [...own.attachments, ...unseen],
    presence: sharedBy(policies.map(({ presence }) => presence)),
  };
  const caller = { type: "unnamed", partition: PARTITION, account } as const;
  return span && { name, type: "policy", span, unit, units: [unit], holders: [holder], caller, arn: "", account };
}

function unheldIn(unit: Unit, names: Names): Actor[] {
  const { deployment, policies } = unit;
  const held = new Set(
    collect(
      collect(deployment.holders, (each) => each.type && holdingsOf(each)),
      (each) => each.policies,
    ),
  );
  const isUnheld = (policy: Policy): boolean => policy.kind === "identity" && !held.has(policy);
  const placed = deployment.placements.filter((each) => !each.isInline && each.policies.some(isUnheld));
  for (const policy of collect(placed, (each) => each.policies)) held.add(policy);
  const others = groupBy(policies.filter(isUnheld), (policy) => holdersOf(deployment, policy)[0]?.name ?? policy.name);
  const documents = [...placed.map(({ name, policies: own }) => [name, own] as const), ...others];
  const actors = collect(documents, ([name, own]) => actorForPolicies(name, own, unit, names));
  // An output that hands on a document which something else deploys is that document again.
  const isOutput = ({ name }: Actor): boolean => name.startsWith("output.");
  const placeOf = ({ source, start }: Span): string => `${start} ${source.path}`;
  const spans = [
    ...actors.filter((actor) => !isOutput(actor)).map(({ span }) => span),
    ...collect(
      collect(deployment.holders, (each) => each.type && each.policies),
      ({ document }) => document.span,
    ),
  ];
  const deployed = new Set(spans.map(placeOf));
  return actors.filter((actor) => !isOutput(actor) || !deployed.has(placeOf(actor.span)));
}

export function actorsIn(units: readonly Unit[], names: Names, accountOf: AccountOf): Actor[] {
  const unitOf = new Map(
    units.flatMap((unit) =>
      unit.deployment.holders.filter(({ type }) => type).map((holder) => [holder, unit] as const),
    ),
  );
  const all = [...unitOf.keys()];
  const typed = collect(
    joined(
      all,
      all.filter(({ declaration }) => !declaration),
    ),
    (holders): Actor | undefined => {
      const [holder] = holders;
      const [unit, { name, alias, type, declaration, deployedName, attachments }] = [unitOf.get(holder), holder];
      if (!unit || !type) return undefined;
      const resource = declaration && unit.deployment.resources.at(alias ?? name);
      const arn = arnOf(holder, resource, unit, names, accountOf(unit, resource));
      const own = callerOfArn(arn);
      const account = own.account ?? names.account;
      const session = `arn:${PARTITION}:sts::${account}:assumed-role/${own.name ?? ""}/${names.fresh()}`;
      const span =
        declaration ??
        deployedName?.span ??
        attachments[0]?.policies[0]?.document.span ??
        wholeOf({ path: unit.path, text: "" });
      const caller = own.type === "role" ? { ...own, arn: session } : own;
      return {
        name,
        type,
        span,
        unit,
        units: collect(holders, (each) => unitOf.get(each)),
        holders,
        resource,
        caller,
        arn,
        account,
      };
    },
  );
  return [...typed, ...collect(units, (unit) => unheldIn(unit, names))];
}

/** The actors that a selector's pattern names: by address, or else by a short address or the name in AWS. */
export function actorsNamed(actors: readonly Actor[], pattern: string): Actor[] {
  const byName = actors.filter(({ name }) => matches(pattern, name));
  const otherNamesOf = ({ name, holders }: Actor): string[] =>
    holders ? otherNamesOfHolder({ ...holders[0], name }) : [];
  return byName.length > 0
    ? byName
    : actors.filter((actor) => otherNamesOf(actor).some((name) => matches(pattern, name)));
}

/** An actor for each identity policy that a selector's pattern names, whether or not anything holds it. */
export function policiesNamed(units: readonly Unit[], names: Names, pattern: string): Actor[] {
  return collect(units, (unit) => {
    const own = unit.policies.filter(({ kind }) => kind === "identity");
    const picked = pick(pickablesOf({ ...unit.deployment, holders: [] }, own), pattern);
    return collect(picked, ({ name, policies }) => actorForPolicies(name, policies, unit, names));
  });
}
