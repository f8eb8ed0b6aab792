import { describe, expect, test } from "vitest";
import { can, refusalOf } from "../../src/access/can/index.js";
import { holdingsOf } from "../../src/deployment/holdings.js";
import { documentOf, encoded, resource } from "../helpers/deployments.js";
import { allow, deny, equals, read } from "../helpers/policies.js";
import { role, template } from "../helpers/roles.js";

const arnOf = (id) => ({ "Fn::GetAtt": [id, "Arn"] });
const QUEUES = { Jobs: { Type: "AWS::SQS::Queue" }, Mail: { Type: "AWS::SQS::Queue" } };
const SWITCH = {
  Parameters: { Env: { Type: "String" } },
  Conditions: { Live: { "Fn::Equals": [{ Ref: "Env" }, "live"] }, Test: { "Fn::Not": [{ Condition: "Live" }] } },
};
const onlyIf = (name, value) => ({ "Fn::If": [name, value, { Ref: "AWS::NoValue" }] });
const managed = (...statements) => ({
  Type: "AWS::IAM::ManagedPolicy",
  Properties: { PolicyDocument: documentOf(...statements) },
});

function asker(text, path = "template.json") {
  const { deployment } = read(text, path);
  const [holder] = deployment.holders;
  const arn = (type, name) => deployment.resources.ofType(type).find(({ address }) => address.endsWith(name)).arn;
  const ruling = (action, on, more = {}, who = holder) => {
    const asked = [who, action, on, { deployment, ...more }];
    const answer = can(...asked);
    // `refusalOf` takes a shorter way, and must agree on every question in this file.
    expect(refusalOf(...asked)).toEqual(answer.isAllowed === "no" ? answer : undefined);
    return answer;
  };
  const ask = (...parts) => {
    const { isAllowed } = ruling(...parts);
    return typeof isAllowed === "string" ? isAllowed : "unknown";
  };
  return { holder, arn, ruling, ask };
}
const inStack = (Resources) => asker(template(Resources, SWITCH));

describe.each([
  ["CloudFormation", () => inStack({ ...QUEUES, App: role("lambda", [allow("sqs:SendMessage", arnOf("Jobs"))]) })],
  [
    "SAM",
    () =>
      inStack({
        ...QUEUES,
        App: {
          Type: "AWS::Serverless::Function",
          Properties: { Policies: [documentOf(allow("sqs:SendMessage", arnOf("Jobs")))] },
        },
      }),
  ],
  [
    "Terraform",
    () =>
      asker(
        resource("aws_sqs_queue", "Jobs") +
          resource("aws_sqs_queue", "Mail") +
          resource("aws_iam_role", "app") +
          resource(
            "aws_iam_role_policy",
            "send",
            "role = aws_iam_role.app.id",
            `policy = ${encoded(allow("sqs:SendMessage", "${aws_sqs_queue.Jobs.arn}"))}`,
          ),
        "main.tf",
      ),
  ],
])("a reference in %s", (_, make) => {
  test("is its own queue, and not the unit's other queue", () => {
    const { ask, arn } = make();
    expect(ask("sqs:SendMessage", arn("sqs:queue", "Jobs"))).toBe("yes");
    expect(ask("sqs:SendMessage", arn("sqs:queue", "Mail"))).toBe("no");
    expect(ask("sqs:DeleteQueue", arn("sqs:queue", "Jobs"))).toBe("no");
  });

  test("may be a queue that is asked about by name", () => {
    expect(make().ask("sqs:SendMessage", "arn:aws:sqs:eu-west-1:111122223333:jobs")).toBe("unknown");
  });
});

test.each([
  ["s3:GetObject", "arn:aws:s3:::data/public/*", "yes"],
  ["s3:GetObject", "arn:aws:s3:::data/*", "unknown"],
  ["s3:GetObject", "arn:aws:s3:::data/private/*", "no"],
  ["s3:GetObject", "arn:aws:s3:::other/*", "no"],
  ["s3:GetObject", "arn:aws:s3:::logs/*", "unknown"],
  ["s3:GetObject", "*", "unknown"],
  ["s3:GetObjectVersion*", "arn:aws:s3:::data/a", "yes"],
  ["s3:*Object", "arn:aws:s3:::data/a", "unknown"],
  ["sqs:*", "*", "no"],
  ["ec2:DescribeVpcs", "*", "yes"],
  ["sns:Publish", "*", "yes"],
])("%s on %s is %s", (action, on, expected) => {
  const statements = [
    allow("s3:Get*", ["arn:aws:s3:::data/*", "arn:aws:s3:::logs/??"]),
    deny("s3:*", "arn:aws:s3:::data/private/*"),
    allow(["ec2:Describe*", "sns:Publish"]),
  ];
  expect(inStack({ App: role("ec2", statements) }).ask(action, on)).toBe(expected);
});

test("a ruling has the statements behind it, or the causes of its doubt", () => {
  const statements = [
    { ...allow("sqs:*"), Sid: "Open" },
    { ...deny("sqs:PurgeQueue"), Sid: "Shut" },
    allow("sns:*", "*", equals("aws:SourceVpc", "vpc-1")),
  ];
  const { ruling } = inStack({ App: role("ec2", statements) });
  const sids = (action) => ruling(action, "*").statements.map(({ sid }) => sid.written);
  expect([sids("sqs:SendMessage"), sids("sqs:PurgeQueue"), sids("kms:Decrypt")]).toEqual([["Open"], ["Shut"], []]);
  expect(ruling("sns:Publish", "*").isAllowed.causes[0].reason).toBe("the request's `aws:SourceVpc`");
  expect(ruling("sns:Publish", "*", { keys: { "aws:SourceVpc": ["vpc-1"] } }).isAllowed).toBe("yes");
  expect(ruling("sns:Publish", "*", { keys: { "aws:SourceVpc": [] } }).isAllowed).toBe("no");
});

