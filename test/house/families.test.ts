import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatBaseline, readBaseline } from "../../src/lint/baseline/file.js";
import { byNearness, membershipOf } from "../../src/workspace/families.js";
import { diskTree } from "../../src/tree/disk.js";
import { FORMATS } from "../helpers/formats.js";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";
import { expectToFit } from "../helpers/schemas.js";
import { configured, NO_USERS } from "./house.js";

const BASELINE = "policy-lint.baseline.json";
const FAMILY = { families: ["sts/*"] };
const PASS = allow("iam:PassRole", ROLE);
const [LOOSE, WIDER, CLEAN] = [PASS, allow("iam:PassRole"), allow("ec2:DescribeVpcs")].map((each) => policy(each));
const shown = async ({ json }) => (await json("--rule passrole-service")).findings.map(({ file }) => file);

test("the nearest version is the one before, by number and by the form of its name", () => {
  expect(byNearness("4.11", ["hosted", "4.9", "5.0", "4.10"])).toEqual(["4.10", "4.9", "5.0", "hosted"]);
  expect(byNearness("4.15-gov", ["4.15", "4.14-gov"])[0]).toBe("4.14-gov");
});

test.each([
  [["sts/*"], "/r/sts/1/a/p.json", "a/p.json"],
  [["./sts/*/"], "/r/sts/1/p.json", "p.json"],
  [["sts/**"], "/r/sts/1/p.json", "p.json"],
  [["{aws,gov}"], "/r/gov/p.json", "p.json"],
  [["sts/*", "!sts/shared"], "/r/sts/shared/p.json", undefined],
  [["sts/*"], "/r/other/1/p.json", undefined],
])("under %j, %s is the copy of %s", (families, file, name) =>
  expect(membershipOf({ folder: "/r", families }, file)?.name).toBe(name),
);

