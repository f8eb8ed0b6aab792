// One ARN may be written in several ways. A comparison sees the ARN.
import { hasChange } from "../../src/diff/changes.js";
import { describe, expect, test } from "vitest";
import { comparePolicies } from "../../src/diff/compare.js";
import { betweenCommits, resultsOf } from "../helpers/changes.js";
import { block, resource } from "../helpers/deployments.js";
import { allow, policy, read } from "../helpers/policies.js";

const HERE = "${AWS::Region}:${AWS::AccountId}";
const PROVIDERS = "${data.aws_region.here.name}:${data.aws_caller_identity.me.account_id}";

const stack = (type, properties, action, arn) => ({
  "stack.yaml": `Parameters: { Env: { Type: String, Default: dev } }
Conditions: { Live: !Equals [!Ref Env, live] }
Resources:
  X: { Type: "AWS::${type}", Properties: { ${properties} } }
  Y: { Type: "AWS::${type}" }
  P:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: "${action}", Resource: !Sub "${arn}" }]
`,
});
const granting = (action, arn) => resource("aws_iam_policy", "p", `policy = jsonencode(${policy(allow(action, arn))})`);
const LOOKUPS = block('data "aws_region" "here"') + block('data "aws_caller_identity" "me"');
const module = (type, lines, action, arn) => ({
  "main.tf": LOOKUPS + resource(type, "x", ...lines) + granting(action, arn),
});
const between = async (old, now) => resultsOf(await betweenCommits(old, now));

async function expectSame(...forms) {
  for (const other of forms.slice(1)) {
    expect(await between(forms[0], other)).toEqual([]);
    expect(await between(other, forms[0])).toEqual([]);
  }
}

async function expectDifferent(a, b) {
  expect(await between(a, b)).not.toEqual([]);
  expect(await between(b, a)).not.toEqual([]);
}

// prettier-ignore
describe.each([
  ["S3::Bucket", "BucketName", "aws_s3_bucket", "bucket", "s3:ListBucket", "s3:::@", "X"],
  ["SQS::Queue", "QueueName", "aws_sqs_queue", "name", "sqs:SendMessage", "sqs:#:@", "X.QueueName"],
  ["SNS::Topic", "TopicName", "aws_sns_topic", "name", "sns:Publish", "sns:#:@", "X.TopicName"],
  ["DynamoDB::Table", "TableName", "aws_dynamodb_table", "name", "dynamodb:GetItem", "dynamodb:#:table/@", "X"],
  ["Lambda::Function", "FunctionName", "aws_lambda_function", "function_name", "lambda:InvokeFunction", "lambda:#:function:@", "X"],
  ["IAM::Role", "RoleName", "aws_iam_role", "name", "iam:PassRole", "iam::%:role/@", "X"],
])("%s", (type, property, terraformType, argument, action, rest, nameOf) => {
  const arnOf = (place, name, partition = "aws") =>
    `arn:${partition}:${rest.replace("#", place).replace("%", place.slice(place.indexOf("}:") + 2)).replace("@", name)}`;
  const whole = type === "SNS::Topic" ? "${X}" : "${X.Arn}";
  const named = (name, arn) => stack(type, name ? `${property}: ${name}` : "", action, arn);
  const inModule = (name, arn) => module(terraformType, name ? [`${argument} = "${name}"`] : [], action, arn);
  const [arn, name] = ["arn", argument].map((attribute) => `\${${terraformType}.x.${attribute}}`);

  test("has one ARN in CloudFormation", async () => {
    const built = arnOf(HERE, `\${${nameOf}}`, "${AWS::Partition}");
    await expectSame(...[whole, built, arnOf(HERE, "jobs", "${AWS::Partition}")].map((each) => named("jobs", each)));
    await expectSame(...[whole, arnOf(HERE, `\${${nameOf}}`), arnOf(HERE, "jobs")].map((each) => named("jobs", each)));
    await expectSame(named("", whole), named("", built));
  });

  test("has one ARN in Terraform", async () => {
    await expectSame(...[arn, arnOf(PROVIDERS, name), arnOf(PROVIDERS, "jobs")].map((each) => inModule("jobs", each)));
    await expectSame(inModule("", arn), inModule("", arnOf(PROVIDERS, name)));
  });

  test("is no resource of another name or partition", async () => {
    await expectDifferent(named("jobs", whole), named("jobs", arnOf(HERE, "mail")));
    await expectDifferent(named("jobs", whole), named("jobs", arnOf(HERE, "jobs", "aws-cn")));
    await expectDifferent(...["${AWS::Partition}", "aws"].map((each) => named("", arnOf(HERE, `\${${nameOf}}`, each))));
    await expectDifferent(named("jobs", whole), named("mail", whole));
    await expectDifferent(named("", whole), named("", whole.replace("X", "Y")));
    await expectDifferent(inModule("jobs", arnOf(PROVIDERS, "jobs")), inModule("mail", arn));
  });
});

