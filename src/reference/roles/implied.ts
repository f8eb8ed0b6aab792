// The roles that SAM makes for a resource that names none.
// Source: aws/serverless-application-model, samtranslator/model/sam_resources.py and stepfunctions/generators.py.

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

/**
 * The Serverless Framework's settings for which it adds to a function's role.
 * Source: serverless/serverless, lib/plugins/aws/package/compile/functions.js and package/lib/merge-iam-templates.js.
 */
export const FRAMEWORK_GRANTS: ReadonlySet<string> = new Set([
  "destinations",
  "fileSystemConfig",
  "kmsKeyArn",
  "onError",
  "tracing",
  "vpc",
]);
