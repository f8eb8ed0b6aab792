import { describe, expect, test } from "vitest";
import { documentOf } from "../helpers/deployments.js";
import { fix } from "../helpers/fix.js";
import { allow, checker, deny, equals, findingsIn, serious, severities } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { inTemplate, role, template } from "../helpers/roles.js";

const RULE = "tag-conditionable";
const check = checker(RULE);
const heldBy = (service, statements, more = {}) => inTemplate(RULE, { Job: role(service, statements), ...more });
const inFile = (path, text) => findingsIn(text, path, { rules: [RULE] });
const managed = (statements, Roles) => ({
  Type: "AWS::IAM::ManagedPolicy",
  Properties: { Roles, PolicyDocument: documentOf(...statements) },
});
const TAGGED = allow("ec2:StopInstances", "*", equals("aws:ResourceTag/team", "blue"));

describe("a workload", () => {
  test.each([
    ["sqs:SendMessage", "info"],
    ["ec2:DeleteTags", "info"],
    ["batch:TerminateJob", "info"],
    ["kms:DescribeKey", "info"],
    ["dynamodb:GetItem", "info"],
    ["sqs:*", "warning"],
    ["kms:Decrypt", "warning"],
    ["ec2:TerminateInstances", "warning"],
    ["ec2:*Volume", "warning"],
    ["ssm:SendCommand", "warning"],
    ["secretsmanager:GetSecretValue", "warning"],
    ["ssm:GetParametersByPath", "warning"],
    ["s3:Get*", "warning"],
  ])("with %s has %s", (action, severity) => expect(severities(heldBy("lambda", [allow(action)]))).toEqual([severity]));

  test("is told why a write is only info", () =>
    expect(heldBy("lambda", [allow("sns:Publish")])[0].message).toContain("chosen at run time"));

  test.each([
    ["sqs:SendMessage", "AWS::SQS::Queue", "aws_sqs_queue"],
    ["s3:PutObject", "AWS::S3::Bucket", "aws_s3_bucket"],
    ["rds-data:ExecuteStatement", "AWS::RDS::DBCluster", "aws_rds_cluster"],
    ["ecs:RunTask", "AWS::ECS::TaskDefinition", "aws_ecs_task_definition"],
    ["events:DisableRule", "AWS::Events::Rule", "aws_cloudwatch_event_rule"],
    ["autoscaling:SetDesiredCapacity", "AWS::AutoScaling::AutoScalingGroup", "aws_autoscaling_group"],
    ["elasticloadbalancing:ModifyRule", "AWS::ElasticLoadBalancingV2::ListenerRule", "aws_lb_listener_rule"],
    ["ec2:CreateSnapshot", "AWS::EC2::Volume", "aws_ebs_volume"],
  ])("is warned of %s beside %s", (action, Type, type) => {
    const terraform = (count) => `
      resource "${type}" "made" { count = ${count} }
      resource "aws_iam_role" "job" {}
      resource "aws_iam_role_policy" "job" {
        role   = aws_iam_role.job.id
        policy = jsonencode(${JSON.stringify(documentOf(allow(action)))})
      }`;
    expect(severities(heldBy("lambda", [allow(action)], { Made: { Type } }))).toEqual(["warning"]);
    expect([1, 0].flatMap((count) => severities(inFile("main.tf", terraform(count))))).toEqual(["warning", "info"]);
  });

  test("is not warned of a launch for the subnet that it only uses", () =>
    expect(serious(heldBy("lambda", [allow("ec2:RunInstances")], { Net: { Type: "AWS::EC2::Subnet" } }))).toEqual([]));

  test("is warned of any write once another role tests tags", () =>
    expect(severities(heldBy("lambda", [allow("sns:Publish")], { Other: role("ec2", [TAGGED]) }))).toEqual([
      "warning",
    ]));

  test("has one warning for the writes that one repair serves", () => {
    const found = heldBy("lambda", [allow(["sqs:CreateQueue", "sqs:DeleteQueue", "sns:Publish", "sqs:ListQueueTags"])]);
    expect(found.map(({ severity, actions }) => `${severity} ${actions}`)).toEqual([
      "warning sqs:CreateQueue,sqs:DeleteQueue",
      "info sns:Publish",
      "info sqs:ListQueueTags",
    ]);
  });

  test("is the only holder that is warned of reading every secret", () => {
    const read = allow("secretsmanager:GetSecretValue");
    const guarded = { ...read, Condition: equals("aws:CalledViaFirst", "athena.amazonaws.com") };
    const found = [check(read), heldBy("cloudformation", [read]), heldBy("lambda", [guarded])];
    expect(found.flatMap(severities)).toEqual(["info", "info", "info"]);
  });

  test("keeps a guard whose value is partly unknown", () => {
    const via = { "ForAnyValue:StringEquals": { "aws:CalledVia": [{ "Fn::Sub": "dynamodb.${AWS::URLSuffix}" }] } };
    expect(severities(heldBy("lambda", [allow("kms:Decrypt", "*", via)]))).toEqual(["info"]);
  });
});

