import { expect, test } from "vitest";
import { sayCondition } from "../../src/diff/deployed-when.js";
import { betweenCommits, resultsOf } from "../helpers/changes.js";
import { block, encoded, PASS, READ, resource } from "../helpers/deployments.js";

const role = (address, name, ...lines) => resource("aws_iam_role", address, `name = "${name}"`, ...lines);
const holding = (address, ...statements) =>
  resource("aws_iam_role_policy", address, `role = aws_iam_role.${address}.id`, `policy = ${encoded(...statements)}`);
const ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess";
const attached = (...lines) =>
  role("a", "a") +
  resource("aws_iam_role_policy_attachment", "x", "role = aws_iam_role.a.name", `policy_arn = "${ADMIN}"`, ...lines);
const remote = (...lines) => block('module "m"', 'source = "acme/storage/aws"', ...lines);
const sam = (type, properties) =>
  `Resources:\n  A:\n    Type: AWS::Serverless::${type}\n    Properties: ${properties}\n`;
const service = (settings) => `provider:\n  name: aws\nfunctions:\n  a: ${settings}\n`;
const merged = (list) =>
  block(
    'data "aws_iam_policy_document" "d"',
    `${list}_policy_documents = [var.extra]`,
    block("statement", 'sid = "A"', 'effect = "Deny"', 'actions = ["s3:*"]', 'resources = ["*"]'),
  ) + resource("aws_iam_policy", "p", "policy = data.aws_iam_policy_document.d.json");

/** `@` in the text stands for what is edited. */
async function resultsFor(file, text, before, after) {
  const [old, now] = [before, after].map((part) => ({ [file]: text.replaceAll("@", part) }));
  return resultsOf(await betweenCommits(old, now));
}

test.each([
  ["a count", "main.tf", attached("count = @"), "0", "1", ["gained aws_iam_role.a AdministratorAccess"]],
  [
    "the role of an attachment",
    "main.tf",
    role("b", "b") + attached().replace("role.a.name", "role.@.name"),
    "a",
    "b",
    ["gained aws_iam_role.b AdministratorAccess", "lost aws_iam_role.a AdministratorAccess"],
  ],
  [
    "the namespace of a service account",
    "cluster.yaml",
    `apiVersion: eksctl.io/v1alpha5\niam:\n  serviceAccounts:\n    - metadata: { name: a, namespace: @ }\n      attachPolicyARNs: ["${ADMIN}"]\n`,
    "ops",
    "web",
    ["gained serviceAccounts/web/a AdministratorAccess", "lost serviceAccounts/ops/a AdministratorAccess"],
  ],
])("%s is a change", async (_, file, text, before, after, results) => {
  expect(await resultsFor(file, text, before, after)).toEqual(results);
});

test.each([
  ["a remote module's version", "main.tf", remote('version = "@"'), "1.0", "2.0"],
  ["a remote module's ACL", "main.tf", remote('acl = "@"'), "private", "public-read"],
  [
    "an identity provider's address",
    "main.tf",
    resource("aws_iam_openid_connect_provider", "p", 'url = "https://@.example.com"'),
    "a",
    "b",
  ],
  [
    "the same in a template",
    "a.yaml",
    "Resources:\n  P:\n    Type: AWS::IAM::OIDCProvider\n    Properties: { Url: @ }\n",
    "a",
    "b",
  ],
  [
    "an exclusive list of none",
    "main.tf",
    `${role("a", "a")}@`,
    "",
    resource("aws_iam_role_policies_exclusive", "x", 'role_name = "a"', "policy_names = []"),
  ],
  [
    "a stack's parameter",
    "main.tf",
    resource("aws_cloudformation_stack", "s", 'capabilities = ["CAPABILITY_IAM"]', 'parameters = { A = "@" }'),
    "a",
    "b",
  ],
  [
    "a name that another role had",
    "main.tf",
    `@${holding("a", PASS)}${holding("b", READ)}`,
    role("a", "one") + role("b", "two"),
    role("a", "two") + role("b", "one"),
  ],
  ["an unknown source that becomes an override", "main.tf", "@", merged("source"), merged("override")],
  ["inputs for a module that another file names", "terragrunt.hcl", 'inputs = { trusted_roles = ["@"] }\n', "a", "b"],
  [
    "the unit that a dependency is",
    "terragrunt.hcl",
    block("terraform", 'source = "tfr:///acme/iam/aws"') +
      block('dependency "d"', 'config_path = "../@"') +
      "inputs = { key = dependency.d.outputs.arn }\n",
    "a",
    "b",
  ],
  [
    "the accounts of an API",
    "a.yaml",
    sam("Api", "{ Auth: { ResourcePolicy: { AwsAccountWhitelist: [@] } } }"),
    "a",
    "b",
  ],
  [
    "a route's authorizer",
    "serverless.yml",
    service("{ events: [{ http: { path: a@ } }] }"),
    ", authorizer: aws_iam",
    "",
  ],
])("%s is uncertain", async (_, file, text, before, after) => {
  const results = await resultsFor(file, text, before, after);
  expect(new Set(results.map((result) => result.replace(/:\d+$/, "")))).toEqual(new Set([`uncertain ${file}`]));
});

