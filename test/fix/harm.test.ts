import { describe, expect, test } from "vitest";
import { decision } from "../helpers/evaluate.js";
import { fix } from "../helpers/fix.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, deny, equals, findingsIn, policy, read } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const OURS = equals("aws:ResourceTag/team", "blue");
const SENT = equals("aws:RequestTag/team", "blue");
const GUARDED = allow("ec2:TerminateInstances", "*", OURS);
const INSTANCES = "arn:aws:ec2:*:*:instance/i-*";
const helpOf = (text, path, wanted) => findingsIn(text, path).find(({ rule }) => rule === wanted).help;

describe.each(["bare.json", "template.yaml", "blocks.tf"])("in %s, a dead name", (path) => {
  test.each([
    [[GUARDED, allow("ec2:CreateTag", "*", SENT)], "void the guard on `aws:ResourceTag/team`"],
    [[GUARDED, allow("ec2:CreateTag", "arn:aws:ec2:*:*:instance/i-1")], "void the guard on `aws:ResourceTag/team`"],
    [[GUARDED, allow("ec2:TerminateInstance")], "Remove it."],
    [
      [allow("ec2:StopInstances", INSTANCES), deny("ec2:StopInstances", "*", OURS), allow("ec2:DeleteTag", INSTANCES)],
      "the holder could change that tag",
    ],
    [[allow("iam:PutRolePolicyy")], "raise its own rights"],
    [[allow("s3:HeadBucket")], "reach every `bucket`"],
    [[allow("s3:ListObjectsV2", "arn:aws:s3:::*")], "reach every `bucket`"],
    [[allow("s3:HeadObject", "arn:aws:s3:::*/*")], "reach every `object`"],
    [[allow("secretsmanager:GetSecretValues")], "reach every `Secret`"],
    [[allow("cognito-idp:ListUser")], "reach every `userpool`"],
    [[allow("rds:DescribeDBClusters", "arn:aws:rds:*:*:cluster:a"), allow("docdb:DescribeDBClusters")], "Remove it."],
  ])("%#: is left where the real action would do harm, and the help does not advise that", (statements, harm) => {
    const text = FORMATS[path](statements);
    expect(fix(text, path, { values: {} }).text).toBe(text);
    expect(helpOf(text, path, "unknown-action")).toContain(harm);
  });

  test.each([
    [allow("s3:HeadBucket", "arn:aws:s3:::reports"), "s3:ListBucket"],
    [allow("secretsmanager:GetSecretValues", "*", OURS), "secretsmanager:GetSecretValue\\b"],
    [allow("s3:HeadObject", "arn:aws:s3:::reports/*"), "s3:GetObject"],
    [allow("docdb:DescribeDBClusters"), "rds:DescribeDBClusters"],
    [deny("s3:HeadBucket"), "s3:ListBucket"],
  ])("%#: is still corrected where it is confined, only describes, or denies", (statement, name) => {
    expect(fix(FORMATS[path]([statement]), path).text).toMatch(new RegExp(name));
  });
});

test("a dead ARN is not corrected into one that opens every table", () => {
  const text = policy(allow("dynamodb:GetItem", "arn:aws:dynamodb:*:*:tables/*"));
  expect(fix(text)).toMatchObject({ text, reasons: [expect.stringContaining("would open every `table`")] });
  expect(fix(policy(allow("dynamodb:GetItem", "arn:aws:dynamodb:*:*:tables/a"))).text).toContain(":table/a");
});

test("a guard is kept even where `guard-bypass` would say only info", () => {
  const queues = "arn:aws:sqs:eu-west-1:111122223333:app-*";
  const text = policy(
    allow("sqs:DeleteQueue", queues, OURS),
    allow("sqs:CreateQueue", queues),
    allow("sqs:TagQueue", queues.replace(":sqs:", ":sq:")),
  );
  expect(fix(text)).toMatchObject({ text, reasons: [expect.stringContaining("would void the guard")] });
});

