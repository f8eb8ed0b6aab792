import { describe, expect, test } from "vitest";
import { editing, resultsOf, reviewed } from "../helpers/changes.js";
import { project, repository } from "../helpers/project.js";

const causes = ({ uncertain }) => uncertain.map(({ cause }) => cause);

describe("terraform_remote_state", () => {
  const S3 = 'backend "s3" {\n bucket = "state"\n key = "org.tfstate"\n}';
  const STATE = 'backend = "s3"\nconfig = { bucket = "state", key = "org.tfstate" }';
  const OUTPUTS = 'output "granted" { value = ["s3:GetObject"] }\noutput "size" { value = 1 }\n';
  const producer = (backend = S3, outputs = OUTPUTS) => `${outputs}terraform {\n${backend}\n}\n`;
  const grant = (action, resource = '"*"') => `resource "aws_iam_role_policy" "app" {
  role = "app"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ${action}, Resource = ${resource} }] })
}\n`;
  const source = (state = STATE) => `data "terraform_remote_state" "org" {\n${state}\n}\n`;
  const OUT = "data.terraform_remote_state.org.outputs";
  const consumer = (state = STATE, action = `${OUT}.granted`) => grant(action) + source(state);
  const widen = (file = "org/main.tf") => editing(file, '"s3:GetObject"', '"s3:GetObject", "s3:PutObject"');
  const GAINED = ["gained app s3:PutObject"];

  test.each([
    ["S3", S3, STATE],
    ["the default workspace", S3, `${STATE}\nworkspace = "default"`],
    ["a local state", "", 'backend = "local"\nconfig = { path = "${path.module}/../org/terraform.tfstate" }'],
    ["a block of settings", S3, 'backend = "s3"\nconfig {\n bucket = "state"\n key = "org.tfstate"\n}'],
    [
      "HCP Terraform",
      'cloud {\n organization = "acme"\n workspaces { name = "org" }\n}',
      'backend = "remote"\nconfig = { organization = "acme", workspaces = { name = "org" } }',
    ],
  ])("is followed through %s", async (_, backend, state) => {
    const files = { "org/main.tf": producer(backend), "app/main.tf": consumer(state) };
    expect(resultsOf(await reviewed(files, widen()))).toEqual(GAINED);
    expect(resultsOf(await reviewed(files, editing("org/main.tf", "value = 1", "value = 2")))).toEqual([]);
  });

  test.each([
    ["a partial backend", 'backend "s3" {}', STATE],
    ["a backend that another tool writes", "", STATE],
    ["a key with an unknown part", S3, STATE.replace("org.", "${var.name}.")],
    ["a workspace", S3, `${STATE}\nworkspace = terraform.workspace`],
    ["a workspace's key", S3, STATE.replace("org.", "env:/prod/org.")],
    ["unknown settings", S3, 'backend = "s3"\nconfig = var.state'],
  ])("is uncertain with %s", async (_, backend, state) => {
    const files = { "org/main.tf": producer(backend), "app/main.tf": consumer(state) };
    expect(resultsOf(await reviewed(files, widen()))).toEqual(["uncertain org/main.tf:1"]);
    expect(resultsOf(await reviewed(files, editing("org/main.tf", "value = 1", "value = 2")))).toEqual([]);
  });

  test("names the candidate that changed, of several", async () => {
    const files = { "org/main.tf": producer(), "copy/main.tf": producer(), "app/main.tf": consumer() };
    expect(causes(await reviewed(files, widen("copy/main.tf")))).toEqual([
      "In `../copy`, `terraform_remote_state(s3:state/org.tfstate).granted` now also has `s3:PutObject`. Access depends on it.",
    ]);
  });

  test("is quiet about another state's output of the same name", async () => {
    const other = producer(S3.replace("org.", "other."));
    const files = { "other/main.tf": other, "app/main.tf": consumer() };
    expect(resultsOf(await reviewed(files, widen("other/main.tf")))).toEqual([]);
  });

  test("compares only the outputs that are looked up in the whole of `outputs`", async () => {
    const files = { "org/main.tf": producer(), "app/main.tf": consumer(STATE, `merge(${OUT}, {}).granted`) };
    expect(resultsOf(await reviewed(files, widen()))).toEqual(["uncertain org/main.tf:1"]);
    expect(resultsOf(await reviewed(files, editing("org/main.tf", "value = 1", "value = 2")))).toEqual([]);
  });

  test.each([
    ["certain", S3],
    ["uncertain", 'backend "s3" {}'],
  ])("sees the variables and modules behind a source that is %s", async (kind, backend) => {
    const files = {
      "org/main.tf": producer(
        backend,
        'variable "more" {}\nmodule "list" { source = "../list" }\noutput "granted" { value = concat(module.list.all, var.more) }\n',
      ),
      "org/prod.tfvars": 'more = ["sqs:SendMessage"]\n',
      "list/main.tf": 'output "all" { value = ["s3:GetObject"] }\n',
      "app/main.tf": consumer(),
    };
    expect(resultsOf(await reviewed(files, widen("list/main.tf")))).toEqual(
      kind === "certain" ? GAINED : ["uncertain org/main.tf:3"],
    );
    const byVariable = await reviewed(files, editing("org/prod.tfvars", "SendMessage", "*"));
    expect(resultsOf(byVariable)).toEqual(["uncertain org/prod.tfvars:1"]);
  });

  test("is followed through a second state, and from a called module", async () => {
    const files = {
      "org/main.tf": producer(),
      "mid/main.tf": producer(S3.replace("org.", "mid."), `output "passed" { value = ${OUT}.granted }\n`) + source(),
      "role/main.tf": grant("var.state.passed") + 'variable "state" {}\n',
      "app/main.tf": `module "role" {\n source = "../role"\n state = ${OUT}\n}\n${source(STATE.replace("org.", "mid."))}`,
    };
    expect(resultsOf(await reviewed(files, widen()))).toEqual(GAINED);
  });

  test.each([S3, 'backend "s3" {}'])("ends in a cycle, with %j", async (backend) => {
    const outputs = `output "granted" { value = concat(["s3:GetObject"], ${OUT}.granted) }\n`;
    const files = { "org/main.tf": producer(backend, outputs) + source(), "app/main.tf": consumer() };
    expect(resultsOf(await reviewed(files, widen()))).toEqual([
      ...(backend === S3 ? GAINED : []),
      "uncertain org/main.tf:1",
    ]);
  });

  test("is uncertain when the producer goes away", async () => {
    const files = { "org/main.tf": producer(), "app/main.tf": consumer() };
    expect(resultsOf(await reviewed(files, (repo) => repo.remove("org")))).toContain("uncertain app/main.tf:3");
  });

  test("keeps another module's resources apart from this module's", async () => {
    const policy = (action) => `resource "aws_iam_policy" "p" {
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "${action}", Resource = "*" }] })
}\n`;
    const attachment = (arn) =>
      `resource "aws_iam_role_policy_attachment" "a" {\n role = "app"\n policy_arn = ${arn}\n}\n`;
    const files = {
      "org/main.tf": producer(S3, 'output "arn" { value = aws_iam_policy.p.arn }\n') + policy("*"),
      "app/main.tf": policy("s3:GetObject") + attachment("aws_iam_policy.p.arn") + source(),
    };
    const diff = await reviewed(files, editing("app/main.tf", "aws_iam_policy.p.arn", `${OUT}.arn`));
    expect(resultsOf(diff)).toContain("gained app ${org#aws_iam_policy.p.arn}");
  });

  test("keeps another module's account apart from this module's", async () => {
    const [identity, account] = ['data "aws_caller_identity" "me" {}\n', "data.aws_caller_identity.me.account_id"];
    const files = {
      "org/main.tf": producer(S3, `output "id" { value = ${account} }\n`) + identity,
      "app/main.tf": grant('"sqs:SendMessage"', `"arn:aws:sqs:*:\${${account}}:jobs"`) + identity + source(),
    };
    expect(resultsOf(await reviewed(files, editing("app/main.tf", account, `${OUT}.id`)))).toEqual([
      "uncertain app/main.tf:3",
    ]);
  });

  test("brings a whole policy document", async () => {
    const outputs = `output "json" { value = data.aws_iam_policy_document.d.json }
data "aws_iam_policy_document" "d" {\n statement {\n actions = ["s3:GetObject"]\n resources = ["*"]\n }\n}\n`;
    const files = {
      "org/main.tf": producer(S3, outputs),
      "app/main.tf": `resource "aws_iam_role_policy" "app" {\n role = "app"\n policy = ${OUT}.json\n}\n${source()}`,
    };
    expect(resultsOf(await reviewed(files, widen()))).toContain(GAINED[0]);
  });

  test("is linted at the reference, whichever paths are named, unless `--var` gives the value", async () => {
    const repo = repository({ "org/main.tf": producer().replace("GetObject", "GetObjekt"), "app/main.tf": consumer() });
    const unknownActions = async (args) =>
      (await repo.json(args)).findings
        .filter(({ rule }) => rule === "unknown-action")
        .map((f) => `${f.file}:${f.line}`);
    for (const args of [".", "app", "app/main.tf"]) expect(await unknownActions(args)).toEqual(["app/main.tf:3"]);
    expect(await unknownActions(`app --var ${OUT}.granted=s3:GetObject`)).toEqual([]);
  });

  test("is not looked for outside the paths given, when there is no repository", async () => {
    const folder = project({ "org/main.tf": producer().replace("GetObject", "GetObjekt"), "app/main.tf": consumer() });
    expect((await folder.run(".")).stdout).toContain("GetObjekt");
    expect((await folder.run("app")).stdout).not.toContain("GetObjekt");
  });
});

