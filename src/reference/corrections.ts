// Our corrections to the reference data, each with its reason. Rules hold none of their own.
import { matches } from "../support/wildcard.js";

export interface Correction {
  /** What it applies to: actions, services, keys or `service:type`, by table. Wildcards work. */
  readonly of: readonly string[];
  /** What it adds. A table that only marks things leaves this out. */
  readonly add?: readonly string[];
  readonly reason: string;
}

/** What a table adds for `subject`; for an entry that adds nothing, its reason. */
export function lookUp(table: readonly Correction[], subject: string): string[] {
  const wanted = subject.toLowerCase();
  return table
    .filter(({ of }) => of.some((pattern) => matches(pattern.toLowerCase(), wanted)))
    .flatMap(({ add, reason }) => add ?? [reason]);
}

/** Types that an action takes although its row omits them. */
export const EXTRA_RESOURCE_TYPES: readonly Correction[] = [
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
];

/** Further shapes of a type's ARN. */
export const EXTRA_ARNS: readonly Correction[] = [];

/** Actions for which `*` is not the only resource that works, or whose listed types are not all. */
export const INCOMPLETE_RESOURCE_TYPES: readonly Correction[] = [];

/** Keys that a service has although its table omits them. */
export const EXTRA_KEYS: readonly Correction[] = [];

/** Keys that an action may carry although its row omits them. */
export const EXTRA_ACTION_KEYS: readonly Correction[] = [];

/** The page that lists the keys of a prefix that is not a service. */
export const KEY_HOMES: readonly Correction[] = [
  { of: ["catalog"], add: ["aws-marketplace"], reason: "Listed on the Marketplace Catalog page." },
  { of: ["cognito-identity-*auth"], add: ["cognito-identity"], reason: "Listed on the Cognito Identity page." },
  { of: ["identitycenter"], add: ["sso"], reason: "Listed on the IAM Identity Center page." },
];

/** Keys whose listed type does not settle whether they need a set operator. */
export const UNCERTAIN_CARDINALITY: readonly Correction[] = [];

/** Actions that we never advise to condition on tags. */
export const NOT_TAG_CONDITIONABLE: readonly Correction[] = [
  { of: ["iam:PassRole"], reason: "AWS warns that tag conditions on PassRole are unreliable." },
];

/** Services whose tag conditions are opt-in or partial. The reason is shown to the user. */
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

/** Services that document keys beyond those in the reference. */
export const UNLISTED_ACTIONS: readonly Correction[] = [];

/** API operations that are authorised by an action of another name. */
export const ACTION_BEHIND_API: readonly Correction[] = [
  ...Object.entries({
    "s3:PutObject": ["CreateMultipartUpload", "CompleteMultipartUpload", "UploadPart", "UploadPartCopy", "CopyObject"],
    "s3:GetObject": ["HeadObject", "SelectObjectContent"],
    "s3:DeleteObject": ["DeleteObjects"],
    "s3:ListBucket": ["HeadBucket", "ListObjects", "ListObjectsV2"],
    "s3:ListBucketVersions": ["ListObjectVersions"],
    "s3:ListAllMyBuckets": ["ListBuckets"],
    "s3:ListBucketMultipartUploads": ["ListMultipartUploads"],
    "s3:ListMultipartUploadParts": ["ListParts"],
    "s3:GetReplicationConfiguration": ["GetBucketReplication"],
    "s3:PutReplicationConfiguration": ["PutBucketReplication", "DeleteBucketReplication"],
    "s3:GetEncryptionConfiguration": ["GetBucketEncryption"],
    "s3:PutEncryptionConfiguration": ["PutBucketEncryption", "DeleteBucketEncryption"],
    "s3:GetLifecycleConfiguration": ["GetBucketLifecycle", "GetBucketLifecycleConfiguration"],
    "s3:PutLifecycleConfiguration": ["PutBucketLifecycle", "PutBucketLifecycleConfiguration", "DeleteBucketLifecycle"],
    "s3:GetBucketPublicAccessBlock": ["GetPublicAccessBlock"],
    "s3:PutBucketPublicAccessBlock": [
      "PutPublicAccessBlock",
      "DeletePublicAccessBlock",
      "DeleteBucketPublicAccessBlock",
    ],
    "s3:GetAccelerateConfiguration": ["GetBucketAccelerateConfiguration"],
    "s3:PutAccelerateConfiguration": ["PutBucketAccelerateConfiguration"],
    "s3:GetBucketNotification": ["GetBucketNotificationConfiguration"],
    "s3:PutBucketNotification": ["PutBucketNotificationConfiguration"],
    "s3:GetBucketObjectLockConfiguration": ["GetObjectLockConfiguration"],
    "s3:PutBucketObjectLockConfiguration": ["PutObjectLockConfiguration"],
    "s3:PutBucketCORS": ["DeleteBucketCors"],
    "s3:PutBucketTagging": ["DeleteBucketTagging"],
    "lambda:InvokeFunction": ["Invoke", "InvokeWithResponseStream"],
    "sqs:SendMessage": ["SendMessageBatch"],
    "sqs:DeleteMessage": ["DeleteMessageBatch"],
    "sqs:ChangeMessageVisibility": ["ChangeMessageVisibilityBatch"],
    "sns:Publish": ["PublishBatch"],
    "kms:ReEncrypt*": ["ReEncrypt"],
    "bedrock:InvokeModel": ["Converse"],
    "bedrock:InvokeModelWithResponseStream": ["ConverseStream"],
  }).map(([action, operations]) => ({
    of: operations.map((operation) => `${action.slice(0, action.indexOf(":"))}:${operation}`),
    add: [action],
    reason: "The service's API reference names this action as the operation's permission.",
  })),
];

/** Names that the CLI and SDKs give to services whose prefix is another. */
export const SERVICE_BEHIND_API: readonly Correction[] = Object.entries({
  elasticloadbalancing: ["elb", "elbv2", "elasticloadbalancingv2"],
  elasticfilesystem: ["efs"],
  elasticmapreduce: ["emr"],
  states: ["stepfunctions", "sfn"],
  logs: ["cloudwatchlogs"],
  events: ["eventbridge", "cloudwatchevents"],
  es: ["opensearch", "elasticsearch"],
  s3: ["s3api", "s3control"],
  ses: ["sesv2"],
  tag: ["resourcegroupstaggingapi", "tagging"],
  bedrock: ["bedrock-runtime", "bedrock-agent"],
  "access-analyzer": ["accessanalyzer"],
}).map(([service, names]) => ({
  of: names,
  add: [service],
  reason: "The reference lists the service under this prefix.",
}));

/** Keys whose value in a request can be a literal `*`. */
export const LITERAL_STAR_KEYS: readonly Correction[] = [
  { of: ["lambda:Principal"], reason: "A permission for everyone has the principal `*`." },
];

/** Create actions that set tags without a check of the tagging action. */
export const TAGS_WITHOUT_PERMISSION: readonly Correction[] = [];
