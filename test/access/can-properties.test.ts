// Holds `can` to the evaluator of one request, on templates with principals, boundaries, bucket policies and conditions.
import fc from "fast-check";
import { expect, test } from "vitest";
import { can } from "../../src/access/can/index.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { matches } from "../../src/support/wildcard.js";
import { read } from "../helpers/policies.js";
import { CHOICES, deployments, keysOf, oracleFor, requestsOfKim, show, templateOf } from "./templates.js";

const RUNS = { numRuns: 2 * fc.readConfigureGlobal().numRuns };

function setUp(world) {
  const { deployment } = read(templateOf(world.drawn), "template.json");
  const holder = deployment.holders.find(({ name }) => name === "Kim");
  const ask = (request, more = {}) =>
    can(holder, request.action, request.resource, { deployment, keys: keysOf(request), ...more }).isAllowed;
  return { requests: requestsOfKim(world), ask, oracles: CHOICES.map((choice) => oracleFor(world.drawn, choice)) };
}

test("once every condition of the template is settled, the answer is the evaluator's", () => {
  fc.assert(
    fc.property(deployments, fc.nat(3), (world, index) => {
      const { requests, ask, oracles } = setUp(world);
      const presence = [CHOICES[index].a ? "A" : "NotA", CHOICES[index].b ? "B" : "NotB"];
      for (const request of requests) {
        const [answer, expected] = [ask(request, { presence }), oracles[index](request) ? "yes" : "no"];
        if (answer !== expected)
          expect.fail(`${answer.causes?.[0].reason ?? answer}, not ${expected}: ${show(request)}`);
      }
    }),
    RUNS,
  );
});

test("yes holds in every deployment of the template, and no in none", () => {
  fc.assert(
    fc.property(deployments, (world) => {
      const { requests, ask, oracles } = setUp(world);
      for (const request of requests) {
        const answer = ask(request);
        if (typeof answer === "string" && oracles.some((isAllowed) => isAllowed(request) !== (answer === "yes")))
          expect.fail(`${answer}: ${show(request)}`);
      }
    }),
    RUNS,
  );
});

test("a yes or a no for patterns, with no keys given, holds for every request that they match", () => {
  const answers = new Set();
  fc.assert(
    fc.property(deployments, fc.nat(), fc.nat(), fc.boolean(), (world, pick, cut, isActionPattern) => {
      const { requests, ask, oracles } = setUp(world);
      const seed = requests[pick % requests.length];
      const start = seed.resource.split(":", 5).join(":").length + 1;
      const end = start + (cut % (seed.resource.length - start + 2)) - 1;
      const resource = seed.resource === "*" || end < start ? "*" : `${seed.resource.slice(0, end)}*`;
      const action = isActionPattern ? `${seed.action}*` : seed.action;
      const answer = ask({ ...seed, action, resource }, { keys: {} });
      answers.add(typeof answer === "string" ? answer : "unknown");
      if (typeof answer !== "string") return;
      const ids = actionsMatching(action).map(({ id }) => id);
      for (const request of requests.filter((each) => ids.includes(each.action) && matches(resource, each.resource)))
        if (oracles.some((isAllowed) => isAllowed(request) !== (answer === "yes")))
          expect.fail(`${answer} for ${action} on ${resource}: ${show(request)}`);
    }),
    { numRuns: 3 * RUNS.numRuns },
  );
  expect([...answers].sort()).toEqual(["no", "unknown", "yes"]);
});
