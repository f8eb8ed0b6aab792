// The ARN that a reference in a template comes to, as a sample that has its shape.
import { memoize } from "../../support/collections.js";
import { resourceTypesOf } from "../aws/actions.js";
import { meaningOf } from "../aws/references.js";

const TABLE = "arn:*:dynamodb:*:*:table/name";

/** Where the table of resource types has no row, or the value differs. Source: each resource's page. */
const OTHER_ARNS: ReadonlyMap<string, string> = new Map([
  ["AWS::DynamoDB::GlobalTable.Arn", TABLE],
  ["AWS::DynamoDB::GlobalTable.StreamArn", `${TABLE}/stream/name`],
  ["AWS::DynamoDB::Table.StreamArn", `${TABLE}/stream/name`],
  ["AWS::ECS::TaskDefinition.", "arn:*:ecs:*:*:task-definition/name:1"],
  ["AWS::Logs::LogGroup.Arn", "arn:*:logs:*:*:log-group:name:*"],
  ["aws_dynamodb_table.stream_arn", `${TABLE}/stream/name`],
  ["aws_ecs_task_definition.arn", "arn:*:ecs:*:*:task-definition/name:1"],
  ["aws_glue_catalog_table.arn", "arn:*:glue:*:*:table/name/name"],
  ["aws_lambda_function.invoke_arn", "arn:*:apigateway:*:*:path/name"],
]);

/** A connection's ARN has the service's old name or its new one, by when it was made and not by its type. */
const RENAMED_SERVICE = /^(codeconnections|codestar-connections)$/;

const sampleOf = memoize((id: string): string | undefined => {
  const [service = "", name] = id.split(" ");
  if (RENAMED_SERVICE.test(service)) return undefined;
  return resourceTypesOf(service)
    .find((type) => type.name === name)
    ?.arns[0]?.replace(/\$\{(Partition|Region|Account(Id)?)\}(?=:)/g, "*")
    .replace(/\$\{[^}]*\}/g, "name");
});

/** `arn:*:s3:::name` for a bucket's ARN. Undefined for a reference to anything but an ARN that we know. */
export function referencedArn(reference: { type: string; attribute: string | undefined }): string | undefined {
  const other = OTHER_ARNS.get(`${reference.type}.${reference.attribute ?? ""}`);
  const meaning = other ? undefined : meaningOf(reference);
  return meaning?.form === "arn" ? sampleOf(`${meaning.service} ${meaning.resourceType}`) : other;
}
