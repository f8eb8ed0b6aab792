// Defines a denied request, and builds one from what was read in an error message, a log or a CloudTrail record.
import { callerIn } from "../access/can/caller.js";
import { questionOf, type Blame, type Question } from "../access/can/question.js";
import type { Caller } from "../access/request/principals.js";
import { splitFields } from "../access/resources/arn.js";
import { findAction } from "../reference/aws/actions.js";
import type { Action } from "../reference/aws/types.js";
import { InputError } from "../support/errors.js";
import type { Span } from "../support/source.js";
import { arnFromName, withBlanksMarked } from "./names.js";
import { mask } from "./redaction.js";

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
  /** True if the AWS service may have made the call under a service principal other than `principal`. */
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
  readonly notes?: readonly string[];
}

/**
 * Why an apparent denial cannot be answered: it is still `encoded`, its call maps to no sure action, or some `other`
 * reason.
 */
export type MissKind = "encoded" | "no-action" | "other";

/** What was read from a text: the denials (`facts`), and a reason for each apparent denial that was unusable (`misses`). */
export interface Findings {
  readonly facts: Facts[];
  readonly misses: Map<string, MissKind>;
}

export interface Denial extends Question, Pick<Facts, "call" | "via" | "isAnothers"> {
  /** The ARN exactly as the message gives it, if it gives one. In `resource`, a deleted field becomes `<account>` or so. */
  readonly givenArn: string | undefined;
  readonly notes: readonly string[];
}

export const MAX_DENIALS = 200;

export function tooManyDenials(): InputError {
  return new InputError(`holds more than ${MAX_DENIALS} different denials`);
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
  return { ...questionOf(asked, keys, facts.type), givenArn, call, via, isAnothers, notes };
}
