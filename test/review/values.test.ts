import { symlinkSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { editing, resultsOf, reviewed } from "../helpers/changes.js";
import { block, resource } from "../helpers/deployments.js";

const grant = (actions) =>
  resource(
    "aws_iam_role_policy",
    "app",
    'role = "app"',
    `policy = jsonencode({ Statement = [{ Effect = "Allow", Action = ${actions}, Resource = "*" }] })`,
  );
const MODULE = block('variable "granted"') + block('variable "size"') + grant("var.granted");
const VALUES = 'granted = ["s3:GetObject", "s3:ListBucket"]\nsize = 1\n';
const TEMPLATE = `Parameters:
  Granted: { Type: String }
  Size: { Type: Number }
Resources:
  App:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Statement: [{ Effect: Allow, Action: !Ref Granted, Resource: "*" }]
`;
const service = (action, rest = "") => `service: app
provider:
  name: aws
  iam:
    role:
      statements:
        - Effect: Allow
          Action: ${action}
          Resource: "*"
${rest}`;
const CHART = {
  "chart/Chart.yaml": "name: app\n",
  "chart/templates/role.yaml": `kind: ClusterRole
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: {{ .Values.size }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: {{ toJson .Values.rbac.granted }}
`,
};
const YAML = "granted: [s3:GetObject]\nsize: 1\n";
const INPUTS = `inputs = {\n${VALUES}}\n`;
const CHILD = block("terraform", 'source = "../../module"');

// In each, one file gives `s3:GetObject` to something that a policy uses, and 1 to something that none does.
describe.each([
  ["variables kept away from their module", "envs/prod.tfvars", VALUES, { "infra/app/main.tf": MODULE }],
  [
    "the same in JSON",
    "envs/prod.tfvars.json",
    '{ "granted": ["s3:GetObject"], "size": 1 }',
    { "infra/app/main.tf": MODULE },
  ],
  [
    "the environment of a job",
    "ci/deploy.yaml",
    "env:\n  TF_VAR_granted: s3:GetObject\n  TF_VAR_size: 1\n",
    { "app/main.tf": MODULE },
  ],
  [
    "a command line",
    "Makefile",
    "apply:\n\tterraform apply \\\n-var granted=s3:GetObject \\\n-var size=1\n",
    { "app/main.tf": MODULE },
  ],
  [
    "the inputs of an included file",
    "live/root.hcl",
    INPUTS,
    {
      "module/main.tf": MODULE,
      "live/app/terragrunt.hcl": block('include "root"', 'path = find_in_parent_folders("root.hcl")') + CHILD,
    },
  ],
  [
    "locals that Terragrunt reads",
    "live/env.hcl",
    `locals {\n${VALUES}}\n`,
    {
      "module/main.tf": MODULE,
      "live/app/terragrunt.hcl": `${CHILD}locals {\n  env = read_terragrunt_config(find_in_parent_folders("env.hcl"))\n}\ninputs = { granted = local.env.locals.granted, size = local.env.locals.size }\n`,
    },
  ],
  [
    "locals that an included file exposes",
    "live/root.hcl",
    `locals {\n${VALUES}}\n`,
    {
      "module/main.tf": MODULE,
      "live/app/terragrunt.hcl": `${block('include "root"', 'path = find_in_parent_folders("root.hcl")', "expose = true")}${CHILD}inputs = { granted = include.root.locals.granted }\n`,
    },
  ],
  [
    "a file whose name is a variable",
    "app/config/prod.yaml",
    YAML,
    { "app/main.tf": grant('yamldecode(file("${path.module}/config/${var.env}.yaml")).granted') },
  ],
  [
    "a file that a data source reads",
    "app/config.yaml",
    YAML,
    {
      "app/main.tf":
        block('data "local_file" "c"', 'filename = "config.yaml"') +
        grant("yamldecode(data.local_file.c.content).granted"),
    },
  ],
  [
    "parameters in a folder beside the templates",
    "params/prod.json",
    '[{ "ParameterKey": "Granted", "ParameterValue": "s3:GetObject" }, { "ParameterKey": "Size", "ParameterValue": "1" }]',
    { "templates/app.yaml": TEMPLATE },
  ],
  [
    "SAM's configuration",
    "samconfig.toml",
    '[default.deploy.parameters]\nparameter_overrides = "Granted=\\"s3:GetObject\\" Size=\\"1\\""\n',
    { "template.yaml": TEMPLATE },
  ],
  [
    "a deployment file",
    "deploy/prod.yaml",
    "template-file-path: app.yaml\nparameters:\n  Granted: s3:GetObject\n  Size: 1\n",
    { "app.yaml": TEMPLATE },
  ],
  [
    "a file that a service reads",
    "config/prod.yml",
    YAML,
    { "serverless.yml": service("${file(./config/${opt:stage}.yml):granted}") },
  ],
  [
    "the environment of a file that a service includes",
    ".env",
    "GRANTED=s3:GetObject\nSIZE=1\n",
    {
      "serverless.yml": service("${self:custom.granted}", "custom: ${file(custom.yml)}\n"),
      "custom.yml": "granted: ${env:GRANTED}\n",
    },
  ],
  [
    "a service's environment",
    ".env.prod",
    "GRANTED=s3:GetObject\nSIZE=1\n",
    { "serverless.yml": service("${env:GRANTED}") },
  ],
  ["a chart's values", "chart/values.yaml", "rbac:\n  granted: [s3:GetObject]\nsize: 1\n", CHART],
  ["a release's values", "releases/prod/values.yaml", "app:\n  rbac:\n    granted: [s3:GetObject]\n  size: 1\n", CHART],
])("%s", (_, file, text, others) => {
  const files = { ...others, [file]: text };

  test("a value that a policy uses is uncertain", async () => {
    const diff = await reviewed(files, editing(file, "s3:GetObject", "iam:PassRole"));
    expect(resultsOf(diff)).toEqual([expect.stringContaining(`uncertain ${file}:`)]);
  });

  test("one that none uses is no change", async () => {
    expect(resultsOf(await reviewed(files, editing(file, "1", "2")))).toEqual([]);
  });
});

test("the cause names the value and its user", async () => {
  const files = { "envs/prod.tfvars": VALUES, "infra/app/main.tf": MODULE };
  const { uncertain } = await reviewed(files, editing("envs/prod.tfvars", "s3:ListBucket", "s3:*"));
  expect(uncertain.map(({ cause }) => cause)).toEqual([
    "In `envs/prod.tfvars`, `granted` now has `s3:*` in place of `s3:ListBucket`. The access in `infra/app` may depend on it.",
  ]);
});

test.each(["app/prod.tfvars", "envs/prod.tfvars"])(
  "the order of a list in %s counts only where it is indexed",
  async (file) => {
    const swap = editing(file, '"s3:GetObject", "s3:ListBucket"', '"s3:ListBucket", "s3:GetObject"');
    expect(resultsOf(await reviewed({ [file]: VALUES, "app/main.tf": MODULE }, swap))).toEqual([]);
    const indexed = MODULE.replace("var.granted", "var.granted[0]");
    expect(resultsOf(await reviewed({ [file]: VALUES, "app/main.tf": indexed }, swap))).toEqual([
      `uncertain ${file}:1`,
    ]);
  },
);

test("a symbolic link changes with its target", async () => {
  const files = {
    "shared/locals.tf": block("locals", 'granted = ["s3:GetObject"]'),
    "prod/main.tf": grant("local.granted"),
  };
  const diff = await reviewed(files, (repo) => {
    symlinkSync("../shared/locals.tf", path.join(repo.cwd, "prod/locals.tf"));
    repo.commit();
    repo.git("branch", "--force", "main");
    editing("shared/locals.tf", '"]', '", "s3:PutObject"]')(repo);
  });
  expect(resultsOf(diff)).toEqual(["gained app s3:PutObject"]);
});
