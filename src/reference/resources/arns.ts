// The ARN that a reference in a template comes to, and how the template's name for the resource stands in that ARN.
// Source: the ARN formats of the service authorization reference, and each type's page in CloudFormation's and the AWS provider's references.
import { memoize } from "../../support/collections.js";
import { resourceTypesOf } from "../aws/actions.js";
import { meaningOf, resourceTypeOf } from "../aws/references.js";

export interface Naming {
  /** The property that names the resource: CloudFormation's first, then Terraform's or SAM's. None where AWS makes up an id. */
  readonly properties: readonly string[];
  /** AWS adds a hyphen and six characters to the name. */
  readonly hasSuffix?: boolean;
  /** The ARN has a path before the name, which is `/` unless the template sets another. */
  readonly hasPath?: boolean;
  readonly isLowerCase?: boolean;
  /** Given no name, CloudFormation makes one of the stack's name, the logical id and random characters. */
  readonly isNamedAfterStack?: boolean;
}

/** The types whose ARN ends in one name or id. */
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
  "states:statemachine": { properties: ["StateMachineName", "Name", "name"] },
};

/** Terraform adds characters of its own to the value of these arguments. */
export const PREFIX_PROPERTIES: readonly string[] = ["bucket_prefix", "name_prefix"];

const arn = (service: string, rest: string): string => `arn:\${Partition}:${service}:\${Region}:\${Account}:${rest}`;
const STREAM = arn("dynamodb", "table/${TableName}/stream/${StreamLabel}");
const TASK_DEFINITION = arn("ecs", "task-definition/${Family}:1");

/** Where the table of resource types has no row, or the value differs from the type's format. */
const OTHER_FORMATS: ReadonlyMap<string, string> = new Map([
  ["AWS::DynamoDB::GlobalTable.Arn", arn("dynamodb", "table/${TableName}")],
  ["AWS::DynamoDB::GlobalTable.StreamArn", STREAM],
  ["AWS::DynamoDB::Table.StreamArn", STREAM],
  ["AWS::ECS::TaskDefinition.", TASK_DEFINITION],
  ["AWS::Logs::LogGroup.Arn", arn("logs", "log-group:${LogGroupName}:*")],
  ["aws_dynamodb_table.stream_arn", STREAM],
  ["aws_ecs_task_definition.arn", TASK_DEFINITION],
  ["aws_glue_catalog_table.arn", arn("glue", "table/${DatabaseName}/${TableName}")],
  ["aws_lambda_function.invoke_arn", arn("apigateway", "path/${Path}")],
]);

/** A connection's ARN has the service's old name or its new one, by when it was made and not by its type. */
const RENAMED_SERVICE = /^(codeconnections|codestar-connections)$/;

const formatOfType = memoize((type: string): string | undefined => {
  const [service = "", name] = type.split(":");
  return RENAMED_SERVICE.test(service)
    ? undefined
    : resourceTypesOf(service).find((each) => each.name === name)?.arns[0];
});

/** `arn:${Partition}:s3:::${BucketName}` for a bucket's ARN. Undefined for a reference to anything but an ARN that we know. */
export function arnFormatOf(reference: { type: string; attribute: string | undefined }): string | undefined {
  const other = OTHER_FORMATS.get(`${reference.type}.${reference.attribute ?? ""}`);
  return other ?? (meaningOf(reference)?.form === "arn" ? formatOfType(resourceTypeOf(reference.type)) : undefined);
}
