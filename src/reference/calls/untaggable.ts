// Cases in which the reference allows a tag condition on an action, but the condition would break the call or narrow nothing.
import { collect, memoize, unique } from "../../support/collections.js";
import { matches } from "../../support/wildcard.js";
import { splitAction } from "../aws/actions.js";
import { citeManagedPolicy, REFERENCE_INDEX, type Citation } from "../aws/citations.js";
import { CODE_HOSTS, WORKFLOW_RUNNERS } from "../roles/service-roles.js";
import type { Action } from "../aws/types.js";

export interface Untaggable {
  /** The actions that the case is about. Wildcards are allowed. */
  readonly actions: readonly string[];
  /** If set, the case applies only to actions whose taggable resource types are all in this list. */
  readonly onlyOn?: readonly string[];
  /** If set, the case applies only to a role that is assumed by a service which passes this test. */
  readonly assumedBy?: (service: string) => boolean;
  /** If set, the case applies only when the holder is also granted this action. */
  readonly alongside?: string;
  /** If set, the case applies only if the role's policies test this lower-cased key, which identifies a vendor's own policy. */
  readonly markedBy?: string;
  readonly reason: string;
  /** What to do instead of adding a tag condition, as a sentence for the user. */
  readonly instead: string;
  /** A caution to show when the role's trust policy is not in the input, so that `assumedBy` cannot be checked. */
  readonly ifTrustUnknown?: string;
  /**
   * A resource type, such as `logs:log-group`. If the template declares one, the policy could name its ARN, so the finding for
   * `"Resource": "*"` is a warning instead of info. This applies only if we know of someone who can assume the role.
   */
  readonly nameable?: string;
  readonly source: Citation;
}

function actsForHolder(service: string): boolean {
  return !CODE_HOSTS.includes(service) && !WORKFLOW_RUNNERS.includes(service);
}

const LOG_WRITES = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"];
const NAME_THE_GROUP = "Name the log group, as in `arn:aws:logs:REGION:ACCOUNT:log-group:NAME:*`.";

const INTERFACES = {
  reason: "The service makes and removes its own network interfaces, which carry no tag of yours.",
  instead: "Leave it on `*`, as AWS's own policy does.",
};

const ONLY_ONE = {
  reason: "An account has only one of these in each region, so there is nothing for a tag to choose among.",
  instead: "Leave it as it is, or name the regions.",
};

const TEXT_MESSAGES = {
  actions: ["sns:Publish"],
  reason: "A text message goes straight to a phone number, with no topic.",
  instead: 'Leave it on `*`, or keep it from topics with `"NotResource": "arn:aws:sns:*:*:*"`.',
  source: {
    title: "Cognito's SMS configuration",
    url: "https://docs.aws.amazon.com/cognito-user-identity-pools/latest/APIReference/API_SmsConfigurationType.html",
  },
};

const INSTANCES = [
  "ec2:RunInstances",
  "ec2:TerminateInstances",
  "ec2:*Spot*",
  "ec2:CreateFleet",
  "ec2:*LaunchTemplate",
  "ec2:*Tags",
];
const SCALING_GROUPS = [
  "autoscaling:*AutoScalingGroup",
  "autoscaling:*Lifecycle*",
  "autoscaling:*Processes",
  "autoscaling:Put*",
  "autoscaling:AttachLoadBalancer*",
  "autoscaling:CreateOrUpdateTags",
  "autoscaling:EnableMetricsCollection",
  "autoscaling:SetDesiredCapacity",
];
const GROUPS_AND_VOLUMES = ["ec2:*SecurityGroup", "ec2:*SecurityGroup*gress", "ec2:*Volume"];
const TARGETS = "elasticloadbalancing:*egister*";
const ALARMS = ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"];

/** The case of a service that builds infrastructure of its own with the role. `policy` is AWS's managed policy for that role. */
function ownResourcesOf(services: readonly string[], policy: string, actions: readonly string[]): Untaggable {
  return {
    actions,
    assumedBy: (service) => services.includes(service),
    reason: "The service that assumes the role makes and removes its own resources, which may carry no tag of yours.",
    instead: "Keep it as AWS's own policy for the service has it, or attach that policy.",
    source: citeManagedPolicy(policy),
  };
}

