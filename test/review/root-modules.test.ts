import { describe, expect, test } from "vitest";
import { diffFiles } from "../../src/diff/index.js";
import { outlined } from "../../src/lint/judge.js";
import { readChangeSet } from "../../src/review/change-set.js";
import { openVersions } from "../../src/review/git/repository.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { editing, resultsOf } from "../helpers/changes.js";
import { block, encoded, json, resource } from "../helpers/deployments.js";
import { allow } from "../helpers/policies.js";
import { repository } from "../helpers/project.js";

const SEND = allow("sqs:SendMessage", "arn:aws:sqs:*:*:jobs");
const MODULE =
  block('variable "actions"') +
  resource("aws_iam_role", "app", "max_session_duration = 3600") +
  resource("aws_iam_role_policy", "own", "role = aws_iam_role.app.id", `policy = ${encoded(SEND)}`) +
  resource("aws_iam_role_policy", "filed", "role = aws_iam_role.app.id", 'policy = file("${path.module}/p.json")');
const WITH_ACTIONS = resource(
  "aws_iam_role_policy",
  "given",
  "role = aws_iam_role.app.id",
  'policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = [for each in var.actions : "iam:${each}"], Resource = "arn:aws:iam::111122223333:role/job" }] })',
);
const call = (source, actions) => block('module "m"', `source = "${source}"`, `actions = ${actions}`);
const FILES = {
  "m/main.tf": MODULE,
  "m/p.json": json({ ...SEND, Action: "sqs:PurgeQueue" }),
  "middle/main.tf": block('variable "actions"') + call("../m", "var.actions"),
  "live/a/main.tf": call("../../m", '["GetRole"]'),
  "live/b/main.tf": call("../../middle", '["PassRole"]'),
  "live/other/main.tf": resource("aws_iam_role", "alone"),
};
const appending = (text) => (repo) => repo.write({ "m/main.tf": MODULE + text });

function changeSetAfter(change, keep, files = FILES) {
  const repo = repository(files);
  change(repo);
  const { cwd } = repo;
  return readChangeSet(openVersions("main", { cwd }), [], openWorkspace({ cwd, config: false }), keep);
}

const unitsIn = (files) => [...new Set(files.flatMap((file) => file.parts ?? [file]).map(({ unit }) => unit))];
const namesOf = (units) => units.map((unit) => /(live\/)?[\w.]+$/.exec(unit)[0]).sort();

describe("the root modules that call a changed module", () => {
  test("are not held with the changed module and the modules between", () => {
    const { now, earlier } = changeSetAfter(appending(WITH_ACTIONS), outlined);
    expect([namesOf(unitsIn(now)), [...earlier.diffs.keys()]]).toEqual([
      ["m", "middle"],
      ["live/a", "live/b"],
    ]);
  });

  test.each([
    ["a grant of the callers' actions", appending(WITH_ACTIONS)],
    ["an edited policy file", editing("m/p.json", "sqs:PurgeQueue", "sqs:DeleteMessage")],
    ["a removed policy", editing("m/main.tf", "role = aws_iam_role.app.id", "count = 0")],
    ["a syntax error", appending("resource {")],
  ])("give the same diff one at a time as together, for %s", async (_, change) => {
    const [apart, together] = await Promise.all(
      [outlined, undefined].map(async (keep) => resultsOf((await diffFiles(changeSetAfter(change, keep))).diff)),
    );
    expect(apart).toEqual(together);
    expect(apart).not.toEqual([]);
  });

  test("bring the findings that arise only with their arguments, once", async () => {
    const repo = repository({ ...FILES, "live/c/main.tf": FILES["live/b/main.tf"] });
    appending(WITH_ACTIONS)(repo);
    const { findings } = await repo.json("review --base main");
    expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
      { rule: "passrole-service", file: "m/main.tf" },
    ]);
  });

  test("do not make such a finding new when it was there before", async () => {
    const repo = repository({ ...FILES, "m/main.tf": MODULE + WITH_ACTIONS });
    editing("m/main.tf", "3600", "7200")(repo);
    expect(await repo.json("review --base main")).toMatchObject({ status: 0, findings: [], fixed: [], existing: 1 });
  });

  test("are compared with their old folder if they moved, though outside the paths", async () => {
    const root = call("../m", '["PassRole"]');
    const repo = repository({ "m/main.tf": MODULE + WITH_ACTIONS, "m/p.json": FILES["m/p.json"], "a/main.tf": root });
    repo.git("mv", "a", "z");
    editing("m/main.tf", "3600", "7200")(repo);
    expect(await repo.json("review --base main m")).toMatchObject({ status: 0, findings: [] });
  });

  test.each([
    ["a", "z"],
    ["z", "a"],
  ])("do not make an old warning new when it becomes info in %s alone", async (changed, other) => {
    const use = (action) =>
      resource("aws_iam_role", "app") +
      resource("aws_iam_role_policy", "filed", "role = aws_iam_role.app.id", 'policy = file("../p.json")') +
      resource("aws_iam_role_policy", "own", "role = aws_iam_role.app.id", `policy = ${encoded(allow(action, "*"))}`);
    const before = use("ec2:DescribeVpcs");
    const repo = repository({
      "p.json": json(allow("ec2:StopInstance", "*")),
      "a/main.tf": before,
      "z/main.tf": before,
    });
    repo.write({ [`${changed}/main.tf`]: use("ec2:StopInstances"), [`${other}/main.tf`]: use("ec2:DescribeSubnets") });
    const { findings } = await repo.json("review --base main a z");
    expect(findings.filter(({ rule, severity }) => rule === "unknown-action" && severity !== "info")).toEqual([]);
  });

  test("may use one policy as different kinds, which is no change to the checks", async () => {
    const document = block('data "aws_iam_policy_document" "d"', block("statement", 'actions = ["sts:AssumeRole"]'));
    const module =
      block('variable "actions"') +
      document +
      resource(
        "aws_iam_role",
        "r",
        "count = length(var.actions)",
        "assume_role_policy = data.aws_iam_policy_document.d.json",
      );
    const repo = repository({
      "m/main.tf": module,
      "a/main.tf": call("../m", "[]"),
      "b/main.tf": call("../m", '["x"]'),
    });
    repo.write({ "m/main.tf": module + resource("aws_sqs_queue", "jobs") });
    expect((await repo.json("review --base main")).callouts).toEqual([]);
  });
});

describe("an edit to a module's file", () => {
  const callersAfter = (change) => [...changeSetAfter(change, outlined).earlier.diffs.keys()];

  test.each([
    ["a comment", appending("# Why.\n/* And how. */\n")],
    ["spacing", editing("m/main.tf", "max_session_duration = 3600", "\n  max_session_duration   =   3600")],
    ["line endings", (repo) => repo.write({ "m/main.tf": MODULE.replaceAll("\n", "\r\n") })],
  ])("leaves its callers unread if it is only %s", (_, change) => {
    expect(callersAfter(change)).toEqual([]);
  });

  test.each([
    ["an ignore comment", appending("# policy-lint-ignore passrole-service: reviewed\n")],
    ["a space in a string", editing("m/main.tf", "*:jobs", "*:jobs ")],
    ["a number that only looks the same", editing("m/main.tf", "3600", "3600.00000000000000000001")],
    ["a block that is commented out", (repo) => repo.write({ "m/main.tf": `/*\n${MODULE}*/\n` })],
    ["an unclosed comment", appending("/* ")],
  ])("has its callers compared if it is %s", (_, change) => {
    expect(callersAfter(change)).toEqual(["live/a", "live/b"]);
  });
});
