import { expect, test } from "vitest";
import { wordingOf } from "../../src/lint/findings.js";
import { lintFiles } from "../../src/lint/run.js";
import { resolveSettings } from "../../src/lint/settings.js";
import { discover } from "../../src/workspace/discover.js";
import { allow, ec2, policy, ROLE } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const DELETE = allow(["ec2:DeleteVolume", "ec2:DeleteTags"], ec2("volume"));

test("a finding is plain data, and says the same after a trip through JSON", async () => {
  const cwd = process.cwd();
  const settings = resolveSettings({ cwd, config: false });
  const { findings } = (await lintFiles(discover(["policies"], settings), { settings })).outcome;
  expect(new Set(findings.map(({ rule }) => rule)).size).toBeGreaterThan(5);
  for (const finding of findings) {
    const text = JSON.stringify(structuredClone(finding));
    expect(text).not.toContain("2012-10-17");
    expect(JSON.parse(text)).toEqual(finding);
    expect(wordingOf(JSON.parse(text))).toEqual(wordingOf(finding));
  }
});

test("a copy of a file gets the findings that it gets alone", async () => {
  const text = policy(allow("iam:PassRole", ROLE), DELETE);
  const { json } = project({
    "policy-lint.json": {
      kinds: { "c/*": "scp" },
      suppress: [{ rule: "tag-conditionable", files: ["b/*"], actions: ["ec2:DeleteVolume"], reason: "Reviewed" }],
    },
    ...Object.fromEntries(["a", "b", "c", "d"].map((folder) => [`${folder}/p.json`, text])),
    "e/p.json": policy(DELETE),
  });
  const alone = await Promise.all(["a", "b", "c", "d", "e"].map(async (folder) => (await json(folder)).findings));
  expect(alone.map((findings) => findings.length)).toEqual([2, 2, 0, 2, 1]);
  expect((await json("")).findings).toEqual(alone.flat());
});

test("what a copy says of its comments, unknown values and faults is placed in the copy", async () => {
  const files = {
    "comment.yaml":
      "# policy-lint-ignore passrole-service: Gone\nStatement: { Effect: Deny, Action: '*', Resource: '*' }",
    "unknown.json": policy(allow("s3:GetObject", "%{bucket}")),
    "broken.json": '{ "Statement": [',
    "ignored.json": policy(DELETE),
  };
  const inFolder = (folder) => Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]);
  const { run } = project({
    ...Object.fromEntries(["a", "b"].flatMap(inFolder)),
    "policy-lint.json": { ignore: ["a/ignored.json"] },
  });
  const places = async (paths) => (await run(`${paths} --verbose`)).stdout.match(/b\/[\w.]+:\d+/g).sort();
  const alone = await places("b");
  expect(new Set(alone.map((place) => place.split(":")[0])).size).toBe(4);
  expect(await places("a b")).toEqual(alone);
});

test("standard input is quoted, although it can be read only once", async () => {
  const { stdout } = await project().run("-", { input: policy(allow("iam:PassRole", ROLE)) });
  expect(stdout).toMatch(/\d \| +"Action": "iam:PassRole"/);
});
