// Lists what policies grant of an action: on which resources, and under which conditions.
import type { Holder } from "../../deployment/model.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import { isOpaque } from "../../policy/tree.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { memoize, memoizeWeakly, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { entryFor, targetsOf } from "./actions.js";
import { all, unknown, type Answer } from "../answer.js";
import { deniesOf, subtractDenies, type Remainder } from "./denies.js";
import { isAsWritten } from "../request/evaluate.js";
import { unmeetable } from "../conditions/keys.js";
import { resourcesFor } from "../resources/of-type.js";

export interface Grant extends Remainder {
  readonly statement: Statement;
  /** The `Action` entry that matches the action. In a statement with `NotAction`, the word `NotAction` itself. */
  readonly entry: Value;
  readonly action: Action;
  /** The resource type. Undefined for an action that takes only `Resource: "*"`. */
  readonly target: Target | undefined;
}

/** What one `Allow` grants once the `Deny` statements in `policies` are subtracted. Pass `entry` to save looking it up. */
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

/** Every grant of the action in these policies, one for each `Allow` and resource type. */
export function grantsOf(policies: readonly Policy[], action: Action, targets = targetsOf(action)): Grant[] {
  const grants: Grant[] = [];
  for (const policy of policies) {
    for (const statement of policy.statements) {
      const entry = entryFor(statement, action);
      if (!entry) continue;
      for (const target of targets) {
        const grant = grantOf(policies, statement, action, target, entry);
        if (grant) grants.push(grant);
      }
    }
  }
  return grants;
}

/** Whether any of the grants that `grantsOf` would list passes `test`. Stops at the first, since an action may take a hundred types. */
export function hasGrant(
  policies: readonly Policy[],
  action: Action,
  test: (grant: Grant) => boolean,
  targets = targetsOf(action),
): boolean {
  const passes = (grant: Grant | undefined): boolean => grant !== undefined && test(grant);
  return policies.some(({ statements }) =>
    statements.some((statement) => {
      const entry = statement.effect === "Allow" && entryFor(statement, action);
      return entry && targets.some((target) => passes(grantOf(policies, statement, action, target, entry)));
    }),
  );
}

/** Whether the grant works. No if a condition needs a key that the call never supplies; unknown if deployment decides. */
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

/** Where the holder's `Allow`s of an action that may work are written. Cached, since each dead grant of the action asks. */
const workingIn = memoizeWeakly(({ policies }: Holder) =>
  memoize((action: Action) =>
    unique(
      grantsOf(policies, action)
        .filter(mayWork)
        .map(({ statement }) => statement.node.span),
    ),
  ),
);

/** Whether each of these roles or users would still have the action without `statement`, through another `Allow` that may work. */
export function isGrantedElsewhere(holders: readonly Holder[], statement: Statement, action: Action): boolean {
  return holders.every((holder) => workingIn(holder)(action).some((span) => span !== statement.node.span));
}
