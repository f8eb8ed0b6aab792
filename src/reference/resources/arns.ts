// Says which ARN a template's reference evaluates to, and which property supplies the name in that ARN.
// Source: the service authorization reference's ARN formats, and each type's CloudFormation and Terraform pages.
import { memoize } from "../../support/collections.js";
import { resourceTypesOf } from "../aws/actions.js";
import { meaningOf, resourceTypeOf } from "../aws/references.js";

export interface Naming {
  /** The properties that set the name: CloudFormation's first, then Terraform's. Empty if AWS generates an id. */
  readonly properties: readonly string[];
  /** True if the ARN has a hyphen and six random characters after the name, as a secret's does. */
  readonly hasSuffix?: boolean;
  /** True if the ARN has an IAM path before the name. The path is `/` unless the template sets another. */
  readonly hasPath?: boolean;
  /** True if the name may start with a slash, which the ARN does not repeat. */
  readonly mayStartWithSlash?: boolean;
  readonly isLowerCase?: boolean;
  /** True if CloudFormation's default name is the stack's name, the logical id and random characters. */
  readonly isNamedAfterStack?: boolean;
}

/** How resources are named, for each `service:type` whose ARN ends in a single name or id. */
export const NAMINGS: Readonly<Record<string, Naming | undefined>> = {
  "dynamodb:table": { properties: ["TableName", "name"], isNamedAfterStack: true },
  "ecr:repository": { properties: ["RepositoryName", "name"] },
  "events:event-bus": { properties: ["Name", "name"] },
  "firehose:deliverystream": { properties: ["DeliveryStreamName", "name"] },
  "iam:group": { properties: ["GroupName", "name"], hasPath: true },
  "iam:instance-profile": { properties: ["InstanceProfileName", "name"], hasPath: true },
  "iam:policy": { properties: ["ManagedPolicyName", "name"], hasPath: true },
  "iam:role": { properties: ["RoleName", "name"], hasPath: true },
  "iam:user": { properties: ["UserName", "name"], hasPath: true },
  "kinesis:stream": { properties: ["Name", "name"] },
  "kms:key": { properties: [] },
  "lambda:function": { properties: ["FunctionName", "function_name"], isNamedAfterStack: true },
  "logs:log-group": { properties: ["LogGroupName", "name"] },
  "s3:bucket": { properties: ["BucketName", "bucket"], isLowerCase: true, isNamedAfterStack: true },
  "secretsmanager:Secret": { properties: ["Name", "name"], hasSuffix: true },
  "sns:topic": { properties: ["TopicName", "name"], isNamedAfterStack: true },
  "sqs:queue": { properties: ["QueueName", "name"], isNamedAfterStack: true },
  "ssm:parameter": { properties: ["Name", "name"], mayStartWithSlash: true },
  "states:statemachine": { properties: ["StateMachineName", "name"] },
};

/** Terraform arguments that give only the start of a name. Terraform appends a unique suffix. */
export const PREFIX_PROPERTIES: readonly string[] = ["bucket_prefix", "name_prefix"];

const arn = (service: string, rest: string): string => `arn:\${Partition}:${service}:\${Region}:\${Account}:${rest}`;
const STREAM = arn("dynamodb", "table/${TableName}/stream/${StreamLabel}");
const TASK_DEFINITION = arn("ecs", "task-definition/${Family}:1");

/** ARN formats by `type.attribute`, where resource-types.json has no row or the value differs from the type's usual ARN. */
const OTHER_FORMATS: ReadonlyMap<string, string> = new Map([
  ["AWS::DynamoDB::GlobalTable.Arn", arn("dynamodb", "table/${TableName}")],
  ["AWS::DynamoDB::GlobalTable.StreamArn", STREAM],
  ["AWS::DynamoDB::Table.StreamArn", STREAM],
  ["AWS::ECS::TaskDefinition.", TASK_DEFINITION],
  ["AWS::Logs::LogGroup.Arn", arn("logs", "log-group:${LogGroupName}:*")],
  ["aws_codepipeline.arn", arn("codepipeline", "${PipelineName}")],
  ["aws_dynamodb_table.stream_arn", STREAM],
  ["aws_ecs_task_definition.arn", TASK_DEFINITION],
  ["aws_glue_catalog_table.arn", arn("glue", "table/${DatabaseName}/${TableName}")],
  ["aws_lambda_function.invoke_arn", arn("apigateway", "path/${Path}")],
]);

/** Match `type.attribute` for an API's id, and for the start of its routes' ARNs, which ends in that id. */
export const API_IDS =
  /^(AWS::ApiGateway(V2)?::(Rest)?Api\.((Rest)?ApiId)?|aws_(api_gateway_rest|apigatewayv2)_api\.id)$/;
export const EXECUTION_ARNS = /^aws_(api_gateway_rest|apigatewayv2)_api\.execution_arn$/;

/** Matches the types whose `arn` is an argument that repeats the ARN of another resource. */
export const HAS_ANOTHERS_ARN = /^aws_(sns_topic_(data_protection_)?policy|cloudwatch_event_target)$/;

/** We predict no ARN for a connection: it has the service's old or new name, depending on when the connection was made. */
const RENAMED_SERVICE = /^(codeconnections|codestar-connections)$/;

const formatOfType = memoize((type: string): string | undefined => {
  const [service = "", name] = type.split(":");
  return RENAMED_SERVICE.test(service)
    ? undefined
    : resourceTypesOf(service).find((each) => each.name === name)?.arns[0];
});

/**
 * The usual format of a type's ARN, if it has one variable besides the partition, region and account. That one is `${Name}`, which
 * takes in a revision: `web:3`.
 */
export function usualFormatOf(type: string): string | undefined {
  const format = formatOfType(type)
    ?.replace(/:\$\{\w*Revision\w*\}$/, "")
    .replace(/\$\{(?!Partition\}|Region\}|Account\})\w+\}/g, "${Name}");
  return format?.split("${Name}").length === 2 ? format : undefined;
}

/** The format of the ARN that a reference gives, like `arn:${Partition}:s3:::${BucketName}`. Undefined for other values. */
export function arnFormatOf(reference: { type: string; attribute: string | undefined }): string | undefined {
  const other = OTHER_FORMATS.get(`${reference.type}.${reference.attribute ?? ""}`);
  return other ?? (meaningOf(reference)?.form === "arn" ? formatOfType(resourceTypeOf(reference.type)) : undefined);
}

/** Matches common types for which `Fn::GetAtt` gives `Arn`. Source: "Return values" on each type's page in CloudFormation's guide. */
export const HAS_ARN_ATTRIBUTE =
  /^AWS::(S3::Bucket|SQS::Queue|DynamoDB::Table|IAM::(Role|User|Group|InstanceProfile)|(Lambda|Serverless)::Function|KMS::Key|Logs::LogGroup|Kinesis::Stream|KinesisFirehose::DeliveryStream|ECR::Repository|ECS::Cluster|Events::(EventBus|Rule)|CodeBuild::Project|Cognito::UserPool)$/;
