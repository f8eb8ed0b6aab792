import { describe, expect, test } from "vitest";
import { lint, lintText, listRules } from "../../src/index.js";
import { expectationCallouts } from "../../src/review/expectations.js";
import { documentOf } from "../helpers/deployments.js";
import { project, repository } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";
import { expectToFit } from "../helpers/schemas.js";
import { allow, arnOf, deny, OURS, THEIRS, trust } from "./ask.js";

const WAGES = "arn:aws:s3:::wages/*";
const PRIVATE = {
  id: "private",
  holder: "*",
  except: ["Job"],
  cannot: ["s3:GetObject"],
  on: [WAGES],
  reason: "Salaries.",
};
const WORKS = { id: "works", holder: "Job", can: ["s3:GetObject"], on: [WAGES], reason: "Payday." };
const Job = role("ec2", [allow("s3:GetObject", WAGES)]);
const configOf = (...entries) => ({ "policy-lint.json": { expect: entries } });
const ofExpectations = ({ findings }) => findings.filter(({ rule }) => rule.startsWith("expect/"));
const failuresIn = (entry, files, paths = []) =>
  ofExpectations(lint(paths, { cwd: project({ ...configOf(entry), ...files }).cwd }));
const messagesIn = (entry, Resources) =>
  failuresIn(entry, { "stack.json": template(Resources) }).map(({ message }) => message.replace(/ Expected:.*/, ""));

describe("`cannot`", () => {
  test.each([
    ["another bucket", role("ec2", [allow("s3:*", "arn:aws:s3:::site/*")]), []],
    ["a grant that is denied", role("ec2", [allow("s3:*"), deny("s3:Get*", WAGES)]), []],
    [
      "a wildcard",
      role("ec2", [allow("s3:Get*", "arn:aws:s3:::wages/2026/*")]),
      ["`Web` can call `s3:GetObject` on `arn:aws:s3:::wages/2026/*`."],
    ],
    [
      "a condition",
      role("ec2", [allow("s3:Get*", "*", { Condition: { Bool: { "aws:MultiFactorAuthPresent": "true" } } })]),
      [
        `\`Web\` may be able to call \`s3:GetObject\` on \`${WAGES}\`: that depends on the request's \`aws:MultiFactorAuthPresent\`.`,
      ],
    ],
    [
      "a policy made elsewhere",
      role("ec2", [], { ManagedPolicyArns: [`arn:aws:iam::${OURS}:policy/x`] }),
      [expect.stringContaining("policy/x`, which is not in the paths")],
    ],
  ])("with %s", (_, Web, messages) => expect(messagesIn(PRIVATE, { Job, Web })).toEqual(messages));

  test("is broken through a role that is excepted, but not by that role's own trust", () => {
    const Trusting = role("ec2", [allow("s3:GetObject", WAGES)], trust({ AWS: [arnOf("Web"), THEIRS] }));
    expect(messagesIn(PRIVATE, { Job: Trusting, Web: role("ec2") })).toEqual([
      `\`Web\` can call \`s3:GetObject\` on \`${WAGES}\`, by assuming \`Job\`.`,
    ]);
  });

  test("is broken by a principal that the resource's policy lets in, unless that is excepted", () => {
    const Sharing = {
      Type: "AWS::S3::BucketPolicy",
      Properties: { Bucket: "wages", PolicyDocument: documentOf(allow("s3:*", WAGES, { Principal: { AWS: THEIRS } })) },
    };
    expect(messagesIn({ ...PRIVATE, except: ["Job"] }, { Job, Sharing })).toContain(
      `\`${THEIRS}\` can call \`s3:GetObject\` on \`${WAGES}\`.`,
    );
    expect(messagesIn({ ...PRIVATE, except: ["Job", THEIRS] }, { Job, Sharing })).toEqual([]);
  });

  test("cannot be proved of a module that is not read, or of a file that does not parse", () => {
    const files = {
      "stack.json": template({ Job }),
      "main.tf": 'module "roles" {\n  source = "example/roles/aws"\n}\n',
    };
    expect(failuresIn(PRIVATE, files)).toMatchObject([
      { file: "main.tf", help: expect.stringContaining("terraform get") },
    ]);
    expect(failuresIn({ ...PRIVATE, except: ["Job", "module.roles"] }, files)).toEqual([]);
    expect(failuresIn(WORKS, files)).toEqual([]);
    expect(failuresIn(WORKS, { ...files, "bad.json": '{ "Statement": [' })).toMatchObject([{ file: "bad.json" }]);
  });
});

