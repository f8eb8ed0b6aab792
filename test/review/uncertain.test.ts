import { expect, test } from "vitest";
import { editing, resultsOf, reviewed } from "../helpers/changes.js";
import { block, documentOf, encoded, PASS, READ, resource } from "../helpers/deployments.js";
import { repository } from "../helpers/project.js";

const held = (policy) => resource("aws_iam_role_policy", "app", 'role = "app"', `policy = ${policy}`);
const granting = (actions) =>
  held(`jsonencode({ Statement = [{ Effect = "Allow", Action = ${actions}, Resource = "*" }] })`);

test("a changed file brings in the module that reads it, and that module's caller", async () => {
  const files = {
    "module/main.tf":
      block('variable "extra"', "default = false") +
      granting('var.extra ? jsondecode(file("${path.module}/extra.json")) : ["s3:GetObject"]'),
    "module/extra.json": '["s3:PutObject"]',
    "prod/main.tf": block('module "app"', 'source = "../module"', "extra = true"),
  };
  const results = resultsOf(await reviewed(files, editing("module/extra.json", '"]', '", "s3:DeleteObject"]')));
  expect(results).toContainEqual(expect.stringMatching(/^gained .*app s3:DeleteObject$/));
});

test("a policy that moves from dev to prod is a change, and a folder's new name is none", async () => {
  const files = {
    "dev/main.tf": held(encoded(PASS)),
    "dev/other.tf": "",
    "prod/other.tf": "",
    "app/main.tf": held(encoded(READ)),
  };
  const moved = await reviewed(files, (repo) => repo.git("mv", "dev/main.tf", "prod/main.tf"));
  expect(moved.changes.map(({ change, scope }) => `${change} ${scope}`).sort()).toEqual([
    "gained prod/main.tf",
    "lost dev/main.tf",
  ]);
  expect(resultsOf(await reviewed(files, (repo) => repo.git("mv", "app", "service")))).toEqual([]);
});

test("a submodule at another commit is uncertain", async () => {
  const repo = repository({});
  const at = (digit) => {
    repo.git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},vendor`);
    repo.git("commit", "--quiet", "--message", "Pin");
  };
  at("1");
  repo.git("branch", "--force", "main");
  at("2");
  expect((await repo.json("review --base main")).uncertain).toMatchObject([{ file: "vendor" }]);
});

test("a program's policy is uncertain, and its other code is not", async () => {
  const files = { "stack.ts": 'const size = 1;\nnew PolicyStatement({ actions: ["s3:GetObject"] });\n' };
  expect(resultsOf(await reviewed(files, editing("stack.ts", "GetObject", "*")))).toEqual(["uncertain stack.ts:2"]);
  expect(resultsOf(await reviewed(files, editing("stack.ts", "1", "2")))).toEqual([]);
});

test("a changed default is uncertain, says what it comes to, and fails the gate on gains", async () => {
  const module = (actions) => ({
    "main.tf": block('variable "actions"', `default = ${actions}`) + granting("var.actions"),
  });
  const repo = repository(module('["s3:GetObject"]'));
  repo.write(module('["s3:GetObject", "iam:CreateUser"]'));
  const { stdout } = await repo.run("review --base main");
  expect(stdout).toMatch(
    /Access may have changed: 1 uncertain\..*`app` gained `iam:CreateUser` on `\*`, if variables keep their defaults/s,
  );
  expect((await repo.run("review --base main --fail-on-change gained")).status).toBe(1);
  expect((await repo.run("review --base main --fail-on-change lost")).status).toBe(0);
});

test("a glob that matches nothing is an error, and not the absence of change", async () => {
  const { status, stdout } = await repository({ "a.json": documentOf(READ) }).run("review --base main polcies/*.json");
  expect([status, stdout.includes("No change in access")]).toEqual([2, false]);
});

test("permissions management comes first, and reads are what is folded", async () => {
  const repo = repository({ "a.json": documentOf(READ) });
  const reads =
    "Images Instances Subnets Volumes Snapshots Regions Tags Addresses Hosts KeyPairs RouteTables NatGateways NetworkAcls";
  const Action = [...reads.split(" ").map((name) => `ec2:Describe${name}`), "ec2:TerminateInstances", "iam:PassRole"];
  repo.write({ "a.json": documentOf(READ, { ...READ, Action }) });
  expect((await repo.run("review --base main")).stdout).toMatch(
    /gained `iam:PassRole`, `ec2:TerminateInstances`, `ec2:Describe.* more/,
  );
});

test("a new info finding is shown, folded", async () => {
  const repo = repository({ "a.json": documentOf(READ) });
  repo.write({ "a.json": documentOf(READ, PASS), "policy-lint.json": { rules: { "passrole-service": "info" } } });
  expect((await repo.run("review --base main")).stdout).toMatch(
    /<details>.*1 new info finding.*iam:PassedToService.*<\/details>/s,
  );
});
