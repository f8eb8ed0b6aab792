// Inputs that bring out every finding whose identity is a sentence. Pins are made from them, so they never change.
import { allow, deny, ec2, equals, policy, ROLE } from "../helpers/statements.js";

const document = (members) => JSON.stringify({ Version: "2012-10-17", ...members }, null, 2);
const GET = allow("s3:GetObject", "arn:aws:s3:::data/*");
const ASSUME = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } };
const numbered = (folder, extension, texts) =>
  Object.fromEntries(texts.map((text, index) => [`${folder}/policy-${index}.${extension}`, text]));

const GRAMMAR = [
  JSON.stringify({ Statement: [GET] }),
  document({ Id: "x", Statement: [GET] }),
  document({ Statement: [] }),
  document({}),
  document({ Version: "2020-01-01", Statement: [GET], Statements: 1, Id: 1 }),
  document({ Statement: ["text", [], { ...GET, Effect: "Permit" }, { Action: "s3:*", Resource: "*" }] }),
  document({ Statement: [{ ...GET, Action: [1, null], Resource: {}, Sid: true, Condition: [] }] }),
  document({ Statement: [{ ...GET, Condition: { Bool: 1, StringEquals: { a: {}, b: [[]] } } }] }),
  JSON.stringify(GET),
  JSON.stringify([GET]),
  policy(GET).replace('"Effect"', '"Effect": "Deny", "Effect"'),
  policy({ ...GET, Sid: "a b" }, { ...GET, Sid: "A" }, { ...GET, Sid: "A" }, allow("s3:GetObject", "arn:aws:s3:::→/*")),
  policy({ ...GET, Condition: { StringEqual: { "aws:userid": "a" }, "aws:userid": "a" } }),
  policy({ Effect: "Allow" }, { ...GET, NotAction: "s3:*" }, { ...GET, Action: [] }),
  policy({ ...ASSUME, Resource: "*" }, { ...ASSUME, Principal: "me" }, { ...ASSUME, Principal: 1 }, { Effect: "Deny" }),
  policy({ ...GET, Principal: { Role: "a" } }, GET),
];

const START = '{ "Version": "2012-10-17", "Statement": ';
const JSON_FAULTS = [
  '[] "Id": "a" }',
  '[], "Id" "a" }',
  "[], 1: 2 }",
  ", }",
  "[] ]",
  "[ {} }",
  "[] } x",
  "[] } {}",
  "// none\n[] }",
  '"a\n }',
  '"a\tb" }',
  '"\\q" }',
  "1. }",
  "[], }",
  "['a'] }",
  "[",
].map((rest) => START + rest);

const HCL_FAULTS = [
  "/* a",
  "a = ",
  "a = [1 2]",
  "a = 1 2",
  "a = { b c }",
  "a = { b = 1 c = 2 }",
  "a = [for b of c : b]",
  'a = "b',
  'a = "\\q"',
  'a = "%{ if b }"',
  'a = "%{ endif }"',
  'a = "%{ while }"',
  "a = <<EOT\nb",
  'a "${b}" {}',
  "a b =",
  "a {",
  "a =\n",
  "1",
].map((rest) => `resource "aws_iam_policy" "p" {}\n${rest}`);

const YAML_START = "Version: 2012-10-17\nStatement:\n  - Effect: Allow\n    Action: s3:GetObject\n";

export const FAULTY = {
  ...numbered("grammar", "json", GRAMMAR),
  "grammar/scp.json": policy({ Effect: "Deny" }),
  "grammar/boundary.json": document({ Id: "x", Statement: [{ Effect: "Deny" }] }),
  ...numbered("json", "json", [...JSON_FAULTS, ""]),
  ...numbered("hcl", "tf", HCL_FAULTS),
  ...numbered("yaml", "yaml", [
    `${YAML_START}    Resource: *all\n`,
    `${YAML_START}   Resource: [\n`,
    ...["passrole-service: unused", "passrol-service: misspelt", "zzzzzz: no such rule", "no reason"].map(
      (comment) => `# policy-lint-ignore ${comment}\n${YAML_START}    Resource: arn:aws:s3:::data/*\n`,
    ),
  ]),
  "broad.json": policy(
    { Effect: "Allow", Action: "iam:PassRole", NotResource: ROLE },
    allow("kms:*"),
    allow(["ec2:DeleteVolume", "ec2:DeleteTags", "ec2:DeleteVolum"], ec2("volume")),
    allow("s3:GetObject", ["arn:aws:s3:eu-west-1::data/*", "data"], equals("aws:SourceIP", "10.0.0.0/8")),
    allow("ec2:CreateVolume", ec2("volume"), equals("aws:RequestTag/team", "b*")),
    allow("sqs:SendMessage", "*", equals("sqs:NoSuchKey", "a")),
    deny("kms:CreateGrant", "arn:aws:kms:*:*:key/root"),
  ),
};

/** Uses every setting. */
export const CONFIG = {
  $schema: "./node_modules/policy-lint/schemas/config.schema.json",
  rules: { "policy-size": ["error", { limit: 900, trustLimit: 900 }], "unknown-action": "off", "invalid-arn": "info" },
  ignore: ["hcl/policy-1*", "!hcl/policy-1.tf"],
  kinds: { "grammar/policy-1.json": "boundary" },
  suppress: [
    { rule: "tag-conditionable", reason: "Shared", files: ["broad.json"], actions: ["ec2:DeleteT*"] },
    { rule: "missing-resource-arn", reason: "Unused", sid: "LaunchFrom", resourceTypes: ["snapshot"] },
    { rule: "kms-create-grant", reason: "Matches nothing", sid: "Gone" },
  ],
  fix: { tag: { team: "blue" }, passedToService: ["ec2.amazonaws.com"], viaService: ["ec2.*.amazonaws.com"] },
};

export const STALE_BASELINE = { version: 1, findings: [{ file: "broad.json", rule: "policy-size", severity: "info" }] };

const PUBLIC = { Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: "arn:aws:s3:::site/images/*" };
const OPERATOR = policy(
  allow("iam:PassRole"),
  deny("iam:PassRole", ROLE),
  allow("iam:PutRolePolicy"),
  allow(["ec2:DeleteVolume", "ec2:CreateTags"]),
  allow("ec2:DeleteVolume", "*", equals("aws:ResourceTag/team", "blue")),
  allow("kms:CreateGrant"),
);
const inline = (...Statement) => ({ Statement });

/** Copies in a family, which bring out all that version 2 of the baseline has, and each rule about too much access. */
export const FAMILY = {
  "policy-lint.json": {
    families: ["family/*"],
    houseRules: [
      {
        id: "grants",
        actions: ["kms:CreateGrant"],
        conditions: { Bool: { "kms:GrantIsForAWSResource": "true" } },
        reason: "Keys are lent only to AWS services.",
      },
    ],
  },
  "family/1/operator.json": OPERATOR,
  "family/2/operator.json": OPERATOR,
  "family/1/bucket.json": policy(PUBLIC),
  "family/2/bucket.json": policy({ ...PUBLIC, Principal: { AWS: ROLE } }),
  "family/1/admin.json": policy(allow("iam:*")),
  "family/1/worker.json": {
    Transform: "AWS::Serverless-2016-10-31",
    Resources: {
      Worker: {
        Type: "AWS::Serverless::Function",
        Properties: { Policies: [inline(GET), inline(allow("ec2:DeleteSnapshot"))] },
      },
    },
  },
};
