import { expect, test } from "vitest";
import { allow, checker, deny, ec2, equals, severities } from "../helpers/policies.js";

const check = checker("tag-conditionable");

test.each([
  ["a write on *", allow("ec2:TerminateInstances"), ["warning"]],
  ["a type-wide ARN", allow("kms:Decrypt", "arn:aws:kms:*:*:key/*"), ["warning"]],
  ["a name prefix", allow("iam:DeleteRole", "arn:aws:iam::*:role/app-*"), []],
  ["a read", allow("iam:GetInstanceProfile"), ["info"]],
  ["an action without a type", allow("ec2:DescribeInstances"), []],
  ["a Describe that has one", allow("ec2:DescribeInstanceAttribute"), ["info"]],
  ["PassRole", allow("iam:PassRole"), []],
  ["a service without tags", allow("route53:ChangeResourceRecordSets"), []],
  ["what a launch only refers to", allow("ec2:RunInstances", ec2("subnet", "image")), []],
  ["what a launch creates", allow("ec2:RunInstances", ec2("instance")), ["warning"]],
  ["a create call whose row lists only resource tags", allow("ecs:CreateCluster"), ["warning"]],
  ["a presence test", allow("ec2:DeleteVolume", "*", { Null: { "aws:ResourceTag/team": false } }), []],
  [
    "a tag test that holds when absent",
    allow("ec2:DeleteVolume", "*", { StringEqualsIfExists: { "aws:ResourceTag/team": "a" } }),
    ["warning"],
  ],
  ["a region", allow("ec2:DeleteVolume", "*", equals("ec2:Region", "eu-west-1")), ["warning"]],
  ["the service's own key", allow("ec2:CreateTags", "*", equals("ec2:CreateAction", "RunInstances")), ["info"]],
  ["every action", allow("*"), ["warning"]],
  ["a Deny", deny("ec2:TerminateInstances"), []],
])("%s", (_, statement, expected) => expect(severities(check(statement))).toEqual(expected));

test("gives one finding for each severity, with the key for each action and what must stay", () => {
  const findings = check(
    allow([
      "ec2:CreateKeyPair",
      "ec2:DeleteVolume",
      "ec2:CreateTags",
      "ec2:DescribeVpcs",
      "iam:GetRole",
      "s3:DeleteBucket",
    ]),
  );
  expect(findings.map(({ actions }) => actions)).toEqual([
    ["ec2:CreateKeyPair", "ec2:DeleteVolume", "ec2:CreateTags", "s3:DeleteBucket"],
    ["iam:GetRole"],
  ]);
  const { help } = findings[0];
  expect(help).toContain("`aws:RequestTag/KEY` on what is created by `ec2:CreateKeyPair`");
  expect(help).toContain("`aws:ResourceTag/KEY` for `ec2:DeleteVolume`");
  expect(help).toContain("`ec2:CreateAction`");
  expect(help).toContain("`ec2:DescribeVpcs` must stay on `*`");
  expect(help).toContain("S3 ignores tag conditions");
});
