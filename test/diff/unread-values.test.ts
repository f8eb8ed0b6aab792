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
