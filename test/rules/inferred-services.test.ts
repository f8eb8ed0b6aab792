// The services and roles that the help names for PassRole and CreateGrant, and that `fix --infer` writes.
import { describe, expect, test } from "vitest";
import { findAction } from "../../src/reference/aws/actions.js";
import { GRANT_MAKING_CALLS, KEY_USING_CALLS } from "../../src/reference/calls/key-grants.js";
import { ROLE_TAKING_CALLS, SELDOM_ROLE_TAKING_CALLS } from "../../src/reference/roles/passing.js";
import { block, documentOf, encoded, json, resource } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { allow, checker, equals, findingsIn, KEY, policy, ROLE, severities } from "../helpers/policies.js";
import { inTemplate, role, template, trusting } from "../helpers/roles.js";

const PASS = "iam:PassRole";
const GRANT = "kms:CreateGrant";
const arnOf = (id) => ({ "Fn::GetAtt": [id, "Arn"] });
const managed = (...statements) => ({
  Type: "AWS::IAM::ManagedPolicy",
  Properties: { PolicyDocument: documentOf(...statements) },
});
const servicesIn = ([{ help }]) => [...help.matchAll(/"([\w.-]+?)(?:\.\*)?\.amazonaws\.com"/g)].map(([, name]) => name);
const inferred = (text, path = "t.json") => fix(text, path, { infers: true, values: {} });
const tfRole = (name, service) =>
  resource("aws_iam_role", name, `assume_role_policy = ${encoded(...trusting(service).Statement)}`);
const tfPolicy = (value) => resource("aws_iam_role_policy", "job", "role = aws_iam_role.job.id", `policy = ${value}`);

test("every call in the tables is an action", () => {
  const calls = [...ROLE_TAKING_CALLS, ...SELDOM_ROLE_TAKING_CALLS, ...GRANT_MAKING_CALLS, ...KEY_USING_CALLS];
  expect(calls.filter(({ action }) => !findAction(action))).toEqual([]);
});

describe("severity", () => {
  test("a published policy keeps its error on a role that trusts one service", () => {
    const findings = inTemplate("passrole-service", { Node: role("ec2"), Policy: managed(allow(PASS, arnOf("Node"))) });
    expect([severities(findings), servicesIn(findings)]).toEqual([["error"], ["ec2"]]);
  });

  test.each([
    ["passrole-service", "iam:Pass*", PASS],
    ["kms-create-grant", "kms:*", GRANT],
  ])("%s is info only for a wildcard of a holder that is broad on purpose", (rule, wildcard, name) => {
    const of = (service, action) => severities(inTemplate(rule, { Job: role(service, [allow(action)]) }))[0];
    expect([of("cloudformation", wildcard), of("cloudformation", name), of("lambda", wildcard)]).toEqual([
      "info",
      "error",
      "error",
    ]);
  });

  test("passrole-scope spares a deployer's wildcard, and not the action by name", () => {
    const running = allow(["iam:CreateRole", "iam:DeleteRole", "ec2:RunInstances"]);
    const of = (action) =>
      inTemplate("passrole-scope", {
        Job: role("codebuild", [running, allow(action, "*", equals("iam:PassedToService", "ec2.amazonaws.com"))]),
      });
    expect(severities([...of("iam:Pass*"), ...of(PASS)])).toEqual(["info", "warning"]);
  });

  test("kms:GrantIsForAWSResource alone is info only on a deployed policy's named key", () => {
    const on = (key) => allow(GRANT, key, { Bool: { "kms:GrantIsForAWSResource": "true" } });
    const holders = [role("ec2", [on(KEY)]), role("ec2", [on("arn:aws:kms:*:*:key/*")]), managed(on(KEY))];
    const findings = holders.flatMap((Job) => inTemplate("kms-create-grant", { Job }));
    expect(severities(findings)).toEqual(["info", "warning", "warning"]);
  });
});

