import { decide, evaluate } from "../../src/access/request/evaluate.js";

/** A request whose whole context is known. */
export function requestOf({ action, resource }, context = {}) {
  const entries = Object.entries(context).map(([key, values]) => [key.toLowerCase(), [values].flat()]);
  return { action, resource, context: new Map(entries), lacks: () => true };
}

export const decisionOn = (policies, request) =>
  decide(policies.flatMap(({ statements }) => statements.map((statement) => evaluate(statement, request)))).decision;

export const decision = (policies, operation, context) => decisionOn(policies, requestOf(operation, context));
