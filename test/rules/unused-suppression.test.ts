import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const suppression = (rule, files) => ({ rule, files, reason: "Intended." });

test("reports a suppression that is about this run's files and rules, and matches nothing", async () => {
  const suppress = [
    suppression("passrole-service"),
    suppression("kms-create-grant"),
    suppression("invalid-arn", ["other.json"]),
    suppression("access-analyzer/*"),
  ];
  const { json } = project({ "a.json": policy(allow("iam:PassRole")), "policy-lint.json": { suppress } });
  const expected = [
    {
      rule: "unused-suppression",
      severity: "info",
      file: "policy-lint.json",
      message: expect.stringContaining("kms-create-grant"),
    },
  ];
  expect((await json("a.json")).findings).toMatchObject(expected);
  expect((await json("a.json --rule unused-suppression")).findings).toMatchObject(expected);
  expect((await json("a.json --rule passrole-service")).findings).toEqual([]);
});
