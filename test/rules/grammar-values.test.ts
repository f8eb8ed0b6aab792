import { describe, expect, test } from "vitest";
import { fix } from "../helpers/fix.js";
import { allow, deny, findingsIn, policy, ROLE, severities } from "../helpers/policies.js";
import { inStack, stack } from "../helpers/templates.js";

const rules = ["policy-grammar"];
const lint = (text, path = "p.json") => severities(findingsIn(text, path, { rules }));
const IAM = "arn:aws:iam::111122223333:";
const trusting = (Principal, Action = "sts:AssumeRole") => ({ Effect: "Allow", Principal, Action });

describe("a principal", () => {
  test.each([
    "*",
    { AWS: `${IAM}role/ci-*` },
    { AWS: "arn:aws:iam::*:root" },
    { AWS: `${IAM}group/dev` },
    { AWS: `${IAM}instance-profile/a` },
    { AWS: `${IAM}assumed-role/a/b` },
    { AWS: "arn:aws:sts::111122223333:assumed-role/a" },
    { AWS: "arn:aws:iam::11112222333:root" },
    { AWS: "arn:aws:iam::111122223333" },
    { AWS: "arn:aws:lambda:eu-west-1:111122223333:function:a" },
    { AWS: "11112222333" },
    { AWS: "deploy" },
    { AWS: "lambda.amazonaws.com" },
    { AWS: `${IAM}oidc-provider/a.com` },
    { Service: "*" },
    { Service: ROLE },
    { Service: "lambda.amazon.aws.com" },
    { Service: "eventbridge.amazonaws.com" },
    { Federated: ROLE },
    { Federated: `${IAM}oidc-provider/https://a.com` },
  ])("%j is refused", (principal) => expect(lint(policy(trusting(principal)))).toEqual(["error"]));

  test.each([
    { AWS: "*" },
    { AWS: "111122223333" },
    { AWS: `${IAM}root` },
    { AWS: `${IAM}role/path/a` },
    { AWS: `${IAM}user/a` },
    { AWS: "arn:aws:sts::111122223333:assumed-role/a/b" },
    { AWS: "arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1" },
    { AWS: "AROADBQP57FF2AEXAMPLE" },
    { AWS: "${account}" },
    { AWS: "arn:aws:iam::${account}:${who}" },
    { AWS: "arn:aws:iam::ACCOUNT_ID:root" },
    { AWS: "<role arn>" },
    { Service: "edgelambda.amazonaws.com" },
    { Service: "logs.eu-west-1.amazonaws.com" },
    { Service: "ec2.amazonaws.com.cn" },
    { Service: "alexa-appkit.amazon.com" },
    { Service: "ec2.${domain}" },
  ])("%j is fine", (principal) => expect(lint(policy(trusting(principal)))).toEqual([]));

  const [OIDC, SAML] = ["oidc", "saml"].map((kind) => ({ Federated: `${IAM}${kind}-provider/a` }));
  const ANYWHERE = { Service: "rolesanywhere.amazonaws.com" };

  test.each([
    [[trusting(OIDC)], ["warning"]],
    [[trusting(SAML, "sts:AssumeRoleWithWebIdentity")], ["warning"]],
    [[trusting({ AWS: ROLE }, "sts:AssumeRoleWithSAML")], ["warning"]],
    [[trusting(ANYWHERE, ["sts:AssumeRole", "sts:TagSession"])], ["warning"]],
    [[{ ...trusting(OIDC, "s3:GetObject"), Resource: "*" }], ["warning"]],
    [[trusting(OIDC, "sts:AssumeRole*")], []],
    [[trusting(OIDC), trusting(OIDC, "sts:AssumeRoleWithWebIdentity")], []],
    [[trusting(SAML, ["sts:AssumeRoleWithSAML", "sts:TagSession"])], []],
    [[trusting(ANYWHERE), trusting(ANYWHERE, ["sts:TagSession", "sts:SetSourceIdentity"])], []],
    [[{ ...trusting("*", "s3:GetObject"), Resource: "*" }], []],
  ])("with its action, %j gives %j", (statements, expected) => expect(lint(policy(...statements))).toEqual(expected));

  test.each([
    ["aws_iam_role.a.name", ["error"]],
    ["aws_iam_instance_profile.a.arn", ["error"]],
    ["aws_iam_role.a.arn", []],
    ["aws_iam_role.a.unique_id", []],
    ["aws_cloudfront_origin_access_identity.a.iam_arn", []],
  ])("%s gives %j", (reference, expected) => {
    const text = `resource "aws_iam_role" "b" {\n  assume_role_policy = jsonencode(${policy(trusting({ AWS: "X" })).replace('"X"', reference)})\n}\n`;
    expect(lint(text, "main.tf")).toEqual(expected);
  });

  test("that is misspelt is repaired", () =>
    expect(fix(policy(trusting({ Service: "lamda.amazonaws.com" }))).text).toBe(
      policy(trusting({ Service: "lambda.amazonaws.com" })),
    ));
});

