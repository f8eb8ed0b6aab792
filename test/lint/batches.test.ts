import { expect, test } from "vitest";
import { batchChecker, batchesOf, ruleChecker } from "../../src/lint/run-rules.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { loadWhole } from "../../src/workspace/paths.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const [PASS, GRANT] = [allow("iam:PassRole"), allow("kms:CreateGrant")];

function loaded() {
  const { cwd } = project({
    "a.json": policy(PASS, GRANT),
    "b.json": policy(GRANT, PASS),
    "c.yaml": FORMATS["template.yaml"]([GRANT]),
    "d.json": policy(PASS),
    "policy-lint.json": { overrides: [{ files: ["a.json"], rules: { "passrole-service": "off" } }] },
  });
  const settings = resolveSettings({ cwd });
  return { settings, files: loadWhole(["a.json", "b.json", "c.yaml", "d.json"], settings).files };
}

test("a file has the same findings in a batch as alone, under its own rules", () => {
  const { settings, files } = loaded();
  const found = batchChecker(settings)(files);
  expect(found).toEqual(files.map(ruleChecker(settings)));
  expect(found.map((own) => own.some(({ rule }) => rule === "passrole-service"))).toEqual([false, true, false, true]);
});

test("a file with a deployment ends its batch", () => {
  const batches = [...batchesOf(loaded().files)].map((files) => files.map(({ path }) => path).join());
  expect(batches).toEqual(["a.json,b.json,c.yaml", "d.json"]);
});
