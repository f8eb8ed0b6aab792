// Decides one request, or one pattern of requests, under the policies of every unit that bears on it.
import { NO_DEPLOYMENT, type BlindSpot, type Deployment } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { both } from "../../policy/presence.js";
import type { Unknown } from "../../policy/text.js";
import type { Action } from "../../reference/aws/types.js";
import { KEY_GRANT } from "../../reference/calls/key-grants.js";
import { cached, collect, groupBy, memoizeLast, memoizeWeakly, unique } from "../../support/collections.js";
import { hasMark, maskMarks } from "../../support/masks.js";
import { hasWildcard } from "../../support/wildcard.js";
import { callersSide } from "../can/callers-side.js";
import type { HolderMatches } from "../can/holders.js";
import type { KnownPolicies } from "../can/known-policies.js";
import { PARTITION } from "../can/marks.js";
import { questionOf, type Question } from "../can/question.js";
import { resourcesSide } from "../can/resources-side.js";
import { lacksKey } from "../conditions/keys.js";
import { decideInOrder, type Authorization, type Binding } from "../request/evaluation-order.js";
import type { Fill } from "../request/request.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import type { Context } from "./context.js";
import type { Inventory, Owned, Surroundings } from "./inventory.js";
import { canBe, inPartition } from "./patterns.js";
import type { Unit } from "./unit.js";

export interface Decided extends Authorization {
  readonly question: Question;
  readonly bindings: readonly Binding[];
}

/** What a principal outside the paths gets from its own account is not ours to see, and is taken to be enough. */
const OWN_ACCOUNT_ALLOWS: Binding = {
  layer: "identity",
  applies: "yes",
  parts: [],
  unseen: { allows: "yes", denies: "no" },
};

interface View {
  readonly seen: KnownPolicies;
  readonly unitOf: ReadonlyMap<Deployment | undefined, Unit>;
}

const keyGrantsIn = memoizeWeakly(({ deployment }: Unit) =>
  groupBy(deployment.resources.ofTemplateType(KEY_GRANT.type), ({ span }) => span),
);

/** Whether a blind spot is a KMS grant that is surely for another key, or to another principal. */
function isGrantToAnother(
  { span }: BlindSpot,
  unit: Unit,
  { names }: Inventory,
  actor: Actor,
  own: Owned | undefined,
): boolean {
  const { resources } = unit.deployment;
  const isForAnother = (grant: Resource): boolean => {
    const keys = collect(grant.property(KEY_GRANT.key), (value) => [resources.namedBy(value, "kms:key")]);
    const grantees = grant.property(KEY_GRANT.grantee);
    return (
      (own?.resource !== undefined &&
        keys.length > 0 &&
        keys.every((named) => named.length > 0 && !named.some((key) => key === own.resource))) ||
      (grantees.length > 0 &&
        grantees.every((value) => value.kind === "string" && names.areApart(names.spell(value, unit), actor.arn)))
    );
  };
  return keyGrantsIn(unit).get(span)?.every(isForAnother) ?? false;
}

/** The actor's units in full, and of other units only the policies that are on the resource. */
function viewOf(inventory: Inventory, actor: Actor, { own, possible, unowned }: Surroundings): View {
  const isPolicy = actor.type === "policy";
  const resources = isPolicy ? [] : [...(own ? [own] : []), ...possible];
  const attached = isPolicy ? [] : unique([...collect(resources, ({ policies }) => policies), ...unowned]);
  const units = unique([...actor.units, ...resources.map(({ unit }) => unit), ...attached.map(({ unit }) => unit)]);
  const unitOf = new Map(
    units.map((unit): [Deployment, Unit] => {
      const resourcePolicies = collect(attached, (each) => (each.unit === unit ? each.document : undefined));
      const roles = collect(resources, (each) => (each.unit === unit ? each.role?.holders?.[0] : undefined));
      const isWhole = !isPolicy && actor.units.includes(unit);
      const own = [...(actor.holders ?? []), ...actor.mayAlsoBe].filter(
        (each) => isPolicy || unit.deployment.holders.includes(each),
      );
      const holders = unique([...own, ...roles]);
      return [{ ...unit.deployment, resourcePolicies, holders, ...(!isWhole && { blindSpots: [] }) }, unit];
    }),
  );
  // These blind spots are for the resource's side: a KMS grant, or a module that is handed the resource.
  const blindSpots = isPolicy
    ? []
    : collect(own ? [own.unit] : actor.units, (unit) =>
        unit.deployment.blindSpots.filter((spot) => !isGrantToAnother(spot, unit, inventory, actor, own)),
      );
  const { organization: policies, placed } = inventory;
  const whole = { ...NO_DEPLOYMENT, blindSpots };
  return {
    unitOf,
    seen: {
      policies,
      placed,
      whole,
      deployments: [...unitOf.keys(), inventory.withRcps],
      holders: [],
      loose: new Set(),
      isAllBare: false,
    },
  };
}

