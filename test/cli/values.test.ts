import { expect, test } from "vitest";
import { project, repository } from "../helpers/project.js";
import { allow, policy } from "../helpers/statements.js";
import { documentOf, heldBy, managed, QUEUE, role, sqs, stack, tfPolicy } from "../helpers/versions.js";

const ARN = "arn:aws:sqs:eu-west-1:111122223333:";
const Parameters = { Name: { Type: "String" } };
const sub = (text) => ({ "Fn::Sub": text });
const send = (resource) => allow("sqs:SendMessage", resource);
const cfn = (resource, more = {}, others = {}) =>
  stack({ P: managed(send(resource)), ...others }, { Parameters, ...more });
const tf = (expression, more = 'variable "name" {}') =>
  `${more}\ndata "aws_iam_policy_document" "p" {\n  statement {\n    actions = ["sqs:SendMessage"]\n    resources = ${expression}\n  }\n}\n`;
const resourcesOf = ({ stdout, stderr }) =>
  stdout ? JSON.parse(stdout).Statement.flatMap((each) => each.Resource) : stderr;

test.each([
  ["a parameter", "t.json", cfn(sub(ARN + "${Name}")), "Name=jobs"],
  [
    "pseudo parameters",
    "t.json",
    cfn(sub("arn:${AWS::Partition}:sqs:${AWS::Region}:111122223333:jobs")),
    "AWS::Partition=aws",
    "AWS::Region=eu-west-1",
  ],
  [
    "an attribute",
    "t.json",
    cfn({ "Fn::GetAtt": ["Q", "Arn"] }, {}, { Q: { Type: "AWS::SQS::Queue" } }),
    `Q.Arn=${QUEUE}`,
  ],
  ["a role's name", "t.json", cfn(sub(ARN + "${R}"), {}, { R: role() }), "R=jobs"],
  ["an import", "t.json", cfn({ "Fn::ImportValue": "queue" }), `Fn::ImportValue(queue)=${QUEUE}`],
  [
    "a list parameter",
    "t.json",
    cfn({ Ref: "L" }, { Parameters: { L: { Type: "CommaDelimitedList" } } }),
    `L=${QUEUE}, ${QUEUE}`,
  ],
  [
    "a condition",
    "t.json",
    cfn({ "Fn::If": ["C", QUEUE, "*"] }, { Conditions: { C: { "Fn::Equals": [{ Ref: "Name" }, "a=b"] } } }),
    "Name=a=b",
  ],
  [
    "a mapping",
    "t.json",
    cfn(
      { "Fn::FindInMap": ["M", { Ref: "AWS::Region" }, "Q"] },
      { Mappings: { M: { x: { Q: QUEUE }, y: { Q: "*" } } } },
    ),
    "AWS::Region=x",
  ],
  ["a variable", "main.tf", tf(`["${ARN}\${lower(var.name)}"]`), "name=JOBS"],
  ["a variable with its prefix", "main.tf", tf(`["${ARN}\${var.name}"]`, ""), "var.name=jobs"],
  ["a list variable", "main.tf", tf("var.name", 'variable "name" { type = list(string) }'), `name=["${QUEUE}"]`],
  ["a Boolean", "main.tf", tf(`var.name ? ["${QUEUE}"] : ["*"]`, 'variable "name" { type = bool }'), "name=true"],
  [
    "a data source",
    "main.tf",
    tf('["arn:aws:sqs:${data.aws_region.r.name}:111122223333:jobs"]', 'data "aws_region" "r" {}'),
    "data.aws_region.r.name=eu-west-1",
  ],
  [
    "a module's output",
    "main.tf",
    tf("[module.q.arn]", 'module "q" { source = "a/sqs/aws" }'),
    `module.q.arn=${QUEUE}`,
  ],
  [
    "placeholders",
    "p.json",
    policy(send("arn:aws:sqs:%{region}:${account}:{{ .Values.name }}")),
    "region=eu-west-1",
    "account=111122223333",
    "Values.name=jobs",
  ],
  [
    "a list in a template file",
    "p.json.tftpl",
    policy(send("HERE")).replace('"HERE"', () => "${arns}"),
    `arns=["${QUEUE}"]`,
  ],
])("fills in %s, which merge asks for", async (_, file, text, ...pairs) => {
  const { run } = project({ [file]: text });
  const asked = await run(["merge", file]);
  expect([asked.status, asked.stdout]).toEqual([2, ""]);
  for (const pair of pairs) expect(asked.stderr).toMatch(pair.split("=")[0].replace(/^var\./, "") + "=");
  expect(resourcesOf(await run(["merge", file, ...pairs.flatMap((pair) => ["--var", pair])]))).toEqual([QUEUE]);
});

