// How AWS says that it denied a request.

/** The kinds of policy that AWS evaluates, each as its messages name it. Source: the IAM guide, "Troubleshoot access denied error messages". */
export const LAYER_NAMES = {
  scp: "service control policy",
  rcp: "resource control policy",
  endpoint: "VPC endpoint policy",
  resource: "resource-based policy",
  trust: "role trust policy",
  identity: "identity-based policy",
  boundary: "permissions boundary",
  session: "session policy",
} as const;

export type Layer = keyof typeof LAYER_NAMES;

/** The words that tell those apart. Some messages write "sessions policy" or "permission boundary". */
export const LAYER_WORDS: readonly (readonly [Layer, RegExp])[] = [
  ["scp", /service control|\bSCP/i],
  ["rcp", /resource control/i],
  ["endpoint", /VPC endpoint/i],
  ["trust", /trust/i],
  ["resource", /resource/i],
  ["identity", /identity/i],
  ["boundary", /boundar/i],
  ["session", /session/i],
];

/** Source: the "Common Errors" and error code pages of the API references of IAM, S3, EC2, SNS and IoT. CloudTrail puts `Client.` before EC2's. */
export const DENIAL_CODE =
  /^(Client\.)?(AccessDenied|UnauthorizedOperation|Unauthorized|AuthorizationError|Forbidden|VpceAccessDenied)(Exception|Fault)?$/;

/** The code of a network activity event for a request that the endpoint's policy refused. */
export const ENDPOINT_DENIAL_CODE = "VpceAccessDenied";

/** The services that alone use a code, or that answer a `HEAD` request with a bare status. */
export const SERVICE_OF_CODE: Readonly<Record<string, string | undefined>> = {
  UnauthorizedOperation: "ec2",
  AuthorizationError: "sns",
  "403": "s3",
};

/** Hosts in CloudTrail's `eventSource` that are not their service's prefix. Source: each service's page on CloudTrail. */
export const EVENT_SOURCES: ReadonlyMap<string, string> = new Map([
  ["monitoring", "cloudwatch"],
  ["email", "ses"],
  ["tagging", "tag"],
]);

/** Event names that are neither an action nor an operation. Source: the S3 guide's list of CloudTrail events. */
export const EVENT_ACTIONS: ReadonlyMap<string, string> = new Map([
  ["s3:DeleteAccountPublicAccessBlock", "s3:PutAccountPublicAccessBlock"],
  ["s3:DeleteBucketPublicAccessBlock", "s3:PutBucketPublicAccessBlock"],
]);

/** A denial that is not in the usual words. Its groups are `action`, `service`, `principal`, `resource`, and `calls` for a list of them. */
export interface Wording {
  readonly pattern: RegExp;
  readonly action?: string;
  readonly principal?: string;
  /** The type of resource that the message is about, though it names none. */
  readonly type?: string;
  /** It is about a role that the call names, and not about the caller. */
  readonly isAnothers?: boolean;
  /** The group `resource` is a bucket's name, and the service writes objects to it. */
  readonly isDelivery?: boolean;
  /** The service may call as a principal other than `principal`. */
  readonly hasOtherPrincipals?: boolean;
  /** What the reading takes for granted. */
  readonly note?: string;
}

