import { expect, test } from "vitest";
import { documentOf } from "../helpers/deployments.js";
import { allow, checker, deny, equals, findingsIn, severities } from "../helpers/policies.js";

const check = checker("unknown-action");

test.each([
  ["ec2:DescribeInstanse", "Write `ec2:DescribeInstances`."],
  ["codedpeloy:GetDeployment", "Write `codedeploy:GetDeployment` only in a statement of its own"],
  ["s3:GetBucketReplication", "Write `s3:GetReplicationConfiguration` only in a statement of its own"],
  ["efs:DescribeFileSystems", "Write `elasticfilesystem:DescribeFileSystems`."],
  ["s3GetObject", "Write `s3:GetObject` only in a statement of its own"],
  ["s3: GetObject", "Write `s3:GetObject` only in a statement of its own"],
  ["sqs:RecieveMessage", "Write `sqs:ReceiveMessage` only in a statement of its own"],
  ["iam:GeRtole", "Write `iam:GetRole` only in a statement of its own"],
  ["secretmanager:*", "Write `secretsmanager:*` only in a statement of its own"],
  ["deadline:BatchGetJob", "Write `deadline:GetJob` only in a statement of its own"],
  ["neptune:DescribeDBInstances", "Write `rds:DescribeDBInstances`."],
  ["s3api:ListObjectsV2", "Write `s3:ListBucket` only in a statement of its own"],
  ["iam:CreateRolePolicy", "If you mean `iam:PutRolePolicy`"],
  ["sqs:List", "If you mean `sqs:List*`"],
  ["s3:Frobnicate*", "Check the name"],
  ["GetObject", "Check the name"],
  ["constructor:toString", "Check the name"],
  ["nosuch:%{action}", "Check the name"],
])("%s", (action, help) =>
  expect(check(allow(action))).toMatchObject([
    { severity: "warning", actions: [action], help: expect.stringContaining(help) },
  ]),
);

test.each(["*", "SNS:publish", "s3:Get*", "s3:%{verb}Object", "%{action}"])("accepts %s", (action) =>
  expect(check(allow(action))).toEqual([]),
);

test("lists a missing service's actions in one finding, with the date of the data", () => {
  expect(check(deny(["gone:A", "gone:B"]))).toMatchObject([
    { actions: ["gone:A", "gone:B"], message: expect.stringMatching(/denies nothing.*\d{4}-\d\d-\d\d/) },
  ]);
});

test.each([
  ["a reversing prefix", "ecr:UnputImage"],
  ["a reversing prefix in lower case", "ds:disconnectdirectory"],
  ["a lost prefix", "iam:ActivateMFADevice"],
  ["an opposite", "sts:EncodeAuthorizationMessage"],
  ["an opposite two letters away", "ec2:ExportKeyPair"],
  ["a read beside a write", "iam:GetDefaultPolicyVersion"],
  ["Set for Put", "s3:SetObject"],
  ["a slip that may be of either verb", "logs:PetLogEvents"],
  ["another noun", "iam:DeleteRule"],
  ["a near-spelt service", "rdb:*"],
  ["a short prefix with a letter changed", "sxs:SendMessage"],
  ["all of a prefix for a part of it", "neptune:*"],
  ["a call with a source and a target", "s3:UploadPartCopy"],
  ["a call whose actions depend on the request", "dynamodb:ExecuteStatement"],
  ["a delete that is authorised as a put", "s3:DeleteBucketCors"],
  ["a list that is authorised as a read of data", "cassandra:ListTables"],
  ["a call that is authorised as a bare verb", "apigateway:DeleteStage"],
])("advises no name for %s", (_, action) => {
  const [{ severity, help }] = check(allow(action));
  expect([severity, help.includes("`")]).toEqual(["warning", false]);
});

test("says what a call with several actions needs", () =>
  expect(check(allow("s3:CopyObject"))[0].message).toContain("authorised as `s3:PutObject` and `s3:GetObject`"));

const [LOGS, SITE] = ["arn:aws:s3:::logs/*", "arn:aws:s3:::site/*"];
const IN_VPC = equals("aws:SourceVpc", "vpc-1");
const head = allow("s3:HeadObject", LOGS);

