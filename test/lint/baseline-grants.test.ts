// A baseline excuses the grant that it recorded and any narrower one, and no wider one.
import { describe, expect, test } from "vitest";
import { BASELINE, recorded } from "../helpers/baselines.js";
import { repository } from "../helpers/project.js";
import { allow, deny, equals, policy } from "../helpers/statements.js";

const documentOf = (Statement) => ({ Version: "2012-10-17", Statement });
const isTrust = ([{ Action }]) => String(Action).startsWith("sts:");
const hasPrincipal = ([first]) => "Principal" in first || "NotPrincipal" in first;
const template = (Resources, more = {}) => ({ "t.json": { ...more, Resources } });
const roleWith = (...documents) => ({
  Type: "AWS::IAM::Role",
  Properties: {
    Policies: documents.map((own, index) => ({ PolicyName: `p${index}`, PolicyDocument: documentOf(own) })),
  },
});

const FORMATS = {
  JSON: (statements) => ({ "p.json": policy(...statements) }),
  CloudFormation(statements) {
    const document = documentOf(statements);
    if (isTrust(statements))
      return template({ Role: { Type: "AWS::IAM::Role", Properties: { AssumeRolePolicyDocument: document } } });
    if (hasPrincipal(statements))
      return template({ Site: { Type: "AWS::S3::BucketPolicy", Properties: { PolicyDocument: document } } });
    return template({ Role: roleWith(statements) });
  },
  Terraform(statements) {
    const [type, argument] = isTrust(statements)
      ? ["aws_iam_role", "assume_role_policy"]
      : [hasPrincipal(statements) ? "aws_s3_bucket_policy" : "aws_iam_policy", "policy"];
    return { "main.tf": `resource "${type}" "p" {\n  ${argument} = jsonencode(${policy(...statements)})\n}\n` };
  },
};

const HOUSE = {
  "policy-lint.json": {
    houseRules: [{ id: "no-purge", actions: ["sqs:PurgeQueue"], forbid: true, reason: "Loses work." }],
  },
};
const [EU, US] = ["eu-west-1", "us-east-1"];
const volumes = (region) => `arn:aws:ec2:${region}:*:volume/*`;
const role = (name) => `arn:aws:iam::111122223333:role/${name}`;
const site = (prefix) => `arn:aws:s3:::site/${prefix}`;
const queue = (name) => `arn:aws:sqs:*:*:${name}`;
const inRegions = (...regions) => equals("aws:RequestedRegion", regions);
const fromRange = (range) => ({ IpAddress: { "aws:SourceIp": range } });
const outsideRegions = (...regions) => ({ StringNotEquals: { "aws:RequestedRegion": regions } });
const open = (Resource, Condition?) => ({ ...allow("s3:GetObject", Resource, Condition), Principal: "*" });
const GITHUB = "token.actions.githubusercontent.com";
const github = (...subjects) => ({
  Effect: "Allow",
  Action: "sts:AssumeRoleWithWebIdentity",
  Principal: { Federated: `arn:aws:iam::111122223333:oidc-provider/${GITHUB}` },
  Condition: subjects.length > 0 ? { StringLike: { [`${GITHUB}:sub`]: subjects } } : undefined,
});
const DELETE = allow("ec2:DeleteVolume");
const GUARDED = allow("ec2:DeleteVolume", "*", equals("aws:ResourceTag/team", "blue"));
const TO_EC2 = equals("iam:PassedToService", "ec2.amazonaws.com");
const allBut = (Action, ...NotResource) => ({ Effect: "Allow", Action, NotResource });
const allowAllBut = (...NotAction) => ({ Effect: "Allow", NotAction, Resource: "*" });
const NO_TLS = { Bool: { "aws:SecureTransport": "false" } };

