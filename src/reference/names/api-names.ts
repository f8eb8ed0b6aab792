// The actions behind the name of an API operation, and the prefix behind an SDK's name for a service.
import { collect, hasSome } from "../../support/collections.js";
import { findAction, splitAction } from "../aws/actions.js";
import { servicePrefixes } from "../aws/data.js";
import { EVENT_SOURCES } from "../calls/denials.js";
import { lookUp, type Correction } from "../corrections.js";
import { keepsPromise, verbOf, type Meaning } from "./meaning.js";
import { findOperation, serviceOfClient } from "../aws/operations.js";

/** The generated table also lists the actions that only an option needs. These are the ones that every call does. */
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

/** Names that authors make from an operation's and its action's, and the operation that they mean. */
const BLENDED_NAMES: readonly Correction[] = [
  {
    of: ["s3:DeleteBucketPublicAccessBlock"],
    add: ["s3:DeletePublicAccessBlock"],
    reason: "The actions that get and put the block have `Bucket` in their names.",
  },
];

/** Names for a service that are no SDK client's in the generated table. */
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

/** Names for one part of a service. */
const PART_NAMES: readonly Correction[] = [
  { of: ["vpc"], add: ["ec2"], reason: "The reference lists the actions of Amazon VPC among EC2's." },
];

/** The prefix that a name stands for, and whether it stands for all of that prefix's actions. */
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
  // An action that is a bare verb, such as `apigateway:DELETE`, is for every type of resource.
  const isNarrow = keepsPromise(verbOf(operation.name), action) && verbOf(action.name) !== action.name.toLowerCase();
  const isOwn = action.name.toLowerCase() === operation.name.toLowerCase().replace(/batch$/, "");
  return {
    kind: "operation",
    actions: [action.id, ...others.map((other) => other.id)],
    fit: others.length > 0 ? "some" : isNarrow || isOwn ? "same" : "wider",
  };
}

/** The prefix behind a host's or an SDK's name for a service, such as `monitoring` or `Secrets Manager`. */
export function prefixOf(name: string): string | undefined {
  const lower = name.toLowerCase();
  const spellings = [lower.replaceAll(" ", ""), lower.replaceAll(" ", "-")];
  return (
    EVENT_SOURCES.get(lower) ??
    spellings.map((each) => serviceBehind(each)?.service).find(Boolean) ??
    spellings.find((each) => servicePrefixes().has(each))
  );
}
