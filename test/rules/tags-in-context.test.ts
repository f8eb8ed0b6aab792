import { expect, test } from "vitest";
import { documentOf } from "../helpers/deployments.js";
import { allow, checker, equals, policy, serious, severities } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { inTemplate, role, template, trusting } from "../helpers/roles.js";

const RULE = "tag-conditionable";
const check = checker(RULE);
const LOGS = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"];
const INTERFACES = ["ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface"];
const GROUP = { Logs: { Type: "AWS::Logs::LogGroup" } };
const heldBy = (service, statements, more = {}) => inTemplate(RULE, { Job: role(service, statements), ...more });

test.each([
  ["logs", LOGS, "info"],
  ["metrics", ["cloudwatch:PutMetricData"], "info"],
  ["a list that the reference classes as more", ["glue:List*"], "info"],
  ["a read that the reference classes as more", ["billing:Get*"], "info"],
  ["data quality runs", ["glue:StartDataQualityRule*"], "info"],
  ["the one recorder of a region", ["config:StopConfigurationRecorder"], "info"],
  ["mail", ["ses:SendRawEmail"], "info"],
  ["the SSM agent", ["ssm:UpdateInstanceInformation", "ssm:PutInventory"], "info"],
  ["the ECS agent", ["ecs:Poll", "ecs:CreateCluster", "ecs:Submit*"], "info"],
  ["a cluster that no agent makes", ["ecs:CreateCluster"], "warning"],
  ["a pull-through cache", ["ecr:CreateRepository", "ecr:BatchImportUpstreamImage"], "info"],
  ["a repository that no pull makes", ["ecr:CreateRepository"], "warning"],
  ["network interfaces, with no trust policy in sight", INTERFACES, "warning"],
  ["the one detector of a region", ["guardduty:DeleteDetector"], "info"],
  ["one of many filters", ["guardduty:DeleteFilter"], "warning"],
  ["a wildcard that deletes logs too", ["logs:*"], "warning"],
])("in a bare document: %s", (_, actions, severity) => expect(severities(check(allow(actions)))).toEqual([severity]));

test.each([
  ["lambda", INTERFACES, "info"],
  ["firehose.${AWS::URLSuffix}", INTERFACES, "info"],
  ["glue.eu-west-1.amazonaws.com", INTERFACES, "info"],
  ["ec2", INTERFACES, "warning"],
  ["ecs-tasks", INTERFACES, "warning"],
  ["lambda", ["ec2:AttachNetworkInterface"], "warning"],
  ["lambda", ["logs:DeleteLogGroup"], "warning"],
  ["ecs", ["elasticloadbalancing:RegisterTargets"], "info"],
  ["cognito-idp", ["sns:Publish"], "info"],
  ["lambda", ["sns:Publish"], "warning"],
  ["codebuild", ["codebuild:CreateReportGroup", "codebuild:CreateReport"], "info"],
  ["dlm", ["ec2:DeleteSnapshot"], "info"],
  ["lambda", ["ec2:DeleteSnapshot"], "warning"],
  ["application-autoscaling", ["cloudwatch:PutMetricAlarm"], "info"],
  ["application-autoscaling", ["ecs:UpdateService"], "warning"],
  ["batch", ["ecs:DeleteCluster", "autoscaling:DeleteAutoScalingGroup", "ec2:RequestSpotFleet"], "info"],
  ["batch", ["dynamodb:DeleteTable"], "warning"],
  ["batch", ["ec2:*"], "warning"],
  ["spotfleet", ["ec2:RunInstances", "ec2:TerminateInstances"], "info"],
  ["elasticmapreduce", ["ec2:DeleteSecurityGroup", "ec2:TerminateInstances"], "info"],
  ["eks", ["elasticloadbalancing:DeleteLoadBalancer", "ec2:DeleteVolume"], "info"],
  ["codedeploy", ["autoscaling:DeleteLifecycleHook"], "info"],
  ["vmie", ["ec2:CopySnapshot", "ec2:RegisterImage"], "info"],
])("assumed by %s: %s", (service, actions, severity) => {
  // With a tag condition in the unit, every write that a tag can confine is a warning.
  const tagged = allow("sqs:PurgeQueue", "*", equals("aws:ResourceTag/team", "blue"));
  expect(severities(heldBy(service, [allow(actions), tagged]))).toEqual([severity]);
});

