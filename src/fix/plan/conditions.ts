// Adds the conditions that a house rule requires, to just the actions and resources that carry their keys.
import { lacksKey } from "../../access/conditions/keys.js";
import { actionsHold, actionsOf, spansServices, targetsOf } from "../../access/grants/actions.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import type { Statement, Value } from "../../policy/model.js";
import { stringNode } from "../../policy/tree.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import type { Action } from "../../reference/aws/types.js";
import { nameOfTarget } from "../../reference/calls/copies.js";
import { groupBy, unique, uniqueBy } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { overlaps } from "../../support/wildcard.js";
import type { NewCondition } from "../edit/dialect.js";
import { Unfixable } from "../edit/edit.js";
import { checkResourceless } from "./dead-guards.js";
import type { Copy } from "./parts.js";

/** `kms:Describe*` for `kms:DescribeKey`. */
function verbOf({ id }: Action): string {
  return `${id.replace(/(:.[a-z]*).*/, "$1")}*`;
}

/** Names the `staying` actions of `wildcard`, by their verb where that takes in no other. */
function spellOut(wildcard: string, staying: readonly Action[], leaving: readonly Action[]): string[] {
  return [...groupBy(staying, verbOf)].flatMap(([verb, own]) =>
    own.length > 1 &&
    actionsHold(wildcard, verb) &&
    ![...staying, ...leaving].some((action) => !own.includes(action) && actionsHold(verb, action.id))
      ? [verb]
      : own.map(({ id }) => id),
  );
}

/** How a statement's actions part into those that get the conditions and those that do not. */
export interface Division {
  /** The statement's entries that grant a wanted action. */
  readonly leaving: readonly Value[];
  /** Those of them that grant others too. */
  readonly wildcards: readonly Value[];
  readonly guarded: readonly Value[];
  /** The other actions of the wildcards. */
  readonly spared: readonly Value[];
}

export function divide({ actions }: Statement, wanted: readonly string[]): Division {
  if (!actions || actions.isNegated)
    throw new Unfixable("`NotAction` grants other actions too, which the condition would stop");
  const leaving = actions.known.filter(({ written }) =>
    wanted.some((name) => overlaps(name.toLowerCase(), written.toLowerCase())),
  );
  const isWanted = ({ id }: Action): boolean => wanted.some((name) => actionsHold(name, id));
  const endless = leaving.find(
    (entry) => actionsOf(entry).length === 0 || (spansServices(entry) && !actionsOf(entry).every(isWanted)),
  );
  if (endless)
    throw new Unfixable(
      `${code(endless.written)} grants other actions too, which the condition would stop. Spell out the actions that are needed`,
    );
  const wildcards = leaving.filter((entry) => !actionsOf(entry).every(isWanted));
  const named = (isPicked: (action: Action) => boolean, beside: readonly Value[]): Value[] => {
    const entries = wildcards.flatMap((entry) => {
      const all = actionsOf(entry);
      const names = spellOut(
        entry.written,
        all.filter(isPicked),
        all.filter((action) => !isPicked(action)),
      );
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

/** The conditions whose keys the calls carry for this resource. Undefined for one that none of them takes. */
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
      `${code(first.action.id)} does not carry ${code(key)}${first.target ? ` for ${code(nameOfTarget(first.target))}` : ""}, so the condition would stop it. Spell out the actions and the ARN of each type`,
    );
  });
}

/** One statement for each set of conditions, since a key may come with only some of a call's resources. */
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