describe("iam:PassedToService", () => {
  test.each([
    ["the statement's actions", [allow([PASS, "ecs:RunTask"])], ["ecs-tasks"]],
    [
      "all actions, for an only grant",
      [allow([PASS, "events:PutTargets"]), allow("ecs:Run*")],
      ["events", "ecs-tasks"],
    ],
    ["the nearest, for one of two", [allow([PASS, "glue:CreateJob"]), allow([PASS, "ecs:RunTask"])], ["glue"]],
    ["a usual call first", [allow(PASS), allow(["lambda:UpdateFunctionConfiguration", "logs:Put*"])], ["logs"]],
    ["a seldom call otherwise", [allow(PASS), allow("lambda:UpdateFunctionConfiguration")], ["lambda"]],
    ["no call", [allow([PASS, "ec2:DescribeVpcs"])], ["SERVICE"]],
    ["a denied call", [allow(PASS), { ...allow("ecs:RunTask"), Effect: "Deny" }], ["SERVICE"]],
    ["every action", [allow(PASS), { Effect: "Allow", NotAction: "iam:*", Resource: "*" }], ["SERVICE"]],
    ["many services", [allow([PASS, "ec2:*", "ecs:*", "eks:*", "glue:*", "rds:*", "states:*"])], ["SERVICE"]],
  ])("from %s", (_, statements, services) =>
    expect(servicesIn(checker("passrole-service")(...statements))).toEqual(services),
  );

  test.each([
    [["states.eu-west-1.amazonaws.com", "events"], "lambda:CreateFunction", ["states", "events"]],
    [["monitoring.rds.amazonaws.com"], "s3:GetObject", ["rds", "monitoring.rds"]],
    [["ec2"], "eks:CreateNodegroup", ["ec2", "eks"]],
  ])("from a trust policy for %s", (trusted, action, services) => {
    const Task = role("ec2", [], { AssumeRolePolicyDocument: trusting(...trusted) });
    const Job = role("lambda", [allow(PASS, arnOf("Task")), allow(action)]);
    expect(servicesIn(inTemplate("passrole-service", { Task, Job }))).toEqual(services);
  });

  const statements = [allow(PASS, ROLE), allow("scheduler:CreateSchedule")];
  const blocks = statements.map(({ Action, Resource }) =>
    block("statement", `actions = ["${Action}"]`, `resources = ["${Resource}"]`),
  );
  const yaml = statements.map(
    ({ Action, Resource }) => `  - Effect: Allow\n    Action: ${Action}\n    Resource: "${Resource}"\n`,
  );
  test.each([
    ["p.json", policy(...statements), '"Condition": { "StringEquals": { "iam:PassedToService": "scheduler.'],
    ["p.yaml", `Version: "2012-10-17"\nStatement:\n${yaml.join("")}`, 'Condition: { StringEquals: { "iam:Passed'],
    ["main.tf", tfPolicy(encoded(...statements)), 'Condition = { StringEquals = { "iam:PassedToService" = "sch'],
    ["main.tf", tfPolicy(`<<END\n${json(...statements)}\nEND`), '"Condition": { "StringEquals": {'],
    ["main.tf", block('data "aws_iam_policy_document" "p"', ...blocks), '`values = ["scheduler.amazonaws.com"]`'],
  ])("is spelt and written for %s, %#", (path, text, spelling) => {
    expect(findingsIn(text, path, { rules: ["passrole-service"] })[0].help).toContain(spelling);
    expect(fix(text, path, { values: {} }).text).toBe(text);
    const fixed = inferred(text, path).text;
    expect(fixed).toContain("scheduler.amazonaws.com");
    expect(findingsIn(fixed, path, { rules: ["passrole-service"] })).toEqual([]);
    expect(inferred(fixed, path).text).toBe(fixed);
  });

  test("joins an operator that the statement has", () => {
    const [{ help }] = checker("passrole-service")(allow(PASS, ROLE, equals("aws:PrincipalTag/team", "blue")));
    expect(help).toContain('`"iam:PassedToService": "SERVICE.amazonaws.com"` under `StringEquals`');
  });
});

describe("kms:ViaService", () => {
  const Key = { Type: "AWS::KMS::Key" };
  const Database = { Type: "AWS::RDS::DBInstance", Properties: { KmsKeyId: { Ref: "Key" } } };
  const via = (key) => allow("kms:Decrypt", key, equals("kms:ViaService", "ec2.eu-west-1.amazonaws.com"));

  test.each([
    ["what the key encrypts", [], { Database }, ["rds"]],
    ["a statement on the same key", [via(arnOf("Key"))], {}, ["ec2"]],
    ["a statement on another key", [via(KEY)], {}, ["SERVICE"]],
    ["the calls that make grants", [allow(["ec2:StartInstances", "s3:GetObject"])], {}, ["ec2"]],
    ["the calls that use keys", [allow("s3:GetObject")], {}, ["s3"]],
    ["a call that cannot be guarded", [allow(["eks:CreateCluster", "ec2:RunInstances"])], {}, ["SERVICE"]],
  ])("from %s", (_, others, more, services) => {
    const Job = role("lambda", [allow(GRANT, arnOf("Key")), ...others]);
    expect(servicesIn(inTemplate("kms-create-grant", { Key, Job, ...more }))).toEqual(services);
  });

  test("is written from a Terraform volume's key", () => {
    const text =
      tfRole("job", "lambda") +
      resource("aws_kms_key", "disk") +
      resource("aws_ebs_volume", "disk", "kms_key_id = aws_kms_key.disk.arn") +
      tfPolicy(encoded(allow(GRANT, "${aws_kms_key.disk.arn}")));
    expect(inferred(text, "main.tf").text).toContain("ec2.*.amazonaws.com");
  });
});

