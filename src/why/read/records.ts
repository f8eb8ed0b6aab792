// Reads a denial from AWS's two JSON formats: a decoded authorization message, and a CloudTrail record.
import { callerIn } from "../../access/can/caller.js";
import { targetOf, type Blame } from "../../access/can/question.js";
import type { Caller } from "../../access/request/principals.js";
import { findAction } from "../../reference/aws/actions.js";
import { DENIAL_CODE, ENDPOINT_DENIAL_CODE } from "../../reference/calls/denials.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { code } from "../../support/phrases.js";
import type { Facts, Collected } from "../denial.js";
import { mask } from "../redaction.js";
import { factsOfCall } from "./calls.js";
import { at, listAt, textAt } from "./json.js";
import { readMessages } from "./message.js";

type Key = readonly [string, readonly string[]];

function blameIn(data: unknown): Blame | undefined {
  if (at(data, "explicitDeny") !== true) return undefined;
  const statement = listAt(data, "matchedStatements", "items").find((item) => textAt(item, "effect") === "DENY");
  return { layer: undefined, how: "explicit", policy: textAt(statement, "statementId") };
}

/** Adds the denial in the output of `aws sts decode-authorization-message` to `into`. Returns false for other `data`. */
export function readDecoded(data: unknown, into: Collected): boolean {
  const [action, resource] = [textAt(data, "context", "action"), textAt(data, "context", "resource")];
  const hasVerdict = ["allowed", "explicitDeny"].some((name) => at(data, name) !== undefined);
  if (!action || !(hasVerdict || at(data, "context", "conditions") || at(data, "context", "principal"))) return false;
  if (at(data, "allowed") === true) {
    into.misses.set("the decoded message says that the request was allowed", "other");
    return true;
  }
  const context = listAt(data, "context", "conditions", "items").map((item): Key => [
    textAt(item, "key") ?? "",
    listAt(item, "values", "items").map((value) => textAt(value, "value") ?? ""),
  ]);
  const service = context.find(([key]) => key === "aws:Service")?.[1][0] ?? resource?.split(":")[2] ?? "ec2";
  // A decoded message has its own names for some keys, such as `aws:Region`. Add the names that policies use.
  const policyKeys = context.flatMap(([key, values]): Key[] => {
    if (key === "aws:Region") return [["aws:RequestedRegion", values]];
    const tag = /^[\w-]+:ResourceTag\/(.*)$/.exec(key)?.[1];
    return tag === undefined ? [] : ["aws", service].map((prefix) => [`${prefix}:ResourceTag/${tag}`, values]);
  });
  into.facts.push({
    action: action.includes(":") ? action : `${service}:${action}`,
    resource,
    principal: textAt(data, "context", "principal", "arn"),
    context: [...policyKeys, ...context],
    isComplete: true,
    blame: blameIn(data),
  });
  return true;
}

/** The fields of CloudTrail's `requestParameters` that name a resource, each with its type if the action alone does not tell. */
const NAME_PARAMETERS: Readonly<Record<string, string | undefined>> = {
  roleName: "role",
  userName: "user",
  instanceProfileName: "instance-profile",
  secretId: undefined,
  tableName: "table",
  functionName: "function",
  repositoryName: "repository",
  queueUrl: undefined,
};

