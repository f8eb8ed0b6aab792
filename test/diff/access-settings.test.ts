// Settings outside any policy, such as ACLs and authorizers, are uncertain when they change, with a direction where that is sure.
import { describe, expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { ACCESS_SETTINGS, GRANT_TYPES } from "../../src/reference/resources/access-settings.js";
import { read } from "../helpers/policies.js";
import { betweenCommits } from "../helpers/changes.js";

const block = (type, body, name = "x") => `resource "${type}" "${name}" {\n${body}\n}\n`;
const tf = (...blocks) => ({ "main.tf": `variable "on" {}\n${blocks.join("")}` });
const BUCKET = block("aws_s3_bucket", 'bucket = "b"');
const onBucket = (type, body) => block(type, `bucket = aws_s3_bucket.x.id\n${body}`);
const acl = (value) => onBucket("aws_s3_bucket_acl", `acl = "${value}"`);
const blocking = (value, more = "") =>
  onBucket("aws_s3_bucket_public_access_block", `${more}\nblock_public_acls = ${value}\nignore_public_acls = ${value}`);
const ownership = (value) => onBucket("aws_s3_bucket_ownership_controls", `rule {\nobject_ownership = "${value}"\n}`);
const method = (verb, type) => block("aws_api_gateway_method", `http_method = "${verb}"\nauthorization = "${type}"`);
const cfn = (type, properties, globals = "") => ({
  "t.yaml": `Transform: AWS::Serverless-2016-10-31\n${globals}\nResources:\n  X: {Type: "AWS::${type}", Properties: {${properties}}}\n`,
});
const sam = (auth, globals, event = "Call") =>
  cfn(
    "Serverless::Function",
    `Events: {${event}: {Type: Api, Properties: {Path: /a, Method: post, Auth: {${auth}}}}}`,
    globals,
  );
const DEFAULT = "Globals: {Api: {Auth: {DefaultAuthorizer: AWS_IAM}}}";
const service = (more) => ({
  "serverless.yml": `service: s\nprovider: {name: aws}\nfunctions:\n  a: {handler: a, events: [{http: {path: a, method: get${more}}}]}\n`,
});
const openApi = (security) => cfn("ApiGateway::RestApi", `Body: {paths: {/a: {get: {security: ${security}}}}}`);
const share = (principals) => cfn("RAM::ResourceShare", `Principals: [${principals}]`);
const launch = block("aws_ami_launch_permission", 'image_id = "ami-1"\naccount_id = "111122223333"');
const granted = (name, type = "aws_ecs_cluster", attribute = "arn") =>
  tf(
    block(type, `name = "${name}"`),
    block(
      "aws_iam_policy",
      `policy = jsonencode({ Statement = [{ Effect = "Allow", Action = ["ecs:DeleteCluster", "dynamodb:GetRecords", "execute-api:Invoke"], Resource = ${type}.x.${attribute} }] })`,
    ),
  );

test.each([
  ["an ACL made public", tf(BUCKET, acl("private")), tf(BUCKET, acl("public-read")), ["gives"]],
  ["an ACL made less public", tf(BUCKET, acl("public-read-write")), tf(BUCKET, acl("public-read")), ["takes"]],
  ["an ACL for others", tf(BUCKET, acl("log-delivery-write")), tf(BUCKET, acl("public-read")), ["either"]],
  [
    "an ACL that moves out of its bucket",
    tf(block("aws_s3_bucket", 'bucket = "b"\nacl = "public-read"')),
    tf(BUCKET, acl("public-read")),
    [],
  ],
  ["a private ACL that goes", tf(BUCKET, acl("private")), tf(BUCKET), []],
  ["a new private bucket", tf(), tf(BUCKET, acl("private"), blocking(true), ownership("ObjectWriter")), []],
  ["a removed private bucket", tf(BUCKET, acl("private"), blocking(true)), tf(), []],
  ["a new public bucket", tf(), tf(BUCKET, acl("public-read")), ["gives"]],
  ["a block turned on", tf(BUCKET), tf(BUCKET, blocking(true)), ["takes"]],
  ["a block removed", tf(BUCKET, blocking(true)), tf(BUCKET), ["gives"]],
  ["a block left to a variable", tf(BUCKET, blocking(true)), tf(BUCKET, blocking("var.on")), ["gives"]],
  [
    "a block made conditional",
    tf(BUCKET, blocking(true)),
    tf(BUCKET, blocking(true, "count = var.on ? 1 : 0")),
    ["gives"],
  ],
  [
    "an account's block removed",
    tf(block("aws_s3_account_public_access_block", "block_public_acls = true")),
    tf(),
    ["gives"],
  ],
  ["ACLs turned on", tf(BUCKET, ownership("BucketOwnerEnforced")), tf(BUCKET, ownership("ObjectWriter")), ["gives"]],
  ["a template's ACL", cfn("S3::Bucket", ""), cfn("S3::Bucket", "AccessControl: PublicRead"), ["gives"]],
  [
    "a Boolean in quotes",
    cfn("S3::Bucket", "PublicAccessBlockConfiguration: {BlockPublicAcls: true}"),
    cfn("S3::Bucket", "PublicAccessBlockConfiguration: {BlockPublicAcls: 'true'}"),
    [],
  ],
  ["a method opened", tf(method("GET", "AWS_IAM")), tf(method("GET", "NONE")), ["gives"]],
  ["a method's other authorizer", tf(method("GET", "AWS_IAM")), tf(method("GET", "CUSTOM")), ["either"]],
  ["a new open method", tf(), tf(method("GET", "NONE")), ["gives"]],
  ["a new preflight method", tf(), tf(method("OPTIONS", "NONE")), []],
  ["a SAM route opened", sam("Authorizer: AWS_IAM"), sam("Authorizer: NONE"), ["gives"]],
  ["a SAM route closed", sam(""), sam("Authorizer: AWS_IAM"), ["takes"]],
  ["a SAM route that leaves the default", sam("", DEFAULT), sam("Authorizer: NONE", DEFAULT), ["gives"]],
  ["SAM's default removed", sam("", DEFAULT), sam(""), ["gives"]],
  ["a renamed SAM event", sam("Authorizer: NONE"), sam("Authorizer: NONE", "", "Other"), []],
  ["a Serverless route opened", service(", authorizer: aws_iam"), service(""), ["gives"]],
  ["a Serverless route closed", service(""), service(", private: true"), ["takes"]],
  ["an OpenAPI operation opened", openApi("[{sigv4: []}]"), openApi("[]"), ["gives"]],
  ["a function's URL opened", cfn("Lambda::Url", "AuthType: AWS_IAM"), cfn("Lambda::Url", "AuthType: NONE"), ["gives"]],
  [
    "a pool's guests",
    cfn("Cognito::IdentityPool", "AllowUnauthenticatedIdentities: false"),
    cfn("Cognito::IdentityPool", "AllowUnauthenticatedIdentities: true"),
    ["gives"],
  ],
  ["a wider share", share("a"), share("b, a"), ["gives"]],
  ["a reordered share", share("a, b"), share("b, a"), []],
  ["a new launch permission", tf(), tf(launch), ["gives"]],
  ["a removed launch permission", tf(launch), tf(), ["takes"]],
  ["a launch permission for another account", tf(launch), tf(launch.replace("1111", "9999")), ["either"]],
  ["a renamed launch permission", tf(launch), tf(launch.replace('"x"', '"y"')), []],
  ["the name of a granted cluster", granted("dev"), granted("prod"), ["either"]],
  [
    "the name of a granted stream's table",
    granted("dev", "aws_dynamodb_table", "stream_arn"),
    granted("prod", "aws_dynamodb_table", "stream_arn"),
    ["either"],
  ],
  [
    "the name of a granted API",
    granted("dev", "aws_apigatewayv2_api", "execution_arn"),
    granted("prod", "aws_apigatewayv2_api", "execution_arn"),
    [],
  ],
])("%s", async (_, old, now, directions) => {
  const { uncertain } = await betweenCommits(old, now);
  expect(uncertain.map(({ direction = "either" }) => direction)).toEqual(directions);
});

test("says from what to what, and where", async () => {
  const [{ cause, line }] = (await betweenCommits(tf(BUCKET, acl("private")), tf(BUCKET, acl("public-read"))))
    .uncertain;
  expect([cause, line]).toEqual([expect.stringContaining("from `private` to `public-read`"), 7]);
});

test("a file is read if it has any type of resource whose settings are compared, even with no policy beside it", () => {
  const types = new Set([...ACCESS_SETTINGS.flatMap((setting) => setting.types), ...GRANT_TYPES.keys()]);
  const isRead = (type) => {
    const [text, path] = type.includes("::")
      ? [`Resources:\n  It:\n    Type: ${type}\n    Properties: {Name: it}\n`, "stack.yaml"]
      : [`resource "${type}" "it" {\n}\n`, "main.tf"];
    return read(text, path).deployment.resources.declarations.length > 0;
  };
  expect([...types].filter((type) => /^(AWS::|aws_)/.test(type) && !isRead(type))).toEqual([]);
});

test("a template with only a task is read for the task's role", async () => {
  const stack = (role) => ({
    "stack.yaml": `Resources:\n  Task:\n    Type: AWS::ECS::TaskDefinition\n    Properties:\n      TaskRoleArn: arn:aws:iam::111122223333:role/${role}\n`,
  });
  expect((await betweenCommits(stack("reader"), stack("admin"))).workloads).toMatchObject([{ change: "changed" }]);
});

describe("a route", () => {
  const route = (name, key, type) =>
    `resource "aws_apigatewayv2_route" "${name}" {\n  route_key = "${key}"\n  authorization_type = "${type}"\n}\n`;
  const gains = async (old, now) => hasChange(await betweenCommits({ "main.tf": old }, { "main.tf": now }), "gained");

  test("that is open gives access when it gets another method or path, and one that is protected does not", async () => {
    expect(await gains(route("a", "GET /health", "NONE"), route("a", "DELETE /users", "NONE"))).toBe(true);
    expect(await gains(route("a", "GET /health", "AWS_IAM"), route("a", "DELETE /users", "AWS_IAM"))).toBe(false);
  });

  test("that is protected gives access when it is removed from beside an open catch-all", async () => {
    const admin = route("admin", "POST /admin", "AWS_IAM");
    for (const [key, isGain] of [
      ["$default", true],
      ["GET /health", false],
    ])
      expect(await gains(admin + route("rest", key, "NONE"), route("rest", key, "NONE"))).toBe(isGain);
  });
});
