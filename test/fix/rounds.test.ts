import fs from "node:fs";
import { execFile } from "node:child_process";
import { expect, test, vi } from "vitest";
import { draftOf } from "../../src/fix/verify/draft.js";
import { fix } from "../helpers/fix.js";
import { allow, policy, ROLE } from "../helpers/policies.js";
import { CLI, project } from "../helpers/project.js";

vi.mock("../../src/fix/verify/draft.js", { spy: true });

const managed = (statements, more = {}) => ({
  Type: "AWS::IAM::ManagedPolicy",
  Properties: { PolicyDocument: JSON.parse(policy(...statements)), ...more },
});
const template = (policies) =>
  JSON.stringify({ Resources: Object.fromEntries(policies.map((each, index) => [`P${index}`, each])) }, null, 2);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const pass = (index) => allow(["iam:ListRoleTags", "iam:PassRole"], `${ROLE}${index}`);

const KINDS = [
  [pass(0), allow(["ec2:CreateVolume", "ec2:CreateTags"])],
  [allow(["ec2:CreateKeyPair", "ec2:DeleteVolume"]), pass(1)],
  [allow("iam:PassRole", ROLE + "a".repeat(5990))],
  [allow("iam:GetRoel", ROLE)],
];

test("each policy of a template comes out as it would alone, whichever of the others fail", () => {
  const together = fix(template(KINDS.map((each) => managed(each))), "t.json");
  const alone = KINDS.map((each) => fix(policy(...each)));
  expect(Object.values(JSON.parse(together.text).Resources).map(({ Properties }) => Properties.PolicyDocument)).toEqual(
    alone.map(({ text }) => JSON.parse(text)),
  );
  expect(together.reasons.toSorted()).toEqual(alone.flatMap(({ reasons }) => reasons).toSorted());
  expect(together.reasons).toHaveLength(2);
});

test.each([
  ["policies", (count) => times(count, (index) => managed(KINDS[index % KINDS.length]))],
  ["policies of one role", (count) => times(count, (index) => managed([pass(index)], { Roles: ["builder"] }))],
  ["statements", (count) => [managed(times(count, pass))]],
])("more %s take no more readings", (_, policies) => {
  const [few, many] = [4, 16].map((count) => {
    vi.mocked(draftOf).mockClear();
    expect(fix(template(policies(count)), "t.json").result.repaired.length).toBeGreaterThanOrEqual(count);
    return vi.mocked(draftOf).mock.calls.length;
  });
  expect([few > 1, many]).toEqual([true, few]);
});

test("where only some repairs fit under the size limit, the first ones are made", () => {
  const list = [allow("iam:ListRoleTags", ROLE + "a".repeat(5480)), ...times(3, pass)];
  const { text, reasons } = fix(policy(...list));
  const guarded = JSON.parse(text).Statement.filter(({ Condition }) => Condition);
  expect([guarded.map(({ Sid, Resource }) => [Sid, Resource]), reasons]).toEqual([
    [["PassRole", `${ROLE}0`]],
    times(2, () => expect.stringContaining("over its size limit. Split it")),
  ]);
});

test.each(["SIGTERM", "SIGINT"])(
  "%s in the middle of a write stops the run once that file is whole",
  async (signal) => {
    const text = policy(pass(0));
    const { cwd, read } = project({
      ...Object.fromEntries(times(3, (index) => [`in/${index}.json`, text])),
      "interrupt.cjs": `require("fs").fsyncSync = () => process.kill(process.pid, "${signal}");`,
    });
    const args = ["--require", "./interrupt.cjs", CLI, "fix", "--write", "--passed-to-service", "ec2.amazonaws.com"];
    const error = await new Promise((resolve) => execFile(process.execPath, args, { cwd }, resolve));
    expect(error).toMatchObject({ signal });
    expect(fs.readdirSync(`${cwd}/in`).map((name) => read(`in/${name}`))).toEqual([fix(text).text, text, text]);
  },
);
