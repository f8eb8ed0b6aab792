import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lintText } from "../../src/index.js";
import { toPlain, valueAt } from "../../src/policy/tree.js";
import { BUILTINS } from "../../src/readers/terraform/functions/index.js";
import { meaningOf } from "../../src/reference/aws/references.js";
import { block, encoded, PASS, placesOf, READ, resource } from "../helpers/deployments.js";
import { findingsIn, read } from "../helpers/policies.js";

// CI checks these values against OpenTofu.
const EXPRESSIONS = JSON.parse(readFileSync("test/readers/terraform-expressions.json", "utf8"));

function valueOf(expression, more = "") {
  const text = `${more}locals {\nvalue = ${expression}\n}\n${resource("aws_iam_policy", "p", "policy = jsonencode({ Value = local.value })")}`;
  return valueAt(read(text, "main.tf").policies[0].document, "Value");
}

const lint = (text) => lintText(text, { path: "main.tf", config: false });
const data = (name, ...lines) => block(`data "aws_iam_policy_document" "${name}"`, ...lines);
const statement = (sid, action, effect = "Allow") =>
  block("statement", `sid = "${sid}"`, `effect = "${effect}"`, `actions = ["${action}"]`, 'resources = ["*"]');
const use = (name) => `data.aws_iam_policy_document.${name}.json`;

test.each(Object.entries(EXPRESSIONS))("%s is as OpenTofu has it", (expression, expected) => {
  expect(toPlain(valueOf(expression))).toEqual(expected);
});

test("every function that reads no file is among those expressions", () => {
  const text = Object.keys(EXPRESSIONS).join();
  const missing = [...BUILTINS.keys()].filter((name) => !new RegExp(`\\b${name}\\(`).test(text));
  expect(missing).toEqual(["file", "templatefile", "fileset", "fileexists", "abspath", "get_terragrunt_dir"]);
});

test.each([
  'length(concat(var.list, ["a"]))',
  'concat(var.list, ["a"])[0]',
  'join(",", compact([var.text, "a"]))',
  'contains([var.text], "a")',
  'try(var.object.a, "b")',
  'coalesce(var.text, "a")',
  'split(",", "a,${var.text}")',
  'replace("a", "/a/", "b")',
  'merge({ a = "b" }, var.object).a',
  "basename(abspath(path.module))",
  "basename(path.cwd)",
])("%s is unknown", (expression) => expect(valueOf(expression).masked).toBe("\uffff"));

test("an unknown remembers its default, and a reference its type", () => {
  const variable = block('variable "a"', 'default = { b = ["s3:*"] }');
  expect(valueOf("var.a.b", variable).unknowns).toMatchObject([{ default: ["s3:*"] }]);
  const meanings = [
    "aws_s3_bucket.x.arn",
    "aws_sqs_queue.x[0].id",
    "data.aws_kms_alias.x.arn",
    "aws_dynamodb_table.x.stream_arn",
  ].map((reference) => Object.values(meaningOf(valueOf(reference).unknowns[0].refersTo) ?? {}).join(" "));
  expect(meanings).toEqual(["arn s3 bucket", "url sqs queue", "arn kms alias", ""]);
});

test.each([
  ["count = 0", false],
  ["count = var.on && local.off ? 1 : 0", false],
  ["for_each = { for name in local.names : name => name if local.off }", false],
  ['count = yamldecode("a: no").a ? 1 : 0', false],
  ["lifecycle {\nenabled = local.off\n}", false],
  ['count = yamldecode("a: yes").a == true ? 1 : 0', true],
  ["count = var.on ? 1 : 0", true],
  ["count = var.on || local.off ? 1 : 0", true],
  ["for_each = var.all", true],
  ["for_each = toset(local.names)", true],
])("with %s, being judged is %s", (meta, isJudged) => {
  const head = block("locals", "off = false", 'names = ["a", "b"]') + block('variable "on"', "default = false");
  const { files, findings } = lint(
    head + data("d", statement("", "iam:PassRole")) + resource("aws_iam_policy", "p", meta, `policy = ${use("d")}`),
  );
  expect([files[0].status, findings.length]).toEqual(["linted", Number(isJudged)]);
});

test("a document is judged if anything live mentions it, even in a way that is not followed", () => {
  const dead = resource("aws_iam_policy", "dead", "count = 0", `policy = ${use("d")}`);
  const live = resource("aws_iam_policy", "live", `policy = replace(${use("d")}, "/\\\\s+/", "")`);
  expect(placesOf(lint(data("d", statement("", "iam:PassRole")) + dead + live))).toEqual([
    "passrole-service main.tf:5",
  ]);
});

test("each instance is judged with its own values, and what they share is one finding", () => {
  const policy =
    'policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = each.value, Resource = "*" }] })';
  const text = resource(
    "aws_iam_policy",
    "p",
    'for_each = { a = "ec2:DescribeVpcs", b = "iam:PassRole", c = "iam:PassRole" }',
    policy,
  );
  expect(findingsIn(text, "main.tf")).toMatchObject([{ rule: "passrole-service", policy: 'aws_iam_policy.p["b"]' }]);
});

