import { describe, expect, test } from "vitest";
import { block, encoded, json, lintFiles, resource as tf } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { documentOf, grant, ref, resource, role, sub } from "../helpers/links.js";
import { findingsIn } from "../helpers/policies.js";

const of = (rule, text, path = "t.json") => findingsIn(text, path, { rules: [rule] });
const severitiesOf = (...given) => of(...given).map(({ severity }) => severity);
const stack = (statements, more = {}, others = {}) =>
  JSON.stringify({ ...more, Resources: { R: role("lambda", statements), ...others } }, undefined, 2);
const send = (Resource) => grant("sqs:SendMessage", Resource);

describe("a partition that is written out", () => {
  const mixed = [send(sub("arn:${AWS::Partition}:sqs:*:*:a")), send("arn:aws:sqs:*:*:b")];

  test("is info in a deployed policy, unless the template names another partition", () => {
    const Conditions = { Gov: { "Fn::Equals": [ref("AWS::Partition"), "aws-us-gov"] } };
    expect(severitiesOf("invalid-arn", stack(mixed))).toEqual(["info"]);
    expect(severitiesOf("invalid-arn", stack(mixed, { Conditions }))).toEqual(["warning"]);
  });

  test("is a warning in a policy that nobody holds", () => {
    const Resources = { P: resource("IAM::ManagedPolicy", { PolicyDocument: documentOf(...mixed) }) };
    expect(severitiesOf("invalid-arn", JSON.stringify({ Resources }))).toEqual(["warning"]);
  });

  test.each([
    ['region = "cn-north-1"', "warning"],
    ['region = "eu-west-1" # not cn-north-1', "info"],
  ])("with a provider's %s in another file: %s", async (region, severity) => {
    const policy = encoded(send("arn:${var.partition}:sqs:*:*:a"), send("arn:aws:sqs:*:*:b"));
    const main =
      tf("aws_iam_role", "r") + tf("aws_iam_role_policy", "p", "role = aws_iam_role.r.id", `policy = ${policy}`);
    const { findings } = await lintFiles({ "main.tf": main, "provider.tf": block('provider "aws"', region) });
    expect(findings.filter(({ rule }) => rule === "invalid-arn")).toMatchObject([{ severity }]);
  });
});

describe("invalid-arn gives the whole ARN", () => {
  test.each([
    [
      "athena:GetWorkGroup",
      "arn:aws:athena::111122223333:workgroup/main",
      "arn:aws:athena:*:111122223333:workgroup/main",
    ],
    ["iam:GetRole", "arn:aws:iam:eu-west-1:111122223333:role/app", "arn:aws:iam::111122223333:role/app"],
  ])("for %s on %s", (action, wrong, right) => {
    const text = json(grant(action, wrong));
    expect(of("invalid-arn", text)).toMatchObject([
      { help: `Write \`${right}\`.`, message: expect.not.stringContaining("session") },
    ]);
    expect(fix(text, "p.json", { infers: true }).text).toBe(text.replace(wrong, right));
  });

  test.each([
    ["sqs:SendMessage", "SQS::Queue", '{ "Fn::GetAtt": ["It", "Arn"] }'],
    [
      "elasticache:ModifyReplicationGroup",
      "ElastiCache::ReplicationGroup",
      '{ "Fn::Sub": "arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:replicationgroup:${It}" }',
    ],
  ])("for %s on the Ref of an %s", (action, type, right) => {
    const text = stack([grant(action, ref("It"))], {}, { It: resource(type) });
    expect(of("invalid-arn", text)).toMatchObject([{ help: `Write \`${right}\`.` }]);
    expect(of("invalid-arn", fix(text, "t.json").text)).toEqual([]);
  });

  test("as info, if the holder has the action there anyway", () => {
    const wrong = grant("iam:GetRole", "arn:aws:iam:eu-west-1:111122223333:role/app");
    expect(severitiesOf("invalid-arn", json(wrong, grant("iam:GetRole")))).toEqual(["info"]);
    expect(severitiesOf("invalid-arn", json(wrong, grant("iam:GetRole", "arn:aws:iam::*:role/b")))).toEqual([
      "warning",
    ]);
  });

  test("for a queue's id in Terraform", () => {
    const statement = '{ Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.q.id }';
    const text =
      tf("aws_sqs_queue", "q") + tf("aws_iam_policy", "p", `policy = jsonencode({ Statement = [${statement}] })`);
    expect(of("invalid-arn", text, "main.tf")).toMatchObject([{ help: "Write `aws_sqs_queue.q.arn`." }]);
    expect(fix(text, "main.tf").text).toContain("aws_sqs_queue.q.arn");
  });

  test("for a stack with colons in place of slashes", () => {
    const start = "arn:aws:cloudformation:eu-west-1:111122223333:stack";
    const text = json(grant("cloudformation:DescribeStacks", [`${start}:app:*`, `${start}/other/*`]));
    expect(of("invalid-arn", text)).toMatchObject([{ help: `Write \`${start}/app/*\`.` }]);
  });
});