describe("`can`", () => {
  test.each([
    ["all of it", [allow("s3:*")], []],
    [
      "a part",
      [allow("s3:GetObject", "arn:aws:s3:::wages/2026/*")],
      ["`Job` cannot call `s3:GetObject` on `arn:aws:s3:::wages/example`: no identity-based policy allows it."],
    ],
    [
      "a hole",
      [allow("s3:*"), deny("s3:*", "arn:aws:s3:::wages/old/*", { Sid: "Old" })],
      ["`Job` cannot call `s3:GetObject` on `arn:aws:s3:::wages/old/*`: statement `Old` denies it."],
    ],
  ])("with %s", (_, statements, messages) =>
    expect(messagesIn(WORKS, { Job: role("ec2", statements) })).toEqual(messages),
  );

  test("needs `context` to meet a condition", () => {
    const Guarded = role("ec2", [
      allow("s3:GetObject", "*", { Condition: { Bool: { "aws:SecureTransport": "true" } } }),
    ]);
    expect(messagesIn(WORKS, { Job: Guarded })).toEqual([
      expect.stringContaining("the request's `aws:SecureTransport`"),
    ]);
    expect(messagesIn({ ...WORKS, context: { "aws:SecureTransport": true } }, { Job: Guarded })).toEqual([]);
  });

  test("pairs each action with the resources that it takes, also by address", () => {
    const Wages = { Type: "AWS::S3::Bucket", Properties: { BucketName: "wages" } };
    const entry = { ...WORKS, can: ["s3:GetObject", "s3:ListBucket"], on: ["Wages"] };
    expect(messagesIn(entry, { Wages, Job })).toEqual([
      expect.stringContaining("`s3:ListBucket` on `arn:aws:s3:::wages`"),
    ]);
    expect(
      messagesIn(entry, {
        Wages,
        Job: role("ec2", [allow("s3:GetObject", WAGES), allow("s3:ListBucket", arnOf("Wages"))]),
      }),
    ).toEqual([]);
  });

  test("without a holder, is asked of each file by itself", () => {
    const files = { "a/p.json": documentOf(allow("s3:GetObject")), "b/p.json": documentOf(allow("s3:PutObject")) };
    expect(failuresIn({ ...WORKS, holder: undefined, files: ["*/p.json"] }, files)).toMatchObject([
      { file: "b/p.json", severity: "error" },
    ]);
  });
});

describe("a run of some files", () => {
  const files = {
    "job.json": template({ Job }),
    "web.json": template({ Web: Job }),
    "other.json": documentOf(allow("sqs:ListQueues")),
  };

  test("reports the failures that those files have a part in", () => {
    expect(failuresIn(PRIVATE, files, ["web.json"])).toHaveLength(1);
    expect(failuresIn(PRIVATE, files, ["job.json"])).toEqual([]);
  });

  test("sees the entry's other files", () => {
    const Attached = {
      Type: "AWS::IAM::Policy",
      Properties: { Roles: ["job"], PolicyName: "p", PolicyDocument: documentOf(allow("s3:*")) },
    };
    expect(
      failuresIn(
        WORKS,
        { "job.json": template({ Job: role("ec2", [], { RoleName: "job" }) }), "more.json": template({ Attached }) },
        ["job.json"],
      ),
    ).toEqual([]);
  });

  test.each([
    [{ holder: "Jobs" }, "No holder in `**` matches `Jobs`. Did you mean `Job`?"],
    [{ on: ["Wages"] }, "No resource in the files has the address `Wages`."],
    [{ files: ["gone/*.json"] }, "No file matches `gone/*.json`."],
  ])("leaves it to a whole run to say that %j checks nothing", (changes, message) => {
    expect(failuresIn({ ...WORKS, ...changes }, files)).toMatchObject([
      { file: "policy-lint.json", message: expect.stringContaining(message) },
    ]);
    expect(failuresIn({ ...WORKS, ...changes }, files, ["other.json"])).toEqual([]);
  });

  test("takes a glob that also matches folders", () =>
    expect(failuresIn({ ...WORKS, files: ["**"] }, { ...files, "main.tf": "", "sub/main.tf": "" })).toEqual([]));

  test("reads nothing outside the repository", () => {
    const outer = project({
      "job.json": template({ Job }),
      "repo/policy-lint.json": { expect: [{ ...WORKS, files: ["../job.json"] }] },
    });
    outer.git("init", "--quiet", "repo");
    expect(ofExpectations(lint([], { cwd: `${outer.cwd}/repo` }))).toMatchObject([
      { message: expect.stringContaining("No file matches") },
    ]);
  });

  test("judges text that is not saved", () => {
    const { cwd } = project({ ...configOf(WORKS), "job.json": template({ Job }) });
    expect(ofExpectations(lintText(template({ Job: role("ec2") }), { cwd, path: "job.json" }))).toHaveLength(1);
    expect(listRules({ cwd }).at(-1)).toEqual({
      id: "expect/works",
      severity: "error",
      description: `\`Job\` can call \`s3:GetObject\` on \`${WAGES}\``,
    });
  });
});

