import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { recordBaseline } from "../../src/lint/baseline/record.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { allow, deny, ec2, findingsIn, policy, ROLE } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const PASS = allow("iam:PassRole", ROLE);
const DELETE = allow(["ec2:DeleteVolume", "ec2:DeleteTags"], ec2("volume"));

async function afterChanging(...statements) {
  const { run, json, write } = project({ "a.json": policy(PASS, DELETE) });
  await run("baseline");
  write({ "a.json": JSON.stringify(JSON.parse(policy(...statements))) });
  return (await json("a.json")).findings.map(({ rule, actions }) => `${rule} ${actions}`.trim());
}

test.each([
  ["reformatting and reordering", [DELETE, PASS], []],
  ["splitting a statement", [PASS, ...DELETE.Action.map((action) => allow(action, DELETE.Resource))], []],
  [
    "an added action",
    [PASS, { ...DELETE, Action: [...DELETE.Action, "ec2:ModifyVolume"] }],
    ["tag-conditionable ec2:ModifyVolume"],
  ],
  ["an added type", [PASS, { ...DELETE, Resource: ec2("volume", "instance") }], ["tag-conditionable ec2:DeleteTags"]],
  ["a wider resource", [allow("iam:PassRole"), DELETE], ["passrole-service iam:PassRole", "unused-suppression"]],
  ["a second statement like the first", [PASS, PASS, DELETE], ["passrole-service iam:PassRole"]],
  ["a repair", [DELETE], ["unused-suppression"]],
])("%s", async (_, statements, expected) => expect(await afterChanging(...statements)).toEqual(expected));

const role = (name) => `arn:aws:iam::111122223333:role/${name}`;
const passAllBut = (...names) => [{ Effect: "Allow", Action: "iam:PassRole", NotResource: names.map(role) }];
const passUnlessDenied = (...names) => [allow("iam:PassRole"), deny("iam:PassRole", names.map(role))];

test.each([passAllBut, passUnlessDenied])("%o excuses no grant that leaves out less", async (statementsFor) => {
  const { run, json, write } = project({ "a.json": policy(...statementsFor("admin", "ops-*")) });
  await run("baseline");
  const rulesWithout = async (...names) => {
    write({ "a.json": policy(...statementsFor(...names)) });
    return (await json("a.json --rule passrole-service")).findings.map(({ rule }) => rule);
  };
  expect(await rulesWithout("admin*", "ops-*", "audit")).toEqual([]);
  expect(await rulesWithout("admin", "ops-a")).toEqual(["passrole-service"]);
});

test("is sorted and versioned, works from any folder, and keeps what a partial run did not look at", async () => {
  const { run, read } = project({ "policy-lint.json": {}, "b/b.json": policy(PASS), "a.json": policy(PASS) });
  await run("baseline");
  const whole = read("policy-lint.baseline.json");
  expect(JSON.parse(whole)).toMatchObject({ version: 3, findings: [{ file: "a.json" }, { file: "b/b.json" }] });
  await run("baseline", { from: "b" });
  expect(read("policy-lint.baseline.json")).toBe(whole);
  expect((await run("", { from: "b" })).status).toBe(0);
  expect((await run("--no-config")).status).toBe(1);
});

test("has version 1, which every release reads, when no entry holds a grant", async () => {
  const { run, read } = project({ "a.json": policy(allow("s3:GetObjekt", "arn:aws:s3:::data/*")) });
  await run("baseline");
  expect(JSON.parse(read("policy-lint.baseline.json"))).toMatchObject({
    version: 1,
    findings: [{ rule: "unknown-action" }],
  });
});

test("a baseline that cannot be read is an error, and is not overwritten", async () => {
  const future = '{ "version": 4, "findings": [] }';
  const { run, read } = project({ "a.json": policy(PASS), "policy-lint.baseline.json": future });
  for (const args of ["", "baseline", "--baseline missing.json"]) expect((await run(args)).status).toBe(2);
  expect(read("policy-lint.baseline.json")).toBe(future);
});