const queue = (properties, arn) => stack("SQS::Queue", properties, "sqs:SendMessage", arn);
const JOBS = `arn:aws:sqs:${PROVIDERS}:jobs`;
const terraformQueue = (lines, arn) => module("aws_sqs_queue", ['name = "jobs"', ...lines], "sqs:SendMessage", arn);

test.each(["eu-west-1:${AWS::AccountId}", "${AWS::Region}:111122223333"])("a queue may not be in %s", async (place) => {
  await expectDifferent(queue("QueueName: jobs", "${X.Arn}"), queue("QueueName: jobs", `arn:aws:sqs:${place}:jobs`));
});

test.each(["provider = aws.other", 'region = "eu-west-1"'])("a queue with `%s` is elsewhere", async (line) => {
  await expectDifferent(terraformQueue([line], "${aws_sqs_queue.x.arn}"), terraformQueue([line], JOBS));
});

test("a module's queue is in its caller's account, unless the module is given other providers", async () => {
  const calling = (line, arn) => ({
    "main.tf": LOOKUPS + block('module "m"', 'source = "./m"', line) + granting("sqs:SendMessage", arn),
    "m/main.tf": resource("aws_sqs_queue", "q", 'name = "jobs"') + block('output "arn"', "value = aws_sqs_queue.q.arn"),
  });
  await expectSame(calling("", "${module.m.arn}"), calling("", JOBS));
  const other = "providers = { aws = aws.other }";
  await expectDifferent(calling(other, "${module.m.arn}"), calling(other, JOBS));
});

test("a conditional name is neither of its options", async () => {
  const name = "QueueName: !If [Live, jobs, test]";
  await expectSame(queue(name, "${X.Arn}"), queue(name, `arn:aws:sqs:${HERE}:\${X.QueueName}`));
  await expectDifferent(queue(name, "${X.Arn}"), queue(name, `arn:aws:sqs:${HERE}:jobs`));
  await expectDifferent(queue(name, "${X.Arn}"), queue(name.replace("test", "other"), "${X.Arn}"));
});

test("a default that names a queue is an input of access", async () => {
  const old = queue("QueueName: !Ref Env", "${X.Arn}");
  await expectDifferent(old, { "stack.yaml": old["stack.yaml"].replace("Default: dev", "Default: test") });
});

test("moving a grant to another queue of the unit is a change, whatever names the two have", async () => {
  const [old, now] = ["${X.Arn}", "${Y.Arn}"].map((arn) => queue("QueueName: !Ref Env", arn));
  expect(await between(old, now)).toEqual(["changed P sqs:SendMessage"]);
});

test("a role's path, a secret's suffix and a log group's star are parts of their ARNs", async () => {
  const role = (arn) => stack("IAM::Role", "RoleName: app, Path: /ops/", "iam:PassRole", arn);
  await expectSame(role("${X.Arn}"), role("arn:aws:iam::${AWS::AccountId}:role/ops/app"));
  await expectDifferent(role("${X.Arn}"), role("arn:aws:iam::${AWS::AccountId}:role/app"));
  const secret = (arn) => stack("SecretsManager::Secret", "Name: db", "secretsmanager:GetSecretValue", arn);
  await expectDifferent(secret("${X}"), secret(`arn:aws:secretsmanager:${HERE}:secret:db`));
  const logs = (arn) => stack("Logs::LogGroup", "", "logs:PutLogEvents", arn);
  await expectSame(logs("${X.Arn}"), logs(`arn:aws:logs:${HERE}:log-group:\${X}:*`));
});