describe("a holder that is broad on purpose", () => {
  const open = [allow("sqs:DeleteQueue"), allow("lambda:UpdateFunctionCode"), allow("kms:Decrypt")];
  const roles = allow(["iam:CreateRole", "iam:DeleteRole"], "arn:aws:iam::*:role/app-*");
  const whole = ["s3", "kinesis", "dynamodb", "states", "glue"];
  const People = { Type: "AWS::SSO::PermissionSet", Properties: { InlinePolicy: documentOf(...open) } };
  const ManagedPolicyArns = ["arn:aws:iam::aws:policy/AWSCloudFormationFullAccess"];

  test.each([
    ["a permission set", People],
    ["CloudFormation's role", role("cloudformation", open)],
    ["a maker of roles", role("codebuild", [...open, roles])],
    ["five whole services", role("lambda", [...open, allow(whole.map((service) => `${service}:*`))])],
    ["all of CloudFormation", role("codebuild", [...open, allow("cloudformation:*")])],
    ["all of CloudFormation, from AWS's policy", role("codebuild", open, { ManagedPolicyArns })],
  ])("has only info: %s", (_, Holder) => {
    const found = inTemplate(RULE, { Holder });
    expect(new Set(severities(found))).toEqual(new Set(["info"]));
    expect(found[0].message).toContain("may be intended");
  });

  test.each([
    ["named resources", whole.map((service) => allow(`${service}:*`, `arn:aws:${service}:*:*:shop`))],
    ["named stacks", [allow("cloudformation:*", "arn:aws:cloudformation:*:*:stack/shop/*")]],
    ["denied grants", [roles, deny("iam:*")]],
  ])("is not known by %s", (_, more) => expect(serious(heldBy("lambda", [...open, ...more]))).toHaveLength(3));

  test("does not excuse a workload that shares its policy", () => {
    const Shared = managed(open, [{ Ref: "Job" }, { Ref: "App" }]);
    expect(serious(heldBy("cloudformation", [], { App: role("ec2"), Shared }))).toHaveLength(3);
  });

  test("keeps a warning in a published policy", () => {
    expect(serious(check(...open, roles))).toHaveLength(3);
    expect(
      serious(inTemplate(RULE, { Own: managed([...open, allow("cloudformation:*")], ["made-elsewhere"]) })),
    ).toHaveLength(4);
    expect(severities(inTemplate(RULE, { Own: managed([...open, roles]) }))).toEqual(["info", "warning", "info"]);
  });
});

describe("whether a policy is published", () => {
  const document = documentOf(allow("sns:Publish"));
  const json = JSON.stringify(document);
  const kubernetes = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: "job" }, spec });
  const providerSpec = {
    kind: "AWSProviderSpec",
    statementEntries: [{ effect: "Allow", action: ["sns:Publish"], resource: "*" }],
  };
  const merged = `
    data "aws_iam_policy_document" "part" {
      statement {
        actions   = ["sns:Publish"]
        resources = ["*"]
      }
    }
    data "aws_iam_policy_document" "all" { source_policy_documents = [data.aws_iam_policy_document.part.json] }
    resource "aws_iam_policy" "all" { policy = data.aws_iam_policy_document.all.json }`;
  const attached = `${merged}
    resource "aws_iam_role" "job" {}
    resource "aws_iam_role_policy_attachment" "all" {
      role       = aws_iam_role.job.name
      policy_arn = aws_iam_policy.all.arn
    }`;
  const permissionSet = `resource "aws_ssoadmin_permission_set_inline_policy" "people" {
    permission_set_arn = var.set
    inline_policy      = jsonencode(${json})
  }`;

  test.each([
    ["a bare document", "warning", "p.json", document],
    [
      "a policy for a role made elsewhere",
      "warning",
      "t.json",
      template({ Own: managed(document.Statement, ["job"]) }),
    ],
    ["a merged document that nobody holds", "warning", "main.tf", merged],
    ["a merged document that a role holds", "info", "main.tf", attached],
    ["a permission set made elsewhere", "info", "main.tf", permissionSet],
    [
      "a CredentialsRequest",
      "warning",
      "r.json",
      kubernetes("cloudcredential.openshift.io/v1", "CredentialsRequest", { providerSpec }),
    ],
    [
      "an ACK policy",
      "warning",
      "r.json",
      kubernetes("iam.services.k8s.aws/v1alpha1", "Policy", { policyDocument: json }),
    ],
    [
      "an ACK role",
      "info",
      "r.json",
      kubernetes("iam.services.k8s.aws/v1alpha1", "Role", { inlinePolicies: { own: json } }),
    ],
    [
      "an eksctl account",
      "info",
      "c.json",
      {
        apiVersion: "eksctl.io/v1alpha5",
        iam: { serviceAccounts: [{ metadata: { name: "job" }, attachPolicy: document }] },
      },
    ],
    [
      "a SAM function",
      "info",
      "t.json",
      template({ Job: { Type: "AWS::Serverless::Function", Properties: { Policies: [document] } } }),
    ],
    [
      "a Serverless service",
      "info",
      "serverless.json",
      {
        service: "shop",
        provider: { name: "aws", iam: { role: { statements: document.Statement } } },
        functions: { job: { handler: "job.run" } },
      },
    ],
    [
      "an exported role",
      "info",
      "e.json",
      { RoleDetailList: [{ RoleName: "job", RolePolicyList: [{ PolicyName: "own", PolicyDocument: document }] }] },
    ],
  ])("%s: %s", (_, severity, path, content) =>
    expect(severities(inFile(path, typeof content === "string" ? content : JSON.stringify(content)))).toEqual([
      severity,
    ]),
  );

  test("a module, and the file that it reads, are judged as the strictest caller uses them", async () => {
    const caller = (more = "") => `${more}
      resource "aws_iam_role" "job" { name = "job" }
      module "grant" {
        source = "../grant"
        role   = aws_iam_role.job.name
      }`;
    const grant = (name, policy) => `resource "aws_iam_role_policy" "${name}" {
      role   = var.role
      policy = ${policy}
    }\n`;
    const { json: lint, write } = project({
      "grant/main.tf": `variable "role" {}\n${grant("inline", `jsonencode(${json})`)}${grant("read", 'file("${path.module}/p.json")')}`,
      "grant/p.json": json,
    });
    const found = async () => severities((await lint(`. --rule ${RULE}`)).findings);
    expect(await found()).toEqual(["warning", "warning"]);
    write({ "a/main.tf": caller() });
    expect(await found()).toEqual(["info", "info"]);
    write({ "b/main.tf": caller('resource "aws_sns_topic" "news" {}') });
    expect(await found()).toEqual(["warning", "warning"]);
  });
});

