// A lint judges each unit by itself, and merges what the units found in a shared file.
import { queryObjects } from "node:v8";
import { expect, test, vi } from "vitest";
import { judgeEach } from "../../src/lint/judge.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { parseHcl } from "../../src/readers/syntax/hcl/parser.js";
import { ModuleTree } from "../../src/readers/terraform/modules/calls.js";
import { discover } from "../../src/workspace/discover.js";
import { block, encoded, json, lintFiles, PASS, resource } from "../helpers/deployments.js";
import { allow, ROLE } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

vi.mock("../../src/readers/syntax/hcl/parser.js", { spy: true });

const trust = (Service) => encoded({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service } });
const role = (service, ...policies) =>
  resource("aws_iam_role", "r", `assume_role_policy = ${trust(`${service}.amazonaws.com`)}`) +
  policies
    .map((text, at) => resource("aws_iam_role_policy", `p${at}`, "role = aws_iam_role.r.id", `policy = ${text}`))
    .join("");
const call = (...lines) => block('module "m"', 'source = "../m"', ...lines);
const SHARED = 'file("../shared.json")';
const inShared = (files) =>
  lintFiles(files)
    .findings.filter(({ file }) => file === "shared.json")
    .map(({ rule, severity }) => `${rule} ${severity}`);

function judgeCallers(count) {
  const callers = Array.from({ length: count }, (_, at) => [`a${at}/main.tf`, call(`name = "n${at}"`)]);
  const module = block('variable "name"') + role("ec2", encoded(allow("iam:PassRole", `${ROLE}-\${var.name}`)));
  const { cwd } = project({ "m/main.tf": module, ...Object.fromEntries(callers) });
  const settings = resolveSettings({ cwd, config: false });
  return judgeEach(discover(["."], settings).inputs, settings);
}

test("the callers of a shared module are gone before the first file is reported", () => {
  const files = judgeCallers(30);
  expect(files.next().value.path).toBe("a0/main.tf");
  // `queryObjects` collects the garbage first. The engine remembers the last policy that it was asked about.
  expect(queryObjects(ModuleTree, { format: "count" })).toBeLessThan(4);
  const shared = [...files].find(({ path }) => path === "m/main.tf");
  expect([shared.parts.length, shared.findings.map(({ rule }) => rule)]).toEqual([31, ["passrole-service"]]);
});

test("a shared module is parsed once", () => {
  vi.mocked(parseHcl).mockClear();
  expect([...judgeCallers(5)]).toHaveLength(6);
  const parsed = vi.mocked(parseHcl).mock.calls.map(([{ path }]) => path);
  expect(parsed.filter((path) => path === "m/main.tf")).toHaveLength(1);
});

test.each([
  [["ec2", "ec2"], "warning"],
  [["ec2", "dlm"], "info"],
  [["dlm", "ec2"], "info"],
])("advice on a file that %j share suits both", ([a, b], severity) => {
  const shared = json(allow("ec2:DeleteSnapshot", "*"));
  expect(inShared({ "shared.json": shared, "a/main.tf": role(a, SHARED), "b/main.tf": role(b, SHARED) })).toEqual([
    `tag-conditionable ${severity}`,
  ]);
});

test("a wildcard in a shared file is info only if every unit's holder is an administrator", () => {
  const [plain, admin] = [role("ec2", SHARED), role("ec2", SHARED, encoded(allow("*", "*")))];
  const found = (a, b) => inShared({ "shared.json": json(allow("kms:*", "*")), "a/main.tf": a, "b/main.tf": b });
  expect(found(admin, admin)).toContain("tag-conditionable info");
  expect(found(admin, plain)).toContain("tag-conditionable warning");
  expect(found(plain, admin)).toContain("tag-conditionable warning");
});

test("a role that one unit makes excuses nothing in another unit", () => {
  const named = resource("aws_iam_role", "t", 'name = "t"', `assume_role_policy = ${trust("backup.amazonaws.com")}`);
  const shared = json(allow("iam:PassRole", "arn:aws:iam::111122223333:role/t"));
  const found = (b) => inShared({ "shared.json": shared, "a/main.tf": role("ec2", SHARED) + named, "b/main.tf": b });
  expect(found(role("ec2", SHARED) + named)).toEqual(["passrole-service info"]);
  expect(found(role("ec2", SHARED))).toEqual(["passrole-service error"]);
});

test("a comment in a module is used if one caller has the finding, and counts once", () => {
  const policy = resource(
    "aws_iam_policy",
    "p",
    "# policy-lint-ignore passrole-service: Reviewed",
    `policy = ${encoded({ ...PASS, Action: "ACTION", Resource: ROLE }).replace('"ACTION"', 'var.passes ? "iam:PassRole" : "iam:GetRole"')}`,
  );
  const report = (...values) =>
    lintFiles(
      {
        ".git/HEAD": "",
        "m/main.tf": block('variable "passes"') + policy,
        ...Object.fromEntries(values.map((value, at) => [`a${at}/main.tf`, call(`passes = ${value}`)])),
      },
      ["a*"],
    );
  expect(report(false, true, true)).toMatchObject({ findings: [], suppressed: 1 });
  expect(report(false, false)).toMatchObject({ findings: [{ rule: "unused-suppression" }], suppressed: 0 });
});

test("a baseline holds every caller's grant in a shared module", async () => {
  const { run, write } = project({
    "m/main.tf": block('variable "name"') + role("ec2", encoded(allow("iam:PassRole", `${ROLE}-\${var.name}`))),
    ".git/HEAD": "",
    "a/main.tf": call('name = "x"'),
    "b/main.tf": call('name = "y"'),
  });
  await run("baseline a b");
  expect((await run("a b")).status).toBe(0);
  write({ "b/main.tf": call('name = "y*"') });
  expect((await run("a b")).status).toBe(1);
});
