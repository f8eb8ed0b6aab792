// A resource that is given another role gains and loses what the two roles differ by.
import { describe, expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { betweenCommits, resultsOf } from "../helpers/changes.js";

const role = (name, actions) => `
resource "aws_iam_role" "${name}" {
  name = "${name}"
  assume_role_policy = var.trust
  inline_policy {
    name = "own"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ${JSON.stringify(actions)}, Resource = "*" }] })
  }
}`;
const ROLES = [
  'variable "trust" {}\nvariable "on" {}',
  role("reader", ["s3:GetObject"]),
  role("twin", ["s3:GetObject"]),
  role("writer", ["s3:GetObject", "s3:PutObject"]),
  role("sender", ["sqs:SendMessage"]),
].join("\n");
const block = (type, name, body) => `resource "${type}" "${name}" {\n${body}\n}\n`;
const fn = (value, name = "web") => block("aws_lambda_function", name, `function_name = "${name}"\nrole = ${value}`);
const arn = (name) => `aws_iam_role.${name}.arn`;
const compare = (old, now) =>
  betweenCommits({ "roles.tf": ROLES, "main.tf": old }, { "roles.tf": ROLES, "main.tf": now });
const told = ({ workloads }) => workloads.map(({ change, role: name, property }) => `${change} ${name} ${property}`);

describe("Terraform", () => {
  test("says what a function gains, and where", async () => {
    const { workloads } = await compare(fn(arn("reader")), fn(arn("writer")));
    expect(workloads).toMatchObject([
      {
        change: "widened",
        role: "aws_lambda_function.web",
        property: "role",
        before: ["aws_iam_role.reader"],
        after: ["aws_iam_role.writer"],
        at: { file: "main.tf", line: 3 },
        access: { changes: [{ change: "gained", actions: ["s3:PutObject"] }] },
      },
    ]);
  });

  test.each([
    ["narrowed", arn("writer"), arn("reader")],
    ["changed", arn("reader"), arn("sender")],
    ["changed", arn("writer"), '"arn:aws:iam::111122223333:role/other"'],
    ["changed", '"arn:aws:iam::111122223333:role/reader"', '"arn:aws:iam::444455556666:role/reader"'],
    ["changed", `var.on ? ${arn("writer")} : ${arn("reader")}`, arn("writer")],
  ])("is %s from %s to %s", async (change, old, now) =>
    expect(told(await compare(fn(old), fn(now)))).toEqual([`${change} aws_lambda_function.web role`]),
  );

  test.each([
    ["a role that allows the same", fn(arn("reader")), fn(arn("twin"))],
    ["an ARN for a reference", fn(arn("reader")), fn('"arn:aws:iam::111122223333:role/reader"')],
    [
      "a data source for an ARN",
      fn('"arn:aws:iam::111122223333:role/app"'),
      `data "aws_iam_role" "app" { name = "app" }\n${fn("data.aws_iam_role.app.arn")}`,
    ],
    [
      "a parameter that holds a role",
      "",
      block("aws_ssm_parameter", "a", `name = "/app/role"\nvalue = ${arn("reader")}`),
    ],
    [
      "a CORS header",
      "",
      block("aws_api_gateway_gateway_response", "a", `headers = { "Access-Control-Allow-Credentials" = "'true'" }`),
    ],
    ["a renamed function", fn(arn("reader")), fn(arn("reader"), "site")],
    ["a tag", block("aws_instance", "a", 'tags = { Role = "a" }'), block("aws_instance", "a", 'tags = { Role = "b" }')],
    [
      "a second target with the first one's role",
      block("aws_cloudwatch_event_target", "a", `role_arn = ${arn("sender")}`),
      ["a", "b"].map((name) => block("aws_cloudwatch_event_target", name, `role_arn = ${arn("sender")}`)).join(""),
    ],
  ])("%s is no change", async (_, old, now) => expect(hasChange(await compare(old, now), "any")).toBe(false));

  test("swapped branches are uncertain", async () => {
    const either = (a, b) => fn(`var.on ? ${arn(a)} : ${arn(b)}`);
    expect(hasChange(await compare(either("writer", "reader"), either("reader", "writer")), "gained")).toBe(true);
  });

  test("a role that a bucket's policy names does not allow less", async () => {
    const statement = `{ Effect = "Allow", Principal = { AWS = ${arn("reader")} }, Action = "s3:DeleteObject", Resource = "arn:aws:s3:::b/*" }`;
    const policy = block(
      "aws_s3_bucket_policy",
      "b",
      `bucket = "b"\npolicy = jsonencode({ Statement = [${statement}] })`,
    );
    expect(told(await compare(policy + fn(arn("writer")), policy + fn(arn("reader"))))).toEqual([
      "changed aws_lambda_function.web role",
    ]);
  });

  test("a new function gains an old role, and a removed one loses it", async () => {
    expect((await compare("", fn(arn("reader")))).workloads).toMatchObject([{ change: "gained", before: [] }]);
    expect((await compare(fn(arn("reader")), "")).workloads).toMatchObject([{ change: "lost", after: [] }]);
  });

  test("a function that comes with its role is not repeated", async () => {
    const diff = await compare("", role("own", ["sns:Publish"]) + "\n" + fn(arn("own")));
    expect([told(diff), resultsOf(diff)]).toEqual([
      [],
      expect.arrayContaining(["gained aws_iam_role.own sns:Publish"]),
    ]);
  });

  test("a role that gains a count is still the function's", async () => {
    const counted = role("own", ["sns:Publish"]).replace("{", "{\ncount = var.on ? 1 : 0");
    const diff = await compare(
      `${role("own", ["sns:Publish"])}\n${fn(arn("own"))}`,
      `${counted}\n${fn(arn("own[0]"))}`,
    );
    expect([told(diff), diff.uncertain]).toEqual([[], []]);
  });

  test("another instance of an unknown for_each is another role", async () => {
    const roles = block("aws_iam_role", "each", "for_each = var.on\nname = each.key");
    const diff = await compare(roles + fn(arn('each["read"]')), roles + fn(arn('each["admin"]')));
    expect(hasChange(diff, "gained")).toBe(true);
  });

  const profile = (name, own) => block("aws_iam_instance_profile", name, `role = aws_iam_role.${own}.name`);
  const template = (value) => block("aws_launch_template", "node", `iam_instance_profile {\n${value}\n}`);

  test("a profile's new role is told once", async () => {
    const node = template("name = aws_iam_instance_profile.a.name");
    expect(told(await compare(profile("a", "reader") + node, profile("a", "writer") + node))).toEqual([
      "widened aws_iam_instance_profile.a role",
    ]);
  });

  test("a launch template's profile counts as the profile's role", async () => {
    const profiles = profile("a", "reader") + profile("b", "writer");
    const old = profiles + template("name = aws_iam_instance_profile.a.name");
    expect(told(await compare(old, profiles + template("arn = aws_iam_instance_profile.a.arn")))).toEqual([]);
    expect(told(await compare(old, profiles + template("arn = aws_iam_instance_profile.b.arn")))).toEqual([
      "widened aws_launch_template.node iam_instance_profile.arn",
    ]);
  });

  test("a pool's guests get a role", async () => {
    const pool = (key) =>
      block("aws_cognito_identity_pool_roles_attachment", "p", `roles = { ${key} = ${arn("writer")} }`);
    expect(told(await compare(pool("authenticated"), pool("unauthenticated")))).toContain(
      "gained aws_cognito_identity_pool_roles_attachment.p roles.unauthenticated",
    );
  });

  test("a module with no policy is compared", async () => {
    const instance = (name) => ({ "main.tf": block("aws_instance", "a", `iam_instance_profile = "${name}"`) });
    expect(told(await betweenCommits(instance("web"), instance("admin")))).toEqual([
      "changed aws_instance.a iam_instance_profile",
    ]);
  });
});

describe("templates", () => {
  const roles = ["ReadOnlyAccess", "AdministratorAccess"]
    .map(
      (name) =>
        `  ${name}: {Type: AWS::IAM::Role, Properties: {ManagedPolicyArns: ["arn:aws:iam::aws:policy/${name}"]}}\n`,
    )
    .join("");
  const template = (resource) => ({
    "t.yaml": `Transform: AWS::Serverless-2016-10-31\nResources:\n${roles}  ${resource}\n`,
  });

  test("two targets swap their roles", async () => {
    const rule = (a, b) =>
      template(
        `Rule: {Type: AWS::Events::Rule, Properties: {Targets: [{Id: a, RoleArn: !GetAtt ${a}.Arn}, {Id: b, RoleArn: !GetAtt ${b}.Arn}]}}`,
      );
    const diff = await betweenCommits(
      rule("ReadOnlyAccess", "AdministratorAccess"),
      rule("AdministratorAccess", "ReadOnlyAccess"),
    );
    expect(told(diff)).toEqual(["widened Rule Targets.RoleArn", "narrowed Rule Targets.RoleArn"]);
  });

  test("a SAM function goes from its generated role to a named one", async () => {
    const sam = (more) => template(`Fn: {Type: AWS::Serverless::Function, Properties: {Handler: a${more}}}`);
    const { workloads } = await betweenCommits(sam(""), sam(", Role: !GetAtt AdministratorAccess.Arn"));
    expect(workloads).toMatchObject([
      { change: "widened", access: { attachments: [{ name: "AdministratorAccess" }] } },
    ]);
  });

  test("a SAM state machine's role is told once, and a profile's name not at all", async () => {
    const both = (name) =>
      template(`Flow: {Type: AWS::Serverless::StateMachine, Properties: {Role: !GetAtt ${name}.Arn}}
  Profile: {Type: AWS::IAM::InstanceProfile, Properties: {InstanceProfileName: ${name}, Roles: [!Ref ReadOnlyAccess]}}`);
    expect(told(await betweenCommits(both("ReadOnlyAccess"), both("AdministratorAccess")))).toEqual([
      "widened Flow RoleArn",
    ]);
  });

  test("a Serverless function is given a role from elsewhere", async () => {
    const service = (more) => ({
      "serverless.yml": `service: s\nprovider: {name: aws}\nfunctions:\n  a: {handler: a}\n  b: {handler: b${more}}\n`,
    });
    const diff = await betweenCommits(service(""), service(", role: 'arn:aws:iam::111122223333:role/admin'"));
    expect(told(diff)).toEqual(["changed BLambdaFunction Role"]);
  });
});
