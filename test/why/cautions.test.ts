import { expect, test } from "vitest";
import { allow, deny, equals } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { ask, cfnRole, document, line, OBJECT, OURS, ROLE, stack, USER } from "./ask.js";

const READ = allow("s3:GetObject", "arn:aws:s3:::b/*");
const INSTANCE = `arn:aws:ec2:eu-west-1:${OURS}:instance/i-1`;
const GUARDED = allow("ec2:TerminateInstances", "*", equals("aws:ResourceTag/team", "blue"));
const bare = (...statements) => ({ "p.json": document(...statements) });
const iam = (name) => `arn:aws:iam::${OURS}:${name}`;
const decoded = (action, resource, items = []) => ({
  allowed: false,
  explicitDeny: false,
  context: { principal: { arn: ROLE }, action, resource, conditions: { items } },
});
const TERRAFORM = `
resource "aws_iam_role" "app" { name = "\${var.name}" }
resource "aws_iam_role_policy" "own" {
  role   = aws_iam_role.app.id
  policy = jsonencode(${JSON.stringify(document(READ))})
}`;

test.each([
  ["a bare document", bare(READ), ROLE],
  ["CloudFormation", stack({ App: cfnRole({ RoleName: "app" }, READ) }), ROLE],
  ["a role with a path", stack({ App: cfnRole({ RoleName: "app", Path: "/ci/" }, READ) }), iam("role/ci/app")],
  ["Terraform, under a name that is not known", { "main.tf": TERRAFORM }, ROLE],
])("says that writing its own policy raises a role's rights, in %s", (_, files, resource) => {
  expect(ask(line("iam:PutRolePolicy", resource), files).help).toContain("it could give itself any permission");
});

test.each([
  ["iam:AttachRolePolicy", iam("role/other")],
  ["iam:CreatePolicyVersion", iam("policy/shared")],
  ["iam:UpdateAssumeRolePolicy", iam("role/other")],
  ["iam:CreateAccessKey", iam("user/other")],
  ["s3:PutBucketPolicy", "arn:aws:s3:::b"],
  ["lambda:UpdateFunctionCode", `arn:aws:lambda:eu-west-1:${OURS}:function:a`],
  ["iam:DeleteRolePermissionsBoundary", ROLE],
])("says when %s on one resource would raise the holder's rights", (action, resource) => {
  expect(ask(line(action, resource), bare(READ)).help).toMatch(/Caution: .* raises its own rights if/);
});

test("says that an addition completes a path with what the holder has", () => {
  const files = stack({
    App: cfnRole({ RoleName: "app" }, allow("iam:PutRolePolicy", iam("role/worker"))),
    Admin: cfnRole({ RoleName: "admin" }, allow("*")),
  });
  expect(ask(line("sts:AssumeRole", iam("role/worker")), files).help).toContain("and then act as it");
  expect(ask(line("sts:AssumeRole", iam("role/admin")), files).help).toContain("`Admin` is an administrator");
});

test("says that a boundary, or a `Deny`, is all that holds the caller back", () => {
  const [write, text] = [allow("iam:PutRolePolicy"), line("iam:PutRolePolicy", ROLE)];
  expect(ask(text, { ...bare(write), "boundary.json": document(READ) }).help).toContain("give itself any permission");
  expect(ask(text, bare(write, deny("iam:PutRolePolicy"))).help).toContain(
    "removing the `Deny` would let the holder raise",
  );
});

test.each([
  [line("ec2:CreateTags", INSTANCE), "void the guard on `aws:ResourceTag/team`"],
  [decoded("ec2:TerminateInstances", INSTANCE), "void the guard on `aws:ResourceTag/team`"],
  [
    decoded("ec2:TerminateInstances", INSTANCE, [
      { key: "aws:ResourceTag/team", values: { items: [{ value: "red" }] } },
    ]),
    "loosens the guard on `aws:ResourceTag/team`",
  ],
])("%#: says once what an addition does to a guard", (text, words) => {
  const { help } = ask(text, bare(GUARDED));
  expect([help.includes(words), help.match(/Caution/g)]).toEqual([true, ["Caution"]]);
});

test.each([
  line("s3:GetObject", OBJECT),
  line("ec2:StopInstances", INSTANCE),
  line("iam:GetRole", ROLE),
  line("iam:CreateAccessKey", USER, { who: USER }),
])("has no caution for %s", (text) => {
  expect(ask(text, bare(READ, GUARDED))).toMatchObject({
    decision: "implicit-deny",
    help: expect.not.stringContaining("Caution"),
  });
});

test.each(["text", "markdown", "json"])("the caution is in the %s report", async (format) => {
  const { run } = project({ "denial.txt": line("iam:PutRolePolicy", ROLE), "p.json": JSON.stringify(document(READ)) });
  expect((await run(`why denial.txt p.json --format ${format}`)).stdout).toContain("Caution:");
});

test("advises on the two sides of a copy apart", () => {
  const [source, both] = ["snap-1", "*"].map((id) => `arn:aws:ec2:eu-west-1::snapshot/${id}`);
  const first = ask(line("ec2:CopySnapshot", source), bare(READ));
  expect([first.additions[0].statement, first.next[0]]).toEqual([
    allow("ec2:CopySnapshot", source),
    expect.stringContaining("snapshot/${*}"),
  ]);
  const tagged = bare(allow("ec2:CopySnapshot", both, equals("aws:RequestTag/team", "blue")));
  const { help } = ask(line("ec2:CopySnapshot", source), tagged);
  expect(help).toMatch(/^The call never carries `aws:RequestTag\/team` for the source snapshot/);
  expect(help).not.toContain("Caution");
});

test("says how to allow a text message without every topic", () => {
  expect(ask(line("SNS:Publish", "+15555550100"), bare(READ)).help).toContain("NotResource");
});