/** Source: each service's own errors, as its troubleshooting pages and public bug reports quote them. Every run is bounded. */
export const WORDINGS: readonly Wording[] = [
  // CloudWatch Logs.
  {
    pattern:
      /not authorized to perform CreateLogGroup with Tags(?:\.? An additional permission ["'`]?(?<action>logs:\w{1,40}))?/gi,
    action: "logs:TagResource",
    type: "log-group",
  },
  { pattern: /An additional permission ["'`]?(?<action>[\w-]{1,40}:\w{1,100})["'`]? is required/gi },
  // Lambda, of a function's role.
  {
    pattern:
      /execution role does not have permissions to call (?<action>\w{1,100}) on (?:(?<resource>arn:[^ "']{1,2048})|(?<service>\w{1,40}))/gi,
    isAnothers: true,
  },
  {
    pattern:
      /Cannot access stream (?<resource>arn:[^ ]{1,2048}) Please ensure the role can perform the (?<calls>[\w, ]{1,200}) Actions/gi,
    isAnothers: true,
    note: "Lambda lists all that the role needs, and does not say which it lacks.",
  },
  {
    pattern: /The role defined for the function cannot be assumed by Lambda/gi,
    action: "sts:AssumeRole",
    principal: "lambda.amazonaws.com",
  },
  // ECS, of a task's role.
  {
    pattern: /ECS was unable to assume the role ["'`]?(?<resource>arn:[^ "'`]{1,2048})/gi,
    action: "sts:AssumeRole",
    principal: "ecs-tasks.amazonaws.com",
  },
  // EC2 Auto Scaling, of its service-linked role.
  {
    pattern: /Access denied when attempting to assume role (?<resource>arn:[^ "'`]{1,2048})/gi,
    action: "sts:AssumeRole",
    principal: "autoscaling.amazonaws.com",
  },
  // Step Functions, of a state machine's role.
  {
    pattern:
      /Neither the global service principal (?<principal>[\w.]{1,60}), nor the regional one is authorized to assume/gi,
    action: "sts:AssumeRole",
  },
  // Firehose, CodeDeploy, Glue, CloudFormation, Amplify, EventBridge and its scheduler, of the roles that they are given.
  ...Object.entries({
    firehose: /Firehose is unable to assume role (?<resource>arn:[^ "'`]{1,2048})?/gi,
    codedeploy:
      /CodeDeploy does not have the permissions required to assume the role (?<resource>arn:[^ "'`]{1,2048})?/gi,
    glue: /Service is unable to assume (?:provided|the) role(?: (?<resource>arn:[^ "'`]{1,2048}))?/g,
    cloudformation: /Role (?<resource>arn:[^ "'`]{1,2048}) is invalid or cannot be assumed/g,
    amplify: /Unable to assume specified IAM Role/g,
    scheduler: /must allow AWS EventBridge Scheduler to assume the role/gi,
  }).map(([service, pattern]) => ({ pattern, action: "sts:AssumeRole", principal: `${service}.amazonaws.com` })),
  {
    pattern: /role '?(?<resource>arn:[^ ']{1,2048})'? cannot be assumed by principal '(?<principal>[\w.-]{1,60})'/gi,
    action: "sts:AssumeRole",
  },
  // Step Functions, of a state machine's logging.
  {
    pattern: /(?<=state machine IAM Role is )not authorized to access the Log Destination/gi,
    action: "logs:CreateLogDelivery",
    isAnothers: true,
    note: "The message names no action. Logging also needs the other `logs:*LogDeliver*` actions, `logs:PutResourcePolicy`, `logs:DescribeResourcePolicies` and `logs:DescribeLogGroups`, all on `*`.",
  },
  // Secrets Manager, of a secret's key.
  {
    pattern: /Access to KMS is not allowed/gi,
    action: "kms:Decrypt",
    note: "The message says only that KMS refused. Reading a secret needs `kms:Decrypt` on its key, and writing one needs `kms:GenerateDataKey` too.",
  },
  // KMS, in its older words.
  {
    pattern: /The ciphertext refers to a customer master key that does not exist/gi,
    action: "kms:Decrypt",
    note: "KMS says the same of a key that does not exist in the region that was called.",
  },
  // Elastic Load Balancing and CloudTrail, of the bucket for their logs.
  {
    pattern: /Access Denied for bucket: (?<resource>[^ ]{1,200})\. Please check S3 ?bucket permission/gi,
    action: "s3:PutObject",
    principal: "logdelivery.elasticloadbalancing.amazonaws.com",
    isDelivery: true,
    hasOtherPrincipals: true,
    note: "The logs go under `PREFIX/AWSLogs/ACCOUNT_ID/`. A network load balancer writes them as `delivery.logs.amazonaws.com`, and older policies name the region's own load balancing account.",
  },
  {
    pattern: /Incorrect S3 bucket policy is detected for bucket: (?<resource>[^ "']{1,200})/gi,
    action: "s3:PutObject",
    principal: "cloudtrail.amazonaws.com",
    isDelivery: true,
    note: "The logs go under `PREFIX/AWSLogs/ACCOUNT_ID/`. CloudTrail also needs `s3:GetBucketAcl` on the bucket.",
  },
  // CloudFormation, of the call behind an older type of resource.
  { pattern: /\bAPI: (?<action>[\w-]{1,40}:\w{1,100}) Access Denied/g },
];

/** The actions that a role's trust policy must allow. Source: the IAM guide's pages on roles, session tags and source identity. */
export const TRUST_ACTION = /^sts:(AssumeRole|TagSession|SetSourceIdentity|SetContext)/i;

/** These need no AWS credentials, so no identity policy bears on them. */
export const FEDERATED_ACTION = /^sts:AssumeRoleWith/i;

/** The service whose calls a grant without a policy document can allow, by the type of resource that makes it. */
export const GRANT_SERVICES: readonly (readonly [service: string, type: RegExp])[] = [
  ["lambda", /aws_lambda_|AWS::Lambda::/],
  ["kms", /aws_kms_grant/],
  ["events", /aws_cloudwatch_event_permission/],
];

/** Where a resource's name is in the last field of its ARN, for the services whose ARNs have the name that a template gives. */
export const NAMED_IN_ARN: ReadonlyMap<string, RegExp> = new Map([
  ["s3", /^([^/]+)$/],
  ["sqs", /^(.+)$/],
  ["sns", /^([^:]+)/],
  ["ecr", /^repository\/(.+)$/],
  ["dynamodb", /^table\/(.+)$/],
  ["es", /^domain\/(.+)$/],
  ["secretsmanager", /^secret:(.+)-[^-]{1,6}$/],
]);
