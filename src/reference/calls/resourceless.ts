// Actions that also serve calls on no resource of their types. Such a call needs `*`, and has no resource tag to test.
import { memoize } from "../../support/collections.js";
import { matches } from "../../support/wildcard.js";
import { isTaggingAction } from "../aws/tagging.js";
import type { Action } from "../aws/types.js";
import { wordsOf } from "../aws/words.js";

export interface Resourceless {
  /** The calls, as the object of "would stop". */
  readonly calls: string;
  /** How to keep those calls working beside a tag condition. */
  readonly keep: string;
}

/** Every ARN of SNS. A phone number is no ARN, so `NotResource` with this allows text messages and nothing else. */
export const ALL_OF_SNS = "arn:aws:sns:*:*:*";

/** Source: the reference describes the action as publishing "to a topic or endpoint", and `untaggable.ts` cites the rest. */
const PUBLISH: Resourceless = {
  calls: "text messages and mobile push notifications, which go to no topic",
  keep: `If the holder sends those, give them statements without the condition: \`"NotResource": "${ALL_OF_SNS}"\` for phone numbers, and the platform application's ARN for push.`,
};

/**
 * The reference marks no type of these as required, only because a call is on one type or another, or because the row
 * lacks the mark. Source: each operation has a parameter that names the resource.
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

/** `ec2:DeleteKeyPair` is about a `key-pair`, and `events:DeleteRule` about a `rule-on-default-event-bus`. */
function isNamedAfterAType({ name, targets }: Action): boolean {
  const lower = name.toLowerCase();
  return targets.some(({ type }) => lower.includes(wordsOf(type.name.replace(/-on-.*/, "")).join("")));
}

/** Where the reference requires no type, a call may name none: `translate:TranslateText` needs no terminology. */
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

/** What to tell someone who is about to put a tag condition on the action. */
export function resourcelessCaution(action: Action): string | undefined {
  const found = resourcelessCallsOf(action);
  return found && `A tag condition on \`${action.id}\` would stop ${found.calls}. ${found.keep}`;
}
