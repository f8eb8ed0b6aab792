import dns from "node:dns";
import { createServer } from "node:net";
import { ValidatePolicyResourceType } from "@aws-sdk/client-accessanalyzer";
import { expect, onTestFinished, test, vi } from "vitest";
import { requestFor } from "../../src/access-analyzer/request.js";
import { validateAll } from "../../src/access-analyzer/client.js";
import { allow, policy, read } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { analyzer, awsFinding, cutOff } from "../helpers/server.js";

const PASS_ROLE = policy(allow("iam:PassRole"));
const reply = (findings, nextToken) => ({ body: { findings, nextToken } });
const failure = (status, type, headers) => ({
  status,
  headers: { "x-amzn-errortype": type, ...headers },
  body: { message: "No." },
});

async function crossCheck(files, handle, env = {}) {
  const server = await analyzer(handle);
  return {
    ...(await project(files).json("--access-analyzer", { env: { ...server.env, ...env } })),
    requests: server.requests,
  };
}

test("a finding that is in no policy is not covered", async () => {
  const Resources = {
    Topic: { Type: "AWS::SNS::Topic" },
    Jobs: { Type: "AWS::SQS::Queue" },
    Feed: {
      Type: "AWS::SNS::Subscription",
      Properties: { TopicArn: { Ref: "Topic" }, Protocol: "sqs", Endpoint: { "Fn::GetAtt": ["Jobs", "Arn"] } },
    },
  };
  const { findings } = await crossCheck({ "t.json": { Resources } }, () => reply([]));
  expect(findings).toMatchObject([{ rule: "missing-permission", accessAnalyzer: { verdict: "not-covered" } }]);
});

test("gives each finding a verdict, and adds what only AWS found", async () => {
  const text = policy(
    allow("iam:PassRole", "*", { StringEqualsIfExists: { "iam:PassedToService": "ec2.amazonaws.com" } }),
    allow(["s3:GetObjekt", "s3:PutObjekt", "ec2:DeleteVolume"]),
  );
  const { findings } = await crossCheck({ "a.json": text }, () =>
    reply([
      awsFinding("PASS_ROLE_WITH_STAR_IN_RESOURCE", "SECURITY_WARNING", "Statement/0/Action", "Statement/0/Resource"),
      awsFinding("INVALID_ACTION", "ERROR", "Statement/1/Action/1"),
      awsFinding("BRAND_NEW", "SUGGESTION", "Statement/1/Resource"),
    ]),
  );
  expect(
    findings.map(({ rule, severity, line, accessAnalyzer: { verdict, findings: listed } }) => [
      rule,
      severity,
      line,
      verdict,
      ...listed.map((each) => each.line),
    ]),
  ).toEqual([
    ["passrole-scope", "info", 6, "not-covered"],
    ["passrole-service", "error", 9, "confirmed", 6],
    ["unknown-action", "warning", 17, "not-reported"],
    ["unknown-action", "error", 18, "confirmed", 18],
    ["tag-conditionable", "warning", 19, "not-covered"],
    ["access-analyzer/BRAND_NEW", "info", 21, "confirmed", 21],
  ]);
});

test("AWS's findings can be configured and suppressed", async () => {
  const config = {
    rules: { "access-analyzer/A": "error", "access-analyzer/B": "off" },
    suppress: [{ rule: "access-analyzer/C", reason: "Intended." }],
  };
  const { findings } = await crossCheck(
    { "a.json": policy(allow("ec2:DescribeVpcs")), "policy-lint.json": config },
    () => reply(["A", "B", "C"].map((code) => awsFinding(code, "WARNING", ""))),
  );
  expect(findings).toMatchObject([{ rule: "access-analyzer/A", severity: "error" }]);
});

