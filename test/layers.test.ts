// The check that CI runs on imports must be able to fail.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { project } from "./helpers/project.js";

/** The rules that a tree breaks. Each key is a file, and its value is the file's text. */
function violationsIn(files) {
  const { cwd } = project({ "rules/rule.ts": "", ...files });
  const args = ["src", "rules", "--config", path.resolve(".dependency-cruiser.js")];
  const { stdout, status } = spawnSync(path.resolve("node_modules/.bin/depcruise"), args, { cwd, encoding: "utf8" });
  const names = [...new Set(stdout.match(/(?<=error\S* )[a-z-]+(?=:)/g))];
  expect(status !== 0).toBe(names.length > 0);
  return names;
}

test.each([
  ["a value", 'import { a } from "../lint/a.js"; a();'],
  ["a type", 'import type { A } from "../lint/a.js"; export type B = A;'],
  ["a re-export", 'export * from "../lint/a.js";'],
  ["an import on use", 'export const b = () => import("../lint/a.js");'],
])("refuses %s from a higher layer", (_, text) =>
  expect(violationsIn({ "src/lint/a.ts": "", "src/policy/b.ts": text })).toEqual(["upward-import"]),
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
])("finds %s", (_, files, expected) => expect(violationsIn(files)).toEqual(expected));
