import { expect, test } from "vitest";
import { CODE_RUNNERS, TAKEOVERS } from "../../src/reference/roles/code-runners.js";
import { findAction } from "../../src/reference/aws/actions.js";
import { documentOf, lintFiles } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { allow, checker, deny, ec2, equals, findingsIn, policy, ROLE, severities } from "../helpers/policies.js";
import { inTemplate, role } from "../helpers/roles.js";

const RULE = "passrole-scope";
const check = checker(RULE);
const to = (service) => equals("iam:PassedToService", `${service}.amazonaws.com`);
const pass = (service, resource = "*") => allow("iam:PassRole", resource, to(service));
const LAUNCH = allow("ec2:RunInstances");
const passIf = (more) => allow("iam:PassRole", "*", { ...to("ec2"), ...more });

test.each([
  ["any role, and a launch", [pass("ec2"), LAUNCH], ["warning"]],
  ["role/* in one account", [pass("ec2", "arn:aws:iam::111122223333:role/*"), LAUNCH], ["warning"]],
  ["all but one role", [{ ...pass("ec2"), Resource: undefined, NotResource: ROLE }, LAUNCH], ["warning"]],
  ["a launch that must be tagged", [pass("ec2"), allow("ec2:Run*", "*", equals("aws:RequestTag/a", "b"))], ["warning"]],
  [
    "China's name",
    [allow("iam:PassRole", "*", equals("iam:PassedToService", "ec2.amazonaws.com.cn")), LAUNCH],
    ["warning"],
  ],
  [
    "a pattern for the service",
    [allow("iam:PassRole", "*", { StringLike: { "iam:PassedToService": "ec2.*" } }), LAUNCH],
    ["warning"],
  ],
  ["no service, and a launch", [allow("iam:PassRole"), LAUNCH], ["warning"]],
  ["one region", [passIf({ StringLike: { "aws:RequestedRegion": "eu-*" } }), LAUNCH], ["warning"]],
  ["a Deny of one role", [pass("ec2"), LAUNCH, deny("iam:PassRole", ROLE)], ["warning"]],
  [
    "a function that it can make and invoke",
    [pass("lambda"), allow(["lambda:CreateFunction", "lambda:Invoke*"])],
    ["warning"],
  ],
  ["a function that it cannot start", [pass("lambda"), allow("lambda:CreateFunction")], ["info"]],
  ["no way to run code", [pass("ec2")], ["info"]],
  ["code in another service", [pass("rds"), LAUNCH], ["info"]],
  ["a launch that is denied", [pass("ec2"), LAUNCH, deny("ec2:*")], ["info"]],
  ["a launch with no instance", [pass("ec2"), allow("ec2:RunInstances", ec2("subnet", "volume"))], ["info"]],
  [
    "a launch that only a service makes",
    [pass("ec2"), allow("ec2:RunInstances", "*", equals("aws:CalledViaLast", "a"))],
    ["info"],
  ],
  [
    "a role that goes to another kind of resource",
    [passIf({ ArnLike: { "iam:AssociatedResourceArn": "arn:aws:rds:*:*:db:*" } }), LAUNCH],
    ["info"],
  ],
  ["no service and no code, which is passrole-service's", [allow("iam:PassRole")], []],
  ["a named role", [pass("ec2", ROLE), LAUNCH], []],
  ["a suffix", [pass("ec2", "arn:aws:iam::*:role/*-worker"), LAUNCH], []],
  ["a path", [pass("ec2", "arn:aws:iam::*:role/nodes/*"), LAUNCH], []],
  ["a role that is not known", [pass("ec2", "arn:aws:iam::*:role/${name}"), LAUNCH], []],
  ["tagged roles", [passIf({ StringLike: { "iam:ResourceTag/team": "a" } }), LAUNCH], []],
  [
    "a Deny of all but one role",
    [pass("ec2"), LAUNCH, { Effect: "Deny", Action: "iam:PassRole", NotResource: ROLE }],
    [],
  ],
])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

test("shows the calls, and where each is granted", () => {
  const [{ message }] = check(pass("glue"), allow("glue:CreateJob"), allow("glue:StartJobRun"));
  expect(message).toMatch(/`glue:CreateJob` on `\*` \(line 14\), then `glue:StartJobRun` on `\*` \(line 19\)/);
});