test("two nested stacks that name a queue after themselves have two queues", async () => {
  const nesting = (id) => ({
    "stack.yaml": stack("CloudFormation::Stack", "", "sqs:SendMessage", `\${${id}.Outputs.Arn}`)[
      "stack.yaml"
    ].replaceAll(/Stack"(, Properties: \{ +\})?/g, 'Stack", Properties: { TemplateURL: child.yaml }'),
    "child.yaml": `Resources:
  Q: { Type: "AWS::SQS::Queue", Properties: { QueueName: !Sub "\${AWS::StackName}-jobs" } }
Outputs: { Arn: { Value: !GetAtt Q.Arn } }
`,
  });
  await expectDifferent(nesting("X"), nesting("Y"));
});

test.each([
  ['name = "jobs"', "jobs", []],
  ['name = "jobs"', "payroll", ["changed"]],
  ["", "jobs", ["changed"]],
])("beside a document, a queue with `%s` and the queue %s come to %j", (line, name, changes) => {
  const needed = read(policy(allow("sqs:SendMessage", `arn:aws:sqs:eu-west-1:111122223333:${name}`))).policies;
  const { "main.tf": text } = module("aws_sqs_queue", [line], "sqs:SendMessage", "${aws_sqs_queue.x.arn}");
  const ours = read(text, "main.tf").policies;
  expect(comparePolicies("p", needed, ours).changes.map(({ change }) => change)).toEqual(changes);
  expect(comparePolicies("p", ours, needed).changes.map(({ change }) => change)).toEqual(changes);
});

test.each([
  ["for_each = var.names", '["x"]', '["y"]'],
  ["count = var.copies", "[0]", "[1]"],
])("with `%s`, the instance %s is not the instance %s", async (line, first, second) => {
  const at = (key) => ({
    "main.tf":
      resource("aws_sqs_queue", "q", line) +
      resource(
        "aws_iam_policy",
        "p",
        `policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.q${key}.arn }] })`,
      ),
  });
  await expectDifferent(at(first), at(second));
  await expectSame(at(second), { "main.tf": `# A comment\n${at(second)["main.tf"]}` });
});

test("naming the default provider changes nothing", async () => {
  await expectSame(...[[], ["provider = aws"]].map((lines) => terraformQueue(lines, "${aws_sqs_queue.x.arn}")));
});

test("a renamed bucket is reported with both of its ARNs", async () => {
  const named = (name) => stack("S3::Bucket", `BucketName: ${name}`, "s3:ListBucket", "${X.Arn}");
  const [{ before, after }] = (await betweenCommits(named("logs"), named("payroll"))).changes;
  expect([before, after].map(([{ resources }]) => resources)).toEqual([
    ["arn:${AWS::Partition}:s3:::logs"],
    ["arn:${AWS::Partition}:s3:::payroll"],
  ]);
});

test("attaching another instance of a policy with an unknown `for_each` is no harmless edit", async () => {
  const attaching = (key, comment = "") => ({
    "main.tf": [
      comment,
      resource(
        "aws_iam_policy",
        "p",
        "for_each = var.actions",
        `policy = jsonencode(${policy(allow("${each.value}"))})`,
      ),
      resource("aws_iam_role", "r"),
      resource(
        "aws_iam_role_policy_attachment",
        "a",
        "role = aws_iam_role.r.name",
        `policy_arn = aws_iam_policy.p["${key}"].arn`,
      ),
    ].join(""),
  });
  await expectDifferent(attaching("read"), attaching("admin"));
  await expectSame(attaching("read"), attaching("read", "# A comment\n"));
});

test.each([
  ["a function's role", 'resource "aws_lambda_function" "web" {\n  role = aws_iam_role.all[@].arn\n}\n'],
  [
    "a statement's resource",
    'resource "aws_iam_policy" "p" {\n  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = aws_iam_role.all[@].arn }] })\n}\n',
  ],
])("%s that another variable picks from an unknown for_each may be a gain", async (_, block) => {
  const roles = `variable "names" {}\nvariable "reader" {}\nvariable "admin" {}\nresource "aws_iam_role" "all" {\n  for_each = var.names\n  name = each.key\n}\n`;
  const picking = (key) => ({ "main.tf": roles + block.replace("@", key) });
  expect(hasChange(await betweenCommits(picking("var.reader"), picking("var.admin")), "gained")).toBe(true);
  expect(hasChange(await betweenCommits(picking("var.reader"), picking(" var.reader ")), "any")).toBe(false);
});