test("a failure is in every report, and no baseline excuses it", async () => {
  const { run, json, read } = project({ ...configOf(PRIVATE), "stack.json": template({ Job, Web: Job }) });
  await run("baseline");
  expect(read("policy-lint.baseline.json")).not.toContain("expect/");
  const report = await json("--rule expect/*");
  expect([report.status, report.findings.length]).toEqual([1, 1]);
  expectToFit("lint", report.stdout);
  const [rule] = JSON.parse((await run("--format sarif")).stdout).runs[0].tool.driver.rules;
  expect([rule.id, rule.fullDescription.text]).toEqual([
    "expect/private",
    `No holder but \`Job\` can call \`s3:GetObject\` on \`${WAGES}\`. Salaries.`,
  ]);
  expect((await run("rules expect/private")).stdout).toContain("Salaries.");
});

test.each([
  [{ cannot: undefined }, /3:5: An expectation needs `can` or `cannot`/],
  [{ can: ["s3:GetObject"] }, /\d+:7: An expectation has `can` or `cannot`, not both/],
  [{ cannot: ["s3:GetObjct"] }, /10:9: .*Did you mean `s3:GetObject`/],
  [{ on: ["arn:aws:s3:::wages"] }, /10:9: `s3:GetObject` is never called on/],
  [{ on: ["arn:aws:s3:wages"] }, /13:9: .*not a whole ARN/],
  [{ holder: undefined }, /5:7: `except` takes holders out/],
  [{ context: { "aws:SourceIpp": "10.0.0.1" } }, /Did you mean `aws:SourceIp`/],
  [{ holders: "*" }, /Did you mean `holder`/],
  [{ id: "works" }, /Two expectations have the id `works`/],
])("the mistake %j is an error that names its place", (changes, message) =>
  expect(() => lint([], { cwd: project(configOf({ ...PRIVATE, ...changes }, WORKS)).cwd })).toThrow(message),
);

describe("a review", () => {
  const reviewOf = async (before, after) => {
    const repo = repository(before);
    repo.commit(after);
    const review = await repo.json("review --base main");
    return { ...review, failures: ofExpectations(review).map(({ file }) => file) };
  };

  test("reports what the change breaks, even in a file that it leaves alone", async () => {
    const Attached = (...statements) =>
      template({
        P: {
          Type: "AWS::IAM::Policy",
          Properties: { Roles: ["job"], PolicyName: "p", PolicyDocument: documentOf(...statements) },
        },
      });
    const before = {
      ...configOf(WORKS),
      "job.json": template({ Job: role("ec2", [], { RoleName: "job" }) }),
      "more.json": Attached(allow("s3:GetObject", WAGES)),
    };
    expect(await reviewOf(before, { "more.json": Attached(allow("sqs:ListQueues")) })).toMatchObject({
      status: 1,
      failures: ["job.json"],
    });
  });

  test("reports a new entry that fails, and not a failure that was there before", async () => {
    const files = { "stack.json": template({ Job, Web: Job }) };
    expect(await reviewOf(files, configOf(PRIVATE))).toMatchObject({ status: 1, failures: ["stack.json"] });
    expect(
      await reviewOf(
        { ...files, ...configOf(PRIVATE) },
        { "stack.json": template({ Other: role("ec2"), Job, Web: Job }) },
      ),
    ).toMatchObject({ failures: [] });
  });

  test("calls out an exception that comes with the grant", async () => {
    const { callouts } = await reviewOf(
      { ...configOf(PRIVATE), "stack.json": template({ Job }) },
      { ...configOf({ ...PRIVATE, except: ["Job", "Web"] }), "stack.json": template({ Job, Web: Job }) },
    );
    expect(callouts[0]).toBe("The change weakens the expectation `expect/private`: it makes an exception for `Web`.");
  });

  test.each([
    [undefined, "removes the expectation `expect/private`: No holder but `Job` can call"],
    [{ cannot: ["s3:PutObject"] }, "no longer covers `s3:GetObject`"],
    [{ on: ["arn:aws:s3:::wages/2026/*"] }, `no longer covers \`${WAGES}\``],
    [{ holder: "Web*" }, "is about `Web*` instead of `*`"],
    [{ files: ["a.json"] }, "no longer covers `**`"],
    [{ files: ["**", "!b.json"] }, "leaves out `b.json`"],
    [{ context: { "aws:SourceIp": "10.0.0.1" } }, "`aws:SourceIp`"],
    [{ cannot: undefined, can: ["s3:GetObject"] }, "now says `can`"],
  ])("calls out %j", (changes, words) =>
    expect(expectationCallouts({ expect: [PRIVATE] }, { expect: changes ? [{ ...PRIVATE, ...changes }] : [] })).toEqual(
      [expect.stringContaining(words)],
    ),
  );

  test.each([{ id: "renamed" }, { reason: "Other." }, { cannot: ["s3:get*"] }, { on: undefined }, { except: [] }])(
    "does not call out %j",
    (changes) =>
      expect(expectationCallouts({ expect: [PRIVATE] }, { expect: [{ ...PRIVATE, ...changes }] })).toEqual([]),
  );
});
