import { expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { betweenCommits } from "../helpers/changes.js";

const changes = async (text, before, after) =>
  hasChange(await betweenCommits({ "main.tf": text }, { "main.tf": text.replace(before, after) }), "gained");

test.each(["local.stages[terraform.workspace]", "lookup(local.stages, terraform.workspace, local.stages.dev)"])(
  "of the settings that %s picks, only the member that a policy reads counts",
  async (picked) => {
    const text = `
locals {
  stages = {
    dev  = { queue = "dev-jobs", size = 1, note = "" }
    prod = { queue = "jobs", size = 20 }
  }
  stage = ${picked}
}
resource "aws_iam_policy" "send" {
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "arn:aws:sqs:*:*:\${local.stage.queue}" }] })
}`;
    expect(await changes(text, "size = 20", "size = 30")).toBe(false);
    expect(await changes(text, '"jobs"', '"payroll"')).toBe(true);
    expect(await changes(text, "prod =", "live =")).toBe(true);
  },
);

test("a workload's environment variables give no access through a module that is not read, and its secrets may", async () => {
  const text = `
module "service" {
  source = "acme/service/aws"
  environment_variables = { BUCKET = "reports" }
  container_definitions = {
    api = {
      environment = [{ name = "TTL", value = "thirty" }]
      secrets     = [{ name = "KEY", valueFrom = "arn:aws:ssm:eu-west-1:111122223333:parameter/api" }]
    }
  }
}`;
  expect(await changes(text, "reports", "exports")).toBe(false);
  expect(await changes(text, "thirty", "sixty")).toBe(false);
  expect(await changes(text, "parameter/api", "parameter/admin")).toBe(true);
});

const call = (name, source, body = "") => `module "${name}" {\n  source = "${source}"\n  ${body}\n}\n`;
const between = (old, now) => betweenCommits({ "main.tf": old }, { "main.tf": now });

test("a module that is not read gives no access by its network, its alarms or its retries", async () => {
  const worker = (more) => call("worker", "acme/lambda/aws", `policy_arn = var.policy\n  ${more}`);
  const now = [
    worker(
      "vpc_config = { security_group_ids = [module.https_access.id] }\n  retry = { role = var.role, MaxAttempts = 9 }",
    ),
    call("https_access", "terraform-aws-modules/security-group/aws", 'description = "Allow access"'),
    call("slow", "git::https://example.com/modules//cloudwatch_alarms?ref=v1", 'namespace = "AWS/SQS"'),
  ];
  expect((await between(worker("retry = { role = var.role, MaxAttempts = 3 }"), now.join(""))).uncertain).toEqual([]);
});

test("a call that read like another is edited, and not new", async () => {
  const rules = (arn) =>
    call("a", "acme/rule/aws", 'role_arn = "first"') + call("b", "acme/rule/aws", `role_arn = "${arn}"`);
  expect((await between(rules("first"), rules("second"))).uncertain).toMatchObject([
    { cause: expect.stringMatching(/^In `module\.b`, `role_arn` was `first`, and is now `second`/) },
  ]);
});

test("a missing local module is one uncertain change", async () => {
  const [gone, queue] = [call("zone", "../zone"), 'resource "aws_sqs_queue" "jobs" {}\n'];
  expect((await between(queue + gone, queue)).uncertain).toHaveLength(1);
});

const sam = (name, schedules) => ({
  "template.json": JSON.stringify({
    Transform: "AWS::Serverless-2016-10-31",
    Resources: {
      Sweep: {
        Type: "AWS::Serverless::Function",
        Properties: {
          FunctionName: name,
          AutoPublishAlias: "live",
          Events: Object.fromEntries(
            schedules.map((days) => [
              `Every${days}`,
              { Type: "Schedule", Properties: { Schedule: `rate(${days} days)` } },
            ]),
          ),
        },
      },
    },
  }),
});

test("a function's permissions follow its new name", async () => {
  expect(hasChange(await betweenCommits(sam("sweep", [2]), sam("clean", [2])), "any")).toBe(false);
});

test("schedules that replace another are a definite change", async () => {
  const { changes: found, uncertain } = await betweenCommits(sam("sweep", [2]), sam("sweep", [7, 30]));
  expect([found.map(({ change }) => change), uncertain]).toEqual([["changed"], []]);
});

test("a policy in a map that an unread module is given is compared once, by its statements", async () => {
  const document = (Action) =>
    `jsonencode({ Statement = [{ Effect = "Allow", Action = "${Action}", Resource = "*" }] })`;
  const giving = (policies) => call("worker", "acme/lambda/aws", `policies = { ${policies} }`);
  const [read, send] = [document("s3:GetObject"), document("sqs:SendMessage")];
  const edited = await between(giving(`app = ${read}`), giving(`app = ${send}`));
  expect([edited.changes.map(({ change }) => change), edited.uncertain]).toEqual([["gained", "lost"], []]);
  const swapped = await between(giving(`a = ${read}, b = ${send}`), giving(`a = ${send}, b = ${read}`));
  expect(hasChange(swapped, "gained")).toBe(true);
});
