import { expect, test } from "vitest";
import { arn, resource, role as roleFor } from "../helpers/links.js";
import { allow, policy } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";

const titlesIn = (text) => text.match(/^(error|warning)\[[\w-]+\]/gm);
const misspelt = (Sid) => ({ Sid, ...allow("s3:GetObjet", "arn:aws:s3:::b/*") });

test("a repeated statement is told once in text and Markdown, and at each place in JSON and SARIF", async () => {
  const { run, json } = project({
    "a.json": template({ A: role("ec2", [misspelt("A")]), B: role("ec2", [misspelt("B")]) }),
    "b.json": template({ C: role("ec2", [misspelt("C")]), D: role("ec2", [misspelt("D")]) }),
  });
  const [, second, third, fourth] = (await json("")).findings.map(({ line }) => line);
  const { stdout } = await run("");
  expect(titlesIn(stdout)).toEqual(["warning[unknown-action]"]);
  expect(stdout.match(/also in: .*/g)).toEqual([`also in: a.json:${second}`, `also in: b.json:${third}, ${fourth}`]);
  const markdown = (await run("--format markdown")).stdout;
  expect(markdown.match(/^#### /gm)).toHaveLength(1);
  expect(markdown).toContain(`Also in \`a.json:${second}\` and \`b.json:${third}, ${fourth}\`.`);
  expect(JSON.parse((await run("--format sarif")).stdout).runs[0].results).toHaveLength(4);
});

test("findings that say different things stay apart", async () => {
  const { run } = project({ "a.json": policy(misspelt("A"), allow("s3:PutObjet", "arn:aws:s3:::b/*")) });
  expect(titlesIn((await run("")).stdout)).toHaveLength(2);
});

const deleting = (account, action = "ec2:DeleteVolume") => ({
  Type: "AWS::IAM::ManagedPolicy",
  Properties: { PolicyDocument: JSON.parse(policy(allow(action, `arn:aws:ec2:*:11112222333${account}:volume/*`))) },
});
const POLICIES = { A: deleting(1), B: deleting(2), C: deleting(3), D: deleting(4, "ec2:ModifyVolume") };

test.each([
  ["a template that people write", "t.json", template(POLICIES), 4],
  ["a snapshot", "t.test.ts.snap", `exports[\`stack 1\`] = \`\n${template(POLICIES).replace(/"$/gm, '",')}\n\`;\n`, 2],
  ["the CDK's template", "t.json", template({ ...POLICIES, M: { Type: "AWS::CDK::Metadata" } }), 2],
])("a pattern with other names in %s", async (_, file, text, count) => {
  const { run, json } = project({ [file]: text });
  expect(titlesIn((await run("")).stdout)).toHaveLength(count);
  expect((await json("")).findings.filter(({ severity }) => severity === "warning")).toHaveLength(4);
});

test("resources that lack the same grant are told once", async () => {
  const poller = (id) =>
    resource("Lambda::EventSourceMapping", { FunctionName: { Ref: id }, EventSourceArn: arn("Q") });
  const worker = resource("Lambda::Function", { Role: arn("Role") });
  const logs = { ManagedPolicyArns: ["arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"] };
  const Resources = { Q: resource("SQS::Queue"), Role: roleFor("lambda", [], logs), F: worker, G: worker };
  const { run, json } = project({ "t.json": template({ ...Resources, PollF: poller("F"), PollG: poller("G") }) });
  expect((await json("")).findings).toHaveLength(2);
  expect(titlesIn((await run("")).stdout)).toEqual(["warning[missing-permission]"]);
});
