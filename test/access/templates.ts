// Random templates for the small world, with principals, boundaries, bucket policies and conditions, and an oracle for each.
import fc from "fast-check";
import { documentOf } from "../helpers/deployments.js";
import { decisionOn } from "../helpers/evaluate.js";
import { inWorld, policyOf } from "./world.js";

export const ACCOUNT = "111122223333";
const NOTHING = { Ref: "AWS::NoValue" };

/** Each condition of the template, and whether it holds for a choice of the two parameters. */
const CONDITIONS = {
  A: [{ "Fn::Equals": [{ Ref: "First" }, "on"] }, ({ a }) => a],
  NotA: [{ "Fn::Not": [{ Condition: "A" }] }, ({ a }) => !a],
  B: [{ "Fn::Equals": [{ Ref: "Second" }, "on"] }, ({ b }) => b],
  NotB: [{ "Fn::Not": [{ Condition: "B" }] }, ({ b }) => !b],
  Both: [{ "Fn::And": [{ Condition: "A" }, { Condition: "B" }] }, ({ a, b }) => a && b],
};
export const CHOICES = [true, false].flatMap((a) => [true, false].map((b) => ({ a, b })));
const holds = (condition, choice) => condition === undefined || CONDITIONS[condition][1](choice);
const onlyIf = (condition, value) => (condition ? { "Fn::If": [condition, value, NOTHING] } : value);
const conditions = fc.constantFrom(undefined, undefined, ...Object.keys(CONDITIONS));

