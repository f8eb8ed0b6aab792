// Lists those who make requests: each role, user, group and permission set, and each identity policy that none of them holds.
import { holdingsOf } from "../../deployment/holdings.js";
import { holdersOf, standIn, type ExternalAttachment, type Holder, type HolderType } from "../../deployment/model.js";
import { otherNamesOfHolder, pick, pickablesOf } from "../../deployment/picking.js";
import type { Resource } from "../../deployment/resources.js";
import type { Policy, Statement } from "../../policy/model.js";
import { soleReference } from "../../policy/named-arns.js";
import { sharedBy } from "../../policy/presence.js";
import { collect, groupBy, unique } from "../../support/collections.js";
import { widest } from "../../support/masks.js";
import { wholeOf, type Span } from "../../support/source.js";
import { matches, overlaps } from "../../support/wildcard.js";
import { callerOfArn } from "../can/caller.js";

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
  /** The holders that its unit mentions by a name that is not known, such as `${var.role}`, and that may be this one. */
  readonly mayAlsoBe: readonly Holder[];
  readonly resource?: Resource | undefined;
  /** For a principal outside the paths, the statements that name it. The evaluator copies a statement, and keeps its node. */
  readonly namedBy?: ReadonlySet<Statement["node"]> | undefined;
}

type AccountOf = (unit: Unit, resource: Resource | undefined) => string;

/** The name or ARN by which a unit knows a holder. A data source that finds a role is given the role's name. */
function spelledName({ deployedName }: Holder, unit: Unit, names: Names): string | undefined {
  const reference = deployedName && soleReference(deployedName);
  const name =
    (reference?.isLookup &&
      (reference.property?.("name") ?? reference.property?.("user_name") ?? reference.property?.("group_name"))) ||
    deployedName;
  return name && names.spell(name, unit);
}

function arnOf(holder: Holder, resource: Resource | undefined, unit: Unit, names: Names, account: string): string {
  const start = `arn:${PARTITION}:iam::${account}:`;
  const own = resource?.arn && names.spell(resource.arn, unit);
  if (own?.includes(`:${holder.type ?? ""}/`)) return own;
  const name = spelledName(holder, unit, names) ?? names.fresh();
  if (name.startsWith("arn:") && /:(role|user|group)\//.test(name)) return name;
  // Identity Center makes a role for a permission set in each account that the set is assigned to.
  if (holder.type === "permission-set")
    return `${start}role/aws-reserved/sso.amazonaws.com/${names.unnamed()}AWSReservedSSO_${name}_${names.fresh()}`;
  return `${start}${holder.type ?? ""}/${name}`;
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
  return (
    span && {
      name,
      type: "policy",
      span,
      unit,
      units: [unit],
      holders: [holder],
      mayAlsoBe: [],
      caller,
      arn: "",
      account,
    }
  );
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

/** A holder as one unit declares it, or mentions it. */
interface Mention {
  readonly holder: Holder;
  readonly unit: Unit;
  readonly resource: Resource | undefined;
  readonly arn: string;
  /** The holder's type and its name in AWS, which is unique in an account. */
  readonly key: string;
}

function actorOf(
  { holder, unit, resource, arn: own }: Mention,
  mentions: readonly Mention[],
  mayAlsoBe: readonly Holder[],
  names: Names,
): Actor | undefined {
  const { name, type, declaration, deployedName, attachments } = holder;
  // A group makes no request, so it stands for a member who has nothing else.
  const arn = type === "group" ? own.replace(/:group\/.*/s, `:user/${names.unnamed()}`) : own;
  const caller = callerOfArn(arn);
  const account = caller.account ?? names.account;
  const session = `arn:${PARTITION}:sts::${account}:assumed-role/${caller.name ?? ""}/${names.fresh()}`;
  const span =
    declaration ??
    deployedName?.span ??
    attachments[0]?.policies[0]?.document.span ??
    wholeOf({ path: unit.path, text: "" });
  const holders = [holder, ...mentions.map((each) => each.holder)] as const;
  const units = unique([unit, ...mentions.map((each) => each.unit)]);
  return (
    type && {
      name,
      type,
      span,
      unit,
      units,
      holders,
      mayAlsoBe,
      resource,
      caller: caller.type === "role" ? { ...caller, arn: session } : caller,
      arn,
      account,
    }
  );
}

export function actorsIn(units: readonly Unit[], names: Names, accountOf: AccountOf): Actor[] {
  const all = collect(units, (unit) =>
    collect(unit.deployment.holders, (holder): Mention | undefined => {
      if (!holder.type) return undefined;
      const resource = holder.declaration && unit.deployment.resources.at(holder.alias ?? holder.name);
      const arn = arnOf(holder, resource, unit, names, accountOf(unit, resource));
      const name =
        holder.type === "permission-set"
          ? (spelledName(holder, unit, names) ?? arn)
          : arn.slice(arn.lastIndexOf("/") + 1);
      return { holder, unit, resource, arn, key: `${holder.type} ${name}` };
    }),
  );
  const declared = new Set(collect(all, ({ holder, key }) => holder.declaration && key));
  const mentioned = groupBy(
    all.filter(({ holder }) => !holder.declaration),
    ({ key }) => key,
  );
  const outside = [...mentioned.values()].filter(([{ key }]) => !declared.has(key));
  const outsideIn = groupBy(outside.flat(), ({ unit }) => unit);
  const typed = collect(
    [...all.filter(({ holder }) => holder.declaration), ...outside.map(([first]) => first)],
    (own) => {
      const mayBeIt = ({ key, arn }: Mention): boolean =>
        key !== own.key && overlaps(widest(key), widest(own.key)) && !names.areApart(arn, own.arn);
      const mayAlsoBe =
        outsideIn
          .get(own.unit)
          ?.filter(mayBeIt)
          .map(({ holder }) => holder) ?? [];
      return actorOf(own, mentioned.get(own.key)?.filter((each) => each !== own) ?? [], mayAlsoBe, names);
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
