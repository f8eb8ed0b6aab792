import { describe, expect, test } from "vitest";
import { counterpartOf } from "../../src/access-analyzer/codes.js";
import { documentOf } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { checker, equals, findingsIn, policy, severities } from "../helpers/policies.js";
import { inTemplate } from "../helpers/roles.js";

const RULE = "open-principal";
const check = checker(RULE);
const like = (key, value) => ({ StringLike: { [key]: value } });
const inTerraform = (text) => severities(findingsIn(text, "main.tf", { rules: [RULE] }));

describe("everyone", () => {
  const assume = (Condition) => ({ Effect: "Allow", Principal: { AWS: "*" }, Action: "sts:AssumeRole", Condition });
  const use = (Action, Condition, Resource = "arn:aws:s3:::a/*") => ({
    Effect: "Allow",
    Principal: "*",
    Action,
    Resource,
    Condition,
  });
  const refuse = (Condition) => ({ ...use("s3:*", Condition), Effect: "Deny" });
  const PUT = use("s3:PutObject");

  test.each([
    ["no condition", undefined, ["error"]],
    ["the role's own organisation", equals("aws:ResourceOrgID", "${aws:PrincipalOrgID}"), []],
    ["the role's own account", equals("aws:ResourceAccount", "${aws:PrincipalAccount}"), []],
    [
      "any organisation but the role's",
      { StringNotEquals: { "aws:ResourceOrgID": "${aws:PrincipalOrgID}" } },
      ["error"],
    ],
    ["the organisation of the role alone", equals("aws:ResourceOrgID", "o-a1b2c3d4e5"), ["error"]],
    ["an external id", equals("sts:ExternalId", "a"), ["error"]],
    ["a tag of the caller's", equals("aws:PrincipalTag/team", "a"), ["error"]],
    ["a role of any account", { ArnLike: { "aws:PrincipalArn": "arn:aws:iam::*:role/ci" } }, ["error"]],
    ["all accounts but one", { StringNotEquals: { "aws:PrincipalAccount": "111122223333" } }, ["error"]],
    ["an organisation, if there is one", { StringEqualsIfExists: { "aws:PrincipalOrgID": "o-1" } }, ["error"]],
    ["any organisation", like("aws:PrincipalOrgID", "*"), ["error"]],
    ["an organisation", equals("aws:PrincipalOrgID", "o-1"), []],
    ["a unit of it", { "ForAnyValue:StringLike": { "aws:PrincipalOrgPaths": "o-1/*" } }, []],
    ["an account, which every call has", { StringEqualsIfExists: { "aws:PrincipalAccount": "111122223333" } }, []],
    ["roles of one account", { ArnLike: { "aws:PrincipalArn": "arn:aws:iam::111122223333:role/*" } }, []],
    ["an account that is not known", equals("aws:PrincipalAccount", "${account}"), []],
    ["a condition that is not known", "${condition}", []],
  ])("a role, with %s", (_, condition, expected) => expect(severities(check(assume(condition)))).toEqual(expected));

  test.each([
    ["writing", [PUT], ["warning"]],
    ["reading", [use("s3:GetObject")], ["warning"]],
    ["NotPrincipal", [{ ...PUT, Principal: undefined, NotPrincipal: { AWS: "111122223333" } }], ["warning"]],
    ["over TLS", [PUT, refuse({ Bool: { "aws:SecureTransport": "false" } })], ["warning"]],
    ["from any address", [use("s3:PutObject", { IpAddress: { "aws:SourceIp": "0.0.0.0/0" } })], ["warning"]],
    [
      "through a service",
      [use("kms:Decrypt", equals("kms:ViaService", "s3.eu-west-1.amazonaws.com"), "*")],
      ["warning"],
    ],
    ["writing that is called public", [{ ...PUT, Sid: "Public" }], ["warning"]],
    ["reading that is called public", [{ ...use("s3:GetObject"), Sid: "PublicRead" }], ["info"]],
    ["a secret header", [use("s3:GetObject", equals("aws:Referer", "a"))], ["info"]],
    ["an API", [use("execute-api:Invoke", undefined, "*")], ["info"]],
    ["what may be an endpoint's", [use("s3:*", undefined, "*")], ["info"]],
    ["from one network", [use("s3:PutObject", { IpAddress: { "aws:SourceIp": "192.0.2.0/24" } })], []],
    ["from one account", [use("kms:Decrypt", equals("kms:CallerAccount", "111122223333"), "*")], []],
    ["from one bucket", [use("sqs:SendMessage", { ArnLike: { "aws:SourceArn": "arn:aws:s3:*:*:a" } }, "*")], []],
    ["with a Deny of other endpoints", [PUT, refuse({ StringNotEquals: { "aws:SourceVpce": "vpce-1" } })], []],
    ["a Deny alone", [refuse()], []],
    ["a named account", [{ ...PUT, Principal: { AWS: "111122223333" } }], []],
  ])("a resource: %s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

  test.each([
    ["AWS::S3::BucketPolicy", ["warning"]],
    ["AWS::EC2::VPCEndpoint", []],
  ])("on %s", (Type, expected) =>
    expect(severities(inTemplate(RULE, { It: { Type, Properties: { PolicyDocument: documentOf(PUT) } } }))).toEqual(
      expected,
    ),
  );

  test("a statement that the deployer must switch on is info", () => {
    const top = { Parameters: { P: { Type: "String" } }, Conditions: { C: { "Fn::Equals": [{ Ref: "P" }, "x"] } } };
    const PolicyDocument = documentOf({ "Fn::If": ["C", PUT, { Ref: "AWS::NoValue" }] });
    expect(
      severities(inTemplate(RULE, { It: { Type: "AWS::S3::BucketPolicy", Properties: { PolicyDocument } } }, top)),
    ).toEqual(["info"]);
  });

  test("Terraform's endpoint is none", () =>
    expect(inTerraform(`resource "aws_vpc_endpoint" "s3" {\n  policy = jsonencode(${policy(PUT)})\n}`)).toEqual([]));
});

describe("OIDC", () => {
  const [GITHUB, GITLAB, EKS] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "oidc.eks.eu-west-1.amazonaws.com/id/A1",
  ];
  const trust = (host, Condition) => ({
    Effect: "Allow",
    Principal: { Federated: `arn:aws:iam::111122223333:oidc-provider/${host}` },
    Action: "sts:AssumeRoleWithWebIdentity",
    Condition,
  });
  const audience = (host, value = "sts.amazonaws.com") => equals(`${host}:aud`, value);

  test.each([
    [GITHUB, "*", "error"],
    [GITHUB, "repo:*", "error"],
    [GITHUB, "repo:*/app:*", "error"],
    [GITHUB, "*:ref:refs/heads/main", "error"],
    [GITHUB, "repo:acme*", "warning"],
    [GITHUB, "repo:acme/*", "info"],
    [GITHUB, "repo:acme/app", "warning"],
    [GITHUB, "acme/app:*", "warning"],
    [GITHUB, "repo:app:*", "warning"],
    [GITHUB, "repo:acme/app:ref:main", "warning"],
    [GITHUB, "repo:acme/app:refs/heads/main", "warning"],
    [GITHUB, "repo:acme/app:*", undefined],
    [GITHUB, "repo:acme/app-*", undefined],
    [GITHUB, "repo:acme@1/app@2:pull_request", undefined],
    [GITHUB, "repo:acme/app:environment:live", undefined],
    [GITHUB, "repo:acme/app:job_workflow_ref:acme/ci/*", undefined],
    [GITHUB, "repository_owner_id:1:*", undefined],
    [GITHUB, "repo:${repository}:*", undefined],
    [GITHUB, "repo:${repository}", undefined],
    [GITHUB, "repo:${owner}/app", "warning"],
    [GITHUB, "repo:${owner}/${name}", "info"],
    [GITHUB, "repo:${owner}/${name}:ref:refs/heads/${branch}", undefined],
    [GITHUB, "<SUBJECT>", undefined],
    [GITLAB, "project_path:*", "error"],
    [GITLAB, "project_path:acme/app", "warning"],
    [GITLAB, "project_path:acme/team/app:ref_type:branch:ref:main", undefined],
    [GITLAB, "project_path:acme/app:*", undefined],
    [EKS, "system:serviceaccount:*", "warning"],
    [EKS, "system:serviceaccount:*:*", "warning"],
    [EKS, "system:serviceaccount:*:app", "info"],
    [EKS, "system:serviceaccount:app", "warning"],
    [EKS, "system:serviceaccounts:web:app", "warning"],
    [EKS, "system:serviceaccount:web:*", undefined],
    [EKS, "system:serviceaccount:web:app", undefined],
    ["login.example.com", "*", "warning"],
    ["login.example.com", "anything", undefined],
  ])("%s with the subject %s", (host, subject, expected) =>
    expect(severities(check(trust(host, like(`${host}:sub`, subject))))).toEqual(expected ? [expected] : []),
  );

  test.each([
    ["GitHub with no condition", trust(GITHUB), ["error"]],
    ["GitLab with an audience", trust(GITLAB, audience(GITLAB, "https://gitlab.com")), ["error"]],
    ["EKS with an audience", trust(EKS, audience(EKS)), ["warning"]],
    ["only a branch", trust(GITHUB, equals(`${GITHUB}:ref`, "refs/heads/main")), ["error"]],
    ["all subjects but one", trust(GITHUB, { StringNotLike: { [`${GITHUB}:sub`]: "repo:evil/*" } }), ["error"]],
    ["one wide subject among others", trust(GITHUB, like(`${GITHUB}:sub`, ["repo:acme/app:*", "repo:*"])), ["error"]],
    ["a key with a scheme", trust(EKS, equals(`https://${EKS}:sub`, "system:serviceaccount:a:b")), ["warning"]],
    ["another cluster's key", trust(EKS, equals(`${EKS}2:sub`, "system:serviceaccount:a:b")), ["warning"]],
    ["Cognito with no pool", trust("cognito-identity.amazonaws.com"), ["error"]],
    ["Cognito with one", trust("cognito-identity.amazonaws.com", audience("cognito-identity.amazonaws.com", "a")), []],
    ["an unknown provider with no condition", trust("login.example.com"), ["warning"]],
    ["one with its own audience", trust("login.example.com", audience("login.example.com", "app")), []],
    ["only the owner's id, which IAM refuses", trust(GITHUB, equals(`${GITHUB}:repository_owner_id`, "1")), ["error"]],
    [
      "a set operator on the subject",
      trust(GITHUB, { "ForAllValues:StringLike": { [`${GITHUB}:sub`]: "repo:acme/app:*" } }),
      [],
    ],
    ["a literal star, which is ineffective-condition's", trust(GITHUB, equals(`${GITHUB}:sub`, "repo:*")), []],
    ["a host that is not known", trust("${issuer}", equals("${issuer}:sub", "system:serviceaccount:a:b")), []],
    ["a key that is not known", trust(GITHUB, equals("${key}", "a")), []],
    [
      "a Deny of other subjects",
      [
        trust(GITHUB, like(`${GITHUB}:sub`, "repo:*")),
        { ...trust(GITHUB, { StringNotLike: { [`${GITHUB}:sub`]: "repo:acme/app:*" } }), Effect: "Deny" },
      ],
      [],
    ],
  ])("%s", (_, statements, expected) => expect(severities(check(...[statements].flat()))).toEqual(expected));

  const document = (provider, rest) => `data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    principals {
      type        = "Federated"
      identifiers = [${provider}]
    }
    ${rest}
  }
}`;
  const body = (key, value) => `{\n test = "StringLike"\n variable = "${key}"\n values = [${value}]\n }`;

  test.each([
    ["a provider known by its name", "aws_iam_openid_connect_provider.github.arn", "", ["warning"]],
    [
      "one known by its audience's key",
      "var.provider",
      `condition ${body(`${GITHUB}:aud`, '"sts.amazonaws.com"')}`,
      ["error"],
    ],
    [
      "a cluster's, with an audience",
      "module.eks.oidc_provider_arn",
      `condition ${body("${module.eks.oidc_provider}:aud", '"sts.amazonaws.com"')}`,
      ["warning"],
    ],
    [
      "a cluster's, with a subject",
      "module.eks.oidc_provider_arn",
      `condition ${body("${module.eks.oidc_provider}:sub", "var.subject")}`,
      [],
    ],
    [
      "a subject that the caller may leave out",
      "aws_iam_openid_connect_provider.github.arn",
      `dynamic "condition" {\n for_each = var.subject != "" ? [1] : []\n content ${body(`${GITHUB}:sub`, "var.subject")}\n }`,
      ["info"],
    ],
  ])("Terraform: %s", (_, provider, rest, expected) => expect(inTerraform(document(provider, rest))).toEqual(expected));

  test("Access Analyzer has the same check", () =>
    expect(counterpartOf("MISSING_GITHUB_REPO_CONDITION_KEY").rule).toBe(RULE));
});

