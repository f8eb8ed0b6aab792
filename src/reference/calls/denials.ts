// The wording and error codes of AWS's access-denied messages, and other facts needed to trace a denial to a policy.

/**
 * The kinds of policy ("layers") that AWS evaluates for a request, each named as in AWS's error messages.
 * Source: the IAM guide, "Troubleshoot access denied error messages".
 */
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

/** Recognises the kind of policy in an error. The patterns are loose, as AWS also writes "sessions policy" and the like. */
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

/**
 * Matches the error codes that mean access was denied. CloudTrail puts `Client.` before EC2's codes.
 * Source: the "Common Errors" and error code pages of the API references of IAM, S3, EC2, SNS and IoT.
 */
export const DENIAL_CODE =
  /^(Client\.)?(AccessDenied|UnauthorizedOperation|Unauthorized|AuthorizationError|Forbidden|VpceAccessDenied)(Exception|Fault)?$/;

/** The `errorCode` in a CloudTrail network activity event when a VPC endpoint's policy denied the request. */
export const ENDPOINT_DENIAL_CODE = "VpceAccessDenied";

/** Error codes that reveal the service, since only one uses them. A bare `403` is S3's answer to a `HEAD` request. */
export const SERVICE_OF_CODE: Readonly<Record<string, string | undefined>> = {
  UnauthorizedOperation: "ec2",
  AuthorizationError: "sns",
  "403": "s3",
};

/** Maps a host in CloudTrail's `eventSource` to its IAM prefix, where they differ. Source: each service's CloudTrail page. */
export const EVENT_SOURCES: ReadonlyMap<string, string> = new Map([
  ["monitoring", "cloudwatch"],
  ["email", "ses"],
  ["tagging", "tag"],
]);

/** The actions for CloudTrail events named after no action or operation. Source: the S3 guide's list of CloudTrail events. */
export const EVENT_ACTIONS: ReadonlyMap<string, string> = new Map([
  ["s3:DeleteAccountPublicAccessBlock", "s3:PutAccountPublicAccessBlock"],
  ["s3:DeleteBucketPublicAccessBlock", "s3:PutBucketPublicAccessBlock"],
]);

/**
 * A service's own wording for a denial. `pattern` may capture the named groups `action`, `principal` and
 * `resource`. The fields `action` and `principal` supply what it does not capture.
 */
export interface Wording {
  readonly pattern: RegExp;
  readonly action?: string;
  readonly principal?: string;
  /** The type of the denied resource, for a message that implies the type but names no resource. */
  readonly type?: string;
  /** A caveat to show the user, such as what we assumed because the message does not say it. */
  readonly note?: string;
}

/**
 * Denials that services word in their own way. Repetition in each pattern is bounded, to keep matching fast on long logs. Source:
 * each service's own errors, as its troubleshooting pages and public bug reports quote them. The refusals of a link between two
 * resources are in `needs/refusals.ts`.
 */
export const WORDINGS: readonly Wording[] = [
  // CloudWatch Logs says this when the caller may create a log group but not tag it.
  {
    pattern:
      /not authorized to perform CreateLogGroup with Tags(?:\.? An additional permission ["'`]?(?<action>logs:\w{1,40}))?/gi,
    action: "logs:TagResource",
    type: "log-group",
  },
  { pattern: /An additional permission ["'`]?(?<action>[\w-]{1,40}:\w{1,100})["'`]? is required/gi },
  // Lambda says this when a function's execution role does not trust Lambda.
  {
    pattern: /The role defined for the function cannot be assumed by Lambda/gi,
    action: "sts:AssumeRole",
    principal: "lambda.amazonaws.com",
  },
  // ECS says this when it cannot assume a task's role.
  {
    pattern: /ECS was unable to assume the role ["'`]?(?<resource>arn:[^ "'`]{1,2048})/gi,
    action: "sts:AssumeRole",
    principal: "ecs-tasks.amazonaws.com",
  },
  // EC2 Auto Scaling says this when it cannot assume its service-linked role.
  {
    pattern: /Access denied when attempting to assume role (?<resource>arn:[^ "'`]{1,2048})/gi,
    action: "sts:AssumeRole",
    principal: "autoscaling.amazonaws.com",
  },
  // Step Functions says this when it cannot assume a state machine's role.
  {
    pattern:
      /Neither the global service principal (?<principal>[\w.]{1,60}), nor the regional one is authorized to assume/gi,
    action: "sts:AssumeRole",
  },
  // These services, and EventBridge in the entry after them, say this when they cannot assume a role that they were given.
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
  // Secrets Manager says this when the caller may not use the KMS key that encrypts a secret.
  {
    pattern: /Access to KMS is not allowed/gi,
    action: "kms:Decrypt",
    note: "The message says only that KMS refused. Reading a secret needs `kms:Decrypt` on its key, and writing one needs `kms:GenerateDataKey` too.",
  },
  // This is KMS's older wording for a denied `Decrypt`.
  {
    pattern: /The ciphertext refers to a customer master key that does not exist/gi,
    action: "kms:Decrypt",
    note: "KMS says the same of a key that does not exist in the region that was called.",
  },
  // CloudFormation says this when a call that it makes for one of its older resource types is denied.
  { pattern: /\bAPI: (?<action>[\w-]{1,40}:\w{1,100}) Access Denied/g },
];

/** The actions that a role's trust policy must allow. Source: the IAM guide's pages on roles, session tags and source identity. */
export const TRUST_ACTION = /^sts:(AssumeRole|TagSession|SetSourceIdentity|SetContext)/i;

/** Matches `AssumeRoleWithSAML` and `AssumeRoleWithWebIdentity`, which are unsigned, so no identity policy applies. */
export const FEDERATED_ACTION = /^sts:AssumeRoleWith/i;

/** Template resources that grant access without a policy document, like `aws_kms_grant`, by the service that they open. */
export const GRANT_SERVICES: readonly (readonly [service: string, type: RegExp])[] = [
  ["lambda", /AWS::Lambda::/],
  ["kms", /aws_kms_grant/],
  ["events", /AWS::Events::/],
  ["signer", /aws_signer_|AWS::Signer::/],
];

/** By service, a pattern that captures the resource's name, as a template would give it, from the last field of an ARN. */
export const NAMED_IN_ARN: ReadonlyMap<string, RegExp> = new Map([
  ["s3", /^([^/]+)$/],
  ["sqs", /^(.+)$/],
  ["sns", /^([^:]+)/],
  ["ecr", /^repository\/(.+)$/],
  ["dynamodb", /^table\/(.+)$/],
  ["es", /^domain\/(.+)$/],
  ["secretsmanager", /^secret:(.+)-[^-]{1,6}$/],
]);
