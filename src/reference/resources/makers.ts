// Says whether a template's resource type makes resources of an IAM type. resource-types.json has only the types whose ARN it can
// build, so the rest are matched by name. Source: the CloudFormation and Terraform references for each type.
import { memoize } from "../../support/collections.js";
import { resourceTypeOf } from "../aws/references.js";

/** Template types whose names do not show their IAM types. */
const NAMED_OTHERWISE: readonly (readonly [RegExp, string])[] = [
  [/^(AWS::Events::Rule|aws_cloudwatch_event_rule)$/, "events:rule-on-default-event-bus"],
  [/^aws_a?lb$/, "elasticloadbalancing:loadbalancer"],
  [/^aws_a?lb_listener$/, "elasticloadbalancing:listener"],
  [/^aws_a?lb_listener_rule$/, "elasticloadbalancing:listener-rule"],
  [/^aws_a?lb_target_group$/, "elasticloadbalancing:targetgroup"],
  [/^aws_eip$/, "ec2:elastic-ip"],
  [/^aws_nat_gateway$/, "ec2:natgateway"],
  [/^aws_internet_gateway$/, "ec2:internet-gateway"],
  [/^aws_network_acl$/, "ec2:network-acl"],
  [/^aws_vpc_endpoint$/, "ec2:vpc-endpoint"],
  [/^(aws_rds|aws_docdb)_cluster_instance$/, "rds:db"],
  [/^aws_docdb_cluster$/, "rds:cluster"],
  [/^aws_glue_catalog_table$/, "glue:table"],
  [/^aws_cloudtrail$/, "cloudtrail:trail"],
  [/^aws_ssoadmin_permission_set$/, "sso:PermissionSet"],
  [/^(AWS::MSK::(Serverless)?Cluster|aws_msk_(serverless_)?cluster)$/, "kafka:cluster"],
  [/^AWS::Serverless::Api$/, "apigateway:RestApi"],
  [/^AWS::Serverless::GraphQLApi$/, "appsync:graphqlapi"],
];

/** Types that no template makes, with the type whose name starts their ARNs. */
const CONTAINERS: ReadonlyMap<string, string> = new Map([
  ["s3:object", "s3:bucket"],
  ["logs:log-stream", "logs:log-group"],
  ["states:execution", "states:statemachine"],
]);

/** Gives `AWS::ECS::TaskDefinition`, `aws_ecs_task_definition` and `ecs:task-definition` one spelling. */
function plain(type: string): string {
  return type
    .toLowerCase()
    .replace(/^aws(::|_)|v2|\/.*|[:_-]/g, "")
    .replace(/^(\w{4,})\1/, "$1");
}

/** What a template type makes. Equal to `kindOfIamType` of the matching IAM type. */
export const kindMadeBy = memoize((templateType: string): string =>
  plain(NAMED_OTHERWISE.find(([pattern]) => pattern.test(templateType))?.[1] ?? resourceTypeOf(templateType)),
);

/** `type` is as in `sqs:queue`. */
export const kindOfIamType = memoize((type: string): string => plain(CONTAINERS.get(type) ?? type));