/** The rule, what changes, and the narrower and the wider statements. */
const PAIRS = [
  [
    "tag-conditionable",
    "Resource",
    [allow("ec2:DeleteVolume", volumes(EU))],
    [allow("ec2:DeleteVolume", volumes("*"))],
  ],
  [
    "tag-conditionable",
    "Resource of a wildcard",
    [allow("ec2:Delete*", volumes(EU))],
    [allow("ec2:Delete*", volumes("*"))],
  ],
  ["tag-conditionable", "a condition", [{ ...DELETE, Condition: inRegions(EU) }], [DELETE]],
  [
    "tag-conditionable",
    "a condition's values",
    [{ ...DELETE, Condition: inRegions(EU) }],
    [{ ...DELETE, Condition: inRegions(EU, US) }],
  ],
  [
    "tag-conditionable",
    "IfExists",
    [{ ...DELETE, Condition: equals("aws:SourceVpc", "vpc-1") }],
    [{ ...DELETE, Condition: { StringEqualsIfExists: { "aws:SourceVpc": "vpc-1" } } }],
  ],
  [
    "tag-conditionable",
    "NotResource",
    [allBut("ec2:DeleteVolume", volumes(EU), volumes(US))],
    [allBut("ec2:DeleteVolume", volumes(EU))],
  ],
  ["tag-conditionable", "NotAction", [allowAllBut("iam:*", "s3:*")], [allowAllBut("iam:*")]],
  ["tag-conditionable", "a Deny", [DELETE, deny("ec2:*", volumes(EU))], [DELETE]],
  ["tag-conditionable", "a conditional Deny", [DELETE, deny("*", "*", outsideRegions(EU))], [DELETE]],
  [
    "tag-conditionable",
    "a Deny's condition",
    [DELETE, deny("*", "*", outsideRegions(EU))],
    [DELETE, deny("*", "*", outsideRegions(EU, US))],
  ],
  [
    "tag-conditionable",
    "a Deny's actions",
    [allow("ec2:*"), deny(["ec2:DeleteVpc", "ec2:DeleteSubnet"])],
    [allow("ec2:*"), deny("ec2:DeleteVpc")],
  ],
  ["open-principal", "Resource", [open(site("images/*"))], [open(site("*"))]],
  ["open-principal", "a condition", [open(site("*"), { Bool: { "aws:SecureTransport": "true" } })], [open(site("*"))]],
  [
    "open-principal",
    "a conditional Deny",
    [open(site("*")), { ...deny("s3:*", site("*"), NO_TLS), Principal: "*" }],
    [open(site("*"))],
  ],
  [
    "open-principal",
    "NotPrincipal",
    ...[["a", "b"], ["a"]].map((names) => [
      { ...allow("s3:GetObject", site("*")), NotPrincipal: { AWS: names.map(role) } },
    ]),
  ],
  ["open-principal", "more subjects", [github("repo:acme/*")], [github("repo:acme/*", "repo:other/*")]],
  ["open-principal", "a wider subject", [github("repo:acme/*")], [github("repo:*")]],
  ["open-principal", "no subject", [github("repo:acme*")], [github()]],
  [
    "privilege-escalation",
    "an administrator's condition",
    [allow("iam:*", "*", { Bool: { "aws:MultiFactorAuthPresent": "true" } })],
    [allow("iam:*")],
  ],
  ["privilege-escalation", "an administrator's Deny", [allow("*"), deny("s3:DeleteBucket")], [allow("*")]],
  [
    "privilege-escalation",
    "a path's condition",
    [allow("iam:PutRolePolicy", "*", fromRange("203.0.113.0/24"))],
    [allow("iam:PutRolePolicy")],
  ],
  [
    "privilege-escalation",
    "a path's second statement",
    [allow("iam:PutRolePolicy", "*", fromRange("203.0.113.0/24"))],
    [
      allow("iam:PutRolePolicy", "*", fromRange("203.0.113.0/24")),
      allow("iam:PutRolePolicy", "*", fromRange("198.51.100.0/24")),
    ],
  ],
  [
    "privilege-escalation",
    "another path's condition",
    [allow("iam:PutRolePolicy"), allow("iam:CreateAccessKey", "*", fromRange("203.0.113.0/24"))],
    [allow("iam:PutRolePolicy"), allow("iam:CreateAccessKey")],
  ],
  ["privilege-escalation", "a path that becomes an administrator", [allow("iam:PutRolePolicy")], [allow("iam:*")]],
  [
    "guard-bypass",
    "the open statement's Resource",
    [{ ...GUARDED, Resource: volumes(EU) }, allow("ec2:DeleteVolume", volumes(EU))],
    [{ ...GUARDED, Resource: volumes(EU) }, allow("ec2:DeleteVolume", [volumes(EU), volumes(US)])],
  ],
  [
    "guard-bypass",
    "what can be tagged",
    [GUARDED, allow("ec2:CreateTags", volumes(EU))],
    [GUARDED, allow("ec2:CreateTags", volumes("*"))],
  ],
  [
    "guard-bypass",
    "what the tag guards",
    [{ ...GUARDED, Resource: volumes(EU) }, allow("ec2:CreateTags")],
    [GUARDED, allow("ec2:CreateTags")],
  ],
  [
    "passrole-service",
    "a condition",
    [allow("iam:PassRole", role("a"), inRegions(EU))],
    [allow("iam:PassRole", role("a"))],
  ],
  [
    "passrole-service",
    "a conditional Deny",
    [allow("iam:PassRole"), deny("iam:PassRole", role("admin"), inRegions(EU))],
    [allow("iam:PassRole")],
  ],
  [
    "passrole-scope",
    "more services",
    [allow("iam:PassRole", "*", TO_EC2)],
    [allow("iam:PassRole", "*", equals("iam:PassedToService", ["ec2.amazonaws.com", "rds.amazonaws.com"]))],
  ],
  ["kms-create-grant", "a condition", [allow("kms:CreateGrant", "*", inRegions(EU))], [allow("kms:CreateGrant")]],
  ["house/no-purge", "Resource", [allow("sqs:PurgeQueue", queue("a"))], [allow("sqs:PurgeQueue", queue("a*"))]],
  [
    "house/no-purge",
    "a condition",
    [allow("sqs:PurgeQueue", queue("a"), inRegions(EU))],
    [allow("sqs:PurgeQueue", queue("a"))],
  ],
];

