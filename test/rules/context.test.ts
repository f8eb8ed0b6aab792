// Findings whose severity depends on what else the template says.
import { describe, expect, test } from "vitest";
import { block, documentOf, encoded, lintFiles, resource } from "../helpers/deployments.js";
import { allow, checker, findingsIn, KEY, severities } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { brief, inTemplate, role, template, trusting } from "../helpers/roles.js";

describe("PassRole without its key", () => {
  const passing = (Resource, more = { Task: role("ecs-tasks", [], { RoleName: "task" }) }) =>
    inTemplate("passrole-service", { Job: role("lambda", [allow("iam:PassRole", Resource)]), ...more });
  const heldByJob = (policy) =>
    resource("aws_iam_role", "job", `assume_role_policy = ${encoded(...trusting("lambda").Statement)}`) +
    resource("aws_iam_role_policy", "job", "role = aws_iam_role.job.id", `policy = ${policy}`);
  const TASK = { "Fn::GetAtt": ["Task", "Arn"] };
  const named = (name) => ({ "Fn::Sub": `arn:aws:iam::\${AWS::AccountId}:role/${name}` });

  test.each([
    ["a reference", TASK, "info"],
    ["an ARN around a reference", named("${Task}"), "info"],
    ["its deployed name, under a path", named("jobs/task"), "info"],
    ["a name that only starts alike", named("task*"), "error"],
    ["a name that a reference is only part of", named("${Task}-2"), "error"],
    ["one more that is not in the input", [TASK, named("other")], "error"],
    ["every role", "*", "error"],
  ])("on %s", (_, Resource, severity) => expect(severities(passing(Resource))).toEqual([severity]));

  test("names the service", () => expect(passing(TASK)[0].help).toContain('"ecs-tasks.amazonaws.com"'));

  test.each([
    ["two services", trusting("ecs-tasks", "ec2")],
    [
      "an account too",
      documentOf(...trusting("ec2").Statement, { ...trusting().Statement[0], Principal: { AWS: "*" } }),
    ],
    ["a service that is not known", documentOf({ ...trusting().Statement[0], Principal: { Service: { Ref: "Who" } } })],
  ])("stays an error when the role trusts %s", (_, AssumeRolePolicyDocument) =>
    expect(severities(passing(TASK, { Task: role("ec2", [], { AssumeRolePolicyDocument }) }))).toEqual(["error"]),
  );

  test("knows the role that SAM makes from the function that it is for", () => {
    const Worker = { Type: "AWS::Serverless::Function", Properties: {} };
    expect(severities(passing({ "Fn::GetAtt": ["WorkerRole", "Arn"] }, { Worker }))).toEqual(["info"]);
    expect(severities(passing({ "Fn::GetAtt": ["Worker", "Arn"] }, { Worker }))).toEqual(["error"]);
  });

  test.each([
    ["coalesce(var.given, aws_iam_role.task[0].arn)", "error"],
    ["try(aws_iam_role.task[0].arn, var.given)", "error"],
    ['try(aws_iam_role.task[0].arn, "")', "info"],
    ["one(aws_iam_role.task[*].arn)", "info"],
    ["var.on ? aws_iam_role.task[0].arn : var.given", "error"],
  ])("on %s", (expression, severity) => {
    const text =
      resource(
        "aws_iam_role",
        "task",
        "count = var.on ? 1 : 0",
        `assume_role_policy = ${encoded(...trusting("ec2").Statement)}`,
      ) + heldByJob(encoded(allow("iam:PassRole", "ARN")).replace('"ARN"', expression));
    expect(severities(lintFiles({ "main.tf": text }).findings)).toEqual([severity]);
  });

  test("is one error, with its first branch's fingerprint, where only that branch is excused", () => {
    const either = { "Fn::If": ["Own", TASK, { Ref: "Given" }] };
    const [unexcused] = passing(either, {
      Task: role("ec2", [], { AssumeRolePolicyDocument: trusting("ec2", "ssm") }),
    });
    expect(passing(either)).toMatchObject([{ severity: "error", fingerprint: unexcused.fingerprint }]);
  });

  test("follows a Terraform reference into another file", () => {
    const { findings } = lintFiles({
      "role.tf": resource("aws_iam_role", "task", `assume_role_policy = ${encoded(...trusting("ec2").Statement)}`),
      "job.tf": heldByJob(encoded(allow("iam:PassRole", "${aws_iam_role.task.arn}"))),
    });
    expect(brief(findings)).toEqual(["info passrole-service iam:PassRole"]);
  });
});

test.each([
  [{ "aws:ViaAWSService": "true" }, "info"],
  [{ "aws:ViaAWSService": "true", "kms:GrantIsForAWSResource": "true" }, "info"],
  [{ "aws:ViaAWSService": "false" }, "error"],
])("CreateGrant under %o", (Bool, severity) =>
  expect(severities(checker("kms-create-grant")(allow("kms:CreateGrant", KEY, { Bool })))).toEqual([severity]),
);

