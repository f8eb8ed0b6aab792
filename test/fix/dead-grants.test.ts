import { describe, expect, test } from "vitest";
import { fix } from "../helpers/fix.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, checker, deny, equals, findingsIn, KEY, policy, read, ROLE, severities } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const [BUCKET, OBJECTS] = ["arn:aws:s3:::site", "arn:aws:s3:::site/*"];
const arn = (service, resource) => `arn:aws:${service}:eu-west-1:111122223333:${resource}`;
const [QUEUE, STREAMS] = [arn("sqs", "jobs"), arn("logs", "log-group:app:log-stream:*")];
const SEND = allow("sqs:SendMessage", QUEUE);
const FLAGS = {
  none: { widens: false, infers: false },
  widen: { widens: true, infers: false },
  infer: { widens: false, infers: true },
  both: { widens: true, infers: true },
};
const NOT_ENOUGH = { none: [], widen: ["infer"], infer: ["widen"], both: ["widen", "infer"] };

const fixed = (text, path, flags = "both") => fix(text, path, { ...FLAGS[flags], values: {} });
const written = (values) => values.map((each) => each.written).join();
const outline = (text, path) =>
  read(text, path).policies[0].statements.map(({ actions, resources, conditions }) =>
    [
      written(actions.values),
      written(resources.values),
      ...conditions.map(({ key, values }) => `${key.written}=${written(values)}`),
    ].join(" "),
  );

const CASES = [
  [
    "a change is named only at run time",
    "both",
    [allow(["route53:GetHostedZone", "route53:GetChange"], "arn:aws:route53:::hostedzone/Z1")],
    ["route53:GetHostedZone arn:aws:route53:::hostedzone/Z1", "route53:GetChange arn:aws:route53:::change/*"],
  ],
  [
    "the bucket joins its objects",
    "widen",
    [allow(["s3:GetObject", "s3:ListBucket"], OBJECTS)],
    [`s3:GetObject,s3:ListBucket ${OBJECTS},${BUCKET}`],
  ],
  ["the objects replace their bucket", "widen", [allow("s3:PutObject", BUCKET)], [`s3:PutObject ${OBJECTS}`]],
  [
    "a wildcard does not gain the bucket",
    "widen",
    [allow(["s3:Get*", "s3:ListBucket"], OBJECTS)],
    [`s3:Get* ${OBJECTS}`, `s3:ListBucket ${BUCKET}`],
  ],
  [
    "listing keeps to the prefix",
    "both",
    [allow(["s3:GetObject", "s3:ListBucket"], `${BUCKET}/img/*`)],
    [`s3:GetObject ${BUCKET}/img/*`, `s3:ListBucket ${BUCKET} s3:prefix=img/*`],
  ],
  [
    "an action moves to where it works",
    "widen",
    [allow(["s3:GetObject", "s3:ListBucketVersions"], OBJECTS), allow("s3:ListBucket", BUCKET)],
    [`s3:GetObject ${OBJECTS}`, `s3:ListBucket,s3:ListBucketVersions ${BUCKET}`],
  ],
  [
    "a dangerous action does not gain the bucket",
    "infer",
    [allow(["s3:GetObject", "s3:PutBucketPolicy"], OBJECTS)],
    [`s3:GetObject ${OBJECTS}`],
  ],
  [
    "an action that takes only * keeps the conditions that apply",
    "both",
    [
      allow(["kms:Decrypt", "kms:ListAliases"], KEY, {
        StringEquals: { "aws:ResourceTag/team": "blue", "aws:SourceVpc": "vpc-1a2b3c4d" },
      }),
    ],
    [
      `kms:Decrypt ${KEY} aws:ResourceTag/team=blue aws:SourceVpc=vpc-1a2b3c4d`,
      "kms:ListAliases * aws:SourceVpc=vpc-1a2b3c4d",
    ],
  ],
  [
    "another service's action is removed",
    "infer",
    [allow(["logs:PutLogEvents", "lambda:InvokeFunction"], STREAMS)],
    [`logs:PutLogEvents ${STREAMS}`],
  ],
  [
    "statements go with their last actions",
    "infer",
    [allow("lambda:InvokeFunction", STREAMS), SEND, allow("sns:Publish", STREAMS)],
    [`sqs:SendMessage ${QUEUE}`],
  ],
  [
    "what the holder has anyway is removed",
    "none",
    [allow(["s3:GetObject", "s3:ListBucket"], OBJECTS), allow("s3:ListBucket", BUCKET)],
    [`s3:GetObject ${OBJECTS}`, `s3:ListBucket ${BUCKET}`],
  ],
  [
    "an unused bucket becomes its objects",
    "widen",
    [allow("s3:GetObject", ["arn:aws:s3:::logs/*", BUCKET])],
    [`s3:GetObject arn:aws:s3:::logs/*,${OBJECTS}`],
  ],
  ["a dead Deny comes to apply", "infer", [deny("s3:DeleteObject", BUCKET)], [`s3:DeleteObject ${OBJECTS}`]],
  [
    "an encryption context gets its suffix",
    "both",
    [allow("kms:Decrypt", KEY, equals("kms:EncryptionContext", BUCKET))],
    [`kms:Decrypt ${KEY} kms:EncryptionContext:aws:s3:arn=${BUCKET}`],
  ],
  [
    "a tag goes after a slash",
    "widen",
    [allow("sqs:SendMessage", QUEUE, equals("aws:ResourceTag:team", "blue"))],
    [`sqs:SendMessage ${QUEUE} aws:ResourceTag/team=blue`],
  ],
  [
    "an action gets the key that it carries",
    "both",
    [allow(["sqs:CreateQueue", "sqs:DeleteQueue"], QUEUE, equals("aws:RequestTag/team", "blue"))],
    [`sqs:CreateQueue ${QUEUE} aws:RequestTag/team=blue`, `sqs:DeleteQueue ${QUEUE} aws:ResourceTag/team=blue`],
  ],
  [
    "describing needs no encryption context",
    "both",
    [allow(["kms:Decrypt", "kms:DescribeKey"], KEY, equals("kms:EncryptionContext:app", "web"))],
    [`kms:Decrypt ${KEY} kms:EncryptionContext:app=web`, `kms:DescribeKey ${KEY}`],
  ],
  [
    "reading data does not lose its guard",
    "infer",
    [allow(["s3:ListBucket", "s3:GetObject"], [BUCKET, OBJECTS], equals("s3:prefix", "img/"))],
    [`s3:ListBucket ${BUCKET} s3:prefix=img/`],
  ],
  [
    "TLS is enforced on the bucket too",
    "infer",
    [deny("s3:*", OBJECTS, { Bool: { "aws:SecureTransport": "false" } })],
    [`s3:* ${OBJECTS},${BUCKET} aws:SecureTransport=false`],
  ],
  [
    "a value gets the policy's region",
    "both",
    [allow("kms:Decrypt", KEY, equals("kms:ViaService", "s3.amazonaws.com"))],
    [`kms:Decrypt ${KEY} kms:ViaService=s3.eu-west-1.amazonaws.com`],
  ],
  [
    "a session becomes its role",
    "both",
    [allow("sqs:SendMessage", QUEUE, equals("aws:PrincipalArn", "arn:aws:sts::111122223333:assumed-role/ci/run"))],
    [`sqs:SendMessage ${QUEUE} aws:PrincipalArn=arn:aws:iam::111122223333:role/ci`],
  ],
];

describe.each(CASES)("%s", (_, flags, statements, expected) => {
  test.each(Object.keys(FORMATS))("in %s", (path) => {
    const { text } = fixed(FORMATS[path](statements), path, flags);
    expect(outline(text, path)).toEqual(expected);
  });

  test("only with the flags that it needs, and only once", () => {
    const before = policy(...statements);
    for (const fewer of NOT_ENOUGH[flags]) expect(fixed(before, "p.json", fewer).text).toBe(before);
    const { text } = fixed(before, "p.json");
    expect(fixed(text, "p.json").text).toBe(text);
  });
});

test("removing what the holder has only on other resources is a guess", () => {
  const user = "arn:aws:iam::111122223333:user/ci";
  const before = policy(allow(["iam:GetUser", "iam:GetRole"], user), allow("iam:GetRole", ROLE));
  const after = (infers) => fix(before, "p.json", { infers, includesInfo: true, values: {} }).text;
  expect(after(false)).toBe(before);
  expect(outline(after(true), "p.json")).toEqual([`iam:GetUser ${user}`, `iam:GetRole ${ROLE}`]);
});

test("no policy is left empty", () => {
  const { text, reasons } = fixed(
    policy(allow("lambda:InvokeFunction", STREAMS), allow("sns:Publish", STREAMS)),
    "p.json",
  );
  expect(outline(text, "p.json")).toHaveLength(1);
  expect(reasons).toEqual([expect.stringContaining("would leave the policy empty")]);
});

test("a statement whose ARN is the mistake is left to its author", () => {
  const before = policy(SEND, allow("kms:Decrypt", arn("kms", "alias/app")));
  expect(fixed(before, "p.json").text).toBe(before);
});

test("a dead entry of a Deny is info if another Deny covers what was meant", () => {
  const iam = (name) => `arn:aws:iam::*:${name}`;
  const dead = deny(["iam:DetachRolePolicy", "iam:DeletePolicy"], iam("policy/Sso*"));
  const check = (...other) => severities(checker("resource-mismatch")(dead, deny("iam:DetachRolePolicy", ...other)));
  expect(check(iam("role/Sso*"))).toEqual(["info"]);
  expect(check(iam("role/Ci*"))).toEqual(["warning"]);
  expect(check(iam("role/Sso*"), equals("aws:SourceVpc", "vpc-1a2b3c4d"))).toEqual(["warning"]);
});

const stack = (type, action, resource) => `Resources:
  Thing:
    Type: AWS::${type}
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ${action}
            Resource: ${resource}
`;
const module = (type, action, resource) => `locals {
  name = "site"
}
resource "aws_${type}" "thing" {}
data "aws_iam_policy_document" "this" {
  statement {
    actions   = ["${action}"]
    resources = [${resource}]
  }
}
`;

test.each([
  ["t.yaml", stack("S3::Bucket", "s3:ListBucket", '!Sub "${Thing.Arn}/*"'), "!GetAtt Thing.Arn"],
  ["t.yaml", stack("DynamoDB::Table", "dynamodb:GetRecords", "!GetAtt Thing.Arn"), '!Sub "${Thing.Arn}/stream/*"'],
  [
    "t.yaml",
    stack("StepFunctions::StateMachine", "states:StopExecution", "!Ref Thing"),
    '!Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${Thing.Name}:*"',
  ],
  ["main.tf", module("s3_bucket", "s3:ListBucket", '"${aws_s3_bucket.thing.arn}/*"'), "aws_s3_bucket.thing.arn"],
  ["main.tf", module("s3_bucket", "s3:GetObject", '"arn:aws:s3:::${local.name}"'), '"arn:aws:s3:::${local.name}/*"'],
  [
    "main.tf",
    module("cloudwatch_log_group", "logs:PutLogEvents", "aws_cloudwatch_log_group.thing.arn"),
    '"${aws_cloudwatch_log_group.thing.arn}:log-stream:*"',
  ],
  [
    "main.tf",
    module("sfn_state_machine", "states:StopExecution", "aws_sfn_state_machine.thing.arn"),
    '"${replace(aws_sfn_state_machine.thing.arn, ":stateMachine:", ":execution:")}:*"',
  ],
])("the help and the repair spell a relative as %s does (%#)", (path, text, spelt) => {
  const [{ help }] = findingsIn(text, path).filter(({ rule }) => rule === "resource-mismatch");
  expect(help).toContain(`\`${spelt}\``);
  expect(fixed(text, path, "widen").text.replaceAll('"', "")).toContain(spelt.replaceAll('"', ""));
});

test("the help names a resource that the template makes", () => {
  const [{ help }] = findingsIn(stack("SNS::Topic", "sns:Publish", QUEUE), "t.yaml");
  expect(help).toContain("`!Ref Thing`");
});

test("an action that works in one instance of a loop is not removed from it", () => {
  const text = `data "aws_iam_policy_document" "this" {
  for_each = { a = "${QUEUE}", b = "${arn("sns", "news")}" }
  statement {
    actions   = ["sqs:SendMessage", "sns:Publish"]
    resources = [each.value]
  }
}
`;
  expect(fixed(text, "main.tf").text).toBe(text);
});

test("a deployed policy is given the database of its Glue table", () => {
  const role = {
    Type: "AWS::IAM::Role",
    Properties: {
      Policies: [
        {
          PolicyName: "p",
          PolicyDocument: JSON.parse(
            policy(allow("glue:GetTable", [arn("glue", "catalog"), arn("glue", "table/sales/orders")])),
          ),
        },
      ],
    },
  };
  const text = JSON.stringify({ Resources: { role } }, null, 2);
  expect(fixed(text, "t.json").text).toContain(arn("glue", "database/sales"));
  expect(fixed(text, "t.json", "widen").text).toBe(text);
});

test("a Serverless variable stays as it was typed", () => {
  const text = `service: app
custom:
  bucket: site
provider:
  name: aws
  iamRoleStatements:
    - Effect: Allow
      Action: [s3:GetObject, s3:ListBucket]
      Resource: arn:aws:s3:::\${self:custom.bucket}/*
`;
  expect(fixed(text, "serverless.yml", "widen").text).toContain("- arn:aws:s3:::${self:custom.bucket}\n");
});

test("a list with AWS::NoValue is replaced whole, and one with branches is left", () => {
  const table = (resources) => stack("DynamoDB::Table", "[dynamodb:GetItem, dynamodb:GetRecords]", resources);
  const { text } = fixed(table("\n              - !GetAtt Thing.Arn\n              - !Ref AWS::NoValue"), "t.yaml");
  expect(outline(text, "t.yaml")).toEqual([
    "dynamodb:GetItem ${Thing.Arn}",
    "dynamodb:GetRecords ${Thing.Arn}/stream/*",
  ]);
  const branched = table("!If [HasTable, !GetAtt Thing.Arn, !Ref AWS::NoValue]");
  expect(fixed(branched, "t.yaml").text).toBe(branched);
});

test("a Deny on some objects of any bucket does not spread to every bucket", () => {
  const before = policy(deny(["s3:DeleteObject", "s3:PutLifecycleConfiguration"], "arn:aws:s3:::*/*.tfstate"));
  expect(fixed(before, "p.json")).toMatchObject({ text: before, reasons: [expect.stringContaining("which resource")] });
});

test("a nested stack's parameter is not asked for an attribute", async () => {
  const { json } = project({
    "main.yaml": `Resources:
  Flow: { Type: AWS::StepFunctions::StateMachine }
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: { TemplateURL: ./child.yaml, Parameters: { Flow: !Ref Flow } }
`,
    "child.yaml": `Parameters: { Flow: { Type: String } }
Resources:
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Statement: [{ Effect: Allow, Action: [states:StartExecution, states:StopExecution], Resource: !Ref Flow }]
`,
  });
  const { findings } = await json("--rule resource-mismatch");
  expect(findings.map(({ help }) => help)).toEqual([expect.not.stringContaining("Flow.Name")]);
});

test.each(Object.keys(FORMATS))("%s with two kinds of line end is repaired like a clean one", (path) => {
  const clean = FORMATS[path]([allow(["s3:ListBucket", "s3:Get*"], OBJECTS)]).replaceAll("\r", "");
  const mixed = clean.replace("\n", "\r\n");
  expect(fixed(mixed, path).text.replaceAll("\r\n", "\n")).toBe(fixed(clean, path).text);
});
