// Decides one request, or one pattern of requests, under the policies of every unit that bears on it.
import { NO_DEPLOYMENT, type Deployment } from "../../deployment/model.js";
import { both } from "../../policy/presence.js";
import type { Unknown } from "../../policy/text.js";
import type { Action } from "../../reference/aws/types.js";
import { cached, collect, memoizeWeakly, unique } from "../../support/collections.js";
import { hasMark, maskMarks } from "../../support/masks.js";
import { callersSide } from "../can/callers-side.js";
import type { HolderMatches } from "../can/holders.js";
import type { KnownPolicies } from "../can/known-policies.js";
import { PARTITION } from "../can/marks.js";
import { questionOf, type Question } from "../can/question.js";
import { resourcesSide } from "../can/resources-side.js";
import { decideInOrder, type Authorization, type Binding } from "../request/evaluation-order.js";
import type { Fill } from "../request/request.js";
import { splitFields } from "../resources/arn.js";
import type { Actor } from "./actors.js";
import type { Context } from "./context.js";
import type { Inventory, Surroundings } from "./inventory.js";
import { inPartition } from "./patterns.js";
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
      const holders = isPolicy ? (actor.holders ?? []) : roles;
      return [{ ...unit.deployment, resourcePolicies, ...(!isWhole && { holders, blindSpots: [] }) }, unit];
    }),
  );
  // These blind spots are for the resource's side: a KMS grant, or a module that is handed the resource.
  const blindSpots = isPolicy ? [] : collect(own ? [own.unit] : actor.units, ({ deployment }) => deployment.blindSpots);
  const { organization: policies, placed } = inventory;
  const whole = { ...NO_DEPLOYMENT, blindSpots };
  return {
    unitOf,
    seen: { policies, placed, whole, deployments: [...unitOf.keys()], holders: [], loose: new Set(), isAllBare: false },
  };
}

const viewsOf = memoizeWeakly<Surroundings, WeakMap<Actor | Unit, View>>(() => new WeakMap());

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
  const key = actor.type !== "policy" && actor.units.length === 1 ? actor.unit : actor;
  const { seen, unitOf } = cached(viewsOf(around), key, () => viewOf(inventory, actor, around));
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
  const question = questionOf(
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
      hidden: { mask: maskMarks, pathless: [], areApart: names.areApart, doubtAbout: names.doubtAbout },
    },
    { entries: Object.entries(context) },
  );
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
