import { describe, expect, test } from "vitest";
import { allow } from "../helpers/policies.js";
import { ask, denialsIn, document, line, OBJECT, OURS, QUEUE, SESSION, stack, THEIRS, to, USER } from "./ask.js";

describe("the action after `allows the`", () => {
  const lacking = (action) => ({ because: `because no identity-based policy allows the ${action} action` });
  const TAGGED = line("s3:PutObject", OBJECT, lacking("s3:PutObjectTagging"));

  test("is the one that is judged and advised", () => {
    const answer = ask(TAGGED, { "role.json": document(allow("s3:PutObject")) });
    expect(answer).toMatchObject({ decision: "implicit-deny", request: { action: "s3:PutObjectTagging" }, next: [] });
    expect(answer.help).toContain("s3:PutObjectTagging");
    expect(answer.notes.join()).toContain("The call was `s3:PutObject`");
    expect(ask(TAGGED, { "role.json": document(allow("s3:Put*")) }).decision).toBe("allowed");
  });

  test("is followed by the call's own, if that is missing too", () =>
    expect(ask(TAGGED, { "role.json": document(allow("sqs:*")) }).next).toContain(
      "The call also needs its own action, `s3:PutObject`.",
    ));

  test.each([
    ["s3:ListBucket", "s3:ListBucket", "arn:aws:s3:::reports"],
    ["kms:Decrypt", "kms:Decrypt", undefined],
    ["s3:GetObjectTag\nging", "s3:GetObjectTagging", OBJECT],
    ["S3:getObject", "s3:GetObject", OBJECT],
  ])("as %j keeps only a resource that it can take", (typed, action, resource) =>
    expect(denialsIn(line("s3:GetObject", OBJECT, lacking(typed)))).toMatchObject([{ action, resource }]),
  );
});

describe("a resource as the caller", () => {
  const TOPIC = `arn:aws:sns:eu-west-1:${OURS}:pages`;
  const ALARM = `arn:aws:cloudwatch:eu-west-1:${OURS}:alarm:Slow pages`;
  const DENIED = `Resource: ${ALARM} is not authorized to perform: SNS:Publish on resource: ${TOPIC}`;
  const admitting = (Service, Condition = undefined) => to({ Service }, { ...allow("sns:Publish", TOPIC), Condition });

  test.each([
    ["events", undefined, "implicit-deny"],
    ["cloudwatch", undefined, "allowed"],
    ["cloudwatch", { ArnLike: { "aws:SourceArn": ALARM.replace("pages", "*") } }, "allowed"],
    ["cloudwatch", { ArnLike: { "aws:SourceArn": ALARM.replace("Slow", "Lost") } }, "implicit-deny"],
    ["cloudwatch", { StringEquals: { "aws:SourceAccount": OURS } }, "allowed"],
    ["cloudwatch", { StringEquals: { "aws:SourceAccount": THEIRS } }, "implicit-deny"],
    ["cloudwatch", { StringEquals: { "aws:SourceOwner": OURS } }, "allowed"],
  ])("meets a grant to %s under %j: %s", (service, condition, decision) =>
    expect(ask(DENIED, { "topic.json": document(admitting(`${service}.amazonaws.com`, condition)) }).decision).toBe(
      decision,
    ),
  );

  test("gets a grant that is confined to it", () =>
    expect(ask(DENIED, { "topic.json": document(admitting("events.amazonaws.com")) }).additions).toMatchObject([
      {
        layer: "resource",
        statement: admitting("cloudwatch.amazonaws.com", { ArnEquals: { "aws:SourceArn": ALARM } }),
      },
    ]));

  test.each([
    [`Resource: ${ALARM}`, "lambda:InvokeFunction", "lambda.alarms.cloudwatch.amazonaws.com"],
    ["CloudWatch Alarms", "SNS:Publish", "cloudwatch.amazonaws.com"],
    [`User: arn:aws:events:eu-west-1:${OURS}:rule/nightly`, "sqs:SendMessage", "events.amazonaws.com"],
    ["Resource: arn:aws:s3:::reports", "sqs:SendMessage", "s3.amazonaws.com"],
    [`Resource: arn:aws:states:eu-west-1:${OURS}:stateMachine:flow`, "sqs:SendMessage", undefined],
    [`Resource: ${TOPIC} failed. User: ${USER}`, "sqs:SendMessage", USER],
  ])("%s calls %s as %s", (who, action, principal) =>
    expect(denialsIn(`${who} is not authorized to perform: ${action}`)).toMatchObject([{ principal }]),
  );

  test("is found in a template, whose topic has a generated name", () => {
    const Statement = [to({ Service: "cloudwatch.amazonaws.com" }, allow("sns:Publish", { Ref: "Pages" }))];
    const files = stack({
      Slow: { Type: "AWS::CloudWatch::Alarm", Properties: { AlarmActions: [{ Ref: "Pages" }] } },
      Pages: { Type: "AWS::SNS::Topic" },
      Own: { Type: "AWS::SNS::TopicPolicy", Properties: { Topics: [{ Ref: "Pages" }], PolicyDocument: { Statement } } },
    });
    expect(ask(DENIED, files)).toMatchObject({
      decision: "allowed",
      notes: [`\`${TOPIC}\` is taken to be \`Pages\`.`],
    });
  });
});