test.each([
  ["in the same statement", [allow(["sqs:DeleteMessageBatch", "sqs:DeleteMessage"])], "info"],
  ["through a wildcard, on more resources", [head, allow("s3:Get*")], "info"],
  ["under the same condition", [allow("s3:HeadObject", LOGS, IN_VPC), allow("s3:GetObject", LOGS, IN_VPC)], "info"],
  ["on a resource that is not known", [head, allow("s3:GetObject", "%{objects}")], "info"],
  ["for a misspelling", [allow(["ecs:StopTasks", "ecs:StopTask"])], "info"],
  ["for a synonym", [allow(["glue:ListTables", "glue:GetTables"])], "info"],
  ["as an action that does more", [allow(["s3:DeleteBucketCors", "s3:PutBucketCORS"])], "info"],
  ["as a tagging action", [allow(["s3:DeleteBucketTagging", "s3:PutBucketTagging"])], "info"],
  ["for both ends of a copy", [allow(["s3:CopyObject", "s3:GetObject"], LOGS), allow("s3:PutObject", SITE)], "info"],
  ["as one of those that a call may need", [allow(["dynamodb:TransactWriteItems", "dynamodb:PutItem"])], "info"],
  ["only as a read, for a call that writes", [allow(["cassandra:UpdateKeyspace", "cassandra:Select"])], "warning"],
  ["in a wider Deny", [deny("s3:DeleteObjects", LOGS), deny("s3:Delete*")], "info"],
  ["in the same NotAction", [{ Effect: "Deny", NotAction: ["s3:HeadBucket", "s3:List*"], Resource: "*" }], "info"],
  ["on other resources", [head, allow("s3:GetObject", SITE)], "warning"],
  ["under a stricter condition", [head, allow("s3:GetObject", LOGS, IN_VPC)], "warning"],
  ["and then denied", [head, allow("s3:GetObject", LOGS), deny("s3:GetObject")], "warning"],
  ["only as its opposite", [allow(["ds:DisconnectDirectory", "ds:ConnectDirectory"])], "warning"],
  ["for one end of a copy", [allow(["s3:CopyObject", "s3:GetObject"], LOGS)], "warning"],
  ["in a narrower Deny", [deny("s3:DeleteObjects"), deny("s3:DeleteObject", LOGS)], "warning"],
  ["in an Allow, where the name is in a Deny", [deny("s3:DeleteObjects"), allow("s3:DeleteObject")], "warning"],
])("the real action %s", (_, statements, severity) => expect(severities(check(...statements))).toEqual([severity]));

test("says that the name can go", () =>
  expect(check(head, allow("s3:GetObject"))).toMatchObject([
    { message: expect.stringContaining("`s3:GetObject`, is already granted"), help: expect.stringMatching(/^Remove/) },
  ]));

test.each([
  ["every holder", ["A", "B"], undefined, "info"],
  ["one holder of two", ["A"], undefined, "warning"],
  ["every holder, but only sometimes", ["A", "B"], "IsProd", "warning"],
])("the real action in another policy of %s", (_, readers, Condition, severity) => {
  const policyFor = (roles, statement) => ({
    Type: "AWS::IAM::ManagedPolicy",
    Properties: { Roles: roles.map((Ref) => ({ Ref })), PolicyDocument: documentOf(statement) },
  });
  const role = { Type: "AWS::IAM::Role", Properties: {} };
  const template = {
    Parameters: { Stage: { Type: "String" } },
    Conditions: { IsProd: { "Fn::Equals": [{ Ref: "Stage" }, "prod"] } },
    Resources: {
      A: role,
      B: role,
      Dead: policyFor(["A", "B"], head),
      Real: { ...policyFor(readers, allow("s3:GetObject", LOGS)), Condition },
    },
  };
  expect(severities(findingsIn(JSON.stringify(template), "stack.json", { rules: ["unknown-action"] }))).toEqual([
    severity,
  ]);
});

test.each([
  ["a spare verb for reading", allow(["eks:Describe*", "eks:Get*"]), ["info"]],
  ["the only verb of its service", allow(["ec2:Describe*", "eks:Get*"]), ["warning"]],
  ["a spare verb in a Deny", deny(["eks:Describe*", "eks:Get*"]), ["warning"]],
  ["a misspelt verb", allow(["eks:Describe*", "eks:Lsit*"]), ["warning"]],
  ["another verb for an operation", allow(["s3:PutEncryptionConfiguration", "s3:SetBucketEncryption"]), ["info"]],
  ["a batch beside its single call", allow(["logs:PutLogEvents", "logs:PutLogEventsBatch"]), ["info"]],
])("%s", (_, statement, expected) => expect(severities(check(statement))).toEqual(expected));

test("says when the name is a condition key", () =>
  expect(check(allow("ec2:MetadataHttpTokens"))[0].message).toContain("is a condition key, not an action"));

test.each(["ecs:ReregisterTaskDefinition", "iam:ReactivateMFADevice", "kms:Recrypt"])(
  "%s is no slip for its opposite",
  (name) => expect(check(allow(name))[0].help).toMatch(/^Check the name/),
);

test("guesses the one action that has a word more at its end", () =>
  expect(checker("unknown-action")(allow("dynamodb:ConditionCheck"))[0].help).toContain(
    "`dynamodb:ConditionCheckItem`",
  ));
