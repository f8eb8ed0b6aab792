// Our corrections to AWS's service authorization reference, each with its reason. They belong here, never in a rule.
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { matches } from "../support/wildcard.js";

export interface Correction {
  /** Patterns for what the correction applies to: actions, services, condition keys or `service:type`, depending on the table. */
  readonly of: readonly string[];
  /** The values that the reference is missing. Omitted in a table like `STAR_ONLY_ACTIONS`, where a match with `of` says it all. */
  readonly add?: readonly string[];
  readonly reason: string;
}

/** The `add` values of every correction in `table` that matches `subject`. A correction without `add` gives its `reason`. */
export function lookUp(table: readonly Correction[], subject: string): string[] {
  const wanted = subject.toLowerCase();
  const { byService, general } = indexOf(table);
  let found: Correction[] | undefined;
  for (const { pattern, correction } of byService.get(wanted.slice(0, wanted.indexOf(":") + 1)) ?? general) {
    if (matches(pattern, wanted)) (found ??= []).push(correction);
  }
  return found ? collect(unique(found), ({ add, reason }) => add ?? reason) : [];
}

/** Groups a table's patterns by service, so that looking up an action tests only the few patterns that could match it. */
const indexOf = memoize((table: readonly Correction[]) => {
  const rows = table.flatMap((correction) =>
    correction.of.map((pattern) => ({ pattern: pattern.toLowerCase(), correction })),
  );
  const groups = groupBy(rows, ({ pattern }) => /^[\w-]+:/.exec(pattern)?.[0]);
  const general = groups.get(undefined) ?? [];
  return { general, byService: new Map([...groups].map(([service, own]) => [service, [...own, ...general]])) };
});

/** Resource types that an action accepts although the reference omits them. Another service's type is `service:type`. */
export const EXTRA_RESOURCE_TYPES: readonly Correction[] = [
  {
    of: ["ec2:*ResourcePolicy"],
    add: ["security-group"],
    reason: "Security groups can be shared through RAM, and AWS's own policies do so.",
  },
  {
    of: [
      "elasticloadbalancing:CreateLoadBalancer",
      "elasticloadbalancing:DeleteLoadBalancer",
      "elasticloadbalancing:ModifyLoadBalancerAttributes",
      "elasticloadbalancing:AddTags",
      "elasticloadbalancing:RemoveTags",
    ],
    add: ["loadbalancer/app/", "loadbalancer/net/", "loadbalancer/gwy/"],
    reason: "These are on both load balancing pages, and the data keeps only the classic row.",
  },
  {
    of: ["elasticloadbalancing:AddTags", "elasticloadbalancing:RemoveTags"],
    add: [
      "targetgroup",
      "listener/app",
      "listener/net",
      "listener/gwy",
      "listener-rule/app",
      "listener-rule/net",
      "truststore",
    ],
    reason: "As above: every type on the newer page can be tagged.",
  },
  {
    of: ["sagemaker-mlflow:*"],
    add: ["sagemaker:mlflow-app"],
    reason: "The SageMaker guide scopes these to an MLflow app as well as a tracking server.",
  },
  { of: ["mgn:TagResource"], add: ["NetworkMigrationDefinitionResource"], reason: "AWS's own policies tag this type." },
];

