// A role that exists to provision is broad on purpose, in statement after statement. That is one decision to review.
import path from "node:path";
import { actionsOf } from "../../src/access/grants/actions.js";
import { administrationsOf } from "../../src/advice/administrator.js";
import { purposeOf, type Purpose } from "../../src/advice/purpose.js";
import type { Deployment, Holder } from "../../src/deployment/model.js";
import type { Statement } from "../../src/policy/model.js";
import { gravityOf } from "../../src/reference/calls/gravity.js";
import { collect, compareText, memoizeWeakly, uniqueBy } from "../../src/support/collections.js";
import { positionOf } from "../../src/support/source.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { untaggedIn, type AdviceTarget, type Untagged } from "./untagged.js";

export interface Provisioning {
  readonly purpose: Purpose;
  /** Whether this statement has the holder's one warning. */
  readonly isGravest: boolean;
  /** Where the holder's other such statements are, or else where the gravest is: `line 12`, or `iam.tf:12`. */
  readonly others: readonly string[];
}

/** The branches of a conditional, and the instances of a loop, repeat one statement. */
function keyOf({ node: { span } }: Statement): string {
  return `${span.start} ${span.source.path}`;
}

/** Below zero for a statement that earns no warning. */
function weigh(untagged: readonly Untagged[], holder: Holder): number {
  const weights = collect(untagged, ({ severity, entry, action }) => {
    if (severity !== "warning") return undefined;
    // What only an administrator's wildcard reaches will be info, and so cannot carry the one warning.
    if (hasWildcard(entry.written) && administrationsOf(holder).length > 0) return 0;
    return 1 + actionsOf(entry).reduce((most, each) => Math.max(most, gravityOf(each)), gravityOf(action));
  });
  return weights.reduce((most, weight) => Math.max(most, weight), -1);
}

/** The holder's statements that would each earn a warning, the gravest first. */
const openStatementsIn = memoizeWeakly((deployment: Deployment) =>
  memoizeWeakly((holder: Holder): Statement[] => {
    const audience = { holders: [holder], deployment };
    const weighed = collect(holder.policies, (policy) =>
      policy.statements.map((statement) => ({
        statement,
        weight: weigh(untaggedIn(policy, statement, audience), holder),
      })),
    );
    const open = weighed.filter(({ weight }) => weight >= 0).sort((a, b) => b.weight - a.weight);
    return uniqueBy(
      open.map(({ statement }) => statement),
      keyOf,
    );
  }),
);

function byPlace({ node: { span: a } }: Statement, { node: { span: b } }: Statement): number {
  return compareText(a.source.path, b.source.path) || a.start - b.start;
}

function placeFrom(from: Statement, { node: { span } }: Statement): string {
  const { line } = positionOf(span.source, span.start);
  return span.source.path === from.node.span.source.path
    ? `line ${line}`
    : `${path.basename(span.source.path)}:${line}`;
}

/** Undefined unless every holder of the statement exists to provision. */
export function provisioningOf(statement: Statement, { holders, deployment }: AdviceTarget): Provisioning | undefined {
  const [purpose, ...rest] = holders.map(purposeOf);
  if (!purpose || rest.includes(undefined)) return undefined;
  const lists = holders.map(openStatementsIn(deployment));
  const led = lists.filter(([first]) => !first || keyOf(first) === keyOf(statement));
  const others = led.length > 0 ? collect(led, (list) => list.slice(1)) : (lists[0]?.slice(0, 1) ?? []);
  return {
    purpose,
    isGravest: led.length > 0,
    others: uniqueBy(others, keyOf)
      .sort(byPlace)
      .map((other) => placeFrom(statement, other)),
  };
}
