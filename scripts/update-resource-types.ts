// Regenerates src/reference/aws/resource-types.json, which says what each type of resource in a template is to IAM.
// Usage, after a build: npm run update-resource-types -- PROVIDER_SCHEMA
// PROVIDER_SCHEMA is the output of `tofu providers schema -json`, in a module that requires hashicorp/aws.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { readService, servicePrefixes } from "../src/reference/aws/data.js";
import { installOnDemand, publishedVersion } from "./on-demand.js";

/** The CDK's packaging of CloudFormation's resource schemas (Apache-2.0). */
const SPECIFICATION = "@aws-cdk/aws-service-spec";

interface CloudFormationType {
  cloudFormationType: string;
  arnTemplate?: string;
  primaryIdentifier?: string[];
  cfnRefIdentifier?: string[];
}

interface ProviderSchema {
  provider_schemas: Record<string, { resource_schemas: Record<string, { block: { attributes?: object } }> }>;
}

/** Rewrites Terraform type names that differ from CloudFormation's, such as `sfn_*` for `AWS::StepFunctions::*`. */
const TERRAFORM_PREFIXES: [RegExp, string][] = [
  [/^cloudwatch_log_/, "logs_log_"],
  [/^cloudwatch_event_bus$/, "events_event_bus"],
  [/^cloudwatch_event_/, "events_"],
  [/^cloudwatch_metric_alarm$/, "cloudwatch_alarm"],
  [/^sfn_/, "stepfunctions_"],
  [/^db_/, "rds_db_"],
  [/^rds_cluster/, "rds_db_cluster"],
  [/^acm_/, "certificatemanager_"],
  [/^ebs_/, "ec2_"],
  [/^glue_catalog_/, "glue_"],
  [/^route53_zone$/, "route53_hosted_zone"],
  [/^iam_policy$/, "iam_managed_policy"],
  [/^iam_openid_connect_provider$/, "iam_oidc_provider"],
  [/^kinesis_firehose_/, "kinesisfirehose_"],
  [/^(instance|vpc|subnet|security_group|launch_template|network_interface|key_pair|route_table)$/, "ec2_$1"],
];

/** The CloudFormation type that each SAM type becomes when deployed. The resource keeps its logical id. */
const SAM_TYPES = {
  "AWS::Serverless::Function": "AWS::Lambda::Function",
  "AWS::Serverless::SimpleTable": "AWS::DynamoDB::Table",
  "AWS::Serverless::StateMachine": "AWS::StepFunctions::StateMachine",
};

const lettersOf = (name: string): string => name.replace(/^AWS::|[_:]/g, "").toLowerCase();
const shapeOf = (arn: string): string => arn.replace(/\$\{\w+\}/g, "$");

const typesByShape = new Map<string, string>();
for (const service of servicePrefixes())
  for (const { name, arns } of readService(service).types)
    for (const arn of arns.filter((each) => each.split(":")[2] === service && !name.includes(" ")))
      if (!typesByShape.has(shapeOf(arn))) typesByShape.set(shapeOf(arn), `${service} ${name}`);

/** What `Ref` returns for a type: "arn", "name", "id" or "url". A secret's identifier is called `Id` but is an ARN. */
function refFormOf({
  cloudFormationType,
  cfnRefIdentifier,
  primaryIdentifier,
}: CloudFormationType): string | undefined {
  if (cloudFormationType === "AWS::SecretsManager::Secret") return "arn";
  const [only, ...more] = cfnRefIdentifier ?? primaryIdentifier ?? [];
  // An identifier called just `Id` may be an ARN, a name or anything else, so its form is left unknown.
  return more.length === 0 && only !== "Id" ? /(arn|name|id|url)$/i.exec(only ?? "")?.[1]?.toLowerCase() : undefined;
}

const [schemaFile] = process.argv.slice(2);
const version = publishedVersion(SPECIFICATION);
if (!schemaFile || !version) throw new Error(`This needs the provider's schema, and ${SPECIFICATION}.`);
const { loadAwsServiceSpecSync } = createRequire(import.meta.url)(installOnDemand(SPECIFICATION, version)) as {
  loadAwsServiceSpecSync: () => { all(kind: "resource"): CloudFormationType[] };
};

const table = new Map<string, string>();
const byLetters = new Map<string, string>();
for (const resource of loadAwsServiceSpecSync().all("resource")) {
  const type = typesByShape.get(shapeOf(resource.arnTemplate ?? ""));
  // Skip EventBridge rules: IAM has two resource types for them, and which applies depends on the rule's event bus.
  if (!type || resource.cloudFormationType === "AWS::Events::Rule") continue;
  table.set(resource.cloudFormationType, [type, refFormOf(resource)].filter(Boolean).join(" "));
  byLetters.set(lettersOf(resource.cloudFormationType), type);
}
for (const [sam, deployed] of Object.entries(SAM_TYPES)) table.set(sam, table.get(deployed) ?? "");

const { provider_schemas: providers } = JSON.parse(readFileSync(schemaFile, "utf8")) as ProviderSchema;
for (const [name, { block }] of Object.values(providers).flatMap((provider) =>
  Object.entries(provider.resource_schemas),
)) {
  const own = name.replace(/^aws_/, "");
  const renaming = TERRAFORM_PREFIXES.find(([pattern]) => pattern.test(own));
  const type = byLetters.get(lettersOf(own)) ?? (renaming && byLetters.get(lettersOf(own.replace(...renaming))));
  if (type && block.attributes && "arn" in block.attributes) table.set(name, type);
}

const rows = [...table].sort().map(([name, row]) => `${JSON.stringify(name)}: ${JSON.stringify(row)}`);
writeFileSync("src/reference/aws/resource-types.json", `{\n${rows.join(",\n")}\n}\n`);
console.log(`${rows.length} types, with ${SPECIFICATION} ${version}.`);
