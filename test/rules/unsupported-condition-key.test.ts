import { expect, test } from "vitest";
import { allow, checker, deny, equals, severities } from "../helpers/policies.js";

const check = checker("unsupported-condition-key");

test.each([
  ["ec2:DeleteVolume", "aws:RequestTag/a", ["warning"]],
  ["secretsmanager:GetSecretValue", "aws:RequestTag/a", ["warning"]],
  ["iam:GetRole", "iam:PassedToService", ["warning"]],
  ["ec2:DescribeVpcs", "aws:ResourceTag/a", ["warning"]],
  ["s3:GetObject", "aws:SourceVPCID", ["warning"]],
  ["states:StartExecution", "states:HTTPMethod", ["warning"]],
  ["sqs:SendMessage", "datazone:domainId", ["warning"]],
  ["ec2:StopInstances", "aws:ARNs", ["warning"]],
  ["s3:GetObject", "retired:Token", ["warning"]],
  ["ec2:StopInstances", "aws:ARN", ["info"]],
  ["iot:Connect", "iot:Connection.Thing.IsAttached", ["info"]],
  ["retired:GetThing", "retired:Token", ["info"]],
  ["states:InvokeHTTPEndpoint", "states:HTTPMethod", []],
  ["datazone:GetProject", "datazone:domainId", []],
  ["ec2-instance-connect:OpenTunnel", "ec2-instance-connect:remotePort", []],
  ["*", "ec2:osuser", []],
  ["sqs:SendMessage", "aws:ViaCustomerDomain", []],
  ["ec2:*", "aws:RequestTag/a", []],
  ["ecs:CreateCluster", "aws:RequestTag/a", []],
  ["cloudwatch:TagResource", "aws:RequestTag/a", []],
  ["kms:Decrypt", "AWS:resourcetag/A", []],
  ["kms:Decrypt", "kms:EncryptionContext:aws:ebs:id", []],
  ["s3:GetObject", "s3:ExistingObjectTag/a", []],
  ["s3:GetObject", "aws:PrincipalTag/a", []],
  ["s3:GetObject", "token.actions.githubusercontent.com:sub", []],
  ["s3:GetObject", "%{issuer}:sub", []],
])("%s with %s", (action, key, expected) =>
  expect(severities(check(allow(action, "*", equals(key, "x"))))).toEqual(expected),
);

test("offers the key that works", () => {
  expect(check(allow("ec2:DeleteVolume", "*", equals("aws:RequestTag/a", "x")))[0].help).toContain("aws:ResourceTag/a");
  expect(check(allow("ec2:DeleteVolume", "*", equals("aws:ResourceTags/a", "x")))[0].help).toBe(
    "Write `aws:ResourceTag/a`.",
  );
});

test("says whether a Deny never applies or always does", () => {
  const unless = (keys) => deny("ec2:DeleteVolume", "*", { StringNotEquals: keys });
  expect(check(deny("ec2:DeleteVolume", "*", equals("aws:RequestTag/a", "x")))[0].message).toContain("never applies");
  expect(check(unless({ "aws:RequestTag/a": "x" }))[0].message).toContain("always applies");
  expect(check(unless({ "aws:RequestTag/a": "x", "aws:ResourceTag/a": "x" }))).toEqual([]);
});
