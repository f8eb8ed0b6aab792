// Restates a policy so that a comparison counts each resource only for the actions that take its type.
import { actionsOf, targetsOf } from "../../access/grants/actions.js";
import { canBeTarget } from "../../access/resources/of-type.js";
import { typedValue } from "../../access/resources/typed.js";
import type { Entries, Policy, Statement, Value } from "../../policy/model.js";
import { isKnown } from "../../policy/text.js";
import { collect, groupBy } from "../../support/collections.js";

/** Whether the entry of `Action` may act on the resource. An action that we do not know may act on any. */
export function takes(entry: Value, resource: Value): boolean {
  const actions = actionsOf(entry);
  return (
    actions.length === 0 ||
    actions.some((action) => targetsOf(action).some((target) => canBeTarget(typedValue(resource), target)))
  );
}

function only(entries: Entries, values: readonly Value[]): Entries {
  return { ...entries, values, known: values.filter(isKnown) };
}

function split(statement: Statement): Statement[] {
  const { actions, resources } = statement;
  if (actions?.isNegated !== false || resources?.isNegated !== false) return [statement];
  const taken = (entry: Value): Value[] => resources.values.filter((resource) => takes(entry, resource));
  const groups = groupBy(actions.values, (entry) => JSON.stringify(taken(entry).map(({ written }) => written)));
  return collect([...groups.values()], (entries) => {
    const own = taken(entries[0]);
    return own.length > 0
      ? { ...statement, actions: only(actions, entries), resources: only(resources, own) }
      : undefined;
  });
}

export function byType(policy: Policy): Policy {
  return { ...policy, statements: collect(policy.statements, split) };
}
