import fc from "fast-check";
import { expect, test } from "vitest";
import { hasChange, isGain, isLoss } from "../../src/diff/changes.js";
import { sayCondition } from "../../src/diff/deployed-when.js";
import { reportOf, sentenceOf } from "../../src/reporters/changes/report.js";
import { statements } from "../helpers/arbitraries.js";
import { betweenCommits } from "../helpers/changes.js";
import { allow, deny, equals, policy } from "../helpers/policies.js";
import { repository } from "../helpers/project.js";

const [A, B] = ["arn:aws:s3:::a/*", "arn:aws:s3:::b/*"];
const to = (Principal, more = {}) => ({ ...allow("s3:GetObject", A), Principal, ...more });
const OURS = equals("aws:ResourceTag/team", "blue");

/** Each entry as "risk or kind: sentence", without its backticks. */
async function told(old, now) {
  const { risky, others } = reportOf(await betweenCommits(old, now));
  return [...risky, ...others].map((entry) =>
    `${entry.risks[0] ?? entry.kind}: ${sentenceOf(entry)}`.replaceAll("`", ""),
  );
}

test.each([
  [
    "a wildcard",
    [allow("s3:GetObject", A)],
    [allow("s3:Get*", A)],
    [`gained: s3:Get* (was only s3:GetObject) on ${A}`],
  ],
  ["a narrower wildcard", [allow("s3:*", A)], [allow("s3:Get*", A)], [`lost: s3:* (now only s3:Get*) on ${A}`]],
  [
    "a second bucket, for actions on two resource types",
    [allow(["s3:GetObject", "s3:ListBucket"], [A, "arn:aws:s3:::a"])],
    [allow(["s3:GetObject", "s3:ListBucket"], [A, "arn:aws:s3:::a", B, "arn:aws:s3:::b"])],
    [`widened: s3:GetObject and s3:ListBucket: now also on ${B} and arn:aws:s3:::b`],
  ],
  [
    "another resource",
    [allow("s3:GetObject", A)],
    [allow("s3:GetObject", B)],
    [`changed: s3:GetObject: now on ${B}, instead of on ${A}`],
  ],
  [
    "a wider statement beside one that stays",
    [allow("s3:GetObject", A)],
    [allow("s3:GetObject", A), allow("s3:GetObject")],
    ["widened: s3:GetObject: now also on *"],
  ],
  [
    "a guard that goes",
    [allow("ec2:StopInstances", "*", OURS)],
    [allow("ec2:StopInstances")],
    ["Guard removed: ec2:StopInstances on *: no longer only when aws:ResourceTag/team is blue"],
  ],
  [
    "a guard with one more value",
    [allow("ec2:StopInstances", "*", OURS)],
    [allow("ec2:StopInstances", "*", equals("aws:ResourceTag/team", ["blue", "red"]))],
    ["Guard loosened: ec2:StopInstances on *: the StringEquals condition on aws:ResourceTag/team now also has red"],
  ],
  [
    "a Deny that goes",
    [allow("sqs:*"), deny("sqs:PurgeQueue")],
    [allow("sqs:*")],
    ["Deny removed: no longer denies sqs:PurgeQueue on *"],
  ],
  [
    "one more exception to a Deny",
    [{ Effect: "Deny", NotAction: ["iam:*"], Resource: "*" }],
    [{ Effect: "Deny", NotAction: ["iam:*", "sqs:*"], Resource: "*" }],
    ["Deny weakened: no longer denies sqs:* on *"],
  ],
  [
    "an administrator",
    [allow("sqs:SendMessage")],
    [allow("*")],
    ["New administrator: all actions (*) (was only sqs:SendMessage) on *"],
  ],
  [
    "permissions management behind a wildcard",
    [allow("s3:GetObject", A)],
    [allow("s3:GetObject", A), allow("sqs:*")],
    ["Permissions management: sqs:* on *, which includes sqs:AddPermission"],
  ],
  [
    "another account",
    [to({ Service: "logs.amazonaws.com" })],
    [to({ Service: "logs.amazonaws.com", AWS: "444455556666" })],
    [`New outside principal: s3:GetObject on ${A}: now also for 444455556666`],
  ],
  [
    "one more action for an account that had others",
    [to({ AWS: "444455556666" })],
    [to({ AWS: "444455556666" }, { Action: ["s3:GetObject", "s3:PutObject"] })],
    [`gained: lets 444455556666 call s3:PutObject on ${A}`],
  ],
  [
    "a public grant",
    [to({ AWS: "444455556666" })],
    [to({ AWS: "444455556666" }), to("*", { Resource: B })],
    [`Open to anyone: lets anyone (*) call s3:GetObject on ${B}`],
  ],
])("%s is told as it was written", async (_, old, now, expected) => {
  expect(await told({ "p.json": policy(...old) }, { "p.json": policy(...now) })).toEqual(expected);
});

