import { describe, expect, test } from "vitest";
import { fix } from "../helpers/fix.js";
import { arn, documentOf, grant, inService, inTemplate, lacking, ref, resource, role, sub } from "../helpers/links.js";
import { project } from "../helpers/project.js";

const RoleArn = arn("Role");
const letIn = (service, more = {}) =>
  resource("SQS::QueuePolicy", {
    Queues: [ref("Dead")],
    PolicyDocument: documentOf(
      grant("sqs:SendMessage", arn("Dead"), { Principal: { Service: `${service}.amazonaws.com` }, ...more }),
    ),
  });

test.each([
  ["ec2:stopInstances", ':instance/*"'],
  ["rds:stopDBInstance", ':db:*"'],
  ["batch:submitJob", '"Resource": "*"'],
  ["cloudwatch:putMetricData", '"Resource": "*"'],
  ["ec2:createSnapshot", '"Resource": "*"'],
])("the help for %s names a type of resource only if it is sure", (call, shown) => {
  const It = resource("Scheduler::Schedule", { Target: { Arn: `arn:aws:scheduler:::aws-sdk:${call}`, RoleArn } });
  expect(inTemplate({ Role: role("scheduler"), It })[0].help).toContain(shown);
});

test("the help for a metric does not ask for a resource, since a metric is none", () => {
  const Target = { Arn: "arn:aws:scheduler:::aws-sdk:cloudwatch:putMetricData", RoleArn };
  const [{ help }] = inTemplate({ Role: role("scheduler"), It: resource("Scheduler::Schedule", { Target }) });
  expect(help).not.toContain("In place of");
});

describe("a state that runs an ECS task", () => {
  const Parameters = { Task: { Type: "String" }, TaskArn: { Type: "String" } };
  const repaired = (TaskDefinition) => {
    const Run = { Type: "Task", Resource: "arn:aws:states:::ecs:runTask", Parameters: { TaskDefinition } };
    const Resources = {
      Web: resource("ECS::TaskDefinition"),
      Role: role("states"),
      Flow: resource("StepFunctions::StateMachine", { RoleArn, Definition: { States: { Run } } }),
    };
    const { text } = fix(JSON.stringify({ Parameters, Resources }, null, 2), "t.json", { values: {} });
    const { Policies } = JSON.parse(text).Resources.Role.Properties;
    return {
      granted: JSON.stringify(Policies?.[0].PolicyDocument.Statement[0].Resource),
      help: inTemplate(Resources, { Parameters })[0].help,
    };
  };

  test.each([
    [ref("Web"), '{"Ref":"Web"}'],
    [ref("TaskArn"), '{"Ref":"TaskArn"}'],
    ["api", ':task-definition/api:*"'],
    ["api:3", ':task-definition/api:3"'],
  ])("is granted %j", (definition, expected) => {
    expect(repaired(definition).granted).toContain(expected);
  });

  test("is left to its author if a parameter may hold either a family or an ARN", () => {
    const { granted, help } = repaired(ref("Task"));
    expect(granted).toBeUndefined();
    expect(help).toMatch(/:task-definition\/\*.*In place of `\*`/);
  });
});

describe("a dead-letter queue", () => {
  const Dead = resource("SQS::Queue");

  test("is found in a subscription's JSON text", () => {
    const subscribed = (RedrivePolicy) => ({
      Dead,
      News: resource("SNS::Topic"),
      It: resource("SNS::Subscription", { TopicArn: ref("News"), Endpoint: "https://example.com", RedrivePolicy }),
    });
    const resources = subscribed(sub('{"deadLetterTargetArn": "${Dead.Arn}"}'));
    expect(lacking(inTemplate(resources))).toEqual(["warning sqs:SendMessage"]);
    expect(inTemplate({ ...resources, Policy: letIn("sns") })).toEqual([]);
    expect(inTemplate(subscribed("{not JSON"))).toEqual([]);
  });

  test("is found in the Serverless Framework's `eventBridge` event", () => {
    const findings = (more) =>
      inService({
        provider: { name: "aws" },
        functions: {
          run: {
            handler: "a.b",
            events: [{ eventBridge: { name: "nightly", schedule: "rate(1 day)", deadLetterQueueArn: arn("Dead") } }],
          },
        },
        resources: { Resources: { Dead, ...more } },
      });
    const from = (name) => ({
      Policy: letIn("events", { Condition: { ArnLike: { "aws:SourceArn": `arn:aws:events:*:*:rule/${name}` } } }),
    });
    expect(lacking(findings())).toEqual(["warning sqs:SendMessage"]);
    expect(findings()[0].help).toContain(":rule/nightly");
    expect(findings(from("nightly"))).toEqual([]);
    expect(findings(from("other"))).toHaveLength(1);
  });
});

