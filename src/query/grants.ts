// Lists what one holder is granted, statement by statement, less what a `Deny`, a boundary or an SCP takes away.
import { grantingEntries, targetsOf } from "../access/grants/actions.js";
import { resourcesFor } from "../access/resources/of-type.js";
import { isSure, type Access, type Outcome } from "../access/who/access.js";
import type { Actor } from "../access/who/actors.js";
import { mayCover } from "../access/who/classes.js";
import { statementsBehind } from "../access/who/evidence.js";
import type { Owned } from "../access/who/inventory.js";
import type { AskedResource } from "../access/who/requests.js";
import { holdingsOf } from "../deployment/holdings.js";
import type { Policy, Statement } from "../policy/model.js";
import { POLICY_VARIABLE } from "../policy/text.js";
import { actionsMatching } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { collect, unique } from "../support/collections.js";
import { rankOf } from "./shown.js";

export interface Granted {
  readonly statement: Statement;
  readonly policy: Policy;
  /** The statement's actions that the holder is allowed, or may be. */
  readonly actions: readonly Action[];
  /** The evaluations that show it. Actions that nothing limits share those of the riskiest of them. */
  readonly outcomes: readonly Outcome[];
  readonly isSure: boolean;
  /** The rank of the riskiest action. Lower is riskier. */
  readonly rank: number;
}

function actionsIn(statement: Statement): readonly Action[] {
  const entries = grantingEntries(statement);
  const named =
    entries.length === 1
      ? actionsMatching(entries[0]?.masked ?? "")
      : unique(collect(entries, ({ masked }) => actionsMatching(masked)));
  const own = statement.actions?.isNegated ? named.filter((action) => mayCover(statement, action)) : named;
  if (statement.resources?.values.some(({ written }) => written === "*")) return own;
  return own.filter((action) => targetsOf(action).some((target) => resourcesFor(statement, target).length > 0));
}

function resourcesIn({ resources }: Statement, { unit }: Pick<Actor, "unit">, { inventory }: Access): AskedResource[] {
  const patterns =
    resources?.isNegated === false ? resources.values.map((value) => inventory.names.spell(value, unit)) : ["*"];
  return patterns.map((pattern) => ({ pattern: pattern.replace(POLICY_VARIABLE, "*") }));
}

function grantedBy(
  statement: Statement,
  policy: Policy,
  outcomes: readonly Outcome[],
  unlimited: readonly Action[] = [],
): Granted | undefined {
  const actions = unique([...collect(outcomes, (each) => each.actions), ...unlimited]);
  const rank = actions.reduce((least, action) => Math.min(least, rankOf(action)), Infinity);
  return actions.length > 0
    ? { statement, policy, actions, outcomes, isSure: outcomes.every(isSure), rank }
    : undefined;
}

/** What the holder's identity policies grant. Only the actions that something may limit are evaluated one by one. */
export function grantsOfHolder(access: Access, actor: Actor): Granted[] {
  const holdings = collect(actor.holders ?? [], holdingsOf);
  const limits = [...collect(holdings, ({ policies }) => policies), ...access.inventory.organization];
  const denies = collect(limits, ({ statements }) => statements.filter(({ effect }) => effect !== "Allow"));
  const hasAllowList =
    holdings.some(({ layer }) => layer === "boundary") ||
    limits.some(({ kind, statements }) => kind === "scp" && statements.some(({ effect }) => effect === "Allow"));
  const policies = unique(collect(holdings, (each) => (each.layer === "identity" ? each.policies : undefined)));
  return collect(policies, (policy) =>
    collect(policy.statements, (statement) => {
      if (statement.effect === "Deny") return undefined;
      const unit = actor.units.find((each) => each.policies.includes(policy)) ?? actor.unit;
      const [actions, resources] = [actionsIn(statement), resourcesIn(statement, { unit }, access)];
      const isLimited = (action: Action): boolean => hasAllowList || denies.some((deny) => mayCover(deny, action));
      const [limited, free] = [actions.filter(isLimited), actions.filter((action) => !isLimited(action))];
      const riskiest = free.reduce<Action | undefined>(
        (worst, action) => (worst && rankOf(worst) <= rankOf(action) ? worst : action),
        undefined,
      );
      const [shared] = riskiest ? access.allowed(actor, { actions: [riskiest], resources }, true) : [];
      // If the riskiest action is denied after all, as by a condition that never holds, the others are no longer taken on trust.
      if (!shared) return grantedBy(statement, policy, access.allowed(actor, { actions, resources }));
      return grantedBy(
        statement,
        policy,
        [shared, ...access.allowed(actor, { actions: limited, resources }, true)],
        free,
      );
    }),
  );
}

/** What the policies of resources grant to the holder by name. A statement for everyone is left to a question about the resource. */
export function grantsByResources(access: Access, actor: Actor): Granted[] {
  const { inventory, principals } = access;
  const attached = [
    ...collect(inventory.owned, (own) => own.policies.map((each) => ({ ...each, key: each, own }))),
    ...inventory.unowned.map((each) => ({ ...each, key: each, own: undefined as Owned | undefined })),
  ];
  return collect(attached, ({ key, own, unit, document }) => {
    const naming = principals
      .ofPolicy(key)
      .filter((each) => (actor.namedBy ?? each.kind === "identity") && principals.mayName(each, actor));
    return collect(unique(naming.map(({ statement }) => statement)), (statement) => {
      const resources = own ? [{ pattern: own.arn, own }] : resourcesIn(statement, { unit }, access);
      const policy = document.policies.find(({ statements }) => statements.includes(statement));
      const isByIt = ({ witnesses }: Outcome): boolean =>
        collect(witnesses, statementsBehind).some((each) => each.statement.node === statement.node);
      return (
        policy &&
        grantedBy(statement, policy, access.allowed(actor, { actions: actionsIn(statement), resources }).filter(isByIt))
      );
    });
  });
}

export function riskiestFirst<T extends Granted>(grants: readonly T[]): T[] {
  const isWide = ({ statement: { resources } }: Granted): boolean =>
    resources?.isNegated !== false || resources.values.some(({ written }) => written === "*");
  return grants.toSorted(
    (a, b) => a.rank - b.rank || Number(isWide(b)) - Number(isWide(a)) || b.actions.length - a.actions.length,
  );
}