test.each([
  ["a remote module's size", "main.tf", remote("size = @"), "1", "2"],
  ["a comment beside an unknown", "main.tf", `# @\n${remote("policy = var.policy")}`, "a", "b"],
  ["a role's address", "main.tf", role("@", "a") + holding("@", PASS), "a", "b"],
  [
    "an identity provider's tags",
    "main.tf",
    resource("aws_iam_openid_connect_provider", "p", 'url = "a"', 'tags = { a = "@" }'),
    "a",
    "b",
  ],
  ["the size of a batch", "serverless.yml", service("{ events: [{ sqs: { arn: a, batchSize: @ } }] }"), "1", "2"],
  ["inputs that are not about access", "terragrunt.hcl", "inputs = { size = @ }\n", "1", "2"],
])("%s is no change", async (_, file, text, before, after) => {
  expect(await resultsFor(file, text, before, after)).toEqual([]);
});

test("an attachment that is optional says when it is made", async () => {
  const { attachments } = await betweenCommits(
    { "main.tf": role("a", "a") },
    { "main.tf": attached("count = var.admin ? 1 : 0") },
  );
  expect(attachments).toMatchObject([{ change: "gained", when: ["`var.admin` is true"] }]);
});

test("a Deny that comes with its role or queue is no loss, and one on a queue that was there is", async () => {
  const deny = { Effect: "Deny", Action: "sqs:PurgeQueue", Resource: "*" };
  const queue = resource("aws_sqs_queue", "q");
  const guarded =
    queue +
    resource(
      "aws_sqs_queue_policy",
      "q",
      "queue_url = aws_sqs_queue.q.id",
      `policy = ${encoded({ ...deny, Principal: "*" })}`,
    );
  const base = role("b", "b") + holding("b", PASS);
  expect(await resultsFor("main.tf", `${base}@`, "", role("a", "a") + holding("a", READ, deny))).toEqual([
    "gained aws_iam_role.a ec2:DescribeVpcs",
  ]);
  expect(await resultsFor("main.tf", `${base}@`, guarded, "")).toEqual([]);
  expect(await resultsFor("main.tf", `${base}@`, guarded, queue)).toEqual([
    "gained aws_sqs_queue_policy.q sqs:PurgeQueue",
  ]);
});

test("a resource that a custom resource's handler fills in is not taken to be dead", async () => {
  const text = `AWSTemplateFormatVersion: 2010-09-09\nResources:\n  B:\n    Type: Custom::Bucket\n    Properties:\n      PolicyDocument:\n        Statement: [{ Effect: Allow, Action: s3:GetObject, Principal: "*", Resource: "@" }]\n`;
  expect(await resultsFor("a.yaml", text, "*", "{bucket_arn}/logs/*")).toEqual(["narrowed B s3:GetObject"]);
});

test("principals that a caller may add are told of", async () => {
  const principals = (type, identifiers) => [`type = ${type}`, `identifiers = ${identifiers}`];
  const text =
    block(
      'data "aws_iam_policy_document" "d"',
      block(
        "statement",
        'actions = ["sts:AssumeRole"]',
        block("principals", ...principals('"Service"', '["lambda.amazonaws.com"]')),
        "@",
      ),
    ) + role("a", "a", "assume_role_policy = data.aws_iam_policy_document.d.json");
  const extra = block(
    'dynamic "principals"',
    "for_each = var.principals",
    block("content", ...principals("principals.value.type", "principals.value.ids")),
  );
  const { changes } = await betweenCommits(
    { "main.tf": text.replace("@", "") },
    { "main.tf": text.replace("@", extra) },
  );
  expect(JSON.stringify(changes)).toMatch(/"widened".*principals\.value\.ids/);
});

test.each([
  ["module.app.length(var.ids) > 0", "`length(var.ids) > 0` in `module.app` is true"],
  ["not var.ids has items (2)", "`var.ids` has no items"],
  ["Stage is prod", "`Stage` is `prod`"],
])("the condition %s is put into words", (label, words) => {
  expect(sayCondition(label)).toBe(words);
});