test.each([
  [["Live"], [], "unknown"],
  [["Live"], ["Live"], "yes"],
  [["Live"], ["Test"], "no"],
  [["Live", "Test"], [], "yes"],
])("a policy attached under %j, given %j, is %s", (conditions, presence, expected) => {
  const ManagedPolicyArns = conditions.map((name) => onlyIf(name, { Ref: "Send" }));
  const { ask } = inStack({
    App: role("ec2", [], { ManagedPolicyArns }),
    Send: managed(allow("sqs:SendMessage")),
    Testers: { Type: "AWS::IAM::Group", Condition: "Test" },
  });
  expect(ask("sqs:SendMessage", "*", { presence })).toBe(expected);
});

test("a policy that is known only by its ARN leaves the answer open", () => {
  const { ask } = inStack({ App: role("ec2", [], { ManagedPolicyArns: ["arn:aws:iam::111122223333:policy/shared"] }) });
  expect(ask("sqs:SendMessage", "*")).toBe("unknown");
});

test("a queue's policy lets a service in from one source, and on that queue alone", () => {
  const statement = {
    ...allow("sqs:SendMessage", "*", { ArnEquals: { "aws:SourceArn": { Ref: "News" } } }),
    Principal: { Service: "sns.amazonaws.com" },
  };
  const { ask, arn } = inStack({
    ...QUEUES,
    News: { Type: "AWS::SNS::Topic" },
    Alerts: { Type: "AWS::SNS::Topic" },
    Own: {
      Type: "AWS::SQS::QueuePolicy",
      Properties: { Queues: [{ Ref: "Jobs" }], PolicyDocument: documentOf(statement) },
    },
  });
  const send = (queue, topic, service = "sns.amazonaws.com") =>
    ask("sqs:SendMessage", arn("sqs:queue", queue), { keys: { "aws:SourceArn": [arn("sns:topic", topic)] } }, service);
  expect([send("Jobs", "News"), send("Jobs", "Alerts"), send("Jobs", "News", "s3.amazonaws.com")]).toEqual([
    "yes",
    "no",
    "no",
  ]);
  // The other queue may get a policy from outside the template.
  expect(send("Mail", "News")).toBe("unknown");
});

test("a key's own policy must let the account in", () => {
  const root = { "Fn::Sub": "arn:aws:iam::${AWS::AccountId}:root" };
  const key = (Action) => ({
    Type: "AWS::KMS::Key",
    Properties: { KeyPolicy: documentOf({ ...allow(Action), Principal: { AWS: root } }) },
  });
  const { ask, arn } = inStack({
    App: role("ec2", [allow("kms:Decrypt")]),
    Open: key("kms:*"),
    Shut: key("kms:DescribeKey"),
  });
  expect(["Open", "Shut"].map((name) => ask("kms:Decrypt", arn("kms:key", name)))).toEqual(["yes", "no"]);
});

test("holdings say which layer a policy is in, how it came, and when", () => {
  const { holder } = inStack({
    Kim: {
      Type: "AWS::IAM::User",
      Properties: {
        Policies: [{ PolicyName: "own", PolicyDocument: documentOf(allow("s3:GetObject")) }],
        Groups: [onlyIf("Live", { Ref: "Team" })],
        PermissionsBoundary: "arn:aws:iam::111122223333:policy/limit",
      },
    },
    Team: {
      Type: "AWS::IAM::Group",
      Properties: { ManagedPolicyArns: [{ Ref: "Send" }, "arn:aws:iam::aws:policy/ReadOnlyAccess"] },
    },
    Send: managed(allow("sqs:SendMessage")),
  });
  expect(
    holdingsOf(holder).map(({ layer, kind, via, presence }) => `${layer} ${kind} ${via.name} ${presence}`.trim()),
  ).toEqual(["identity inline Kim", "identity own Team Live", "identity aws Team Live", "boundary unknown Kim"]);
});

test("a role and a resource that are never deployed together get no yes", () => {
  const { ask } = inStack({
    App: { ...role("ec2", [allow("sqs:*")]), Condition: "Live" },
    Jobs: { ...QUEUES.Jobs, Condition: "Test" },
  });
  expect([["Live"], ["Test"]].map((presence) => ask("sqs:SendMessage", "*", { presence }))).toEqual(["yes", "unknown"]);
});

test("an SCP that allows only other actions may be in the way, and one that only denies others is not", () => {
  const askUnder = (statement) =>
    asker(
      resource("aws_iam_role", "app", `inline_policy { policy = ${encoded(allow("sqs:*"))} }`) +
        resource("aws_organizations_policy", "limit", `content = ${encoded(statement)}`),
      "main.tf",
    ).ask("sqs:ListQueues", "*");
  expect([askUnder(allow("s3:*")), askUnder(deny("s3:*"))]).toEqual(["unknown", "yes"]);
});
