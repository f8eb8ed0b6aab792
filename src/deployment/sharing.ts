// Finds every role, user or group that an edit to a statement would affect. One statement in a file may end up in several policies:
// one for each branch of a conditional or turn of a loop, and one for each document that merges it.
import type { Policy, Statement } from "../policy/model.js";
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { holdersOf, type Deployment, type Holder } from "./model.js";

interface File {
  readonly policies: readonly Policy[];
  readonly deployment: Deployment;
}

/** Returns a function that lists every role, user or group that gets a given statement of this file, through any policy. */
export function textHolders({ policies, deployment }: File): (statement: Statement) => readonly Holder[] {
  const readings = groupBy(
    collect(policies, (policy) => policy.statements.map(({ node }) => ({ policy, start: node.span.start }))),
    ({ start }) => start,
  );
  const holdersAt = memoize((start: number) =>
    unique(collect(readings.get(start) ?? [], ({ policy }) => holdersOf(deployment, policy))),
  );
  return ({ node }) => holdersAt(node.span.start);
}
