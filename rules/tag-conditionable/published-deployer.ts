// A published policy for a role that deploys infrastructure has many statements on `*`, all for one reason. Only its gravest
// statement gets a warning.
import { actionsOf } from "../../src/access/grants/actions.js";
import { isPublished, sharedPurposeOf } from "../../src/advice/audience.js";
import { writtenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { gravityOf } from "../../src/reference/calls/gravity.js";
import { collect, memoizeWeakly } from "../../src/support/collections.js";
import type { HeldBy } from "./severity.js";
import { untaggedIn } from "./untagged.js";

/** The holder's statements that would each earn a warning by themselves, the most dangerous first. */
const openStatementsIn = memoizeWeakly((deployment: Deployment) =>
  memoizeWeakly((holder: Holder): Statement[] => {
    const open = collect(writtenPoliciesOf(holder), (policy) =>
      collect(policy.statements, (statement) =>
        untaggedIn(policy, statement, { holders: [holder], deployment })
          .filter(({ severity }) => severity === "warning")
          .map(({ entry, action }) => ({
            statement,
            gravity: actionsOf(entry).reduce((most, each) => Math.max(most, gravityOf(each)), gravityOf(action)),
          })),
      ),
    );
    return open.sort((a, b) => b.gravity - a.gravity).map(({ statement }) => statement);
  }),
);

/** Compares places, so that a statement's copies from conditional branches and loop instances count as the statement. */
function isSame({ node: { span: a } }: Statement, { node: { span: b } }: Statement): boolean {
  return a.start === b.start && a.source.path === b.source.path;
}

/** Whether an open statement of a deployer carries the warning for several (`leads`), or leaves it to another (`follows`). */
export function standingOf(
  policy: Policy,
  statement: Statement,
  { holders, deployment }: HeldBy,
): "leads" | "follows" | undefined {
  if (!sharedPurposeOf(holders)) return undefined;
  const lists = holders.filter((holder) => isPublished(policy, [holder])).map(openStatementsIn(deployment));
  const led = lists.filter(([first]) => !first || isSame(first, statement));
  if (led.length === 0) return "follows";
  return led.flat().every((each) => isSame(each, statement)) ? undefined : "leads";
}