/** How each principal names the caller, which is the role or user `kim`. */
const principalsFor = (type) => ({
  everyone: "*",
  caller: { AWS: { "Fn::GetAtt": ["Kim", "Arn"] } },
  account: { AWS: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:root" } },
  other: { AWS: `arn:aws:iam::${ACCOUNT}:${type}/lee` },
  service: { Service: "sns.amazonaws.com" },
});

export const deployments = inWorld((statements) => {
  const switched = (min, max) =>
    fc.tuple(statements(min, max), fc.array(conditions, { minLength: max, maxLength: max })).map(([drawn, when]) =>
      // The first statement is always there, since a policy cannot be empty.
      drawn.map((statement, index) => ({ statement, when: index > 0 ? when[index] : undefined })),
    );
  return fc.record({
    type: fc.constantFrom("role", "user"),
    policies: fc.tuple(switched(1, 2), switched(1, 2)),
    attachments: fc.array(fc.record({ policy: fc.nat(1), when: conditions, isByGroup: fc.boolean() }), {
      minLength: 1,
      maxLength: 3,
    }),
    membership: conditions,
    boundary: fc.option(fc.record({ statements: statements(1, 3), when: conditions })),
    bucket: fc.option(
      fc.record({
        statements: statements(1, 2),
        principals: fc.array(fc.constantFrom(...Object.keys(principalsFor(""))), { minLength: 2, maxLength: 2 }),
        when: conditions,
      }),
    ),
  });
});

/** A bucket's policy may name only that bucket. */
const bucketStatements = ({ statements }) =>
  statements.map(({ Effect, Condition }, index) => ({
    Effect,
    Action: index === 0 ? "s3:*" : "s3:GetObject",
    Resource: ["arn:aws:s3:::data", "arn:aws:s3:::data/*"],
    Condition,
  }));

export function templateOf({ type, policies, attachments, membership, boundary, bucket }) {
  const managed = (statements) => ({
    Type: "AWS::IAM::ManagedPolicy",
    Properties: { PolicyDocument: documentOf(...statements) },
  });
  const arnsOf = (isGroup) =>
    attachments
      .filter(({ isByGroup }) => (type === "user" && isByGroup) === isGroup)
      .map(({ policy, when }) => onlyIf(when, { Ref: `Policy${policy}` }));
  const own = {
    ManagedPolicyArns: arnsOf(false),
    PermissionsBoundary: boundary ? onlyIf(boundary.when, { Ref: "Boundary" }) : undefined,
  };
  const withPrincipal = (statement, index) => ({
    ...statement,
    Principal: principalsFor(type)[bucket.principals[index]],
  });
  const Resources = {
    ...Object.fromEntries(
      policies.map((each, index) => [
        `Policy${index}`,
        managed(each.map(({ statement, when }) => onlyIf(when, statement))),
      ]),
    ),
    Boundary: boundary ? managed(boundary.statements) : undefined,
    Team: { Type: "AWS::IAM::Group", Properties: { ManagedPolicyArns: arnsOf(true) } },
    Kim:
      type === "role"
        ? { Type: "AWS::IAM::Role", Properties: { RoleName: "kim", ...own } }
        : {
            Type: "AWS::IAM::User",
            Properties: { UserName: "kim", Groups: [onlyIf(membership, { Ref: "Team" })], ...own },
          },
    // A condition that nothing uses is not read, and so could not be given.
    ...Object.fromEntries(
      Object.keys(CONDITIONS).map((Condition) => [`If${Condition}`, { Type: "AWS::IAM::Group", Condition }]),
    ),
    Data: { Type: "AWS::S3::Bucket", Properties: { BucketName: "data" } },
    DataPolicy: bucket
      ? {
          Type: "AWS::S3::BucketPolicy",
          Condition: bucket.when,
          Properties: {
            Bucket: { Ref: "Data" },
            PolicyDocument: documentOf(...bucketStatements(bucket).map(withPrincipal)),
          },
        }
      : undefined,
  };
  const Conditions = Object.fromEntries(Object.entries(CONDITIONS).map(([name, [test]]) => [name, test]));
  return JSON.stringify({
    Parameters: { First: { Type: "String" }, Second: { Type: "String" } },
    Conditions,
    Resources,
  });
}

/** Makes the test of a request in one deployment. It follows the IAM guide, with the one-request evaluator for each layer. */
export function oracleFor({ type, policies, attachments, membership, boundary, bucket }, choice) {
  const layer = (statements) => (statements.length > 0 ? [policyOf(statements)] : []);
  const identity = layer(
    attachments
      .filter(
        ({ when, isByGroup }) => holds(when, choice) && (type === "role" || !isByGroup || holds(membership, choice)),
      )
      .flatMap(({ policy }) =>
        policies[policy].filter(({ when }) => holds(when, choice)).map(({ statement }) => statement),
      ),
  );
  const limit = boundary && holds(boundary.when, choice) ? layer(boundary.statements) : undefined;
  const naming = (...names) =>
    layer(
      bucket && holds(bucket.when, choice)
        ? bucketStatements(bucket).filter((_, index) => names.includes(bucket.principals[index]))
        : [],
    );
  // A boundary limits what a bucket's policy gives to a role's ARN, and not what it gives to a user or to everyone.
  const direct = type === "user" ? naming("everyone", "caller") : naming("everyone");
  const [toRole, toAnyOfCaller] = [naming("caller"), naming("everyone", "caller", "account")];
  return (request) => {
    const isAllowedBy = (own) => decisionOn(own, request) === "allowed";
    if (decisionOn([...identity, ...(limit ?? []), ...toAnyOfCaller], request) === "explicit-deny") return false;
    return isAllowedBy(direct) || ((!limit || isAllowedBy(limit)) && (isAllowedBy(identity) || isAllowedBy(toRole)));
  };
}

const KEYS = [
  "aws:ResourceTag/team",
  "aws:RequestTag/team",
  "aws:TagKeys",
  "aws:SecureTransport",
  "aws:MultiFactorAuthAge",
  "aws:SourceIp",
];

export const show = ({ action, resource, context }) => JSON.stringify([action, resource, [...context]]);

export const keysOf = ({ context }) =>
  Object.fromEntries(KEYS.map((key) => [key, context.get(key.toLowerCase()) ?? []]));

/** The world's requests as `kim` makes them, in the usual partition. A star in a name would be taken for a pattern. */
export function requestsOfKim({ drawn, requests }) {
  const own = [
    ["aws:principalarn", [`arn:aws:iam::${ACCOUNT}:${drawn.type}/kim`]],
    ["aws:username", drawn.type === "user" ? ["kim"] : []],
  ];
  const asKim = requests()
    .map(({ request }) => ({ ...request, context: new Map([...request.context, ...own]) }))
    .filter(({ resource }) => resource === "*" || /^arn:aws:[^*]*$/.test(resource));
  return [...new Map(asKim.map((request) => [show(request), request])).values()];
}
