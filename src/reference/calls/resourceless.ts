// Actions that can also be called on no resource, like `sns:Publish` to a phone. Such calls need `*` and fail a tag condition.
import { memoize } from "../../support/collections.js";
import { matches } from "../../support/wildcard.js";
import { isTaggingAction } from "../aws/tagging.js";
import type { Action } from "../aws/types.js";
import { wordsOf } from "../aws/words.js";

export interface Resourceless {
  /** Describes the calls that have no resource, worded to complete "A tag condition would stop ...". */
  readonly calls: string;
  /** Advice on how to keep the calls without a resource working once the action has a tag condition. */
  readonly keep: string;
}

/** Matches every SNS ARN. A phone number has no ARN, so `NotResource` with this allows text messages and nothing else. */
export const ALL_OF_SNS = "arn:aws:sns:*:*:*";

/** `sns:Publish` with no topic. Source: the reference ("to a topic or endpoint"), and the pages that `untaggable.ts` cites. */
const PUBLISH: Resourceless = {
  calls: "text messages and mobile push notifications, which go to no topic",
  keep: `If the holder sends those, give them statements without the condition: \`"NotResource": "${ALL_OF_SNS}"\` for phone numbers, and the platform application's ARN for push.`,
};

/**
 * Actions that always act on a resource, although the reference flags none of their types as required: the types are
 * alternatives, or the flag is just missing. Source: each operation has a parameter that names the resource.
 */
const ALWAYS_ON_A_RESOURCE = [
  "*:*resourcepolic*",
  "*:allowvendedlogdeliveryforresource",
  "*:*tags*",
  "*:*webacl*",
  "apigateway:*",
  "cassandra:*",
  "ec2:*address",
  "ec2:cancel*task",
  "elasticloadbalancing:*",
  "es:eshttp*",
  "events:*targets*",
  "events:putevents",
  "iot:*tachpolicy",
  "lambda:*",
  "lex:*",
  "network-firewall:*",
  "organizations:list*",
  "rds:applypendingmaintenanceaction",
  "s3:*",
  "ssm:getconnectionstatus",
  "ssm:startsession",
];

/** Whether the action is named after one of its resource types, as `ec2:DeleteKeyPair` is after `key-pair`. */
function isNamedAfterAType({ name, targets }: Action): boolean {
  const lower = name.toLowerCase();
  return targets.some(({ type }) => lower.includes(wordsOf(type.name.replace(/-on-.*/, "")).join("")));
}

/** Describes calls of `action` that name no resource, such as `translate:TranslateText` without a terminology. Undefined if none. */
export const resourcelessCallsOf = memoize((action: Action): Resourceless | undefined => {
  const { id, lowerId, targets, taggableTargets, creates } = action;
  if (id === "sns:Publish") return PUBLISH;
  const mayNameNone =
    taggableTargets.length > 0 &&
    creates === "never" &&
    !targets.some(({ required }) => required) &&
    !isTaggingAction(action) &&
    !isNamedAfterAType(action) &&
    !ALWAYS_ON_A_RESOURCE.some((pattern) => matches(pattern, lowerId));
  return mayNameNone
    ? {
        calls: "any call that names no resource, which the reference allows",
        keep: "If the holder makes such calls, leave the action on `*` without the condition.",
      }
    : undefined;
});

/** A warning that a tag condition would deny the action's calls that name no resource. Undefined if it has no such calls. */
export function resourcelessCaution(action: Action): string | undefined {
  const found = resourcelessCallsOf(action);
  return found && `A tag condition on \`${action.id}\` would stop ${found.calls}. ${found.keep}`;
}
