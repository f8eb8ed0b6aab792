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

/** Further types whose policy governs one service. They are not in `SERVICES`, since AWS may accept other services' actions there. */
const MAIN_SERVICES: readonly (readonly [type: RegExp, service: string])[] = [
  [/^(AWS::S3::(MultiRegion)?AccessPoint|aws_s3(control)?_(multi_region_)?access_point)/, "s3"],
  [/^(AWS::ECR::(Repository|RegistryPolicy)$|aws_ecr_(repository|registry)_policy)/, "ecr"],
  [/^(AWS::EFS::|aws_efs_)/, "elasticfilesystem"],
  [/^(AWS::(Elasticsearch|OpenSearchService)::Domain|aws_(elasticsearch|opensearch)_domain)/, "es"],
  [/^(AWS::ApiGateway::RestApi|aws_api_gateway_rest_api)/, "execute-api"],
  [/^(AWS::Events::EventBus|aws_cloudwatch_event_bus)/, "events"],
  [/^(AWS::Logs::|aws_cloudwatch_log_)/, "logs"],
  [/^(AWS::Backup::BackupVault|aws_backup_vault)/, "backup"],
  [/^(AWS::CodeArtifact::|aws_codeartifact_)/, "codeartifact"],
  [/^(AWS::Kinesis::|aws_kinesis_resource_policy)/, "kinesis"],
  [/^aws_glacier_/, "glacier"],
  [/^aws_glue_resource_policy/, "glue"],
];

/** The service that `"Action": "*"` stands for in the policy of a resource of this `type`. Undefined if unknown. */
export function mainServiceOf(type: string): string | undefined {
  return servicesOfCarrier(type)?.[0] ?? MAIN_SERVICES.find(([pattern]) => pattern.test(type))?.[1];
}

/**
 * What a service does with a statement that has no `Resource`. Source: the `Policy` parameter of KMS's `PutKeyPolicy` ("the
 * policy statement has no effect"), and S3's error "Missing required field Resource".
 */
export const WITHOUT_RESOURCE: ReadonlyMap<string, "ignores" | "refuses"> = new Map([
  ["kms", "ignores"],
  ["s3", "refuses"],
]);
