import { describe, expect, test } from "vitest";
import { betweenCommits, editing, resultsOf, reviewed } from "../helpers/changes.js";
import { block, resource } from "../helpers/deployments.js";
import {
  arnOf,
  ifLive,
  INVOKE,
  moduleWith,
  permission,
  ref,
  stackWith,
  sub,
  tfPermission,
} from "../helpers/permissions.js";
import { project } from "../helpers/project.js";

const stacks = async (old, now) =>
  resultsOf(await betweenCommits({ "t.yaml": stackWith(old) }, { "t.yaml": stackWith(now) }));
const modules = async (old, now) =>
  resultsOf(await betweenCommits({ "main.tf": moduleWith(old) }, { "main.tf": moduleWith(now) }));
const from = (topic, more = {}) => permission({ SourceArn: ref(topic), ...more });
const on = (FunctionName) => ({ P: from("Orders", { FunctionName }) });
const moved = (old, now) => [`gained ${now}/permissions ${INVOKE}`, `lost ${old}/permissions ${INVOKE}`];

describe("all the permissions on one function are one policy", () => {
  test("renaming, reordering or splitting them is no change", async () => {
    expect(await stacks({ A: from("Orders"), B: from("Refunds") }, { C: from("Refunds"), B: from("Orders") })).toEqual(
      [],
    );
    const both = { P: permission({ SourceArn: ifLive(ref("Orders"), ref("Refunds")) }) };
    expect(await stacks(both, { Q: both.P, R: { ...from("Orders"), Condition: "Live" } })).toEqual([]);
    const loop = tfPermission({ for_each: 'toset(["1", "2"])', source_account: "each.key" });
    expect(
      await modules(loop, tfPermission({ source_account: '"2"' }, "b") + tfPermission({ source_account: '"1"' }, "a")),
    ).toEqual([]);
  });

  test.each([
    [arnOf("Resize")],
    ["resize"],
    [sub("${AWS::AccountId}:function:resize")],
    [sub("arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Resize}")],
    [sub("arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:resize")],
  ])("%j is the same function", async (name) => {
    expect(await stacks(on(ref("Resize")), on(name))).toEqual([]);
  });

  test.each([
    [{}, { function_name: "aws_lambda_function.resize.arn" }],
    [{}, { function_name: "aws_lambda_function.resize.id" }],
    [{}, { function_name: '"resize"' }],
    [{ function_name: "aws_lambda_function.crop.arn" }, { function_name: "var.name" }],
    [{ qualifier: '"stable"' }, { function_name: "aws_lambda_alias.stable.arn" }],
    [
      { qualifier: '"stable"' },
      { function_name: "aws_lambda_alias.stable.function_name", qualifier: "aws_lambda_alias.stable.name" },
    ],
  ])("%j and %j are the same function", async (old, now) => {
    expect(await modules(tfPermission(old), tfPermission(now))).toEqual([]);
  });

  test("another function, or an alias, is another policy", async () => {
    expect(await stacks(on(ref("Resize")), on(ref("Crop")))).toEqual(moved("Resize", "Crop"));
    expect(await stacks(on(ref("Resize")), on(ref("Stable")))).toEqual(moved("Resize", "Resize:stable"));
    expect(await stacks(on("a"), on("b"))).toEqual(moved("a", "b"));
    expect(await modules(tfPermission(), tfPermission({ qualifier: '"2"' }))).toEqual(
      moved("aws_lambda_function.resize", "aws_lambda_function.resize:2"),
    );
  });

  test("a function that may be the same one is uncertain", async () => {
    const uncertain = [expect.stringMatching(/^uncertain/)];
    expect(await stacks(on(ref("Env")), on(ref("Name")))).toEqual(uncertain);
    const named = { function_name: "var.other" };
    expect(await modules(tfPermission(named), tfPermission({ ...named, region: '"us-east-1"' }))).toEqual(uncertain);
    const elsewhere = { function_name: '"other"' };
    expect(await modules(tfPermission(elsewhere), tfPermission({ ...elsewhere, provider: "aws.us" }))).toEqual(
      uncertain,
    );
  });

  test.each([
    ["widened", { P: permission() }],
    ["widened", { P: from("Orders"), Q: from("Refunds") }],
    ["changed", { P: from("Refunds") }],
    ["narrowed", { P: { ...from("Orders"), Condition: "Live" } }],
    ["lost", {}],
  ])("%s: %j", async (change, now) => {
    expect(await stacks({ P: from("Orders") }, now)).toEqual([`${change} Resize/permissions ${INVOKE}`]);
  });

  test("a bus's permission equals the statement that it stands for", async () => {
    const bus = (Properties) => ({ P: { Type: "AWS::Events::EventBusPolicy", Properties } });
    const Action = "events:PutEvents";
    const Resource = sub("arn:aws:events:${AWS::Region}:${AWS::AccountId}:event-bus/default");
    const Statement = { Effect: "Allow", Action, Principal: { AWS: "arn:aws:iam::111122223333:root" }, Resource };
    expect(await stacks(bus({ Action, Principal: "111122223333" }), bus({ Statement }))).toEqual([]);
  });

  test("making a function's URL public in Terraform is a gain", async () => {
    const url = (type) =>
      resource("aws_lambda_function_url", "u", 'function_name = "f"', `authorization_type = "${type}"`);
    expect(await modules(url("AWS_IAM"), url("NONE"))).toEqual([
      `gained f/permissions ${INVOKE}`,
      `gained f/permissions ${INVOKE}Url`,
    ]);
  });

  test.each(["principal", "function_name", "source_arn"])(
    "a new default for the variable in `%s` is noticed",
    async (name) => {
      const text = (value) => block('variable "x"', `default = "${value}"`) + tfPermission({ [name]: "var.x" });
      expect(await modules(text("a"), text("b"))).toEqual([expect.stringMatching(/^uncertain/)]);
    },
  );

  test("so is a value that no reader follows", async () => {
    const files = {
      "main.tf": block('variable "caller"') + tfPermission({ principal: "var.caller" }),
      ".env": "TF_VAR_caller=1\n",
    };
    expect(resultsOf(await reviewed(files, editing(".env", "=1", "=*")))).toEqual(["uncertain .env:1"]);
  });

  test("an edit to a module is told once", async () => {
    const files = (more) => ({
      "main.tf": block('module "app"', 'source = "./app"'),
      "app/main.tf": moduleWith(tfPermission(more)),
    });
    expect(resultsOf(await betweenCommits(files({ source_account: '"1"' }), files({})))).toEqual([
      `widened aws_lambda_function.resize/permissions ${INVOKE}`,
    ]);
  });
});

test("a report names the function, the principal and the source", async () => {
  const { run } = project({ "old.yaml": stackWith(on(ref("Resize"))), "new.yaml": stackWith(on(ref("Crop"))) });
  const { stdout } = await run("diff old.yaml new.yaml");
  expect(stdout.replace(/\s+/g, " ").replaceAll("`", "")).toMatch(
    /Crop\/permissions.* gained lets sns.amazonaws.com call .* when aws:SourceArn matches \$\{Orders\}.*Resize\/permissions.* lost /,
  );
});

test("`merge` does not mix permissions into a bucket's policy", async () => {
  const Statement = [
    { Effect: "Allow", Principal: { AWS: "111122223333" }, Action: "s3:GetObject", Resource: "arn:aws:s3:::a/*" },
  ];
  const B = {
    Type: "AWS::S3::BucketPolicy",
    Properties: { Bucket: "a", PolicyDocument: { Version: "2012-10-17", Statement } },
  };
  const { stdout } = await project({ "t.yaml": stackWith({ B, P: permission() }) }).run("merge t.yaml");
  expect(JSON.parse(stdout).Statement.flatMap(({ Action }) => Action)).toEqual(["s3:GetObject"]);
});