test.each([
  ["glue:CreatePartition", ["catalog*", "database/shop", "table/shop/items"], []],
  ["glue:UpdateTable", ["catalog", "database/*", "table/shop/items"], []],
  ["glue:UpdateTable", ["catalog*", "database/shop", "table/*"], ["warning"]],
  ["glue:UpdateDatabase", ["catalog", "database/*"], ["warning"]],
  ["glue:UpdateCatalog", ["catalog*"], ["warning"]],
  ["glue:TagResource", ["database/*"], ["warning"]],
])("%s on %s: a parent alone opens no child", (action, resources, expected) => {
  const arns = resources.map((resource) => `arn:aws:glue:*:*:${resource}`);
  expect(severities(check(allow(action, arns)))).toEqual(expected);
});

test("Identity Center's one instance opens no permission set", () => {
  const on = (set) =>
    allow("sso:UpdatePermissionSet", ["arn:aws:sso:::instance/*", `arn:aws:sso:::permissionSet/${set}`]);
  expect([severities(check(on("ssoins-1/ps-1"))), severities(check(on("*")))]).toEqual([[], ["warning"]]);
});

test("logs are a warning only where the holder's own code has a group to name, and the advice is its ARN", () => {
  expect(severities(heldBy("ec2", [allow(LOGS)]))).toEqual(["info"]);
  expect(severities(heldBy("lambda", [allow(LOGS)], GROUP))).toEqual(["info"]);
  expect(severities(heldBy("states", [allow(LOGS)], GROUP))).toEqual(["info"]);
  const [{ severity, help }] = heldBy("ec2", [allow(LOGS)], GROUP);
  expect([severity, help.includes("log-group:NAME"), help.includes("Tag/")]).toEqual(["warning", true, false]);
});

test("logs with a group to name are a warning where one branch of the trust policy is known", () => {
  const either = { "Fn::If": ["Own", trusting("ec2"), { Ref: "Given" }] };
  const found = (AssumeRolePolicyDocument) =>
    severities(inTemplate(RULE, { Job: role("ec2", [allow(LOGS)], { AssumeRolePolicyDocument }), ...GROUP }));
  expect([found(either), found({ Ref: "Given" })]).toEqual([["warning"], ["info"]]);
});

test("the advice on network interfaces says first that it may not apply, where the trust policy is not known", () => {
  expect(check(allow(INTERFACES))[0].help).toMatch(/^Who assumes this role is not known/);
  const AssumeRolePolicyDocument = documentOf({
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { Service: { Ref: "Who" } },
  });
  const [{ help }] = inTemplate(RULE, { Job: role("ec2", [allow(INTERFACES)], { AssumeRolePolicyDocument }) });
  expect(help).toMatch(/^Who assumes this role is not known/);
  expect(heldBy("ec2", [allow(INTERFACES)])[0].help).not.toContain("Who assumes");
});

test("names the key that does confine a metric, and keeps the tag off it", () => {
  const [warning, info] = check(allow(["sqs:DeleteQueue", "cloudwatch:PutMetricData"]));
  expect(warning).toMatchObject({ severity: "warning", actions: ["sqs:DeleteQueue"] });
  expect(warning.help).toContain("Keep the condition off `cloudwatch:PutMetricData`");
  expect(info.help).toContain("`cloudwatch:namespace`");
  expect(info.citations.at(-1).url).toContain("namespace");
});

test("a metric that is confined by its namespace is no finding", () =>
  expect(check(allow("cloudwatch:PutMetricData", "*", equals("cloudwatch:namespace", "shop")))).toEqual([]));