describe("Fn::ImportValue", () => {
  const exporter = (name = "granted", value = "s3:GetObject") => `Outputs:
  Granted: { Value: ${value}, Export: { Name: ${name} } }
  Size: { Value: one, Export: { Name: size } }
Parameters: { Env: { Type: String }, Action: { Type: String } }
Resources:
  Queue: { Type: AWS::SQS::Queue }
  Other: { Type: AWS::SQS::Queue }
`;
  const importer = (action, resource = '"*"') => `Parameters: { Env: { Type: String } }
Resources:
  App:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: ${action}, Resource: ${resource} }]
  Queue: { Type: AWS::SQS::Queue, Properties: { DelaySeconds: !ImportValue size } }
`;
  const importing = (name) => importer(`{ Fn::ImportValue: ${name} }`);
  const change = (file = "shared.yaml") => editing(file, "s3:GetObject", "s3:PutObject");
  const CHANGED = ["gained App s3:PutObject", "lost App s3:GetObject"];

  test.each(["granted", '!Sub "${AWS::Region}-granted"'])("is followed by the name %s", async (name) => {
    const files = { "shared.yaml": exporter(name), "app/stack.yaml": importing(name) };
    expect(resultsOf(await reviewed(files, change()))).toEqual(CHANGED);
    expect(resultsOf(await reviewed(files, editing("shared.yaml", "one", "two")))).toEqual([]);
  });

  test.each([
    ['!Sub "${AWS::StackName}-granted"', "shared-granted"],
    ["prod-granted", '!Sub "${Env}-granted"'],
    ['!Sub "${Env}-granted"', '!Sub "${Env}-granted"'],
    ['"{{ env }}-granted"', "prod-granted"],
  ])("is uncertain from %s to %s", async (exported, name) => {
    const files = { "shared.yaml": exporter(exported), "app.yaml": importing(name) };
    expect(resultsOf(await reviewed(files, change()))).toEqual(["uncertain shared.yaml:2"]);
    expect(resultsOf(await reviewed(files, editing("shared.yaml", "one", "two")))).toEqual([]);
  });

  test("is uncertain with two exporters, and with one that does not parse", async () => {
    const files = { "shared.yaml": exporter(), "copy.yaml": exporter(), "app.yaml": importing("granted") };
    expect(causes(await reviewed(files, change("copy.yaml")))).toEqual([
      "In `copy.yaml`, `Fn::ImportValue(granted)` was `s3:GetObject`, and is now `s3:PutObject`. Access depends on it.",
    ]);
    const templated = { "shared.yaml": `{% if on %}\n${exporter()}{% endif %}\n`, "app.yaml": importing("granted") };
    expect(resultsOf(await reviewed(templated, change()))).toEqual(["uncertain shared.yaml:1"]);
  });

  test("takes a nested template's export with its parent's parameters", async () => {
    const parent = `Resources:
  Child: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: child.yaml, Parameters: { Action: s3:GetObject } } }\n`;
    const files = {
      "parent.yaml": parent,
      "child.yaml": exporter("granted", "!Ref Action"),
      "app.yaml": importing("granted"),
    };
    expect(resultsOf(await reviewed(files, change("parent.yaml")))).toEqual(CHANGED);
  });

  test("keeps another template's resource apart from this template's of the same logical id", async () => {
    const files = {
      "shared.yaml": exporter("queue", "!GetAtt Queue.Arn"),
      "app.yaml": importer("sqs:SendMessage", "!GetAtt Queue.Arn"),
    };
    expect(causes(await reviewed(files, editing("app.yaml", "!GetAtt Queue.Arn", "!ImportValue queue")))).toEqual([
      expect.stringContaining("`${Queue.Arn}` became `${shared.yaml#Queue.Arn}`"),
    ]);
  });

  test("ends when two templates import each other's export", async () => {
    const files = {
      "shared.yaml": exporter("granted", '!Join ["", [s3:GetObject, !ImportValue back]]'),
      "back.yaml": exporter("back", "!ImportValue granted"),
      "app.yaml": importing("granted"),
    };
    expect(resultsOf(await reviewed(files, change()))).not.toEqual([]);
  });

  test("is found for `diff --base` of the importer alone", async () => {
    const repo = repository({ "shared.yaml": exporter(), "app/stack.yaml": importing("granted") });
    change()(repo);
    expect((await repo.run("diff --base main app")).stdout).toContain("s3:PutObject");
  });

  test("the Serverless Framework's `${cf:}` is uncertain", async () => {
    const service = `service: app
provider:
  name: aws
  iamRoleStatements:
    - Effect: Allow
      Action: \${cf:shared-\${opt:stage}.Granted}
      Resource: "*"\n`;
    const files = { "shared.yaml": exporter(), "app/serverless.yml": service };
    expect(resultsOf(await reviewed(files, change()))).toEqual(["uncertain shared.yaml:2"]);
    expect(resultsOf(await reviewed(files, editing("shared.yaml", "one", "two")))).toEqual([]);
  });
});

