import { expect, test } from "vitest";
import { allow, checker, ec2, severities } from "../helpers/policies.js";

const check = checker("resource-mismatch");

test.each([
  ["s3:GetObject", "arn:aws:s3:::data", ["warning"]],
  ["s3:GetObject", "arn:aws:s3:::data*", []],
  ["s3:GetObject", "arn:aws:s3:::%{name}", []],
  ["s3:ListBucket", "arn:aws:s3:::data/*", ["warning"]],
  ["s3:ListBucket", "arn:aws:s3:::%{name}/*", ["warning"]],
  ["execute-api:Invoke", "execute-api:/*", []],
  ["s3:GetObject", "arn:aws:s3::111122223333:accesspoint/a.mrap/object/*", []],
  ["s3:*", "arn:aws:s3:::data", []],
  ["iam:GetInstanceProfile", ec2("instance"), ["warning"]],
  ["ec2:DescribeInstances", ec2("instance"), ["warning"]],
  ["s3:ListAllMyBuckets", "arn:aws:s3:::*", ["info"]],
  ["sagemaker:ListDomains", "arn:aws:sagemaker:*:*:domain/*", ["info"]],
  ["eks:CreateCluster", "arn:aws:eks:*:*:cluster/blue", ["info"]],
  ["logs:DescribeLogGroups", "arn:aws:logs:*:*:log-group:/aws/app", ["warning"]],
  ["logs:DescribeLogGroups", "arn:aws:logs:*:*:log-group::log-stream:*", ["info"]],
  ["logs:PutLogEvents", "arn:aws:logs:*:*:/aws/glue/*", []],
  ["secretsmanager:GetSecretValue", "arn:aws:secretsmanager:*:*:app!*", []],
  ["secretsmanager:GetSecretValue", "arn:aws:secretsmanager:*:111122223333:app!*", ["warning"]],
  ["elasticloadbalancing:AddTags", "arn:aws:elasticloadbalancing:*:*:targetgroup/*/*", []],
  ["cloudformation:CreateChangeSet", "arn:aws:cloudformation:*:aws:transform/Serverless-2016-10-31", []],
  ["ec2:DeleteVolume", "arn:aws:ec2:::volume/*", []],
])("%s on %s", (action, resource, expected) => expect(severities(check(allow(action, resource)))).toEqual(expected));

test("is info where another statement grants the action", () => {
  expect(severities(check(allow("s3:GetObject", "arn:aws:s3:::a"), allow("s3:Get*", "arn:aws:s3:::a/*")))).toEqual([
    "info",
  ]);
});

test("asks for a named resource, and not for all of its type", () => {
  expect(check(allow("s3:ListBucket", "arn:aws:s3:::data/*"))[0].help).toBe(
    'Write `"arn:aws:s3:::data"` in place of the statement\'s resources.',
  );
});