test("a call on many types gets no example of one, and is told of what AWS publishes", () =>
  expect(check(allow("ssm:SendCommand"))[0].help).toMatch(/^Name the resources, or.*`document` that AWS publishes/));

test("says which of a call's resources a tag condition would shut out", () =>
  expect(check(allow("kms:CreateAlias"))[0].help).toContain("also needs `alias`, which cannot carry a tag"));

test("a copy of the load balancer controller's policy keeps only what was added to it", () => {
  const own = allow("ec2:DeleteSecurityGroup", "*", { Null: { "aws:ResourceTag/elbv2.k8s.aws/cluster": "false" } });
  const open = allow(["ec2:RevokeSecurityGroupIngress", "ec2:DeleteVpc"]);
  expect(serious(check(own, open)).map(({ actions }) => actions)).toEqual([["ec2:DeleteVpc"]]);
  expect(serious(check(open))[0].actions).toHaveLength(2);
});

test.each([
  ["the caller's own ARN", equals("aws:ARN", "${ec2:SourceInstanceARN}"), "info"],
  ["a key that the call never carries", equals("kms:ViaService", "ec2.eu-west-1.amazonaws.com"), "info"],
  ["a forwarded call", { "ForAnyValue:StringEquals": { "aws:CalledVia": "cloudformation.amazonaws.com" } }, "info"],
  ["a direct call", { Bool: { "aws:ViaAWSService": "false" } }, "warning"],
  ["an address", { IpAddress: { "aws:SourceIp": "192.0.2.0/24" } }, "warning"],
])("a guard on %s", (_, condition, severity) =>
  expect(severities(check(allow("ec2:TerminateInstances", "*", condition)))).toEqual([severity]),
);

test("IfExists narrows a call on a key that is that call's own, and on no other", () => {
  const where = (key) =>
    allow("organizations:RegisterDelegatedAdministrator", "*", { StringEqualsIfExists: { [key]: "a" } });
  expect(severities(check(where("organizations:ServicePrincipal")))).toEqual(["info"]);
  expect(severities(check(where("organizations:PolicyType")))).toEqual(["warning"]);
});

test("a Put that may create is told to allow for what has no tag yet", () =>
  expect(check(allow("config:PutConfigRule"))[0].help).toMatch(/^Require .*second statement, with `aws:RequestTag/));

test("offers an ARN to name only where one can be known beforehand", () => {
  expect(check(allow("sqs:CreateQueue"))[0].help).toContain("`arn:aws:sqs:*:*:QUEUE_NAME`");
  expect(check(allow("ec2:CreateVolume"))[0].help).toMatch(/^Require `aws:RequestTag/);
});

test.each([
  ["logs, by name", template({ Job: role("ec2", [allow(LOGS)]), ...GROUP })],
  ["logs, through a wildcard", policy(allow("logs:PutLogE*"))],
  ["interfaces whose role is not in sight", policy(allow("ec2:DeleteNetworkInterface"))],
  ["a command, whose document may be AWS's", policy(allow("ssm:SendCommand"))],
  ["metrics", policy(allow("cloudwatch:PutMetricData"))],
  ["a service's interfaces", template({ Job: role("lambda", [allow(INTERFACES)]) })],
])("fix puts no tag on %s", async (_, text) => {
  const { run, read } = project({ "p.json": text });
  await run("fix --write --verbose --tag team=blue");
  expect(read("p.json")).toBe(text);
});

test("fix tags the rest of a statement, and leaves its logs untagged", async () => {
  const { run, read } = project({
    "p.json": template({ Job: role("ec2", [allow([...LOGS, "sqs:DeleteQueue"])]), ...GROUP }),
  });
  await run("fix --write --verbose --tag team=blue");
  const { Statement } = JSON.parse(read("p.json")).Resources.Job.Properties.Policies[0].PolicyDocument;
  expect(Statement.map(({ Action, Condition }) => [Action, Boolean(Condition)])).toEqual([
    [LOGS, false],
    [["sqs:DeleteQueue"], true],
  ]);
});
