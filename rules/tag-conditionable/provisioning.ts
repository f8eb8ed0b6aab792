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

/** Describes a holder that is broad on purpose, such as a deployment role. It gets one warning for all its open statements. */
export interface Provisioning {
  readonly purpose: Purpose;
  /** Whether this statement is the holder's worst, and so carries the holder's single warning. */
  readonly isGravest: boolean;
  /** If `isGravest`, where the holder's other open statements are; if not, where the worst is: `line 12` or `iam.tf:12`. */
  readonly others: readonly string[];
}

/** Identifies a statement by its place, so that its copies from conditional branches and loop instances count once. */
function keyOf({ node: { span } }: Statement): string {
  return `${span.start} ${span.source.path}`;
}

/** Scores how dangerous a statement's untagged entries are. Returns -1 if none of them earns a warning. */
function weigh(untagged: readonly Untagged[], holder: Holder): number {
  const weights = collect(untagged, ({ severity, entry, action }) => {
    if (severity !== "warning") return undefined;
    // An administrator's wildcard findings are later lowered to info, so rank them last for carrying the warning.
    if (hasWildcard(entry.written) && administrationsOf(holder).length > 0) return 0;
    return 1 + actionsOf(entry).reduce((most, each) => Math.max(most, gravityOf(each)), gravityOf(action));
  });
  return weights.reduce((most, weight) => Math.max(most, weight), -1);
}

/** The holder's statements that would each earn a warning by themselves, the most dangerous first. */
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

/** Returns undefined unless every holder of the statement is broad on purpose, as `purposeOf` decides. */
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
