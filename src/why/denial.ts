// A denial as the rest of `why` takes it, whatever it was read from.
import { splitFields } from "../access/resources/arn.js";
import { lacksKey } from "../access/conditions/keys.js";
import type { Caller } from "../access/request/principals.js";
import type { Hidden, Request } from "../access/request/request.js";
import { canBeTarget } from "../access/resources/of-type.js";
import { plainText } from "../policy/text.js";
import { findAction, splitAction } from "../reference/aws/actions.js";
import { findConditionKey, tagRoleOf } from "../reference/aws/condition-keys.js";
import type { Layer } from "../reference/calls/denials.js";
import type { Action, Target } from "../reference/aws/types.js";
import { InputError } from "../support/errors.js";
import type { Span } from "../support/source.js";
import { callerIn, keysOf } from "./read/caller.js";
import { arnFromName, withBlanksMarked } from "./names.js";
import { isRedacted, mask } from "./redaction.js";

/** What AWS itself says denied the request. */
export interface Blame {
  /** Undefined where it says only that there was a `Deny`, or where no policy is at fault. */
  readonly layer: Layer | undefined;
  /** `either` is KMS's way of saying that it will not tell. `setting` is S3's Block Public Access. */
  readonly how: "explicit" | "implicit" | "either" | "setting";
  /** The policy's ARN, or the statement's id. */
  readonly policy?: string | undefined;
}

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

/** What a text holds: denials, and for each thing that came close to being one, what it lacks. */
export interface Findings {
  readonly facts: Facts[];
  readonly misses: Set<string>;
}

export interface Denial
  extends Request, Pick<Facts, "blame" | "owner" | "call" | "via" | "isAnothers" | "hasOtherPrincipals"> {
  readonly hidden: Hidden;
  readonly caller: Caller;
  /** The resource, if the message gives it as an ARN. `resource` also marks the fields that were deleted. */
  readonly givenArn: string | undefined;
  /** Undefined for an action that the reference lacks. */
  readonly known: Action | undefined;
  readonly target: Target | undefined;
  readonly notes: readonly string[];
  /** The text that it was read from. */
  readonly span: Span;
}

export const MAX_DENIALS = 200;

export function tooManyDenials(): InputError {
  return new InputError(`holds more than ${MAX_DENIALS} different denials`);
}

export function targetOf(action: Action | undefined, resource: string | undefined): Target | undefined {
  if (resource === undefined || resource === "*") return undefined;
  const text = { ...plainText(resource), masked: mask(resource) };
  const fitting = action?.targets.filter((target) => canBeTarget(text, target)) ?? [];
  // EC2 gives the new resource of a copy as `snapshot/*`, so an id that was redacted is the source's.
  const isSource = ({ copy }: Target): boolean => copy?.side === "source" && copy.idPrefix !== undefined;
  return (resource.endsWith("/*") ? undefined : fitting.find(isSource)) ?? fitting[0];
}

function lacking(action: Action | undefined, target: Target | undefined, isComplete: boolean): Request["lacks"] {
  if (isComplete)
    return (key) => tagRoleOf(key) !== undefined || (splitAction(key)[0] !== "aws" && !findConditionKey(key)?.isGlobal);
  const targets = target ? [target] : action?.targets.length ? action.targets : [undefined];
  return (key) => action !== undefined && targets.every((each) => lacksKey(action, each, key));
}

function resourceOf(facts: Facts, action: Action | undefined, caller: Caller): string | undefined {
  const { resource, type } = facts;
  if (resource === "*") return resource;
  if (resource?.startsWith("arn:")) return withBlanksMarked(resource, facts.principal);
  if (action?.targets.length === 0) return "*";
  return resource === undefined ? undefined : arnFromName(resource, type, action, caller);
}

export function toDenial(facts: Facts, span: Span): Denial {
  const {
    principal,
    blame,
    call,
    via,
    isAnothers = false,
    hasOtherPrincipals = false,
    isComplete = false,
    notes = [],
  } = facts;
  const known = findAction(facts.action);
  const caller = { ...callerIn(principal, facts.action), ...facts.caller };
  const resource = resourceOf(facts, known, caller);
  const { service, region, account } = splitFields(resource?.startsWith("arn:") ? resource : "");
  const owner = facts.owner ?? (["", "*", "aws"].includes(account) ? undefined : account);
  const implied = Object.entries({ "aws:RequestedRegion": region, "aws:ResourceAccount": owner }).flatMap(
    ([key, value]) => (value && value !== "*" && !isRedacted(value) ? [[key, [value]] as const] : []),
  );
  const target = targetOf(known, resource) ?? known?.targets.find(({ type }) => type.name === facts.type);
  const entries = [...implied, ...(facts.context ?? [])];
  const isFromName = resource !== undefined && !facts.resource?.startsWith("arn:") && service === "iam";
  return withCaller(
    {
      action: known?.id ?? facts.action,
      resource,
      givenArn: facts.resource?.startsWith("arn:") ? facts.resource : undefined,
      principal,
      context: new Map(entries.map(([key, values]) => [key.toLowerCase(), values])),
      lacks: lacking(known, target, isComplete),
      hidden: { mask, pathless: isFromName ? [resource] : [] },
      ...{ caller, known, target, owner, blame, call, via, isAnothers, hasOtherPrincipals, notes, span },
    },
    caller,
  );
}

/** The denial with the keys that describe this caller. A template may know more of it than the message does. */
export function withCaller(denial: Denial, caller: Caller): Denial {
  const { keys, pathless } = keysOf(caller);
  const [before] = keysOf(denial.caller).pathless;
  const hidden = { mask, pathless: [...denial.hidden.pathless.filter((arn) => arn !== before), ...pathless] };
  return { ...denial, caller, hidden, context: new Map([...denial.context, ...keys]) };
}
