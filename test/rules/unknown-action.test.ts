import { expect, test } from "vitest";
import { allow, checker, deny } from "../helpers/policies.js";

const check = checker("unknown-action");

test.each([
  ["ec2:DescribeInstanse", "Write `ec2:DescribeInstances`."],
  ["codedpeloy:GetDeployment", "Write `codedeploy:GetDeployment`."],
  ["s3:GetBucketReplication", "Write `s3:GetReplicationConfiguration`."],
  ["efs:DescribeFileSystems", "Write `elasticfilesystem:DescribeFileSystems`."],
  ["s3GetObject", "Write `s3:GetObject`."],
  ["s3: GetObject", "Write `s3:GetObject`."],
  ["s3:Frobnicate*", "Check the name"],
  ["GetObject", "Check the name"],
  ["constructor:toString", "Check the name"],
  ["nosuch:%{action}", "Check the name"],
])("%s", (action, help) =>
  expect(check(allow(action))).toMatchObject([
    { severity: "warning", actions: [action], help: expect.stringContaining(help) },
  ]),
);

test.each(["*", "SNS:publish", "s3:Get*", "s3:%{verb}Object", "%{action}"])("accepts %s", (action) =>
  expect(check(allow(action))).toEqual([]),
);

test("lists a missing service's actions in one finding, with the date of the data", () => {
  expect(check(deny(["gone:A", "gone:B"]))).toMatchObject([
    { actions: ["gone:A", "gone:B"], message: expect.stringMatching(/denies nothing.*\d{4}-\d\d-\d\d/) },
  ]);
});
