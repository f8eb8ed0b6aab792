import fc from "fast-check";
import { expect, test } from "vitest";
import { comparePolicies } from "../../src/diff/compare.js";
import { memoize } from "../../src/support/collections.js";
import { inWorld } from "../access/world.js";
import { statements } from "../helpers/arbitraries.js";
import { decisionOn } from "../helpers/evaluate.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, deny, ec2, equals, policy, read } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const policiesOf = (list) => read(policy(...list)).policies;
const changesOf = (old, now) => comparePolicies("p", policiesOf(old), policiesOf(now)).changes;
const get = (resource, condition) => allow("s3:GetObject", resource, condition);
const [A, B] = ["arn:aws:s3:::a/*", "arn:aws:s3:::b/*"];
const region = (value) => equals("aws:RequestedRegion", value);

test.each([
  [
    "splitting and merging",
    [allow(["s3:GetObject", "s3:PutObject"], [A, B], region(["x", "y"]))],
    [A, B].flatMap((arn) => ["x", "y"].map((name) => allow(["S3:putobject", "s3:GetObject"], arn, region(name)))),
    [],
  ],
  ["an ARN that the action never takes", [get(A)], [get([A, ...ec2("instance")])], []],
  [
    "another way to write no account",
    [allow("ec2:DeleteSnapshot", "arn:aws:ec2:*::snapshot/*")],
    [allow("ec2:DeleteSnapshot", ec2("snapshot"))],
    [],
  ],
  [
    "another way to test presence",
    [get(A, { StringLike: { "aws:userid": "*" } })],
    [get(A, { Null: { "aws:userid": false } })],
    [],
  ],
  ["a renamed placeholder", [get("arn:aws:s3:::%{a}/*")], [get("arn:aws:s3:::${B}/*")], []],
  [
    "a second placeholder",
    [get("arn:aws:s3:::%{a}/*")],
    [get(["arn:aws:s3:::%{a}/*", "arn:aws:s3:::%{b}/*"])],
    ["widened s3:GetObject"],
  ],
  ...["%{a}", "a"].map((name) => [
    `two placeholders in place of ${name}`,
    [get(`arn:aws:s3:::${name}/*`)],
    [get(["arn:aws:s3:::%{b}/*", "arn:aws:s3:::%{c}/*"])],
    ["widened s3:GetObject"],
  ]),
  [
    "a test that every request passes",
    ...["StringLike", "StringLikeIfExists"].map((operator) => [get(A, { [operator]: { "aws:SourceVpc": "*" } })]),
    ["widened s3:GetObject"],
  ],
  ["a corrected misspelling", [allow("s3:GetObjekt", A)], [get(A)], ["gained s3:GetObject"]],
  ["* to an ARN", [get("*")], [get(A)], ["narrowed s3:GetObject"]],
  ["another ARN", [get(A)], [get(B)], ["changed s3:GetObject"]],
  ["a dropped condition", [get(A, region("x"))], [get(A)], ["widened s3:GetObject"]],
  [
    "a lower bound",
    [get(A, { NumericLessThan: { "aws:MultiFactorAuthAge": 60 } })],
    [get(A, { NumericLessThan: { "aws:MultiFactorAuthAge": 30 } })],
    ["narrowed s3:GetObject"],
  ],
  [
    "a new type",
    [allow("ec2:RunInstances", ec2("instance"))],
    [allow("ec2:RunInstances", ec2("instance", "snapshot"))],
    ["gained ec2:RunInstances"],
  ],
  ["a wildcard spelt out", [allow("kms:ReEncrypt*")], [allow("kms:ReEncryptTo")], ["lost kms:ReEncryptFrom"]],
  ["a Deny of it all", [get(A)], [get(A), deny("s3:GetObject")], ["lost s3:GetObject"]],
  ["a Deny of something else", [get(A)], [get(A), deny("s3:GetObject", B)], ["narrowed s3:GetObject"]],
  ["a Deny of something else, deleted", [get(A), deny("s3:GetObject", B)], [get(A)], ["widened s3:GetObject"]],
  [
    "a Deny that goes with the last Allow",
    [get(A), deny("s3:GetObject", B)],
    [],
    ["widened s3:GetObject", "lost s3:GetObject"],
  ],
  [
    "a Deny of another unknown",
    [],
    [get("%{a}"), deny("s3:GetObject", "%{b}")],
    ["gained s3:GetObject", "narrowed s3:GetObject"],
  ],
  [
    "an Allow cut to what a Deny spares",
    ...["*", A].map((resource) => [get(resource), { Effect: "Deny", Action: "s3:GetObject", NotResource: A }]),
    [],
  ],
  [
    "a smaller network",
    ...["10.0.0.0/8", "10.1.0.0/16"].map((range) => [get(A, { IpAddress: { "aws:SourceIp": range } })]),
    ["narrowed s3:GetObject"],
  ],
  [
    "an ARN without its type",
    ...["/aws/*", "log-group:/aws/*"].map((name) => [allow("logs:DeleteLogGroup", `arn:aws:logs:*:*:${name}`)]),
    [],
  ],
  ["a Deny with no Allow", [deny("s3:GetObject", A)], [deny("s3:GetObject", [A, B])], ["narrowed s3:GetObject"]],
  [
    "NotAction",
    [{ Effect: "Allow", NotAction: "iam:*", Resource: "*" }],
    [{ Effect: "Allow", NotAction: ["iam:*", "kms:Decrypt"], Resource: "*" }],
    ["lost kms:Decrypt"],
  ],
  [
    "a second principal",
    ...[["a"], ["a", "b"]].map((Service) => [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service } }]),
    ["widened sts:AssumeRole"],
  ],
])("%s", (_, old, now, expected) =>
  expect(changesOf(old, now).map(({ change, actions }) => `${change} ${actions}`)).toEqual(expected),
);

