// Holds "this grant keeps to the rule" to the evaluator of one request.
import fc from "fast-check";
import { expect, test } from "vitest";
import { evaluate, evaluateCondition } from "../../src/access/request/evaluate.js";
import { grantsOf } from "../../src/access/grants/grants.js";
import { requiresCondition, staysWithin, survivesDenies } from "../../src/access/grants/requirements.js";
import { inWorld, policyOf, versions } from "../access/world.js";
import { decisionOn } from "../helpers/evaluate.js";

const applies = (statement, request) => evaluate(statement, request).applies === "yes";

test("no request that a grant allows breaks a requirement that it was said to keep", () => {
  const world = inWorld((statements) => fc.tuple(statements(1, 4), statements(1, 2), versions));
  let proofs = 0;
  fc.assert(
    fc.property(world, ({ drawn: [own, asked, version], requests }) => {
      // The requests below are in one partition, so the policy is too.
      if (/arn:aws-cn/.test(JSON.stringify(own))) return;
      const policies = [policyOf(own, version)];
      const wanted = policyOf(asked).statements.flatMap(({ conditions }) => conditions);
      const [bounds] = policyOf([{ Effect: "Allow", Action: "*", Resource: asked[0].Resource ?? "*" }]).statements;
      const verdicts = new Map();
      const verdictsOn = (action) =>
        grantsOf(policies, action).map((grant) => ({
          grant,
          survives: survivesDenies(grant, policies),
          kept: wanted.filter((condition) => requiresCondition(grant, policies, condition) === "yes"),
          isWithin: staysWithin(grant, bounds).every(({ answer }) => answer === "yes"),
        }));
      for (const { action, target, request } of requests()) {
        if (request.resource.includes("aws-cn") || decisionOn(policies, request) !== "allowed") continue;
        if (!verdicts.has(action)) verdicts.set(action, verdictsOn(action));
        for (const { grant, survives, kept, isWithin } of verdicts.get(action)) {
          if (grant.target !== target || !applies(grant.statement, request)) continue;
          const broken = kept.find((each) => evaluateCondition(each, { request, hasVariables: true }) !== "yes");
          if (broken || !survives || (isWithin && !applies(bounds, request)))
            expect.fail(
              JSON.stringify([broken?.name, survives, request.action, request.resource, [...request.context]]),
            );
          proofs += kept.length;
        }
      }
    }),
    { numRuns: 6 * fc.readConfigureGlobal().numRuns },
  );
  expect(proofs).toBeGreaterThan(0);
});
