import { describe, expect, test } from "vitest";
import { REFUSAL_WORDINGS } from "../../src/reference/needs/refusals.js";
import { hasMark } from "../../src/support/masks.js";
import { allow } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { ask, cfnRole, denialsIn, document, OURS, QUEUE, stack, to } from "./ask.js";

const GROUP = `arn:aws:logs:eu-west-1:${OURS}:log-group:audit`;
const STREAM = `arn:aws:kinesis:eu-west-1:${OURS}:stream/clicks`;
const FUNCTION = `arn:aws:lambda:eu-west-1:${OURS}:function:api`;
const SECRET = `arn:aws:secretsmanager:eu-west-1:${OURS}:secret:broker-AbCdEf`;
const lambdaSays = (call) => `The provided execution role does not have permissions to call ${call}`;
const VPC = lambdaSays("CreateNetworkInterface on EC2");
const KEY = `The specified KMS key does not exist or is not allowed to be used with Arn '${GROUP}'`;
const RULE = `'arn:aws:iam::${OURS}:role/flow' is not authorized to create managed-rule.`;
const DELIVERY = "The state machine IAM Role is not authorized to access the Log Destination";
const NOTIFICATION = "Unable to validate the following destination configurations";
const POLLS = `Cannot access stream ${STREAM}. Please ensure the role can perform the GetRecords, DescribeStream, and ListStreams Actions on your stream in IAM.`;
const NETWORK = ["ec2:CreateNetworkInterface", "ec2:DescribeNetworkInterfaces", "ec2:DeleteNetworkInterface"];
const ON_RULE = ["events:PutRule", "events:PutTargets", "events:DescribeRule"];

const arnOf = (id) => ({ "Fn::GetAtt": [id, "Arn"] });
const trusting = (service) => ({
  AssumeRolePolicyDocument: document({
    Effect: "Allow",
    Principal: { Service: `${service}.amazonaws.com` },
    Action: "sts:AssumeRole",
  }),
});
const inVpc = (role) => ({
  Type: "AWS::Lambda::Function",
  Properties: { Role: arnOf(role), VpcConfig: { SubnetIds: ["subnet-1"] } },
});
const DEPLOYER = cfnRole({ RoleName: "deployer", ...trusting("cloudformation") }, allow("*"));

test("each wording has a link in the table of needs", () =>
  expect(REFUSAL_WORDINGS.filter(({ kinds }) => kinds.length === 0)).toEqual([]));

describe.each([
  [VPC, "ec2:CreateNetworkInterface", undefined],
  [lambdaSays("DescribeSubnets on EC2"), "ec2:DescribeSubnets", undefined],
  [lambdaSays("ReceiveMessage on SQS"), "sqs:ReceiveMessage", undefined],
  [lambdaSays("ChangeMessageVisibility on SQS"), "sqs:ChangeMessageVisibility", undefined],
  [lambdaSays("Publish on SNS"), "sns:Publish", undefined],
  [lambdaSays(`InvokeFunction on ${FUNCTION}`), "lambda:InvokeFunction", undefined],
  [lambdaSays("PutObject on arn:aws:s3:::failures"), "s3:PutObject", undefined],
  [POLLS, "kinesis:GetRecords", undefined],
  [
    `Cannot access secret manager value ${SECRET}. Please ensure the role can perform the 'secretsmanager:GetSecretValue' action on your broker in IAM.`,
    "secretsmanager:GetSecretValue",
    undefined,
  ],
  [RULE, "events:PutRule", undefined],
  [DELIVERY, "logs:CreateLogDelivery", undefined],
  ["Could not deliver test message to specified Firehose stream.", "firehose:PutRecord", undefined],
  [KEY, "kms:GenerateDataKey", "logs.eu-west-1"],
  [KEY.replace(/Arn.*/, "LogGroup"), "kms:GenerateDataKey", "logs"],
  ["Make sure you have given CloudWatch Logs permission to execute your function.", "lambda:InvokeFunction", "logs"],
  [`${NOTIFICATION} <ArgumentName1>${QUEUE}</ArgumentName1>`, "sqs:SendMessage", "s3"],
  ["Secrets Manager cannot invoke the specified Lambda function.", "lambda:InvokeFunction", "secretsmanager"],
  [
    `elasticloadbalancing principal does not have permission to invoke ${FUNCTION}`,
    "lambda:InvokeFunction",
    "elasticloadbalancing",
  ],
  ["SNS Topic does not exist or the topic policy is incorrect!", "sns:Publish", "cloudtrail"],
  [
    "CloudWatch Alarms does not have authorization to access the SNS topic encryption key.",
    "kms:GenerateDataKey",
    "cloudwatch",
  ],
])("%s", (words, action, service) => {
  test.each([
    `Resource handler returned message: "${words} (Service: Lambda, Status Code: 400)" (HandlerErrorCode: AccessDenied)`,
    `│ Error: creating it (a): operation error SFN: CreateStateMachine, StatusCode: 400, api error AccessDeniedException: ${words}`,
    `An error occurred (AccessDeniedException) when calling the CreateStateMachine operation: ${words}`,
    JSON.stringify({
      eventSource: "states.amazonaws.com",
      eventName: "CreateStateMachine",
      errorCode: "AccessDenied",
      errorMessage: words,
      userIdentity: { arn: `arn:aws:iam::${OURS}:user/deployer` },
    }),
  ])("is one denial, which is not the deployer's (%#)", (text) => {
    const [denial, ...others] = denialsIn(text);
    expect([denial.action, others]).toEqual([action, []]);
    expect(denial.caller.name).toBe(service ? `${service}.amazonaws.com` : words === RULE ? "flow" : undefined);
  });

  test("is mended by the statements that are advised", () => {
    const own = (statement) => (service ? to({ AWS: OURS }, statement) : statement);
    const before = own(allow(service ? action : "sts:GetCallerIdentity"));
    const answer = ask(words, { "policy.json": document(before) });
    expect(answer.decision).toBe("implicit-deny");
    expect(hasMark([answer.message, answer.help, ...answer.next, ...answer.notes].join())).toBe(false);
    // The words in capitals are the user's to fill in.
    const added = answer.additions.map((each) =>
      JSON.parse(
        JSON.stringify(each["statement"])
          .replace(/"arn:[^"]*_NAME"/, '"*"')
          .replace("REGION", "eu-west-1"),
      ),
    );
    expect(ask(words, { "policy.json": document(before, ...added) }).decision).toBe("allowed");
  });
});