const rulesOf = (findings) => findings.map(({ rule }) => rule);

describe.each(Object.entries(FORMATS))("in %s", (_, filesOf) => {
  test.each(PAIRS)("%s is reported again when wider, and not when narrower: %s", async (rule, _, narrow, wide) => {
    const fromNarrow = await recorded({ ...HOUSE, ...filesOf(narrow) });
    expect(fromNarrow.shown()).toEqual([]);
    expect(rulesOf(fromNarrow.entries())).toContain(rule);
    expect(rulesOf(fromNarrow.shown(filesOf(wide)))).toContain(rule);
    const fromWide = await recorded({ ...HOUSE, ...filesOf(wide) });
    expect(rulesOf(fromWide.shown(filesOf(narrow)))).not.toContain(rule);
  });
});

const shownAfter = async (before, after, options?) =>
  rulesOf((await recorded(before)).shown(after, options)).filter((rule) => rule !== "unused-suppression");

const [A, B] = [site("a/*"), site("b/*")];

test.each([
  ["split by resource", [open([A, B])], [open(B), open(A)]],
  ["merged", [open(A), open(B)], [open([B, A])]],
  ["narrowed and split", [allow("iam:PassRole")], [allow("iam:PassRole", role("a")), allow("iam:PassRole", role("b"))]],
  [
    "split by a condition's values",
    [{ ...DELETE, Condition: inRegions(EU, US) }],
    [EU, US].map((region) => ({ ...DELETE, Condition: inRegions(region) })),
  ],
  [
    "beside a split Deny",
    [DELETE, deny("ec2:*", [volumes(EU), volumes(US)])],
    [deny("ec2:Delete*", volumes(US)), DELETE, deny("ec2:*", volumes(EU))],
  ],
  [
    "narrowed past its Deny",
    [allow("iam:PassRole"), deny("iam:PassRole", role("admin"))],
    [allow("iam:PassRole", role("app"))],
  ],
  ["without a Deny of other actions", [DELETE, deny("s3:*")], [DELETE]],
  [
    "with its condition in a Deny",
    [{ ...DELETE, Condition: inRegions(EU) }],
    [DELETE, deny("*", "*", outsideRegions(EU))],
  ],
  [
    "with its Deny in a condition",
    [DELETE, deny("*", "*", outsideRegions(EU))],
    [{ ...DELETE, Condition: inRegions(EU) }],
  ],
  ["with its Deny in NotResource", [DELETE, deny("ec2:*", volumes(EU))], [allBut("ec2:DeleteVolume", volumes(EU))]],
  [
    "beside another action's resource",
    [allow("ec2:DeleteVolume", volumes("*"))],
    [allow(["ec2:DeleteVolume", "s3:GetObject"], [volumes("*"), A])],
  ],
  [
    "in an unknown partition",
    [allow("ec2:DeleteVolume", volumes("*"))],
    [allow("ec2:DeleteVolume", "arn:${partition}:ec2:*:*:volume/*")],
  ],
  [
    "in another partition",
    [allow("ec2:DeleteVolume", volumes("*"))],
    [allow("ec2:DeleteVolume", "arn:aws-us-gov:ec2:*:*:volume/*")],
  ],
])("a grant stays excused when it is %s", async (_, before, after) => {
  expect(await shownAfter(FORMATS.JSON(before), FORMATS.JSON(after))).toEqual([]);
});

