import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { wordingOf } from "../../src/lint/findings.js";
import { fix } from "../helpers/fix.js";

const OPTIONS = { infers: true, values: {} };

function helpOf(text: string, path = "t.yaml"): string {
  const { left } = fix(text, path, { values: {} }).result;
  const findings = left.map(({ finding }) => finding).filter(({ rule }) => rule === "tag-conditionable");
  return findings.map((finding) => wordingOf(finding).help).join("\n");
}

/** The repaired text with its white space collapsed. A second run must change nothing. */
function repaired(text: string, path = "t.yaml"): string {
  const result = fix(text, path, OPTIONS).text;
  expect(fix(result, path, OPTIONS).text).toBe(result);
  return result.replace(/\s+/g, " ");
}

function expectLeft(text: string, path = "t.yaml"): void {
  expect(fix(text, path, OPTIONS).text).toBe(text);
}

function stack(actions: string, variables: string, resources: string, { head = "", more = "" } = {}): string {
  return `${head}
Resources:
  ${resources.replaceAll("\n", "\n  ")}
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole]
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [${actions}]
                Resource: "*"
              ${more}
  Web:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt Role.Arn
      Environment:
        Variables: { ${variables} }
`;
}

const QUEUES = "Orders: { Type: AWS::SQS::Queue }\nOther: { Type: AWS::SQS::Queue }";
const SEND = stack("sqs:SendMessage", "Q: !Ref Orders", QUEUES);

