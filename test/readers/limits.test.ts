import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lintText } from "../../src/index.js";
import { mapTree, toPlain, valueAt } from "../../src/policy/tree.js";
import { Budget, LIMITS } from "../../src/readers/budget.js";
import { outlineOf } from "../../src/readers/syntax/json-outline.js";
import { isPolicyFree, parseJson } from "../../src/readers/syntax/json.js";

const STATEMENT = { Effect: "Allow", Action: "iam:PassRole", Resource: "*" };
const POLICY = JSON.stringify({ Version: "2012-10-17", Statement: [STATEMENT] });
const LONG = "x".repeat(200);
const PADDING = " ".repeat(1_000_000);

const lint = (path, text) => lintText(text, { path, config: false });
const refusalOf = (path, text) => lint(path, text).files.find(({ status }) => status === "failed")?.reason;
const rulesIn = (path, text) => lint(path, text).findings.map(({ rule }) => rule);

describe("a large JSON file", () => {
  const treeOf = (text) => parseJson({ path: "a.json", text });
  const copyOf = (text) => mapTree(treeOf(text), (node) => ({ ...node, span: [node.span.start, node.span.end] }));

  test("has the tree of a small one", () => {
    const awkward = fc.constantFrom("\\", '\\"', "]", "},", LONG);
    const value = fc.array(fc.oneof(fc.jsonValue(), awkward, fc.dictionary(awkward, fc.array(awkward))));
    fc.assert(
      fc.property(value, (items) => {
        const text = JSON.stringify(items);
        expect(copyOf(text + PADDING)).toEqual(copyOf(text));
      }),
    );
  });

  test("keeps a part without a policy out of searches, and still gives it when asked", () => {
    const root = treeOf(`{"rows": ["${LONG}"], "policy": [${POLICY}, "${LONG}"], "more": ["${LONG}"]}${PADDING}`);
    expect(["rows", "policy", "more"].map((key) => isPolicyFree(valueAt(root, key)))).toEqual([true, false, true]);
    expect(toPlain({ ...valueAt(root, "more") })).toEqual([LONG]);
  });

  const resource = (type, values) => ({ address: `${type}.a`, type, values: { ...values, note: LONG } });
  test.each([
    ["an object", `{"a": {"note": "${LONG}", "policy": ${POLICY}}}`],
    ["a string", JSON.stringify({ a: { note: LONG, policy: POLICY } })],
    [
      "escapes",
      `{"a": {"note": "${LONG}", "policy": {"St\\u0061tement": {"Effect": "Allow", "\\u0041ction": "iam:PassRole", "Resource": "*"}}}}`,
    ],
    ["lower-case keys", JSON.stringify({ a: [{ sid: LONG, actions: ["iam:PassRole"], resources: ["*"] }] })],
    [
      "a plan",
      JSON.stringify({ planned_values: { root_module: { resources: [resource("aws_x", { policy: POLICY })] } } }),
    ],
    ["text that is cut off", `{"note": "${LONG}", "policy": ${POLICY}`],
  ])("has the findings of a small one, for a policy in %s", (_, text) => {
    const { findings } = lint("a.json", text);
    expect(findings).not.toEqual([]);
    expect(lint("a.json", text + PADDING).findings).toEqual(findings);
  });

  test("may have as many values as the limit, and no more", () => {
    const list = (count) => `[{ }, ",", ${"0,".repeat(count - 4)}0]`;
    expect(outlineOf(list(LIMITS.jsonValues)).size).toBe(1);
    expect(() => outlineOf(list(LIMITS.jsonValues + 1))).toThrow("has more than 5,000,000 JSON values");
  });

  test("is refused for its depth in a part that nothing opens", () => {
    const nested = (depth) => `{"policy": ${POLICY}, "a": ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}${PADDING}`;
    expect(refusalOf("a.json", nested(200))).toBeUndefined();
    expect(refusalOf("a.json", nested(201))).toBe("nested deeper than 200 levels");
  });
});

const template = (resources) => JSON.stringify({ Resources: resources });
const MANAGED = { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: JSON.parse(POLICY) } };
const inTerraform = (resource, name = "a") =>
  `resource "aws_iam_policy" "${name}" {\n  policy = jsonencode(${POLICY.replace('"*"', () => resource)})\n}\n`;

test.each([
  ["policy.json", POLICY, LIMITS.documentLength, "2,000,000 characters in one document"],
  ["policy.json.tftpl", POLICY, LIMITS.documentLength, "2,000,000 characters in one document"],
  ["template.json", template({ MANAGED }), LIMITS.templateLength, "8,000,000 characters"],
  ["main.tf", inTerraform('"*"'), LIMITS.templateLength, "8,000,000 characters"],
])("%s is read up to its greatest length", (path, text, limit, most) => {
  const padded = (length) => text.replace("{", "{".padEnd(length - text.length + 1));
  expect(rulesIn(path, padded(limit))).toContain("passrole-service");
  expect(refusalOf(path, padded(limit + 1))).toBe(`has more than ${most}`);
});

test("YAML is refused for its tokens, and not for its length", () => {
  expect(rulesIn("a.yaml", `# ${"x".repeat(LIMITS.yamlTokens)}\n${POLICY}`)).toContain("passrole-service");
  expect(refusalOf("a.yaml", POLICY + "\n".repeat(LIMITS.yamlTokens))).toBe("has more than 2,000,000 YAML tokens");
});

test("HCL is refused for its values", () => {
  const text = `${inTerraform('"*"')}locals {\n  a = [${"1,".repeat(LIMITS.hclValues)}]\n}\n`;
  expect(refusalOf("main.tf", text)).toBe("has more than 1,000,000 HCL values");
});

test("one Fn::ForEach makes up to 1,000 members, counting those of the loops inside", () => {
  const loop = (name, length, body) => ({
    [`Fn::ForEach::${name}`]: [name, Array.from({ length }, (_, index) => `${name}${index}`), body],
  });
  const queues = (length) => loop("A", length, loop("B", 10, { "Q${A}${B}": { Type: "AWS::SQS::Queue" } }));
  expect(rulesIn("a.json", template({ MANAGED, ...queues(100) }))).toContain("passrole-service");
  expect(refusalOf("a.json", template({ MANAGED, ...queues(101) }))).toMatch("more to work out than the limits allow");
});

describe("a loop's pace", () => {
  /** How many turns of these costs are run in full. */
  function turnsRun(costs) {
    const budget = new Budget(1_000_000);
    return costs.filter(budget.paced(costs.length, (cost) => budget.spend(cost))).length;
  }

  test("ends a loop that cannot finish", () => expect(turnsRun(Array(1000).fill(5000))).toBe(10));
  test("spares a loop that just fits", () => expect(turnsRun(Array(1000).fill(999))).toBe(1000));
  test("spares a loop whose first turns are the dearest", () =>
    expect(turnsRun([300_000, 300_000, ...Array(998).fill(10)])).toBe(1000));

  test.each([
    "flatten([for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c if c < 0]]])",
    '"%{for a in range(1000)}%{for b in range(1000)}%{for c in range(1000)}x%{endfor}%{endfor}%{endfor}"',
  ])("leaves %s unread", (loops) => {
    const [file] = lint("main.tf", inTerraform(loops)).files;
    expect(JSON.stringify(file.notRead)).toMatch("more to work out than the limits allow");
  });
});
