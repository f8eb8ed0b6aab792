import { expect, test } from "vitest";
import { lintText } from "../../src/index.js";
import { meaningOf } from "../../src/reference/aws/references.js";
import { json, lintFiles, PASS, placesOf, READ } from "../helpers/deployments.js";
import { findingsIn, read, underlined } from "../helpers/policies.js";

const HEAD = `Parameters:
  Env: { Type: String, AllowedValues: [dev, prod], Default: dev }
Mappings:
  M: { dev: { Key: "", All: [a, b] }, prod: { Key: k, All: [c] }, retired: { Key: old } }
Conditions:
  IsProd: !Equals [!Ref Env, prod]
  HasKey: !Not [!Equals [!FindInMap [M, !Ref Env, Key], ""]]
  Never: !And [!Condition IsProd, !Equals [a, b]]
Resources:
  Queue: { Type: AWS::SQS::Queue }
`;
const managed = (statement, more = "") =>
  `  P:\n    Type: AWS::IAM::ManagedPolicy\n    ${more}\n    Properties:\n      PolicyDocument:\n        Version: 2012-10-17\n        Statement: [${statement}]\n`;
const resourcesOf = (resource, more) =>
  read(HEAD + managed(`{ Effect: Allow, Action: "s3:*", Resource: ${resource} }`, more), "t.yaml").policies.flatMap(
    ({ statements }) => statements.flatMap(({ resources }) => resources.values),
  );

test.each([
  ["!FindInMap [M, dev, All]", "", ["a", "b"]],
  ["!FindInMap [M, !Ref Env, All]", "", ["a", "b", "c"]],
  ["!FindInMap [M, !Ref Env, Key]", "", ["", "k"]],
  ["!FindInMap [M, !Ref Env, Key]", "Condition: HasKey", ["k"]],
  ["!If [IsProd, !FindInMap [M, !Ref Env, Key], z]", "", ["k", "z"]],
  ["!If [IsProd, a, b]", "Condition: IsProd", ["a"]],
  ["!FindInMap [M, test, Key, { DefaultValue: d }]", "", ["d"]],
  ["!If [Never, a, b]", "", ["b"]],
  ['!Select [1, !Split [",", "a,b"]]', "", ["b"]],
  ['!Split [",", !Sub "a:${AWS::Region},b"]', "", ["a:${AWS::Region}", "b"]],
  ['!Split [",", !Ref Env]', "", ["${Fn::Split([,,Ref:Env])}"]],
  ['!Join ["/", !FindInMap [M, dev, All]]', "", ["a/b"]],
  ["a", "Condition: Never", []],
])("works out %s %s", (resource, more, expected) => {
  expect(resourcesOf(resource, more).map(({ written }) => written)).toEqual(expected);
});

test("a parameter remembers its default, and a reference its type", () => {
  const [env, ...queues] = resourcesOf("[!Ref Env, !Ref Queue, !GetAtt Queue.Arn]").map(({ unknowns }) => unknowns[0]);
  expect(env.default).toBe("dev");
  expect(queues.map(({ refersTo }) => meaningOf(refersTo))).toEqual(
    ["url", "arn"].map((form) => ({ form, service: "sqs", resourceType: "queue" })),
  );
});

test("each branch is present under its own condition", () => {
  const [{ statements, presence }] = read(
    HEAD + managed(`!If [IsProd, ${JSON.stringify(READ)}, ${JSON.stringify(PASS)}]`, "Condition: HasKey"),
    "t.yaml",
  ).policies;
  expect([presence, ...statements.map((each) => each.presence)]).toEqual([["HasKey"], ["IsProd"], ["not IsProd"]]);
});

test("Fn::ForEach makes resources and properties", () => {
  const text = `Resources:
  Fn::ForEach::Names:
    - Name
    - [a-1, b]
    - P&{Name}:
        Type: AWS::IAM::ManagedPolicy
        Properties:
          PolicyDocument:
            Statement:
              Resource: !Sub arn:aws:s3:::\${Name}
              Condition: { StringEquals: { "Fn::ForEach::Tags": [Tag, [x, y], { "aws:ResourceTag/\${Tag}": !Ref Name }] } }`;
  const facts = read(text, "t.yaml").policies.map(({ name, statements: [{ resources, conditions }] }) =>
    [
      name,
      resources.values[0].written,
      ...conditions.map(({ key, values }) => `${key.written}=${values[0].written}`),
    ].join(" "),
  );
  expect(facts).toEqual([
    "Pa1 arn:aws:s3:::a-1 aws:ResourceTag/x=a-1 aws:ResourceTag/y=a-1",
    "Pb arn:aws:s3:::b aws:ResourceTag/x=b aws:ResourceTag/y=b",
  ]);
});

