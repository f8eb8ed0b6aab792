// The source and the build load the YAML and Terraform readers in different ways. See scripts/defer-imports.ts.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { project } from "../helpers/project.js";

const TSX = path.resolve("node_modules/.bin/tsx");
const LIBRARY = pathToFileURL("dist/src/index.js").href;

/** In each file, a reader that loads on first use must tell one class of error from another. */
const FILES = {
  "broken.yaml": "Version: 2012-10-17\nStatement:\n  - Effect: Allow\n   Resource: [\n",
  "notes.yaml": "a: b\n c: [\nResources: AWS::S3::Bucket\n",
  "module/main.tf": `
    resource "aws_iam_policy" "missing" { policy = file("\${path.module}/missing.json") }
    resource "aws_iam_policy" "passes" {
      policy = jsonencode({
        Version   = "2012-10-17"
        Statement = [{ Effect = "Allow", Action = "iam:PassRole", Resource = "*" }]
      })
    }
  `,
};

function lintInNode(cwd, script) {
  const code = `const { lint } = await import(${JSON.stringify(LIBRARY)}); ${script}`;
  return JSON.parse(spawnSync(process.execPath, ["--input-type=module", "--eval", code], { cwd }).stdout);
}

test("the source under tsx, the library and the bundle give one report", async () => {
  const { cwd, run } = project(FILES);
  const bundled = JSON.parse((await run("--format json")).stdout);
  expect(bundled.findings.map(({ file, rule }) => `${file} ${rule}`)).toEqual(
    expect.arrayContaining(["broken.yaml policy-grammar", "module/main.tf passrole-service"]),
  );
  const source = spawnSync(TSX, [path.resolve("src/cli/main.ts"), "--format", "json"], { cwd });
  expect(JSON.parse(source.stdout)).toEqual(bundled);
  expect(lintInNode(cwd, 'console.log(JSON.stringify(lint(["."])))')).toEqual(bundled);
});

test("the built library loads the YAML parser only for YAML", () => {
  const { cwd } = project({ ...FILES, "policy.json": { Version: "2012-10-17", Statement: [] } });
  const script = `
    const { cache } = (await import("node:module")).createRequire(${JSON.stringify(LIBRARY)});
    const hasYaml = () => Object.keys(cache).some((file) => /node_modules.yaml./.test(file));
    console.log(JSON.stringify(["policy.json", "broken.yaml"].map((file) => lint([file]) && hasYaml())));
  `;
  expect(lintInNode(cwd, script)).toEqual([false, true]);
});
