// Says how a policy names a resource together with its parts, as a bucket with its objects.
// Source: the ARN formats in the service authorization reference, and the return values on each type's CloudFormation page.
import { resourceTypesOf, splitAction } from "../aws/actions.js";

export interface PartNaming {
  /** The type of the resource that a template declares. */
  readonly whole: string;
  /** What follows that resource's ARN. Each ending makes one entry of `Resource`. */
  readonly endings?: readonly string[];
  /** For a part whose ARN does not start with the whole's, its last field. `${Name}` is the whole's name. */
  readonly field?: string;
}

const LOG_GROUP = { whole: "logs:log-group", endings: [":*"] };

const PARTS: Readonly<Record<string, PartNaming | undefined>> = {
  "codepipeline:action": { whole: "codepipeline:pipeline", endings: ["/*"] },
  "codepipeline:stage": { whole: "codepipeline:pipeline", endings: ["/*"] },
  "dynamodb:index": { whole: "dynamodb:table", endings: ["/index/*"] },
  "dynamodb:stream": { whole: "dynamodb:table", endings: ["/stream/*"] },
  "ecs:container-instance": { whole: "ecs:cluster", field: "container-instance/${Name}/*" },
  "ecs:task": { whole: "ecs:cluster", field: "task/${Name}/*" },
  "kinesis:consumer": { whole: "kinesis:stream", endings: ["/consumer/*"] },
  "lambda:function": { whole: "lambda:function", endings: ["", ":*"] },
  "logs:log-group": LOG_GROUP,
  "logs:log-stream": LOG_GROUP,
  "s3:object": { whole: "s3:bucket", endings: ["/*"] },
  "states:execution": { whole: "states:statemachine", field: "execution:${Name}:*" },
};

export function namingOf(type: string): PartNaming {
  return PARTS[type] ?? { whole: type };
}

/** Matches the types that an action takes only in place of its usual one, as `s3:GetObject` takes an access point's object. */
export const ALTERNATIVE_TYPES =
  /^(s3:access(point|grant)\w*|logs:destination|events:event-busv2|states:(express|labelled .*|statemachine(alias|version))|lambda:function (alias|version))$/;

/** Matches the types that most templates make for their own plumbing, so that making one does not suggest that a role acts on it. */
export const INCIDENTAL_TYPES =
  /^(iam:|sts:|ec2:(?!instance$)|cloudformation:|cloudwatch:alarm$|config:|ecs:task-definition$|logs:)/;

/** The services in which nearly all work is on one type and its parts, so that `SERVICE:*` can be confined to that resource. */
export const ONE_TYPE_SERVICES: readonly string[] =
  "dynamodb ecr firehose kinesis kms lambda logs s3 secretsmanager sns sqs states".split(" ");

/** The services that list their resources with a `Describe` action, where others have a `List`. */
export const LISTS_BY_DESCRIBE: readonly string[] = ["autoscaling", "ec2", "ecr", "rds"];

/** The CloudFormation types that have an `Arn` attribute, among those whose `Ref` gives something else. */
export const HAS_ARN_ATTRIBUTE =
  /^AWS::(CloudWatch::(Alarm|MetricStream)|CodeBuild::Project|CodeCommit::Repository|Cognito::UserPool|DynamoDB::(Global)?Table|EC[RS]::(Repository|Cluster)|EFS::(FileSystem|AccessPoint)|EKS::Cluster|Events::EventBus|IAM::(Role|User|Group|InstanceProfile)|Kinesis::Stream|KinesisFirehose::DeliveryStream|KMS::Key|Lambda::Function|Logs::LogGroup|OpenSearchService::Domain|S3::Bucket|SQS::Queue)$/;

/** The actions with which ECS pulls an image for a task. Source: the managed policy `AmazonECSTaskExecutionRolePolicy`. */
export const IMAGE_PULL = {
  entry: "ecr:*",
  onRepository: ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"],
  onStar: ["ecr:GetAuthorizationToken"],
};

/** The types that resource-types.json lacks, with IAM's name for each and the attribute that gives its ARN. None means `Ref`. */
export const UNLISTED_TYPES: ReadonlyMap<string, { readonly type: string; readonly attribute?: string }> = new Map([
  ["AWS::ECS::Service", { type: "ecs:service" }],
  ["AWS::ECS::TaskDefinition", { type: "ecs:task-definition" }],
  ["aws_autoscaling_group", { type: "autoscaling:autoScalingGroup", attribute: "arn" }],
  ["aws_ecs_service", { type: "ecs:service", attribute: "id" }],
  ["aws_ecs_task_definition", { type: "ecs:task-definition", attribute: "arn" }],
]);

/** Whether a type's ARN ends in an id that AWS makes up, so that the resource's name does not give it. */
export function endsInId(type: string): boolean {
  const [service, name] = splitAction(type);
  return /(Id|ID)\}$/.test(resourceTypesOf(service).find((each) => each.name === name)?.arns[0] ?? "");
}
