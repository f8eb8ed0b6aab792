// Random policies over a small world, so that statements often meet.
import fc from "fast-check";
import { ec2, KEY, ROLE } from "./policies.js";

const ACTIONS = [
  "iam:PassRole",
  "iam:GetRole",
  "kms:CreateGrant",
  "kms:Decrypt",
  "kms:Re*",
  "ec2:RunInstances",
  "ec2:CreateVolume",
  "ec2:CreateTags",
  "ec2:TerminateInstances",
  "ec2:DeleteVolume",
  "ec2:DescribeVpcs",
  "ec2:DescribeVpc",
  "s3:GetObject",
  "s3:ListBucket",
  "s3:Get*",
];
const RESOURCES = [
  ROLE,
  KEY,
  "arn:aws:iam::*:role/*",
  ...ec2("instance", "volume", "subnet"),
  "arn:aws:ec2:*::snapshot/*",
  "arn:aws:ec2:eu-west-1:*:*",
  "arn:aws:s3:::data",
  "arn:aws:s3:::data/*",
  "arn:aws:s3:::data/logs/*",
];

export const CONTEXT_VALUES = {
  "aws:ResourceTag/team": ["blue", "red", "b*", "*"],
  "aws:RequestTag/team": ["blue", "red"],
  "aws:TagKeys": ["team", "cost"],
  "iam:PassedToService": ["ec2.amazonaws.com", "*.amazonaws.com"],
  "aws:RequestedRegion": ["eu-west-1", "EU-west-1", "eu-*"],
};
const OPERATORS = [
  "StringEquals",
  "StringLike",
  "StringNotEquals",
  "StringNotLike",
  "StringEqualsIgnoreCase",
  "StringEqualsIfExists",
  "ForAllValues:StringEquals",
  "ForAnyValue:StringLike",
  "ForAnyValue:StringNotEquals",
];

const some = (items, maxLength) =>
  fc.shuffledSubarray(items, { minLength: 1, maxLength: Math.min(maxLength, items.length) });
const rarely = (rare, usual) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constant(rare) });

const test = fc
  .constantFrom(...Object.keys(CONTEXT_VALUES))
  .chain((key) =>
    fc.oneof(
      { weight: 5, arbitrary: fc.tuple(fc.constantFrom(...OPERATORS), fc.constant(key), some(CONTEXT_VALUES[key], 2)) },
      { weight: 1, arbitrary: fc.tuple(fc.constant("Null"), fc.constant(key), fc.constantFrom(["true"], ["false"])) },
    ),
  );

function toCondition(tests) {
  const condition = {};
  for (const [operator, key, values] of tests) condition[operator] = { ...condition[operator], [key]: values };
  return tests.length > 0 ? { Condition: condition } : {};
}

export const statements = ({ hasNegation = true, minLength = 1, maxLength = 4 } = {}) =>
  fc.array(
    fc
      .tuple(
        rarely("Deny", "Allow"),
        hasNegation ? rarely("NotAction", "Action") : fc.constant("Action"),
        some(ACTIONS, 4),
        hasNegation ? rarely("NotResource", "Resource") : fc.constant("Resource"),
        fc.oneof(fc.constant(["*"]), some(RESOURCES, 3)),
        fc.oneof(fc.constant([]), fc.array(test, { maxLength: 2 })),
      )
      .map(([Effect, action, actions, resource, resources, tests]) => ({
        Effect,
        [action]: actions,
        [resource]: resources,
        ...toCondition(tests),
      })),
    { minLength, maxLength },
  );

const ACCOUNT = "eu-west-1:111122223333";
/** Each action with resources of a type that it takes. */
export const OPERATIONS = Object.entries({
  "iam:PassRole": [ROLE, "arn:aws:iam::111122223333:role/other"],
  "kms:CreateGrant": [KEY, `${KEY}2`],
  "kms:ReEncryptTo": [KEY],
  "ec2:RunInstances": ["instance/i-1", "volume/vol-1", "subnet/subnet-1"]
    .map((name) => `arn:aws:ec2:${ACCOUNT}:${name}`)
    .concat("arn:aws:ec2:us-east-2::snapshot/snap-1"),
  "ec2:TerminateInstances": [`arn:aws:ec2:${ACCOUNT}:instance/i-1`, "arn:aws:ec2:us-east-2:111122223333:instance/i-2"],
  "ec2:DescribeVpcs": ["*"],
  "s3:GetObject": ["arn:aws:s3:::data/a", "arn:aws:s3:::data/logs/a", "arn:aws:s3:::other/a"],
  "s3:ListBucket": ["arn:aws:s3:::data", "arn:aws:s3:::other"],
}).flatMap(([action, resources]) => resources.map((resource) => ({ action, resource })));

export const contexts = fc.array(
  fc.record(
    {
      "aws:resourcetag/team": fc.constantFrom(["blue"], ["red"], ["bronze"]),
      "aws:requesttag/team": fc.constantFrom(["blue"], ["red"]),
      "aws:tagkeys": some(["team", "cost", "other"], 2),
      "iam:passedtoservice": fc.constantFrom(["ec2.amazonaws.com"], ["lambda.amazonaws.com"]),
      "aws:requestedregion": fc.constantFrom(["eu-west-1"], ["eu-north-1"], ["us-east-2"]),
    },
    { requiredKeys: [] },
  ),
  { minLength: 12, maxLength: 12 },
);