test("loops past the budget are refused", () => {
  const items = `[${Array.from({ length: 50 }, (_, index) => index)}]`;
  const loops = ["A", "B", "C", "D", "E"].reduce(
    (inner, name) => `{ "Fn::ForEach::${name}": [${name}, ${items}, ${inner}] }`,
    "{ R: { Type: AWS::IAM::Role } }",
  );
  expect(lintText(`Resources: ${loops}`, { path: "t.yaml", config: false }).files).toMatchObject([
    { status: "failed", reason: expect.stringContaining("limits") },
  ]);
});

test("the CDK's CfnJson is a condition's keys", () => {
  const text = `${HEAD}  Keys:
    Type: Custom::AWSCDKCfnJson
    Properties:
      Value: !Join ["", ['{"', !Ref Env, ':sub": "a", "iam:PassedToService": "ec2.amazonaws.com"}']]
${managed('{ Effect: Allow, Action: iam:PassRole, Resource: "*", Condition: { StringEquals: !GetAtt Keys.Value } }')}`;
  expect(read(text, "t.yaml").policies[0].statements[0].conditions.map(({ key }) => key.written)).toEqual([
    "${Env}:sub",
    "iam:PassedToService",
  ]);
});

test("a stack set's body is read where it is written", () => {
  const body = `Resources:\n${managed(JSON.stringify(PASS))}`.replace(/^/gm, "        ");
  const text = `Resources:\n  Set:\n    Type: AWS::CloudFormation::StackSet\n    Properties:\n      TemplateBody: |\n${body}`;
  const findings = findingsIn(text, "t.yaml");
  expect(findings.map((finding) => [finding.policy, underlined(text, finding)])).toEqual([["Set/P", '"iam:PassRole"']]);
});

test("a nested template is judged with its parent's parameters, and its own findings are reported once", () => {
  const stack = (name, url) =>
    `  ${name}:\n    Type: AWS::CloudFormation::Stack\n    Properties:\n      TemplateURL: ${url}\n      Parameters: { Actions: "s3:GetObjekt, s3:ListBucket" }\n`;
  const report = lintFiles({
    "parent.yaml": `Resources:\n${stack("A", "./sub/child.yaml")}${stack("B", "sub/child.yaml")}${stack("C", "https://example.com/t.yaml")}`,
    "sub/child.yaml": `Parameters:\n  Actions: { Type: CommaDelimitedList }\nResources:\n${managed(`${JSON.stringify(PASS)},\n          { Effect: Allow, Action: !Ref Actions, Resource: "*" }`)}`,
  });
  expect(placesOf(report)).toEqual(["passrole-service sub/child.yaml:10", "unknown-action sub/child.yaml:11"]);
  expect(report.files[0]).toMatchObject({ status: "linted", notRead: [{ line: 13 }] });
});

test.each([
  ["a bracket", `{\n        "Version": "2012-10-17", "Statement": [ # it's a list\n${JSON.stringify(PASS)}\n      ]}`],
  ["a quote", `'${json(PASS).replace(/}$/, "\n      }")}'`],
  ["a comment", `${json(PASS)}# no space`],
])("YAML that CloudFormation accepts is read: %s", (_, document) => {
  const text = `Description: |\n  it's [not closed\nResources:\n  P:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      PolicyDocument: ${document}\n`;
  expect(findingsIn(text, "t.yaml").map((finding) => underlined(text, finding))).toEqual(['"iam:PassRole"']);
  expect(findingsIn(`${text}  Q:\n    a: b\n   c: d\n`, "t.yaml")).toMatchObject([
    { rule: "policy-grammar", line: text.split("\n").length + 2 },
  ]);
});
