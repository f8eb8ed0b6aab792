// Turns statements, doubts and actions into the plain data of a query's report.
import type { Cause } from "../access/answer.js";
import { describeCondition, plainConditions } from "../policy/describe.js";
import type { Entries, Policy, Statement } from "../policy/model.js";
import { supplierName } from "../policy/supplied.js";
import { actionsMatching } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { riskOf, RISKS } from "../reference/calls/gravity.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { positionOf, type Span } from "../support/source.js";
import { hasWildcard } from "../support/wildcard.js";
import type { Doubt, Located, ShownStatement } from "./report.js";

export function located({ source, start }: Span): Located {
  return { file: source.path, line: positionOf(source, start).line };
}

export function doubtOf({ reason, span }: Pick<Cause, "reason" | "span">): Doubt {
  return { reason, ...located(span) };
}

const KINDS = {
  identity: "the policy",
  trust: "the trust policy",
  resource: "the resource policy",
  boundary: "the boundary",
  scp: "the SCP",
};

export function shownStatement(statement: Statement, { kind, name }: Policy): ShownStatement {
  const { effect = "Allow", sid, actions, resources, conditions, supplier, node, hasUnknownConditions } = statement;
  const listed = (entries: Entries | undefined, isNegated: boolean): string[] | undefined =>
    entries?.isNegated === isNegated ? entries.values.map(({ written }) => written) : undefined;
  return {
    ...located(node.span),
    effect,
    sid: sid?.written,
    from: supplier ? supplierName(supplier) : `${KINDS[kind]} ${code(name)}`,
    actions: listed(actions, false),
    notActions: listed(actions, true),
    resources: listed(resources, false),
    notResources: listed(resources, true),
    conditions: plainConditions(statement),
    when: [
      ...conditions.map(describeCondition),
      ...(hasUnknownConditions ? ["a condition that is not known holds"] : []),
    ],
  };
}

/** Lower is riskier. */
export const rankOf = memoizeWeakly((action: Action): number => RISKS.indexOf(riskOf(action)));

/** Names the actions, riskiest first. One of `patterns`, or a service's `*`, takes the place of all the actions that it matches. */
export function shortestNames(actions: readonly Action[], patterns: readonly string[]): string[] {
  const [all, left] = [new Set(actions), new Set(actions)];
  const wide = [...patterns.filter(hasWildcard), ...unique(actions.map(({ service }) => `${service}:*`))];
  const used = collect(
    wide.toSorted((a, b) => a.length - b.length),
    (pattern) => {
      // Do not load every service's actions to learn that a few are not all of them.
      const own = pattern.startsWith("*") && actions.length < 1000 ? [] : actionsMatching(pattern);
      if (own.length < 2 || !own.every((action) => all.has(action)) || !own.some((action) => left.has(action)))
        return undefined;
      for (const action of own) left.delete(action);
      return { name: pattern, rank: own.reduce((least, action) => Math.min(least, rankOf(action)), Infinity) - 0.5 };
    },
  );
  const named = [...left].map((action) => ({ name: action.id, rank: rankOf(action) }));
  return [...used, ...named].sort((a, b) => a.rank - b.rank).map(({ name }) => name);
}