test("a split that also widens is reported for the wider part alone", async () => {
  const { shown } = await recorded(FORMATS.JSON([open([A, B])]));
  const parts = [
    { ...open(A), Sid: "Kept" },
    { ...open(site("b*")), Sid: "Wider" },
  ];
  expect(shown(FORMATS.JSON(parts))).toMatchObject([{ sid: "Wider" }]);
});

test("a resource that fits no type of the reference is compared as it is written", async () => {
  const api = (Resource) => FORMATS.JSON([{ ...allow("execute-api:Invoke", Resource), Principal: "*" }]);
  expect(await shownAfter(api("execute-api:/prod/GET/*"), api("execute-api:/*"))).toContain("open-principal");
});

describe("in a template", () => {
  const DENY = deny("ec2:*", volumes(EU));
  const PARAMETERS = {
    Parameters: { Env: { Type: "String" } },
    Conditions: {
      Other: { "Fn::Equals": [{ Ref: "AWS::Region" }, EU] },
      Prod: { "Fn::Equals": [{ Ref: "Env" }, "prod"] },
    },
  };
  const inProd = (then, otherwise: unknown = { Ref: "AWS::NoValue" }) => ({ "Fn::If": ["Prod", then, otherwise] });
  const withRole = (...documents) => template({ Role: roleWith(...documents) }, PARAMETERS);
  const withBucket = (statement) =>
    template(
      { Site: { Type: "AWS::S3::BucketPolicy", Properties: { PolicyDocument: documentOf([statement]) } } },
      PARAMETERS,
    );
  const withBoundary = (...statements) => {
    const { Type, Properties } = roleWith([DELETE]);
    return template({
      Role: { Type, Properties: { ...Properties, PermissionsBoundary: { Ref: "Fence" } } },
      Fence: {
        Type: "AWS::IAM::ManagedPolicy",
        Properties: { PolicyDocument: documentOf([allow("ec2:*"), ...statements]) },
      },
    });
  };
  const sub = (prefix) => ({ "Fn::Sub": site(prefix) });

  test.each([
    ["a Deny in another policy goes", withRole([DELETE], [DENY]), withRole([DELETE])],
    ["a Deny in the boundary goes", withBoundary(DENY), withBoundary()],
    ["a Deny is deployed only sometimes", withRole([DELETE, DENY]), withRole([DELETE, inProd(DENY)])],
    ["a Deny that was deployed sometimes goes", withRole([DELETE, inProd(DENY)]), withRole([DELETE])],
    [
      "a condition is deployed only sometimes",
      withRole([{ ...DELETE, Condition: inRegions(EU) }]),
      withRole([{ ...DELETE, Condition: inProd(inRegions(EU)) }]),
    ],
    [
      "a condition that was deployed sometimes goes",
      withRole([{ ...DELETE, Condition: inProd(inRegions(EU)) }]),
      withRole([DELETE]),
    ],
    ["the wider branch becomes the only one", withBucket(open(inProd(A, site("*")))), withBucket(open(site("*")))],
    ["the second branch widens", withBucket(open(inProd(A, B))), withBucket(open(inProd(A, site("*"))))],
    ["the text after a parameter widens", withBucket(open(sub("${Env}/a/*"))), withBucket(open(sub("${Env}/*")))],
  ])("a grant is reported again when %s, and not the other way", async (_, narrow, wide) => {
    expect(await shownAfter(narrow, wide)).toEqual([expect.stringMatching(/tag-conditionable|open-principal/)]);
    expect(await shownAfter(wide, narrow)).toEqual([]);
  });

  test("a choice in another statement may come and go", async () => {
    const own = { ...DELETE, Condition: inProd(inRegions(EU)) };
    const other = allow("s3:GetObject", { "Fn::If": ["Other", A, B] });
    expect(await shownAfter(withRole([own, other, DENY]), withRole([own, DENY]))).toEqual([]);
    expect(await shownAfter(withRole([own, DENY]), withRole([own, other, DENY]))).toEqual([]);
  });

  test.each(["prod", "test"])("a value that settles a choice brings nothing back: %s", async (env) => {
    const files = withRole([{ ...DELETE, Condition: inProd(inRegions(EU)) }, inProd(DENY)]);
    expect(await shownAfter(files, files, { vars: [`Env=${env}`] })).toEqual([]);
  });
});

