import { decide, evaluate } from "../../src/policy/evaluate.js";

/** The decision on a request whose whole context is known. */
export function decision(policies, { action, resource }, context = {}) {
  const entries = Object.entries(context).map(([key, values]) => [key.toLowerCase(), [values].flat()]);
  return decide(evaluate(policies, { action, resource, context: new Map(entries), lacks: () => true }));
}
