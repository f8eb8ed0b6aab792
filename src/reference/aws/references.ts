// Says what a template's reference evaluates to: `Ref` of a queue is its URL, and `aws_s3_bucket.x.arn` is a bucket's ARN.
// The table is made from CloudFormation's and the Terraform provider's schemas, by scripts/update-resource-types.ts.
import { memoize } from "../../support/collections.js";
import { load } from "../../support/package.js";

const FORMS = { arn: "ARN", name: "name", id: "id", url: "URL" } as const;

export type Form = keyof typeof FORMS;

export interface Meaning {
  readonly form: Form;
  /** The service prefix and the resource type, named as in the service authorization reference: `sqs` and `queue`. */
  readonly service: string;
  readonly resourceType: string;
}

/** Maps a template's type to "SERVICE IAM_TYPE REF": `AWS::SQS::Queue` to `sqs queue url`. REF is what `Ref` gives, if one value. */
type Table = Readonly<Record<string, string | undefined>>;

/** What Terraform's `id` holds, which the provider's schema omits. Source: "Attribute Reference" on each resource's page. */
const TERRAFORM_IDS: Readonly<Record<string, Form | undefined>> = {
  aws_cloudwatch_log_group: "name",
  aws_dynamodb_table: "name",
  aws_iam_policy: "arn",
  aws_iam_role: "name",
  aws_iam_user: "name",
  aws_kms_key: "id",
  aws_lambda_function: "name",
  aws_s3_bucket: "name",
  aws_secretsmanager_secret: "arn",
  aws_sfn_state_machine: "arn",
  aws_sns_topic: "arn",
  aws_sqs_queue: "url",
};

/** What `Ref` gives where the generated table does not say. Source: "Return values" on the type's page in CloudFormation's guide. */
const OTHER_REFS: ReadonlyMap<string, Form> = new Map([["AWS::CloudFront::Distribution", "id"]]);

/** Which identifier of the resource `attribute` holds: its ARN, name, id or URL. Undefined if none, as for a table's `StreamArn`. */
function formOf(type: string, attribute: string): Form | undefined {
  if (type.startsWith("aws") && attribute === "id") return TERRAFORM_IDS[type];
  if (type === "aws_s3_bucket" && attribute === "bucket") return "name";
  const [, noun = "", form] = /^(.*?)(arn|name|id|url)$/.exec(attribute.replaceAll("_", "").toLowerCase()) ?? [];
  return type.replace(/[_:]/g, "").toLowerCase().endsWith(noun) ? (form as Form | undefined) : undefined;
}

function rowOf(type: string | undefined): string[] | undefined {
  const table = load("../reference/aws/resource-types.json") as Table;
  return type !== undefined && Object.hasOwn(table, type) ? table[type]?.split(" ") : undefined;
}

/** IAM types that override resource-types.json. For example, a global table has a plain table's ARN; an inline policy has none. */
const OTHER_TYPES: ReadonlyMap<string, string> = new Map([
  ["AWS::DynamoDB::GlobalTable", "dynamodb:table"],
  ["AWS::IAM::Policy", "iam:inline-policy"],
  ["aws_s3_bucket_website_configuration", "s3:website"],
]);

/** IAM's name for a type: `sqs:queue` for `AWS::SQS::Queue` or `aws_sqs_queue`. Returns `type` if IAM has no name for it. */
export const resourceTypeOf = memoize(
  (type: string): string => OTHER_TYPES.get(type) ?? rowOf(type)?.slice(0, 2).join(":") ?? type,
);

export function meaningOf({
  type,
  attribute,
}: {
  type: string | undefined;
  attribute: string | undefined;
}): Meaning | undefined {
  const row = rowOf(type);
  if (type === undefined || !row) return undefined;
  const [service = "", resourceType = "", ref = OTHER_REFS.get(type)] = row;
  const form = attribute === undefined ? (ref as Form | undefined) : formOf(type, attribute);
  return form && { form, service, resourceType };
}

/**
 * Attributes of Terraform data sources that equal another attribute: `aws_region`'s `name` is its `region`. Source:
 * each data source's page, and the AWS provider's upgrade guide for version 6, in which `region` replaces `name`.
 */
const SAME_ATTRIBUTES: ReadonlyMap<string, string> = new Map([
  ["aws_region.name", "region"],
  ["aws_region.id", "region"],
  ["aws_partition.id", "partition"],
  ["aws_caller_identity.id", "account_id"],
]);

/** A canonical name for the attribute, so that references with equal values, like a role's `id` and `name`, compare equal. */
export function attributeMeant(reference: { type: string | undefined; attribute: string | undefined }): string {
  const { type = "", attribute = "" } = reference;
  return SAME_ATTRIBUTES.get(`${type}.${attribute}`) ?? meaningOf(reference)?.form ?? attribute;
}

/** Describes a reference's value for a message, as in "the URL of a resource of type `sqs:queue`". */
export function describeMeaning({ form, service, resourceType }: Meaning): string {
  return `the ${FORMS[form]} of a resource of type \`${service}:${resourceType}\``;
}
