import { expect, test } from "vitest";
import { sayCondition } from "../../src/diff/deployed-when.js";
import { betweenCommits, resultsOf } from "../helpers/changes.js";

const TEMPLATE = `Transform: AWS::Serverless-2016-10-31
Resources:
  Orders: {Type: AWS::SNS::Topic}
  Refunds: {Type: AWS::SNS::Topic}
  Report:
    Type: AWS::Serverless::Function
    Connectors:
      Tell: {Properties: {Destination: {Id: Refunds}, Permissions: [Write]}}
    Properties:
      AutoPublishAlias: live
      Events:
        Daily: {Type: Schedule, Properties: {Schedule: rate(1 day)}}
        Match: {Type: EventBridgeRule, Properties: {Pattern: {source: [shop]}, DeadLetterConfig: {Type: SQS}}}
        Sensor: {Type: IoTRule, Properties: {Sql: x}}
        Queued: {Type: SNS, Properties: {Topic: !Ref Orders, SqsSubscription: true}}
  Resize:
    Type: AWS::Lambda::Function
    Properties: {Handler: resize.run, Role: "arn:aws:iam::111122223333:role/resize"}
  Allow:
    Type: AWS::Lambda::Permission
    Properties: {FunctionName: !Ref Resize, Action: "lambda:InvokeFunction", Principal: "444455556666"}
`;

const edited = (...edits) =>
  betweenCommits(
    { "t.yaml": TEMPLATE },
    { "t.yaml": edits.reduce((text, [before, after]) => text.replaceAll(before, after), TEMPLATE) },
  );

test.each(["Daily", "Match", "Sensor", "Queued", "Tell", "Report", "Resize"])(
  "renaming %s is no change",
  async (name) => {
    expect(resultsOf(await edited([name, `${name}Two`]))).toEqual([]);
  },
);

test("the guess is told for what the user declared, and not for what SAM generates", async () => {
  expect((await edited(["Resize", "Crop"], ["Daily", "Nightly"])).notes).toEqual([
    "`Crop` was taken to be `Resize` under a new name.",
  ]);
});

test.each([
  ["Resize", "resize.run", "purge.run"],
  ["Resize", '"444455556666"', '"*"'],
  ["Match", "[shop]", "[anyone]"],
  ["Queued", "!Ref Orders", "!Ref Refunds"],
])("renaming %s does not hide that %s became %s", async (name, before, after) => {
  expect(resultsOf(await edited([name, `${name}Two`], [before, after]))).not.toEqual([]);
});

test("the note on a renamed nested stack names both stacks", async () => {
  const files = (id) => ({
    "a.yaml": `Resources:\n  ${id}: {Type: AWS::Serverless::Application, Properties: {Location: b.yaml}}\n`,
    "b.yaml": "Resources:\n  Work: {Type: AWS::Serverless::Function, Properties: {Handler: a.b}}\n",
  });
  expect((await betweenCommits(files("Old"), files("New"))).notes).toEqual([
    "`New/Work` was taken to be `Old/Work` under a new name.",
  ]);
});

test.each([
  ["sls:stage is not prod", "`sls:stage` is not `prod`"],
  ["not sls:stage is not prod", "`sls:stage` is `prod`"],
])("the condition %s is put into words", (label, words) => {
  expect(sayCondition(label)).toBe(words);
});
