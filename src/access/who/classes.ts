// Groups the actions that every policy treats alike, so that `s3:*` takes a few evaluations and not one for each action.
import { holdingsOf } from "../../deployment/holdings.js";
import type { Policy, Statement } from "../../policy/model.js";
import { splitAction } from "../../reference/aws/actions.js";
import type { Action } from "../../reference/aws/types.js";
import { TRUST_ACTION } from "../../reference/calls/denials.js";
import { cached, collect, groupBy, memoize, memoizeWeakly, type Some } from "../../support/collections.js";
import { lacksKey } from "../conditions/keys.js";
import { targetsOf } from "../grants/actions.js";
import { matchAction } from "../request/evaluate.js";
import type { Actor } from "./actors.js";
import type { Inventory } from "./inventory.js";

/** The services that a statement names. Undefined if it may be about any. */
const servicesOf = memoizeWeakly(({ actions }: Statement): ReadonlySet<string> | undefined => {
  const services = actions?.values.map(({ masked }) => splitAction(masked.toLowerCase())[0]) ?? [];
  return actions?.isNegated || services.some((service) => /[^\w-]/.test(service)) ? undefined : new Set(services);
});

function about(service: string, policies: readonly Policy[]): Statement[] {
  return collect(policies, ({ statements }) => statements.filter((each) => servicesOf(each)?.has(service) ?? true));
}

export function mayCover(statement: Statement, { id }: Action): boolean {
  return matchAction(statement, { action: id }) !== "no";
}

/** How statements treat an action. `isUniform` says that those which match it do so for every resource, under no condition. */
function treatmentOf(action: Action, statements: readonly Statement[]): { key: string; isUniform: boolean } {
  let [key, isUniform] = ["", true];
  for (const [index, statement] of statements.entries()) {
    const answer = matchAction(statement, { action: action.id });
    if (answer === "no") continue;
    const { conditions, resources, actions, principals } = statement;
    const lacks = collect(conditions, ({ name }) =>
      targetsOf(action).map((target) => Number(lacksKey(action, target, name))),
    );
    // An entry under a template's condition may match the action alone, so such a statement tells every action apart.
    const own = actions?.values.some(({ presence }) => presence?.length) ? action.name : answer === "yes";
    key += `${index} ${own} ${lacks.join("")};`;
    isUniform &&=
      !principals &&
      conditions.length === 0 &&
      resources?.isNegated === false &&
      resources.values.every(({ written, presence }) => written === "*" && !presence?.length);
  }
  return { key, isUniform };
}

const sharedTreatments = memoizeWeakly(({ organization, owned, unowned }: Inventory) => {
  const attached = [...collect(owned, ({ policies }) => policies), ...unowned];
  const policies = [
    ...organization,
    ...collect(attached, ({ document }) => document.policies),
    ...collect(owned, ({ role }) => role?.holders?.[0].trust),
  ];
  const statementsAbout = memoize((service: string) => about(service, policies));
  return memoize((action: Action) => treatmentOf(action, statementsAbout(action.service)));
});

/** The policies that may apply to a holder, counting those that its units attach to a role whose name is not known. */
const policiesOf = memoizeWeakly(({ holders, units }: Actor): Policy[] => {
  const others = collect(units, ({ deployment }) =>
    deployment.holders.filter(({ type, declaration }) => type && !declaration),
  );
  return collect(collect([...(holders ?? []), ...others], holdingsOf), ({ policies }) => policies);
});

/** Groups the actions. If the question `isAboutAnyResource`, actions that take other resource types may still share a group. */
export function classesOf(
  inventory: Inventory,
  actor: Actor,
  actions: readonly Action[],
  isAboutAnyResource: boolean,
): Some<Action>[] {
  if (actions.length < 2) return actions.map((action) => [action]);
  const shapes = new Map<unknown, number>();
  return [...groupBy(actions, ({ service }) => service)].flatMap(([service, own]) => {
    const statements = about(service, policiesOf(actor));
    const keyOf = (action: Action): string => {
      const [held, shared] = [treatmentOf(action, statements), sharedTreatments(inventory)(action)];
      const isUniform = isAboutAnyResource && held.isUniform && shared.isUniform;
      const shape = isUniform ? "" : cached(shapes, action.targets, () => shapes.size);
      return `${held.key}|${shared.key}|${shape}|${service === "sts" && TRUST_ACTION.test(action.id)}`;
    };
    return [...groupBy(own, keyOf).values()];
  });
}