test.each([
  [[PASS, "lambda:CreateFunction"], ROLE, "lambda"],
  [[GRANT, "rds:CreateDBInstance"], KEY, "rds"],
])("a flag for another service is not written on %s", (actions, arn, service) => {
  const text = policy(allow(actions, [arn, `arn:aws:${service}:*:*:${service === "rds" ? "db" : "function"}:a`]));
  const { text: left, reasons } = fix(text);
  expect(left).toBe(text);
  expect(reasons.join()).toMatch(new RegExp(`points to \`${service}\`.*--infer`));
  const written = fix(text, "p.json", { infers: true }).text;
  expect([written.includes(`"${service}.`), written.includes('"ec2.')]).toEqual([true, false]);
});

describe("the roles to pass", () => {
  const passing = [
    allow(PASS, "*", equals("iam:PassedToService", "ecs-tasks.amazonaws.com")),
    allow("ecs:RunTask", { Ref: "Report" }),
  ];
  const task = (id) => ({ Type: "AWS::ECS::TaskDefinition", Properties: { TaskRoleArn: arnOf(id) } });
  const stack = {
    Job: role("events", passing),
    Report: task("Reader"),
    Other: task("Writer"),
    Writer: role("ecs-tasks"),
  };

  test("are those of the task that is run", () => {
    const Resources = { ...stack, Reader: role("ecs-tasks") };
    expect(inTemplate("passrole-scope", Resources)[0].help).toContain(
      '`"Resource": { "Fn::GetAtt": ["Reader", "Arn"] }`',
    );
    expect(findingsIn(inferred(template(Resources)).text, "t.json", { rules: ["passrole-scope"] })).toEqual([]);
  });

  test("are not written where that makes a cycle", () => {
    const text = template({ ...stack, Reader: role("ecs-tasks", [allow("iam:GetRole", arnOf("Job"))]) });
    expect(inferred(text).reasons.join()).toContain("dependency cycle");
  });

  test("are the Terraform roles that trust the service, and that nothing runs as", () => {
    const text =
      tfRole("job", "ec2") +
      tfRole("spare", "lambda") +
      tfRole("busy", "lambda") +
      resource("aws_lambda_function", "busy", "role = aws_iam_role.busy.arn") +
      tfPolicy(
        encoded(
          allow(PASS),
          allow(["lambda:CreateFunction", "lambda:InvokeFunction"], "arn:aws:lambda:*:*:function:a"),
        ),
      );
    const [{ help }] = findingsIn(text, "main.tf", { rules: ["passrole-scope"] });
    expect(help).toContain("`Resource = aws_iam_role.spare.arn`");
    expect(inferred(text, "main.tf").text).toMatch(/aws_iam_role\.spare\.arn.*lambda\.amazonaws\.com/s);
  });

  test("include a parameter that the holder's function is given", () => {
    const Properties = {
      Environment: { Variables: { ROLE: { Ref: "DeliveryRole" } } },
      Policies: [{ Statement: [allow([PASS, "logs:PutSubscriptionFilter"])] }],
    };
    const Parameters = { DeliveryRole: { Type: "String" } };
    const [{ help }] = inTemplate(
      "passrole-service",
      { Job: { Type: "AWS::Serverless::Function", Properties } },
      { Parameters },
    );
    expect(help).toContain('`"Resource": { "Ref": "DeliveryRole" }`');
  });
});

test("PassRole is info where only one service can be given the role", () => {
  const passing = (resource, Principal = { Service: "ec2.amazonaws.com" }) => {
    const AssumeRolePolicyDocument = documentOf({ Effect: "Allow", Action: "sts:AssumeRole", Principal });
    const Node = role("ec2", [], { AssumeRolePolicyDocument });
    return severities(inTemplate("passrole-service", { Node, Job: role("lambda", [allow(PASS, resource)]) }));
  };
  const also = (AWS) => passing(arnOf("Node"), { Service: "ec2.amazonaws.com", AWS });
  expect([also("111122223333"), also("*")]).toEqual([["info"], ["error"]]);
  expect(passing("arn:aws:iam::*:role/aws-service-role/ecs.amazonaws.com/*")).toEqual(["info"]);
});
