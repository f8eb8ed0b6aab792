// One request, with all that is known of its caller and resource, as `can` and `why` put it to the engine.
import type { Presence } from "../../policy/presence.js";
import { plainText } from "../../policy/text.js";
import { findAction, splitAction } from "../../reference/aws/actions.js";
import { findConditionKey, tagRoleOf } from "../../reference/aws/condition-keys.js";
import type { Action, Target } from "../../reference/aws/types.js";
import type { Layer } from "../../reference/calls/denials.js";
import { hasMark, UNKNOWN } from "../../support/masks.js";
import type { Span } from "../../support/source.js";
import { lacksKey } from "../conditions/keys.js";
import type { Caller } from "../request/principals.js";
import type { Hidden, Request } from "../request/request.js";
import { splitFields } from "../resources/arn.js";
import { canBeTarget } from "../resources/of-type.js";
import { keysOf } from "./caller.js";

/** What AWS itself said denied the request. */
export interface Blame {
  /** Undefined where AWS says only that there was a `Deny`, or where no policy is at fault. */
  readonly layer: Layer | undefined;
  /** `either` is KMS's way of saying that it will not tell. `setting` is S3's Block Public Access. */
  readonly how: "explicit" | "implicit" | "either" | "setting";
  /** The policy's ARN, or the statement's id. */
  readonly policy?: string | undefined;
}

/** What the asker supplies. */
interface Asked extends Pick<Request, "action" | "resource" | "principal" | "fill"> {
  readonly hidden: Hidden;
  readonly caller: Caller;
  /** The resource's account. By default, the account in its ARN. */
  readonly owner?: string | undefined;
  readonly blame?: Blame | undefined;
  /** The service may have called as a principal other than `principal`. */
  readonly hasOtherPrincipals?: boolean | undefined;
  /** The template's conditions that are taken to hold, besides the caller's own. Undefined takes a resource's policy to be deployed. */
  readonly presence?: Presence | undefined;
  /** The place to cite for a doubt that has no place in a policy. */
  readonly span: Span;
}

export interface Question extends Request, Asked {
  readonly hidden: Hidden;
  /** Undefined for an action that the reference lacks. */
  readonly known: Action | undefined;
  readonly target: Target | undefined;
}

export interface RequestKeys {
  /** An empty list says that the key is absent. */
  readonly entries: readonly (readonly [string, readonly string[]])[];
  /** The entries have every key of the service and every tag, as those of a decoded message do. */
  readonly isComplete?: boolean | undefined;
}

export function serviceOf({ action }: Question): string {
  return splitAction(action.toLowerCase())[0];
}

/** An account's id, with `UNKNOWN` for what the request does not say. */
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
  // EC2 gives the new resource of a copy as `snapshot/*`, so an id that was redacted is the source's.
  const isSource = ({ copy }: Target): boolean => copy?.side === "source" && copy.idPrefix !== undefined;
  return (resource.endsWith("/*") ? undefined : fitting.find(isSource)) ?? fitting[0];
}

function lacking(action: Action | undefined, target: Target | undefined, isComplete = false): Request["lacks"] {
  if (isComplete)
    return (key) => tagRoleOf(key) !== undefined || (splitAction(key)[0] !== "aws" && !findConditionKey(key)?.isGlobal);
  const targets = target ? [target] : action?.targets.length ? action.targets : [undefined];
  return (key) => action !== undefined && targets.every((each) => lacksKey(action, each, key));
}

/** Adds the keys that follow from the resource and the caller. `typeName` is the resource's type, where its ARN does not show that. */
export function questionOf(asked: Asked, { entries, isComplete }: RequestKeys, typeName?: string): Question {
  const { resource, hidden } = asked;
  const known = findAction(asked.action);
  const { region, account } = splitFields(resource?.startsWith("arn:") ? resource : "");
  const owner = asked.owner ?? (["", "*", "aws"].includes(account) ? undefined : account);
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

/** The question with the keys that describe this caller. A template may know more of the caller than a message does. */
export function withCaller<T extends Question>(question: T, caller: Caller): T {
  const { keys, pathless } = keysOf(caller);
  const [before] = keysOf(question.caller).pathless;
  const others = question.hidden.pathless.filter((arn) => arn !== before);
  const hidden = { ...question.hidden, pathless: [...others, ...pathless] };
  return { ...question, caller, hidden, context: new Map([...question.context, ...keys]) };
}