test.each([
  ["v.tfvars", '# prod\r\nName = "jobs"\r\n'],
  ["v.tfvars.json", { Name: "jobs" }],
  [
    "v.json",
    [
      { ParameterKey: "Name", ParameterValue: "jobs" },
      { ParameterKey: "Old", UsePreviousValue: true },
    ],
  ],
  ["v.json", { Parameters: { Name: "jobs" }, Tags: { team: "blue" } }],
  ["v.json", ["Name=jobs"]],
  ["v.yaml", "template-file-path: t.json\nparameters:\n  Name: jobs\n"],
])("reads values from %s", async (file, text) => {
  const { run } = project({ "t.json": cfn(sub(ARN + "${Name}")), [file]: text });
  expect(resourcesOf(await run(`merge t.json --var-file ${file}`))).toEqual([QUEUE]);
  expect(resourcesOf(await run(`merge t.json --var Name=other --var-file ${file}`))).toEqual([`${ARN}other`]);
});

test("an account id in YAML keeps its zeros, and only a file may give a value to a variable that is merely declared", async () => {
  const files = { "main.tf": tf('["arn:aws:sqs:*:${var.name}:q"]', 'variable "name" {}\nvariable "size" {}') };
  const { run } = project({ ...files, "v.yaml": "name: 001122223333\nsize: 3\n" });
  expect(resourcesOf(await run("merge main.tf --var-file v.yaml"))).toEqual(["arn:aws:sqs:*:001122223333:q"]);
  expect(resourcesOf(await run("merge main.tf --var name=1 --var size=3"))).toContain("uses `size`");
});

