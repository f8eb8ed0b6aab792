import fc from "fast-check";
import { expect, test } from "vitest";
import { hasChange } from "../../src/diff/changes.js";
import { diffFiles } from "../../src/diff/index.js";
import { contradicts, telltalesOf } from "../../src/drift/telltales.js";
import { loadWhole } from "../../src/workspace/paths.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { statements } from "../helpers/arbitraries.js";
import { FORMATS } from "../helpers/formats.js";
import { allow } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

/** Returns a function that loads each list of statements as a version of one file. */
function loader(name) {
  const { cwd, write } = project();
  return (...versions) =>
    versions.map((own, index) => {
      write({ [`${index}/${name}`]: FORMATS[name](own) });
      return loadWhole([String(index)], openWorkspace({ cwd, config: false })).files;
    });
}

const passing = (role) => allow("iam:PassRole", `arn:aws:iam::111122223333:role/${role}`);

test.each(["template.yaml", "blocks.tf"])("in %s, what a version changed sets it apart from other versions", (name) => {
  const [old, now, other, same] = loader(name)(
    [passing("a")],
    [passing("b")],
    [passing("c")],
    [passing("b"), passing("b")],
  );
  const telltales = telltalesOf(old, now);
  expect([old, other, same].map((files) => contradicts(files, telltales))).toEqual([true, true, false]);
});

test.each(["template.yaml", "blocks.tf"])(
  "in %s, copies that are told apart differ in a full comparison",
  async (name) => {
    const load = loader(name);
    let proofs = 0;
    const holds = fc.asyncProperty(
      statements(),
      statements(),
      statements({ maxLength: 1 }),
      async (before, after, more) => {
        const [old, now, ...others] = load(before, after, before, [...after, ...more], after.toReversed());
        const telltales = telltalesOf(old, now);
        for (const other of others.filter((files) => contradicts(files, telltales))) {
          const { diff } = await diffFiles({ old: other, now, isPair: true, unitName: () => "" });
          expect(hasChange(diff, "any")).toBe(true);
          proofs++;
        }
      },
    );
    await fc.assert(holds, { numRuns: Number(process.env.RUNS ?? 40), seed: Number(process.env.SEED ?? 1) });
    expect(proofs).toBeGreaterThan(10);
  },
);
