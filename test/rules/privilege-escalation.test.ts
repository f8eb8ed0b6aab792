import { describe, expect, test } from "vitest";
import { documentOf } from "../helpers/deployments.js";
import { allow, checker, deny, equals, findingsIn, KEY, policy, serious, severities } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { brief, inTemplate, role } from "../helpers/roles.js";

const RULE = "privilege-escalation";
const check = checker(RULE);
const allBut = (NotAction) => ({ Effect: "Allow", NotAction, Resource: "*" });
const MFA = { Bool: { "aws:MultiFactorAuthPresent": "true" } };

test.each([
  ["every action", [allow("*")], ["error"]],
  ["all of IAM", [allow(["s3:GetObject", "IAM:*"])], ["error"]],
  ["both, which is still one administrator", [allow("iam:*"), allow("*")], ["error"]],
  ["a NotAction that leaves IAM in", [allBut("organizations:*")], ["error"]],
  ["a NotAction that leaves it out", [allBut("iam:*")], []],
  ["a condition on how the caller signed in", [allow("*", "*", MFA)], ["error"]],
  ["a condition on the resource", [allow("*", "*", equals("aws:ResourceTag/team", "a"))], []],
  [
    "a tag test that untagged roles pass",
    [allow("iam:*", "*", { StringEqualsIfExists: { "aws:ResourceTag/team": "a" } })],
    ["error"],
  ],
  [
    "a test that direct calls pass",
    [allow("*", "*", { StringEqualsIfExists: { "aws:CalledViaFirst": "a" } })],
    ["error"],
  ],
  ["one region, where IAM may not be", [allow("iam:*", "*", equals("aws:RequestedRegion", "eu-west-1"))], []],
  ["some roles, which is a path and no administrator", [allow("iam:*", "arn:aws:iam::*:role/app-*")], ["warning"]],
  ["reading IAM", [allow(["iam:Get*", "iam:List*"])], []],
  ["another whole service", [allow("ec2:*")], []],
  ["a Deny of IAM", [allow("*"), deny("iam:*")], []],
  ["a Deny of something else", [allow("*"), deny("organizations:*")], ["error"]],
  ["a Deny that guards one role", [allow("*"), deny("iam:*", "arn:aws:iam::*:role/audit")], ["error"]],
  [
    "a Deny that asks for a boundary",
    [allow("*"), deny("iam:*", "*", { StringNotEquals: { "iam:PermissionsBoundary": "arn:aws:iam::1:policy/b" } })],
    [],
  ],
])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

test("says who, and under what condition", () => {
  const [{ message }] = inTemplate(RULE, { Ops: role("ec2", [allow("*", "*", MFA)]) });
  expect(message).toMatch(/makes `Ops` an administrator.*`aws:MultiFactorAuthPresent`/);
});

describe("a permissions boundary", () => {
  const bounded = (PermissionsBoundary, more = {}, top = {}) =>
    severities(inTemplate(RULE, { Ops: role("ec2", [allow("*")], { PermissionsBoundary }), ...more }, top));
  const limit = (...statements) => ({
    Limit: { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: documentOf(...statements) } },
  });

  test("that confines IAM leaves no administrator", () =>
    expect(bounded({ Ref: "Limit" }, limit(allow("s3:*")))).toEqual([]));
  test("that lets it through does", () => expect(bounded({ Ref: "Limit" }, limit(allow("*")))).toEqual(["error"]));
  test("that is not in the input leaves it unknown", () =>
    expect(bounded("arn:aws:iam::111122223333:policy/limit")).toEqual(["info"]));
  test("that is off by default is mentioned", () => {
    const top = { Parameters: { Limit: { Type: "String", Default: "" } } };
    expect(
      inTemplate(RULE, { Ops: role("ec2", [allow("*")], { PermissionsBoundary: { Ref: "Limit" } }) }, top),
    ).toMatchObject([{ severity: "error", message: expect.stringContaining("deployed without one") }]);
  });
  test("that is an option excuses nothing", () => {
    const top = {
      Parameters: { Limit: { Type: "String" } },
      Conditions: { Has: { "Fn::Equals": [{ Ref: "Limit" }, "x"] } },
    };
    expect(bounded({ "Fn::If": ["Has", { Ref: "Limit" }, { Ref: "AWS::NoValue" }] }, {}, top)).toEqual(["error"]);
  });
});