describe("`aws:ResourceAccount`", () => {
  const decoded = (action, resource, value) => ({
    allowed: false,
    context: {
      principal: { arn: SESSION },
      action,
      resource,
      conditions: { items: [{ key: "aws:ResourceAccount", values: { items: [{ value }] } }] },
    },
  });
  const role = { "role.json": document(allow(["s3:GetObject", "ec2:RunInstances"])) };
  const bucket = { "bucket.json": document(to({ AWS: SESSION }, allow("s3:GetObject", "arn:aws:s3:::reports/*"))) };
  const idle = { "role.json": document(allow("sqs:*")) };

  test.each([
    [OURS, role, "allowed"],
    [THEIRS, role, "depends"],
    [THEIRS, { ...role, ...bucket }, "allowed"],
    [OURS, { ...idle, ...bucket }, "allowed"],
    [THEIRS, { ...idle, ...bucket }, "implicit-deny"],
  ])("says whose a bucket is (%#)", (account, files, decision) =>
    expect(ask(decoded("s3:GetObject", OBJECT, account), files).decision).toBe(decision),
  );

  test("asks for no policy on another account's image", () =>
    expect(ask(decoded("ec2:RunInstances", "arn:aws:ec2:eu-west-1::image/ami-1", THEIRS), role).decision).toBe(
      "allowed",
    ));
});

describe("a session policy that AWS does not blame", () => {
  const [SENDS, READS] = [document(allow("sqs:SendMessage")), document(allow("s3:GetObject"))];
  const decide = (files, who = SESSION) => ask(line("sqs:SendMessage", QUEUE, { who }), files).decision;

  test.each(["session.json", "ci-session.json", "sessionPolicy.json", "app/session-policy.json"])(
    "in %s limits, and grants nothing",
    (name) => {
      expect(decide({ "role.json": READS, [name]: SENDS })).toBe("implicit-deny");
      expect(decide({ "role.json": SENDS, [name]: READS })).toBe("implicit-deny");
      expect(decide({ "role.json": SENDS, [name]: SENDS })).toBe("allowed");
      expect(decide({ [name]: SENDS })).toBe("depends");
    },
  );

  test.each(["session-manager.json", "sessions-table.json", "ssm-session.json"])("is not what %s holds", (name) =>
    expect(decide({ [name]: SENDS })).toBe("allowed"),
  );

  test("neither limits an IAM user nor grants to one", () => {
    expect(decide({ "user.json": SENDS, "session.json": READS }, USER)).toBe("allowed");
    expect(decide({ "user.json": READS, "session.json": SENDS }, USER)).toBe("implicit-deny");
  });
});

test.each([
  ["logs.eu-west-2.amazonaws.com", "allowed"],
  ["logs.amazonaws.com", "allowed"],
  ["logs.us-east-1.amazonaws.com", "implicit-deny"],
])("a key's policy for %s is %s for a log group in eu-west-2", (Service, decision) => {
  const refusal = `The specified KMS key does not exist or is not allowed to be used with Arn 'arn:aws:logs:eu-west-2:${OURS}:log-group:app'`;
  expect(ask(refusal, { "key.json": document(to({ Service }, allow("kms:*"))) }).decision).toBe(decision);
});
