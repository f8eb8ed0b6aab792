import { expect, test } from "vitest";
import { allow, policy } from "../helpers/policies.js";
import { project, repository } from "../helpers/project.js";
import { BOOL, THREE } from "./house.js";

const grant = (Condition) => allow("kms:CreateGrant", "*", Condition);
const MFA = { Bool: { "aws:MultiFactorAuthPresent": "true" } };
const trust = (Principal, Condition) => policy({ Effect: "Allow", Action: "sts:AssumeRole", Principal, Condition });
const family = (...texts) => ({
  "policy-lint.json": { families: ["v/*"] },
  ...Object.fromEntries(texts.map((text, index) => [`v/${index + 9}/a.json`, text])),
});
const OPEN = { "new.json": policy(grant()) };

async function citedBy(old, now) {
  const repo = repository(old);
  repo.commit(now);
  const { findings, departures } = await repo.json("review --base main");
  return [...findings, ...departures].flatMap(({ precedent }) => precedent?.file ?? []);
}

test("cites the newest copy of a family", async () => {
  expect(await citedBy(family(policy(grant()), policy(grant()), policy(grant(BOOL))), OPEN)).toEqual(["v/11/a.json"]);
});

test.each([
  ["a trust policy", { "a.json": trust({ AWS: "111122223333" }, BOOL) }, { "b.json": trust({ AWS: "111122223333" }) }],
  ["a request for MFA", { "a.json": policy(grant(MFA)) }, OPEN],
  ["a policy that also has a looser statement", { "a.json": policy(grant(BOOL), allow("kms:*")) }, OPEN],
  ["a copy whose successor is looser", family(policy(grant(BOOL)), policy(grant())), OPEN],
  ["a copy whose successor lacks the action", family(policy(grant(BOOL)), policy(allow("sns:Publish"))), OPEN],
  [
    "an older copy of the edited policy",
    family(policy(grant(THREE)), policy(grant(THREE))),
    { "v/10/a.json": policy(grant()) },
  ],
])("does not cite %s", async (_, old, now) => {
  expect(await citedBy(old, now)).toEqual([]);
});

test("explain --in lists neither a retired copy nor a limit that its own policy voids", async () => {
  const { json } = project({
    ...family(policy(grant(BOOL)), policy(allow("sns:Publish"))),
    "b.json": policy(grant(THREE), grant()),
  });
  expect((await json("explain kms:CreateGrant --in .")).precedents).toMatchObject([{ file: "b.json", conditions: {} }]);
});