describe("a function's role", () => {
  const withRoles = (api, job) =>
    stack({
      Deployer: DEPLOYER,
      ApiRole: cfnRole(trusting("lambda"), allow(api)),
      JobRole: cfnRole(trusting("lambda"), allow(job)),
      Api: inVpc("ApiRole"),
      Job: inVpc("JobRole"),
    });

  test("is that of the function which lacks the action, if the message names none", () => {
    const answer = ask(VPC, withRoles(NETWORK, "logs:*"));
    expect(answer).toMatchObject({ decision: "implicit-deny", holder: { name: "JobRole" }, next: [] });
    expect(answer.additions).toEqual([{ layer: "identity", statement: allow(NETWORK, "*") }]);
    expect(answer.notes.join()).toContain("`Job` is the only one that is sure to be refused.");
  });

  test.each([
    "CREATE_FAILED | AWS::Lambda::Function | Api Resource handler returned message: ",
    "CREATE_IN_PROGRESS AWS::Lambda::Function Job - 12:00 | CREATE_FAILED | AWS::Lambda::Function | Shop/Ap (Api) ",
    "Api\tCREATE_FAILED\t",
    "CREATE_FAILED: Api (AWS::Lambda::Function)\n",
    "An error occurred: Api - ",
  ])("is that of the function in %j", (lead) => {
    const answer = ask(lead + VPC, withRoles(NETWORK, "logs:*"));
    expect(answer).toMatchObject({ decision: "allowed", holder: { name: "ApiRole" } });
    expect(answer.help).toContain("may have come too late");
  });

  test("is answered for each function that failed, and once for a repeat", () => {
    const text = ["Api", "Job", "Api"].map((id) => `CREATE_FAILED AWS::Lambda::Function ${id} ${VPC}`).join("\n");
    expect(denialsIn(text).map(({ refusal }) => refusal?.names[0])).toEqual(["Api", "Job"]);
  });

  test("is the one that `--role` names", () =>
    expect(ask(VPC, withRoles(NETWORK, "logs:*"), "ApiRole").decision).toBe("allowed"));

  test("is told what it needs next, once it has the action that was named", () =>
    expect(ask(VPC, withRoles(NETWORK[0], NETWORK))).toMatchObject({
      decision: "allowed",
      next: [expect.stringContaining("`ec2:DescribeNetworkInterfaces` and `ec2:DeleteNetworkInterface`")],
    }));

  test("is never a role that Lambda cannot assume", () => {
    expect(ask(VPC, stack({ Deployer: DEPLOYER })).decision).toBe("depends");
    const files = stack({ Deployer: DEPLOYER, Own: cfnRole(trusting("lambda")) });
    expect(ask(VPC, files)).toMatchObject({ decision: "implicit-deny", holder: { name: "Own" } });
  });

  test("is held to its boundary", () => {
    const files = stack({
      Limit: { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: document(allow("logs:*")) } },
      Own: cfnRole({ PermissionsBoundary: { Ref: "Limit" } }, allow(NETWORK)),
      Api: inVpc("Own"),
    });
    expect(ask(VPC, files).additions).toEqual([{ layer: "boundary", statement: allow(NETWORK, "*") }]);
  });

  test("needs no action that only Lambda's message lists", () =>
    expect(
      ask(POLLS, { "role.json": document(allow(["kinesis:Get*", "kinesis:DescribeStream"], STREAM)) }),
    ).toMatchObject({ decision: "allowed", next: [expect.stringContaining("`kinesis:ListStreams`")] }));

  test("is found through Terraform's address for the mapping", async () => {
    const polling = (name, queue) => `
resource "aws_sqs_queue" "${name}" { name = "${name}" }
resource "aws_iam_role" "${name}" { name = "${name}" }
resource "aws_iam_role_policy" "${name}" {
  role   = aws_iam_role.${name}.id
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:*", Resource = aws_sqs_queue.${queue}.arn }] })
}
resource "aws_lambda_function" "${name}" { role = aws_iam_role.${name}.arn }
resource "aws_lambda_event_source_mapping" "${name}" {
  function_name    = aws_lambda_function.${name}.arn
  event_source_arn = aws_sqs_queue.${name}.arn
}`;
    const failure = (name) =>
      `│ Error: creating Lambda Event Source Mapping: ${lambdaSays("ReceiveMessage on SQS")}\n│\n│   with module.app.aws_lambda_event_source_mapping.${name},\n`;
    const { stdout } = await project({
      "error.txt": failure("mail") + failure("jobs"),
      "main.tf": 'module "app" { source = "./app" }',
      "app/main.tf": polling("mail", "mail") + polling("jobs", "mail"),
    }).run("why error.txt . --format json");
    expect(JSON.parse(stdout).denials).toMatchObject([
      { decision: "allowed", holder: { name: "module.app.aws_iam_role.mail" } },
      { decision: "implicit-deny", reason: "resource-not-covered", holder: { name: "module.app.aws_iam_role.jobs" } },
    ]);
  });

  test("is that of the named mapping's function, though another function has the only link that we can follow", () => {
    const mapping = (id, EventSourceArn) => ({
      Type: "AWS::Lambda::EventSourceMapping",
      Properties: { FunctionName: { Ref: id }, EventSourceArn },
    });
    const { Resources } = withRoles("sqs:*", "logs:*")["stack.json"];
    const files = stack({
      ...Resources,
      Own: mapping("Api", QUEUE),
      Shared: mapping("Job", { "Fn::ImportValue": "q" }),
    });
    const text = `CREATE_FAILED AWS::Lambda::EventSourceMapping Shared ${lambdaSays("ReceiveMessage on SQS")}`;
    expect(ask(text, files)).toMatchObject({ decision: "implicit-deny", holder: { name: "JobRole" } });
  });

  test("is the one that SAM makes", () => {
    const Properties = { Policies: [] };
    const Resources = {
      Api: { Type: "AWS::Serverless::Function", Properties },
      Map: {
        Type: "AWS::Lambda::EventSourceMapping",
        Properties: { FunctionName: { Ref: "Api" }, EventSourceArn: QUEUE },
      },
    };
    const files = { "sam.json": { Transform: "AWS::Serverless-2016-10-31", Resources } };
    expect(ask(lambdaSays("ReceiveMessage on SQS"), files)).toMatchObject({
      decision: "implicit-deny",
      request: { resource: QUEUE },
      help: expect.stringContaining("the `Policies` of `Api`"),
    });
  });
});

