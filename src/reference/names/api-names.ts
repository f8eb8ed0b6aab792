// Translates API names to IAM's: an operation to the actions that authorise it, and an SDK's service name to its prefix.
import { collect, hasSome } from "../../support/collections.js";
import { findAction, splitAction } from "../aws/actions.js";
import { servicePrefixes } from "../aws/data.js";
import { EVENT_SOURCES } from "../calls/denials.js";
import { lookUp, type Correction } from "../corrections.js";
import { keepsPromise, verbOf, type Meaning } from "./meaning.js";
import { findOperation, serviceOfClient } from "../aws/operations.js";

/** The actions that every call of an API operation needs. Used before operation-facts.json, which mixes in optional actions. */
export const ACTION_BEHIND_API: readonly Correction[] = Object.entries({
  "s3:PutObject": ["CreateMultipartUpload", "CompleteMultipartUpload", "UploadPart"],
  "s3:PutObject s3:GetObject": ["CopyObject", "UploadPartCopy"],
  "s3:GetObject": ["HeadObject", "SelectObjectContent"],
  "s3:ListBucket": ["ListObjects", "ListObjectsV2"],
  "kms:ReEncrypt*": ["ReEncrypt"],
  "bedrock:InvokeModel": ["Converse", "StartAsyncInvoke"],
  "bedrock:InvokeModelWithResponseStream": ["ConverseStream"],
}).map(([actions, operations]) => ({
  of: operations.map((operation) => `${splitAction(actions)[0]}:${operation}`),
  add: actions.split(" "),
  reason: "The service's API reference names these as the operation's permissions.",
}));

/** Nonexistent names that mix an API operation's name with its IAM action's, each with the operation that the author meant. */
const BLENDED_NAMES: readonly Correction[] = [
  {
    of: ["s3:DeleteBucketPublicAccessBlock"],
    add: ["s3:DeletePublicAccessBlock"],
    reason: "The actions that get and put the block have `Bucket` in their names.",
  },
];

/** Other names that people use for a whole service, beyond the SDK client names in operation-facts.json. */
const OTHER_SERVICE_NAMES: readonly Correction[] = Object.entries({
  elasticloadbalancing: ["elasticloadbalancingv2"],
  states: ["sfn"],
  logs: ["cloudwatchlogs"],
  events: ["eventbridge", "cloudwatchevents"],
  es: ["opensearch", "elasticsearch"],
  s3: ["s3api"],
  tag: ["tagging"],
}).map(([service, names]) => ({
  of: names,
  add: [service],
  reason: "The reference lists the service under this prefix.",
}));

/** Product names that are not IAM prefixes and cover only part of one: VPC's actions are some, but not all, of `ec2:*`. */
const PART_NAMES: readonly Correction[] = [
  { of: ["vpc"], add: ["ec2"], reason: "The reference lists the actions of Amazon VPC among EC2's." },
];

/** The IAM prefix for a service's other name: `states` for `sfn`. `isWhole` is false if the prefix covers more: `ec2` for `vpc`. */
export function serviceBehind(name: string): { service: string; isWhole: boolean } | undefined {
  const [[whole], [part]] = [lookUp(OTHER_SERVICE_NAMES, name), lookUp(PART_NAMES, name)];
  const service = whole ?? part;
  return service ? { service, isWhole: whole !== undefined } : serviceOfClient(name);
}

export function operationMeaning(id: string): Meaning | undefined {
  const known = lookUp(ACTION_BEHIND_API, id);
  if (hasSome(known)) return { kind: "operation", actions: known, fit: known.length > 1 ? "all" : "same" };
  const operation = findOperation(lookUp(BLENDED_NAMES, id)[0] ?? id);
  const [action, ...others] = collect(operation?.actions ?? [], findAction);
  if (!operation || !action) return undefined;
  // An action whose name is only a verb, such as `apigateway:DELETE`, allows far more than the operation that the author wrote.
  const isNarrow = keepsPromise(verbOf(operation.name), action) && verbOf(action.name) !== action.name.toLowerCase();
  const isOwn = action.name.toLowerCase() === operation.name.toLowerCase().replace(/batch$/, "");
  return {
    kind: "operation",
    actions: [action.id, ...others.map((other) => other.id)],
    fit: others.length > 0 ? "some" : isNarrow || isOwn ? "same" : "wider",
  };
}

/** The IAM prefix for a service's name in a host or an SDK: `cloudwatch` for `monitoring`, or `sqs` for `SQS`. */
export function prefixOf(name: string): string | undefined {
  const lower = name.toLowerCase();
  const spellings = [lower.replaceAll(" ", ""), lower.replaceAll(" ", "-")];
  return (
    EVENT_SOURCES.get(lower) ??
    spellings.map((each) => serviceBehind(each)?.service).find(Boolean) ??
    spellings.find((each) => servicePrefixes().has(each))
  );
}
