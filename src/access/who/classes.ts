// Groups the actions that every policy treats alike, so that `s3:*` takes a few evaluations and not one for each action.
import { holdingsOf } from "../../deployment/holdings.js";
import type { Condition, Statement } from "../../policy/model.js";
import { splitAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { cached, collect, groupBy, memoizeWeakly, type Some } from "../../support/collections.js";
import { lacksKey, mayBeNeverCarried } from "../conditions/keys.js";
import { targetsOf } from "../grants/actions.js";
import { matchAction } from "../request/evaluate.js";
import type { Actor } from "./actors.js";

/** The services that a statement names. Undefined if it may be about any. */
const servicesOf = memoizeWeakly(({ actions }: Statement): ReadonlySet<string> | undefined => {
  const services = actions?.values.map(({ masked }) => splitAction(masked.toLowerCase())[0]) ?? [];
  return actions?.isNegated || services.some((service) => /[^\w-]/.test(service)) ? undefined : new Set(services);
});

export function mayCover(statement: Statement, { id, service }: Action): boolean {
  return (servicesOf(statement)?.has(service) ?? true) && matchAction(statement, { action: id }) !== "no";
}

/** Whether a statement is about every resource alike, so that an action's resource types make no difference to it. */
export const isForAnyResource = memoizeWeakly(
  ({ principals, conditions, resources }: Statement): boolean =>
    !principals &&
    !conditions.some(mayBeNeverCarried) &&
    resources?.isNegated === false &&
    resources.values.every(({ written, presence }) => written === "*" && !presence?.length),
);

/** An entry under a template's condition may match one action alone, so its statement tells every action apart. */
const hasSwitchedAction = memoizeWeakly(
  ({ actions }: Statement): boolean => actions?.values.some(({ presence }) => presence?.length) ?? false,
);

/** The statements that may apply to a holder. */
export const statementsOf = memoizeWeakly(({ holders, mayAlsoBe }: Actor): Statement[] => {
  const policies = collect(collect([...(holders ?? []), ...mayAlsoBe], holdingsOf), (each) => each.policies);
  return collect(policies, ({ statements }) => statements);
});

/** The keys whose value a request's ARN gives, and the field of an ARN's format that gives it. */
export const KEYS_IN_ARN: Readonly<Record<string, string | undefined>> = {
  "aws:requestedregion": "${Region}",
  "aws:resourceaccount": "${Account}",
};

/** What tells one action from another to a condition: on which resource types the key is absent, or is given by the ARN. */
function knowledgeOf(action: Action, condition: Condition): number[] {
  const field = KEYS_IN_ARN[condition.name];
  if (field) return [Number(action.targets.some(({ type }) => type.arns[0]?.includes(field)))];
  return mayBeNeverCarried(condition)
    ? targetsOf(action).map((target) => Number(lacksKey(action, target, condition.name)))
    : [];
}

export interface Likeness {
  /** Whether the question is about every resource. Actions of other resource types and services may then share a group. */
  readonly isAboutAny: boolean;
  /** The services that something other than the statements, such as a resource's own policy, tells from the rest. */
  readonly special?: ReadonlySet<string>;
}

/** Groups the actions that the statements treat alike. */
export function classesOf(
  actions: readonly Action[],
  statements: readonly Statement[],
  { isAboutAny, special }: Likeness,
): Some<Action>[] {
  if (actions.length < 2) return actions.map((action) => [action]);
  const shapes = new Map<unknown, number>();
  const byService = new Map<string, { statement: Statement; index: number }[]>();
  const numbered = statements.map((statement, index) => ({ statement, index }));
  const keyOf = (action: Action): string => {
    const { id, service } = action;
    let [key, isUniform] = ["", true];
    for (const { statement, index } of cached(byService, service, () =>
      numbered.filter((each) => servicesOf(each.statement)?.has(service) ?? true),
    )) {
      const answer = matchAction(statement, { action: id });
      if (answer === "no") continue;
      const lacks = collect(statement.conditions, (condition) => knowledgeOf(action, condition));
      key += `${index} ${hasSwitchedAction(statement) ? id : answer === "yes"} ${lacks.join("")};`;
      isUniform &&= isForAnyResource(statement);
    }
    if (isAboutAny && isUniform && !special?.has(service)) return key;
    if (isAboutAny && key === "") return service;
    // A trust policy binds only some of STS's actions.
    return `${key}${service === "sts" ? id : service} ${cached(shapes, action.targets, () => shapes.size)}`;
  };
  return [...groupBy(actions, keyOf).values()];
}