/** All the cases. Order matters: if several apply to a holder, the user is shown the first. */
const UNTAGGABLE: readonly Untaggable[] = [
  {
    actions: LOG_WRITES,
    assumedBy: (service) => !CODE_HOSTS.includes(service),
    reason: "The service writes the logs, and makes their group without your tags if there is none.",
    instead: NAME_THE_GROUP,
    source: citeManagedPolicy("AWSLambdaVPCAccessExecutionRole"),
  },
  {
    actions: LOG_WRITES,
    reason: "Services and agents make a missing log group without your tags.",
    instead: NAME_THE_GROUP,
    nameable: "logs:log-group",
    source: citeManagedPolicy("CloudWatchAgentServerPolicy"),
  },
  {
    actions: ["logs:PutRetentionPolicy"],
    alongside: "logs:CreateLogGroup",
    reason: "An agent sets the retention of the groups that it makes, without your tags.",
    instead: NAME_THE_GROUP,
    source: citeManagedPolicy("CloudWatchAgentServerPolicy"),
  },
  {
    actions: [
      "ec2:CreateNetworkInterface*",
      "ec2:DeleteNetworkInterface*",
      "ec2:AssignPrivateIpAddresses",
      "ec2:UnassignPrivateIpAddresses",
    ],
    assumedBy: actsForHolder,
    ...INTERFACES,
    ifTrustUnknown:
      "Who assumes this role is not known. If a service such as Lambda or CodeBuild makes the network interfaces for this role, leave those actions on `*`, with no tag.",
    source: citeManagedPolicy("AWSLambdaVPCAccessExecutionRole"),
  },
  {
    // Lambda and CodeBuild never make these calls themselves, so in their roles the actions are for the user's own code.
    actions: ["ec2:AttachNetworkInterface", "ec2:DetachNetworkInterface", "ec2:ModifyNetworkInterfaceAttribute"],
    assumedBy: (service) => actsForHolder(service) && service !== "lambda" && service !== "codebuild",
    alongside: "ec2:CreateNetworkInterface",
    ...INTERFACES,
    source: citeManagedPolicy("AmazonEKSVPCResourceController"),
  },
  {
    actions: ["ecr:BatchImportUpstreamImage", "ecr:CreateRepository"],
    alongside: "ecr:BatchImportUpstreamImage",
    reason: "A pull-through cache makes its repository during a pull, which sends no tags.",
    instead: "Name the cache's repositories, as in `arn:aws:ecr:REGION:ACCOUNT:repository/PREFIX/*`.",
    source: {
      title: "IAM permissions for a pull-through cache",
      url: "https://docs.aws.amazon.com/AmazonECR/latest/userguide/pull-through-cache-iam.html",
    },
  },
  {
    actions: ["cloudwatch:PutMetricData"],
    reason: "An ordinary metric is no resource, and has no tags.",
    instead: "Require `cloudwatch:namespace`, in a statement of its own on `*`.",
    source: {
      title: "Limiting access to CloudWatch namespaces",
      url: "https://docs.aws.amazon.com/AmazonCloudWatch/latest/monitoring/iam-cw-condition-keys-namespace.html",
    },
  },
  {
    actions: [
      "ssm:UpdateInstanceInformation",
      "ssm:UpdateInstanceAssociationStatus",
      "ssm:UpdateAssociationStatus",
      "ssm:PutComplianceItems",
      "ssm:PutInventory",
    ],
    reason: "The SSM agent makes this call to report on its own instance.",
    instead: "Leave it on `*`, as AWS's own policy does.",
    source: citeManagedPolicy("AmazonSSMManagedInstanceCore"),
  },
  {
    actions: [
      "ecs:CreateCluster",
      "ecs:DeregisterContainerInstance",
      "ecs:Poll",
      "ecs:RegisterContainerInstance",
      "ecs:StartTelemetrySession",
      "ecs:Submit*",
      "ecs:UpdateContainerInstancesState",
    ],
    alongside: "ecs:Poll",
    reason: "The ECS agent makes this call for its own instance, and sends no tags unless it is set up to.",
    instead: "Leave it on `*` as AWS's own policy does, or name the cluster and its container instances.",
    source: citeManagedPolicy("AmazonEC2ContainerServiceforEC2Role"),
  },
  {
    actions: ALARMS,
    assumedBy: (service) => service === "application-autoscaling",
    reason: "Application Auto Scaling makes and removes its own alarms, which carry no tag of yours.",
    instead: "Leave it on `*`, or use the service-linked role.",
    source: citeManagedPolicy("AmazonEC2ContainerServiceAutoscaleRole"),
  },
  {
    actions: ["ec2:*Snapshot", "ec2:*Snapshots", "ec2:*Image", "ec2:CreateTags"],
    assumedBy: (service) => service === "dlm" || service === "backup",
    reason: "The service makes, tags and removes its own snapshots and images.",
    instead: "Keep it as AWS's own policy for the service has it, or attach that policy.",
    source: citeManagedPolicy("AWSDataLifecycleManagerServiceRole"),
  },
  {
    actions: ["ec2:AuthorizeSecurityGroupIngress", TARGETS],
    assumedBy: (service) => service === "ecs",
    reason: "ECS itself registers its tasks with whichever load balancer a service names.",
    instead: "Keep it as AWS's own policy has it, or use the service-linked role.",
    source: citeManagedPolicy("AmazonEC2ContainerServiceRole"),
  },
  ownResourcesOf(["batch"], "AWSBatchServiceRole", [
    ...INSTANCES,
    ...SCALING_GROUPS,
    "ecs:*Cluster",
    "ecs:*Task",
    "ecs:*TaskDefinition",
    "ecs:*Container*",
    "ecs:TagResource",
  ]),
  ownResourcesOf(["spotfleet", "ec2fleet"], "AmazonEC2SpotFleetTaggingRole", [...INSTANCES, TARGETS]),
  ownResourcesOf(["elasticmapreduce"], "AmazonElasticMapReduceRole", [
    ...INSTANCES,
    ...GROUPS_AND_VOLUMES,
    "ec2:Modify*Attribute",
    "ec2:DetachNetworkInterface",
    "application-autoscaling:*Scal*",
    ...ALARMS,
  ]),
  ownResourcesOf(["eks"], "AmazonEKSClusterPolicy", [
    ...GROUPS_AND_VOLUMES,
    "ec2:CreateTags",
    "ec2:*Route",
    "ec2:ModifyInstanceAttribute",
    "autoscaling:UpdateAutoScalingGroup",
    "elasticloadbalancing:*LoadBalancer*",
    "elasticloadbalancing:*Listener",
    "elasticloadbalancing:*Target*",
    "elasticloadbalancing:AddTags",
    "elasticloadbalancing:ConfigureHealthCheck",
  ]),
  ownResourcesOf(["codedeploy"], "AWSCodeDeployRole", [...INSTANCES, ...SCALING_GROUPS, TARGETS, ...ALARMS]),
  ownResourcesOf(["vmie"], "VMImportExportRoleForAWSConnector", ["ec2:*Snapshot*", "ec2:RegisterImage"]),
  {
    actions: ["glue:*DataQuality*Run"],
    reason: "Glue checks a data quality run against `dataQualityRuleset/*`, and not against a ruleset of yours.",
    instead: "Leave it on `dataQualityRuleset/*`.",
    source: {
      title: "IAM permissions for Glue Data Quality",
      url: "https://docs.aws.amazon.com/glue/latest/dg/data-quality-authorization.html",
    },
  },
  {
    actions: ["ec2:CreateTags", "ec2:DeleteTags"],
    assumedBy: (service) => service === "glue",
    alongside: "ec2:CreateNetworkInterface",
    reason: "Glue marks its own network interfaces, which carry no tag of yours.",
    instead: "Limit `aws:TagKeys` to `aws-glue-service-resource`, as AWS's own policy does.",
    source: citeManagedPolicy("AWSGlueServiceRole"),
  },
  {
    actions: ["events:PutRule", "events:PutTargets"],
    assumedBy: (service) => service === "states",
    alongside: "events:DescribeRule",
    reason: "Step Functions makes its own rule to wait for a job, without your tags.",
    instead: "Name its rules, as in `arn:aws:events:REGION:ACCOUNT:rule/StepFunctions*`.",
    source: {
      title: "How Step Functions generates IAM policies",
      url: "https://docs.aws.amazon.com/step-functions/latest/dg/service-integration-iam-templates.html",
    },
  },
  {
    actions: ["codebuild:CreateReport*", "codebuild:UpdateReport", "codebuild:BatchPut*"],
    alongside: "codebuild:CreateReport",
    reason: "CodeBuild makes a build's report group, without your tags.",
    instead: "Name the groups, as in `arn:aws:codebuild:REGION:ACCOUNT:report-group/PROJECT-*`.",
    source: {
      title: "Test report permissions",
      url: "https://docs.aws.amazon.com/codebuild/latest/userguide/test-permissions.html",
    },
  },
  { ...TEXT_MESSAGES, assumedBy: (service) => service === "cognito-idp" },
  { ...TEXT_MESSAGES, alongside: "sns:SetSMSAttributes" },
  {
    actions: ["ec2:CopyFpgaImage"],
    reason: "The call is authorised only on the new image, which has no tags yet, and it sends none.",
    instead: "Leave it as it is, or name the regions.",
    source: REFERENCE_INDEX,
  },
  {
    actions: ["iam:ChangePassword"],
    reason: "It changes only the caller's own password.",
    instead: "Leave it, or name `arn:aws:iam::*:user/${aws:username}`.",
    source: citeManagedPolicy("IAMUserChangePassword"),
  },
  {
    actions: ["ses:Send*Email"],
    reason: "One verified domain commonly serves every sender in an account, so its tags do not tell them apart.",
    instead: "Require `ses:FromAddress`, or name the identity.",
    source: {
      title: "Identity and access management in Amazon SES",
      url: "https://docs.aws.amazon.com/ses/latest/dg/control-user-access.html",
    },
  },
  {
    actions: ["guardduty:*"],
    onlyOn: ["detector"],
    ...ONLY_ONE,
    source: {
      title: "GuardDuty's CreateDetector",
      url: "https://docs.aws.amazon.com/goto/WebAPI/guardduty/CreateDetector",
    },
  },
  {
    actions: ["config:StartConfigurationRecorder", "config:StopConfigurationRecorder"],
    ...ONLY_ONE,
    source: {
      title: "Working with the configuration recorder",
      url: "https://docs.aws.amazon.com/config/latest/developerguide/stop-start-recorder.html",
    },
  },
  // Like GuardDuty's detector, a hub is unique in its region: the reference gives every hub an ARN ending in `hub/default`.
  { actions: ["securityhub:*"], onlyOn: ["hub", "hubv2"], ...ONLY_ONE, source: REFERENCE_INDEX },
  {
    actions: ["logs:PutMetricFilter", "logs:PutRetentionPolicy"],
    assumedBy: (service) => service === "sns",
    reason: "SNS sets up the groups that it makes for delivery status, without your tags.",
    instead: NAME_THE_GROUP,
    source: citeManagedPolicy("AmazonSNSRole"),
  },
  {
    actions: ["iam:CreateVirtualMFADevice", "iam:DeleteVirtualMFADevice"],
    reason: "Users name their own devices, and send no tags.",
    instead: "Leave it on `mfa/*`, and confine enabling and deactivating a device to the caller's own user.",
    source: {
      title: "Letting IAM users manage their own MFA device",
      url: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_examples_iam_mfa-selfmanage.html",
    },
  },
  {
    actions: [
      "ec2:AuthorizeSecurityGroupIngress",
      "ec2:RevokeSecurityGroupIngress",
      "ec2:CreateSecurityGroup",
      "elasticloadbalancing:*Listener",
      "elasticloadbalancing:*ListenerCertificates",
      "elasticloadbalancing:*Rule",
      "elasticloadbalancing:SetRulePriorities",
      "elasticloadbalancing:*Tags",
      "elasticloadbalancing:*egisterTargets",
      "waf*:*ssociateWebACL",
      "shield:*Protection",
    ],
    markedBy: "aws:resourcetag/elbv2.k8s.aws/cluster",
    reason:
      "The AWS Load Balancer Controller also works on what it did not tag, such as the nodes' security groups, so its published policy has no tag here.",
    instead: "Keep it as the controller's release has it.",
    source: {
      title: "The AWS Load Balancer Controller's policy",
      url: "https://github.com/kubernetes-sigs/aws-load-balancer-controller/blob/main/docs/install/iam_policy.json",
    },
  },
];

const ROWS = UNTAGGABLE.flatMap((own) =>
  own.actions.map((action) => ({ own, service: splitAction(action)[0], pattern: action.toLowerCase() })),
);

/** The patterns for one service. Cached, since every action that a wildcard matches is looked up, and few services have any. */
const rowsIn = memoize((prefix: string) => ROWS.filter(({ service }) => matches(service, prefix)));

const casesOf = memoize(({ service, lowerId, taggableTargets }: Action) =>
  unique(collect(rowsIn(service), ({ own, pattern }) => (matches(pattern, lowerId) ? own : undefined))).filter(
    ({ onlyOn }) => !onlyOn || taggableTargets.every(({ type }) => onlyOn.includes(type.name)),
  ),
);

const NONE: readonly Untaggable[] = [];

/** The cases that list `action`. The caller must still check `assumedBy`, `alongside` and `markedBy` against a holder. */
export function untaggableCasesOf(action: Action): readonly Untaggable[] {
  return action.taggableTargets.length > 0 && rowsIn(action.service).length > 0 ? casesOf(action) : NONE;
}
