// Finds grants that are guarded by a resource tag which the holder can itself set, and so "claim" anyone's resource.
import { writtenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import { failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { listedTaggingActions } from "../../src/reference/aws/operations.js";
import { addsTags, isTaggingAction, sendsTags } from "../../src/reference/aws/tagging.js";
import type { Action, ResourceType } from "../../src/reference/aws/types.js";
import { collect, groupBy, memoize, memoizeWeakly, once, unique } from "../../src/support/collections.js";
import {
  abilitiesOf,
  goTogether,
  setsOf,
  whenGranted,
  widestOf,
  type Ability,
} from "../../src/access/grants/abilities.js";
import {
  actionsOf,
  grantingEntries,
  grantingExpansions,
  listedEntries,
  spansServices,
} from "../../src/access/grants/actions.js";
import { limitsNothing } from "../../src/advice/administrator.js";
import { grantOf, mayWork, type Grant } from "../../src/access/grants/grants.js";
import { admitsValue, holdsWithoutKey } from "../../src/access/conditions/keys.js";
import { setHolds } from "../../src/access/resources/sets.js";
import { newSpelling } from "../../src/access/spelling.js";

export interface ClaimedTag {
  readonly tagging: Ability;
  readonly guarded: Grant;
  readonly guards: readonly Condition[];
}

function isResourceTagGuard(condition: Condition): boolean {
  return tagRoleOf(condition.name) === "resource" && failsWhenAbsent(condition);
}

function tagNameIn({ key }: Condition, spell: (value: Value) => string): string {
  const text = spell(key);
  return text.slice(text.indexOf("/") + 1).toLowerCase();
}

/** Stands for any tag value that the policy does not list. Such a value passes a negated operator like `StringNotEquals`. */
const UNLISTED_VALUE = "(another value)";

/** Whether `condition`, on a tagging action, surely lets the caller set the tag that `guard` requires, such as `team=a`. */
function letsThrough(condition: Condition, guard: Condition): boolean {
  const { name, operator, values } = condition;
  if (!operator) return false;
  const spelling = newSpelling();
  const spell = (value: Value): string => spelling(value, true);
  const tag = tagNameIn(guard, spell);
  switch (tagRoleOf(name)) {
    case "names":
      // Under `ForAnyValue`, a call may send any tag beside one that passes.
      return operator.set === "ForAnyValue" || admitsValue(condition, tag, (value) => spell(value).toLowerCase());
    case "request": {
      const passesBoth = (text: string): boolean => [guard, condition].every((each) => admitsValue(each, text, spell));
      const tries = [...[...guard.values, ...values].map(spell), UNLISTED_VALUE];
      return tagNameIn(condition, spell) !== tag || tries.some(passesBoth);
    }
    case "resource":
      // A `Null` test can allow tagging only untagged resources, in effect new ones, so it may stop the caller from setting the tag.
      return operator.family !== "Null" && holdsWithoutKey(condition) === "yes";
    default:
      return limitsNothing(condition) || /^(aws:(requestedregion|resourceaccount)|ec2:region)$/.test(name);
  }
}

/** A type's ARN format with `*` for each variable. It shows that SSM's `instance` and EC2's `instance` are the same type. */
const arnFormOf = memoizeWeakly(({ arns }: ResourceType) => arns[0]?.replace(/\$\{[^}]*\}/g, "*"));

type Reaches = (tagging: Grant, guarded: Grant) => boolean;

function reachesAll(tagging: Grant, guarded: Grant): boolean {
  if (widestOf(tagging)) return true;
  const spell = newSpelling();
  const wide = setsOf(tagging, spell);
  return setsOf(guarded, spell).some((set) => wide.some((other) => setHolds(other, set)));
}

/** False for another service's tagging action on an EC2 type: SSM lists EC2's instance, but cannot set its EC2 tags. */
function tagsOwnType({ action, target }: Grant): boolean {
  return target !== undefined && (target.type.service !== "ec2" || action.service === "ec2");
}

const taggingActionsIn = memoize((pattern: string) => actionsMatching(pattern).filter(addsTags));

/** Whether the role may need this tagging action to tag what it creates, in a service with no key like `ec2:CreateAction`. */
export function tagsToCreate({ policies }: Holder, { action, target }: Grant): boolean {
  if (!target) return false;
  const keys = [...action.conditionKeys, ...target.conditionKeys];
  if (keys.some((key) => key.toLowerCase().endsWith(":createaction"))) return false;
  // The reference often omits what a call creates, so any call of the service that can send tags counts as creating.
  const creates = (other: Action): boolean =>
    other.service === action.service && (other.creates !== "never" || sendsTags(other)) && !isTaggingAction(other);
  const allows = collect(policies, ({ statements }) => statements).filter(({ effect }) => effect === "Allow");
  return collect(allows, grantingEntries).some((entry) => spansServices(entry) || actionsOf(entry).some(creates));
}

/** The holder's calls whose tags this tagging action authorises, as a key like `ec2:CreateAction` names them: `RunInstances`. */
export function creationsTaggedBy(holder: Holder, tagging: Action): string[] {
  const statements = collect(writtenPoliciesOf(holder), (policy) => policy.statements);
  const entries = collect(statements, (statement) => (statement.effect === "Allow" ? listedEntries(statement) : []));
  return unique(collect(entries, actionsOf))
    .filter((action) => action.service === tagging.service && listedTaggingActions(action.id).includes(tagging.id))
    .map(({ name }) => name);
}

/** The holder's `Allow` statements that may depend on a resource tag, through their own conditions or a `Deny`'s. */
function tagGuardedIn(holder: Holder): Statement[] {
  const statements = collect(writtenPoliciesOf(holder), (policy) => policy.statements);
  const tested = statements.filter(({ conditions }) => conditions.some(({ name }) => tagRoleOf(name) === "resource"));
  return (tested.some(({ effect }) => effect === "Deny") ? statements : tested).filter(
    ({ effect, hasUnknownConditions }) => effect === "Allow" && !hasUnknownConditions,
  );
}

/** The entry's service, and the services that own its resource types: SSM's actions, for example, test EC2's tags. */
function servicesOf(entry: Value): string[] {
  const [action] = actionsOf(entry);
  return action ? unique([action.service, ...collect(action.targets, ({ type }) => type.service || undefined)]) : [];
}

/** The same two conditions meet again for every action and resource type of their statements. */
const letsThroughOnce = memoizeWeakly((condition: Condition) =>
  memoize((guard: Condition) => letsThrough(condition, guard)),
);

function claimBy(holder: Holder, tagging: Ability, guarded: Grant, reaches: Reaches): ClaimedTag | undefined {
  const guards = guarded.conditions.filter(isResourceTagGuard);
  const isClaimable =
    guards.length > 0 &&
    // Only AWS can set a tag whose name starts with `aws:`.
    !guards.some(({ name }) => name.includes("/aws:")) &&
    guards.every((guard) => tagging.conditions.every((condition) => letsThroughOnce(condition)(guard))) &&
    mayWork(guarded) &&
    reaches(tagging, guarded) &&
    goTogether([tagging, { when: whenGranted(holder, guarded) }]);
  return isClaimable ? { tagging, guarded, guards } : undefined;
}

/** Finds where the role can pass a tag condition on `actions` by setting that tag itself. At most one result per tagging grant. */
function claimsOn(
  holder: Holder,
  taggings: ReadonlyMap<string | undefined, readonly Ability[]>,
  statement: Statement,
  actions: readonly Action[],
  reaches: Reaches,
): ClaimedTag[] {
  const claims = new Map<Ability, ClaimedTag>();
  for (const action of actions.filter((each) => !isTaggingAction(each))) {
    for (const target of action.targets) {
      const isMade = target.part === "created" || target.part === "by-product";
      const left = isMade ? undefined : taggings.get(arnFormOf(target.type))?.filter((each) => !claims.has(each));
      const guarded = left?.length ? grantOf(holder.policies, statement, action, target) : undefined;
      for (const claim of guarded && left ? collect(left, (tagging) => claimBy(holder, tagging, guarded, reaches)) : [])
        claims.set(claim.tagging, claim);
    }
  }
  return [...claims.values()];
}

/** Whether a tagging grant works on anyone's resources: it requires neither an existing tag nor `CreateAction`. */
function tagsAnyResource({ conditions }: Pick<Grant, "conditions">): boolean {
  return !conditions.some(
    (each) => isResourceTagGuard(each) || (each.name.endsWith(":createaction") && failsWhenAbsent(each)),
  );
}

/**
 * Finds tag conditions that the holder can meet by setting the tag itself, using a tagging action that `policy` allows.
 * With the default `reaches`, a condition counts only if the holder can tag every resource that the guarded grant covers.
 */
export function tagsClaimedBy(policy: Policy, holder: Holder, reaches: Reaches = reachesAll): ClaimedTag[] {
  const guardedStatements = tagGuardedIn(holder);
  if (guardedStatements.length === 0) return [];
  const free = policy.statements.filter((statement) => statement.effect === "Allow" && tagsAnyResource(statement));
  const entries = collect(guardedStatements, listedEntries);
  const servicesGuarded = once(() => unique(collect(entries, servicesOf)));
  const actions = collect(collect(free, grantingExpansions), ({ pattern, actions: own }) =>
    pattern.service === undefined
      ? collect(servicesGuarded() ?? [], (service) => taggingActionsIn(`${service}:*tag*`))
      : own.filter(addsTags),
  );
  const isAboutAll = entries.some(spansServices);
  const taggings = collect(unique(actions), ({ id, service }) =>
    isAboutAll || servicesGuarded()?.includes(service)
      ? abilitiesOf(
          holder,
          id,
          (grant) => free.includes(grant.statement) && tagsAnyResource(grant) && tagsOwnType(grant),
        )
      : undefined,
  );
  if (taggings.length === 0) return [];
  const byArnForm = groupBy(taggings, ({ target }) => target && arnFormOf(target.type));
  const reachedBy = (entry: Value): readonly Action[] =>
    spansServices(entry)
      ? collect(unique(taggings.map(({ action }) => `${action.service}:*`)), actionsMatching)
      : actionsOf(entry);
  return collect(guardedStatements, (statement) =>
    collect(listedEntries(statement), (entry) => claimsOn(holder, byArnForm, statement, reachedBy(entry), reaches)),
  );
}
