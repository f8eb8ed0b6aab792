import { expect, test } from "vitest";
import { decision } from "../helpers/evaluate.js";
import { allow, policy, read } from "../helpers/policies.js";

const isAllowed = (text, resource, context) =>
  decision(read(text).policies, { action: "s3:GetObject", resource }, context) === "allowed";

test.each([
  ["StringEquals", "a*", "ab", false],
  ["StringEquals", ["a", "b"], "b", true],
  ["StringEqualsIgnoreCase", "A", "a", true],
  ["StringNotEquals", ["a", "b"], "b", false],
  ["StringNotEquals", "a", undefined, true],
  ["StringNotEqualsIgnoreCase", "A", "a", false],
  ["StringLike", "a?c*", "abcd", true],
  ["StringLike", "a${*}", "ab", false],
  ["StringLike", "*", undefined, false],
  ["StringNotLike", "a*", "b", true],
  ["StringEqualsIfExists", "a", undefined, true],
  ["NumericEquals", 1, "1.0", true],
  ["NumericNotEquals", 1, "2", true],
  ["NumericLessThan", 10, "9", true],
  ["NumericLessThanEquals", 10, "10", true],
  ["NumericGreaterThan", 10, "10", false],
  ["NumericGreaterThanEquals", 10, "9", false],
  ["DateEquals", "2020-01-01T01:00:00+01:00", "1577836800", true],
  ["DateLessThan", "2020-01-02", "2020-01-01T23:59:59Z", true],
  ["DateGreaterThanEquals", "2020-01-02", "2020-01-01", false],
  ["Bool", true, "true", true],
  ["BinaryEquals", "QQ==", "QQ==", true],
  ["IpAddress", "203.0.113.0/24", "203.0.113.9", true],
  ["IpAddress", "2001:db8::/32", "203.0.113.9", false],
  ["NotIpAddress", "203.0.113.0/24", "198.51.100.1", true],
  ["ArnEquals", "arn:aws:iam::*:role/*", "arn:aws:iam::1:role/a", true],
  ["ArnLike", "arn:aws:logs:*:*:a", "arn:aws:logs:r:1:log-group:a", false],
  ["ArnNotLike", "arn:aws:iam::*:role/*", "arn:aws:iam::1:user/a", true],
  ["Null", true, undefined, true],
  ["Null", false, undefined, false],
  ["ForAllValues:StringEquals", ["a", "b"], ["a", "c"], false],
  ["ForAllValues:StringEquals", "a", undefined, true],
  ["ForAllValues:StringNotEquals", "a", ["b", "c"], true],
  ["ForAnyValue:StringEquals", "a", ["a", "c"], true],
  ["ForAnyValue:StringNotEquals", "a", ["a", "c"], true],
  ["ForAnyValue:StringNotEquals", "a", undefined, false],
])("%s %j on %j is %s", (operator, value, actual, expected) => {
  expect(
    isAllowed(
      policy(allow("s3:*", "*", { [operator]: { "x:Key": value } })),
      "*",
      actual === undefined ? {} : { "X:key": actual },
    ),
  ).toBe(expected);
});

test.each([
  ["arn:aws:s3:::home/${aws:username}/*", "arn:aws:s3:::home/kim/a", true],
  ["arn:aws:s3:::home/${aws:userid}*", "arn:aws:s3:::home/a", false],
  ["arn:aws:s3:::${aws:userid, 'shared'}/*", "arn:aws:s3:::shared/a", true],
  ["arn:aws:s3:::Data/*", "arn:aws:s3:::data/a", false],
  ["arn:aws:s3", "arn:aws:s3:::data/a", true],
  ["arn:aws:ec2:*:*:snapshot/*", "arn:aws:ec2:r::snapshot/s", true],
  ["arn:aws:ec2:*:111122223333:snapshot/*", "arn:aws:ec2:r::snapshot/s", false],
  ["arn:aws:logs:*:*:/aws/*", "arn:aws:logs:r:1:log-group:/aws/a", true],
])("%s on %s is %s", (pattern, resource, expected) =>
  expect(isAllowed(policy(allow("s3:*", pattern)), resource, { "aws:username": "kim" })).toBe(expected),
);

test("in the 2008 language a variable is plain text", () => {
  const text = policy(allow("s3:*", "arn:aws:s3:::${aws:username}/*")).replace("2012", "2008");
  expect(isAllowed(text, "arn:aws:s3:::kim/a", { "aws:username": "kim" })).toBe(false);
});

test.each([
  ["execute-api:/*", true],
  ["execute-api:/prod/GET/*", true],
  ["execute-api:/GET/*", false],
])("API Gateway's short resource %s is %s", (pattern, expected) =>
  expect(isAllowed(policy(allow("s3:*", pattern)), "arn:aws:execute-api:r:1:api/prod/GET/a")).toBe(expected),
);