describe("a missing Version", () => {
  const plain = { Statement: [allow("s3:GetObject", "arn:aws:s3:::b/*")] };
  const withVariable = { Statement: [allow("s3:GetObject", "arn:aws:s3:::b/${aws:username}")] };
  const inline = (PolicyDocument) => role("ec2", [], { Policies: [{ PolicyName: "p", PolicyDocument }] });
  const managed = { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: plain } };

  test.each([
    ["a managed policy", managed, "error"],
    ["an inline policy", inline(plain), "info"],
    ["an inline policy with a variable", inline(withVariable), "warning"],
    ["a trust policy", role("ec2", [], { AssumeRolePolicyDocument: { Statement: trusting("ec2").Statement } }), "info"],
  ])("in %s", (_, Thing, severity) => expect(severities(inTemplate("policy-grammar", { Thing }))).toEqual([severity]));

  test("in a bare document, goes by the resource that reads it, if any does", () => {
    const readBy = (type) => ({
      "p.json": plain,
      "main.tf": resource(type, "p", 'role = "r"', 'policy = file("${path.module}/p.json")'),
    });
    expect(severities(findingsIn(JSON.stringify(plain)))).toEqual(["warning"]);
    expect(severities(lintFiles(readBy("aws_iam_policy")).findings)).toEqual(["error"]);
    expect(severities(lintFiles(readBy("aws_iam_role_policy")).findings)).toEqual(["info"]);
  });

  test("stays excused by a baseline that has it as a warning", async () => {
    const { run, read, write } = project({ "t.json": template({ Thing: managed }) });
    await run("baseline");
    write({ "policy-lint.baseline.json": read("policy-lint.baseline.json").replace('"error"', '"warning"') });
    expect(read("policy-lint.baseline.json")).toContain('"warning"');
    expect((await run("")).status).toBe(0);
  });
});

describe.each(["Custom::Store", "AWS::CloudFormation::CustomResource"])("in a %s", (Type) => {
  const found = (PolicyDocument) => inTemplate(undefined, { Thing: { Type, Properties: { PolicyDocument } } });

  test("a placeholder for the handler is no fault", () => {
    expect(found(documentOf(allow("s3:GetObject", "{bucket}/logs/*")))).toEqual([]);
  });

  test("a fault of the text is info, and says why", () => {
    const findings = found(documentOf(allow("s3:GetObject", "bucket/*")));
    expect(brief(findings)).toEqual(["info invalid-arn s3:GetObject"]);
    expect(findings[0].message).toContain("handler");
  });

  test("text that is not yet JSON is named as not read", () => {
    const text = template({
      Thing: { Type, Properties: { Policy: '{"Version": "2012-10-17", "Statement": [@more]}' } },
    });
    expect(lintFiles({ "t.json": text })).toMatchObject({
      findings: [],
      files: [{ notRead: [{ reason: expect.stringContaining("custom resource") }] }],
    });
  });

  test("too much access is still an error", () =>
    expect(brief(found(documentOf(allow("iam:PassRole"))))).toEqual(["error passrole-service iam:PassRole"]));
});

describe("a value that means none", () => {
  const listing = (item) =>
    brief(
      lintFiles({
        "main.tf": resource(
          "aws_iam_policy",
          "p",
          `policy = ${encoded(allow("sqs:GetQueueUrl", ["ITEM"])).replace('"ITEM"', item)}`,
        ),
      }).findings,
    ).map((line) => line.split(" ").slice(0, 2).join(" "));

  test.each([
    ['var.on ? var.arn : ""', "info invalid-arn"],
    ["var.on ? var.arn : null", "info policy-grammar"],
    ['""', "error invalid-arn"],
    ['"__QUEUE_ARN__"', "info invalid-arn"],
    ['var.on ? var.arn : "queue"', "error invalid-arn"],
  ])("%s", (item, expected) => expect(listing(item)).toEqual([expected]));
});

test("a comma between arguments is a fault, unless the file is written for Terraform 0.11", () => {
  const pass = `policy = <<END\n${JSON.stringify(documentOf(allow("iam:PassRole")))}\nEND`;
  const found = (region) =>
    lintFiles({
      "main.tf": `provider "aws" { region = ${region}, alias = "a" }\n${resource("aws_iam_policy", "p", pass)}`,
    }).findings.map(({ rule }) => rule);
  expect(found('"${var.region}"')).toEqual(["passrole-service"]);
  expect(found("var.region")).toEqual(["policy-grammar"]);
});

describe("a document that one role holds and another document merges", () => {
  const found = (actions, ...own) =>
    brief(
      lintFiles({
        "main.tf": [
          block(
            'data "aws_iam_policy_document" "base"',
            "statement {",
            `actions = ${JSON.stringify(actions)}`,
            'resources = ["*"]',
            "}",
          ),
          resource("aws_iam_role", "job", `assume_role_policy = ${encoded(...trusting("codebuild").Statement)}`),
          resource(
            "aws_iam_role_policy",
            "job",
            "role = aws_iam_role.job.id",
            "policy = data.aws_iam_policy_document.base.json",
          ),
          ...own.map((statement) =>
            resource("aws_iam_role_policy", "own", "role = aws_iam_role.job.id", `policy = ${encoded(statement)}`),
          ),
          block(
            'data "aws_iam_policy_document" "more"',
            "source_policy_documents = [data.aws_iam_policy_document.base.json]",
          ),
          resource("aws_iam_policy", "more", "policy = data.aws_iam_policy_document.more.json"),
        ].join(""),
      }).findings,
    );

  test("is one finding, with no tag advised if it would stop either", () =>
    expect(found(["ec2:DeleteNetworkInterface"])).toEqual(["info tag-conditionable ec2:DeleteNetworkInterface"]));

  test("is not excused by the one being an administrator", () =>
    expect(found(["kms:*"], allow("iam:*"))).toContain("error kms-create-grant kms:CreateGrant"));
});