test("sends each distinct document once, with the type of its kind", async () => {
  const trust = policy({ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" });
  const files = {
    "a.json": PASS_ROLE,
    "b.json": PASS_ROLE.replace(/\s/g, ""),
    "c_scp.json": PASS_ROLE,
    "d.json": trust,
  };
  const { requests } = await crossCheck(files, () => reply([]));
  expect(requests.map(({ body }) => `${body.policyType} ${body.validatePolicyResourceType}`).sort()).toEqual([
    "IDENTITY_POLICY undefined",
    "RESOURCE_POLICY AWS::IAM::AssumeRolePolicyDocument",
    "SERVICE_CONTROL_POLICY undefined",
  ]);
});

test("sends stand-ins for unknown values, and drops complaints about them", async () => {
  const text = policy(
    allow("s3:GetObject", ["arn:%{p}:sqs:%{r}:%{a}:q-%{n}", "%{bucket}/*", "arn:aws:s3:::a/*"], {
      Bool: { "aws:SecureTransport": "%{flag}" },
    }),
  );
  expect(JSON.parse(requestFor(read(text).policies[0]).policyDocument).Statement).toMatchObject([
    {
      Resource: ["arn:aws:sqs:us-east-1:111122223333:q-standin", "arn:aws:s3:::standin/*", "arn:aws:s3:::a/*"],
      Condition: { Bool: { "aws:SecureTransport": "true" } },
    },
  ]);
  const { findings } = await crossCheck({ "a.json": text }, () =>
    reply([0, 2].map((index) => awsFinding(`AT_${index}`, "ERROR", `Statement/0/Resource/${index}`))),
  );
  expect(findings.filter(({ rule }) => rule.includes("/"))).toMatchObject([{ rule: "access-analyzer/AT_2" }]);
});

test("follows an empty page that has a token", async () => {
  const { findings, requests } = await crossCheck({ "a.json": PASS_ROLE }, (_, count) =>
    count === 1 ? reply([], "next") : reply([awsFinding("LATE", "WARNING", "")]),
  );
  expect(requests.map(({ url }) => url.searchParams.get("nextToken"))).toEqual([null, "next"]);
  expect(findings.map(({ rule }) => rule)).toContain("access-analyzer/LATE");
});

test("waits as long as a 429 asks, and tries again", async () => {
  const { status, requests } = await crossCheck({ "a.json": PASS_ROLE }, (_, count) =>
    count === 1 ? failure(429, "ThrottlingException", { "retry-after": "1" }) : reply([]),
  );
  expect(status).toBe(1);
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(950);
});

test.each([
  ["403", () => failure(403, "AccessDeniedException"), {}, "Allow access-analyzer:ValidatePolicy"],
  ["500", () => failure(500, "InternalServerException"), {}, "HTTP 500"],
  ["a reset", () => (response) => response.socket.resetAndDestroy(), {}, "the connection was reset (ECONNRESET)"],
  ["a reply that is cut off", () => cutOff, {}, "the connection was reset"],
  ["a reply that is not JSON", () => ({ body: "<html>" }), {}, "malformed"],
  ["a reply without findings", () => ({ body: {} }), {}, "malformed"],
  ["pages that never end", () => reply([], "again"), {}, "malformed"],
  [
    "no credentials",
    () => reply([]),
    { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" },
    "no usable AWS credentials",
  ],
  ["no region", () => reply([]), { AWS_REGION: "" }, "Pass --region"],
])("%s: one line, the local findings, and exit 2", async (_, handle, env, remedy) => {
  const { status, stderr, findings } = await crossCheck(
    { "a.json": PASS_ROLE, "b.json": policy(allow("ec2:DescribeVpcs")) },
    handle,
    env,
  );
  expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(remedy)]]);
  expect(findings).toMatchObject([
    { rule: "passrole-service", accessAnalyzer: { verdict: "not-checked", reason: expect.any(String) } },
  ]);
});

test("a refused document does not stop the others", async () => {
  const refuse = ({ body }) =>
    body.policyDocument.includes("iam:Pass*") ? failure(400, "ValidationException") : reply([]);
  const { status, stderr, findings } = await crossCheck(
    { "a.json": policy(allow("iam:Pass*")), "b.json": PASS_ROLE },
    refuse,
  );
  expect([status, stderr]).toEqual([2, expect.stringContaining("a.json: AWS refused")]);
  expect(findings.map(({ accessAnalyzer }) => accessAnalyzer.verdict)).toEqual(["not-checked", "not-reported"]);
});