describe("the baseline", () => {
  test("has one entry to a line, folds copies, and says which copy's entry is stale", async () => {
    const made = project({ "1/p.json": policy(PASS, PASS), "2/p.json": LOOSE, "2/q.json": LOOSE });
    await made.run("baseline --rule passrole-service");
    const entries = made
      .read(BASELINE)
      .split("\n")
      .slice(3, -3)
      .map((line) => JSON.parse(line.replace(/,$/, "")));
    expect(entries.map(({ file, files }) => file ?? files)).toEqual([["1/p.json", "2/p.json"], "1/p.json", "2/q.json"]);
    expect([JSON.parse(made.read(BASELINE)).version, await shown(made)]).toEqual([3, []]);
    made.write({ "2/p.json": CLEAN, "3/p.json": LOOSE });
    expect(await shown(made)).toEqual(["3/p.json"]);
    expect((await made.json("--rule unused-suppression")).findings).toMatchObject([
      { line: 4, message: expect.stringContaining("2/p.json") },
    ]);
  });

  test("covers the same finding in a new copy, and nothing more", async () => {
    const made = configured(FAMILY, { "sts/1/p.json": LOOSE });
    await made.run("baseline");
    made.write({
      "sts/2/p.json": LOOSE,
      "sts/2/other.json": LOOSE,
      "sts/3/p.json": WIDER,
      "sts/4/p.json": policy(PASS, PASS),
      "sts/5/p.json": CLEAN,
      "elsewhere/p.json": LOOSE,
    });
    expect(await shown(made)).toEqual(["elsewhere/p.json", "sts/2/other.json", "sts/3/p.json", "sts/4/p.json"]);
    expect((await made.json("--rule unused-suppression")).findings).toEqual([]);
    expect((await made.json("fix sts/2/p.json --rule passrole-service --passed-to-service a.b")).files).toEqual([]);
  });

  test("excuses no relapse, in a copy that was clean or in a copy of that", async () => {
    const made = configured(FAMILY, { "sts/1/p.json": LOOSE, "sts/2/p.json": CLEAN });
    await made.run("baseline sts/2");
    await made.run("baseline sts/1");
    made.write({ "sts/2/p.json": LOOSE, "sts/3/p.json": LOOSE });
    expect(await shown(made)).toEqual(["sts/2/p.json", "sts/3/p.json"]);
  });

  test("keeps what a new copy inherits when another rule is recorded", async () => {
    const made = configured(FAMILY, { "sts/1/p.json": LOOSE });
    await made.run("baseline");
    made.write({ "sts/2/p.json": policy(PASS, allow("s3:Frobnicate")) });
    await made.run("baseline --rule unknown-action");
    expect(await shown(made)).toEqual([]);
  });

  test("that was written without families covers a new folder, and no file of a folder that it knows", async () => {
    const made = project({ "sts/1/p.json": LOOSE, "sts/2/p.json": CLEAN, "sts/2/q.json": LOOSE });
    await made.run("baseline");
    expect(JSON.parse(made.read(BASELINE))).not.toHaveProperty("clean");
    made.write({ "policy-lint.json": FAMILY, "sts/2/p.json": LOOSE, "sts/3/p.json": LOOSE, "sts/3/q.json": LOOSE });
    expect(await shown(made)).toEqual(["sts/2/p.json", "sts/3/p.json"]);
    await made.run("baseline sts/1");
    expect(await shown(made)).toEqual(["sts/2/p.json", "sts/3/p.json"]);
  });

  test("that the release wrote opens whole, and loses nothing when it is folded", () => {
    const text = readFileSync("test/release/pins/9889b21/policy-lint.baseline.json", "utf8");
    const { cwd, write } = project({ [BASELINE]: text });
    const open = () => readBaseline(`${cwd}/${BASELINE}`, cwd, diskTree(cwd)).findings;
    expect(open()).toEqual(JSON.parse(text).findings);
    const doubled = open().flatMap((entry) => [entry, { ...entry, file: `copy/${entry.file}` }]);
    write({ [BASELINE]: formatBaseline({ findings: doubled }) });
    const sorted = (entries) => entries.map((entry) => JSON.stringify(entry)).sort();
    expect(sorted(open())).toEqual(sorted(doubled));
  });

  test("of version 1 excuses its own files and no others", async () => {
    const entry = { file: "1/p.json", rule: "passrole-service", severity: "error", files: ["2/p.json"] };
    const findings = [{ ...entry, actions: ["iam:PassRole"], resourceTypes: ["role"], resources: [ROLE] }];
    const made = project({ "1/p.json": LOOSE, "2/p.json": LOOSE, [BASELINE]: { version: 1, findings } });
    expect(await shown(made)).toEqual(["2/p.json"]);
  });
});

