import { expect, test } from "vitest";
import { allow, checker, equals, KEY, severities } from "../helpers/policies.js";

const check = checker("kms-create-grant");
const forAws = (value) => ({ Bool: { "kms:GrantIsForAWSResource": value } });
const via = (value) => ({ StringLike: { "kms:ViaService": value } });

test.each([
  ["nothing", undefined, ["error"]],
  ["a false flag", forAws(false), ["error"]],
  ["BoolIfExists", { BoolIfExists: { "kms:GrantIsForAWSResource": true } }, ["error"]],
  ["every service", via("*.amazonaws.com"), ["error"]],
  ["every service of a region", via("*.eu-west-1.amazonaws.com"), ["error"]],
  ["the grantee", equals("kms:GranteePrincipal", "arn:aws:iam::111122223333:role/a"), ["warning"]],
  ["the flag", forAws(true), ["warning"]],
  ["the service", via("ec2.*.amazonaws.com"), ["info"]],
  ["both", { ...forAws("true"), ...via("ec2.*.amazonaws.com") }, []],
])("guarded by %s", (_, condition, expected) =>
  expect(severities(check(allow("kms:CreateGrant", KEY, condition)))).toEqual(expected),
);

test("an alias is not a key, and a key policy is not an identity policy", () => {
  expect(check(allow("kms:*", "arn:aws:kms:*:*:alias/a"))).toEqual([]);
  expect(check({ ...allow("kms:*"), Principal: { AWS: "111122223333" } })).toEqual([]);
});
