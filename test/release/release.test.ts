// Holds this checkout to what each release's user docs promised, and to the files that the release wrote.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { memoize, once } from "../../src/support/collections.js";
import { closedSchemas } from "../helpers/schemas.js";
import { corrected, isSyntaxEntry } from "./corrected.js";
import { FAMILY, FAULTY } from "./inputs.js";
import { inProject, jsonOf, REPORT_NAMES, reportOf, surfaceOf } from "./observe.js";
import { withoutWording } from "./promised.js";

const PINS = "test/release/pins";
/** The files that do not parse, which only the first release recorded. */
const UNPARSED = JSON.parse(readFileSync(`${PINS}/9889b21/policy-lint.baseline.json`, "utf8")).findings.filter(
  isSyntaxEntry,
);

// Every release is compared with the same observations of this checkout.
const reportNow = memoize((name) => reportOf(".", name));
const surfaceNow = once(() => surfaceOf("."));

describe.each(readdirSync(PINS))("release %s", (commit) => {
  const text = (name) => readFileSync(`${PINS}/${commit}/${name}.json`, "utf8");
  const pin = (name) => JSON.parse(text(name), corrected);
  const ajv = closedSchemas();

  // The first release did not document the JSON of `explain` and `why`.
  const reports = REPORT_NAMES.filter((name) => existsSync(`${PINS}/${commit}/${name}.json`));

  test.each(reports)("%s keeps its exit code, fields and fingerprints, and fits its schema", (name) => {
    const [released, now] = [pin(name), reportNow(name)];
    expect(withoutWording(now)).toMatchObject(released);
    const validate = ajv.getSchema(`${name.split("-")[0]}.schema.json`);
    for (const { report } of [released, now]) expect(validate(report) || validate.errors).toBe(true);
  });

  test("every documented export, option, flag and rule id is still there", () => {
    const now = surfaceNow();
    for (const [part, lines] of Object.entries(pin("surface")))
      expect(lines.filter((line) => !now[part].includes(line))).toEqual([]);
  });

  test("its configuration means the same", () => {
    const { findings, suppressed } = inProject(
      { ...FAULTY, "policy-lint.json": text("policy-lint") },
      (cwd) => jsonOf(".", cwd, []).report,
    );
    expect({ suppressed, findings: findings.map(({ fingerprint, severity }) => `${fingerprint} ${severity}`) }).toEqual(
      pin("configured"),
    );
  });

  test("its baseline excuses all that it recorded but syntax faults, and no entry is stale", () => {
    const stored = {
      "policy-lint.json": text("policy-lint"),
      "policy-lint.baseline.json": text("policy-lint.baseline"),
    };
    const { findings, baselined } = inProject({ ...FAULTY, ...stored }, (cwd) => jsonOf(".", cwd, []).report);
    const entries = pin("policy-lint.baseline").findings;
    const shown = findings.filter(({ rule, file }) => rule !== "unused-suppression" || file.includes("baseline"));
    expect(baselined).toBe(entries.filter((entry) => !isSyntaxEntry(entry)).length);
    expect(shown.map(({ file, rule }) => [file, rule])).toEqual(UNPARSED.map(({ file, rule }) => [file, rule]));
  });

  // The first release had no families.
  describe.runIf(existsSync(`${PINS}/${commit}/family.baseline.json`))("its baseline of a family", () => {
    const lintWith = (changes) =>
      inProject(
        { ...FAMILY, "policy-lint.baseline.json": text("family.baseline"), ...changes },
        (cwd) => jsonOf(".", cwd, ["family"]).report,
      );
    const shownWith = (changes) => lintWith(changes).findings.map(({ file, rule }) => `${file} ${rule}`);

    test("excuses each file of each entry, and no entry is stale", () => {
      const recorded = pin("family.baseline").findings.flatMap(({ file, files }) => files ?? [file]);
      expect(lintWith({})).toMatchObject({ findings: [], baselined: recorded.length });
    });

    test("excuses a new copy, and no relapse in a copy that was clean", () => {
      expect(
        shownWith({
          "family/3/operator.json": FAMILY["family/2/operator.json"],
          "family/2/bucket.json": FAMILY["family/1/bucket.json"],
        }),
      ).toEqual(["family/2/bucket.json open-principal"]);
    });

    test("excuses no PassRole that has lost its Deny", () => {
      const operator = JSON.parse(FAMILY["family/2/operator.json"]);
      const Statement = operator.Statement.filter(({ Effect }) => Effect !== "Deny");
      expect(shownWith({ "family/2/operator.json": { ...operator, Statement } })).toContain(
        "family/2/operator.json passrole-service",
      );
    });
  });
});