describe("in CloudFormation", () => {
  it("names the queue that the function is given, and no tag", () => {
    expect(helpOf(SEND)).toBe("Write `Resource: !GetAtt Orders.Arn` for `sqs:SendMessage`. `Web` uses `Orders`.");
    expect(repaired(SEND)).toContain("Action: [sqs:SendMessage] Resource: !GetAtt Orders.Arn Web:");
  });

  it("keeps to the long form, and to JSON", () => {
    const long = SEND.replace("!Ref Orders", "{ Ref: Orders }").replace(
      "!GetAtt Role.Arn",
      "{ Fn::GetAtt: [Role, Arn] }",
    );
    expect(repaired(long)).toContain('Resource: { "Fn::GetAtt": ["Orders", "Arn"] }');
    expect(repaired(JSON.stringify(parse(long), null, 2), "t.json")).toContain(
      '"Resource": { "Fn::GetAtt": ["Orders", "Arn"] }',
    );
  });

  it("moves the reads along, and leaves what takes only * or has no candidate", () => {
    const text = stack("sqs:SendMessage, sqs:GetQueueUrl, xray:PutTraceSegments, kms:Sign", "Q: !Ref Orders", QUEUES);
    expect(repaired(text)).toContain(
      'Action: [xray:PutTraceSegments, kms:Sign] Resource: "*" - Sid: "NamedSqsResources" Effect: Allow Action: [sqs:SendMessage, sqs:GetQueueUrl] Resource: !GetAtt Orders.Arn',
    );
  });

  it.each([
    ["s3:GetObject", "AWS::S3::Bucket", 'Resource: !Sub "${It.Arn}/*"'],
    ["sns:Publish", "AWS::SNS::Topic", "Resource: !Ref It"],
    ["secretsmanager:GetSecretValue", "AWS::SecretsManager::Secret", "Resource: !Ref It"],
    ["dynamodb:PutItem, dynamodb:Query", "AWS::DynamoDB::Table", "Resource: !GetAtt It.Arn"],
    [
      "dynamodb:PutItem, dynamodb:Query",
      "AWS::DynamoDB::Table, Properties: { GlobalSecondaryIndexes: [{ IndexName: a }] }",
      '- !Sub "${It.Arn}/index/*"',
    ],
    ["lambda:InvokeFunction", "AWS::Lambda::Function", '- !GetAtt It.Arn - !Sub "${It.Arn}:*"'],
    ["states:StopExecution", "AWS::StepFunctions::StateMachine", ':execution:${It.Name}:*"'],
    ["glue:StartJobRun", "AWS::Glue::Job", ':glue:${AWS::Region}:${AWS::AccountId}:job/${It}"'],
    ["ecs:UpdateService", "AWS::ECS::Service", "Resource: !Ref It"],
  ])("names what %s needs of an %s", (actions, type, expected) => {
    expect(repaired(stack(actions, "IT: !Ref It", `It: { Type: ${type} }`))).toContain(expected);
  });

  it("follows a queue on to its key", () => {
    const resources = `Orders: { Type: AWS::SQS::Queue, Properties: { KmsMasterKeyId: !Ref Key } }
Key: { Type: AWS::KMS::Key }
Spare: { Type: AWS::KMS::Key }`;
    expect(repaired(stack("kms:Decrypt", "Q: !Ref Orders", resources))).toContain("Resource: !GetAtt Key.Arn Web:");
  });

  it("takes a parameter that plainly is the ARN or the name, unless it may be empty", () => {
    const withParameter = (name: string, rest = ""): string =>
      stack("sqs:SendMessage", `Q: !Ref ${name}`, QUEUES, { head: `Parameters: { ${name}: { Type: String${rest} } }` });
    expect(repaired(withParameter("QueueArn"))).toContain("Resource: !Ref QueueArn");
    expect(repaired(withParameter("QueueName"))).toContain(':${AWS::AccountId}:${QueueName}"');
    expectLeft(withParameter("QueueArn", ', Default: ""'));
    expectLeft(withParameter("QueueUrl"));
  });

  it("takes what the holder's other statements name", () => {
    const more = "- { Effect: Allow, Action: sqs:GetQueueUrl, Resource: !GetAtt Other.Arn }";
    expect(repaired(stack("sqs:SendMessage", "A: b", QUEUES, { more }))).toContain(
      "[sqs:SendMessage] Resource: !GetAtt Other.Arn",
    );
  });

  it("spells out the actions of a whole service that take only *", () => {
    const text = repaired(stack("kinesis:PutRecord*, sqs:Send*", "Q: !Ref Orders", QUEUES));
    expect(text).toContain("Action: [sqs:Send*] Resource: !GetAtt Orders.Arn");
    expect(repaired(stack("sqs:*", "Q: !Ref Orders", QUEUES))).toMatch(
      /sqs:ListQueues"?\] Resource: "\*" .* Action: \[sqs:\*\] Resource: !GetAtt Orders.Arn/,
    );
  });

  it("only suggests where the targets may be picked at run time", () => {
    const listing = stack("sqs:PurgeQueue, sqs:ListQueues", "Q: !Ref Orders", QUEUES);
    expect(helpOf(listing)).toContain("check first: `sqs:ListQueues` suggests");
    expectLeft(listing);
    const unlinked = stack("sqs:SendMessage", "A: b", QUEUES);
    expect(helpOf(unlinked)).toContain("nothing shows which the holder uses");
    expectLeft(unlinked);
  });

  it("does not cut a function off from a bucket that invokes it", () => {
    const resources = `Out: { Type: AWS::S3::Bucket }
Invoke:
  Type: AWS::Lambda::Permission
  Properties: { FunctionName: !Ref Web, Action: lambda:InvokeFunction, Principal: s3.amazonaws.com, SourceArn: "arn:aws:s3:::in" }`;
    expect(repaired(stack("s3:GetObject", "OUT: !Ref Out", resources))).toContain(
      '- !Sub "${Out.Arn}/*" - "arn:aws:s3:::in/*"',
    );
  });

  it("knows that a SAM function's S3 event makes its bucket depend on it", () => {
    const sam = (name: string): string => `Transform: AWS::Serverless-2016-10-31
Resources:
  In: { Type: AWS::S3::Bucket, Properties: { ${name} } }
  Web:
    Type: AWS::Serverless::Function
    Properties:
      Events: { New: { Type: S3, Properties: { Bucket: !Ref In, Events: "s3:ObjectCreated:*" } } }
      Policies: [{ Statement: [{ Effect: Allow, Action: s3:GetObject, Resource: "*" }] }]
`;
    expect(repaired(sam("BucketName: uploads"))).toContain(':s3:::uploads/*"');
    expect(helpOf(sam(""))).toContain("dependency cycle");
    expectLeft(sam(""));
  });

  it("leaves a statement that is plainly for something else", () => {
    const more = "- { Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt Orders.Arn }";
    expectLeft(stack("sqs:SendMessage", "Q: !Ref Orders", QUEUES, { more }));
  });

  it("minds a resource's condition", () => {
    const head = "Parameters: { Env: { Type: String } }\nConditions: { IsProd: !Equals [!Ref Env, prod] }";
    const resources = "Orders: { Type: AWS::SQS::Queue }\nAudit: { Type: AWS::SQS::Queue, Condition: IsProd }";
    const audit = 'A: !If [IsProd, !Ref Audit, ""]';
    const alone = stack("sqs:SendMessage", audit, resources, { head });
    expect(helpOf(alone)).toContain("only when `IsProd`");
    expectLeft(alone);
    expect(repaired(stack("sqs:SendMessage", `Q: !Ref Orders, ${audit}`, resources, { head }))).toContain(
      "- !GetAtt Orders.Arn - !If [IsProd, !GetAtt Audit.Arn, !Ref AWS::NoValue]",
    );
  });

  it("avoids a cycle by the resource's name, or else says where the statement can go", () => {
    const more = "- { Effect: Allow, Action: sqs:GetQueueUrl, Resource: 'arn:aws:sqs:*:*:x' }";
    const topic = (name: string): string => `News: { Type: AWS::SNS::Topic, DependsOn: Web, Properties: { ${name} } }`;
    expect(repaired(stack("sns:Publish", "TOPIC: news", topic("TopicName: news"), { more }))).toContain(
      ':${AWS::AccountId}:news"',
    );
    const unnamed = stack("sns:Publish", "A: b", topic(""));
    expect(helpOf(unnamed)).toContain("dependency cycle");
    expectLeft(unnamed);
  });

  it("passes a needless DependsOn on to the resource that uses the policy", () => {
    const text = `Resources:
  Stream:
    Type: AWS::KinesisFirehose::DeliveryStream
    DependsOn: Grant
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: logs.amazonaws.com } }]
  Grant:
    Type: AWS::IAM::Policy
    Properties:
      Roles: [!Ref Role]
      PolicyDocument:
        Statement: [{ Effect: Allow, Action: firehose:PutRecord, Resource: "*" }]
  Filter:
    Type: AWS::Logs::SubscriptionFilter
    Properties: { RoleArn: !GetAtt Role.Arn, DestinationArn: !GetAtt Stream.Arn }
`;
    expect(helpOf(text)).toContain("Move `Grant` to the `DependsOn` of `Filter` from that of `Stream`");
    expect(repaired(text)).toMatch(
      /DeliveryStream Role: .*Resource: !GetAtt Stream.Arn .*SubscriptionFilter DependsOn: Grant/,
    );
  });

  it("leaves an execution role only what pulls an image", () => {
    const text = stack(
      "ecr:*",
      "",
      "Task: { Type: AWS::ECS::TaskDefinition, Properties: { ExecutionRoleArn: !GetAtt Role.Arn } }",
    );
    const result = repaired(text.replace(/ {2}Web:[^]*/, "").replace("lambda.amazonaws", "ecs-tasks.amazonaws"));
    expect(result).toContain("ecr:BatchGetImage");
    expect(result).not.toContain("ecr:*");
    expectLeft(text);
  });

  it("repairs SAM and the Serverless Framework", () => {
    const statement = '{ Effect: Allow, Action: s3:PutObject, Resource: "*" }';
    const sam = `Transform: AWS::Serverless-2016-10-31
Globals: { Function: { Environment: { Variables: { B: !Ref Files } } } }
Resources:
  Files: { Type: AWS::S3::Bucket }
  Web: { Type: AWS::Serverless::Function, Properties: { Policies: [{ Statement: [${statement}] }] } }
`;
    expect(repaired(sam)).toContain('Resource: !Sub "${Files.Arn}/*"');
    const service = (bucket: string): string => `service: shop
custom: { name: "files-\${opt:stage}" }
provider:
  name: aws
  environment: { BUCKET: ${bucket} }
  iam: { role: { statements: [${statement}] } }
functions: { web: { handler: web.run } }
resources: { Resources: { Files: { Type: AWS::S3::Bucket } } }
`;
    expect(repaired(service("!Ref Files"), "serverless.yml")).toContain('Resource: !Sub "${Files.Arn}/*"');
    expect(repaired(service('"${self:custom.name}"'), "serverless.yml")).toContain(':s3:::${self:custom.name}/*"');
    const notified = service("!Ref Files")
      .replace("PutObject", "GetObject")
      .replace("web.run", "web.run, events: [{ s3: uploads }]");
    expect(repaired(notified, "serverless.yml")).toMatch(/Files.Arn.*:s3:::uploads\/\*"/);
  });
});

describe("in Terraform", () => {
  const FORMS = {
    object: 'policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" }] })',
    heredoc:
      'policy = <<END\n{ "Statement": [{ "Effect": "Allow", "Action": "sqs:SendMessage", "Resource": "*" }] }\nEND',
    blocks: `policy = data.aws_iam_policy_document.work.json
}
data "aws_iam_policy_document" "work" {
  statement {
    actions   = ["sqs:SendMessage"]
    resources = ["*"]
  }`,
  };
  const module = (policy: string, given = "aws_sqs_queue.orders.url", queue = ""): string => `
resource "aws_sqs_queue" "orders" {
  ${queue}
}
data "aws_sqs_queue" "shared" {
  name = "shared"
}
variable "queue_arn" {}
variable "on" {}
resource "aws_iam_role" "web" {
  assume_role_policy = jsonencode({
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  managed_policy_arns = ["arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"]
}
resource "aws_lambda_function" "web" {
  role = aws_iam_role.web.arn
  environment {
    variables = { Q = ${given} }
  }
}
resource "aws_iam_role_policy" "work" {
  role = aws_iam_role.web.id
  ${policy}
}
`;

  it.each([
    ["object", "Resource = aws_sqs_queue.orders.arn }"],
    ["heredoc", '"Resource": "${aws_sqs_queue.orders.arn}"'],
    ["blocks", "resources = [aws_sqs_queue.orders.arn]"],
  ] as const)("writes the reference into %s", (form, expected) => {
    expect(repaired(module(FORMS[form]), "main.tf")).toContain(expected);
  });

  it("takes a data source or a variable", () => {
    expect(repaired(module(FORMS.blocks, "data.aws_sqs_queue.shared.url"), "main.tf")).toContain(
      "[data.aws_sqs_queue.shared.arn]",
    );
    expect(repaired(module(FORMS.blocks, "var.queue_arn"), "main.tf")).toContain("[var.queue_arn]");
  });

  it("indexes a counted resource only where the policy has the same count", () => {
    const [count, given] = ["count = var.on ? 1 : 0", "aws_sqs_queue.orders[0].url"];
    expect(repaired(module(`${count}\n  ${FORMS.object}`, given, count), "main.tf")).toContain(
      "Resource = aws_sqs_queue.orders[0].arn",
    );
    expectLeft(module(FORMS.object, given, count), "main.tf");
    expectLeft(module(`${count}\n  ${FORMS.blocks}`, given, count), "main.tf");
  });

  it("names the instance that is given, or else lists them all", () => {
    const each = 'for_each = toset(["a", "b"])';
    expect(repaired(module(FORMS.blocks, 'aws_sqs_queue.orders["a"].url', each), "main.tf")).toContain(
      '[aws_sqs_queue.orders["a"].arn]',
    );
    const all = module(FORMS.blocks, 'join(",", [for q in aws_sqs_queue.orders : q.url])', each);
    expect(helpOf(all, "main.tf")).toContain("`resources = [for item in aws_sqs_queue.orders : item.arn]`");
  });

  it("does not take a map for the value inside it", () => {
    const text = module(FORMS.blocks).replace(/variables = .*/, "variables = local.all");
    expectLeft(
      `${text}locals {\n  all = { Q = "arn:aws:sqs:eu-west-1:111122223333:${"${lower(var.on)}"}" }\n}`,
      "main.tf",
    );
  });

  it("makes no cycle with a queue that waits for the policy", () => {
    const text = module(FORMS.blocks, undefined, "depends_on = [aws_iam_role_policy.work]");
    expect(helpOf(text, "main.tf")).toContain("dependency cycle");
    expectLeft(text, "main.tf");
  });
});

describe("a list that may be short", () => {
  const module = (variables: string): string => `
resource "aws_iam_role" "job" {}
resource "aws_iam_role_policy" "job" {
  role   = aws_iam_role.job.id
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:*", Resource = "*" }] })
}
resource "aws_lambda_function" "job" {
  role = aws_iam_role.job.arn
  environment { variables = { ${variables} } }
}
resource "aws_lambda_event_source_mapping" "job" {
  function_name    = aws_lambda_function.job.arn
  event_source_arn = var.jobs_queue_arn
}
`;

  it("has the queue that is polled, though it is only a variable", () =>
    expect(helpOf(module("A = var.audit_queue_arn"), "main.tf")).toContain(
      "[var.audit_queue_arn, var.jobs_queue_arn]",
    ));

  it("says what is missing from it, and is not written", () => {
    const text = module("A = var.audit_queue_url");
    expect(helpOf(text, "main.tf")).toContain("and add the ARN of `var.audit_queue_url`");
    expect(repaired(text, "main.tf")).toContain('Action = "sqs:*", Resource = "*"');
  });

  it("is not offered for a whole service that has many kinds of resource", () =>
    expect(helpOf(stack("ecs:*", "C: !Ref It", "It: { Type: AWS::ECS::Cluster }"))).toContain("Replace `ecs:*`"));
});

it("names a distribution by its id", () =>
  expect(
    repaired(stack("cloudfront:CreateInvalidation", "D: !Ref It", "It: { Type: AWS::CloudFront::Distribution }")),
  ).toContain(':cloudfront::${AWS::AccountId}:distribution/${It}"'));

describe("what a statement is not for", () => {
  it("takes no candidate from where a SAM function's code is kept", () => {
    const text = `Transform: AWS::Serverless-2016-10-31
Resources:
  Web:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: { Bucket: releases, Key: web.zip }
      Policies:
        - Statement: [{ Effect: Allow, Action: s3:GetObject, Resource: "*" }]
`;
    expect(helpOf(text)).toContain("Name the resources");
    expectLeft(text);
  });

  it("does not offer what another statement grants the same action on", () => {
    const more = '- { Effect: Allow, Action: sqs:DeleteMessage, Resource: "arn:aws:sqs:eu-west-1:111122223333:jobs" }';
    expect(helpOf(stack("sqs:DeleteMessage", "A: b", QUEUES, { more }))).toContain("Name the resources");
  });

  it("writes a conditional resource only into a statement that has its condition", () => {
    const under = (condition: string): string =>
      stack("xray:PutTraceSegments", "A: !Ref Other, Q: !If [Retry, !Ref Orders, '']", QUEUES, {
        head: "Parameters: { P: { Type: String } }\nConditions: { Retry: !Equals [!Ref P, a], Fan: !Equals [!Ref P, b] }",
        more: `- !If [${condition}, { Effect: Allow, Action: sqs:SendMessage, Resource: "*" }, !Ref AWS::NoValue]`,
      });
    expect(repaired(under("Retry"))).toContain("!GetAtt Orders.Arn");
    expect(helpOf(under("Fan"))).toContain("the statement is only for `Fan`");
    expectLeft(under("Fan"));
  });
});
