// The services whose actions and ARNs each kind of resource policy can name. Source: each service's guide to its policies.

const SERVICES: readonly (readonly [type: RegExp, services: readonly string[]])[] = [
  [/^(AWS::S3::BucketPolicy|aws_s3_bucket(_policy)?)$/, ["s3", "s3express", "s3-object-lambda"]],
  [/^(AWS::KMS::|aws_kms_)/, ["kms"]],
  [/^(AWS::SQS::|aws_sqs_)/, ["sqs"]],
  [/^(AWS::SNS::Topic(Inline)?Policy|aws_sns_topic(_policy)?)$/, ["sns"]],
  [/^(AWS::SecretsManager::|aws_secretsmanager_)/, ["secretsmanager"]],
  [/^(AWS::DynamoDB::|aws_dynamodb_)/, ["dynamodb"]],
];

/** The services allowed in the policy of a template's resource `type`, like `kms` for `aws_kms_key`. Undefined if unknown. */
export function servicesOfCarrier(type: string): readonly string[] | undefined {
  return SERVICES.find(([pattern]) => pattern.test(type))?.[1];
}