test("a holder's policies count together, and another holder's do not", () => {
  const more = (Ref) => ({
    Type: "AWS::IAM::ManagedPolicy",
    Properties: { Roles: [{ Ref }], PolicyDocument: documentOf(LAUNCH) },
  });
  const roles = { A: role("lambda", [pass("ec2")]), B: role("lambda") };
  expect(severities(inTemplate(RULE, { ...roles, More: more("A") }))).toEqual(["warning"]);
  expect(severities(inTemplate(RULE, { ...roles, More: more("B") }))).toEqual(["info"]);
});

test.each([
  ["CloudFormation's role", role("cloudformation", [pass("ec2"), LAUNCH])],
  ["an administrator", role("ec2", [pass("ec2"), allow("iam:*"), LAUNCH])],
  [
    "an unseen boundary",
    role("ec2", [pass("ec2"), LAUNCH], { PermissionsBoundary: "arn:aws:iam::111122223333:policy/b" }),
  ],
])("%s is info", (_, Ops) => expect(severities(inTemplate(RULE, { Ops }))).toEqual(["info"]));

test("the two branches of a conditional do not add up", () => {
  const top = { Parameters: { P: { Type: "String" } }, Conditions: { C: { "Fn::Equals": [{ Ref: "P" }, "x"] } } };
  const Ops = role("lambda", [{ "Fn::If": ["C", pass("ec2"), LAUNCH] }]);
  expect(severities(inTemplate(RULE, { Ops }, top))).toEqual(["info"]);
});

test("privilege-escalation reports the path only when this rule does not", () => {
  const rulesFor = (rules) => findingsIn(policy(pass("ec2"), LAUNCH), "p.json", { rules }).map(({ rule }) => rule);
  expect(rulesFor([RULE, "privilege-escalation"])).toEqual([RULE]);
  expect(rulesFor(["privilege-escalation"])).toEqual(["privilege-escalation"]);
});

test("fix still names the service", () =>
  expect(fix(policy(allow(["iam:PassRole", "iam:GetRole"]), LAUNCH)).text).toContain("iam:PassedToService"));

test("every step is an action of the reference", () => {
  const ids = [...CODE_RUNNERS.map(({ steps }) => steps), ...TAKEOVERS].flat(2);
  expect(ids.filter((id) => findAction(id)?.id !== id)).toEqual([]);
});

test("a policy that is named for full access gets info", () => {
  const document = documentOf(pass("ec2"), LAUNCH);
  const { findings } = lintFiles({ "ComputeFullAccess.json": document, "worker.json": document });
  expect(severities(findings.filter(({ rule }) => rule === RULE))).toEqual(["info", "warning"]);
});

test.each([
  [["Extra", "Plain"], "warning"],
  [["Plain", "Extra"], "warning"],
  [["Wider"], "warning"],
  [["Plain"], "info"],
])("a pass under `Extra` and a launch under %j is %s, by what the conditions mean", (names, severity) => {
  const under = (name, Ref) => ({ "Fn::If": [name, { Ref }, { Ref: "AWS::NoValue" }] });
  const managed = (statement) => ({
    Type: "AWS::IAM::ManagedPolicy",
    Properties: { PolicyDocument: documentOf(statement) },
  });
  const isMode = (value) => ({ "Fn::Equals": [{ Ref: "Mode" }, value] });
  const Conditions = {
    Extra: isMode("extra"),
    Plain: { "Fn::Not": [{ Condition: "Extra" }] },
    Wider: { "Fn::Or": [{ Condition: "Extra" }, isMode("all")] },
  };
  const ManagedPolicyArns = [under("Extra", "Pass"), ...names.map((name) => under(name, "Run"))];
  const resources = { Pass: managed(pass("ec2")), Run: managed(LAUNCH), App: role("ec2", [], { ManagedPolicyArns }) };
  expect(severities(inTemplate(RULE, resources, { Parameters: { Mode: { Type: "String" } }, Conditions }))).toEqual([
    severity,
  ]);
});
