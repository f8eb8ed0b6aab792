// The properties by which a resource is given a role or an instance profile.
// Source: the property names in CloudFormation's resource schemas and in the Terraform AWS provider's schema.

/** Whether resources of this type can be given a role. A nested stack or a parameter only passes one on, and a grant only names one. */
export function takesRoles(type: string): boolean {
  return (
    /^(AWS::|Custom::|aws(cc)?_|kubernetes_service_account)/.test(type) &&
    !/^(AWS::(CloudFormation::Stack$|Serverless::Application|SSM::Parameter|LakeFormation::.*Permissions)|aws_ss(oadmin_|m_parameter))/.test(
      type,
    )
  );
}

/** Matches a path such as `Role`, `task_role_arn`, `iam_instance_profile.name` or `Roles.unauthenticated`, without its underscores. */
const ROLE =
  /(role|iamroles|instanceprofile)-?(arns?|name)?$|instanceprofile\.(arn|name)$|(^|\.)roles(\.(un)?authenticated)?$/i;

/** API Gateway calls the role with which it invokes an integration or an authorizer its credentials. */
const CREDENTIALS = /(^|\.)(authorizer)?credentials(arn)?$/i;

/** Matches a path through keys that the user chooses, where `Role` may be a tag or a variable. */
const FREE_FORM =
  /(^|\.)(\w*(tags?|variables|labels|parameters?|arguments|pattern)|tagsall|tagspecifications?|environment\w*|dimensions|metadata(?!\.annotations)|definition(string|substitutions)?|input\w*|triggers|lifecycle|foreach|secrets|messages?|statement|policies)(\.|$)/i;

/** Matches, after a type, what SAM repeats in a resource that it generates, an OpenAPI document's own fields, and a profile's name. */
const NOT_GIVEN =
  /^AWS::\S+ (Events\.|(Definition)?Body\.(?!.*credentials$))|StateMachine Role$|InstanceProfile InstanceProfileName$/;

/** Matches properties that are named like a role, and hold a part that something plays, or a role of another system. */
const OTHER_ROLE = /(^|\.)(instance|user|target|replication|member)role$/i;

export function isRoleProperty(type: string, path: readonly string[]): boolean {
  const text = path.join(".").replaceAll("_", "");
  if (FREE_FORM.test(text) || NOT_GIVEN.test(`${type} ${text}`)) return false;
  if (/api_?gateway/i.test(type) && CREDENTIALS.test(text)) return true;
  return ROLE.test(text) && (!OTHER_ROLE.test(text) || /batch/i.test(type));
}

/** By Terraform's type, an argument whose JSON text names roles. */
export const ROLE_IN_JSON: ReadonlyMap<string, string> = new Map([
  ["aws_batch_job_definition", "container_properties"],
]);

/**
 * Whether only AWS itself uses the role, for a fixed job: to deliver an event, write a flow log or pull a task's image. In any
 * other case the role's credentials may reach the user's code, or people.
 */
export function isUsedOnlyByAws(type: string, path: readonly string[]): boolean {
  const text = path.join(".").replaceAll("_", "");
  return (
    /^(AWS::(Events|Scheduler|Logs|IoT|Backup|Config|DLM|CodeDeploy|ApplicationAutoScaling|KinesisFirehose|SNS|AppSync|ApiGateway(V2)?)::|AWS::EC2::FlowLog|AWS::ECS::Service)/.test(
      type,
    ) ||
    /^aws_(cloudwatch|scheduler|flow_log|iot|backup|config|dlm|codedeploy|appautoscaling|kinesis_firehose|sns|appsync|api_?gateway|ecs_service|s3_bucket)/.test(
      type,
    ) ||
    /^monitoringrolearn$/i.test(text) ||
    (/ecs|batch/i.test(type) && /executionrolearn$/i.test(text))
  );
}
