// The one place that answers: does this statement cover this action on this type, and under which conditions?
import { actionsMatching, splitAction } from "../reference/actions.js";
import type { Action, Target } from "../reference/types.js";
import { collect, groupBy, memoizeWeakly } from "../support/collections.js";
import { covers, matches } from "../support/wildcard.js";
import { arnPattern, canBe, isEverywhere, padArn } from "./arn.js";
import { allValuesAre, unmeetable } from "./guards.js";
import type { Condition, Entries, Policy, Statement, Value } from "./model.js";
import { stringNode } from "./tree.js";

/** An entry of `Action`. */
export interface ActionPattern {
  readonly lower: string;
  /** What comes before its first wildcard. */
  readonly start: string;
  readonly isWildcard: boolean;
  readonly spansServices: boolean;
  actions: readonly Action[] | undefined;
}

function parsePattern({ masked, meanings }: Value): ActionPattern {
  const lower = masked.toLowerCase();
  const wildcardAt = lower.search(/[*?]/);
  const start = wildcardAt < 0 ? lower : lower.slice(0, wildcardAt);
  return (meanings.action = {
    lower,
    start,
    isWildcard: wildcardAt >= 0,
    spansServices: wildcardAt >= 0 && !start.includes(":"),
    actions: undefined,
  });
}

/** From this length, a list of actions is worth an index. */
const LONG_LIST = 64;

const indexOf = memoizeWeakly((values: readonly Value[]) =>
  groupBy(values, (entry) => {
    const { start, spansServices } = entry.meanings.action ?? parsePattern(entry);
    return spansServices ? undefined : splitAction(start)[0];
  }),
);

/** The entries that may match the action, in the order written. */
function entriesNear(values: readonly Value[], id: string): readonly Value[] {
  if (values.length < LONG_LIST) return values;
  const byService = indexOf(values);
  return byService.has(undefined) ? values : (byService.get(splitAction(id)[0]) ?? []);
}

/** The entry that names the action, or else the first that matches it. */
function findEntry({ values }: Entries, id: string): Value | undefined {
  let found: Value | undefined;
  for (const entry of entriesNear(values, id)) {
    const { lower, isWildcard, start } = entry.meanings.action ?? parsePattern(entry);
    if (lower === id) return entry;
    if (isWildcard && !found && id.startsWith(start) && matches(lower, id)) found = entry;
  }
  return found;
}

/** What brings a lower-cased action into the statement: the entry that matches it, or the `NotAction` key. */
export function entryForId({ actions }: Statement, id: string): Value | undefined {
  if (!actions) return undefined;
  const entry = findEntry(actions, id);
  if (!actions.isNegated) return entry;
  return entry || actions.known !== actions.values ? undefined : actions.member.key;
}

export function entryFor(statement: Statement, action: Action): Value | undefined {
  return entryForId(statement, action.lowerId);
}

/** The known entries of `Action`; none for `NotAction`. */
export function listedEntries({ actions }: Statement): readonly Value[] {
  return actions && !actions.isNegated ? actions.known : [];
}

/** `*` and the like, which would load every service's data if they were expanded. */
export function spansServices(entry: Value): boolean {
  return (entry.meanings.action ?? parsePattern(entry)).spansServices;
}

/** The actions that an entry names, unless it spans services. */
export function actionsOf(entry: Value): readonly Action[] {
  const pattern = entry.meanings.action ?? parsePattern(entry);
  return (pattern.actions ??= pattern.spansServices ? [] : actionsMatching(pattern.lower));
}

/** An action's types, or `undefined` alone for one that takes only `*`. */
export function targetsOf(action: Action): readonly (Target | undefined)[] {
  return action.targets.length > 0 ? action.targets : [undefined];
}

/** Only `*` matches the resource of an action that has no type, though an unknown value may be `*`. */
export function canBeTarget(resource: Value, target: Target | undefined): boolean {
  const pattern = arnPattern(resource);
  return target ? canBe(pattern, target.type) : /^[*\uffff]+$/.test(pattern.text);
}

/** The statement's resources that can be of this type. `NotResource`, or no resource at all, counts as `*`. */
export function resourcesFor({ resources, node, principals }: Statement, target: Target | undefined): readonly Value[] {
  if (!resources) return principals ? [stringNode("*", node.span)] : [];
  if (!resources.isNegated) {
    const { values } = resources;
    return values.length === 1 && values[0]?.masked === "*"
      ? values
      : values.filter((value) => canBeTarget(value, target));
  }
  const excludesAll = (value: Value): boolean =>
    target ? isEverywhere(arnPattern(value), target.type) : value.written === "*";
  return resources.values.some(excludesAll) ? [] : [stringNode("*", resources.member.key.span)];
}

