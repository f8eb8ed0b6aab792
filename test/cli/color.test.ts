import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const FILES = { "a.json": policy(allow("iam:PassRole")), "b.json": policy(allow("ec2:DescribeVpcs")) };
const ON_TERMINAL = ["--import", "data:text/javascript,process.stdout.isTTY=true"];
const ESCAPE = "\x1b[";

test.each(["a.json", "explain a.json", "diff a.json b.json", "fix a.json --passed-to-service ec2.amazonaws.com"])(
  "%s has colour on a terminal, and none on a pipe in CI",
  async (args) => {
    const { run } = project(FILES);
    const env = { CI: "true", TERM: "xterm" };
    const [shown, piped] = await Promise.all([run(args, { env, node: ON_TERMINAL }), run(args, { env })]);
    expect(shown.stdout).toContain(ESCAPE);
    expect(piped.stdout).toContain("iam:PassRole");
    expect(piped.stdout).not.toContain(ESCAPE);
  },
);

test.each([{ NO_COLOR: "1", TERM: "xterm" }, { TERM: "dumb" }])("a terminal has no colour under %o", async (env) => {
  const { stdout } = await project(FILES).run("a.json", { env, node: ON_TERMINAL });
  expect(stdout).toContain("error[passrole-service]");
  expect(stdout).not.toContain(ESCAPE);
});

test.each([[ON_TERMINAL], [[]]])("%#: a report written to a file has no colour", async (node) => {
  const { run, read } = project(FILES);
  await run("a.json --output report.txt", { env: { TERM: "xterm" }, node });
  expect(read("report.txt")).toContain("error[passrole-service]");
  expect(read("report.txt")).not.toContain(ESCAPE);
});
