// Defines a denied request, and builds one from what was read in an error message, a log or a CloudTrail record.
import { callerIn } from "../access/can/caller.js";
import { questionOf, type Blame, type Question } from "../access/can/question.js";
import type { Caller } from "../access/request/principals.js";
import { namesTemplate, splitFields } from "../access/resources/arn.js";
import { findAction, resourceTypesOf } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import type { Layer } from "../reference/calls/denials.js";
import type { RefusalWording } from "../reference/needs/refusals.js";
import type { LinkKind, Need } from "../reference/needs/types.js";
import { unique } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import type { Span } from "../support/source.js";
import { mask } from "./redaction.js";

/** What a message says of a link that failed, such as a function's to the queue that it polls. */
export interface Refusal {
  readonly wording: Omit<RefusalWording, "pattern">;
  /** The wording's kinds of link, less those that the rest of the message rules out. */
  readonly kinds: readonly LinkKind[];
  /** What such a link needs, for when no template shows the link. */
  readonly needs: readonly Need[];
  /** The actions that the message names and the link's needs do not. */
  readonly extras: readonly Need[];
  /** The refused action, if the message names one. */
  readonly action?: string | undefined;
  /** The ARNs of the link's target, and of the resource that uses the target. */
  readonly target: string | undefined;
  readonly source: string | undefined;
  /** The logical ids, addresses and names that the deploying tool printed with the message, the most telling first. */
  readonly names: readonly string[];
}

export type Conditions = Record<string, Record<string, string | readonly string[]>>;

export interface PlainStatement {
  readonly Effect: "Allow";
  readonly Principal?: "*" | Partial<Record<"AWS" | "Service" | "Federated", string>>;
  readonly Action: string | readonly string[];
  readonly Resource?: string | readonly string[];
  readonly Condition?: Conditions;
}

/** What the advice for a refused link must add. */
export interface Remedy {
  /** The denied action, and then the others that the link lacks on the same resource. */
  readonly actions: readonly string[];
  /** The resource to allow them on. Undefined if neither the message nor a template shows it. */
  readonly arn: string | undefined;
  /** The request's keys that a grant to a service should test. */
  readonly keys: readonly string[];
  /** The whole edit in the template's own syntax, and the kind of policy that it changes. */
  readonly inTemplate:
    { readonly layer: Layer; readonly help: string; readonly statements: readonly PlainStatement[] } | undefined;
}

/** What one error message or CloudTrail record says about a denied request, before anything is inferred. */
export interface Facts {
  readonly action: string;
  /** The denied resource as the message gives it: an ARN, `*`, or just a name. */
  readonly resource?: string | undefined;
  /** The resource's type, where the message gives it in words, as in "on resource: role deploy". */
  readonly type?: string | undefined;
  readonly principal?: string | undefined;
  /** What is known of the caller besides its ARN, such as the role's path in a CloudTrail record. */
  readonly caller?: Partial<Caller> | undefined;
  /** True if a principal other than the caller was denied, as when Lambda checks a new function's execution role. */
  readonly isAnothers?: boolean;
  /** True if the service has several principal names, as load balancer logging does, so `principal` may not be the one it used. */
  readonly hasOtherPrincipals?: boolean;
  /** The id of the account that owns the resource, for an ARN that has none, such as an S3 bucket's. */
  readonly owner?: string | undefined;
  readonly context?: readonly (readonly [string, readonly string[]])[];
  /** True if `context` has all of the request's service keys and tags, as a decoded authorization message does. */
  readonly isComplete?: boolean;
  readonly blame?: Blame | undefined;
  /** Text that names the API call. It shows which service a denied `iam:PassRole` was for, for example. */
  readonly call?: string | undefined;
  /** The AWS service that made the call on the caller's behalf, from CloudTrail's `invokedBy`. */
  readonly via?: string | undefined;
  /** The action of the call itself, if AWS says that another is the one missing. */
  readonly callsAction?: string | undefined;
  readonly refusal?: Refusal | undefined;
  readonly notes?: readonly string[];
}

/** Maps each reason why a pasted error cannot be explained to its kind. `no-action`: the call's IAM action is unclear. */
export type Misses = Map<string, "encoded" | "no-action" | "other">;

/** What has been read from the pasted text so far: the usable denials, and the reasons why others are unusable. */
export interface Collected {
  readonly facts: Facts[];
  readonly misses: Misses;
}