const sometimes = (value) => ({ "Fn::If": ["On", value, { Ref: "AWS::NoValue" }] });

test.each([
  ["an action", "narrowed", (wrap) => allow(["s3:GetObject", wrap("s3:PutObject")], A)],
  ["a resource", "narrowed", (wrap) => get([A, wrap(B)])],
  ["a resource that is left out", "widened", (wrap) => ({ ...get(), Resource: undefined, NotResource: [A, wrap(B)] })],
  ["a condition's value", "narrowed", (wrap) => get(A, region(["x", wrap("y")]))],
  ["an action of a Deny", "widened", (wrap) => deny(["s3:GetObject", wrap("s3:PutObject")], A)],
])("%s that becomes conditional is %s", (_, expected, statementWith) => {
  const [always, conditional] = [statementWith((value) => value), statementWith(sometimes)];
  expect(changesOf([always], [conditional]).map(({ change }) => change)).toEqual([expected]);
  expect(changesOf([conditional], [{ Sid: "Renamed", ...conditional }])).toEqual([]);
});

test("whenever the evaluator's answer changes, so does the diff", () => {
  const world = inWorld((some) => fc.tuple(some(0, 3), some(0, 2), some(1, 2)));
  fc.assert(
    fc.property(world, ({ drawn: [shared, dropped, added], requests }) => {
      const [old, now] = [policiesOf([...shared, ...dropped]), policiesOf([...shared, ...added])];
      const { changes } = comparePolicies("p", old, now);
      const kindsOf = memoize((action) =>
        changes.filter(({ actions }) => actions.includes(action)).map(({ change }) => change),
      );
      for (const { request } of requests()) {
        const [was, is] = [old, now].map((policies) => decisionOn(policies, request) === "allowed");
        if (was !== is)
          expect(kindsOf(request.action).join()).toMatch(is ? /gained|widened|changed/ : /lost|narrowed|changed/);
      }
    }),
  );
});

const resultOf = (old, now) => comparePolicies("p", policiesOf(old), policiesOf(now));