describe("an administrator's other findings", () => {
  const text = policy(allow("iam:*"), allow(["kms:*", "ec2:Delete*", "ec2:TerminateInstances"]));
  const ALL = ["passrole-service", "kms-create-grant", "tag-conditionable"];

  test("are info where only a wildcard reaches them, and say why", () => {
    const findings = findingsIn(text);
    expect(brief(serious(findings))).toEqual([
      `error ${RULE} iam:*`,
      "warning tag-conditionable ec2:TerminateInstances",
    ]);
    expect(findings.find(({ rule }) => rule === "kms-create-grant").message).toContain("administrator");
  });

  test("keep their severity where the action is named", () => {
    const findings = findingsIn(policy(allow(["*", "iam:PassRole"]), allow("kms:CreateGrant", KEY)));
    expect(serious(findings).map(({ rule }) => rule)).toEqual([RULE, "passrole-service", "kms-create-grant"]);
  });

  test("come back when the rule is off or not selected", async () => {
    const off = project({ "p.json": text, "policy-lint.json": { rules: { [RULE]: "off" } } });
    for (const findings of [findingsIn(text, "p.json", { rules: ALL }), (await off.json("")).findings])
      expect(new Set(serious(findings).map(({ rule }) => rule))).toEqual(new Set(ALL));
  });

  test("stay in the baseline that recorded them", async () => {
    const { run, json } = project({ "p.json": text });
    await run(["baseline", ...ALL.flatMap((rule) => ["--rule", rule])]);
    expect(brief((await json("")).findings).filter((line) => !line.startsWith("info"))).toEqual([
      `error ${RULE} iam:*`,
    ]);
  });

  const keys = (Roles, more = {}) => ({
    Type: "AWS::IAM::ManagedPolicy",
    Properties: { Roles, PolicyDocument: documentOf(allow("kms:*")) },
    ...more,
  });
  const grantIn = (...parts) =>
    severities(inTemplate(undefined, ...parts).filter(({ rule }) => rule === "kms-create-grant"));

  test("stand where another holder shares the policy", () => {
    const roles = { Ops: role("ec2", [allow("iam:*")]), App: role("ec2") };
    expect(grantIn({ ...roles, Keys: keys([{ Ref: "Ops" }]) })).toEqual(["info"]);
    expect(grantIn({ ...roles, Keys: keys([{ Ref: "Ops" }, { Ref: "App" }]) })).toEqual(["error"]);
  });

  test("stand where it is an administrator only in some deployments", () => {
    const Admin = {
      Type: "AWS::IAM::ManagedPolicy",
      Condition: "IsDev",
      Properties: { Roles: [{ Ref: "Ops" }], PolicyDocument: documentOf(allow("iam:*")) },
    };
    const top = {
      Parameters: { Env: { Type: "String" } },
      Conditions: { IsDev: { "Fn::Equals": [{ Ref: "Env" }, "dev"] } },
    };
    expect(grantIn({ Ops: role("ec2"), Admin, Keys: keys([{ Ref: "Ops" }]) }, top)).toEqual(["error"]);
    expect(grantIn({ Ops: role("ec2"), Admin, Keys: keys([{ Ref: "Ops" }], { Condition: "IsDev" }) }, top)).toEqual([
      "info",
    ]);
  });
});

test.each([
  ["StringNotEquals", "eu-west-1", 1],
  ["StringNotLike", "ap-*", 1],
  ["StringEquals", "us-east-1", 1],
  ["StringNotEquals", "us-east-1", 0],
  ["StringNotLike", "us-*", 0],
  ["StringEquals", "us-*", 0],
])("%s on the region %s leaves %i ways up, since IAM's calls go to us-east-1", (operator, region, count) => {
  const condition = { [operator]: { "aws:RequestedRegion": region } };
  expect(serious(check(allow("iam:AttachRolePolicy", "*", condition)))).toHaveLength(count);
});
