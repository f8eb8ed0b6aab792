import { spawnSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { CLI, project } from "../helpers/project.js";

const BAD = policy(allow("iam:PassRole"));
const GOOD = policy(allow("ec2:DescribeVpcs"));
const INFO = policy(allow("iam:GetRole"));

test.each([
  [GOOD, "", 0],
  [BAD, "", 1],
  [BAD, "--fail-on never", 0],
  [BAD, "--kind boundary", 0],
  [BAD, "--rule invalid-arn --rule policy-size", 0],
  [INFO, "", 0],
  [INFO, "--fail-on info", 1],
  ["{}", "", 2],
  ["{}", "--allow-empty", 0],
  [BAD, "--format xml", 2],
  [BAD, "--rule passrole", 2],
  [BAD, "--frobnicate", 2],
  [BAD, "--output missing/report.txt", 2],
])("%#: exit code with flags %s", async (text, flags, status) => {
  const result = await project({ "a.json": text }).run(`a.json ${flags}`);
  expect(result.status).toBe(status);
  expect(result.stderr).toMatch(status === 2 ? /^policy-lint: [^\n]+\n$/ : /^$/);
});

test("prints the source line, an underline, advice, the link and a summary, and shows a shared finding once", async () => {
  const { stdout } = await project({
    "4.1/a.json": BAD,
    "4.2/a.json": BAD,
    "4.3/a.json": BAD,
    "4.4/a.json": BAD,
    "b.json": INFO,
    "package.json": {},
  }).run("");
  expect(stdout).toMatchInlineSnapshot(`
    "error[passrole-service]: \`iam:PassRole\` is granted without an \`iam:PassedToService\` condition.
     --> 4.1/a.json:6:17
    6 |       "Action": "iam:PassRole",
      |                 ^^^^^^^^^^^^^^
      = why: The holder can hand every role in the account to any service, and then act with the role's
             permissions.
      = help: Add \`"Condition": { "StringEquals": { "iam:PassedToService": "SERVICE.amazonaws.com" } }\`, naming
              the service that assumes the role. Name the roles in \`Resource\` too.
      = see: https://docs.aws.amazon.com/service-authorization/latest/reference/list_iam.html#list_iam-action-PassRole
      = also in: {4.2,4.3,4.4}/a.json

    Checked 5 policies in 5 files (5 identity). Found 4 errors, 1 of them distinct.
      error  passrole-service  4 in 4 files
    1 info finding hidden (\`--verbose\` shows them).
    1 file skipped for holding no policy.
    Next: \`policy-lint fix\` prints the repairs that are safe, and says what the others need.
          \`policy-lint baseline\` records these findings, so that only new ones show.
    "
  `);
});

test("a bad file gets one line, and the others are still linted", async () => {
  const { json, cwd } = project({ "a.json": BAD, "deep.json": "[".repeat(5000), "huge.json": "" });
  truncateSync(`${cwd}/huge.json`, 65 * 1024 * 1024);
  symlinkSync("nowhere", `${cwd}/link.json`);
  symlinkSync(".", `${cwd}/loop`);
  const { status, stderr, findings } = await json(". missing.json");
  expect([status, findings.length]).toEqual([2, 1]);
  expect(stderr.trim().split("\n")).toEqual([
    "policy-lint: deep.json: nested deeper than 200 levels",
    "policy-lint: huge.json: larger than 64 MiB",
    "policy-lint: missing.json: no such file or folder",
  ]);
});

test("folders and globs honour .gitignore, and a file that is named does not", async () => {
  const { json } = project({
    ".gitignore": "out/\n*.gen.json\n",
    "a/.gitignore": "!kept.gen.json",
    "a/kept.gen.json": GOOD,
    "b.gen.json": GOOD,
    "out/c.json": GOOD,
    "node_modules/d.json": GOOD,
    "layer/python/botocore/data/examples-1.json": GOOD,
    "venv/lib/site-packages/e.json": GOOD,
  });
  const paths = async (args) => (await json(args)).files.map(({ path }) => path);
  expect(await paths("")).toEqual(["a/kept.gen.json"]);
  expect(await paths("**/*.json")).toEqual(["a/kept.gen.json"]);
  expect(await paths("./b.gen.json out b.gen.json")).toEqual(["b.gen.json", "out/c.json"]);
});

test("a glob that matches nothing points to the folder that holds policies", async () => {
  const { status, stderr } = await project({ "sts/4.1/a.json": BAD }).run("sts/*.json");
  expect([status, stderr]).toEqual([2, expect.stringContaining("try `policy-lint sts`")]);
});

test("reads standard input in any format, and writes --output", async () => {
  const { json, run, read } = project({ "a.json": BAD });
  const terraform =
    'data "aws_iam_policy_document" "a" {\n statement {\n actions = ["iam:PassRole"]\n resources = ["*"]\n }\n}';
  for (const input of [BAD, terraform])
    expect((await json("-", { input })).findings).toMatchObject([{ file: "<stdin>", rule: "passrole-service" }]);
  expect((await run("--output out.txt")).stdout).toBe("");
  expect(read("out.txt")).toContain("passrole-service");
});

test("does not complain when its reader closes the pipe", () => {
  const { cwd } = project({ "a.json": policy(...Array(2000).fill(allow("iam:PassRole"))) });
  expect(spawnSync("sh", ["-c", `"${process.execPath}" "${CLI}" | head -1`], { cwd, encoding: "utf8" }).stderr).toBe(
    "",
  );
});

test.each(["", "rules", "baseline", "review", "explain", "diff", "why", "fix"])(
  "%s --help has examples",
  async (command) => {
    expect(await project().run(`${command} --help`)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Examples:"),
    });
  },
);

test("rules lists the rules, or prints a page", async () => {
  const { run } = project();
  expect((await run("rules")).stdout).toMatch(/^passrole-service +error/);
  expect((await run("rules invalid-arn")).stdout).toMatch(/^# invalid-arn/);
  expect((await run("rules invalid-arm")).stderr).toContain("Did you mean `invalid-arn`?");
});

test("a plain run loads neither the AWS SDK nor Octokit", async () => {
  const { run } = project({
    "a.json": BAD,
    "spy.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache).join()))',
  });
  const { stderr } = await run("a.json", { node: ["--require", "./spy.cjs"] });
  expect(stderr).toContain("launch.cjs");
  expect(stderr).not.toMatch(/aws-sdk|smithy|octokit/);
});