function denyReaches({ resources }: Statement, resource: Value, target: Target | undefined): boolean {
  if (!resources) return false;
  if (resources.isNegated) {
    const exempts = (value: Value): boolean => canBeTarget(value, target);
    return !resources.values.some(exempts);
  }
  return resources.values.some(
    (denied) =>
      covers(padArn(denied.written), padArn(resource.written)) ||
      (target !== undefined && isEverywhere(arnPattern(denied), target.type)),
  );
}

/** What must hold for a request to escape a `Deny` that has this one condition. */
function escapeFrom(condition: Condition): Condition[] {
  const { operator, key } = condition;
  if (!operator || operator.set) return [];
  if (operator.isNegated) return [{ ...condition, operator: { ...operator, isNegated: false, ifExists: false } }];
  if (operator.family === "Null" && allValuesAre(condition, "true")) {
    return [{ ...condition, values: [stringNode("false", key.span)] }];
  }
  if (operator.family === "Bool" && allValuesAre(condition, "false")) {
    const values = [stringNode("true", key.span)];
    return [{ ...condition, operator: { ...operator, ifExists: !operator.ifExists }, values }];
  }
  return [];
}

export interface Grant {
  readonly statement: Statement;
  readonly entry: Value;
  readonly target: Target | undefined;
  /** The resources that can be of the type and that no `Deny` wholly cancels. */
  readonly resources: readonly Value[];
  /** The statement's own, and those that a conditional `Deny` imposes. */
  readonly conditions: readonly Condition[];
}

/** What one `Allow` grants of an action on one type, after the policy's own `Deny` statements. A caller that has the entry may pass it. */
export function grantOf(
  policy: Policy,
  statement: Statement,
  action: Action,
  target: Target | undefined,
  entry = entryFor(statement, action),
): Grant | undefined {
  if (!entry || statement.effect !== "Allow") return undefined;
  let resources = resourcesFor(statement, target);
  let { conditions } = statement;
  for (const deny of policy.denies) {
    if (!entryFor(deny, action)) continue;
    const unreached = resources.filter((resource) => !denyReaches(deny, resource, target));
    const [only, ...more] = deny.conditions;
    if (!only) resources = unreached;
    else if (more.length === 0 && unreached.length === 0) conditions = [...conditions, ...escapeFrom(only)];
  }
  return resources.length > 0 ? { statement, entry, target, resources, conditions } : undefined;
}

/** Every grant of an action, on each of its types, in these policies. */
export function grantsOf(policies: readonly Policy[], action: Action, targets = targetsOf(action)): Grant[] {
  const grants: Grant[] = [];
  for (const policy of policies) {
    for (const statement of policy.statements) {
      const entry = entryFor(statement, action);
      if (entry) grants.push(...collect(targets, (target) => grantOf(policy, statement, action, target, entry)));
    }
  }
  return grants;
}

/** The sets of policies that this one is judged with: one for each role that holds it, or itself alone. */
export function companiesOf(policy: Policy): (readonly Policy[])[] {
  return policy.holders.length > 0 ? policy.holders.map(({ policies }) => policies) : [[policy]];
}

/** Whether the call can carry every key that the grant's conditions need. */
export function canWork({ conditions, target }: Grant, action: Action): boolean {
  return unmeetable(conditions, action, target) === undefined;
}

/** Whether another statement, in the policy or in one that is held with it, has a grant of the action that can work. */
export function isGrantedElsewhere(policy: Policy, statement: Statement, action: Action): boolean {
  return companiesOf(policy).every((company) =>
    grantsOf(company, action).some(
      (grant) => grant.statement.node.span !== statement.node.span && canWork(grant, action),
    ),
  );
}

/** Whether a `Deny` rules out the action on every resource of this type. */
export function isDeniedOutright(policy: Policy, action: Action, target: Target): boolean {
  const everything = stringNode("*", policy.document.span);
  return policy.denies.some(
    (deny) => deny.conditions.length === 0 && entryFor(deny, action) && denyReaches(deny, everything, target),
  );
}