describe("in Terraform", () => {
  const module = (locals, resources, more = "") => ({
    "main.tf": `variable "env" {}
locals {
  ${locals}
}
data "aws_iam_policy_document" "site" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ${resources}
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    ${more}
  }
}
`,
  });
  const withPrefix = (prefix) => module(`prefix = "${prefix}"`, '["arn:aws:s3:::site/${local.prefix}"]');
  const TLS = 'condition {\n test = "Bool"\n variable = "aws:SecureTransport"\n values = ["true"]\n }';

  test("a grant is reported again when a local widens it, or it loses a condition block", async () => {
    expect(await shownAfter(withPrefix("a/*"), withPrefix("*"))).toEqual(["open-principal"]);
    expect(await shownAfter(module("", `["${A}"]`, TLS), module("", `["${A}"]`))).toEqual(["open-principal"]);
  });

  test("a grant is reported again when a module's caller passes a wildcard where it passed a variable", async () => {
    const passing = (env) => ({
      "main.tf": `variable "env" {}\nmodule "site" {\n  source = "./site"\n  env = ${env}\n}\n`,
      "site/main.tf": module("", '["arn:aws:s3:::site/${var.env}/a"]')["main.tf"],
    });
    expect(await shownAfter(passing("var.env"), passing('"*"'))).toEqual(["open-principal"]);
    expect(await shownAfter(passing("var.env"), passing('"prod"'))).toEqual([]);
    expect(await shownAfter(passing("var.env"), passing("var.env"), { vars: ["env=*"] })).toEqual([]);
  });

  test("reformatting an expression that is not worked out changes nothing", async () => {
    const typed = (space) => module("", `["arn:aws:s3:::\${lookup({${space}a = "x"${space}},${space}var.env)}/*"]`);
    expect(await shownAfter(typed(""), typed(" "))).toEqual([]);
  });

  test("a value that is given later is the recorded one, and excuses no wider text around it", async () => {
    const [before, values] = [withPrefix("${var.env}/a/*"), { vars: ["env=prod"] }];
    expect(await shownAfter(before, before, values)).toEqual([]);
    expect(await shownAfter(before, withPrefix("${var.env}/*"), values)).toEqual(["open-principal"]);
    expect(await shownAfter(before, withPrefix("${var.env}*/a/*"), values)).toEqual(["open-principal"]);
  });
});