describe("a state machine's role", () => {
  const rule = (name) => `arn:aws:events:*:*:rule/StepFunctionsGetEventsFor${name}Rule`;
  const machine = (statement) =>
    stack({
      Deployer: DEPLOYER,
      Own: cfnRole({ RoleName: "flow" }, statement),
      Flow: {
        Type: "AWS::StepFunctions::StateMachine",
        Properties: {
          RoleArn: arnOf("Own"),
          LoggingConfiguration: { Level: "ALL" },
          Definition: {
            StartAt: "Run",
            States: { Run: { Type: "Task", Resource: "arn:aws:states:::ecs:runTask.sync" } },
          },
        },
      },
    });

  test.each([
    [allow(ON_RULE, rule("ECSTask")), "allowed", "events:PutRule"],
    [allow(ON_RULE, rule("BatchJobs")), "implicit-deny", "events:PutRule"],
    [allow(ON_RULE.slice(0, 2)), "implicit-deny", "events:DescribeRule"],
  ])("needs each action on the rule for its own kind of job (%#)", (statement, decision, action) =>
    expect(ask(RULE, machine(statement))).toMatchObject({ decision, request: { action }, holder: { name: "Own" } }),
  );

  test.each([
    ["*", "allowed"],
    [rule("ECSTask"), "depends"],
    ["arn:aws:events:*:*:rule/nightly", "implicit-deny"],
  ])("without the state machine, and with a grant on %s, is %s", (resource, decision) =>
    expect(ask(RULE, { "role.json": document(allow(ON_RULE, resource)) }).decision).toBe(decision),
  );

  test("is told of an action that logging only sometimes needs", () =>
    expect(ask(DELIVERY, machine(allow(["logs:*LogDeliver*", "logs:Describe*"])))).toMatchObject({
      decision: "implicit-deny",
      request: { action: "logs:PutResourcePolicy" },
      notes: [expect.stringContaining("is needed unless")],
    }));
});

