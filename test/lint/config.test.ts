import { expect, test } from "vitest";
import { InputError, lint } from "../../src/index.js";
import { allow, findingsIn, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";

const WIDE = policy({ Sid: "Wide", ...allow(["iam:PassRole", "ec2:DeleteVolume", "ec2:TerminateInstances"]) });

function lintWith(config, files = { "a/p.json": WIDE }) {
  const { cwd } = project({ ...files, "policy-lint.json": config });
  return lint([], { cwd: `${cwd}/a` });
}

const summarise = ({ findings }) =>
  findings.map(({ rule, severity, actions }) => `${severity} ${rule} ${actions}`.trim());
const suppress = (narrowing) => ({
  rules: { "passrole-service": "off" },
  suppress: [{ rule: "tag-conditionable", reason: "Intended.", ...narrowing }],
});

test.each([
  [{ rules: { "passrole-service": "info", "tag-conditionable": ["off"] } }, ["info passrole-service iam:PassRole"]],
  [{ ignore: ["a"] }, []],
  [{ kinds: { "a/*.json": "scp" } }, []],
  [suppress({ files: ["a/**"], sid: "Wide" }), []],
  [suppress({ actions: ["EC2:Delete*"] }), ["warning tag-conditionable ec2:TerminateInstances"]],
  [suppress({ resourceTypes: ["instance"] }), ["warning tag-conditionable ec2:DeleteVolume"]],
  [suppress({ files: ["p.json"] }), ["warning tag-conditionable ec2:DeleteVolume,ec2:TerminateInstances"]],
])("%j", (config, expected) => expect(summarise(lintWith(config))).toEqual(expected));

test.each([
  [{ rule: {} }, "policy-lint.json:2:3: `rule` is not a setting. Did you mean `rules`?"],
  [{ rules: { "passrole-servise": "off" } }, "Did you mean `passrole-service`?"],
  [{ rules: { "policy-size": "eror" } }, "Did you mean `error`?"],
  [{ rules: { "policy-size": ["error", { limt: 1 }] } }, "Did you mean `limit`?"],
  [{ suppress: [{ rule: "policy-size" }] }, "`reason` is missing"],
  [{ ignore: "a" }, "must be a list of strings"],
  ['{ "ignore": [], "ignore": [] }', "more than once"],
  ["{ rules }", "policy-lint.json:1:3: Invalid JSON"],
])("refuses %j", (config, message) => {
  expect(() => lintWith(config)).toThrow(InputError);
  expect(() => lintWith(config)).toThrow(message);
});

const YAML = `Version: "2012-10-17"
Statement:
  <statement>
  - Effect: Allow
    Action:
      - ec2:DeleteVolume <action>
      - ec2:TerminateInstances
    Resource: "*" <resource>
  - Effect: Allow
    Action: ec2:DeleteSnapshot
    Resource: "*"
`;
const ALL = [
  "warning tag-conditionable ec2:DeleteVolume,ec2:TerminateInstances",
  "warning tag-conditionable ec2:DeleteSnapshot",
];

test.each([
  ["statement", "tag-conditionable: Intended.", [ALL[1]]],
  ["resource", "invalid-arn, tag-conditionable: Intended.", [ALL[1]]],
  ["action", "tag-conditionable: Intended.", ["warning tag-conditionable ec2:TerminateInstances", ALL[1]]],
  ["statement", "tag-conditionable", ["warning unused-suppression", ...ALL]],
  ["statement", "passrole-service: Intended.", ["info unused-suppression", ...ALL]],
])("a comment on the %s: %s", (place, comment, expected) => {
  const text = YAML.replace(`<${place}>`, `# policy-lint-ignore ${comment}`).replace(/<\w+>/g, "");
  expect(summarise({ findings: findingsIn(text, "p.yaml") })).toEqual(expected);
});

test("a comment counts in Terraform, and not inside a string", () => {
  const text = (line) =>
    `data "aws_iam_policy_document" "a" {\n  ${line}\n  statement {\n    actions = ["iam:PassRole"]\n    resources = ["*"]\n  }\n}`;
  expect(findingsIn(text("// policy-lint-ignore passrole-service: Intended."), "a.tf")).toEqual([]);
  expect(findingsIn(text('note = "# policy-lint-ignore passrole-service: Intended."'), "a.tf")).toHaveLength(1);
});