describe("a reference that has gained a type", () => {
  test.each([
    ["tag-conditionable", allow("ec2:CreateTags"), "capacity-block"],
    ["resource-mismatch", allow("s3:ListBucket", A), "accesspoint"],
    ["missing-resource-arn", allow("ec2:AttachVolume", "arn:aws:ec2:*:*:volume/vol-1"), "instance"],
  ])("brings back no finding of %s", async (rule, statement, type) => {
    const { shown, entries } = await recorded(FORMATS.JSON([statement]));
    expect(entries()).toContainEqual(expect.objectContaining({ rule, resourceTypes: expect.arrayContaining([type]) }));
    const older = entries().map((entry) => ({
      ...entry,
      resourceTypes: entry.resourceTypes.map((own) => (own === type ? "other" : own)),
    }));
    expect(shown({ [BASELINE]: { version: 3, findings: older } })).toEqual([]);
  });

  test("is not taken for a type that the policy has dropped", async () => {
    const launch = (...types) =>
      FORMATS.JSON([
        allow(
          "ec2:RunInstances",
          types.map((type) => `arn:aws:ec2:*:*:${type}/x`),
        ),
      ]);
    expect(await shownAfter(launch("instance", "subnet"), launch("instance"))).toContain("missing-resource-arn");
  });
});

test("a finding that gets more severe is reported again, and one that gets milder is not", async () => {
  const at = (severity) => ({
    "policy-lint.json": { rules: { "tag-conditionable": severity } },
    ...FORMATS.JSON([DELETE]),
  });
  expect(await shownAfter(at("warning"), at("error"))).toEqual(["tag-conditionable"]);
  expect(await shownAfter(at("warning"), at("info"))).toEqual([]);
});

describe("a review", () => {
  const review = async (before, after) => {
    const repo = repository(FORMATS.JSON(before));
    repo.commit(FORMATS.JSON(after));
    const { findings, fixed } = await repo.json("review --base main");
    return { fresh: rulesOf(findings), fixed: rulesOf(fixed) };
  };

  test.each([
    ["open-principal", [open(A)], [open(site("*"))]],
    ["open-principal", [github("repo:acme*")], [github()]],
    ["tag-conditionable", [DELETE, deny("*", "*", outsideRegions(EU))], [DELETE]],
    ["tag-conditionable", [DELETE], [allow("ec2:*")]],
    ["privilege-escalation", [allow("iam:PutRolePolicy")], [allow("iam:*")]],
    ["passrole-service", [allow("iam:PassRole", "*", TO_EC2)], [allow("iam:PassRole")]],
  ])("calls a wider grant new for %s, and nothing fixed", async (rule, narrow, wide) => {
    expect(await review(narrow, wide)).toEqual({ fresh: expect.arrayContaining([rule]), fixed: [] });
  });

  test.each([
    ["narrowed", [open(site("*"))], [open(A)]],
    ["split", [open([A, B])], [open(A), open(B)]],
    ["merged", [open(A), open(B)], [open([A, B])]],
  ])("calls a grant that is %s neither new nor fixed", async (_, before, after) => {
    expect(await review(before, after)).toEqual({ fresh: [], fixed: [] });
  });

  test("calls a grant fixed once it has the condition that it lacked", async () => {
    expect((await review([allow("iam:PassRole")], [allow("iam:PassRole", "*", TO_EC2)])).fixed).toEqual([
      "passrole-service",
    ]);
  });
});