describe("a review", () => {
  const GATE = "review --base main --fail-on-change gained --rule passrole-service --rule house/*";
  const change = (before, after, config = {}) => {
    const repo = repository({ "policy-lint.json": { ...FAMILY, ...config }, ...before });
    repo.commit(after);
    return repo;
  };

  test.each(["bare.json", "template.yaml", "blocks.tf"])(
    "of a new copy of %s shows only what differs",
    async (name) => {
      const text = (...more) => FORMATS[name]([PASS, ...more]);
      const repo = change(
        { [`sts/4.9/${name}`]: FORMATS[name]([allow("sqs:*")]), [`sts/4.10/${name}`]: text() },
        { [`sts/4.11/${name}`]: text() },
      );
      const same = await repo.json(GATE);
      expect(same).toMatchObject({ status: 0, findings: [], fixed: [], existing: 1, changes: [], uncertain: [] });
      expect(same.copies).toEqual([
        { folder: "sts/4.11", sibling: "sts/4.10", files: [`sts/4.11/${name}`], leftOut: [] },
      ]);
      expectToFit("review", (await repo.run(`${GATE} --format json`)).stdout);
      for (const format of ["markdown", "text"]) {
        const { stdout } = await repo.run(`${GATE} --format ${format}`);
        expect([stdout.includes("New access"), stdout.includes("No change in access")]).toEqual([true, false]);
      }
      repo.commit({ [`sts/4.11/${name}`]: text(allow("ec2:DescribeVpcs")) });
      expect(await repo.json(GATE)).toMatchObject({
        status: 1,
        findings: [],
        changes: [{ change: "gained", actions: ["ec2:DescribeVpcs"] }],
      });
    },
  );

  test("compares with the sibling as it was, passes over one that does not parse, and names what is left out", async () => {
    const repo = change(
      { "sts/1/p.json": LOOSE, "sts/2/p.json": `${LOOSE},`, "sts/2/q.json": CLEAN, "sts/2/gone.json": CLEAN },
      { "sts/2/q.json": WIDER, "sts/3/p.json": LOOSE, "sts/3/q.json": WIDER, "sts/3/new.json": LOOSE },
    );
    const { findings, copies } = await repo.json(GATE);
    expect(findings.map(({ file }) => file)).toEqual(["sts/2/q.json", "sts/3/new.json", "sts/3/q.json"]);
    expect(copies).toMatchObject([
      { sibling: "sts/1", files: ["sts/3/p.json"] },
      { sibling: "sts/2", files: ["sts/3/q.json"], leftOut: ["gone.json"] },
    ]);
  });

  test.each(["{}", "{", ""])("does not take %j for a copy of a policy", async (text) => {
    const repo = change(
      { "sts/1/p.json": CLEAN, "sts/1/q.json": LOOSE },
      { "sts/2/p.json": CLEAN, "sts/2/q.json": text },
    );
    expect((await repo.json(GATE)).copies).toMatchObject([{ files: ["sts/2/p.json"], leftOut: ["q.json"] }]);
  });

  test("is not misled where git sees the oldest version renamed to the newest", async () => {
    const repo = change({ "sts/1/p.json": LOOSE, "sts/2/p.json": CLEAN }, { "sts/3/p.json": LOOSE });
    repo.remove("sts/1");
    repo.commit();
    expect(await repo.json(GATE)).toMatchObject({
      status: 1,
      findings: [{ file: "sts/3/p.json" }],
      copies: [{ sibling: "sts/2" }],
    });
  });

  test("says that a version which takes its sibling's place is new", async () => {
    const repo = change({ "sts/1/p.json": LOOSE }, {});
    repo.git("mv", "sts/1", "sts/2");
    expect(await repo.json(GATE)).toMatchObject({
      status: 0,
      changes: [],
      copies: [{ folder: "sts/2", sibling: "sts/1" }],
    });
  });

  test("takes a copy in a folder that was there already for new access, and so a file that moves there", async () => {
    const repo = change(
      { "sts/1/p.json": CLEAN, "sts/1/q.json": LOOSE, "sts/2/p.json": CLEAN },
      { "sts/2/q.json": LOOSE },
    );
    const gained = { change: "gained", after: [{ file: "sts/2/q.json" }] };
    expect(await repo.json(GATE)).toMatchObject({ status: 1, copies: [], changes: [gained] });
    repo.remove("sts/1/q.json");
    expect((await repo.json(GATE)).changes).toMatchObject([{ change: "lost" }, gained]);
  });

  test("takes no family from the change itself", async () => {
    const repo = repository({ "sts/1/p.json": LOOSE });
    repo.commit({ "policy-lint.json": FAMILY, "sts/2/p.json": LOOSE });
    expect(await repo.json(GATE)).toMatchObject({ status: 1, copies: [], changes: [{ change: "gained" }] });
  });

  test("holds a new version to its own standard", async () => {
    const text = policy(PASS, allow("iam:CreateUser"));
    const config = {
      houseRules: [{ ...NO_USERS, files: ["sts/2"] }],
      rules: { "passrole-service": "warning" },
      overrides: [{ files: ["sts/2"], rules: { "passrole-service": "error" } }],
    };
    const { findings } = await change({ "sts/1/p.json": text }, { "sts/2/p.json": text }, config).json(GATE);
    expect(findings.map(({ rule }) => rule)).toEqual(["passrole-service", "house/no-users"]);
  });
});
