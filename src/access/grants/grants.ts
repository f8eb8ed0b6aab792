// The second question: what do these policies grant of an action, on which resources and under which conditions?
import type { Holder } from "../../deployment/model.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import { isOpaque } from "../../policy/tree.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { collect } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { entryFor, targetsOf } from "./actions.js";
import { all, unknown, type Answer } from "../answer.js";
import { deniesOf, subtractDenies, type Remainder } from "./denies.js";
import { isAsWritten } from "../request/evaluate.js";
import { unmeetable } from "../conditions/keys.js";
import { resourcesFor } from "../resources/of-type.js";

/** What one `Allow` grants of one action, on one type of resource. */
export interface Grant extends Remainder {
  readonly statement: Statement;
  /** What brings the action into the statement. */
  readonly entry: Value;
  readonly action: Action;
  /** Undefined for an action that takes only `*`. */
  readonly target: Target | undefined;
}

/** What one `Allow` grants after the `Deny` statements of these policies. A caller that has the entry may pass it. */
export function grantOf(
  policies: readonly Policy[],
  statement: Statement,
  action: Action,
  target: Target | undefined,
  entry = entryFor(statement, action),
): Grant | undefined {
  if (!entry || statement.effect !== "Allow") return undefined;
  const against = deniesOf(policies, action);
  const { resources, conditions, denies } =
    against.length > 0 || statement.resources?.isNegated
      ? subtractDenies(statement, against, target, policies)
      : { resources: resourcesFor(statement, target), conditions: statement.conditions, denies: against };
  return resources.length > 0 ? { statement, entry, action, target, resources, conditions, denies } : undefined;
}

/** Every grant of an action, on each of its types, in these policies. */
export function grantsOf(policies: readonly Policy[], action: Action, targets = targetsOf(action)): Grant[] {
  const grants: Grant[] = [];
  for (const policy of policies) {
    for (const statement of policy.statements) {
      const entry = entryFor(statement, action);
      if (entry) grants.push(...collect(targets, (target) => grantOf(policies, statement, action, target, entry)));
    }
  }
  return grants;
}

/** Whether the grant is as it reads. It is not when its conditions need a key that the call never carries. */
export function isInEffect({ statement, action, target, resources, conditions }: Grant): Answer {
  if (unmeetable(conditions, action, target)) return "no";
  const unseen = resources.every(isOpaque) ? resources : [];
  return all([
    isAsWritten(statement),
    ...unseen.map(({ written, span }) => unknown("resource", `the value of ${code(written)}`, span)),
  ]);
}

export function mayWork(grant: Grant): boolean {
  return isInEffect(grant) !== "no";
}

/** Whether another statement of each of these holders has a grant of the action that may work. */
export function isGrantedElsewhere(holders: readonly Holder[], statement: Statement, action: Action): boolean {
  return holders.every(({ policies }) =>
    grantsOf(policies, action).some((grant) => grant.statement.node.span !== statement.node.span && mayWork(grant)),
  );
}