test("a stalled server times out, and the rest are not left to wait their turn", async () => {
  const { env, requests } = await analyzer(() => undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const policies = Array.from({ length: 30 }, (_, index) => read(policy(allow(`s3:A${index}`))).policies[0]);
  const answers = await validateAll(new Map(policies.map((each, index) => [String(index), requestFor(each)])), {
    timeoutMs: 500,
  });
  expect([...answers.values()]).toEqual(
    Array(30).fill(expect.objectContaining({ message: expect.stringContaining("timed out after 0.5 seconds") })),
  );
  expect(requests.length).toBeLessThan(10);
});

async function closedPort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return `http://127.0.0.1:${port}`;
}

function unknownHost(url) {
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation((hostname, _, done) =>
      setImmediate(done, Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND", hostname })),
    );
  onTestFinished(() => lookup.mockRestore());
  return url.replace("127.0.0.1", "localhost");
}

test.each([
  ["the connection was refused (ECONNREFUSED)", closedPort],
  ["the DNS lookup failed (ENOTFOUND for localhost)", unknownHost],
  ["the TLS handshake failed", (url) => url.replace("http:", "https:")],
])("says that %s", async (name, endpointFor) => {
  const { env, url } = await analyzer(() => reply([]));
  const own = { ...env, AWS_ENDPOINT_URL_ACCESSANALYZER: await endpointFor(url) };
  for (const [variable, value] of Object.entries(own)) vi.stubEnv(variable, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const answers = await validateAll(new Map([["a", requestFor(read(PASS_ROLE).policies[0])]]), {});
  expect(answers.get("a")).toEqual({ scope: "outage", message: expect.stringContaining(name) });
});

const naming = (Sid) => ({
  Version: "2012-10-17",
  Statement: [{ Sid, Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: "*" }],
});
const encoded = (sid) => `jsonencode(${JSON.stringify(naming(sid))})`;
const inTemplate = (Type, Properties) => ({ "t.json": { Resources: { A: { Type, Properties } } } });
const inModule = (type, body) => ({ "main.tf": `resource "${type}" "a" {\n${body}\n}\n` });

/** By the type that is to be sent. */
const CARRIERS = {
  "AWS::IAM::AssumeRolePolicyDocument": [
    inTemplate("AWS::IAM::Role", { AssumeRolePolicyDocument: naming("Template") }),
    inModule("aws_iam_role", `assume_role_policy = ${encoded("Module")}`),
  ],
  "AWS::S3::Bucket": [
    inTemplate("AWS::S3::BucketPolicy", { PolicyDocument: naming("Template") }),
    inModule("aws_s3_bucket_policy", `policy = ${encoded("Module")}`),
  ],
  "AWS::S3::AccessPoint": [
    inTemplate("AWS::S3::AccessPoint", { Policy: naming("Template") }),
    inModule("aws_s3control_access_point_policy", `policy = ${encoded("Module")}`),
  ],
  "AWS::S3::MultiRegionAccessPoint": [
    inTemplate("AWS::S3::MultiRegionAccessPointPolicy", { Policy: naming("Template") }),
    inModule("aws_s3control_multi_region_access_point_policy", `details {\npolicy = ${encoded("Module")}\n}`),
  ],
  "AWS::S3ObjectLambda::AccessPoint": [
    inTemplate("AWS::S3ObjectLambda::AccessPointPolicy", { PolicyDocument: naming("Template") }),
    inModule("aws_s3control_object_lambda_access_point_policy", `policy = ${encoded("Module")}`),
  ],
  "AWS::DynamoDB::Table": [
    inTemplate("AWS::DynamoDB::GlobalTable", {
      Replicas: [{ ResourcePolicy: { PolicyDocument: naming("Template") } }],
    }),
    inModule("aws_dynamodb_resource_policy", `policy = ${encoded("Module")}`),
  ],
};

test.each(Object.values(ValidatePolicyResourceType))("sends the type %s, which the API lists", async (type) => {
  const { requests } = await crossCheck(Object.assign({}, ...CARRIERS[type]), () => reply([]));
  expect(requests.map(({ body }) => body.validatePolicyResourceType)).toEqual([type, type]);
});