describe("AWS::Include", () => {
  const call = (location = "parts/snippet.yaml") => `{ Name: AWS::Include, Parameters: { Location: "${location}" } }`;
  const INCLUDE = `Fn::Transform: ${call()}`;
  const STATEMENT = '{ Effect: Allow, Action: [s3:GetObject], Resource: "*" }';
  const document = (statements) => `{ Version: "2012-10-17", Statement: ${statements} }`;
  const DOCUMENT = document(`[${STATEMENT}]`);
  const resource = (properties) => `App: { Type: AWS::IAM::ManagedPolicy, Properties: { ${properties} } }`;
  const RESOURCE = resource(`PolicyDocument: ${DOCUMENT}`);
  const template = (properties) => `Resources: { ${resource(properties)} }\n`;
  const withStatements = (statements) => template(`PolicyDocument: ${document(statements)}`);
  const widen = (file) => editing(file, "s3:GetObject", "s3:GetObject, s3:PutObject");

  test.each([
    [
      "the top level",
      `Transform: [${call()}]\nResources: { Q: { Type: AWS::SQS::Queue } }\n`,
      `Resources: { ${RESOURCE} }`,
    ],
    ["the resources", `Resources: { ${INCLUDE} }\n`, RESOURCE],
    ["the properties", template(`Path: /, ${INCLUDE}`), `PolicyDocument: ${DOCUMENT}`],
    ["a document", template(`PolicyDocument: { ${INCLUDE} }`), DOCUMENT],
    ["half a document", template(`PolicyDocument: { Version: "2012-10-17", ${INCLUDE} }`), `Statement: [${STATEMENT}]`],
    ["a statement", withStatements(`[{ ${INCLUDE} }]`), STATEMENT],
    ["several statements", withStatements(`[{ ${INCLUDE} }]`), `[${STATEMENT}]`],
    ["half a statement", withStatements(`[{ Effect: Allow, Resource: "*", ${INCLUDE} }]`), "Action: [s3:GetObject]"],
    ["a list's items", withStatements(`[${STATEMENT.replace("s3:GetObject", `{ ${INCLUDE} }`)}]`), "[s3:GetObject]"],
    [
      "the mappings",
      `Mappings: { ${INCLUDE} }\n${withStatements(`[${STATEMENT.replace("[s3:GetObject]", "!FindInMap [A, B, C]")}]`)}`,
      "A: { B: { C: [s3:GetObject] } }",
    ],
  ])("is followed as %s", async (_, stack, snippet) => {
    const diff = await reviewed({ "stack.yaml": stack, "parts/snippet.yaml": snippet }, widen("parts/snippet.yaml"));
    expect(resultsOf(diff)).toContain("gained App s3:PutObject");
    expect(diff.uncertain).toEqual([]);
  });

  test("a snippet in S3 may be a file of the same name, and hides nothing beside it", async () => {
    const files = {
      "app/stack.yaml": template(`PolicyDocument: ${DOCUMENT}, Fn::Transform: ${call("s3://bucket/v1/roles.yaml")}`),
      "parts/roles.yaml": "Roles: [reader]\n",
    };
    expect(resultsOf(await reviewed(files, widen("app/stack.yaml")))).toEqual(["gained App s3:PutObject"]);
    expect(resultsOf(await reviewed(files, editing("parts/roles.yaml", "reader", "admin")))).toEqual([
      "uncertain parts/roles.yaml:1",
    ]);
  });

  test("a lone statement is checked where it is included, and not as a broken policy", async () => {
    const snippet = STATEMENT.replace("GetObject", "GetObjekt");
    const folder = project({ "stack.yaml": withStatements(`[{ ${INCLUDE} }]`), "parts/snippet.yaml": snippet });
    const { findings } = await folder.json(".");
    expect(findings.map(({ rule, file }) => `${rule} ${file}`)).toEqual(["unknown-action stack.yaml"]);
  });

  test("a snippet that includes itself is not followed again", async () => {
    const files = { "stack.yaml": `Resources: { ${INCLUDE} }\n`, "parts/snippet.yaml": `${RESOURCE}\n${INCLUDE}\n` };
    expect(resultsOf(await reviewed(files, widen("parts/snippet.yaml")))).toEqual([
      "gained App s3:PutObject",
      "uncertain parts/snippet.yaml:1",
    ]);
  });

  test("a snippet outside the repository is not read", async () => {
    const outside = project({ "roles.yaml": `PolicyDocument: ${DOCUMENT.replace("GetObject", "GetObjekt")}` });
    const location = `../${outside.cwd.split("/").at(-1)}/roles.yaml`;
    const { stdout } = await repository({ "stack.yaml": template(`Fn::Transform: ${call(location)}`) }).run(".");
    expect(stdout).toContain("properties that a macro writes");
    expect(stdout).not.toContain("GetObjekt");
  });
});