test.each([
  ["aws_s3_bucket_policy", allow("kms:Decrypt", "arn:aws:s3:::a"), ["warning"]],
  ["aws_sqs_queue_policy", allow("sqs:SendMessage", "arn:aws:sns:*:*:a"), ["warning"]],
  ["aws_s3_bucket_policy", allow("s3:GetObject", "arn:aws:s3:::a/*"), []],
  ["aws_sns_topic_policy", allow("SNS:Publish"), []],
  ["aws_vpc_endpoint", allow("kms:Decrypt"), []],
])("%s with %j gives %j", (type, statement, expected) =>
  expect(
    lint(
      `resource "${type}" "a" {\n  policy = jsonencode(${policy({ ...statement, Principal: "*" })})\n}\n`,
      "main.tf",
    ),
  ).toEqual(expected),
);

describe("a resource control policy", () => {
  const guard = { ...deny("s3:*"), Principal: "*" };
  const inTemplate = (Content) =>
    JSON.stringify({
      Resources: {
        P: { Type: "AWS::Organizations::Policy", Properties: { Type: "RESOURCE_CONTROL_POLICY", Content } },
      },
    });

  test.each([
    [{ Effect: "Allow" }, ["error"]],
    [{ Principal: { AWS: "111122223333" } }, ["error"]],
    [{ Principal: undefined, NotPrincipal: { AWS: ROLE } }, ["error"]],
    [{ Action: undefined, NotAction: "s3:GetObject" }, ["error"]],
    [{ Action: "*" }, ["error"]],
    [{ Action: "ec2:*" }, ["info"]],
    [{}, []],
    [{ Action: ["sts:AssumeRole", "kms:*"] }, []],
    [{ Resource: undefined, NotResource: "arn:aws:s3:::a" }, []],
    [{ Effect: "Allow", Action: "*" }, []],
  ])("with %j gives %j, in a template or by its file's name", (change, expected) => {
    const text = policy({ ...guard, ...change });
    expect(lint(inTemplate(JSON.parse(text)))).toEqual(expected);
    expect(lint(text, "perimeter_rcp.json")).toEqual(expected);
    expect(lint(text, "grcpx.json")).toEqual([]);
  });

  test("needs the current version", () => {
    expect(lint(inTemplate({ Statement: [guard] }))).toEqual(["error"]);
    expect(lint(inTemplate({ Version: "2008-10-17", Statement: [guard] }))).toEqual(["error"]);
  });
});

describe("a policy variable", () => {
  test.each([
    ["${aws:username/*", ["error"]],
    ["${}", ["error"]],
    ["${ aws:username }", ["error"]],
    ["${aws:user name}", ["error"]],
    ["${aws:PrincipalTag/team, none}", ["error"]],
    ["${aws:PrincipalTag/team, 'none}", ["error"]],
    ["${aws:usernam}", ["warning"]],
    ["${aws:username}", []],
    ["${aws:PrincipalTag/team, 'a, b'}", []],
    ["${aws:PrincipalTag/cost centre}", []],
    ["${aws:PrincipalTag/${key}}", []],
    ["${*}${$}", []],
    ["${env:STAGE, dev}", []],
    ["${AWS::Region}", []],
  ])("%s gives %j", (text, expected) =>
    expect(lint(policy(allow("s3:GetObject", `arn:aws:s3:::a/${text}`)))).toEqual(expected),
  );

  test.each([
    [allow("s3:${aws:username}"), ["error"]],
    [allow("s3:*", "*", { NumericEquals: { "s3:max-keys": "${aws:PrincipalTag/keys}" } }), ["error"]],
    [allow("s3:*", "*", { NumericEquals: { "s3:max-keys": "${opt:keys}" } }), []],
    [allow("s3:*", "*", { Bool: { "aws:SecureTransport": "${aws:PrincipalTag/tls}" } }), []],
    [allow("s3:*", "*", { Bool: { "aws:SecureTransport": ["true", "false"] } }), ["warning"]],
    [allow("s3:*", "*", { StringEquals: { "s3:prefix": ["a", 1] } }), ["info"]],
  ])("or value in %j gives %j", (statement, expected) => expect(lint(policy(statement))).toEqual(expected));

  test("is plain text in the 2008 language", () => {
    const old = (resource) => lint(policy(allow("s3:GetObject", resource)).replace("2012", "2008"));
    expect(old("arn:aws:s3:::a/${aws:username}")).toEqual(["warning"]);
    expect(old("arn:aws:s3:::a/${prefix}")).toEqual([]);
  });
});