test.each([
  ['{ dev = ["ec2:DescribeVpcs"], prod = ["s3:GetObjekt"] }', ["unknown-action"]],
  ['{ dev = [""], prod = ["ec2:DescribeVpcs"] }', []],
])("an unknown key may pick any of %s", (map, expected) => {
  const text =
    block("locals", `map = ${map}`) +
    data("d", block("statement", "actions = local.map[var.env]", 'resources = ["*"]'));
  expect(findingsIn(text, "main.tf").map(({ rule }) => rule)).toEqual(expected);
});

test("documents merge in order, under one Version, and a later Sid replaces an earlier", () => {
  const parts = data("allow", statement("X", "s3:*")) + data("deny", statement("X", "s3:*", "Deny"));
  const effects = (...order) =>
    read(parts + data("all", `override_policy_documents = [${order.map(use)}]`), "main.tf").policies.flatMap(
      ({ statements }) => statements.map(({ effect }) => effect),
    );
  expect([effects("allow", "deny"), effects("deny", "allow")]).toEqual([["Deny"], ["Allow"]]);
  expect(placesOf(lint(parts + data("all", `source_policy_documents = [${use("allow")},\n${use("deny")}]`)))).toContain(
    "policy-grammar main.tf:21",
  );
  expect(
    placesOf(lint(data("all", `source_policy_documents = [jsonencode(${JSON.stringify({ Statement: [READ] })})]`))),
  ).toEqual([]);
});

test("a conditional override leaves the statement that it may replace", () => {
  const text =
    data("safe", statement("X", "ec2:DescribeVpcs")) +
    data("all", `override_policy_documents = var.on ? [${use("safe")}] : []`, statement("X", "iam:PassRole"));
  expect(findingsIn(text, "main.tf")).toMatchObject([{ rule: "passrole-service" }]);
});

test("the size is that of the merged document, whose lists are sets", () => {
  const part = (name, buckets) =>
    data(
      name,
      block(
        "statement",
        'actions = ["s3:ListBucket"]',
        `resources = [${buckets.map((each) => `"arn:aws:s3:::${each}"`)}]`,
      ),
    );
  const sizes = (buckets) =>
    findingsIn(
      part("a", buckets) + part("b", buckets) + data("all", `source_policy_documents = [${use("a")}, ${use("b")}]`),
      "main.tf",
    );
  expect(sizes(Array.from({ length: 150 }, (_, index) => `bucket-${index}`))).toMatchObject([
    { rule: "policy-size", policy: "data.aws_iam_policy_document.all" },
  ]);
  expect(sizes(Array(150).fill("bucket-0"))).toEqual([]);
});

test("jsonencode keeps a null, and the provider drops one", () => {
  expect(placesOf(lint(resource("aws_iam_policy", "p", `policy = ${encoded({ ...READ, Condition: null })}`)))).toEqual([
    "policy-grammar main.tf:2",
  ]);
  expect(
    placesOf(
      lint(data("d", block("statement", "sid = null", 'actions = ["ec2:DescribeVpcs", null]', 'resources = ["*"]'))),
    ),
  ).toEqual([]);
});

test.each([
  ['{ a = { effect = "Allow", actions = ["iam:PassRole"], resources = ["*"] } }', ["passrole-service"]],
  ['merge(var.more, { a = { actions = ["iam:PassRole"], resources = ["*"] } })', ["passrole-service"]],
  [
    '[{ version = "2012-10-17", statements = [{ actions = ["iam:PassRole"], resources = ["*"] }] }]',
    ["passrole-service"],
  ],
  [
    '[{ actions = ["iam:PassRole"], resources = ["*"], condition = { a = { test = "StringEquals", variable = "iam:PassedToService", values = ["ec2.amazonaws.com"] } } }]',
    ["passrole-scope"],
  ],
  ['[{ actions = ["sqs:SendMessage"], principals = [{ type = "Service", identifiers = ["sns.amazonaws.com"] }] }]', []],
])("reads %s, passed to a registry module", (value, expected) => {
  const { files, findings } = lint(block('module "m"', 'source = "a/b/aws"', `policy_statements = ${value}`));
  expect([files[0].policies.length, findings.map(({ rule }) => rule)]).toEqual([1, expected]);
});

test("past the budget a value is unknown, and the file says so", () => {
  const loops = Array.from({ length: 4 }).reduce(
    (inner, _, index) => `[for x${index} in range(900) : ${inner}]`,
    '"a"',
  );
  const { files, findings } = lint(
    resource("aws_iam_policy", "a", `policy = ${encoded(PASS)}`) +
      resource("aws_iam_policy", "b", `policy = jsonencode({ Version = "2012-10-17", Statement = flatten(${loops}) })`),
  );
  expect(files[0].notRead).toMatchObject([{ reason: expect.stringContaining("limits") }]);
  expect(findings).toMatchObject([{ rule: "passrole-service" }]);
});
