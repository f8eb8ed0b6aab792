// Works out where new conditions can go: only on actions and resources that support their keys, and only if the intended calls
// could still succeed. A flag such as `--passed-to-service` applies to a whole repository, and may not suit every statement.
import type { StatementRepair } from "../../../rules/repairs.js";
import { narrowsValues } from "../../access/conditions/guards.js";
import { lacksKey } from "../../access/conditions/keys.js";
import { actionsHold, actionsOf, spansServices, targetsOf } from "../../access/grants/actions.js";
import { arnPattern } from "../../access/resources/arn.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import { servicesIn, sourcesOf, type Clue } from "../../advice/services.js";
import { allValuesAre } from "../../policy/conditions.js";
import type { Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { serviceIn } from "../../reference/aws/service-principals.js";
import type { Action } from "../../reference/aws/types.js";
import { nameOfTarget } from "../../reference/calls/copies.js";
import { resourcelessCallsOf } from "../../reference/calls/resourceless.js";
import { groupBy, unique, uniqueBy } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { hasWildcard, overlaps } from "../../support/wildcard.js";
import { Unfixable, type Copy, type NewCondition } from "../edit/edit.js";
import { SPELL_OUT } from "../reasons.js";

/** Splits a service principal into words, one of which may be the service in its ARNs: `ecs` in `ecs-tasks.amazonaws.com`. */
function wordsOf(service: string): string[] {
  return service.split(/[.-]/);
}

function advice(flag: string): string {
  return `Run \`fix\` on this file with the right ${code(flag)}`;
}

/** Throws if the clues point to one service, and none of the `wanted` values, which come from `flag`, is for that service. */
export function checkClues(clues: readonly Clue[], wanted: readonly string[], flag: string): void {
  const [service, ...others] = servicesIn(clues);
  if (service === undefined || others.length > 0) return;
  const isFor = (value: string): boolean =>
    value.startsWith(`${service}.`) || overlaps(value, `${service}.amazonaws.com`);
  if (!wanted.some(isFor))
    throw new Unfixable(
      `${sourcesOf(clues)} points to ${code(service)}, which ${code(flag)} does not name`,
      advice(flag),
    );
}

/** Throws if limiting `iam:PassedToService` to `wanted` would stop a role being passed to the service that it is for. */
export function checkServices(
  { conditions }: Statement,
  { trusted, clues }: StatementRepair & { kind: "passed-to-service" },
  wanted: readonly string[],
): void {
  const flag = "--passed-to-service";
  const isWanted = (service: string): boolean =>
    wanted.some((value) => serviceIn(value) === service || overlaps(value, `${service}.amazonaws.com`));
  const shutOut = trusted.find((services) => !services.some(isWanted));
  if (shutOut)
    throw new Unfixable(
      `a role that it passes trusts only ${codeList(shutOut)}, which ${code(flag)} does not name`,
      advice(flag),
    );
  checkClues(clues, wanted, flag);
  if (wanted.some(hasWildcard)) return;
  const names = wanted.map((principal) => serviceIn(principal) ?? principal);
  const associated = conditions
    .filter((condition) => condition.name === "iam:associatedresourcearn" && narrowsValues(condition))
    .flatMap(({ values }) => values.map((value) => arnPattern(value).service));
  if (associated.length > 0 && associated.every((service) => service && !names.flatMap(wordsOf).includes(service)))
    throw new Unfixable(
      `its test of \`iam:AssociatedResourceArn\` is for ${codeList(unique(associated))}`,
      `Run \`fix\` on this file with that service in ${code(flag)}`,
    );
}

/** Throws if the action can be called with no resource and `*` allows that, since a tag condition would deny such calls. */
export function checkResourceless(action: Action, resource: Text | undefined): void {
  const found = !resource || resource.masked === "*" ? resourcelessCallsOf(action) : undefined;
  if (found)
    throw new Unfixable(
      `a tag condition on ${code(action.id)} would stop ${found.calls}`,
      "If the holder makes no such calls, write an ARN in place of `*`",
    );
}

/** Throws if the statement requires `aws:ViaAWSService` to be false: the new KMS conditions allow only calls made by a service. */
export function checkForwarded({ conditions }: Statement): void {
  const isDirectOnly = conditions.some(
    (condition) =>
      condition.name === "aws:viaawsservice" && narrowsValues(condition) && allValuesAre(condition, "false"),
  );
  if (isDirectOnly)
    throw new Unfixable(
      "the statement allows only direct calls, and the guards allow only a service's",
      "Require `kms:GranteePrincipal` instead",
    );
}

/** The wildcard for an action's verb: `kms:Describe*` for `kms:DescribeKey`. */
function verbOf({ id }: Action): string {
  return `${id.replace(/(:.[a-z]*).*/, "$1")}*`;
}

/** Names the `staying` actions of `wildcard`. Several become one pattern, like `kms:Describe*`, if it matches only those. */
function spellOut(wildcard: string, staying: readonly Action[], leaving: readonly Action[]): string[] {
  return [...groupBy(staying, verbOf)].flatMap(([verb, own]) =>
    own.length > 1 &&
    actionsHold(wildcard, verb) &&
    ![...staying, ...leaving].some((action) => !own.includes(action) && actionsHold(verb, action.id))
      ? [verb]
      : own.map(({ id }) => id),
  );
}

/** A statement's `Action` entries, divided by whether their actions are to get the new conditions. */
export interface Division {
  /** The entries that grant at least one action that needs the conditions. */
  readonly leaving: readonly Value[];
  /** The wildcards in `leaving` that need the conditions on only some of their actions. Each is replaced by a list of actions. */
  readonly wildcards: readonly Value[];
  /** The entries for the new statement, which has the conditions. */
  readonly guarded: readonly Value[];
  /** The actions of `wildcards` that do not get the conditions. They stay in the original statement, listed by name. */
  readonly spared: readonly Value[];
}

export function divide({ actions }: Statement, wanted: readonly string[]): Division {
  if (!actions || actions.isNegated)
    throw new Unfixable(
      "`NotAction` grants other actions too, which the condition would stop",
      "List the actions in `Action`",
    );
  const leaving = actions.known.filter(({ written }) =>
    wanted.some((name) => overlaps(name.toLowerCase(), written.toLowerCase())),
  );
  const isWanted = ({ id }: Action): boolean => wanted.some((name) => actionsHold(name, id));
  const endless = leaving.find(
    (entry) => actionsOf(entry).length === 0 || (spansServices(entry) && !actionsOf(entry).every(isWanted)),
  );
  if (endless)
    throw new Unfixable(`${code(endless.written)} grants other actions too, which the condition would stop`, SPELL_OUT);
  const wildcards = leaving.filter((entry) => !actionsOf(entry).every(isWanted));
  const named = (isPicked: (action: Action) => boolean, beside: readonly Value[]): Value[] => {
    const entries = wildcards.flatMap((entry) => {
      const all = actionsOf(entry);
      const others = all.filter((action) => !isPicked(action));
      const names = spellOut(entry.written, all.filter(isPicked), others);
      return names.map((name) => stringNode(name, entry.span));
    });
    return uniqueBy(entries, ({ written }) => written).filter(
      (entry) => !beside.some(({ written }) => actionsHold(written, entry.written)),
    );
  };
  const whole = leaving.filter((entry) => !wildcards.includes(entry));
  const staying = actions.known.filter((entry) => !leaving.includes(entry));
  return {
    leaving,
    wildcards,
    guarded: [...whole, ...named(isWanted, whole)],
    spared: named((action) => !isWanted(action), staying),
  };
}

/** The conditions whose keys the actions in `entries` support on `resource`. Undefined if no action applies to `resource`. */
function conditionsOn(
  resource: Value | undefined,
  entries: readonly Value[],
  conditions: readonly NewCondition[],
): NewCondition[] | undefined {
  const calls = entries.flatMap(actionsOf).flatMap((action) =>
    targetsOf(action)
      .filter((target) => !resource || canBeTarget(resource, target))
      .map((target) => ({ action, target })),
  );
  if (calls.length === 0) return undefined;
  return conditions.filter(({ key }) => {
    const lacking = calls.filter(({ action, target }) => lacksKey(action, target, key.toLowerCase()));
    const [first] = lacking;
    if (!first && tagRoleOf(key.toLowerCase()) === "resource")
      for (const { action } of calls) checkResourceless(action, resource);
    if (!first || lacking.length === calls.length) return !first;
    throw new Unfixable(
      `${code(first.action.id)} does not carry ${code(key)}${first.target ? ` for ${code(nameOfTarget(first.target))}` : ""}, so the condition would stop it`,
      "Spell out the actions and the ARN of each type",
    );
  });
}

/** Plans one statement for each set of conditions, since an action may support a key on only some resource types. */
export function guardedParts(
  { resources }: Statement,
  entries: readonly Value[],
  conditions: readonly NewCondition[],
): Copy[] {
  const name = entries.flatMap(actionsOf)[0]?.name ?? "";
  if (!resources || resources.isNegated)
    return [{ name, actions: entries, conditions: conditionsOn(undefined, entries, conditions) }];
  const taken = resources.values.flatMap((resource) => {
    const own = conditionsOn(resource, entries, conditions);
    return own ? [{ resource, own }] : [];
  });
  return [...groupBy(taken, ({ own }) => JSON.stringify(own)).values()].map((group) => ({
    name,
    actions: entries,
    resources: group.map(({ resource }) => resource),
    conditions: group[0].own,
  }));
}

export function cautionsOfConditions(conditions: readonly NewCondition[], { guarded, wildcards }: Division): string[] {
  const actions = codeList(guarded.map(({ written }) => written));
  return unique(conditions.map(({ key }) => key))
    .filter((key) => tagRoleOf(key.toLowerCase()) !== undefined)
    .map((key) => `Each call of ${actions} must pass the test of ${code(key)}, so set that tag first.`)
    .concat(
      wildcards.map(
        ({ written }) =>
          `${code(written)} is spelt out from AWS's reference, so an action that is newer than that may need adding.`,
      ),
    );
}
