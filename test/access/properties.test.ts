// Holds grants and containment to the evaluator of one request, over every request of a small world.
import fc from "fast-check";
import { expect, test } from "vitest";
import { compareAccess } from "../../src/access/compare/compare.js";
import { evaluate } from "../../src/access/request/evaluate.js";
import { grantsOf, mayWork } from "../../src/access/grants/grants.js";
import { decisionOn } from "../helpers/evaluate.js";
import { inWorld, policyOf, versions } from "./world.js";

const RUNS = { numRuns: 4 * fc.readConfigureGlobal().numRuns };
const RANKS = ["explicit-deny", "implicit-deny", "allowed"];
const show = ({ action, resource, context }) => JSON.stringify([action, resource, [...context]]);
const applies = (statement, request) => evaluate(statement, request).applies === "yes";

/** Grants are those of the partitions that an `Allow` names or a `Deny` spares, or else of `aws`. */
function isAtHome(statements, { resource }) {
  const named = statements
    .flatMap(({ Effect, Resource = [], NotResource = [] }) => (Effect === "Allow" ? Resource : NotResource))
    .map((arn) => arn.split(":")[1])
    .filter((partition) => partition && !partition.includes("*"));
  return resource === "*" || (named.length > 0 ? named : ["aws"]).includes(resource.split(":")[1]);
}

function isGrantedBy(grant, request) {
  const { statement, resources, conditions, denies } = grant;
  const listed = statement.resources.isNegated ? statement.resources : { ...statement.resources, values: resources };
  return (
    mayWork(grant) &&
    applies({ ...statement, resources: listed, conditions }, request) &&
    !denies.some((deny) => applies(deny, request))
  );
}

test("a request is allowed exactly when a grant takes it in, and none of that grant's denies does", () => {
  const world = inWorld((statements) => fc.tuple(statements(1, 3), statements(0, 2), versions));
  fc.assert(
    fc.property(world, ({ drawn: [first, second, version], requests }) => {
      const policies = [policyOf(first, version), policyOf(second)];
      const grants = new Map();
      for (const { action, target, request } of requests()) {
        if (!isAtHome([...first, ...second], request)) continue;
        if (!grants.has(action)) grants.set(action, grantsOf(policies, action));
        const isGranted = grants.get(action).some((grant) => grant.target === target && isGrantedBy(grant, request));
        if (isGranted !== (decisionOn(policies, request) === "allowed")) expect.fail(`${isGranted}: ${show(request)}`);
      }
    }),
    RUNS,
  );
});

test("a Deny that repeats an Allow without its conditions leaves no grant", () => {
  fc.assert(
    fc.property(
      inWorld((statements) => statements(1, 3)),
      ({ drawn, requests }) => {
        const policy = policyOf([...drawn, ...drawn.map((each) => ({ ...each, Effect: "Deny", Condition: {} }))]);
        for (const action of new Set(requests().map((each) => each.action)))
          expect(grantsOf([policy], action)).toEqual([]);
      },
    ),
  );
});

test("containment says yes only when no request shows otherwise, no only with a request that does, and is seldom unknown", () => {
  const counts = { yes: 0, no: 0, unknown: 0 };
  const world = inWorld((statements) =>
    fc.tuple(statements(0, 2), statements(0, 2), statements(0, 2), versions, versions),
  );
  fc.assert(
    fc.property(world, ({ drawn: [shared, dropped, added, oldVersion, newVersion], requests }) => {
      const [old, now] = [
        [policyOf([...shared, ...dropped], oldVersion)],
        [policyOf([...added, ...shared], newVersion)],
      ];
      const gainOn = (request) => RANKS.indexOf(decisionOn(now, request)) - RANKS.indexOf(decisionOn(old, request));
      const { groups } = compareAccess(old[0].statements, now[0].statements);
      const all = requests();
      for (const action of new Set(all.map((each) => each.action))) {
        const slots = groups.find(({ actions }) => actions.includes(action.id))?.slots ?? [];
        const gains = all
          .filter((each) => each.action === action)
          .map(({ request }) => [Math.sign(gainOn(request)), request]);
        for (const [question, against] of [
          ["keepsOld", -1],
          ["addsNothing", 1],
        ]) {
          const results = slots.map((slot) => slot[question]);
          for (const { answer, witness } of results) {
            counts[answer.causes ? "unknown" : answer]++;
            if (answer === "no") expect(Math.sign(gainOn(witness)), show(witness)).toBe(against);
          }
          const [, request] = gains.find(([sign]) => sign === against) ?? [];
          if (request && results.every(({ answer }) => answer === "yes")) expect.fail(`${question}: ${show(request)}`);
        }
      }
    }),
    RUNS,
  );
  expect(counts.unknown).toBeLessThan(Math.min(counts.yes, counts.no) / 10);
});