/** ARN formats that the reference omits, keyed by `service:type`. Most are for resources that AWS itself owns. */
export const EXTRA_ARNS: readonly Correction[] = [
  ...["document", "automation-definition"].map((type) => ({
    of: [`ssm:${type}`],
    add: ["AWS", "Aws", "Amazon", "SSM-"].map((owner) => `arn:\${Partition}:ssm:\${Region}::${type}/${owner}\${Name}`),
    reason: "Documents that AWS publishes have no account.",
  })),
  {
    of: ["ssm:parameter"],
    add: ["arn:${Partition}:ssm:${Region}::parameter/aws/${Name}"],
    reason: "Public parameters have no account.",
  },
  {
    of: ["resource-explorer-2:view"],
    add: ["arn:${Partition}:resource-explorer-2:${Region}::view/AWS${Name}"],
    reason: "Views that AWS services own have no account.",
  },
  {
    of: ["securityhub:product"],
    add: ["arn:${Partition}:securityhub:${Region}::product/${Company}/${ProductId}"],
    reason: "Products that AWS lists have no account.",
  },
  {
    of: ["cloudformation:type"],
    add: ["arn:${Partition}:cloudformation:${Region}::type/${Type}"],
    reason: "Public extensions have no account.",
  },
  {
    of: ["cloudformation:stack"],
    add: ["arn:${Partition}:cloudformation:${Region}:aws:transform/${Name}"],
    reason: "A change set that uses a transform is also authorised against it.",
  },
  {
    of: ["lambda:layerVersion"],
    add: ["arn:${Partition}:lambda:::awslayer:${Name}"],
    reason: "Layers that AWS provides have no region or account.",
  },
  {
    of: ["bedrock:foundation-model"],
    add: ["arn:${Partition}:bedrock:::foundation-model/${Id}"],
    reason: "Global inference is authorised against a model with no region.",
  },
  {
    of: ["quicksight:user"],
    add: ["arn:${Partition}:quicksight::${Account}:user/${Id}"],
    reason: "QuickSight's guide to federation leaves out the region, for users who provision themselves.",
  },
  {
    of: ["s3:accesspoint"],
    add: ["arn:${Partition}:s3::${Account}:accesspoint/${Alias}"],
    reason: "A Multi-Region Access Point has no region.",
  },
  {
    of: ["s3:accesspointobject"],
    add: ["arn:${Partition}:s3::${Account}:accesspoint/${Alias}/object/${Key}"],
    reason: "As above.",
  },
  {
    of: ["grafana:workspace"],
    add: ["arn:${Partition}:grafana:${Region}:${Account}:/workspaces"],
    reason: "A workspace that is being created has no id yet.",
  },
];

/** Actions that accept more kinds of ARN than the reference lists. The reason is shown to the user. */
export const INCOMPLETE_RESOURCE_TYPES: readonly Correction[] = [
  { of: ["dynamodb:ListStreams"], reason: "The DynamoDB guide scopes this action to a table's streams." },
  { of: ["ssmmessages:*"], reason: "The Session Manager guide scopes this action to session ARNs." },
  {
    of: ["waf*:GetWebACLForResource", "wafv2:DisassociateWebACL"],
    reason: "The WAF guide authorises this call against the web ACL too.",
  },
  {
    of: [
      "iam:List*s",
      "cloudwatch:ListDashboards",
      "quicksight:List*",
      "datazone:List*",
      "aidevops:List*",
      "wafv2:List*",
      "wafv2:Describe*",
      "codeguru-security:ListFindings",
      "logs:DescribeIndexPolicies",
      "redshift:DescribeDataShares",
    ],
    reason: "This call is authorised against the path or parent that it lists.",
  },
  {
    of: [
      "quicksight:CreateDataSet",
      "quicksight:*VPCConnection",
      "config:Put*ServiceLinkedConfigurationRecorder",
      "partnercentral:CreateResourceSnapshot",
      "bedrock-agentcore:GetResourceOauth2Token",
      "arc-zonal-shift:*",
      "connect:GetMetricDataV2",
      "drs:SendVolumeStatsForDrs",
      "iot:AttachPolicy",
      "ssm:DeregisterManagedInstance",
      "securityagent:*",
    ],
    reason: "AWS's own policies scope this action to ARNs that the reference omits.",
  },
];

/** Actions without a resource type that are known to work only on `"*"`. Other such actions often accept an ARN too. */
export const STAR_ONLY_ACTIONS: readonly Correction[] = [
  {
    of: [
      "ec2:Describe*",
      "ec2:Get*",
      "autoscaling:Describe*",

      "cloudwatch:*Metric*",
      "ecr:*",
      "kms:*",
      "lambda:List*",
      "organizations:*",
      "route53:*",

      "secretsmanager:*",
      "sts:*",
      "xray:Put*",
      "ssm:*Command*",
      "s3:ListAllMyBuckets",
    ],
    reason: "The service's guide says that these do not support resource-level permissions.",
  },
];

/** Condition keys that a service has although the reference omits them. Global keys go under the service `aws`. */
export const EXTRA_KEYS: readonly Correction[] = [
  {
    of: ["aws"],
    add: ["aws:PrincipalOrgMasterAccountId"],
    reason: "Undocumented, but AWS's policies use it and Access Analyzer accepts it.",
  },
  { of: ["ec2"], add: ["ec2:osuser"], reason: "Listed on the EC2 Instance Connect page." },
  { of: ["iot"], add: ["iot:JobId"], reason: "Listed on the IoT Jobs DataPlane page." },
];

