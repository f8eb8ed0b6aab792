import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listRules } from "../../src/index.js";
import { policy, serious } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const blockIn = (text) => /```(json|yaml)\n(.*?)```/s.exec(text);

describe.each(listRules())("$id", ({ id }) => {
  const page = readFileSync(`docs/rules/${id}.md`, "utf8");
  const [introduction, wrong, right, suppress] = page.split(/^## .*$/m);

  async function lintExample(section) {
    const [, language, text] = blockIn(section);
    const document = text.includes("Statement") ? text : policy(...[JSON.parse(text)].flat());
    const files = { [`example.${language}`]: document, "policy-lint.json": blockIn(introduction)?.[2] ?? "{}" };
    return (await project(files).json("")).findings;
  }

  test("has a whole page, a test and a row in the README", () => {
    expect(introduction).toMatch(new RegExp(`^# ${id}\n`));
    expect(suppress.trim()).not.toBe("");
    expect(existsSync(`test/rules/${id}.test.ts`)).toBe(true);
    expect(readFileSync("README.md", "utf8")).toContain(`(docs/rules/${id}.md)`);
  });

  test("reports the page's wrong example, with a citation", async () => {
    const finding = (await lintExample(wrong)).find(({ rule }) => rule === id);
    expect(finding.citations[0].url).toMatch(/^https:\/\/docs\.aws\.amazon\.com\//);
  });

  test("passes the page's right example, as every other rule does", async () => {
    const findings = await lintExample(right);
    expect([...serious(findings), ...findings.filter(({ rule }) => rule === id)]).toEqual([]);
  });
});
