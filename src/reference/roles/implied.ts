// The roles that SAM makes for a resource that names none.
// Source: aws/serverless-application-model, samtranslator/model/sam_resources.py and stepfunctions/generators.py.
import { LAMBDA_VPC_ACTIONS, LOG_WRITES } from "./managed-policies.js";

export interface ImpliedRole {
  /** Who may assume it. */
  readonly service: string;
  /** AWS's managed policies that it gets: always, or when the resource has a property. */
  readonly managed: readonly { readonly name: string; readonly property?: string }[];
}

export const FUNCTION_ROLE: ImpliedRole = {
  service: "lambda.amazonaws.com",
  managed: [
    { name: "AWSLambdaBasicExecutionRole" },
    { name: "AWSLambdaVPCAccessExecutionRole", property: "VpcConfig" },
  ],
};

export const STATE_MACHINE_ROLE: ImpliedRole = { service: "states.amazonaws.com", managed: [] };

/** For each of these SAM adds a permission to the function, or a policy to the role, with actions of these services. */
export const GRANTING_PROPERTIES: ReadonlyMap<string, readonly string[]> = new Map([
  ["DeadLetterQueue", ["sns", "sqs"]],
  ["EventInvokeConfig", ["events", "lambda", "s3", "sns", "sqs"]],
  ["FunctionUrlConfig", []],
  ["Tracing", ["xray"]],
]);

/** The properties of an event that say who may call, or what is read. Source: samtranslator/model/eventsources. */
export const EVENT_SOURCES: ReadonlySet<string> = new Set([
  "ApiId",
  "Bucket",
  "Cluster",
  "DeadLetterConfig",
  "DestinationConfig",
  "LogGroupName",
  "Method",
  "Path",
  "Queue",
  "RestApiId",
  "SkillId",
  "SourceAccessConfigurations",
  "SqsSubscription",
  "Stream",
  "Topic",
  "UserPool",
]);

/**
 * The events that Lambda polls for with the function's own role, to which SAM adds a policy. For any other, SAM lets
 * the source call the function. From the classes in the SAM translator's `model/eventsources/pull.py`.
 */
export const POLLED_EVENTS: ReadonlySet<string> = new Set([
  "DocumentDB",
  "DynamoDB",
  "Kinesis",
  "MQ",
  "MSK",
  "SelfManagedKafka",
  "SQS",
]);

const STREAM_READS = ["GetRecords", "GetShardIterator", "DescribeStream", "ListStreams"];

/**
 * What the Serverless Framework adds to a role that it makes, by the key in its file that asks for the addition. A key
 * that `isSetting` is one of a function or of the provider, and the others belong to an event or a destination.
 * Source: serverless/serverless, package/compile/functions.js, package/lib/merge-iam-templates.js and its event compilers.
 */
export const FRAMEWORK_GRANTS = new Map<string, { actions?: readonly string[]; isSetting?: boolean }>([
  ...["destinations", "fileSystemConfig", "kmsKeyArn", "onError", "tracing"].map(
    (key) => [key, { isSetting: true }] as const,
  ),
  ["vpc", { actions: LAMBDA_VPC_ACTIONS, isSetting: true }],
  ["functions", { actions: [...LOG_WRITES, "logs:TagResource"] }],
  ["sqs", { actions: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"] }],
  ["stream", { actions: STREAM_READS.flatMap((name) => [`dynamodb:${name}`, `kinesis:${name}`]) }],
  ["consumer", { actions: ["kinesis:DescribeStreamSummary", "kinesis:ListShards", "kinesis:SubscribeToShard"] }],
  ["onFailure", { actions: ["sns:Publish", "sqs:ListQueues", "sqs:SendMessage"] }],
]);
