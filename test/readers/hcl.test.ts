import { expect, test } from "vitest";
import { parseHcl } from "../../src/readers/syntax/hcl/parser.js";

test.each([
  "-1.5e3 * (2 + !x) % 3 >= 4 && a || b != c",
  "a ? b ? c : d : e",
  "a.b[0].*.c.0[*].d",
  "provider::aws::arn_parse(a, b...)",
  "f(\n1,\n2,\n)",
  "[for k, v in m : v if v != null]",
  "{\n for k, v in m :\n k => v... if v\n}",
  '{ a = 1, "b" : 2\n (c) = 3, for = 4 }',
  '"a ${ "b ${c}" } $${d} %%{e} \\u00e9 \\" $ %"',
  '"%{~ for a in b ~}${a}%{ if a }x%{ else }y%{ endif }%{ endfor }"',
  "<<EOT\nEOT is not the end\n${a}\nEOT",
  "<<-EOT\r\n  a\r\n  EOT",
  "/* a */ [ # b\n 1, // c\n]",
  "données-1",
])("parses %j, with its exact span", (expression) => {
  const text = `block "a" b { x = 1 }\nvalue = ${expression} # end\n`.replace(/EOT # end/, "EOT");
  const { attributes, blocks } = parseHcl({ path: "a.tf", text });
  expect(text.slice(attributes[0].span.start, attributes[0].span.end)).toBe(`value = ${expression}`);
  expect(blocks).toMatchObject([{ type: "block", labels: ["a", "b"], span: { start: 0, end: 21 } }]);
});

test.each([
  ['a = "open', "never closed", 9],
  ["a = <<EOT\ntext\n", "never closed", 6],
  ["a = 1 b = 2", "a new line", 6],
  ["a {\n", "`}`", 4],
  ['a = "\\q"', "not an escape", 5],
  ['a = "%{ if b }"', "endif", 14],
  ["/* open", "never closed", 0],
])("places the fault in %j", (text, message, start) => {
  expect(() => parseHcl({ path: "a.tf", text })).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), span: expect.objectContaining({ start }) }),
  );
});
