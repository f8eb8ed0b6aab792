import { expect, test } from "vitest";
import { allow, checker, deny, ec2, equals, findingsIn, serious } from "../helpers/policies.js";

const check = checker("missing-resource-arn");
const gaps = (...statements) => serious(check(...statements)).flatMap(({ resourceTypes }) => resourceTypes);
const launch = (resources, condition) => allow("ec2:RunInstances", resources, condition);
const USUAL = ec2(
  "instance",
  "network-interface",
  "volume",
  "image",
  "subnet",
  "security-group",
  "capacity-reservation",
);
const TAGGED = equals("aws:RequestTag/team", "blue");

test.each([
  ["everything", [launch("*")], []],
  ["no snapshot", [launch(USUAL)], ["snapshot"]],
  ["types spread over statements", [launch(USUAL), launch("arn:aws:ec2:*::snapshot/*")], []],
  ["an account in the snapshot ARN", [launch([...USUAL, "arn:aws:ec2:*:111122223333:snapshot/*"])], ["snapshot"]],
  ["a placeholder there, which may be empty", [launch([...USUAL, "arn:aws:ec2:*:%{owner}:snapshot/*"])], []],
  ["a condition that it cannot meet", [launch(USUAL), launch(ec2("snapshot"), TAGGED)], ["snapshot"]],
  [
    "an optional type listed only under one",
    [launch([...USUAL, ...ec2("snapshot")]), launch(ec2("key-pair"), TAGGED)],
    ["key-pair"],
  ],
  ["a snapshot that is denied on purpose", [launch(USUAL), deny("ec2:*", "arn:aws:ec2:*::snapshot/*")], []],
  ["a value that may be the snapshot", [launch([...USUAL, "%{more}"])], []],
  ["* under a request tag", [allow("ec2:CreateVolume", "*", TAGGED)], ["snapshot"]],
])("%s", (_, statements, expected) => expect(gaps(...statements)).toEqual(expected));

test("writes the ARN in the policy's style, for the statement where it would work", () => {
  const styled = USUAL.map((arn) => arn.replace("aws:ec2:*", "%{partition}:ec2:eu-west-1"));
  const [finding] = serious(
    check({ Sid: "Create", ...launch(styled.slice(0, 3), TAGGED) }, { Sid: "Use", ...launch(styled.slice(3)) }),
  );
  expect(finding.help).toBe("Add `arn:%{partition}:ec2:eu-west-1::snapshot/*` to statement `Use`.");
});

test("does not offer a statement whose other actions would gain the ARN", () => {
  expect(serious(check(allow(["ec2:RunInstances", "ec2:DeleteSnapshot"], USUAL)))[0].help).toContain("a new statement");
});

test("calls outside both tables are info", () => {
  expect(check(allow("ec2:AssociateDhcpOptions", ec2("dhcp-options")))).toMatchObject([
    { severity: "info", resourceTypes: ["vpc"] },
  ]);
});

test("blames a Deny whose condition a type can never escape", () => {
  const [finding] = serious(
    check(launch("*"), {
      Sid: "Untagged",
      ...deny("ec2:RunInstances", "*", { Null: { "aws:RequestTag/team": true } }),
    }),
  );
  expect(finding.help).toContain("a `Deny`, statement `Untagged`");
});

const creating = (condition) =>
  ["ec2:CreateVolume", "ec2:CreateKeyPair", "ec2:CreateVpc"].map((action) => allow(action, "*", condition));
const ONLY_TAGGED = creating(equals("aws:RequestTag/eks:eks-cluster-name", "${aws:PrincipalTag/eks:eks-cluster-name}"));
const MANAGED = ["arn:aws:iam::111122223333:policy/storage"];

test.each([
  ["a supplement to managed policies", ONLY_TAGGED, [MANAGED], []],
  ["the same policy held alone", ONLY_TAGGED, [undefined], ["snapshot"]],
  ["the same policy, which one of two roles holds alone", ONLY_TAGGED, [MANAGED, undefined], ["snapshot"]],
  ["tagged creation that is not for EKS Auto Mode", creating(TAGGED), [MANAGED], ["snapshot"]],
  ["a policy that does more", [...ONLY_TAGGED, allow("ec2:DescribeVolumes")], [MANAGED], ["snapshot"]],
])("warnings for %s", (_, Statement, roles, types) => {
  const Resources = {
    ...Object.fromEntries(
      roles.map((ManagedPolicyArns, index) => [
        `Role${index}`,
        { Type: "AWS::IAM::Role", Properties: { ManagedPolicyArns } },
      ]),
    ),
    Custom: {
      Type: "AWS::IAM::ManagedPolicy",
      Properties: {
        Roles: roles.map((_role, index) => ({ Ref: `Role${index}` })),
        PolicyDocument: { Version: "2012-10-17", Statement },
      },
    },
  };
  const findings = findingsIn(JSON.stringify({ Resources }), "stack.json", { rules: ["missing-resource-arn"] });
  expect(findings[0].resourceTypes).toEqual(["snapshot"]);
  expect(serious(findings).flatMap(({ resourceTypes }) => resourceTypes)).toEqual(types);
});

test("the help for a published policy names the children of the database that it lists", () => {
  const arns = ["catalog", "database/sales", "table/sales/*"].map((each) => `arn:aws:glue:*:111122223333:${each}`);
  expect(checker("missing-resource-arn")(allow("glue:DeleteDatabase", arns))[0].help).toContain(
    "userDefinedFunction/sales/*",
  );
});
