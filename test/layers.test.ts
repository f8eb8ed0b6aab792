// The check that CI runs on imports must be able to fail.
import { cruise } from "dependency-cruiser";
import { expect, test } from "vitest";
import config from "../.dependency-cruiser.js";
import { project } from "./helpers/project.js";

/** The rules that a tree breaks. Each key is a file, and its value is the file's text. */
async function violationsIn(files) {
  const { cwd } = project({ "rules/rule.ts": "", ...files });
  const options = { ...config.options, ruleSet: config, validate: true, baseDir: cwd, outputType: "err" };
  const { output, exitCode } = await cruise(["src", "rules"], options);
  const names = [...new Set(output.match(/(?<=error\S* )[a-z-]+(?=:)/g))];
  expect(exitCode !== 0).toBe(names.length > 0);
  return names;
}

test.each([
  ["a value", 'import { a } from "../lint/a.js"; a();'],
  ["a type", 'import type { A } from "../lint/a.js"; export type B = A;'],
  ["a re-export", 'export * from "../lint/a.js";'],
  ["an import on use", 'export const b = () => import("../lint/a.js");'],
])("refuses %s from a higher layer", (_, text) =>
  expect(violationsIn({ "src/lint/a.ts": "", "src/policy/b.ts": text })).resolves.toEqual(["upward-import"]),
);

test.each([
  ["nothing in a downward import", { "src/lint/a.ts": 'import "../../rules/rule.js";' }, []],
  [
    "a cycle between files",
    { "src/lint/a.ts": 'import "./b.js";', "src/lint/b.ts": 'import type { A } from "./a.js";' },
    ["cycle"],
  ],
  [
    "two features that import each other",
    {
      "src/diff/a.ts": 'import "../rbac/deep/b.js";',
      "src/rbac/deep/b.ts": "",
      "src/rbac/c.ts": 'import "../diff/d.js";',
      "src/diff/d.ts": "",
    },
    ["upward-import"],
  ],
  ["a folder that is in no layer", { "src/misc/a.ts": "", "src/lint/b.ts": 'import "../misc/a.js";' }, ["in-no-layer"]],
])("finds %s", (_, files, expected) => expect(violationsIn(files)).resolves.toEqual(expected));
