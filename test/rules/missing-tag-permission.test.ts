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
  ["no tags required", [allow("ec2:CreateKeyPair")], []],
  ["a service that does not check", [create("cloudformation:CreateStack")], []],
])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));
