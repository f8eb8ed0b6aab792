// Finds every holder that an edit to a statement would affect. One statement's text may be in several policies: one for
// each branch or instance, and one for each document that merges it.
import type { Policy, Statement } from "../policy/model.js";
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { holdersOf, type Deployment, type Holder } from "./model.js";

interface File {
  readonly policies: readonly Policy[];
  readonly deployment: Deployment;
}

/** Returns a function that lists the holders of every policy in the file that contains a given statement's text. */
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
