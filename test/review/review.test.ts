import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { allow, equals, policy, ROLE } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const PASS = allow("iam:PassRole", ROLE);
const GUARDED = allow("iam:PassRole", ROLE, equals("iam:PassedToService", "ec2.amazonaws.com"));
const DELETE = allow("ec2:DeleteVolume");
const rules = (findings) => findings.map(({ rule }) => rule);

test("reports what is new, what was fixed, and a count of the rest, from the merge base", async () => {
  const repo = repository({ "a.json": policy(PASS, DELETE), "untouched.json": policy(PASS) });
  repo.git("switch", "--quiet", "main");
  repo.commit({ "later.json": policy(PASS) });
  repo.git("switch", "--quiet", "change");
  repo.commit({ "a.json": policy(allow("s3:GetObjekt"), DELETE, GUARDED) });
  const { status, findings, fixed, existing, files, changes } = await repo.json("review --base main");
  expect([status, rules(findings), rules(fixed), existing]).toEqual([1, ["unknown-action"], ["passrole-service"], 1]);
  expect([files, changes]).toMatchObject([[{ path: "a.json" }], [{ change: "narrowed", actions: ["iam:PassRole"] }]]);
  expect((await repo.run("review --base main")).stdout).toMatch(
    /^\*\*policy-lint review: 1 new warning\. Access changes: .* Compared `a\.json`.*GetObjekt.*narrowed.*1 fixed finding/s,
  );
});

test("a deletion can bring a finding, and so can an uncommitted file", async () => {
  const repo = repository({ "a.json": policy(GUARDED) });
  repo.write({ "a.json": policy(PASS), "b.json": policy(DELETE) });
  expect(rules((await repo.json("review --base main")).findings)).toEqual(["passrole-service", "tag-conditionable"]);
  expect(rules((await repo.json("review --base main b.json")).findings)).toEqual(["tag-conditionable"]);
});

test("a rename brings nothing, unless it changes the kind, which is called out", async () => {
  const repo = repository({ "a.json": policy(PASS), "b.json": policy(DELETE, DELETE, DELETE) });
  repo.git("mv", "a.json", "renamed.json");
  repo.git("mv", "b.json", "b_boundary.json");
  const { status, findings, callouts } = await repo.json("review --base main");
  expect([status, findings, callouts]).toEqual([0, [], [expect.stringContaining("from identity to boundary")]]);
});

test.each([
  [
    "the configuration",
    { "policy-lint.json": { suppress: [{ rule: "passrole-service", reason: "Trust me." }] } },
    "Trust me.",
  ],
  [
    "the baseline",
    {
      "policy-lint.baseline.json": {
        version: 1,
        findings: [
          { file: "a.yaml", rule: "passrole-service", severity: "error", actions: ["*"], resourceTypes: ["role"] },
        ],
      },
    },
    "The baseline",
  ],
  [
    "a comment",
    { "a.yaml": `# policy-lint-ignore passrole-service: Trust me.\n${policy(PASS)}` },
    "Suppression comments changed",
  ],
])("a change cannot quietly excuse itself through %s", async (_, files, callout) => {
  const repo = repository({ "a.yaml": policy(GUARDED) });
  repo.commit({ "a.yaml": policy(PASS), ...files });
  const { status, stdout } = await repo.run("review --base main");
  expect(status).toBe(0);
  expect(stdout).toContain(callout);
  expect(stdout).toMatch(/New, but suppressed.*iam:PassRole/);
});

test("a policy that stops parsing is not fixed, and one that is deleted is", async () => {
  const repo = repository({ "a.json": policy(PASS), "b.json": policy(DELETE) });
  repo.write({ "a.json": `${policy(PASS)},` });
  rmSync(`${repo.cwd}/b.json`);
  const { findings, fixed } = await repo.json("review --base main");
  expect([rules(findings), rules(fixed)]).toEqual([["policy-grammar"], ["tag-conditionable"]]);
});

test("a local that changes in one Terraform file is reviewed where it is used", async () => {
  const document =
    'data "aws_iam_policy_document" "a" {\n statement {\n actions = local.actions\n resources = ["*"]\n }\n}\n';
  const repo = repository({ "m/main.tf": document, "m/locals.tf": 'locals {\n actions = ["ec2:DescribeVpcs"]\n}\n' });
  repo.commit({ "m/locals.tf": 'locals {\n actions = ["iam:PassRole"]\n}\n' });
  expect((await repo.json("review --base main", { from: "m" })).findings).toMatchObject([
    { rule: "passrole-service", file: "main.tf" },
  ]);
});

test("--fail-on-change decides the exit code too, in review and in diff", async () => {
  const repo = repository({ "a.json": policy(allow("ec2:DescribeVpcs")) });
  repo.commit({ "a.json": policy(allow("ec2:Describe*s", "*", undefined), allow("sts:GetCallerIdentity")) });
  for (const command of ["review --fail-on never", "diff"]) {
    expect((await repo.run(`${command} --base main --fail-on-change gained`)).status).toBe(1);
    expect((await repo.run(`${command} --base main --fail-on-change lost`)).status).toBe(0);
  }
});

test("an unknown ref or a shallow clone gets the command that mends it", async () => {
  const repo = repository({ "a.json": policy(GUARDED) });
  repo.commit({ "a.json": policy(PASS) });
  const clone = project();
  clone.git("clone", "--quiet", "--depth", "1", "--branch", "change", `file://${repo.cwd}`, ".");
  const { status, stderr } = await clone.run("review --base origin/main");
  expect(status).toBe(2);
  clone.git(.../`git ([^`]+)`/.exec(stderr)[1].split(" "));
  expect((await clone.run("review --base origin/main")).status).toBe(1);
  expect((await project().run("review --base main")).stderr).toContain("git repository");
});

test("follows a rename that git does not see, and names what a new ignore hides", async () => {
  const repo = repository({ "a.json": policy(PASS).replace(/\s/g, "") });
  rmSync(`${repo.cwd}/a.json`);
  repo.commit({ "z.json": policy(PASS), "iam/new.json": policy(DELETE), "policy-lint.json": { ignore: ["iam"] } });
  expect(await repo.json("review --base main")).toMatchObject({
    findings: [],
    changes: [{ change: "gained", actions: ["ec2:DeleteVolume"] }],
    existing: 1,
    callouts: [expect.any(String), expect.stringContaining("iam/new.json")],
  });
});