describe("a log group's key", () => {
  const grant = (arn) =>
    to(
      { Service: "logs.eu-west-1.amazonaws.com" },
      { ...allow("kms:*"), Condition: { ArnLike: { "kms:EncryptionContext:aws:logs:arn": arn } } },
    );
  const keys = (own, LogGroupName = undefined) =>
    stack({
      Open: { Type: "AWS::KMS::Key", Properties: { KeyPolicy: document(grant("*")) } },
      Own: { Type: "AWS::KMS::Key", Properties: { KeyPolicy: own && document(own) } },
      Audit: { Type: "AWS::Logs::LogGroup", Properties: { KmsKeyId: arnOf("Own"), LogGroupName } },
    });
  const LOCAL = { "Fn::Sub": "arn:aws:logs:${AWS::Region}:${AWS::AccountId}:log-group:audit" };

  test.each([
    [keys(grant(GROUP), "audit"), "allowed"],
    [keys(grant(LOCAL), "audit"), "allowed"],
    [keys(grant(GROUP)), "allowed"],
    [keys(grant(`${GROUP}-old`), "audit"), "implicit-deny"],
    [keys(to({ AWS: OURS }, allow("kms:*")), "audit"), "implicit-deny"],
  ])("is judged by its own policy, and by no other key's (%#)", (files, decision) =>
    expect(ask(KEY, files).decision).toBe(decision),
  );

  test("that has no policy yet is not left without an administrator", () =>
    expect(ask(KEY, keys(undefined)).help).toContain("must also allow `kms:*` to the account"));

  test("is not answered by the deployer's policy", () =>
    expect(ask(KEY, { "deployer.json": document(allow("*")) })).toMatchObject({
      decision: "depends",
      additions: [{ layer: "resource", statement: { Action: ["kms:GenerateDataKey", "kms:Encrypt", "kms:Decrypt"] } }],
    }));
});

describe("a bucket's notification", () => {
  const fromS3 = (Resource) => document(to({ Service: "s3.amazonaws.com" }, allow("sqs:SendMessage", Resource)));

  test("goes to the kind of target whose policy is given", () =>
    expect(ask(NOTIFICATION, { "queue.json": fromS3("*") })).toMatchObject({
      decision: "allowed",
      request: { action: "sqs:SendMessage" },
    }));

  test("may be refused by the queue's key", () => {
    const QueueConfigurations = [{ Queue: arnOf("Jobs") }];
    const files = stack({
      Uploads: { Type: "AWS::S3::Bucket", Properties: { NotificationConfiguration: { QueueConfigurations } } },
      Jobs: { Type: "AWS::SQS::Queue", Properties: { KmsMasterKeyId: "alias/aws/sqs" } },
      Own: {
        Type: "AWS::SQS::QueuePolicy",
        Properties: { Queues: [{ Ref: "Jobs" }], PolicyDocument: fromS3(arnOf("Jobs")) },
      },
    });
    expect(ask(NOTIFICATION, files)).toMatchObject({
      decision: "implicit-deny",
      help: expect.stringContaining("Encrypt `Jobs` with a key of your own"),
    });
  });
});
