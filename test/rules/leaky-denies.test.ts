import { describe, expect, test } from "vitest";
import { inEachFormat, MANAGED_POLICY } from "../helpers/formats.js";
import { allow, checker, deny, findingsIn, ROLE, severities } from "../helpers/policies.js";

const rules = ["ineffective-condition"];
const check = checker(rules[0]);

describe("MFA", () => {
  const PRESENT = "aws:MultiFactorAuthPresent";
  const when = (operator, key, value, action = "iam:*") => deny(action, "*", { [operator]: { [key]: value } });
  const weak = when("Bool", PRESENT, "false");
  const stale = when("NumericGreaterThan", "aws:MultiFactorAuthAge", "900");

  test.each([
    ["Bool", [weak], 1],
    ["a JSON Boolean", [when("Bool", PRESENT, false)], 1],
    ["NotAction", [{ ...weak, Action: undefined, NotAction: "iam:ListMFADevices" }], 1],
    ["a second key", [deny("*", "*", { Bool: { [PRESENT]: "false", "aws:ViaAWSService": "false" } })], 1],
    ["an age alone", [stale], 1],
    ["a Deny of keys for other actions", [weak, when("Null", PRESENT, "true", "s3:*")], 1],
    ["an Allow with no MFA", [weak, allow("iam:*")], 1],
    ["BoolIfExists", [when("BoolIfExists", PRESENT, "false")], 0],
    ["an age with IfExists", [when("NumericGreaterThanIfExists", "aws:MultiFactorAuthAge", "900")], 0],
    ["a Deny of keys beside it", [weak, when("Null", PRESENT, "true")], 0],
    ["an age beside a Deny of no MFA", [stale, when("BoolIfExists", PRESENT, "false", "*")], 0],
    ["an Allow that needs MFA", [stale, allow("iam:*", "*", { Bool: { [PRESENT]: "true" } })], 0],
    ["a Deny of callers with MFA", [when("Bool", PRESENT, "true")], 0],
    ["a role as principal", [{ ...weak, Principal: { AWS: ROLE } }], 0],
    ["roles alone", [deny("*", "*", { ...weak.Condition, ArnLike: { "aws:PrincipalArn": ROLE } })], 0],
  ])("%s", (_, statements, count) => {
    expect(severities(check(...statements))).toEqual(Array(count).fill("warning"));
  });

  test("gives the operator to write", () => {
    expect(check(weak)[0].help).toContain("`BoolIfExists`");
  });

  test.each(inEachFormat(MANAGED_POLICY, weak))("in %s", (_, text, path) => {
    expect(severities(findingsIn(text, path, { rules }))).toEqual(["warning"]);
  });

  test.each([
    ["User", ["warning"]],
    ["Role", []],
  ])("on a %s", (holder, expected) => {
    const Policies = [{ PolicyName: "mfa", PolicyDocument: { Statement: [weak] } }];
    const text = JSON.stringify({ Resources: { Holder: { Type: `AWS::IAM::${holder}`, Properties: { Policies } } } });
    expect(severities(findingsIn(text, "stack.json", { rules }))).toEqual(expected);
  });
});

describe("TLS", () => {
  const [BUCKET, OBJECTS] = ["arn:aws:s3:::ledger", "arn:aws:s3:::ledger/*"];
  const PLAIN = { Bool: { "aws:SecureTransport": "false" } };
  const refuse = (resource, action = "s3:*", condition = PLAIN) => ({
    ...deny(action, resource, condition),
    Principal: "*",
  });
  const missing = (findings) => findings.flatMap(({ resourceTypes }) => resourceTypes);

  test.each([
    ["objects alone", [refuse(OBJECTS)], ["bucket"]],
    ["the bucket alone", [refuse(BUCKET)], ["object"]],
    ["every action", [refuse(OBJECTS, "*")], ["bucket"]],
    ["a version of TLS", [refuse(OBJECTS, "s3:*", { NumericLessThan: { "s3:TlsVersion": "1.2" } })], ["bucket"]],
    ["one of two buckets", [refuse([BUCKET, OBJECTS, "arn:aws:s3:::audit/*"])], ["bucket"]],
    [
      "the bucket under another condition",
      [refuse(OBJECTS), refuse(BUCKET, "s3:*", { Null: { "aws:SourceVpc": "true" } })],
      ["bucket"],
    ],
    ["both", [refuse([BUCKET, OBJECTS])], []],
    ["both, in two statements", [refuse(BUCKET), refuse(OBJECTS)], []],
    ["a star that covers both", [refuse(`${BUCKET}*`)], []],
    ["every resource", [refuse("*")], []],
    ["every bucket", [refuse(["arn:aws:s3:::*", OBJECTS])], []],
    ["a folder", [refuse(`${BUCKET}/private/*`)], []],
    ["the bucket and a folder", [refuse([BUCKET, `${BUCKET}/private/*`])], []],
    ["actions on objects", [refuse(OBJECTS, ["s3:Get*", "s3:PutObject"])], []],
    ["an access point", [refuse("arn:aws:s3:eu-west-1:111122223333:accesspoint/a/object/*")], []],
    ["a Deny for another purpose", [refuse(OBJECTS, "s3:*", { Null: { "aws:SourceVpc": "true" } })], []],
  ])("%s", (_, statements, expected) => {
    expect(missing(check(...statements))).toEqual(expected);
  });

  test("gives the ARN to add", () => {
    expect(check(refuse(OBJECTS))[0].help).toContain(`\`"${BUCKET}"\``);
    expect(check(refuse(BUCKET))[0].help).toContain(`\`"${OBJECTS}"\``);
  });

  const carrier = { type: "AWS::S3::BucketPolicy", property: "PolicyDocument", terraform: "aws_s3_bucket_policy" };
  test.each(inEachFormat(carrier, refuse(OBJECTS)))("in %s", (_, text, path) => {
    expect(severities(findingsIn(text, path, { rules }))).toEqual(["warning"]);
  });

  const document = (name, resources, sources = "") => `
data "aws_iam_policy_document" "${name}" {
  source_policy_documents = [${sources}]
  statement {
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = ${resources}
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = [false]
    }
  }
}`;
  const inModule = (text) =>
    missing(
      findingsIn(
        `resource "aws_s3_bucket" "b" {\n bucket = "ledger"\n}
resource "aws_s3_bucket_policy" "p" {\n bucket = aws_s3_bucket.b.id\n policy = data.aws_iam_policy_document.top.json\n}${text}`,
        "main.tf",
        { rules },
      ),
    );

  test.each([
    ['["${aws_s3_bucket.b.arn}/*"]', ["bucket"]],
    ["[aws_s3_bucket.b.arn]", ["object"]],
    ['["${var.arn}/*"]', ["bucket"]],
    ['["arn:${var.partition}:s3:::${var.name}"]', ["object"]],
    ['[aws_s3_bucket.b.arn, "arn:aws:s3:::ledger/*"]', []],
    ['["arn:aws:s3:::${aws_s3_bucket.b.id}", "${aws_s3_bucket.b.arn}/*"]', []],
    ['[var.arn, "${aws_s3_bucket.b.arn}/*"]', []],
    ["concat([aws_s3_bucket.b.arn], var.more)", []],
    ["[var.arn]", []],
  ])("with references: %s", (resources, expected) => {
    expect(inModule(document("top", resources))).toEqual(expected);
  });

  test("counts a document that is merged in", () => {
    const top = document("top", '["${aws_s3_bucket.b.arn}/*"]', "data.aws_iam_policy_document.base.json");
    expect(inModule(top + document("base", "[aws_s3_bucket.b.arn]"))).toEqual([]);
  });
});
