import { expect, test } from "vitest";
import { allow, checker, ec2, equals, severities } from "../helpers/policies.js";

const check = checker("missing-tag-permission");
const create = (action) => allow(action, "*", equals("aws:RequestTag/team", "blue"));
const forAutoMode = (action) =>
  allow(action, "*", equals("aws:RequestTag/eks:eks-cluster-name", "${aws:PrincipalTag/eks:eks-cluster-name}"));

test.each([
  ["no tagging action", [create("ec2:CreateKeyPair")], ["warning"]],
  ["a wildcard that grants it", [create("ec2:CreateKeyPair"), allow("ec2:*Tags")], []],
  ["tagging of another type", [create("ec2:CreateKeyPair"), allow("ec2:CreateTags", ec2("volume"))], ["warning"]],
  [
    "tagging for another call",
    [create("ec2:CreateKeyPair"), allow("ec2:CreateTags", "*", equals("ec2:CreateAction", "RunInstances"))],
    ["warning"],
  ],
  [
    "tagging for all calls but this",
    [
      create("ec2:CreateKeyPair"),
      allow("ec2:CreateTags", "*", { StringNotEquals: { "ec2:CreateAction": "CreateKeyPair" } }),
    ],
    ["warning"],
  ],
  ["another type's tagging action", [create("iam:CreateRole"), allow("iam:TagUser")], ["warning"]],
  ["the type's own", [create("iam:CreateRole"), allow("iam:TagRole")], []],
  ["a call that is also allowed without tags", [create("ec2:CreateKeyPair"), allow("ec2:CreateKeyPair")], ["info"]],
  [
    "nothing but tagged creation, in many statements",
    ["ec2:CreateKeyPair", "ec2:CreateVpc", "ec2:CreateInternetGateway"].map(create),
    ["warning", "warning", "warning"],
  ],
  ["an addition to EKS Auto Mode's policies", [forAutoMode("ec2:CreateVolume")], ["info"]],
  ["an Auto Mode policy that does more", [forAutoMode("ec2:CreateVolume"), allow("ec2:DescribeVolumes")], ["warning"]],
  [
    "a tag from some other principal tag",
    [allow("ec2:CreateVolume", "*", equals("aws:RequestTag/team", "${aws:PrincipalTag/team}"))],
    ["warning"],
  ],
  [
    "a retired tagging action",
    [create("elasticfilesystem:CreateAccessPoint"), allow("elasticfilesystem:CreateTags")],
    ["warning"],
  ],
  ["either of two that AWS lists", [create("logs:CreateLogGroup"), allow("logs:TagLogGroup")], []],
  [
    "another service's that AWS lists",
    [create("codeconnections:CreateHost"), allow("codestar-connections:TagResource")],
    [],
  ],
  ["one that AWS classes as a write", [create("aoss:CreateCollection")], ["warning"]],
  [
    "one with no type, on an ARN",
    [create("aoss:CreateCollection"), allow("aoss:TagResource", "arn:aws:aoss:*:*:collection/*")],
    [],
  ],
  ["a call that AWS does not list", [create("oam:CreateSink")], ["info"]],
  ["a call that AWS lists with no tagging action", [create("appstream:CreateApplication")], ["info"]],
  ["no tags required", [allow("ec2:CreateKeyPair")], []],
  ["a service that does not check", [create("cloudformation:CreateStack")], []],
])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

test.each([
  ["batch:CreateJobQueue", "batch:TagResource"],
  ["logs:CreateLogGroup", "logs:TagResource"],
  ["es:CreateDomain", "es:AddTags"],
  ["cloudfront:CreateDistribution", "cloudfront:TagResource"],
  ["codestar-connections:CreateHost", "codestar-connections:TagResource"],
  ["s3:CreateBucket", "s3:TagResource"],
])("%s is told to add %s", (action, tagging) =>
  expect(check(create(action))).toMatchObject([{ help: `Allow \`${tagging}\` on the same resources.` }]),
);

test("says when the tagging action is a guess", () => {
  expect(check(create("s3:CreateBucket"))[0].message).toContain("usually");
  expect(check(create("sqs:CreateQueue"))[0].message).not.toContain("usually");
});

test.each([
  ["ssm:PutParameter", "ssm:AddTagsToResource"],
  ["events:PutRule", "events:TagResource"],
  ["acm:RequestCertificate", "acm:AddTagsToCertificate"],
])("%s, whose name does not say that it creates, needs %s", (action, tagging) => {
  const tagged = allow(action, "*", { StringEquals: { "aws:RequestTag/team": "a" } });
  expect(check(tagged)).toMatchObject([{ severity: "warning", help: expect.stringContaining(tagging) }]);
  expect(check(tagged, allow(tagging))).toEqual([]);
});
