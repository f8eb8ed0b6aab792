import { readFileSync } from "node:fs";
import js from "@eslint/js";
import json from "@eslint/json";
import { ESLint } from "eslint";
import { builtinRules } from "eslint/use-at-your-own-risk";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import plugin from "../../src/eslint/plugin.js";
import { lint } from "../../src/index.js";
import { allow, equals, policy, ROLE, serious } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const { recommended } = plugin.configs;
const run = async (cwd, overrideConfig, options = {}) =>
  new ESLint({ cwd, overrideConfigFile: true, overrideConfig, ...options }).lintFiles(["**/*.{json,yaml,tf}"]);
const places = (items) =>
  items.map(({ ruleId, rule = ruleId.replace("policy-lint/", ""), line, column, endLine, endColumn }) => [
    rule,
    line,
    column,
    endLine,
    endColumn,
  ]);

test("reports what the command line does, at the same places", async () => {
  const names = ["backup-role.yaml", "node-autoscaler.json", "volume-driver/main.tf"];
  const { cwd } = project(Object.fromEntries(names.map((name) => [name, readFileSync(`policies/${name}`, "utf8")])));
  const expected = places(serious(lint([], { cwd }).findings));
  expect(expected.length).toBeGreaterThan(6);
  expect(places((await run(cwd, [recommended])).flatMap(({ messages }) => messages))).toEqual(expected);
});

test.each([
  ["js.configs.recommended", [js.configs.recommended]],
  ["typescript-eslint's", tseslint.configs.strict],
  ["every core rule", [{ rules: Object.fromEntries([...builtinRules.keys()].map((id) => [id, "error"])) }]],
])("runs beside %s, before it or after", async (_, others) => {
  const { cwd } = project({ "a.json": policy(allow("iam:PassRole")), "b.yaml": "a:\u00a0b  \n\n\n", "c.tf": "" });
  for (const configs of [
    [...others, recommended],
    [recommended, ...others],
  ])
    expect(places((await run(cwd, configs)).flatMap(({ messages }) => messages))).toEqual([
      ["passrole-service", 6, 17, 6, 31],
    ]);
});

test("runs beside @eslint/json", async () => {
  const { cwd } = project({ "a.json": policy(allow("iam:PassRole")) });
  const config = {
    files: ["**/*.json"],
    language: "json/json",
    plugins: { json, "policy-lint": plugin },
    rules: recommended.rules,
  };
  expect(places((await run(cwd, [config]))[0].messages)).toEqual([["passrole-service", 6, 17, 6, 31]]);
});

test("suggests an inferred edit, and says what it rests on", async () => {
  const create = allow("lambda:CreateFunction", "arn:aws:lambda:*:111122223333:function:app");
  const text = policy(allow("iam:PassRole", ROLE), create);
  const [{ messages }] = await run(project({ "a.json": text }).cwd, [recommended]);
  const [{ desc, fix }] = messages[0].suggestions;
  expect(desc).toMatch(/fix --infer.*lambda:CreateFunction/);
  expect(text.slice(0, fix.range[0]) + fix.text + text.slice(fix.range[1])).toBe(
    policy(allow("iam:PassRole", ROLE, equals("iam:PassedToService", "lambda.amazonaws.com")), create),
  );
});

test("honours the configuration, and offers an edit as a suggestion only", async () => {
  const text = policy(allow("iam:PassRole", ROLE), allow("s3:GetObjekt"));
  const { cwd } = project({
    "a/a.json": text,
    "a/policy-lint.json": { rules: { "unknown-action": "off" }, fix: { passedToService: ["ec2.amazonaws.com"] } },
  });
  const [{ messages, output }] = await run(cwd, [recommended], { fix: true });
  expect([messages.length, messages[0].severity, output]).toEqual([1, 2, undefined]);
  const { range, text: inserted } = messages[0].suggestions[0].fix;
  expect(text.slice(0, range[0]) + inserted + text.slice(range[1])).toBe(
    policy(allow("iam:PassRole", ROLE, equals("iam:PassedToService", "ec2.amazonaws.com")), allow("s3:GetObjekt")),
  );
});

test("reports a failed expectation", async () => {
  const expectation = { id: "no-reads", cannot: ["s3:GetObject"], reason: "Private." };
  const { cwd } = project({ "policy-lint.json": { expect: [expectation] }, "a.json": policy(allow("s3:GetObject")) });
  const messages = (await run(cwd, [recommended])).flatMap((result) => result.messages);
  expect(messages.filter(({ ruleId }) => ruleId === "policy-lint/expect")).toMatchObject([
    { severity: 2, message: expect.stringMatching(/^expect\/no-reads: `a.json` can call/) },
  ]);
});
