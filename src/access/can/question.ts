// Builds a `Question`: one request, with all that `can` or `why` knows about its caller and its resource.
import type { Deployment } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import type { Presence } from "../../policy/presence.js";
import { plainText } from "../../policy/text.js";
import { findAction, splitAction } from "../../reference/aws/actions.js";
import { findConditionKey, tagRoleOf } from "../../reference/aws/condition-keys.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { TRUST_ACTION, type Layer } from "../../reference/calls/denials.js";
import { HAS_OWN_POLICY } from "../../reference/needs/roles.js";
import { memoize } from "../../support/collections.js";
import { hasMark, UNKNOWN } from "../../support/masks.js";
import type { Span } from "../../support/source.js";
import { lacksKey } from "../conditions/keys.js";
import type { Caller } from "../request/principals.js";
import type { Fill, Hidden, Request } from "../request/request.js";
import { splitFields } from "../resources/arn.js";
import { canBeTarget } from "../resources/of-type.js";
import { keysOf } from "./caller.js";
import type { HolderMatches } from "./holders.js";

/** The cause of the denial, according to AWS's error message. */
export interface Blame {
  /** The kind of policy that AWS blamed. Undefined if AWS says only that there was a `Deny`, or blames no policy. */
  readonly layer: Layer | undefined;
  /** An `explicit` or `implicit` deny, `either` if KMS did not say which, or `setting` for S3's Block Public Access. */
  readonly how: "explicit" | "implicit" | "either" | "setting";
  /** The policy's ARN, or the statement's id. */
  readonly policy?: string | undefined;
}

/** The facts that `can` or `why` supplies, from which `questionOf` derives the rest. */
interface Asked extends Pick<Request, "action" | "resource" | "principal"> {
  readonly hidden: Hidden;
  readonly caller: Caller;
  /** The resource's account. By default, the account in its ARN. */
  readonly owner?: string | undefined;
  /** The resource that the request is for, if the input makes it, and so has all of its policy. */
  readonly on?: Resource | undefined;
  /** The role to be assumed, if the asker has found it. Otherwise it is looked up by the name in `resource`. */
  readonly assumed?: HolderMatches | undefined;
  /** Fills in the unknown parts of one deployment's policies. Otherwise they are worked out from the caller and the resource. */
  readonly fillIn?: ((deployment: Deployment | undefined) => Fill) | undefined;
  readonly blame?: Blame | undefined;
  /** True if the caller is an AWS service that may have called under a service principal name other than `principal`. */
  readonly hasOtherPrincipals?: boolean | undefined;
  /** True to answer as if nothing that we could not read gave or took any access. */
  readonly skipsBlindSpots?: boolean | undefined;
  /** Template conditions to assume true, besides those under which the caller and the resource exist. */
  readonly presence?: Presence | undefined;
  /** The place to point at when the answer is "cannot tell" and no line of a policy is the reason. */
  readonly span: Span;
}

export interface Question extends Request, Asked {
  readonly hidden: Hidden;
  /** The action's entry in AWS's service reference. Undefined if the reference does not list the action. */
  readonly known: Action | undefined;
  readonly target: Target | undefined;
}

export interface RequestKeys {
  /** Each condition key with its values. An empty list means that the key is absent from the request. */
  readonly entries: readonly (readonly [string, readonly string[]])[];
  /** True if `entries` is complete, as from a decoded authorization message: an unlisted tag or service-specific key is absent. */
  readonly isComplete?: boolean | undefined;
}

const serviceOfAction = memoize((action: string) => splitAction(action.toLowerCase())[0]);

export function serviceOf({ action }: Question): string {
  return serviceOfAction(action);
}

/** The account id, with `UNKNOWN` in place of any redacted part. */
export function maskAccount({ mask }: Hidden, account: string): string {
  return mask(`arn:aws:iam::${account}:root`).split(":")[4] ?? UNKNOWN;
}

export function targetOf(
  action: Action | undefined,
  resource: string | undefined,
  mask: Hidden["mask"],
): Target | undefined {
  if (resource === undefined || resource === "*") return undefined;
  const text = { ...plainText(resource), masked: mask(resource) };
  const fitting = action?.targets.filter((target) => canBeTarget(text, target)) ?? [];
  // When copying a snapshot, EC2 calls the new one `snapshot/*`. So an ARN with any other id, even redacted, is the original.
  const isSource = ({ copy }: Target): boolean => copy?.side === "source" && copy.idPrefix !== undefined;
  return (resource.endsWith("/*") ? undefined : fitting.find(isSource)) ?? fitting[0];
}

function lacking(action: Action | undefined, target: Target | undefined, isComplete = false): Request["lacks"] {
  if (isComplete)
    return (key) => tagRoleOf(key) !== undefined || (splitAction(key)[0] !== "aws" && !findConditionKey(key)?.isGlobal);
  const targets = target ? [target] : action?.targets.length ? action.targets : [undefined];
  return (key) => action !== undefined && targets.every((each) => lacksKey(action, each, key));
}

/**
 * The account that the request's keys give for a resource that can have a policy, such as a bucket, whose ARN shows none. Another
 * account's image or snapshot is shared without a policy, so its account changes nothing in the order of evaluation.
 */
function ownerAmong(entries: RequestKeys["entries"], action: string): string | undefined {
  const [service] = splitAction(action.toLowerCase());
  const [, values = []] = entries.find(([key]) => /^(aws|s3):ResourceAccount$/i.test(key)) ?? [];
  const hasPolicy = TRUST_ACTION.test(action) || [...HAS_OWN_POLICY].some((type) => type.startsWith(`${service}:`));
  return hasPolicy && values.length === 1 && /^\d{12}$/.test(values.join()) ? values[0] : undefined;
}

/** Adds the condition keys that the resource and the caller imply. `typeName` is used if the ARN does not show the type. */
export function questionOf(asked: Asked, { entries, isComplete }: RequestKeys, typeName?: string): Question {
  const { resource, hidden } = asked;
  const known = findAction(asked.action);
  const { region, account } = splitFields(resource?.startsWith("arn:") ? resource : "");
  const isHidden = account === "" || account === "*" || hidden.mask(resource ?? "").split(":")[4] !== account;
  const byKey =
    isHidden && !hasMark(account) && known?.targets.length !== 0 ? ownerAmong(entries, asked.action) : undefined;
  const owner = asked.owner ?? byKey ?? (["", "*", "aws"].includes(account) ? undefined : account);
  const implied = Object.entries({ "aws:RequestedRegion": region, "aws:ResourceAccount": owner }).flatMap(
    ([key, value]) =>
      value && value !== "*" && (hasMark(value) || hidden.mask(value) === value) ? [[key, [value]] as const] : [],
  );
  const target = targetOf(known, resource, hidden.mask) ?? known?.targets.find(({ type }) => type.name === typeName);
  const context = new Map([...implied, ...entries].map(([key, values]) => [key.toLowerCase(), values]));
  const action = known?.id ?? asked.action;
  return withCaller(
    { ...asked, action, known, target, owner, context, lacks: lacking(known, target, isComplete) },
    asked.caller,
  );
}

/** Replaces the request's caller and keys such as `aws:PrincipalArn`, for when a template tells more than the error message did. */
export function withCaller<T extends Question>(question: T, caller: Caller): T {
  const { keys, pathless } = keysOf(caller);
  const [before] = keysOf(question.caller).pathless;
  const others = question.hidden.pathless.filter((arn) => arn !== before);
  const hidden = { ...question.hidden, pathless: [...others, ...pathless] };
  return { ...question, caller, hidden, context: new Map([...question.context, ...keys]) };
}
