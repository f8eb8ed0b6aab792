import { spawnSync } from "node:child_process";
import { linkSync, openSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { CLI, project, repository } from "../helpers/project.js";

const PASS = policy(allow("iam:PassRole", ROLE));
const FILES = {
  "a.json": PASS,
  "b.json": policy(allow("s3:ListBucket")),
  "package.json": '{ "name": "other" }',
  "denial.txt": "is not authorized to perform: iam:PassRole on resource: *",
  "policy-lint.json": "{}",
  "settings.txt": "{}",
  "known.txt": '{ "version": 1, "findings": [] }',
  "module/main.tf":
    'resource "aws_iam_policy" "p" {\n  name = local.name\n  policy = file("${path.module}/policy.txt")\n}\n',
  "module/locals.tf": 'locals {\n  name = "p"\n}\n',
  "module/policy.txt": PASS,
};
const REFUSED = { status: 2, stdout: "", stderr: expect.stringContaining("is an input, so nothing was written") };

test.each([
  "a.json --output a.json",
  "--output module/../a.json",
  "*.json --output package.json",
  "a.json --output soft",
  "a.json --output hard",
  "soft --output a.json",
  "a.json --output policy-lint.json",
  "a.json --output policy-lint.baseline.json",
  "a.json --config settings.txt --output settings.txt",
  "a.json --baseline known.txt --output known.txt",
  "module/main.tf --output module/policy.txt",
  "module/main.tf --output module/locals.tf",
  "--output a.json explain a.json",
  "diff a.json b.json --output b.json",
  "diff --base main --output a.json",
  "review --base main --output a.json",
  "why denial.txt a.json --output denial.txt",
  "fix a.json module --write --passed-to-service ec2.amazonaws.com --output module/policy.txt",
])("%s is refused, and changes no file", async (args) => {
  const { cwd, run, git, commit } = repository(FILES);
  symlinkSync("a.json", `${cwd}/soft`);
  linkSync(`${cwd}/a.json`, `${cwd}/hard`);
  commit();
  expect(await run(args)).toEqual(REFUSED);
  expect(git("status", "--porcelain")).toBe("");
});

test("nor may it be the file on standard input", () => {
  const { cwd, read } = project(FILES);
  const stdio = [openSync(`${cwd}/a.json`, "r"), "pipe", "pipe"];
  const args = [CLI, "-", "--output", "a.json"];
  expect(spawnSync(process.execPath, args, { cwd, stdio, encoding: "utf8" })).toMatchObject(REFUSED);
  expect(read("a.json")).toBe(PASS);
});

test.each([
  ...["text", "markdown", "github", "json", "sarif", "gitlab"].map((format) => `. --format ${format}`),
  "review --base main",
  "review --base main --format text",
  ...["review --base main", "diff --base main", "explain .", "why denial.txt .", "fix", "rules"].map(
    (args) => `${args} --format json`,
  ),
])("the report of `%s` may be overwritten, though the folder is searched for it", async (args) => {
  const { run, read } = repository({ "a.json": PASS, "denial.txt": FILES["denial.txt"] });
  await run(`${args} --output report.json`);
  expect(read("report.json")).not.toBe("");
  expect(await run("--format json --output report.json")).toEqual({ status: 1, stdout: "", stderr: "" });
  expect(JSON.parse(read("report.json")).findings).toMatchObject([{ file: "a.json" }]);
});

test("so may an empty file, and one that is no input", async () => {
  const { run, read } = project({ "iam/a.json": PASS, "iam/empty.json": "", "other.json": "{}" });
  for (const output of ["iam/empty.json", "other.json"]) {
    expect((await run(`iam --format json --output ${output}`)).status).toBe(1);
    expect(read(output)).toContain("passrole-service");
  }
});