test("a tag guard is added together with the repair of the tagging that would void it", () => {
  const { text } = fix(policy(allow("ec2:StopInstances"), allow("ec2:CreateTags")));
  expect(JSON.parse(text).Statement.map(({ Condition }) => Condition)).toEqual([OURS, OURS]);
});

describe("a call that may name no resource", () => {
  test.each([
    ["sns:Publish", "text messages"],
    ["sms-voice:SendTextMessage", "names no resource"],
  ])("%s on `*` gets no tag, and the help says why", (action, calls) => {
    const text = policy(allow(action));
    expect(fix(text)).toMatchObject({ text, reasons: [expect.stringContaining(calls)] });
    expect(helpOf(text, "p.json", "tag-conditionable")).toContain(calls);
  });

  test("gets a tag once its statement names topics", () => {
    const { text, result } = fix(policy(allow("sns:Publish", "arn:aws:sns:*:*:*")));
    expect(JSON.parse(text).Statement).toEqual([allow("sns:Publish", "arn:aws:sns:*:*:*", OURS)]);
    expect(result.repaired[0].cautions.join()).toContain("push notifications");
  });

  test("gets no resource tag from a house rule either", async () => {
    const houseRules = [
      { id: "owned", actions: ["sns:Publish"], conditions: OURS, reason: "Teams share the account." },
    ];
    const text = policy(allow("sns:Publish"));
    const { run, read: readFile } = project({ "p.json": text, "policy-lint.json": JSON.stringify({ houseRules }) });
    expect((await run("fix --write --rule house/owned p.json")).stdout).toContain("text messages");
    expect(readFile("p.json")).toBe(text);
  });

  test.each(["ec2:DeleteKeyPair", "ec2:ReleaseAddress", "events:DeleteRule"])("%s always names one", (action) => {
    expect(JSON.parse(fix(policy(allow(action))).text).Statement).toEqual([allow(action, "*", OURS)]);
  });
});

describe("a copy", () => {
  const TAGGED = { "aws:RequestTag/team": "blue" };
  const SIDES = {
    "ec2:CopySnapshot": ["arn:aws:ec2:eu-west-1::snapshot/snap-1", "arn:aws:ec2:eu-west-1::snapshot/*"],
    "ec2:CopyVolumes": [
      "arn:aws:ec2:eu-west-1:111122223333:volume/vol-1",
      "arn:aws:ec2:eu-west-1:111122223333:volume/*",
    ],
  };
  const tagging = (action) => allow("ec2:CreateTags", "*", equals("ec2:CreateAction", action.slice(4)));
  const PATHS = ["bare.json", "template.yaml", "sub.yaml", "blocks.tf", "jsonencode.tf"];
  const cases = PATHS.flatMap((path) => Object.keys(SIDES).map((action) => [action, path]));

  test.each(cases)("%s in %s must tag what it makes, and still reads its source", (action, path) => {
    const { policies } = read(fix(FORMATS[path]([allow(action), tagging(action)]), path).text, path);
    const [source, made] = SIDES[action].map((resource) => ({ action, resource }));
    expect([decision(policies, source), decision(policies, made, TAGGED), decision(policies, made)]).toEqual([
      "allowed",
      "allowed",
      "implicit-deny",
    ]);
  });

  test.each(PATHS)("in %s, gains the side that it lacks, and keeps the guard on its source", (path) => {
    const action = "ec2:CopySnapshot";
    const before = FORMATS[path]([allow(action, "arn:aws:ec2:*::snapshot/snap-*", OURS)]);
    const { policies } = read(fix(before, path).text, path);
    const [source, made] = SIDES[action].map((resource) => decision(policies, { action, resource }));
    expect([source, made]).toEqual(["implicit-deny", "allowed"]);
  });

  test.each(["ec2:CopyImage", "rds:CopyDBSnapshot", "fsx:CopyBackup", "appstream:CopyImage"])(
    "%s gets no tag",
    (action) => {
      const text = policy(allow(action));
      expect(fix(text)).toMatchObject({ text, reasons: [expect.stringContaining("a source and a copy")] });
    },
  );
});
