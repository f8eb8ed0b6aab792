// No real plan is known to go the wrong way, so these tests give the check one that says it goes the other way.
import { expect, test, vi } from "vitest";
import { fix } from "../helpers/fix.js";
import { allow, policy, ROLE } from "../helpers/policies.js";

const claimed = vi.hoisted(() => ({ effect: undefined }));

vi.mock("../../src/fix/plan/index.js", async (importOriginal) => {
  const real = await importOriginal();
  const planRepair = (...args) => {
    const plan = real.planRepair(...args);
    return { ...plan, effect: claimed.effect ?? plan.effect };
  };
  return { ...real, planRepair };
});

test.each([
  ["narrows", allow("sqs:RecieveMessage", "arn:aws:sqs:eu-west-1:111122223333:jobs"), "grant `sqs:ReceiveMessage`"],
  ["adds", allow("iam:PassRole", ROLE), "narrow `iam:PassRole`"],
])("an edit that says it %s, and does the opposite to the same action, is left", (effect, statement, change) => {
  const text = policy(statement);
  claimed.effect = undefined;
  expect(fix(text).text).not.toBe(text);
  claimed.effect = effect;
  expect(fix(text)).toMatchObject({
    text,
    reasons: [expect.stringContaining(`side effect: it would ${change}. Make the edit by hand`)],
  });
});
