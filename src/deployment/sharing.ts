// One text may be read several times: for each branch or instance, and in each document that merges it.
import type { Policy, Statement } from "../policy/model.js";
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { holdersOf, type Deployment, type Holder } from "./model.js";

interface File {
  readonly policies: readonly Policy[];
  readonly deployment: Deployment;
}

/** For a file, whoever an edit to a statement's text would bear on. */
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
