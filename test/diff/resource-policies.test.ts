// A resource's policy speaks only of that resource's actions, and only through the statements that AWS heeds.
import { expect, test } from "vitest";
import { betweenCommits, resultsOf } from "../helpers/changes.js";

const documentOf = (...Statement) => ({ Version: "2012-10-17", Statement });
const bare = (...statements) => ({ "p.json": JSON.stringify(documentOf(...statements)) });
const on = (Type, property, statement) => ({
  "t.json": JSON.stringify({ Resources: { X: { Type, Properties: { [property]: documentOf(statement) } } } }),
});
const Principal = { AWS: "arn:aws:iam::111122223333:root" };
const ALL = { Effect: "Allow", Principal, Action: "*", Resource: "*" };
const OTHER = { ...ALL, Principal: { AWS: "arn:aws:iam::444455556666:root" } };

async function servicesOf(old, now) {
  const { changes } = await betweenCommits(old, now);
  return [...new Set(changes.flatMap(({ actions }) => actions.map((id) => id.split(":")[0])))];
}

test.each([
  ["AWS::S3::BucketPolicy", "PolicyDocument", "s3"],
  ["AWS::SQS::QueuePolicy", "PolicyDocument", "sqs"],
  ["AWS::KMS::Key", "KeyPolicy", "kms"],
  ["AWS::ECR::Repository", "RepositoryPolicyText", "ecr"],
])("the policy of %s", async (type, property, service) =>
  expect(await servicesOf(on(type, property, ALL), on(type, property, OTHER))).toEqual([service]),
);

test("a trust policy", async () => {
  const trust = (statement) => on("AWS::IAM::Role", "AssumeRolePolicyDocument", { ...statement, Resource: undefined });
  expect(await servicesOf(trust(ALL), trust(OTHER))).toEqual(["sts"]);
});

test("a bare document goes by its ARNs, with `NotAction` too", async () => {
  const deny = (Resource) => bare({ Effect: "Deny", Principal: "*", NotAction: "s3:GetObject", Resource });
  expect(await servicesOf(deny("arn:aws:s3:::a/*"), deny(["arn:aws:s3:::a", "arn:aws:s3:::a/*"]))).toEqual(["s3"]);
});

test("an endpoint's policy spans services", async () => {
  const endpoint = (statement) => on("AWS::EC2::VPCEndpoint", "PolicyDocument", statement);
  expect((await servicesOf(endpoint(ALL), endpoint(OTHER))).length).toBeGreaterThan(100);
});

const DECRYPT = { ...ALL, Action: "kms:Decrypt" };
const key = (statement) => on("AWS::KMS::Key", "KeyPolicy", statement);

test.each([
  ["no Resource", key, { Resource: undefined }],
  ["no Resource, in a bare document", bare, { Resource: undefined }],
  ["no Principal", key, { Principal: undefined }],
  ["no Effect", key, { Effect: undefined }],
])("mending a key's statement with %s is a gain, and breaking it a loss", async (_, files, fault) => {
  const [sound, broken] = [files(DECRYPT), files({ ...DECRYPT, ...fault })];
  expect(resultsOf(await betweenCommits(broken, sound))).toEqual([expect.stringMatching(/^gained .* kms:Decrypt$/)]);
  expect(resultsOf(await betweenCommits(sound, broken))).toEqual([expect.stringMatching(/^lost .* kms:Decrypt$/)]);
});

test("breaking a Deny is a gain", async () => {
  const deny = { ...DECRYPT, Effect: "Deny" };
  const { changes } = await betweenCommits(key(deny), key({ ...deny, Resource: undefined }));
  expect(changes).toMatchObject([{ change: expect.stringMatching(/gained|widened/) }]);
});

test("a repository's policy needs no Resource", async () => {
  const repository = (Resource) =>
    on("AWS::ECR::Repository", "RepositoryPolicyText", { ...ALL, Action: "ecr:BatchGetImage", Resource });
  expect(resultsOf(await betweenCommits(repository(undefined), repository("*")))).toEqual([]);
});
