import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLI } from "../helpers/project.js";

test("V8 accepts the code cache that the build saved", () => {
  const script = `console.log(require(${JSON.stringify(CLI)}).script.cachedDataRejected)`;
  const output = execFileSync(process.execPath, ["--eval", script, "policy-lint", "--version"], { encoding: "utf8" });
  expect(output.split("\n")).toContain("false");
});
