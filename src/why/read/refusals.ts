// Reads a refusal of a link, such as a function's to its queue, and looks up in the table of needs who was refused what.
import { splitFields } from "../../access/resources/arn.js";
import { findAction, splitAction } from "../../reference/aws/actions.js";
import { prefixOf } from "../../reference/names/api-names.js";
import { ENCRYPTIONS } from "../../reference/needs/keys.js";
import { linksCalledBy, type RefusalWording } from "../../reference/needs/refusals.js";
import { REGIONAL_KEY_USERS } from "../../reference/needs/target-policies.js";
import type { LinkKind, Need } from "../../reference/needs/types.js";
import { collect, unique } from "../../support/collections.js";
import type { Facts, Misses, Refusal } from "../denial.js";
import { fillFromMessage, homeOf } from "../links/formats.js";
import { factsOfCall } from "./calls.js";
import { withoutPunctuation } from "./resource.js";

/** Where tools name the resource that failed, before the service's words. */
const NAMED_BEFORE = [
  // CloudFormation's events, as the console, the CDK, the SAM CLI and the Serverless Framework print them.
  /\bAWS::\w{1,40}::\w{1,60}[ |]{1,5}(\w{1,255})\b/g,
  /\b(\w{1,255})[ |]{1,5}(?:\(?AWS::\w{1,40}::\w{1,60}\)?[ |]{1,5})?(?:CREATE|UPDATE)_FAILED/g,
  /\b(\w{1,255}) \(AWS::/g,
  /An error occurred: (\w{1,255}) - /g,
  // Terraform puts the name or ARN in brackets, and the CDK the logical id.
  /\(([\w./:#-]{1,400})\)/g,
];
const TERRAFORM_ADDRESS = /\bwith ((?:module\.|aws_)[^ ]{1,400}),|\bin resource "(aws_\w{1,80})" "([\w-]{1,200})"/;

/** The names that the text `before` and `after` a refusal gives to what was being deployed, the most telling first. */
function namesAround(before: string, after: string): string[] {
  const [, address, type, label = ""] = TERRAFORM_ADDRESS.exec(after.split("Error: ", 1).join()) ?? [];
  const own = before.slice(Math.max(before.lastIndexOf("Error: "), 0));
  const earlier = NAMED_BEFORE.flatMap((pattern) => [...own.matchAll(pattern)])
    .sort((a, b) => b.index - a.index)
    .flatMap(([, name = ""]) => (/^(Resource|\w+_FAILED|\w*(Exception|AccessDenied))$/.test(name) ? [] : name));
  return unique([...collect([address, type && `${type}.${label}`], (each) => each), ...earlier]);
}

function serviceOf(name: string): string {
  return splitAction(name)[0];
}

function lists({ actions }: Need, action: string): boolean {
  return actions.some((choice) => choice.split("|").includes(action));
}

/** What the texts all start with, followed by `*` unless they are the same. */
function sharedPattern([first = "", ...others]: readonly string[]): string {
  let length = first.length;
  while (others.some((other) => !other.startsWith(first.slice(0, length)))) length--;
  return length === first.length ? first : `${first.slice(0, length)}*`;
}

/** The needs of the first kind. Where the kinds differ only in the resource, as the managed rules do, a pattern covers them all. */
function sharedNeeds(kinds: readonly LinkKind[]): Need[] {
  return (kinds[0]?.needs ?? []).map((need) => {
    const alike = kinds.flatMap(({ needs }) => needs).filter(({ actions }) => actions.join() === need.actions.join());
    return need.on === undefined ? need : { ...need, on: sharedPattern(collect(alike, ({ on }) => on)) };
  });
}

function onKey({ to = "", actions }: Need): Need {
  return { to: "kms:key", actions: unique(collect(actions, (each) => ENCRYPTIONS.get(to)?.uses[each])), keys: {} };
}

type Said = Pick<Refusal, "wording" | "names" | "action" | "target" | "source"> & { readonly calls?: string[] };

/** Narrows the wording's kinds and needs to those that fit the action and the target that the message names. */
function refusalOf({ calls = [], ...said }: Said): Refusal {
  const { wording, action, target } = said;
  const service = action ? serviceOf(action) : target && splitFields(target).service;
  const isConsumer = target?.includes("/consumer/") === true;
  const isForTarget = ({ to }: Need): boolean =>
    to === undefined ||
    (to === (wording.to ?? to) &&
      serviceOf(to) === (service ?? serviceOf(to)) &&
      to.endsWith("consumer") === isConsumer);
  // Lambda checks more of EC2's actions for a VPC than the link is sure to need, so there the service is enough.
  const isNamed = (need: Need): boolean =>
    !action || (need.to ? lists(need, action) : need.actions.some((each) => serviceOf(each) === service));
  const kinds = wording.kinds.filter(({ needs }) => needs.some((need) => isForTarget(need) && isNamed(need)));
  const own = sharedNeeds(kinds).filter(isForTarget);
  const needs = wording.forKey === "only" ? own.map(onKey) : own;
  const others = [...(action ? [action] : []), ...collect(calls, (call) => findAction(`${service ?? ""}:${call}`)?.id)];
  const extras = others
    .filter((each) => !needs.some((need) => lists(need, each)))
    .map((each): Need => {
      const hasTarget = Boolean(findAction(each)?.targets.length) && needs.every(({ on }) => on !== "*");
      return { actions: [each], ...(hasTarget ? {} : { on: "*" }), isOnlyAdvised: each !== action };
    });
  return { ...said, kinds, needs, extras };
}

/** The service principal that made the request. A key's policy names CloudWatch Logs with its region. */
function principalOf(refusal: Refusal): string | undefined {
  const [service, { region }] = [refusal.kinds[0]?.service, homeOf(refusal, undefined)];
  const isRegional = service && region && refusal.needs[0]?.to === "kms:key" && REGIONAL_KEY_USERS.has(service);
  return isRegional ? service.replace(".", `.${region}.`) : service;
}

/** The refusal as one request: for the action that the message names, or else for the first that writes to the target. */
function factsOf(refusal: Refusal, role: string | undefined): Facts[] {
  const { wording, needs, extras } = refusal;
  const need = refusal.action
    ? [...needs, ...extras].find((each) => lists(each, refusal.action ?? ""))
    : (needs.find(({ on }) => on?.startsWith("${Arn}/")) ?? needs[0]);
  const action = refusal.action ?? need?.actions[0]?.split("|")[0];
  if (!need || !action) return [];
  const resource = fillFromMessage(need.on ?? "${Arn}", refusal, role);
  return [
    {
      action,
      resource: resource === "*" ? undefined : resource,
      principal: wording.role ? role : principalOf(refusal),
      isAnothers: true,
      hasOtherPrincipals: wording.hasOtherPrincipals ?? false,
      blame: wording.blamesKey ? { layer: "resource", how: "either" } : undefined,
      notes: wording.note ? [wording.note] : [],
      refusal,
    },
  ];
}

/** The denial in a match of `wording`. `before` and `after` are the text around the match, as far as the next refusal. */
export function readRefusal(
  wording: RefusalWording,
  groups: Readonly<Record<string, string | undefined>>,
  [before, after]: readonly [string, string],
  misses: Misses,
): Facts[] {
  const [role, source, arn, bucket] = [groups.role, groups.source, groups.target, groups.bucket].map(
    (each) => each && withoutPunctuation(each),
  );
  const whole = (text: string | undefined): string | undefined =>
    text && text.split(":").length > 5 ? text : undefined;
  const target = bucket ? `arn:aws:s3:::${bucket}` : whole(arn);
  const said = { wording, names: namesAround(before, after), target, source: whole(source) };
  if (!groups.call) return factsOf(refusalOf({ ...said, calls: groups.calls?.match(/\b[A-Z]\w+/g) ?? [] }), role);
  const service = prefixOf(groups.service ?? arn?.split(":")[2] ?? "");
  return factsOfCall(misses, service, groups.call, (action) => ({ action })).flatMap(({ action }) =>
    factsOf(refusalOf({ ...said, action }), role),
  );
}

/** Matches a caller that is a resource, as in "Resource: arn:aws:cloudwatch:...:alarm:High CPU is", or the words for any alarm. */
const CALLING_RESOURCE =
  /(?:(?<!\bon )\b(?:Resource|User): ?["'`]?(arn:[^: ]*:([\w-]+):(?:(?!arn:)[^"]){1,400}?)["'`]?|CloudWatch Alarms) is $/;

/**
 * Makes the service's principal the caller, if the text `before` "not authorized" names a resource that calls as its service.
 * The resource is then the request's `aws:SourceArn`.
 */
export function withResourceAsCaller(facts: Facts, before: string): Facts {
  const flat = before.replaceAll("\n", " ");
  const [found, source, service = "cloudwatch"] = CALLING_RESOURCE.exec(flat) ?? [];
  const action = findAction(facts.action)?.id ?? facts.action;
  const kinds = found ? linksCalledBy(service, action) : [];
  if (kinds.length === 0) return facts;
  // An alarm's history names its action first, and then may say only "on the resource".
  const executed = /execute action (arn:[^ ]{1,2048})/.exec(flat)?.[1];
  const target = facts.resource ?? (executed && withoutPunctuation(executed));
  const refusal = refusalOf({ wording: { kinds, isAtRunTime: true }, names: [], action, target, source });
  return { ...facts, resource: target, principal: kinds[0]?.service, isAnothers: true, refusal };
}
