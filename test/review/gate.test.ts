import { expect, test } from "vitest";
import { resultsOf } from "../helpers/changes.js";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { repository } from "../helpers/project.js";

const [VPCS, PASS] = [allow("ec2:DescribeVpcs"), allow("iam:PassRole", ROLE)];
const [BEFORE, AFTER] = [policy(VPCS), policy(VPCS, PASS)];
const GATE = "review --base main --fail-on never --fail-on-change gained";
const resource = (document) => `resource "aws_iam_policy" "p" {\n  policy = jsonencode(${document})\n}\n`;
const changed = (before, after, change = () => {}) => {
  const repo = repository(before);
  change(repo);
  repo.commit(after);
  return repo;
};

test.each([{ ignore: ["**"] }, ...["trust", "scp", "boundary"].map((kind) => ({ kinds: { "*.json": kind } }))])(
  "a change that adds %j hides none of its access, and what it excuses is listed",
  async (config) => {
    const repo = changed({ "p.json": BEFORE }, { "p.json": AFTER, "policy-lint.json": config });
    const review = await repo.json(GATE);
    expect([review.status, resultsOf(review)]).toEqual([1, ["gained p iam:PassRole"]]);
    expect(review.excused.map(({ rule }) => rule)).toContain("passrole-service");
    expect(resultsOf(await repo.json("diff --base main"))).toEqual(["gained p iam:PassRole"]);
  },
);

test("nor does one that removes an exception, or a nearer configuration, or edits one through a link", async () => {
  const files = { "iam/p.json": BEFORE, "policy-lint.json": { ignore: ["iam", "!iam/p.json"] } };
  const edit = { "iam/p.json": AFTER };
  const results = [
    await changed(files, { ...edit, "policy-lint.json": { ignore: ["iam"] } }).json(GATE),
    await changed({ ...files, "policy-lint.json": { ignore: ["iam"] }, "iam/policy-lint.json": {} }, edit, (repo) =>
      repo.remove("iam/policy-lint.json"),
    ).json(GATE, { from: "iam" }),
    await changed(files, { ...edit, "settings.txt": { ignore: ["iam"] } }, (repo) =>
      repo.link("policy-lint.json", "settings.txt"),
    ).json(GATE),
  ];
  expect(results.map(({ status }) => status)).toEqual([1, 1, 1]);
});

test("what the base ignores stays out, and a folder that moves takes its settings along", async () => {
  const files = { "old/p.json": BEFORE, "guards/q.json": policy(allow("sqs:*")) };
  const config = (ignored, guards) => ({ "policy-lint.json": { ignore: [ignored], kinds: { [guards]: "scp" } } });
  const edited = changed(
    { ...files, ...config("old", "guards") },
    { "old/p.json": AFTER, ...config("old", "guards/*") },
  );
  const moved = changed({ ...files, ...config("old", "guards") }, config("legacy", "limits"), (repo) => {
    repo.git("mv", "old", "legacy");
    repo.git("mv", "guards", "limits");
  });
  expect([resultsOf(await edited.json(GATE)), resultsOf(await moved.json(GATE))]).toEqual([[], []]);
});

test.each(["vendor", "node_modules"])(
  "a new call of a module in %s is new access, with no finding there",
  async (folder) => {
    const repo = changed(
      { [`${folder}/main.tf`]: resource(policy(PASS)), "policy-lint.json": { ignore: ["vendor"] } },
      { "main.tf": `module "m" {\n  source = "./${folder}"\n}\n` },
    );
    const review = await repo.json(GATE);
    expect([resultsOf(review), review.findings]).toEqual([["gained module.m.aws_iam_policy.p iam:PassRole"], []]);
  },
);

test.each([
  ["hides a file", { "guard.tofu": "# Nothing.\n" }, "OpenTofu"],
  ["is for OpenTofu alone", { "more.tofu": resource(policy(VPCS)).replace('"p"', '"q"') }, "Terraform"],
  ["has nothing to do with access", { "vpc.tofu": 'resource "aws_vpc" "a" {}\n' }, undefined],
  ["only pins the tool's version", { "versions.tofu": 'terraform {\n  required_version = "1.8"\n}\n' }, undefined],
])("a .tofu file that %s", async (_, files, tool) => {
  const module = { "guard.tf": resource(policy({ ...PASS, Effect: "Deny" })), "versions.tf": "terraform {}\n" };
  const { uncertain } = await changed(module, files).json(GATE);
  expect(uncertain.map(({ cause }) => /what (\w+) deploys/.exec(cause)[1])).toEqual(tool ? [tool] : []);
});

test("an ignored file counts where a live module reads it or has it, unless it does not parse", async () => {
  const module = { "main.tf": 'resource "aws_iam_policy" "q" {\n  policy = file("vendor/p.json")\n}\n' };
  const files = {
    ...module,
    "vendor/p.json": BEFORE,
    "broken_gen.tf": "Statement {{",
    "policy-lint.json": { ignore: ["vendor", "*_gen.tf"] },
  };
  const resultsAfter = async (edit) => resultsOf(await changed(files, edit).json(GATE));
  expect(await resultsAfter({ "vendor/p.json": AFTER })).toEqual(["gained aws_iam_policy.q iam:PassRole"]);
  expect(await resultsAfter({ "new_gen.tf": resource(policy(PASS)) })).toEqual([
    "gained aws_iam_policy.p iam:PassRole",
  ]);
  expect(await resultsAfter({ "main.tf": `${module["main.tf"]}# Note.\n` })).toEqual([]);
});

test("a path that names one file of a module, or a file in node_modules, sees what changes there", async () => {
  const before = { "main.tf": resource(policy(VPCS)), "node_modules/p.json": BEFORE };
  const repo = changed(before, { "main_override.tf": resource(AFTER), "node_modules/p.json": AFTER });
  expect(resultsOf(await repo.json(`${GATE} main.tf`))).toEqual(["gained aws_iam_policy.p iam:PassRole"]);
  expect(resultsOf(await repo.json(`${GATE} node_modules/*.json`))).toEqual(["gained p iam:PassRole"]);
});