export interface Denial extends Question, Pick<Facts, "call" | "via" | "isAnothers" | "callsAction" | "refusal"> {
  /** The ARN exactly as the message gives it, if any. `resource` differs: it has `<account>` where the user deleted the account. */
  readonly givenArn: string | undefined;
  readonly notes: readonly string[];
  /** For a link's request, the parts that hold placeholders, as the template or the message writes them. */
  readonly shown?: Pick<Question, "resource" | "context" | "caller">;
  readonly remedy?: Remedy;
}

export const MAX_DENIALS = 200;

export function tooManyDenials(): InputError {
  return new InputError(`holds more than ${MAX_DENIALS} different denials`);
}

/** Builds an ARN from a resource's name, with placeholders like `<region>`. Undefined unless exactly one ARN format fits. */
function arnFromName(
  name: string,
  typeName: string | undefined,
  action: Action | undefined,
  { partition = "aws", account = "<account>" }: Caller,
): string | undefined {
  const queue = /^https:\/\/(?:sqs\.([a-z\d-]+)\.)?[^/]+\/([^/]+)\/([^/]+)$/.exec(name);
  if (queue) return `arn:${partition}:sqs:${queue[1] ?? "<region>"}:${queue[2] ?? ""}:${queue[3] ?? ""}`;
  const isInIam = action === undefined || action.service === "iam" || action.service === "sts";
  if (typeName && isInIam) return `arn:${partition}:iam::${account}:${typeName}/${name}`;
  const types = unique(action?.targets.map(({ type }) => type) ?? []);
  const [type, ...others] = types.filter((each) => !typeName || each.name === typeName);
  const template = others.length === 0 ? type?.arns[0] : undefined;
  const [start = "", variable, ...more] = template?.split(/(\$\{(?!Partition|Region|Account\})\w+\})/) ?? [];
  if (!variable || more.join("") !== "" || name.startsWith("alias/")) return undefined;
  const filled = start
    .replace("${Partition}", partition)
    .replace("${Region}", "<region>")
    .replace("${Account}", account);
  // Secrets Manager ends a secret's ARN with a hyphen and six random characters, which the name does not show.
  const suffix = action?.service === "secretsmanager" ? "-<suffix>" : "";
  return filled + (filled.endsWith("/") ? name.replace(/^\//, "") : name) + suffix;
}

/**
 * Puts `<region>` and `<account>` where the user blanked them in an ARN whose type always has them. One empty field may be a real
 * mistake in the request, so this acts only if the account is empty and so is either the region or the caller's account.
 */
function withBlanksMarked(arn: string, principal: string | undefined): string {
  const fields = splitFields(arn);
  const { partition, service, region, account, resource } = fields;
  if (account !== "" || (region !== "" && principal?.split(":")[4] !== "")) return arn;
  const templates = resourceTypesOf(service)
    .flatMap(({ allArns }) => allArns)
    .filter((template) => namesTemplate(fields, template))
    .map(splitFields);
  const marked = (name: "region" | "account"): string =>
    fields[name] === "" && templates.length > 0 && templates.every((each) => each[name] !== "")
      ? `<${name}>`
      : fields[name];
  return ["arn", partition, service, marked("region"), marked("account"), resource].join(":");
}

function resourceOf(facts: Facts, action: Action | undefined, caller: Caller): string | undefined {
  const { resource, type } = facts;
  if (resource === "*") return resource;
  if (resource?.startsWith("arn:")) return withBlanksMarked(resource, facts.principal);
  if (action?.targets.length === 0) return "*";
  return resource === undefined ? undefined : arnFromName(resource, type, action, caller);
}

export function toDenial(facts: Facts, span: Span): Denial {
  const { action, principal, owner, blame, hasOtherPrincipals, call, via, isAnothers = false, notes = [] } = facts;
  const caller = { ...callerIn(principal, action), ...facts.caller };
  const resource = resourceOf(facts, findAction(action), caller);
  const givenArn = facts.resource?.startsWith("arn:") ? facts.resource : undefined;
  const isFromName = resource?.startsWith("arn:") && !givenArn && splitFields(resource).service === "iam";
  const hidden = { mask, pathless: resource && isFromName ? [resource] : [] };
  const asked = { action, resource, principal, caller, owner, blame, hasOtherPrincipals, hidden, span };
  const keys = { entries: facts.context ?? [], isComplete: facts.isComplete };
  const { callsAction, refusal } = facts;
  return { ...questionOf(asked, keys, facts.type), givenArn, call, via, isAnothers, callsAction, refusal, notes };
}