describe("a value from a mapping", () => {
  const found = (Resource, Mappings) =>
    severitiesOf(
      "invalid-arn",
      stack([send(Resource)], {
        Mappings,
        Parameters: { Env: { Type: "String" } },
        Conditions: { On: { "Fn::Equals": [ref("Env"), "x"] } },
      }),
    );
  const withDefault = { "Fn::FindInMap": ["Queues", "live", "arn", { DefaultValue: "" }] };

  test("is unknown if the mapping is elsewhere, whatever its default", () => {
    expect(found(withDefault)).toEqual([]);
    expect(found(withDefault, { Queues: { "Fn::Transform": { Name: "Fill" } } })).toEqual([]);
    expect(found(withDefault, { Queues: { test: { arn: "*" } } })).toEqual(["error"]);
  });

  test("may be a filler, if a condition is there to keep its row out", () => {
    const Mappings = { Queues: { "eu-west-1": { arn: "unused" }, "us-east-1": { arn: "arn:aws:sqs:*:*:a" } } };
    const lookup = { "Fn::FindInMap": ["Queues", ref("AWS::Region"), "arn"] };
    expect(found({ "Fn::If": ["On", lookup, "*"] }, Mappings)).toEqual(["info"]);
    expect(found(lookup, Mappings)).toEqual(["error"]);
  });

  test.each([
    'lookup(var.queues, "live", "")',
    'lookup(local.queues, var.env, "")',
    'var.on ? local.queues[var.env] : "*"',
    'try(var.queues["live"], "")',
  ])("%s in Terraform is no error", (value) => {
    const statement = `{ Effect = "Allow", Action = "sqs:SendMessage", Resource = ${value} }`;
    const text =
      block("locals", 'queues = { test = "unused", live = "arn:aws:sqs:*:*:a" }') +
      block('variable "queues"', "default = {}") +
      tf("aws_iam_policy", "p", `policy = jsonencode({ Statement = [${statement}] })`);
    expect(severitiesOf("invalid-arn", text, "main.tf")).not.toContain("error");
  });
});

describe("a dead name", () => {
  const deny = (more) => ({ Effect: "Deny", Resource: "*", ...more });

  test.each([
    ["info", [grant("s3:HeadBucket"), grant("s3:ListBucket", "arn:aws:s3:::a")]],
    ["warning", [grant("s3:HeadBucket", "arn:aws:s3:::b"), grant("s3:ListBucket", "arn:aws:s3:::a")]],
    ["info", [grant(["kinesis:PutRecord", "kinesis:PutRecordBatch"], "arn:aws:firehose:*:*:*")]],
    ["info", [grant(["s3:PutObject", "s3:PutObjectVersion"], "arn:aws:s3:::a/*")]],
    ["info", [grant(["sqs:*", "sqs:Frobnicate"])]],
    ["info", [deny({ NotAction: ["account:PutChallengeQuestions", "account:CloseAccount"] })]],
    ["info", [deny({ NotAction: ["iam:PutPolicy", "iam:AttachUserPolicy"] })]],
    ["warning", [deny({ NotAction: ["iam:ListMFADevice", "iam:GetUser"] })]],
    ["info", [deny({ Action: "account:PutChallengeQuestions" })]],
    ["warning", [deny({ Action: "cloudtrail:DeleteAllTrailsNow" })]],
  ])("is %s in %j", (severity, statements) => {
    expect(severitiesOf("unknown-action", json(...statements))).toEqual([severity]);
  });

  test("is told the action with the nearest name, which --infer writes", () => {
    const text = json(grant("s3:ReplicationTags", "arn:aws:s3:::a/*"));
    expect(fix(text).text).toBe(text);
    expect(fix(text, "p.json", { infers: true }).text).toBe(text.replace("Replication", "Replicate"));
  });

  test("is not simply corrected where anyone would get the action", () => {
    const text = json(grant("s3:HeadBucket", "arn:aws:s3:::a", { Principal: "*" }));
    expect(of("unknown-action", text)[0].help).toContain("open to anyone");
  });

  test("is removed without --widen once its purpose is met", () => {
    const text = json(grant(["s3:GetObject", "s3:HeadObject"], "arn:aws:s3:::a/*"));
    expect(fix(text, "p.json", { widens: false, includesInfo: true }).text).not.toContain("HeadObject");
  });
});

test("a snapshot's escaped variables are those of its Fn::Sub", () => {
  const printed = stack([send(sub("arn:aws:sqs:${AWS::Region}:${AWS::AccountId}:${!a}`"))]).replace(
    /(["\]}])\n/g,
    "$1,\n",
  );
  const text = `exports[\`stack 1\`] = \`\n${printed.replace(/\$\{|`/g, "\\$&")}\n\`;\n`;
  expect(of("invalid-arn", text, "a.test.ts.snap")[0].message).toContain("sqs:${AWS::Region}:");
  expect(
    of("policy-grammar", text, "a.test.ts.snap")
      .map(({ message }) => message)
      .join(),
  ).not.toContain("Fn::Sub");
});

test("an Id in an identity policy is info", () => {
  expect(severitiesOf("policy-grammar", JSON.stringify({ Id: "a", ...documentOf(send("*")) }))).toEqual(["info"]);
});

test("the advice on size fits the kind of policy", () => {
  const arns = (count) => Array.from({ length: count }, (_, index) => `arn:aws:iam::111122223333:role/app-${index}`);
  const trust = json({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: arns(70) } });
  expect(of("policy-size", trust)[0].help).toMatch(/^A role has only one trust policy.*`trustLimit`/);
  expect(of("policy-size", stack([grant("iam:GetRole", arns(300))]))[0].help).toMatch(
    /^Move some statements to a managed policy[^`]*$/,
  );
});
