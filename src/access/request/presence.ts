// A template may switch single entries of a statement on and off. The engine knows only whole statements that may be absent.
import type { Entries, Statement, Value } from "../../policy/model.js";
import { both, isConditional } from "../../policy/presence.js";
import { isKnown } from "../../policy/text.js";

/** The statement at its narrowest or widest. A conditional entry widens a list, and narrows a negated one. */
function atExtreme(statement: Statement, isWidest: boolean): Statement {
  const { actions, resources, principals, conditions } = statement;
  const keeps = (isNegated: boolean, value: Value): boolean => !isConditional(value) || isNegated !== isWidest;
  const trim = (entries: Entries): Entries => {
    const values = entries.values.filter((value) => keeps(entries.isNegated, value));
    return { ...entries, values, known: values.every(isKnown) ? values : values.filter(isKnown) };
  };
  return {
    ...statement,
    actions: actions && trim(actions),
    resources: resources && trim(resources),
    principals: principals && {
      ...principals,
      values: principals.values.filter(({ value }) => keeps(principals.isNegated, value)),
    },
    conditions: conditions.map((condition) => ({
      ...condition,
      values: condition.values.filter((value) => keeps(condition.operator?.isNegated ?? false, value)),
    })),
  };
}

function listsOf({
  actions,
  resources,
  principals,
  conditions,
}: Statement): { isNegated: boolean; values: readonly Value[] }[] {
  return [
    actions,
    resources,
    principals && { isNegated: principals.isNegated, values: principals.values.map(({ value }) => value) },
    ...conditions.map(({ operator, values }) => ({ isNegated: operator?.isNegated ?? false, values })),
  ].filter((list) => list !== undefined);
}

/** The part of a statement that is sure to be deployed, if any, and then all that may be, as a conditional statement. */
export function splitByPresence(statement: Statement): Statement[] {
  const switched = listsOf(statement).flatMap(({ values }) => values.filter(isConditional));
  if (switched.length === 0) return [statement];
  const presence = switched.reduce((all, value) => both(all, value.presence), statement.presence);
  const narrowest = atExtreme(statement, false);
  const isEmptied = listsOf(narrowest).some(({ isNegated, values }) => !isNegated && values.length === 0);
  return [...(isEmptied ? [] : [narrowest]), { ...atExtreme(statement, true), presence }];
}