/** Actors are asked about one after another. Keeping every actor's views would take memory for each pair of actor and resource. */
const viewsIn = memoizeWeakly((inventory: Inventory) =>
  memoizeLast((actor: Actor) => memoizeWeakly((around: Surroundings) => viewOf(inventory, actor, around))),
);

function rolesIn({ own, possible }: Surroundings, { type }: Actor): HolderMatches {
  const candidates = collect(
    type === "policy" ? [] : own ? [own] : possible,
    ({ role }) => role?.holders && [role.holders],
  );
  return { candidates, by: own ? "exact" : "possible" };
}

/** Where a request is made: its partition, and the id of the units' account if the request shows it. */
interface Site {
  readonly settle: (text: string) => string;
  readonly fillIn: (unit: Unit) => Fill;
}

const sitesOf = memoizeWeakly<Inventory, Map<string, Site>>(() => new Map());

function siteOf(inventory: Inventory, partition: string, account: string | undefined): Site {
  const { names } = inventory;
  return cached(sitesOf(inventory), `${partition} ${account ?? ""}`, () => {
    const settle = (text: string): string =>
      text === PARTITION ? partition : inPartition(account ? text.replaceAll(names.account, account) : text, partition);
    return {
      settle,
      fillIn: memoizeWeakly((unit: Unit) =>
        memoizeWeakly((unknown: Unknown) => names.fillIn(unit)(unknown).map(settle)),
      ),
    };
  });
}

export function decide(
  inventory: Inventory,
  actor: Actor,
  action: Action,
  pattern: string,
  around: Surroundings,
  context: Context,
): Decided {
  const { names } = inventory;
  const { own } = around;
  const { seen, unitOf } = viewsIn(inventory)(actor)(around);
  const marked = pattern === "*" ? pattern : names.withoutWildcards(pattern);
  const inArn = marked.startsWith("arn:") ? splitFields(marked).account : "";
  const given = Object.entries(context).find(([name]) => name.toLowerCase() === "aws:resourceaccount")?.[1][0];
  const owner =
    given ??
    (/^\d+$/.test(inArn) || hasMark(inArn) ? inArn : (own?.account ?? (actor.holders ? actor.account : names.account)));
  const partition = /^arn:([a-z-]+):/.exec(pattern)?.[1] ?? PARTITION;
  // A resource is in the holder's account unless the input shows otherwise. So if the id of just one is known, both have it.
  const id = [owner, actor.holders && actor.account].find((each) => each && /^\d+$/.test(each));
  const { settle, fillIn } = siteOf(inventory, partition, id);
  const { arn, account } = actor.caller;
  const isSameUnit = own !== undefined && (own.unit === actor.unit || !actor.holders);
  const asked = questionOf(
    {
      action: action.id,
      resource: settle(marked),
      caller: { ...actor.caller, partition, arn: arn && settle(arn), account: account && settle(account) },
      owner: settle(owner),
      on: own?.resource,
      assumed: rolesIn(around, actor),
      presence: both(actor.holders?.[0].presence, isSameUnit ? own.resource?.presence : undefined),
      span: actor.span,
      fillIn: (deployment) => fillIn(unitOf.get(deployment) ?? actor.unit),
      hidden: {
        mask: maskMarks,
        pathless: [],
        areApart: names.areApart,
        areAlike: names.areAlike,
        doubtAbout: names.doubtAbout,
      },
    },
    { entries: Object.entries(context) },
  );
  // A pattern may take in several of the action's resource types, and a key is then absent only if it is so for all of them.
  const targets = hasWildcard(pattern) ? action.targets.filter((target) => canBe(pattern, target)) : [];
  const question =
    targets.length > 1
      ? { ...asked, lacks: (key: string) => targets.every((target) => lacksKey(action, target, key)) }
      : asked;
  const { bindings: onResource, ...rest } = resourcesSide(seen, actor.holders, question);
  const bindings = [
    ...(actor.holders ? callersSide(seen, actor.holders, question) : [OWN_ACCOUNT_ALLOWS]),
    ...onResource,
  ];
  const outside = actor.holders ? undefined : ({ isSameAccount: "no", absentOwnPolicy: "no" } as const);
  const outcome = decideInOrder({
    ...rest,
    ...outside,
    request: question,
    caller: question.caller,
    bindings,
    skipsOtherActions: true,
  });
  // A principal outside the paths is listed for the statements that name it, and not for those that might mean it too.
  const isNamed =
    !actor.namedBy ||
    outcome.judged.some(({ statement, applies }) => applies !== "no" && actor.namedBy?.has(statement.node));
  return { ...outcome, ...(!isNamed && { isAllowed: "no" }), question, bindings };
}
