import { expect, test } from "vitest";
import { allow, checker, severities } from "../helpers/policies.js";

const check = checker("ineffective-condition");

test.each([
  ["StringEquals", "aws:ResourceTag/a", "b*", ["warning"]],
  ["StringEquals", "aws:ResourceTag/a", "b${*}", []],
  ["ArnEquals", "aws:SourceArn", "arn:aws:s3:::*", []],
  ["StringLike", "aws:SourceArn", "arn:aws:s3:::*", ["info"]],
  ["ForAllValues:StringEquals", "aws:ResourceTag/a", "b", ["warning"]],
  ["ForAllValues:StringEquals", "aws:TagKeys", "b", ["info"]],
  ["StringEquals", "aws:TagKeys", "b", ["warning"]],
  ["StringEquals", "events:source", "shop.orders", ["info"]],
  ["ArnLike", "events:TargetArn", "arn:aws:sqs:*:*:orders", ["info"]],
  ["Null", "aws:TagKeys", "false", []],
  ["Bool", "aws:SecureTransport", "yes", ["warning"]],
  ["Bool", "aws:SecureTransport", "%{flag}", []],
  ["StringEquals", "aws:SourceIp", "203.0.113.0/24", ["warning"]],
  ["IpAddress", "aws:SourceIp", "203.0.113.0/33", ["warning"]],
  ["IpAddress", "aws:SourceIp", "2001:db8::/32", []],
  ["DateLessThan", "aws:CurrentTime", "tomorrow", ["warning"]],
  ["NumericLessThan", "aws:CurrentTime", "5", ["warning"]],
  ["NumericLessThan", "aws:ResourceTag/level", 5, []],
])("%s on %s with %s", (operator, key, value, expected) => {
  expect(severities(check(allow("ec2:CreateTags", "*", { [operator]: { [key]: value } })))).toEqual(expected);
});

test("a required request tag makes aws:TagKeys present", () => {
  const condition = { "ForAllValues:StringEquals": { "aws:TagKeys": "a" }, StringEquals: { "aws:RequestTag/a": "b" } };
  expect(check(allow("ec2:CreateTags", "*", condition))).toEqual([]);
});

test.each([
  ["StringEquals", ["sqs:SendMessage"], /^Write `StringEquals`/],
  [
    "StringEquals",
    ["sqs:SendMessage", "sqs:ListQueues"],
    /^First split `sqs:ListQueues` out.*Then write `StringEquals`/,
  ],
  ["StringEquals", ["sqs:*"], /^First split .*`sqs:ListQueues`/],
  ["StringEquals", ["sqs:ListQueues"], /^The key can be absent for `sqs:ListQueues`/],
  ["StringEquals", ["*"], /^The key can be absent/],
  ["StringNotEquals", ["sqs:SendMessage", "sqs:ListQueues"], /^Write `StringNotEquals`/],
])("dropping ForAllValues from %s on %j denies no action", (operator, actions, help) => {
  const condition = { [`ForAllValues:${operator}`]: { "aws:ResourceTag/team": "blue" } };
  expect(check(allow(actions, "*", condition))).toMatchObject([
    { severity: "warning", help: expect.stringMatching(help) },
  ]);
});

test("a conditional write's star is literal, and IfExists already holds without the key", () => {
  const when = (condition) => check(allow("s3:PutObject", "*", condition)).map(({ severity }) => severity);
  expect(when({ StringEquals: { "s3:if-none-match": "*" } })).toEqual([]);
  expect(when({ "ForAllValues:StringEqualsIfExists": { "aws:RequestedRegion": "eu-west-1" } })).toEqual(["info"]);
});

test("the operator in place of ForAllValues still matches a pattern", () => {
  const condition = { "ForAllValues:StringEquals": { "aws:ResourceTag/team": "blue-*" } };
  const helps = checker("ineffective-condition")(allow("ec2:StopInstances", "*", condition)).map(({ help }) => help);
  expect(helps).toContain("Write `StringLike`.");
});

test("the source of Cost and Usage Reports ends in a literal star", () => {
  const from = (arn) =>
    checker("ineffective-condition")(allow("s3:PutObject", "*", { StringEquals: { "aws:SourceArn": arn } }));
  const arns = ["cur:us-east-1:111122223333:definition/*", "cloudtrail:us-east-1:111122223333:trail/*"];
  expect(arns.map((arn) => severities(from(`arn:aws:${arn}`)))).toEqual([["info"], ["info", "warning"]]);
});