describe("fix", () => {
  const repaired = (...statements) => fix(template({ Job: role("lambda", statements) }), "t.json");

  test("repairs a read of every secret", () => {
    const { text, reasons } = repaired(allow("secretsmanager:GetSecretValue"));
    expect([reasons, inFile("t.json", text)]).toEqual([[], []]);
  });

  test("also repairs the writes that its first tag condition turns into warnings", () => {
    const { text, reasons } = repaired(allow("sqs:DeleteQueue"), allow("states:StartExecution"));
    expect([reasons, inFile("t.json", text)]).toEqual([[], []]);
  });

  test("repairs a read that the configuration raises", async () => {
    const { run } = project({
      "p.json": documentOf(allow("iam:GetRole")),
      "policy-lint.json": { rules: { [RULE]: "error" } },
    });
    expect((await run("p.json")).status).toBe(1);
    await run("fix p.json --tag team=blue --write");
    expect((await run("p.json")).status).toBe(0);
  });
});

describe("where others choose the targets", () => {
  const account = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: "111122223333" } };
  const mfa = { ...account, Condition: { Bool: { "aws:MultiFactorAuthPresent": "true" } } };
  const vendor = { ...account, Condition: equals("sts:ExternalId", "a") };
  const saml = {
    Effect: "Allow",
    Action: "sts:AssumeRoleWithSAML",
    Principal: { Federated: "arn:aws:iam::111122223333:saml-provider/a" },
  };

  test.each([
    ["MFA", [mfa], ["info", "warning", "info"]],
    ["SAML", [saml], ["info", "warning", "info"]],
    ["an external id", [vendor], ["info", "warning", "warning"]],
    ["MFA or nothing", [mfa, account], ["warning", "warning", "warning"]],
  ])("a role that needs %s", (_, trust, expected) => {
    const of = (action) =>
      severities(
        inTemplate(RULE, { Job: role("ec2", [allow(action)], { AssumeRolePolicyDocument: documentOf(...trust) }) }),
      );
    expect(["ec2:TerminateInstances", "sqs:*", "ssm:GetParameter"].flatMap(of)).toEqual(expected);
  });

  test("a deployed copy of a controller's policy is info", () => {
    const statements = [
      allow("ec2:DetachVolume"),
      allow("ec2:DeleteVolume", "*", equals("aws:ResourceTag/ebs.csi.aws.com/cluster", "true")),
    ];
    expect([severities(heldBy("ec2", statements)), severities(check(...statements))]).toEqual([["info"], ["warning"]]);
  });

  test("a role that creates any stack under a role is a deployer", () => {
    const of = (stack) =>
      heldBy("codebuild", [allow("kms:Decrypt"), allow("cloudformation:CreateStack", stack), allow("iam:PassRole")])[0]
        .severity;
    expect([of("*"), of("arn:aws:cloudformation:*:*:stack/app/*")]).toEqual(["info", "warning"]);
  });

  test("an administrator gains nothing from a tag", () =>
    expect(serious(heldBy("lambda", [allow("kms:Decrypt"), allow("iam:*")]))).toEqual([]));
});

describe("the help", () => {
  test("does not borrow a tag from another statement", () =>
    expect(check(allow("sqs:SendMessage"), TAGGED)[0].help).toContain("`aws:ResourceTag/KEY`"));

  test("says that a call on two resources needs the tag on both", () =>
    expect(check(allow("ec2:AttachVolume"))[0].help).toContain("is checked on `instance` and `volume`"));
});