test("a grant that can never work is no access, and a note says why", () => {
  const create = (...types) => [allow("ec2:CreateVolume", ec2(...types), equals("aws:RequestTag/team", "blue"))];
  expect(resultOf(create("volume"), create("volume", "snapshot"))).toEqual({
    changes: [],
    uncertain: [],
    notes: [expect.stringMatching(/never carries `aws:RequestTag.team` for `\S*snapshot/)],
  });
});

test("a key that the reference lacks may be new, so its grant counts", () =>
  expect(changesOf([], [get(A, equals("s3:NewerThanTheReference", "a"))])).toMatchObject([{ change: "gained" }]));

test("an ARN that AWS may accept although the reference omits it is uncertain", () => {
  const open = (name) => [allow("ssmmessages:OpenDataChannel", `arn:aws:ssm:*:*:session/${name}`)];
  expect(resultOf(open("a-*"), open("*"))).toMatchObject({
    changes: [],
    uncertain: [{ cause: expect.stringContaining("may accept") }],
  });
});

test("what cannot be proved either way counts as a change, and a note says so", () => {
  const halves = ["true", "false"].map((value) => get(A, { Null: { "aws:userid": value } }));
  expect(resultOf([get(A)], halves)).toMatchObject({
    changes: [{ change: "narrowed" }],
    notes: [expect.stringContaining("could not be proved")],
  });
  expect(resultOf([get(A)], halves.slice(1))).toMatchObject({ changes: [{ change: "narrowed" }], notes: [] });
});

test("a change of Version that turns a Deny's variable into text is a gain", () => {
  const text = policy(get(A), deny("s3:GetObject", "arn:aws:s3:::a/${aws:username}/*"));
  const { changes } = comparePolicies("p", read(text).policies, read(text.replace("2012", "2008")).policies);
  expect(changes.map(({ change }) => change)).toEqual(["changed"]);
});

test("reordering statements and splitting them by action and resource is no change", () => {
  fc.assert(
    fc.property(statements({ hasNegation: false }), (list) => {
      const split = list.flatMap((each) =>
        each.Action.flatMap((Action) => each.Resource.map((Resource) => ({ ...each, Action, Resource }))),
      );
      expect(changesOf(list, split.toReversed())).toEqual([]);
    }),
  );
});

test("compares across formats, and fails on the change that is named", async () => {
  const { run, json } = project({
    "up.yaml": FORMATS["sub.yaml"]([get("arn:${AWS::Partition}:s3:::a/*"), allow("s3:ListAllMyBuckets")]),
    "copy.tf": FORMATS["blocks.tf"]([get("arn:${local.partition}:s3:::a/*")]),
  });
  expect((await json("diff up.yaml copy.tf")).changes).toMatchObject([
    {
      change: "lost",
      actions: ["s3:ListAllMyBuckets"],
      before: [{ file: "up.yaml", resources: ["*"], conditions: {} }],
      after: [],
    },
  ]);
  const statuses = await Promise.all(
    ["lost", "gained", "any"].map(async (kind) => (await run(`diff up.yaml copy.tf --fail-on-change ${kind}`)).status),
  );
  expect(statuses).toEqual([1, 0, 1]);
});

test("a role's policies count together, and managed policies are listed", async () => {
  const role = (arn, ...lists) => {
    const Policies = lists.map((list, index) => ({
      PolicyName: `p${index}`,
      PolicyDocument: JSON.parse(policy(...list)),
    }));
    return { Resources: { Role: { Type: "AWS::IAM::Role", Properties: { ManagedPolicyArns: [arn], Policies } } } };
  };
  const { changes, attachments } = await project({
    "old.json": role("arn:a", [get(A), get(B)]),
    "new.json": role("arn:b", [get(A)], [get(B)]),
  }).json("diff old.json new.json");
  expect([changes, attachments]).toEqual([
    [],
    [
      { change: "gained", role: "Role", policyArn: "arn:b" },
      { change: "lost", role: "Role", policyArn: "arn:a" },
    ],
  ]);
});

const BOUNDED_ROLES = {
  "role.json": (arn) => ({
    Resources: {
      Role: {
        Type: "AWS::IAM::Role",
        Properties: {
          PermissionsBoundary: arn,
          AssumeRolePolicyDocument: JSON.parse(
            policy({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }),
          ),
        },
      },
    },
  }),
  "user.yaml": (arn) =>
    `Resources:\n  Ci:\n    Type: AWS::IAM::User\n    Properties: { ${arn ? `PermissionsBoundary: "${arn}"` : ""} }\n`,
  "user.tf": (arn) => `resource "aws_iam_user" "ci" {\n ${arn ? `permissions_boundary = "${arn}"` : ""}\n}\n`,
  "main.tf": (arn) =>
    `resource "aws_iam_role" "ci" {\n assume_role_policy = var.trust\n permissions_boundary = ${JSON.stringify(arn ?? null)}\n}\n`,
};

test.each(Object.entries(BOUNDED_ROLES))(
  "tells of a permissions boundary that comes, goes or changes, in %s",
  async (name, role) => {
    const { json, run } = project({
      [`none/${name}`]: role(),
      [`a/${name}`]: role("arn:a"),
      [`b/${name}`]: role("arn:b"),
    });
    const between = async (sides) => (await json(`diff ${sides}`)).boundaries;
    expect(await between("a a")).toEqual([]);
    expect(await between("none a")).toMatchObject([{ change: "narrowed", before: [], after: ["arn:a"] }]);
    expect(await between("a b")).toMatchObject([{ change: "changed", before: ["arn:a"], after: ["arn:b"] }]);
    expect(await run("diff a none --fail-on-change gained")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("widened   permissions boundary `arn:a` removed"),
    });
  },
);

test("says only what differs, and refuses a side that does not parse", async () => {
  const { run } = project({
    "a.json": policy(get(A, region("x"))),
    "b.json": policy(get([A, B], region("x"))),
    "broken.json": `${policy(get(A))},`,
  });
  expect((await run("diff a.json b.json")).stdout).toBe(
    "Access changes: 1 widened.\n\n`b`\n  widened   `s3:GetObject`: now also on `arn:aws:s3:::b/*` (`b.json:4`)\n",
  );
  expect(await run("diff a.json broken.json")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("Access may have changed: 1 uncertain."),
    stderr: expect.stringContaining("broken.json:"),
  });
});

test("a policy that moves between two roles is lost by one and gained by the other", async () => {
  const module = (role) => `${["ci", "web"].map((name) => `resource "aws_iam_role" "${name}" {}`).join("\n")}
    resource "aws_iam_role_policy_attachment" "a" {\n role = aws_iam_role.${role}.name\n policy_arn = "arn:a"\n}
    resource "aws_iam_role_policy" "b" {\n role = aws_iam_role.${role}.name\n policy = jsonencode(${JSON.stringify(JSON.parse(policy(get(A))))})\n}\n`;
  const { changes, attachments } = await project({ "old/main.tf": module("ci"), "new/main.tf": module("web") }).json(
    "diff old new",
  );
  expect([...changes, ...attachments].map(({ change, policy: name, role = name }) => `${change} ${role}`)).toEqual(
    Array(2).fill(["lost aws_iam_role.ci", "gained aws_iam_role.web"]).flat(),
  );
});

test("an unknown that both sides use is not taken for another", () => {
  const queues = (purged) => [allow("sqs:SendMessage", "%{dev}"), allow("sqs:PurgeQueue", purged)];
  expect(changesOf(queues("%{dev}"), queues("%{prod}"))).toMatchObject([
    { change: "changed", actions: ["sqs:PurgeQueue"] },
  ]);
});

test("a statement that stops being conditional is widened, and its condition is named", async () => {
  const files = {
    "old.json": policy({ "Fn::If": ["Debug", get(A), { Ref: "AWS::NoValue" }] }),
    "new.json": policy(get(A)),
  };
  expect((await project(files).run("diff old.json new.json")).stdout).toMatch(
    /widened.*now deployed whether or not `Debug` is true/s,
  );
});