test.each([
  ["--var Name", "takes NAME=VALUE"],
  ["--var-file gone.tfvars", "gone.tfvars: no such file"],
  ["--var-file bad.tfvars", "bad.tfvars:1:1: the value of `Name` is not a constant"],
  ["--var-file bad.json", "bad.json:1:"],
  ["--var-file t.json", "neither a `.tfvars` file"],
  ["--var-file extra.tfvars", "extra.tfvars: nothing in the paths uses `size`"],
  ["--var Name=c", "takes `a` or `b`, not `c`"],
])("refuses %s", async (flags, message) => {
  const { run } = project({
    "t.json": cfn(sub(ARN + "${Name}"), { Parameters: { Name: { Type: "String", AllowedValues: ["a", "b"] } } }),
    "bad.tfvars": "Name = jobs\n",
    "bad.json": '{"Name": ',
    "extra.tfvars": 'Name = "a"\nsize = 1\n',
  });
  expect(await run(`t.json ${flags}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

const DENIAL = `User: arn:aws:sts::111122223333:assumed-role/app/s is not authorized to perform: sqs:SendMessage on resource: ${QUEUE}`;

test.each([
  "t.json",
  "baseline",
  "fix --write",
  "explain t.json",
  "why d.txt t.json",
  "diff t.json t.json",
  "diff --base main",
  "review --base main",
  "merge t.json",
])("%s takes a name that is used, and refuses one that is not", async (command) => {
  const { run } = repository({ "t.json": cfn(sub(ARN + "${Name}")), "d.txt": DENIAL });
  expect(await run(`${command} --var Name=jobs`)).toMatchObject({ status: 0, stderr: "" });
  expect(await run(`${command} --var Nmae=jobs`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("nothing in the paths uses `Nmae`"),
  });
});

test("values decide why and diff, and a role that is given a name still holds its policies", async () => {
  const template = stack(
    { R: role({ RoleName: "app" }), P: managed(send(sub(ARN + "${Name}-${R}")), heldBy("R")) },
    { Parameters },
  );
  const { json } = project({
    "t.json": template,
    "d.txt": `${DENIAL}-app`,
    "p.json": documentOf(send(`${QUEUE}-app`)),
  });
  expect(await json("why d.txt t.json --var Name=jobs --var R=app")).toMatchObject({ decision: "allowed" });
  expect(await json("why d.txt t.json --var Name=other --var R=app")).toMatchObject({ decision: "implicit-deny" });
  expect((await json("diff p.json t.json#R --var Name=jobs --var R=app")).changes).toEqual([]);
  expect((await json("diff p.json t.json#R --var Name=other --var R=app")).changes).toHaveLength(1);
});

test("a parameter outside Fn::Sub stays as it is written", async () => {
  const { run } = project({ "t.json": cfn(ARN + "${Name}") });
  expect(await run("merge t.json --var Name=jobs")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Fn::Sub"),
  });
});

const launch = (wrap, region) => [
  { Sid: "Pass", ...allow(["iam:PassRole", "iam:GetRole"], wrap(`arn:aws:iam::111122223333:role/${region}`)) },
  allow(
    "ec2:RunInstances",
    ["instance", "volume", "subnet"].map((type) => wrap(`arn:aws:ec2:${region}:*:${type}/*`)),
  ),
  allow("s3:GetObject", wrap(`arn:aws:s3:::${region}`)),
];

const FAULTY = {
  "t.json": stack({ P: managed(launch(sub, "${Name}")) }, { Parameters }),
  "sub.yaml": `Resources:\n  P:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      PolicyDocument: !Sub |\n${policy(...launch(String, "${Name}")).replace(/^/gm, "        ")}\n`,
  "main.tf": `variable "Name" {}\nresource "aws_iam_policy" "p" {\n  policy = jsonencode(${policy(...launch(String, "${var.Name}"))})\n}\n`,
  "local.tf": `locals { n = "\${var.Name}" }\nresource "aws_iam_policy" "p" {\n  policy = <<E\n${policy(...launch(String, "${local.n}"))}\nE\n}\n`,
  "p.json": policy(...launch(String, "%{Name}")),
};

test.each(Object.keys(FAULTY))("a value changes no fingerprint in %s, and fix never writes it", async (file) => {
  const [plain, valued] = [project({ [file]: FAULTY[file] }), project({ [file]: FAULTY[file] })];
  const prints = async (flags) => (await plain.json(`${file} ${flags}`)).findings.map((each) => each.fingerprint);
  const before = await prints("");
  expect(before.length).toBeGreaterThan(1);
  expect(await prints("--var Name=eu-south-2")).toEqual(expect.arrayContaining(before));
  const fix = "fix --write --widen --passed-to-service ec2.amazonaws.com";
  await Promise.all([plain.run(fix), valued.run(`${fix} --var Name=eu-south-2`)]);
  expect(valued.read(file)).toContain("iam:PassedToService");
  expect(valued.read(file)).toBe(plain.read(file));
});

test("a baseline that was made without values excuses the same findings with them", async () => {
  const { run, json } = project({ "t.json": FAULTY["t.json"] });
  await run("baseline --rule passrole-service");
  expect(await json("--rule passrole-service --var Name=x")).toMatchObject({ findings: [], baselined: 1 });
});

test("fix leaves a finding that arises only with the values, and one that they rule out", async () => {
  const text = `variable "on" { type = bool }\n${tfPolicy("a", allow("${var.action}", "*"))}${tfPolicy("b", allow("iam:PassRole", "*"), "count = var.on ? 1 : 0")}`;
  const { run, read } = project({ "main.tf": text });
  const { status, stdout, stderr } = await run(
    "fix --write --passed-to-service ec2.amazonaws.com --var action=iam:PassRole --var on=false",
  );
  expect([status, read("main.tf")]).toEqual([1, text]);
  expect(stdout + stderr).toContain("it arises only with the values given");
});

test("review takes a value that only an unchanged file uses", async () => {
  const repo = repository({ "t.json": cfn(sub(ARN + "${Name}")) });
  repo.commit({ "p.json": documentOf(sqs("Send")) });
  expect(await repo.run("review --base main --var Name=jobs")).toMatchObject({ status: 0, stderr: "" });
});

const GIVEN = JSON.stringify({ Version: "2012-10-17", Statement: [allow("iam:PassRole", "*")] });
const ownPolicy = 'resource "aws_iam_policy" "q" {\n  policy = var.name\n}\n';
const withDocuments = (argument, declared) =>
  tf(`["${QUEUE}"]`, declared).replace("  statement {", `  ${argument}\n  statement {`);

test.each([
  ["of no type", tf(`["${QUEUE}"]`) + ownPolicy, GIVEN],
  ["of any type", tf(`["${QUEUE}"]`, 'variable "name" {\n  type = any\n}') + ownPolicy, GIVEN],
  ["that is a string", tf(`["${QUEUE}"]`, 'variable "name" {\n  type = string\n}') + ownPolicy, GIVEN],
  ["as an object", tf(`["${QUEUE}"]`) + ownPolicy, '{Statement=[{Effect="Allow",Action="iam:PassRole",Resource="*"}]}'],
  ["that is a source", withDocuments("source_policy_documents = [var.name]"), GIVEN],
  ["that lists sources", withDocuments("source_policy_documents = var.name"), JSON.stringify([GIVEN])],
  ["that lists overrides", withDocuments("override_policy_documents = var.name"), JSON.stringify([GIVEN])],
])("reads a whole policy that is given to a variable %s", async (_, text, value) => {
  const { run, json } = project({ "main.tf": text });
  expect(resourcesOf(await run(`merge . --var name=${value}`)).sort()).toEqual(["*", QUEUE]);
  expect((await json(`--rule passrole-service --var name=${value}`)).findings).toMatchObject([{ file: "main.tf" }]);
});

test("says which commands take a selector", async () => {
  const { run } = project({ "a.json": documentOf(send(QUEUE)), "b.json": documentOf(send(QUEUE)) });
  for (const words of ["a.json#a", "drift a.json#a b.json#b"])
    expect(await run(words)).toMatchObject({ status: 2, stderr: expect.stringContaining("take FILE#PATTERN") });
});

test("merge leaves out a statement that a value leaves with no resource", async () => {
  const encoded = 'jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = var.list }] })';
  const { run } = project({
    "main.tf": `variable "list" {}\n${ownPolicy.replace("var.name", encoded)}`,
    "a.json": documentOf(allow("sns:Publish", "*")),
  });
  const { stdout } = await run("merge main.tf a.json --var list=[]");
  expect(JSON.parse(stdout).Statement).toEqual([allow("sns:Publish", "*")]);
});

test("diff says that a default differs where no policy kept its name", async () => {
  const template = (id, Default) =>
    stack({ [id]: managed(send(sub(ARN + "${Name}"))) }, { Parameters: { Name: { Type: "String", Default } } });
  const { run } = project({
    "a.json": template("A", "jobs"),
    "b.json": template("B", "*"),
    "c.json": template("C", "jobs"),
  });
  expect(await run("diff a.json b.json --fail-on-change any")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("By default, `Name` was `jobs`, and is now `*`"),
  });
  expect((await run("diff a.json c.json")).stdout).not.toContain("default");
});
