// The encryption context in which each service gives KMS the ARN or name of what it encrypts.
// Source: "Encryption context" in each service's guide to encryption at rest with AWS KMS.

/** By service, the context's key, which follows `kms:EncryptionContext:` in a condition. */
export const ENCRYPTION_CONTEXTS: ReadonlyMap<string, string> = new Map([
  ["cloudtrail", "aws:cloudtrail:arn"],
  ["kinesis", "aws:kinesis:arn"],
  ["lambda", "aws:lambda:FunctionArn"],
  ["logs", "aws:logs:arn"],
  ["s3", "aws:s3:arn"],
  ["secretsmanager", "SecretARN"],
  ["sns", "aws:sns:topicArn"],
  ["sqs", "aws:sqs:arn"],
  ["ssm", "PARAMETER_ARN"],
]);
