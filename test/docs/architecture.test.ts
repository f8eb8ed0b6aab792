import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { POLICY_RULES, RULES } from "../../rules/index.js";
import { allow, findingsIn } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";

const page = readFileSync("docs/architecture.md", "utf8");

test("every file and folder that the page names exists", () => {
  const named = [...page.matchAll(/`((?:src|rules|test|schemas)\/[\w./-]+)`/g)].map(([, name]) => name);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !name.includes("ID") && !existsSync(name))).toEqual([]);
});

test("the page's rule reports a function that cannot publish, and no other", async () => {
  const [source] = /^import \{ can \}.*?^\};$/ms.exec(page);
  const inRules = source.replace(/from "(\.[^"]+)\.js"/g, (_, name) => `from "${path.resolve("dist/rules", name)}.js"`);
  const { deadLetterTopic } = await import(`${project({ "rule.ts": inRules }).cwd}/rule.ts`);
  for (const list of [POLICY_RULES, RULES]) list.push(deadLetterTopic);
  onTestFinished(() => [POLICY_RULES, RULES].forEach((list) => list.pop()));
  const findingsWith = (Ref) => {
    const Properties = { Role: { "Fn::GetAtt": ["App", "Arn"] }, DeadLetterConfig: { TargetArn: { Ref: "Dead" } } };
    const resources = {
      Dead: { Type: "AWS::SNS::Topic" },
      News: { Type: "AWS::SNS::Topic" },
      App: role("lambda", [allow("sns:Publish", { Ref })]),
      Work: { Type: "AWS::Lambda::Function", Properties },
    };
    return findingsIn(template(resources), "template.json", { rules: [deadLetterTopic.id] });
  };
  expect(findingsWith("News").map(({ message }) => message)).toEqual(["`App` cannot publish to `Dead`."]);
  expect(findingsWith("Dead")).toEqual([]);
});
