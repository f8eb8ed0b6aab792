// Which IAM action authorises a call that a state machine, a schedule or an API makes, such as `aws-sdk:sfn:startExecution`.
// Sources: the Step Functions guide's list of SDK integrations, and the service authorization reference.
import { findAction } from "../aws/actions.js";
import { findOperation } from "../aws/operations.js";
import type { Action } from "../aws/types.js";
import { jointNeedsOf } from "../calls/joint-resources.js";
import type { Need } from "./types.js";

/** IAM's prefix for each service that Step Functions names otherwise. A service that is in neither form is not checked. */
const PREFIXES: ReadonlyMap<string, string> = new Map([
  ["acmpca", "acm-pca"],
  ["applicationautoscaling", "application-autoscaling"],
  ["bedrockagent", "bedrock"],
  ["bedrockagentruntime", "bedrock"],
  ["bedrockruntime", "bedrock"],
  ["cloudwatchevents", "events"],
  ["cloudwatchlogs", "logs"],
  ["cognitoidentityprovider", "cognito-idp"],
  ["costexplorer", "ce"],
  ["databasemigration", "dms"],
  ["efs", "elasticfilesystem"],
  ["elasticloadbalancingv2", "elasticloadbalancing"],
  ["emr", "elasticmapreduce"],
  ["emrserverless", "emr-serverless"],
  ["eventbridge", "events"],
  ["iotdataplane", "iot"],
  ["rdsdata", "rds-data"],
  ["redshiftdata", "redshift-data"],
  ["redshiftserverless", "redshift-serverless"],
  ["resourcegroupstaggingapi", "tag"],
  ["sagemakerruntime", "sagemaker"],
  ["sesv2", "ses"],
  ["sfn", "states"],
  ["timestreamwrite", "timestream"],
]);

/**
 * Matches the actions that a role may call with no grant of its own. A key's policy or grant may let it in, and a token may stand
 * for a user.
 */
const NEEDS_NO_GRANT = /^(kms|sso|sts):|^cognito-idp:(?!Admin|List)|^cognito-idp:List(Devices|WebAuthnCredentials)$/;

/** Operations for which the reference lists several actions, of which only this one is needed whatever the arguments. */
const MAIN_ACTIONS: ReadonlyMap<string, string> = new Map([
  ["bedrock:converse", "bedrock:InvokeModel"],
  ["s3:copyobject", "s3:PutObject"],
  ["s3:createmultipartupload", "s3:PutObject"],
  ["s3:headobject", "s3:GetObject"],
  ["s3:listobjects", "s3:ListBucket"],
  ["s3:listobjectsv2", "s3:ListBucket"],
]);

/** Operations for which the reference lists one action, though a version's id in any item of the request calls for another. */
const DECIDED_BY_ITEMS: ReadonlySet<string> = new Set(["s3:deleteobjects"]);

/** By action, an argument with which the call is authorised by another action: a version's id makes it `s3:GetObjectVersion`. */
export const CHANGING_ARGUMENTS: ReadonlyMap<string, string> = new Map([
  ["s3:DeleteObject", "VersionId"],
  ["s3:DeleteObjectTagging", "VersionId"],
  ["s3:GetObject", "VersionId"],
  ["s3:GetObjectAcl", "VersionId"],
  ["s3:GetObjectAttributes", "VersionId"],
  ["s3:GetObjectTagging", "VersionId"],
  ["s3:PutObjectAcl", "VersionId"],
  ["s3:PutObjectTagging", "VersionId"],
  ["ses:SendEmail", "Content.Raw"],
]);

/** By action, an ARN on which a grant works, though the reference lists no resource type for the action and so asks for `*`. */
export const UNLISTED_RESOURCES: ReadonlyMap<string, readonly string[]> = new Map([
  ["emr-serverless:CreateApplication", ["arn:${Partition}:emr-serverless:${Region}:${Account}:/*"]],
]);

/** Actions that list a type of resource, though an ordinary call is on none and so needs a grant on `*`. A metric is no resource. */
export const ON_NO_RESOURCE: ReadonlySet<string> = new Set(["cloudwatch:PutMetricData"]);

/** The one action that a call surely needs. Undefined if there is none, or if the call's arguments decide among several. */
export function actionOfCall(service: string, api: string): Action | undefined {
  const id = `${PREFIXES.get(service) ?? service}:${api}`;
  if (DECIDED_BY_ITEMS.has(id.toLowerCase())) return undefined;
  const [sole, ...others] = findOperation(id)?.actions ?? [id];
  const name = MAIN_ACTIONS.get(id.toLowerCase()) ?? (others.length === 0 ? sole : undefined);
  const action = name === undefined ? undefined : findAction(name);
  return action && !NEEDS_NO_GRANT.test(action.id) ? action : undefined;
}

/**
 * The action on any resource of the type that it acts on, if every call names that type and no other. A grant on a resource of any
 * other type will do too.
 */
function needOfAction(action: Action): Need {
  const { id, targets } = action;
  const [sole, ...others] = targets.filter(({ required }) => required);
  const isSure = others.length === 0 && sole?.part !== "referred-to" && !jointNeedsOf(action);
  const type = isSure && sole?.type.arns.length === 1 ? sole.type : undefined;
  const format = type?.arns[0]?.replace(/\$\{(?!Partition\}|Region\}|Account\})\w+\}/g, "*");
  return {
    actions: [id],
    on: format ?? "*",
    orOn: format === undefined ? [] : ["*"],
    ...(ON_NO_RESOURCE.has(id) && { isForAll: true }),
  };
}

/** The need of an operation, by the SDK's names for it: `ec2`, `stopInstances`. Undefined if it has no one action. */
export function needOfOperation(service: string, operation: string): Need | undefined {
  const action = actionOfCall(service, operation);
  return action && needOfAction(action);
}