describe("a function's version", () => {
  const versioned = {
    Run: resource("Lambda::Function"),
    Version: resource("Lambda::Version", { FunctionName: ref("Run") }),
  };

  test.each([
    [ref("Version"), 0],
    [sub("${Run.Arn}:*"), 0],
    [sub("${Run.Arn}:${Version.Version}"), 0],
    [arn("Run"), 1],
  ])("as a role's target, with a grant on %j, has %i findings", (granted, count) => {
    const It = resource("Scheduler::Schedule", { Target: { Arn: ref("Version"), RoleArn } });
    const Role = role("scheduler", [grant("lambda:InvokeFunction", granted)]);
    expect(inTemplate({ ...versioned, Role, It })).toHaveLength(count);
  });

  test("needs a permission of its own", () => {
    const It = resource("Events::Rule", { Targets: [{ Arn: ref("Version") }] });
    const permitted = (FunctionName) => {
      const properties = { FunctionName, Action: "lambda:InvokeFunction", Principal: "events.amazonaws.com" };
      return lacking(inTemplate({ ...versioned, It, Permission: resource("Lambda::Permission", properties) }));
    };
    expect(permitted(ref("Version"))).toEqual([]);
    expect(permitted(ref("Run"))).toEqual(["warning lambda:InvokeFunction"]);
  });
});

test("among many functions, each is judged by its own permission", () => {
  const entries = Array.from({ length: 200 }, (_, index) => {
    const [id, Principal] = [`Run${index}`, index === 77 ? "s3.amazonaws.com" : "sns.amazonaws.com"];
    const FunctionName = index % 2 === 0 ? ref(id) : `run-${index}`;
    return [
      [id, resource("Lambda::Function", { FunctionName: `run-${index}` })],
      [`${id}Topic`, resource("SNS::Topic", { Subscription: [{ Endpoint: arn(id) }] })],
      [`${id}Permission`, resource("Lambda::Permission", { FunctionName, Action: "lambda:InvokeFunction", Principal })],
    ];
  });
  const messages = inTemplate(Object.fromEntries(entries.flat())).map(({ message }) => message);
  expect(messages).toEqual([expect.stringContaining("`Run77`")]);
});

test("the help for a role outside a module does not use the module's variables", async () => {
  const { json } = project({
    "main.tf": `
      resource "aws_iam_role" "job" {}
      module "job" {
        source = "./function"
        name   = "nightly"
        role   = aws_iam_role.job.arn
      }`,
    "function/main.tf": `
      variable "name" {}
      variable "role" {}
      resource "aws_lambda_function" "it" {
        function_name = var.name
        role          = var.role
      }`,
  });
  const { findings } = await json("--rule missing-permission");
  expect(findings.map(({ help }) => help)).toEqual([expect.stringContaining("log-group:/aws/lambda/nightly:*")]);
});

test("the help for a target that a module is passed minds the module's other callers", async () => {
  const { json } = project({
    "main.tf": `
      resource "aws_lambda_function" "job" {}
      module "alarms" {
        source   = "./topic"
        endpoint = aws_lambda_function.job.arn
      }`,
    "topic/main.tf": `
      variable "endpoint" {}
      resource "aws_sns_topic" "it" {}
      resource "aws_sns_topic_subscription" "it" {
        topic_arn = aws_sns_topic.it.arn
        protocol  = "lambda"
        endpoint  = var.endpoint
      }`,
  });
  const { findings } = await json("--rule missing-permission");
  expect(findings.map(({ help }) => help)).toEqual([expect.stringContaining("That goes in `module.alarms`")]);
});
