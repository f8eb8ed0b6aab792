import { expect, test } from "vitest";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";

const broad = (index) => policy(allow("ec2:DeleteVolume", `arn:aws:ec2:*:${111122223300 + index}:volume/*`));
const MANY = {
  ...Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`a${index}.json`, broad(index)])),
  "y.json": policy(allow("s3:GetObjet", "arn:aws:s3:::b/*")),
  "z.json": policy(allow("iam:PassRole", ROLE)),
};
const titlesIn = (text) => text.match(/^(error|warning)\[[\w-]+\]/gm);

test("a long report has the worst first, some of every rule, and a count of the rest", async () => {
  const { stdout } = await project(MANY).run("");
  const titles = titlesIn(stdout);
  expect([...new Set(titles)]).toEqual([
    "error[passrole-service]",
    "warning[unknown-action]",
    "warning[tag-conditionable]",
  ]);
  expect(stdout).toContain(`... and ${62 - titles.length} more warning[tag-conditionable].`);
  expect(stdout.split("\n").length).toBeLessThan(200);
  expect(stdout).toMatch(
    /tag-conditionable +60 in 60 files\nNext: .*--verbose.*\n.*policy-lint fix.*\n.*policy-lint baseline.*\n$/,
  );
});

test("--verbose and the other formats list everything", async () => {
  const { run, json } = project(MANY);
  expect(titlesIn((await run("--verbose")).stdout)).toHaveLength(62);
  expect((await run("--format markdown")).stdout.match(/^#### /gm)).toHaveLength(62);
  expect((await json("")).findings).toHaveLength(62);
});

test("a short report is whole, and a clean one has no next step", async () => {
  expect((await project({ "a.json": broad(1), "b.json": broad(2) }).run("")).stdout).not.toMatch(/more warning|--rule/);
  expect((await project({ "a.json": policy(allow("ec2:DescribeVpcs")) }).run("")).stdout).not.toContain("Next:");
});

test("copies in many places are counted", async () => {
  const { run } = project(Object.fromEntries(Array.from({ length: 9 }, (_, index) => [`a${index}.json`, broad(0)])));
  expect((await run("")).stdout.match(/also in: .*/g)).toEqual([
    "also in: a1.json:6",
    "also in: a2.json:6",
    "also in: 6 more files",
  ]);
  expect((await run("--verbose")).stdout.match(/also in: /g)).toHaveLength(8);
});

test("a new finding is not sent to the baseline", async () => {
  const repo = repository({ "a.json": broad(1) });
  repo.commit({ "b.json": broad(2) });
  expect((await repo.run("review --base main")).stdout).not.toContain("policy-lint baseline");
  await repo.run("baseline");
  repo.write({ "c.json": broad(3) });
  const { status, stdout } = await repo.run("");
  expect([status, stdout.includes("policy-lint baseline")]).toEqual([1, false]);
});