test("fingerprints survive reformatting and reordering, and are unique", () => {
  const fingerprints = (text) =>
    findingsIn(text)
      .map(({ fingerprint }) => fingerprint)
      .sort();
  const original = fingerprints(policy(PASS, PASS, DELETE));
  expect(new Set(original).size).toBe(3);
  expect(
    fingerprints(policy({ ...DELETE, Action: DELETE.Action.toReversed() }, PASS, PASS).replace(/\s/g, "")),
  ).toEqual(original);
});

const BASELINE = "policy-lint.baseline.json";
const filesIn = (text) => JSON.parse(text).findings.map(({ file }) => file);

test("runs side by side lose no entry, and leave no lock", async () => {
  const names = ["a", "b", "c", "d", "e", "f"].map((name) => `${name}.json`);
  const { cwd, spawn, read } = project(Object.fromEntries(names.map((name) => [name, policy(PASS)])));
  await Promise.all(names.map((name) => spawn(`baseline ${name}`)));
  expect([filesIn(read(BASELINE)), existsSync(`${cwd}/${BASELINE}.lock`)]).toEqual([names, false]);
});

test("a run waits for the lock, and keeps what its holder wrote", async () => {
  const { cwd, read, write, remove } = project({ "a.json": policy(PASS), "b.json": policy(PASS) });
  mkdirSync(`${cwd}/${BASELINE}.lock`);
  const waiting = recordBaseline(["a.json"], { settings: resolveSettings({ cwd }, true) });
  await new Promise(setImmediate);
  expect(existsSync(`${cwd}/${BASELINE}`)).toBe(false);
  write({ [BASELINE]: { version: 1, findings: [{ file: "b.json", rule: "passrole-service", severity: "error" }] } });
  remove(`${BASELINE}.lock`);
  await waiting;
  expect(filesIn(read(BASELINE))).toEqual(["a.json", "b.json"]);
});

test("the lock of a run that crashed is taken over", async () => {
  const { cwd, run, read } = project({ "a.json": policy(PASS) });
  mkdirSync(`${cwd}/${BASELINE}.lock`);
  utimesSync(`${cwd}/${BASELINE}.lock`, 0, 0);
  expect([(await run("baseline")).status, filesIn(read(BASELINE))]).toEqual([0, ["a.json"]]);
});

test("a file that does not parse is named and not recorded, and keeps its entries", async () => {
  const { run, read, write, json } = project({ "a.json": policy(PASS) });
  await run("baseline");
  const before = read(BASELINE);
  write({ "a.json": `${policy(PASS)},` });
  expect(await run("baseline")).toMatchObject({ status: 0, stderr: expect.stringContaining("a.json does not parse") });
  expect(read(BASELINE)).toBe(before);
  expect(await json("")).toMatchObject({ status: 1, baselined: 0 });
});

test("an older entry for a syntax fault hides nothing, and goes at the next recording", async () => {
  const subject = "Invalid JSON: there is more text after the end of the document.";
  const { run, read, json } = project({
    "a.json": `${policy(PASS)} {}`,
    [BASELINE]: { version: 1, findings: [{ file: "a.json", rule: "policy-grammar", severity: "error", subject }] },
  });
  expect(await json("")).toMatchObject({ status: 1, baselined: 0, findings: [{ rule: "policy-grammar" }] });
  await run("baseline");
  expect(filesIn(read(BASELINE))).toEqual([]);
});

test("the part of a broken file that parses is recorded once", async () => {
  const resource = (PolicyDocument) => ({ Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument } });
  const { run, read } = project({
    "t.json": { Resources: { Good: resource(policy(PASS)), Bad: resource(`${policy(PASS)},`) } },
  });
  await run("baseline");
  await run("baseline");
  expect(JSON.parse(read(BASELINE)).findings).toMatchObject([{ policy: "Good", rule: "passrole-service" }]);
});
