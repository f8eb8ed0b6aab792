import { expect, test } from "vitest";
import { allow, checker, deny, equals, findingsIn, policy, ROLE, severities, underlined } from "../helpers/policies.js";

const check = checker("passrole-service");
const under = (operator, value, more = {}) =>
  allow("iam:PassRole", ROLE, { [operator]: { "iam:PassedToService": value }, ...more });

test.each([
  ["a named role", [allow("iam:PassRole", ROLE)], ["error"]],
  ["a wildcard, in any case", [allow("IAM:pass*")], ["error"]],
  ["NotAction", [{ Effect: "Allow", NotAction: "s3:*", Resource: "*" }], ["error"]],
  ["NotAction that leaves it out", [{ Effect: "Allow", NotAction: "iam:*", Resource: "*" }], []],
  ["a resource that is no role", [allow("iam:*", "arn:aws:iam::*:user/*")], []],
  ["a guard", [under("StringEquals", "ec2.amazonaws.com")], []],
  ["an unknown service", [under("StringEquals", "%{service}")], []],
  ["every service", [under("StringLike", ["ec2.amazonaws.com", "*.amazonaws.com"])], ["error"]],
  ["a negated operator", [under("StringNotEquals", "lambda.amazonaws.com")], ["error"]],
  ["a presence test", [under("Null", "false")], ["error"]],
  ["IfExists", [under("StringEqualsIfExists", "ec2.amazonaws.com")], ["info"]],
  [
    "IfExists with the key required",
    [under("StringEqualsIfExists", "ec2.amazonaws.com", { Null: { "iam:PassedToService": false } })],
    [],
  ],
  [
    "a guarded statement beside an unguarded one",
    [under("StringEquals", "ec2.amazonaws.com"), allow("iam:*")],
    ["error"],
  ],
  ["a Deny that cancels it", [allow("iam:*"), deny("iam:PassRole")], []],
  ["a Deny of one role", [allow("iam:*"), deny("iam:PassRole", ROLE)], ["error"]],
  [
    "a Deny that guards it",
    [allow("iam:*"), deny("iam:PassRole", "*", { StringNotEquals: { "iam:PassedToService": "ec2.amazonaws.com" } })],
    [],
  ],
])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

test("underlines the action, says when every role can be passed, and cites the action's entry", () => {
  const text = policy(allow(["ec2:DescribeVpcs", "iam:PassRole"], "*", equals("aws:RequestedRegion", "eu-west-1")));
  const [finding] = findingsIn(text);
  expect(underlined(text, finding)).toBe('"iam:PassRole"');
  expect(finding.message).toContain("every role");
  expect(finding.help).toContain("a statement of its own");
  expect(finding.citations[0].url).toMatch(/list_iam\.html#list_iam-action-PassRole$/);
  expect(check(allow("iam:PassRole", ROLE))[0].message).not.toContain("every role");
});

test.each(["team_boundary.json", "ROSA-SCP.json", "permissionsBoundary.json"])("leaves %s alone", (name) => {
  expect(findingsIn(policy(allow("*")), name)).toEqual([]);
});
