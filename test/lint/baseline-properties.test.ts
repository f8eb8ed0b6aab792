// Holds the comparison of recorded grants to the evaluator, over every request of a small world.
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasPartOf, termsOf } from "../../src/access/compare/terms.js";
import { grantsHold } from "../../src/access/compare/within-terms.js";
import { groupBy } from "../../src/support/collections.js";
import { inWorld, policyOf } from "../access/world.js";
import { decisionOn } from "../helpers/evaluate.js";

/** A grant in another partition counts as the same grant, so these statements keep to one. */
const asOne = (Effect) => (drawn) =>
  JSON.parse(JSON.stringify(drawn).replaceAll("arn:aws-cn:", "arn:aws:")).map((each) => ({ ...each, Effect }));

/** The policy's grant of an action, as a baseline would give it back. */
function storedFrom({ statements }, action) {
  const termsFor = (effect) =>
    statements
      .filter((each) => each.effect === effect && hasPartOf(each, action))
      .map((each) => termsOf(each, [action]));
  return JSON.parse(JSON.stringify(termsFor("Allow").map((terms) => ({ ...terms, denies: termsFor("Deny") }))));
}

test("a grant is within a recorded one only if it allows no request that the recorded one did not", () => {
  let proved = 0;
  const world = inWorld((statements) => {
    const denies = statements(0, 1).map(asOne("Deny"));
    return fc.tuple(statements(2, 2).map(asOne("Allow")), denies, denies, denies);
  });
  fc.assert(
    fc.property(world, ({ drawn: [[allow, other], shared, dropped, added], requests }) => {
      const old = policyOf([allow, ...shared, ...dropped]);
      const atHome = requests().filter(({ request }) => !request.resource.startsWith("arn:aws-cn:"));
      for (const changed of [allow, { ...allow, Condition: other.Condition }, other]) {
        const now = policyOf([changed, ...shared, ...added]);
        for (const [action, own] of groupBy(atHome, (each) => each.action.id)) {
          if (!grantsHold(storedFrom(old, action), storedFrom(now, action), { action, resourceType: "" })) continue;
          for (const { request } of own.filter((each) => decisionOn([now], each.request) === "allowed")) {
            proved++;
            if (decisionOn([old], request) !== "allowed")
              expect.fail(JSON.stringify([action, request.resource, [...request.context]]));
          }
        }
      }
    }),
  );
  expect(proved).toBeGreaterThan(0);
});