const TRUST = policy({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "lambda.amazonaws.com" } });
const role = (name) => `resource "aws_iam_role" "${name}" {\n  assume_role_policy = jsonencode(${TRUST})\n}\n`;
const inline = (name, holder, statement, more = "") =>
  `resource "aws_iam_role_policy" "${name}" {\n  ${more}\n  role = ${holder}\n  policy = jsonencode(${policy(statement)})\n}\n`;

async function reviewOf(old, now, flags = "") {
  const repo = repository(old);
  repo.commit(now);
  return (await repo.run(`review --base main ${flags}`.trim())).stdout;
}

test("an edit to a module is told once, with the roles of its callers and a link to its line", async () => {
  const calls = [..."abcdefghijkl"].map(
    (name) => `module "${name}" {\n  source = "./worker"\n  queue = "${name}"\n}\n`,
  );
  const worker = (...actions) =>
    `variable "queue" {}\n${role("this")}${inline("send", "aws_iam_role.this.id", allow(actions, "arn:aws:sqs:*:*:${var.queue}"))}`;
  const review = await reviewOf(
    { "main.tf": calls.join(""), "worker/main.tf": worker("sqs:SendMessage") },
    { "worker/main.tf": worker("sqs:SendMessage", "sqs:PurgeQueue") },
  );
  const open = review.slice(0, review.indexOf("<details>"));
  expect(open.match(/sqs:PurgeQueue/g)).toHaveLength(1);
  expect(open).toMatch(
    /`module\.a\.aws_iam_role\.this`, `module\.b\.aws_iam_role\.this` and 10 other roles.*\$\{var\.queue\}.*\(worker\/main\.tf#L\d+\)/s,
  );
  expect(review).toContain("`module.l.aws_iam_role.this`");
});

test("conditions of presence are left out where they add up to always, or did not change", async () => {
  const base = `variable "on" {}\n${role("app")}`;
  const when = (test, statement) => inline("own", "aws_iam_role.app.id", statement, `count = ${test} ? 1 : 0`);
  const read = allow("s3:GetObject", A);
  expect(await told({ "main.tf": base }, { "main.tf": base + when("var.on", read) })).toEqual([
    `gained: s3:GetObject on ${A} (if var.on is true)`,
  ]);
  for (const edit of [{ Resource: [A, B] }, { Action: ["s3:GetObject", "s3:PutObject"] }]) {
    const entries = await told(
      { "main.tf": base + when("var.on", read) },
      { "main.tf": base + when("var.on", { ...read, ...edit }) },
    );
    expect(entries).toEqual([expect.not.stringContaining("var.on")]);
  }
  const either = when("var.on", read) + when("!var.on", read).replace('"own"', '"other"');
  expect(await told({ "main.tf": base }, { "main.tf": base + either })).toEqual([`gained: s3:GetObject on ${A}`]);
});

test.each([
  ["not IsProd and HasKey", "a condition on `IsProd` and `HasKey` fails"],
  [
    "length(local.a_rather_long_name) > 0 && contains(var.another_rather_long_name, local.a_rather_long_name)",
    "a condition on `local.a_rather_long_name` and `var.another_rather_long_name` holds",
  ],
])("the condition %s is told by its names", (label, words) => {
  expect(sayCondition(label)).toBe(words);
});

test("a removed role is one entry", async () => {
  const grants = ["sqs:SendMessage", "s3:GetObject", "iam:PassRole"].map((action, index) =>
    inline(`p${index}`, "aws_iam_role.old.id", allow(action)),
  );
  expect(await told({ "main.tf": role("app") + role("old") + grants.join("") }, { "main.tf": role("app") })).toEqual([
    "lost: all its access, since it is removed: iam:PassRole, sqs:SendMessage and s3:GetObject",
  ]);
});

test.each(["markdown", "text"])(
  "a review in %s has its verdict, the error, the warning, the risks, then the rest",
  async (format) => {
    const now = policy(allow("ec2:DescribeVpcs"), allow("ec2:DeleteVolume"), allow("iam:PassRole"));
    const review = await reviewOf({ "keep.txt": "" }, { "p.json": now }, `--format ${format}`);
    expect(review.split("\n")[0]).toMatch(
      /1 new error and 1 new warning\. Access changes: 3 gained\..* Compared `p\.json`/,
    );
    expect(review).toMatch(/iam:PassedToService.*no tag condition.*Passes or assumes a role.*ec2:DescribeVpcs/s);
  },
);

test("a review of a large change stays under 12 KB, starts with its error, and counts what it leaves out", async () => {
  const files = Array.from({ length: 150 }, (_, index) => [
    `p${index}.json`,
    policy(
      allow(
        index === 149 ? "iam:PassRole" : "ec2:DeleteVolume",
        `arn:aws:${index === 149 ? "iam:" : "ec2:*"}:${111122223000 + index}:${index === 149 ? "role" : "volume"}/*`,
      ),
    ),
  ]);
  const repo = repository({ "keep.txt": "" });
  repo.commit(Object.fromEntries(files));
  const [{ stdout }, verbose] = [await repo.run("review --base main"), await repo.run("review --base main --verbose")];
  expect(Buffer.byteLength(stdout)).toBeLessThan(12_000);
  expect(stdout.slice(0, 500)).toMatch(/1 new error and 149 new warnings.*\*\*Error:\*\* `iam:PassRole`/s);
  expect(stdout).toMatch(/\d+ more changes did not fit/);
  expect(verbose.stdout).not.toContain("did not fit");
  expect(verbose.stdout.match(/\*\*gained\*\*/g)).toHaveLength(149);
});

test("a report has a gain if the diff has one, a loss if the diff has one, and nothing if the diff has neither", async () => {
  const some = statements({ hasNegation: false, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(some, some, some, async (old, now, kept) => {
      const diff = await betweenCommits({ "p.json": policy(...kept, ...old) }, { "p.json": policy(...kept, ...now) });
      const { risky, others } = reportOf(diff);
      const kinds = [...risky, ...others].map(({ kind }) => kind);
      const certain = { ...diff, uncertain: [] };
      expect([kinds.some(isGain), kinds.some(isLoss)]).toEqual([
        hasChange(certain, "gained"),
        hasChange(certain, "lost"),
      ]);
    }),
    { numRuns: 60 },
  );
});

test("a module's document that is merged into a role's policy is the role's gain, and nobody's loss", async () => {
  const store = `data "aws_iam_policy_document" "read" {\n  statement {\n    actions = ["s3:GetObject"]\n    resources = ["${A}"]\n  }\n}\noutput "read" {\n  value = data.aws_iam_policy_document.read.json\n}\n`;
  const files = (sources) => ({
    "store/main.tf": store,
    "main.tf": `module "store" {\n  source = "./store"\n}\n${role("app")}data "aws_iam_policy_document" "all" {\n  source_policy_documents = [${sources}]\n  statement {\n    actions = ["ec2:DescribeVpcs"]\n    resources = ["*"]\n  }\n}\nresource "aws_iam_role_policy" "all" {\n  role = aws_iam_role.app.id\n  policy = data.aws_iam_policy_document.all.json\n}\n`,
  });
  const review = await reviewOf(files(""), files("module.store.read"));
  expect(review).toMatch(/Access changes: 1 gained\.\*\*.*`aws_iam_role\.app`.*s3:GetObject/s);
});
