// Which role a resource works with, and which targets can let in a role that has no grant of its own.
// Sources: each type's CloudFormation and Terraform pages, and the IAM guide's "AWS services that work with IAM".

/** By template type, the property that names the role with which AWS acts for the resource. */
export const ROLE_PROPERTIES: ReadonlyMap<string, string> = new Map([
  ["AWS::CodePipeline::Pipeline", "RoleArn"],
  ["AWS::ECS::TaskDefinition", "ExecutionRoleArn"],
  ["AWS::Lambda::Function", "Role"],
  ["AWS::Pipes::Pipe", "RoleArn"],
  ["AWS::SageMaker::NotebookInstance", "RoleArn"],
  ["AWS::Scheduler::Schedule", "Target.RoleArn"],
  ["AWS::StepFunctions::StateMachine", "RoleArn"],
  ["aws_codepipeline", "RoleArn"],
  ["aws_ecs_task_definition", "ExecutionRoleArn"],
  ["aws_lambda_function", "Role"],
  ["aws_pipes_pipe", "RoleArn"],
  ["aws_sagemaker_notebook_instance", "RoleArn"],
  ["aws_scheduler_schedule", "Target.RoleArn"],
  ["aws_sfn_state_machine", "RoleArn"],
]);

/** The types of target whose own policy can grant to a role in the same account. */
export const HAS_OWN_POLICY: ReadonlySet<string> = new Set([
  "codebuild:project",
  "dynamodb:stream",
  "dynamodb:table",
  "ecr:repository",
  "events:event-bus",
  "iam:role",
  "kafka:cluster",
  "kinesis:consumer",
  "kinesis:stream",
  "kms:key",
  "lambda:function",
  "s3:bucket",
  "secretsmanager:Secret",
  "sns:topic",
  "sqs:queue",
]);
