// Asks the engine about each request of a link, and keeps those that are proved to fail.
import { refusalOf, type RequestContext, type Ruling } from "../../src/access/can/index.js";
import { entryForId } from "../../src/access/grants/actions.js";
import { isExported } from "../../src/deployment/exported.js";
import type { Link } from "../../src/deployment/links/link.js";
import type { Deployment } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { HAS_OWN_POLICY } from "../../src/reference/needs/roles.js";
import { KEYS_NEVER_SENT } from "../../src/reference/needs/services.js";
import type { Need } from "../../src/reference/needs/types.js";
import { collect, hasSome, type Some } from "../../src/support/collections.js";
import { requirementsOf, type Requirement } from "./requirements.js";

/** The part of a requirement that no policy allows. */
export interface Lack extends Requirement {
  readonly actions: Some<string>;
  /** The `Deny` statements that block the actions. Empty if they are only not allowed. */
  readonly denials: readonly Statement[];
  /** The kinds of policy that must allow the actions, and do not. */
  readonly layers: Ruling["lacking"];
  /** The entries of `Resource` on which the role does have all of the actions. */
  readonly grantedOn: readonly Value[];
  /** True if only the request's `aws:SourceArn` keeps the service out. */
  readonly isForOtherSources: boolean;
}

/** A link that will not work. */
export interface Gap {
  readonly link: Link;
  readonly lacks: Some<Lack>;
  /** False if the link may work all the same. */
  readonly isSure: boolean;
}

/** Whether another unit is handed the role or the target, and so may add the grant. */
function mayBeGrantedElsewhere(deployment: Deployment, { caller, to }: Link): boolean {
  if (typeof caller !== "string") return isExported(deployment, caller.alias ?? caller.name);
  return !to?.resource || isExported(deployment, to.resource.address);
}

/** Whether a target that is made elsewhere may name the role in its own policy. It cannot know a name that AWS makes up. */
function mayBeNamedByTarget({ caller, to }: Link): boolean {
  return (
    typeof caller !== "string" &&
    caller.deployedName !== undefined &&
    to !== undefined &&
    !to.resource &&
    HAS_OWN_POLICY.has(to.type)
  );
}

/** Where a role has the actions after all. A reader who sees them in its policy needs to be told that the resource is wrong. */
function grantedOn({ caller }: Link, actions: readonly string[], context: RequestContext): Value[] {
  if (typeof caller === "string") return [];
  const values = collect(
    caller.policies.flatMap(({ statements }) => statements),
    (statement) =>
      statement.effect === "Allow" &&
      statement.resources?.isNegated === false &&
      actions.some((action) => entryForId(statement, action.toLowerCase()))
        ? statement.resources.values
        : undefined,
  );
  const elsewhere = { ...context, on: undefined };
  return values.filter((value) => actions.every((action) => !refusalOf(caller, action, value, elsewhere)));
}

function lackOf(deployment: Deployment, link: Link, requirement: Requirement): Lack | undefined {
  const { caller, presence, to, kind } = link;
  const keys = Object.fromEntries(Object.entries(requirement.keys).map(([key, value]) => [key, [value]]));
  const absent = typeof caller === "string" ? KEYS_NEVER_SENT.get(caller) : undefined;
  const context = { deployment, presence, keys: { ...absent, ...keys }, on: to?.resource };
  const refusals = collect(requirement.need.actions, (choice) => {
    const actions = choice.split("|");
    const rulings: Ruling[] = [];
    for (const action of actions)
      for (const resource of requirement.resources) {
        const refusal = refusalOf(caller, action, resource, context);
        if (!refusal) return undefined;
        rulings.push(refusal);
      }
    const [[action = choice], [ruling]] = [actions, rulings];
    return ruling && !(kind.mayBeDenied && ruling.statements.length > 0) ? { action, ruling } : undefined;
  });
  const actions = refusals.map(({ action }) => action);
  if (!hasSome(actions)) return undefined;
  const rulings = refusals.map(({ ruling }) => ruling);
  const { "aws:SourceArn": source, ...otherKeys } = keys;
  const fromAnySource = { ...context, keys: { ...absent, ...otherKeys } };
  return {
    ...requirement,
    actions,
    grantedOn: grantedOn(link, actions, context),
    isForOtherSources: source !== undefined && !refusalOf(caller, actions[0], requirement.resources[0], fromAnySource),
    denials: rulings.flatMap(({ statements }) => statements),
    layers: rulings.flatMap(({ lacking }) => lacking),
  };
}

/** What stands in a link's way. No grant that is added elsewhere gets past the first three. */
export function obstacleOf({
  link,
  lacks,
}: Pick<Gap, "link" | "lacks">): "managed-key" | "deny" | "boundary" | "identity" | "resource" {
  const layers = lacks.flatMap((lack) => lack.layers);
  if (link.to?.isAwsManaged) return "managed-key";
  if (lacks.some(({ denials }) => denials.length > 0)) return "deny";
  return layers.includes("identity") ? "identity" : layers.includes("boundary") ? "boundary" : "resource";
}

/** AWS's own keys have no policy that we could ask about, and none of them lets another service in. */
function lackOnManagedKey(requirement: Requirement): Lack | undefined {
  const { actions } = requirement.need;
  if (!hasSome(actions)) return undefined;
  return { ...requirement, actions, denials: [], layers: ["resource"], grantedOn: [], isForOtherSources: false };
}

export function gapIn(deployment: Deployment, link: Link): Gap | undefined {
  const lacks = collect(requirementsOf(link), (requirement) =>
    link.to?.isAwsManaged ? lackOnManagedKey(requirement) : lackOf(deployment, link, requirement),
  );
  if (!hasSome(lacks) || lacks.every(({ need }) => need.isOnlyAdvised)) return undefined;
  const needsGrant = ["identity", "resource"].includes(obstacleOf({ link, lacks }));
  if (needsGrant && mayBeGrantedElsewhere(deployment, link)) return undefined;
  const mayBeLetIn = ({ on }: Need): boolean => needsGrant && on !== "*" && mayBeNamedByTarget(link);
  return { link, lacks, isSure: lacks.some(({ need }) => !need.isLikely && !mayBeLetIn(need)) };
}
