import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { CLI, project } from "../helpers/project.js";

const LARGE = policy(
  ...Array.from({ length: 30 }, (_, index) =>
    allow("iam:PassRole", `arn:aws:iam::111122223333:role/${"a".repeat(50)}-${index}`),
  ),
);
/** A limit on the size of a file stands in for a disk that fills up. */
const NEARLY_FULL = "trap '' XFSZ; ulimit -f 1;";
const shell = ({ cwd }, script) =>
  spawnSync("bash", ["-c", `pl() { "${process.execPath}" "${CLI}" "$@"; }; ${script}`], { cwd, encoding: "utf8" });

test.each([
  ["--format json --output out.txt", "out.txt"],
  ["merge p.json --output out.txt", "out.txt"],
  ["fix --write --passed-to-service ec2.amazonaws.com", "p.json"],
  ["baseline", "policy-lint.baseline.json"],
])("%s leaves %s as it was when the disk fills up", (words, name) => {
  const files = {
    "p.json": LARGE,
    "out.txt": "earlier",
    "policy-lint.baseline.json": '{ "version": 1, "findings": [] }',
  };
  const made = project(files);
  expect(shell(made, `${NEARLY_FULL} pl ${words}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot write"),
  });
  expect([made.read(name), readdirSync(made.cwd).length]).toEqual([files[name], 3]);
});

test.each([
  `${NEARLY_FULL} pl merge p.json > out.txt`,
  ...(existsSync("/dev/full")
    ? ["pl --format sarif", "pl rules", "pl --help"].map((each) => `${each} > /dev/full`)
    : []),
])("%s is exit 2", (script) =>
  expect(shell(project({ "p.json": LARGE }), script)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("standard output: cannot write"),
  }),
);

test("a closed pipe is no fault", () =>
  expect(shell(project(), "pl explain 'ec2:*' | true; exit ${PIPESTATUS[0]}")).toMatchObject({
    status: 0,
    stderr: "",
  }));

test("--output writes to a device, a pipe or an open file, and replaces none", () => {
  const made = project({ "p.json": LARGE, "log.txt": "earlier\n" });
  expect(shell(made, "pl merge p.json --output /dev/null && test -c /dev/null").status).toBe(0);
  expect(shell(made, "pl merge p.json --output >(cat)").stdout).toContain("PassRole");
  shell(made, "pl merge p.json --output /dev/stdout >> log.txt");
  expect(made.read("log.txt")).toMatch(/^earlier\n[^]*PassRole/);
});
