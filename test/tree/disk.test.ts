import path from "node:path";
import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { diskTree } from "../../src/tree/disk.js";
import { readText } from "../../src/tree/tree.js";
import { project } from "../helpers/project.js";

function listed(files) {
  const folder = project(files);
  const cwd = realpathSync(folder.cwd);
  const tree = diskTree(cwd);
  tree.entries(cwd);
  return { ...folder, textOf: (name) => readText(tree, path.join(cwd, name)) };
}

test("a listed file is read as it is now", () => {
  const { write, textOf } = listed({ "a.json": "{}", "empty.json": "" });
  write({ "a.json": "[1, 2]" });
  expect([textOf("a.json"), textOf("empty.json")]).toEqual(["[1, 2]", ""]);
});

test("a file that has become a link since it was listed is not followed", () => {
  const { link, textOf } = listed({ "a.json": "{}" });
  link("a.json", path.join(project({ "secret.json": "[]" }).cwd, "secret.json"));
  expect(() => textOf("a.json")).toThrow(/ELOOP/);
});
