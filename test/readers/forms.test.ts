import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { lintText } from "../../src/index.js";
import { documentOf, json, lintFiles, PASS, READ } from "../helpers/deployments.js";
import { FORMS } from "../helpers/forms.js";
import { findingsIn } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const fileOf = (text, path) => lintText(text, { path, config: false }).files[0];

const commentIn = (path) =>
  /\.(ya?ml|tf|hcl|tfvars)$/.test(path) ? "# A comment\n" : /snap$/.test(path) ? "// A comment\n" : "";
const SAVINGS = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  "a byte order mark": (text) => `\ufeff${text}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "an indent on every line": (text) => text.replace(/^(?=.)/gm, "  "),
  "blank lines": (text) => `\n${text.replaceAll("\n", "\n\n")}`,
  comments: (text, path) => commentIn(path) + text + (commentIn(path) && `\n${commentIn(path)}`),
};

test.each(Object.entries(FORMS))("%s gives one finding, however it is saved", (path, text) => {
  const essence = (content) => {
    const { files, findings } = lintFiles({ [path]: content });
    return [
      files.map(({ status, policies, notRead }) => [status, policies.length, notRead]),
      findings.map(({ rule, fingerprint }) => [rule, fingerprint]),
    ];
  };
  const clean = essence(text);
  expect(clean).toEqual([[["linted", 1, undefined]], [["passrole-service", expect.any(String)]]]);
  for (const [name, save] of Object.entries(SAVINGS)) expect(essence(save(text, path)), name).toEqual(clean);
});

test("fix edits each form, or says why not", async () => {
  const { json: run } = project(
    Object.fromEntries(Object.entries(FORMS).map(([path, text]) => [`${path}.d/${path}`, text])),
  );
  const { left } = await run("fix --write --passed-to-service ec2.amazonaws.com");
  const { findings } = await run(".");
  expect(findings.filter(({ severity }) => severity !== "info").map(({ file }) => file)).toEqual(
    left.map(({ file }) => file),
  );
  expect(Object.fromEntries(left.map(({ file, reason }) => [file.split("/")[1], reason]))).toEqual({
    "main.tf.json": expect.stringContaining("JSON syntax"),
    "map.yaml": expect.stringContaining("module"),
    "module.tf": expect.stringContaining("module"),
    "old.test.js.snap": expect.stringContaining("snapshot"),
    "stack.test.ts.snap": expect.stringContaining("snapshot"),
    "plan.json": expect.stringContaining("plan"),
  });
});

test("fix leaves a document that has Helm's tags in it", async () => {
  const document = json(PASS).replace('"iam:PassRole"', '["iam:GetRole"{{ if .pass }}, "iam:PassRole"{{ end }}]');
  const { json: run } = project({
    "chart.yaml": `apiVersion: v1\nkind: ConfigMap\ndata:\n  policy: |\n    ${document}\n`,
  });
  expect((await run("fix --passed-to-service ec2.amazonaws.com")).left).toMatchObject([{ rule: "passrole-service" }]);
});

test("review takes each form, and no lock file or dangling link stops it", async () => {
  const { write, json: run, cwd } = repository({ "README.md": "" });
  write(Object.fromEntries(Object.entries(FORMS).map(([path, text]) => [`${path}.d/${path}`, text])));
  for (const name of [".#a.json", "gone.json"]) symlinkSync("nowhere", `${cwd}/${name}`);
  for (const command of [".", "review --base main"]) {
    const { status, stderr, findings } = await run(command);
    expect([status, stderr, findings.length]).toEqual([1, "", Object.keys(FORMS).length]);
  }
});

test("a plan's policy has its address, and a document that is read at apply is judged", () => {
  expect(findingsIn(FORMS["plan.json"], "plan.json")).toMatchObject([{ policy: "aws_iam_policy.p" }]);
  const change = (address, type, mode, after, unknown) => ({
    address,
    type,
    mode,
    name: "a",
    change: { after, after_unknown: unknown },
  });
  const statement = [{ effect: null, sid: null, actions: ["s3:GetObjekt"], resources: [null], condition: [] }];
  const plan = {
    resource_changes: [
      change(
        "data.aws_iam_policy_document.a",
        "aws_iam_policy_document",
        "data",
        { statement },
        { statement: [{ resources: [true] }] },
      ),
      change("aws_iam_policy.a", "aws_iam_policy", "managed", {}, { policy: true }),
      { ...change("aws_iam_policy.gone", "aws_iam_policy", "managed", null), before: { policy: json(PASS) } },
    ],
  };
  expect(findingsIn(JSON.stringify(plan), "plan.json")).toMatchObject([{ rule: "unknown-action" }]);
});

test.each([
  [
    "p.json",
    json(PASS)
      .replace('"Version":"2012-10-17",', "")
      .replace(/"(.*?)"/g, "“$1”"),
  ],
  ["p.json", json(PASS).replaceAll('"', "'")],
  ["p.yaml", "   Statement:\n   - Effect: Allow\n    Action: [\n"],
  ["p.yaml", FORMS["crossplane.yaml"].replace('"Effect":', '"Effect"')],
  ["p.yaml", FORMS["request.yaml"].replace("resource:", " resource:")],
  ["p.yaml", `Script: |\n  {% raw %}\n${FORMS["template.yaml"].replace("Action:", " Action:")}`],
  ["terragrunt.hcl", FORMS["terragrunt.hcl"].replace("})", "}")],
])("%#: a policy that does not parse is a finding, in %s", (path, text) => {
  expect(findingsIn(text, path)).toMatchObject([
    { rule: "policy-grammar", message: expect.stringContaining("Invalid") },
  ]);
});

test.each([
  ["chart.yaml", FORMS["crossplane.yaml"].replace("name: a", "name: {{ .Release.Name }}-a"), "rendered"],
  ["chart.yaml", `{{- if .Values.on }}\n${FORMS["crossplane.yaml"]}{{- end }}\n`, "rendered"],
  ["user-data.tpl", `#!/bin/sh\necho '${json(PASS)}' > policy\n`, "not read"],
  ["values.yaml", stringify({ extra: documentOf(PASS) }), "not read"],
  ["t.yaml", `${FORMS["template.yaml"]}    Policies: [${json(READ)}]\n`, "not read"],
  [
    "t.yaml",
    stringify({
      Resources: { F: { Type: "AWS::Serverless::Function", Properties: { Policies: [{ S3ReadPolicy: {} }] } } },
    }),
    "SAM",
  ],
  ["main.tf", 'resource "aws_iam_policy" "p" {\n  policy = file("missing.json")\n}\n', "no such file"],
  ["main.tf", 'resource "aws_kms_grant" "g" {}\n', "KMS grant"],
  ["cdk.json", '{ "app": "node app.js" }', "cdk synth"],
  ["stack.py", "from aws_cdk import Stack", "cdk synth"],
])("%#: what is passed over in %s is named", (path, text, reason) => {
  expect(fileOf(text, path).notRead).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test("the summary names what was not read, and a diff says that it changed", async () => {
  const { run } = project({
    "old/values.yaml": stringify({ extra: documentOf(READ) }),
    "new/values.yaml": stringify({ extra: documentOf(PASS) }),
    "app/cdk.json": { app: "node app.js" },
    "tested/cdk.json": { app: "node app.js" },
    "tested/__snapshots__/a.test.ts.snap": FORMS["stack.test.ts.snap"],
  });
  const { stdout } = await run("app tested new");
  const named = [...stdout.matchAll(/^Not read: .*?\sIn\s+(`.*?`)/gms)].map(([, place]) => place);
  expect(named).toEqual(["`app/cdk.json`", "`new/values.yaml:4`"]);
  expect((await run("diff old new")).stdout).toMatch(/uncertain .*`iam:PassRole`.*`new\/values\.yaml:4`/s);
});

test.each([
  [
    "policy-lint.baseline.json",
    JSON.stringify({ findings: [{ rule: "a", actions: ["iam:PassRole"], resources: ["*"] }] }),
  ],
  ["terraform.tfvars", 'grants = [{ actions = ["s3:GetObject"], resources = ["my-bucket"] }]'],
  ["ram.yaml", stringify({ policy: { ...documentOf(PASS), Version: "1" } })],
  ["request.yaml", FORMS["request.yaml"].replace("AWSProvider", "AlibabaCloudProvider")],
  [
    "rule.yaml",
    stringify({
      apiVersion: "kyverno.io/v1",
      kind: "Policy",
      spec: { policy: documentOf({ Effect: "Allow", Action: "!*" }) },
    }),
  ],
  ["domain.yaml", "Resources:\n  D:\n    Type: AWS::ApiGateway::DomainName\n    SecurityPolicy: a\n  E:b\n    c: d\n"],
])("%s holds no AWS policy", (path, text) => expect(fileOf(text, path)).toMatchObject({ reason: "holds no policy" }));
