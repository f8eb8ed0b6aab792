import { describe, expect, test } from "vitest";
import { documentOf } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { allow, checker, deny, ec2, equals, KEY, policy, severities } from "../helpers/policies.js";
import { inTemplate, role } from "../helpers/roles.js";

const RULE = "guard-bypass";
const check = checker(RULE);
const OURS = equals("aws:ResourceTag/team", "a");
const STOP = allow("ec2:StopInstances", "*", OURS);

describe("a tag that the holder can set", () => {
  const tag = (condition, resource = "*") => allow("ec2:CreateTags", resource, condition);
  const keys = (operator, ...names) => ({ [operator]: { "aws:TagKeys": names } });
  const READ = allow("secretsmanager:GetSecretValue", "*", OURS);

  test.each([
    ["with no condition", [tag(), STOP], ["warning"]],
    ["under the same request tag", [tag(equals("aws:RequestTag/team", "a")), STOP], ["warning"]],
    ["beside another request tag", [tag(equals("aws:RequestTag/app", "b")), STOP], ["warning"]],
    ["among the listed keys", [tag(keys("ForAllValues:StringEquals", "Team", "app")), STOP], ["warning"]],
    ["beside one listed key", [tag(keys("ForAnyValue:StringEquals", "app")), STOP], ["warning"]],
    ["on what has no such tag", [tag({ StringEqualsIfExists: OURS.StringEquals }), STOP], ["warning"]],
    ["through a wildcard", [allow("ec2:Create*"), STOP], ["warning"]],
    ["where a wildcard is guarded", [tag(), allow("ec2:*", "*", OURS)], ["warning"]],
    [
      "where a Deny asks for it",
      [tag(), allow("ec2:StopInstances"), deny("ec2:StopInstances", "*", { StringNotEquals: OURS.StringEquals })],
      ["warning"],
    ],
    [
      "where SSM tests it",
      [tag(), allow("ssm:SendCommand", ec2("instance"), equals("ssm:resourceTag/team", "a"))],
      ["warning"],
    ],
    ["on a secret", [allow("secretsmanager:TagResource"), READ], ["warning"]],
    [
      "on a secret that it must tag to create",
      [allow(["secretsmanager:TagResource", "secretsmanager:CreateSecret"]), READ],
      ["info"],
    ],
    ["only on creation", [tag(equals("ec2:CreateAction", "RunInstances")), STOP], []],
    ["on any creation", [tag({ Null: { "ec2:CreateAction": "false" } }), STOP], []],
    ["only on its own", [tag(OURS), STOP], []],
    ["only with another value", [tag(equals("aws:RequestTag/team", "b")), STOP], []],
    ["only other keys", [tag(keys("ForAllValues:StringEquals", "app")), STOP], []],
    ["any key but that", [tag(keys("ForAllValues:StringNotEquals", "team")), STOP], []],
    [
      "with a Deny of that key",
      [tag(), STOP, deny("ec2:CreateTags", "*", keys("ForAnyValue:StringEquals", "team"))],
      [],
    ],
    ["on another type", [tag(undefined, ec2("volume")), STOP], []],
    ["on one named instance", [tag(undefined, "arn:aws:ec2:*:*:instance/i-1"), STOP], []],
    [
      "through SSM, which cannot tag an instance",
      [allow("ssm:AddTagsToResource"), allow("ssm:SendCommand", ec2("instance"), OURS)],
      [],
    ],
    ["only removing tags", [allow("ec2:DeleteTags"), STOP], []],
    [
      "a tag that only AWS sets",
      [tag(), allow("ec2:StopInstances", "*", equals("aws:ResourceTag/aws:cloudformation:stack-name", "a"))],
      [],
    ],
  ])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

  test("names the holder's calls that create", () => {
    const [{ help }] = check(tag(), STOP, allow(["ec2:RunInstances", "ec2:CreateVolume", "ec2:DescribeVpcs"]));
    expect(help).toContain('{ "ec2:CreateAction": ["RunInstances", "CreateVolume"] }');
  });

  test("is one finding, on the tagging, which names each guarded statement", () => {
    const findings = check(tag(), { ...STOP, Sid: "Stop" }, allow("ec2:DeleteVolume", "*", OURS));
    expect(findings).toMatchObject([{ line: 6, help: expect.stringContaining("`ec2:CreateAction`") }]);
    expect(findings[0].message).toContain("`Stop` (line 9) and the statement at line 20");
  });
});

