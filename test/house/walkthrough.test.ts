// Runs the commands of docs/managed-policies.md, in order, on the example that it names.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI, project } from "../helpers/project.js";

const PRELUDE = `policy-lint() { "${process.execPath}" "${CLI}" "$@"; }
git() { command git -c user.name=test -c user.email=test@example.com "$@"; }`;

test("each command exits as the page says, and prints what the page tells of", () => {
  const { cwd } = project();
  cpSync("policies/managed", cwd, { recursive: true });
  const blocks = [...readFileSync("docs/managed-policies.md", "utf8").matchAll(/```sh\n(.*?)\n```/gs)];
  const printed = blocks.map(([, block]) =>
    block
      .split("\n")
      .map((line) => {
        const { status, stdout, stderr } = spawnSync("bash", ["-c", `${PRELUDE}\n${line}`], { cwd, encoding: "utf8" });
        expect([line, status, stderr]).toEqual([line, Number(/# exits (\d)/.exec(line)?.[1] ?? 0), ""]);
        return stdout;
      })
      .join(""),
  );
  expect(printed).toEqual(
    [
      /error\[house\/grant-pattern\].*warning\[house\/grant-pattern\]/s,
      /2 policies: on any resource.*gained `ec2:DescribeInstanceTypes`/s,
      /aws:ResourceTag\/red-hat.*kms:ViaService.*No findings/s,
      /New access, in a new version.*3 files in `sts\/1.2`.*Nothing differs/s,
      /1 widened.*kms:CreateGrant.*\*\*Precedent:\*\*.*house\/grant-pattern/s,
      /Nothing differs/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});
