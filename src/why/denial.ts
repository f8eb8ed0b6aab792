// A denial as the rest of `why` takes it, whatever it was read from.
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

/** What one message or record says. */
export interface Facts {
  readonly action: string;
  /** An ARN, `*`, or a bare name. */
  readonly resource?: string | undefined;
  /** The type of resource, where the message gives that in words. */
  readonly type?: string | undefined;
  readonly principal?: string | undefined;
  /** What is known of the caller besides its ARN. */
  readonly caller?: Partial<Caller> | undefined;
  /** The one denied is not the one who got the error, as when Lambda checks a function's role. */
  readonly isAnothers?: boolean;
  /** The service may have called as a principal other than `principal`. */
  readonly hasOtherPrincipals?: boolean;
  /** The resource's account, where its ARN has none. */
  readonly owner?: string | undefined;
  readonly context?: readonly (readonly [string, readonly string[]])[];
  /** A decoded message lists every key of the service and every tag. */
  readonly isComplete?: boolean;
  readonly blame?: Blame | undefined;
  /** The text that says which call was made, for an action such as `iam:PassRole` that is no call. */
  readonly call?: string | undefined;
  /** The service that made the call for the caller. */
  readonly via?: string | undefined;
  readonly notes?: readonly string[];
}

/** Why a text that looks like a denial cannot be answered: it is still `encoded`, or it names a call but `no-action`. */
export type MissKind = "encoded" | "no-action" | "other";

/** What a text holds: denials, and a sentence on each thing that came close to being a denial. */
export interface Findings {
  readonly facts: Facts[];
  readonly misses: Map<string, MissKind>;
}

export interface Denial extends Question, Pick<Facts, "call" | "via" | "isAnothers"> {
  /** The resource, if the message gives it as an ARN. `resource` also marks the fields that were deleted. */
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