describe("the same grant with no guard", () => {
  const MFA = { Bool: { "aws:MultiFactorAuthPresent": "true" } };
  const REGION = { StringLike: { "aws:RequestedRegion": "eu-*" } };
  const OPEN = allow("ec2:StopInstances");
  const VIA = equals("kms:ViaService", "s3.eu-west-1.amazonaws.com");

  test.each([
    ["by name", [OPEN, STOP], ["warning"]],
    ["through a wildcard", [STOP, allow("ec2:Stop*")], ["warning"]],
    ["through NotAction", [STOP, { Effect: "Allow", NotAction: ["iam:*", "*:*Tag*"], Resource: "*" }], ["warning"]],
    ["on more resources", [allow("s3:DeleteObject"), allow("s3:DeleteObject", "arn:aws:s3:::a/*", MFA)], ["warning"]],
    [
      "under a condition that both have",
      [allow("ec2:StopInstances", "*", REGION), allow("ec2:StopInstances", "*", { ...OURS, ...REGION })],
      ["warning"],
    ],
    ["with no service's name", [allow("kms:Decrypt", KEY), allow("kms:Decrypt", KEY, VIA)], ["warning"]],
    ["beside an addition for one service", [allow("kms:Decrypt"), allow("kms:Decrypt", KEY, VIA)], ["info"]],
    [
      "on one of two types",
      [allow("ec2:AttachVolume", ec2("volume")), allow("ec2:AttachVolume", ec2("volume", "instance"), OURS)],
      ["info"],
    ],
    ["for a call that describes", [allow("eks:DescribeCluster"), allow("eks:DescribeCluster", "*", OURS)], ["info"]],
    ["on fewer resources", [allow("ec2:StopInstances", "arn:aws:ec2:*:*:instance/i-1"), STOP], []],
    [
      "on what a launch refers to",
      [allow("ec2:RunInstances", ec2("subnet")), allow("ec2:RunInstances", "*", OURS)],
      [],
    ],
    ["for a few of a wildcard's actions", [OPEN, allow("ec2:Stop*", "*", OURS)], []],
    ["under another guard", [allow("ec2:StopInstances", "*", MFA), STOP], []],
    [
      "in other regions",
      [
        allow("ec2:StopInstances", "*", { StringLike: { "aws:RequestedRegion": "us-*" } }),
        allow("ec2:StopInstances", "*", { ...OURS, ...REGION }),
      ],
      [],
    ],
    ["where the guard can never hold", [allow("ec2:DescribeInstances"), allow("ec2:DescribeInstances", "*", OURS)], []],
    [
      "where a Deny imposes the guard",
      [OPEN, STOP, deny("ec2:StopInstances", "*", { StringNotEquals: OURS.StringEquals })],
      [],
    ],
    ["for another action", [allow("ec2:StartInstances"), STOP], []],
  ])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

  test("is one finding, on the open statement", () => {
    const both = ["ec2:StopInstances", "ec2:StartInstances"];
    const findings = check(allow(both), { ...allow(both, "*", OURS), Sid: "Ours" });
    expect(findings).toMatchObject([{ line: 7, actions: both, message: expect.stringContaining("`Ours` (line 12)") }]);
  });

  test("in another policy is a warning unless others share that", () => {
    const shared = (...names) => ({
      Type: "AWS::IAM::ManagedPolicy",
      Properties: { Roles: names.map((Ref) => ({ Ref })), PolicyDocument: documentOf(OPEN) },
    });
    const roles = { A: role("ec2", [STOP]), B: role("ec2") };
    const of = (...names) => severities(inTemplate(RULE, { ...roles, Open: shared(...names) }));
    expect([of("A"), of("A", "B"), of("B")]).toEqual([["warning"], ["info"], []]);
  });

  test("in the other branch of a conditional is none", () => {
    const top = { Parameters: { P: { Type: "String" } }, Conditions: { C: { "Fn::Equals": [{ Ref: "P" }, "x"] } } };
    expect(inTemplate(RULE, { A: role("ec2", [{ "Fn::If": ["C", OPEN, STOP] }]) }, top)).toEqual([]);
  });
});

test("fix adds no guard whose tag the holder could set", () => {
  const tagging = allow("ec2:CreateTags", "*", equals("aws:RequestTag/team", "blue"));
  const text = policy(tagging, allow("ec2:StopInstances"));
  expect(fix(text)).toMatchObject({ text, reasons: [expect.stringContaining("`guard-bypass`")] });
});

test("the advice keeps what only the open statement grants", () => {
  const [finding] = check(allow("ec2:StopInstances"), allow("ec2:StopInstances", ec2("instance/i-1*"), OURS));
  expect(finding.help).toContain("only on the resources that need no guard");
});

test("a statement that only lists the tags to send is an addition to a wider one", () => {
  const listed = allow("ec2:DeleteTags", ec2("instance/i-1*"), {
    "ForAnyValue:StringEquals": { "aws:TagKeys": "team" },
  });
  expect(severities(check(allow("ec2:DeleteTags", ec2("instance/*")), listed))).toEqual(["info"]);
});

test("a copy of a controller's policy is excused, and the controller's own document is not", () => {
  const action = "ec2:AuthorizeSecurityGroupIngress";
  const statements = (key) => [allow(action), allow(action, "*", equals(`aws:ResourceTag/${key}`, "a"))];
  const held = (key) => severities(inTemplate(RULE, { Job: role("ec2", statements(key)) }));
  const own = severities(check(...statements("elbv2.k8s.aws/cluster")));
  expect([held("elbv2.k8s.aws/cluster"), held("team"), own]).toEqual([["info"], ["warning"], ["warning"]]);
});