describe("Pod Identity", () => {
  const PODS = "pods.eks.amazonaws.com";
  const trust = (Action, Service = PODS) => ({ Effect: "Allow", Principal: { Service }, Action });

  test.each([
    ["without tags", [trust("sts:AssumeRole")], ["warning"]],
    [
      "with tags for another service",
      [trust("sts:AssumeRole"), trust("sts:TagSession", "ec2.amazonaws.com")],
      ["warning"],
    ],
    ["with tags", [trust(["sts:AssumeRole", "sts:TagSession"])], []],
    ["with tags in another statement", [trust("sts:AssumeRole"), trust("sts:TagSession")], []],
    ["with a wildcard", [trust("sts:*")], []],
    ["with an action that is not known", [trust(["sts:AssumeRole", "${more}"])], []],
    ["EKS itself", [trust("sts:AssumeRole", "eks.amazonaws.com")], []],
  ])("%s", (_, statements, expected) => expect(severities(check(...statements))).toEqual(expected));

  test("is repaired under --widen, and for no other principal", () => {
    const text = policy(trust("sts:AssumeRole"));
    expect(JSON.parse(fix(text).text).Statement).toEqual([trust(["sts:AssumeRole", "sts:TagSession"])]);
    expect(fix(text, "p.json", { widens: false }).text).toBe(text);
    const shared = policy(trust("sts:AssumeRole", [PODS, "ec2.amazonaws.com"]));
    expect(fix(shared).text).toBe(shared);
  });

  test("is repaired in Terraform's blocks", () => {
    const text = `data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["${PODS}"]
    }
  }
}\n`;
    expect(fix(text, "main.tf").text).toBe(text.replace('Role"]', 'Role", "sts:TagSession"]'));
  });
});

test("a policy in a recorded CloudTrail event is not linted", () => {
  const bucketPolicy = documentOf({ Effect: "Allow", Principal: "*", Action: "s3:*", Resource: "arn:aws:s3:::a/*" });
  const under = (key) =>
    severities(findingsIn(JSON.stringify({ [key]: { bucketPolicy } }), "a.json", { rules: [RULE] }));
  expect([under("requestParameters"), under("settings")]).toEqual([[], ["warning"]]);
});
