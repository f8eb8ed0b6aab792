// Says what is lost when a deployment replaces a resource, as it does when the resource gets a new logical id or address.
// This is our own judgement of each type, made to tell a renamed resource from another one.

/** These hold data, secrets or subscribers. A replacement with a generated name has another ARN, and none of the contents. */
export const HOLDS_DATA: ReadonlySet<string> = new Set([
  "backup:backupVault",
  "cognito-idp:userpool",
  "dynamodb:table",
  "ec2:volume",
  "ecr:repository",
  "elasticfilesystem:file-system",
  "es:domain",
  "kinesis:stream",
  "kms:key",
  "logs:log-group",
  "rds:cluster",
  "rds:db",
  "s3:bucket",
  "secretsmanager:Secret",
  "sns:topic",
  "sqs:queue",
  "ssm:parameter",
]);

/** These are wholly described by their properties, so a replacement does the same job even under another name in AWS. */
export const STATELESS =
  /^(AWS::(Lambda::Function|StepFunctions::StateMachine|Events::Rule|IAM::(\w*Policy|InstanceProfile))|aws_(lambda_(function|permission)|sfn_state_machine|cloudwatch_event_(rule|target)|iam_(\w*policy|instance_profile)))$/;

/** By resource type, the text that comes before a name in the ARNs that hold it. Lambda names a log group after its function. */
export const BEFORE_NAME: Readonly<Record<string, readonly string[] | undefined>> = {
  "lambda:function": [":function:", ":log-group:/aws/lambda/"],
  "states:statemachine": [":stateMachine:", ":execution:"],
};