/** Condition keys that an action's requests may carry although the reference does not list them for that action. */
export const EXTRA_ACTION_KEYS: readonly Correction[] = [
  ...Object.entries({
    "a4b:*": ["a4b:*"],
    "aws-marketplace:*": ["aws-marketplace:*"],
    "deadline:*": ["deadline:*MembershipLevels"],
    "glue:*": ["glue:LakeFormationPermissions"],
    "iottwinmaker:*": ["iottwinmaker:linkedServices"],
    "nimble:*": ["nimble:ownedBy"],
    "redshift-*": ["redshift-data:glue-catalog-arn"],
    "sagemaker:*Domain": ["aws:TagKeys"],
  }).map(([action, add]) => ({
    of: [action],
    add,
    reason: "The service's own policy depends on this key for this call.",
  })),
  {
    of: ["logs:PutLogEvents", "logs:CreateLogStream"],
    add: ["aws:ResourceTag/*"],
    reason: "A stream is authorised with its log group's tags.",
  },
  {
    of: ["states:InvokeHTTPEndpoint"],
    add: ["states:HTTPEndpoint", "states:HTTPMethod"],
    reason: "The Step Functions guide's policy for an HTTP Task tests both.",
  },
];

/** For a condition key prefix that is not a service, such as `identitycenter`, the service whose page lists its keys. */
export const KEY_HOMES: readonly Correction[] = [
  { of: ["catalog"], add: ["aws-marketplace"], reason: "Listed on the Marketplace Catalog page." },
  { of: ["cognito-identity-*auth"], add: ["cognito-identity"], reason: "Listed on the Cognito Identity page." },
  { of: ["identitycenter"], add: ["sso"], reason: "Listed on the IAM Identity Center page." },
];

/** Actions for which we never advise a tag condition, even though the reference lists a tag key. */
export const NOT_TAG_CONDITIONABLE: readonly Correction[] = [
  { of: ["iam:PassRole"], reason: "AWS warns that tag conditions on PassRole are unreliable." },
];

/** Services in which tag conditions must be switched on, or work only in part. The reason is shown to the user. */
export const TAG_CAVEATS: readonly Correction[] = [
  { of: ["s3"], reason: "S3 ignores tag conditions on a bucket until they are enabled for that bucket." },
  { of: ["dynamodb"], reason: "DynamoDB's tag conditions are off in some accounts, and then see no tags." },
  { of: ["lambda"], reason: "Lambda supports tag conditions on functions, but not on layers." },
  { of: ["lightsail", "xray"], reason: "Lightsail and X-Ray support tag conditions only in part." },
];

/** Services whose resource policies may leave out `Resource`. */
export const RESOURCE_IS_OPTIONAL: readonly Correction[] = [
  {
    of: ["ecr", "ecr-public", "elasticfilesystem", "sqs", "sts"],
    reason: "The policy applies to the repository, file system, queue or role that holds it.",
  },
];

/** Actions that exist although the reference omits them. The reason is shown to the user. */
export const UNLISTED_ACTIONS: readonly Correction[] = [
  {
    of: ["route53-recovery-control-config:DescribeRoutingControlByName", "zocalo:*"],
    reason: "Access Analyzer accepts it, so it is probably real but undocumented.",
  },
  {
    of: ["builderid:*", "organizations:CreateBuilderIdOwnedAccount", "payments:*"],
    reason: "AWS's own recent policies use such names, so it may be real but undocumented.",
  },
  {
    of: ["sns:Receive"],
    reason: "The default policy that SNS gave new topics names it, so a copy of that policy does no harm.",
  },
];

/** Condition keys whose value in a request can be a literal `*`, so that `StringEquals` with `*` is no mistake. */
export const LITERAL_STAR_KEYS: readonly Correction[] = [
  { of: ["s3:if-none-match", "s3:if-match"], reason: "A conditional write sends `*` as the value of this header." },
  { of: ["lambda:Principal"], reason: "A permission for everyone has the principal `*`." },
];

/**
 * Matches the values in which a service sends a literal `*`. Source: the bucket policy in the guide to Cost and Usage Reports, which
 * tests this `aws:SourceArn` with `StringEquals`.
 */
export const LITERAL_STAR_VALUES = /^arn:[^:]+:cur:[^:]+:[^:*]+:definition\/\*$/;

/** Actions that can tag what they create without the caller also having a tagging action such as `TagResource`. */
export const TAGS_WITHOUT_PERMISSION: readonly Correction[] = [
  {
    of: [
      "autoscaling:CreateAutoScalingGroup",
      "cloudformation:Create*",
      "cloudformation:Update*",
      "dms:Create*",
      "sagemaker:CreateDomain",
    ],
    reason: "AWS's own policies require tags on these, and grant no tagging action.",
  },
];