describe("Fn::Sub", () => {
  const on = (resource) => `Action: s3:GetObject, Resource: ${resource}`;

  test.each([
    ['"arn:aws:s3:::${AWS::AccountId}/*"', '!Sub "arn:aws:s3:::${AWS::AccountId}/*"'],
    ['"${Bucket.Arn}/*"', '!Sub "${Bucket.Arn}/*"'],
    ['"arn:aws:s3:::${Env}/*"', '!Sub "arn:aws:s3:::${Env}/*"'],
    ['"arn:aws:s3:::a/${!aws:username}"', '"arn:aws:s3:::a/${aws:username}"'],
    ['!Sub "arn:aws:s3:::${Env}/${aws:username}"', '!Sub "arn:aws:s3:::${Env}/${!aws:username}"'],
    ['!Sub "arn:aws:s3:::${AWS:AccountId}/*"', '!Sub "arn:aws:s3:::${AWS::AccountId}/*"'],
  ])("%s is an error, and is repaired", (wrong, right) => {
    expect(severities(inStack(rules, on(wrong)))).toEqual(["error"]);
    expect(inStack(rules, on(right))).toEqual([]);
    expect(fix(stack(on(wrong)), "t.yaml").text).toBe(stack(on(right)));
  });

  test("is missed within a Join, a condition and a string of JSON", () => {
    expect(inStack(rules, on('!Join ["", ["arn:aws:s3:::${Env}", "/*"]]'))).toHaveLength(1);
    expect(
      inStack(rules, `${on('"*"')}, Condition: { StringEquals: { "aws:SourceAccount": "\${AWS::AccountId}" } }`),
    ).toHaveLength(1);
    const text = policy(allow("s3:GetObject", "arn:aws:s3:::${AWS::AccountId}/*"));
    const holding = (PolicyDocument) =>
      JSON.stringify({ Resources: { P: { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument } } } });
    expect(lint(holding(text))).toEqual(["error"]);
    expect(lint(holding({ "Fn::Sub": text }))).toEqual([]);
  });

  test("is not needed for what another tool fills in", () => {
    expect(inStack(rules, on('"arn:aws:s3:::${bucket}/*"'))).toEqual([]);
    expect(inStack(rules, on('"arn:aws:s3:::${self:service}-${AWS::Region}/*"'))).toEqual([]);
    expect(inStack(rules, on('!Sub ["arn:aws:s3:::${a}/*", { a: !ImportValue b }]'))).toEqual([]);
  });
});

test("Fargate is a service principal, as for the key of its storage", () => {
  const naming = (service) => {
    const statement = {
      Effect: "Allow",
      Principal: { Service: `${service}.amazonaws.com` },
      Action: "kms:Decrypt",
      Resource: "*",
    };
    return findingsIn(policy(statement), "key.json", { rules: ["policy-grammar"] }).filter(({ message }) =>
      message.includes("principal"),
    ).length;
  };
  expect(["fargate", "ecs-task"].map(naming)).toEqual([0, 1]);
});

test("a null among the resources that a module is given is the module's to handle", () => {
  const text = `module "job" {
    source            = "terraform-aws-modules/lambda/aws"
    policy_statements = { read = { effect = "Allow", actions = ["sqs:ReceiveMesage"], resources = [null] } }
  }`;
  expect(findingsIn(text, "main.tf").map(({ rule }) => rule)).toEqual(["unknown-action"]);
});
