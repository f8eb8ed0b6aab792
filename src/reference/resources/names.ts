// How the name that a template gives to a resource comes to stand in its ARN.
// Source: the ARN formats of the service authorization reference, and each type's page in CloudFormation's and the AWS provider's references.

export interface Naming {
  /** The property that names it in CloudFormation, and in Terraform. None where AWS makes up an id. */
  readonly properties: readonly string[];
  /** What comes before the name in the ARN's last field. */
  readonly head: string;
  /** AWS adds a hyphen and six characters to the name. */
  readonly hasSuffix?: boolean;
  /** What CloudFormation's `Arn` has after the name. */
  readonly tail?: string;
  /** Its ARN has no region or account, and its name no capitals. */
  readonly isGlobal?: boolean;
  /** Given no name, CloudFormation makes one of the stack's name, the logical id and random characters. */
  readonly isNamedAfterStack?: boolean;
}

/** By service, and then its type in the service authorization reference. */
export const NAMINGS: Readonly<Record<string, Naming | undefined>> = {
  "dynamodb table": { properties: ["TableName", "name"], head: "table/", isNamedAfterStack: true },
  "ecr repository": { properties: ["RepositoryName", "name"], head: "repository/" },
  "events event-bus": { properties: ["Name", "name"], head: "event-bus/" },
  "firehose deliverystream": { properties: ["DeliveryStreamName", "name"], head: "deliverystream/" },
  "kinesis stream": { properties: ["Name", "name"], head: "stream/" },
  "kms key": { properties: [], head: "key/" },
  "lambda function": { properties: ["FunctionName", "function_name"], head: "function:", isNamedAfterStack: true },
  "logs log-group": { properties: ["LogGroupName", "name"], head: "log-group:", tail: ":*" },
  "s3 bucket": { properties: ["BucketName", "bucket"], head: "", isGlobal: true, isNamedAfterStack: true },
  "secretsmanager Secret": { properties: ["Name", "name"], head: "secret:", hasSuffix: true },
  "sns topic": { properties: ["TopicName", "name"], head: "", isNamedAfterStack: true },
  "sqs queue": { properties: ["QueueName", "name"], head: "", isNamedAfterStack: true },
  "states statemachine": { properties: ["StateMachineName", "Name", "name"], head: "stateMachine:" },
};

/** Terraform adds characters of its own to these. */
export const PREFIX_PROPERTIES: readonly string[] = ["bucket_prefix", "name_prefix"];