function identityOf(event: unknown): Pick<Facts, "principal" | "caller" | "context"> {
  const field = (...names: string[]): string | undefined => textAt(event, "userIdentity", ...names);
  const [type, provider, account] = [field("type"), field("identityProvider"), field("accountId")];
  if (type === "AWSService") return { principal: field("invokedBy") };
  if (/^anonymous/i.test(account ?? "")) return { principal: "anonymous" };
  if (type === "WebIdentityUser" && provider) {
    const [host, subject] = [provider.replace(/^arn:[^/]*\//, ""), field("userName")];
    // For a web identity, `principalId` is `PROVIDER:AUDIENCE:SUBJECT`, so the `aud` claim is its middle part.
    const id = field("principalId") ?? "";
    const hasAll = subject !== undefined && id.startsWith(`${provider}:`) && id.endsWith(`:${subject}`);
    const claims = { sub: subject, aud: hasAll ? id.slice(provider.length + 1, -subject.length - 1) : undefined };
    const context = Object.entries(claims).flatMap(([key, value]) =>
      value ? [[`${host}:${key}`, [value]] as const] : [],
    );
    return { caller: { type: "provider", name: host }, context };
  }
  const [principal, issuer] = [field("arn"), callerIn(field("sessionContext", "sessionIssuer", "arn"), "")];
  const caller: Partial<Caller> = issuer.type === "role" ? { ...issuer, arn: principal } : {};
  return { principal, caller: !principal && account ? { account, ...caller } : caller };
}

function contextOf(event: unknown): NonNullable<Facts["context"]> {
  const endpoint = textAt(event, "vpcEndpointId");
  const address = textAt(event, "sourceIPAddress") ?? "";
  const isAddress = address.length < 46 && /^[\da-f.:]+$/.test(address) && /[.:]/.test(address);
  const usedMfa = textAt(event, "userIdentity", "sessionContext", "attributes", "mfaAuthenticated") === "true";
  return Object.entries({
    "aws:RequestedRegion": textAt(event, "awsRegion"),
    "aws:CurrentTime": textAt(event, "eventTime"),
    "aws:SourceVpce": endpoint?.startsWith("vpce-") ? endpoint : undefined,
    [endpoint ? "aws:VpcSourceIp" : "aws:SourceIp"]: isAddress ? address : undefined,
    "aws:SecureTransport": at(event, "tlsDetails") ? "true" : undefined,
    "aws:MultiFactorAuthPresent": usedMfa ? "true" : undefined,
  }).flatMap(([key, value]) => (value ? [[key, [value]] as const] : []));
}

/** The resource that the action `id` was denied on: an ARN in the record that fits it, or else the only name, like `roleName`. */
function resourceOf(event: unknown, id: string): Pick<Facts, "resource" | "type"> {
  const action = findAction(id);
  const parameters = at(event, "requestParameters");
  const [bucket, key] = [textAt(parameters, "bucketName"), textAt(parameters, "key")];
  const copied = id === "s3:GetObject" ? textAt(parameters, "x-amz-copy-source") : undefined;
  const s3 = `arn:${textAt(event, "userIdentity", "arn")?.split(":")[1] ?? "aws"}:s3:::`;
  const listed = listAt(event, "resources").flatMap((resource) => textAt(resource, "ARN") ?? []);
  const given = Object.values(typeof parameters === "object" ? (parameters ?? {}) : {}).filter(
    (value): value is string => typeof value === "string" && value.startsWith("arn:"),
  );
  const inBucket = bucket ? [s3 + bucket, ...(key ? [`${s3}${bucket}/${key}`] : [])] : [];
  const arns = copied ? [s3 + copied.replace(/^\//, "")] : [...inBucket, ...listed, ...given];
  const resource = arns.find((arn) => targetOf(action, arn, mask));
  const named = Object.keys(NAME_PARAMETERS).filter((name) => textAt(parameters, name));
  const [name] = named;
  return resource || !name || named.length > 1
    ? { resource }
    : { resource: textAt(parameters, name), type: NAME_PARAMETERS[name] };
}

/** The account that owns the bucket in a denied S3 call. An S3 ARN has no account, but the record's `resources` do. */
function ownerOf(event: unknown, action: string): string | undefined {
  const owners = listAt(event, "resources")
    .filter((resource) => textAt(resource, "type") === "AWS::S3::Bucket")
    .map((resource) => textAt(resource, "accountId"));
  const [owner] = owners;
  return action.startsWith("s3:") && owners.length === 1 && /^\d{12}$/.test(owner ?? "") ? owner : undefined;
}

/** The names of the function, state machine or other resource that a refused call was to make or change. */
function namesIn(event: unknown): string[] {
  return ["functionName", "stateMachineArn", "name", "logGroupName", "bucketName"].flatMap(
    (field) => textAt(event, "requestParameters", field) ?? [],
  );
}

/** Adds any denial in the CloudTrail record `event` to `into`. Returns false if `event` is not such a record. */
export function readEvent(event: unknown, into: Collected): boolean {
  const [source, name] = [textAt(event, "eventSource"), textAt(event, "eventName")];
  if (!source || !name) return false;
  const error = textAt(event, "errorCode");
  const message =
    textAt(event, "errorMessage") ??
    textAt(event, "responseElements", "message") ??
    textAt(event, "responseElements", "Message") ??
    "";
  const [identity, stated] = [identityOf(event), { facts: [], misses: new Map() } as Collected];
  if (error || message) readMessages(message, stated);
  const host = source.split(".")[0] ?? "";
  const service = prefixOf(host) ?? host;
  // Lambda and CloudFront add the API version to the event name, as in `GetFunction20150331v2`.
  const operation = name.replace(/\d{4}_?\d\d_?\d\d(v\d{1,3})?$/, "");
  const complete = (facts: Facts): Facts => {
    // The error may quote a denial of some other principal. The record's caller and keys do not apply to that denial.
    const isOwn =
      !facts.isAnothers && (!facts.principal || !identity.principal || facts.principal === identity.principal);
    if (facts.refusal) return { ...facts, refusal: { ...facts.refusal, names: namesIn(event) } };
    if (!isOwn) return facts;
    return {
      ...facts,
      ...(facts.resource === undefined && facts.action !== "iam:PassRole" ? resourceOf(event, facts.action) : {}),
      principal: identity.principal ?? facts.principal,
      caller: identity.caller,
      owner: ownerOf(event, facts.action),
      context: [...contextOf(event), ...(identity.context ?? [])],
      blame: facts.blame ?? (error === ENDPOINT_DENIAL_CODE ? { layer: "endpoint", how: "implicit" } : undefined),
      call: operation,
      via: textAt(event, "userIdentity", "invokedBy"),
    };
  };
  if (stated.facts.length > 0) into.facts.push(...stated.facts.map(complete));
  else if (!error)
    into.misses.set("its CloudTrail records are of calls that were not denied: they have no `errorCode`", "other");
  else if (!DENIAL_CODE.test(error))
    into.misses.set(`a CloudTrail record's error, ${code(error)}, is not a denial`, "other");
  else if ([...stated.misses.values()].includes("encoded"))
    for (const [miss, kind] of stated.misses) into.misses.set(miss, kind);
  else into.facts.push(...factsOfCall(into.misses, service, operation, (action) => complete({ action })));
  return true;
}
