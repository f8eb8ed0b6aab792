// Words a `tag-conditionable` finding: the harm, why it may be intended, and which ARN or tag key would limit each action.
import { arnForm } from "../../src/advice/arn-style.js";
import { knownAction } from "../../src/reference/aws/actions.js";
import { addsTags, awsOwnedTargets, isUpsert, taglessTargets } from "../../src/reference/aws/tagging.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { copyAdvice, isCopyByName } from "../../src/reference/calls/copies.js";
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { resourcelessCaution } from "../../src/reference/calls/resourceless.js";
import type { Untaggable } from "../../src/reference/calls/untaggable.js";
import { lookUp, TAG_CAVEATS } from "../../src/reference/corrections.js";
import { collect, groupBy, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn } from "../finding.js";
import type { Messages } from "../rule.js";
import { callerNote, citeEach, type AffectedItem, type Unseen } from "../shared/helpers.js";
import type { Leniency } from "./severity.js";

export interface OpenItem extends AffectedItem {
  /** The statement's `Resource` entries that cover every resource of a type, such as `*` or `instance/*`. */
  readonly resources: readonly string[];
  /** The key of a condition, other than on a tag, that already narrows the call. */
  readonly guard: string | undefined;
  /** Set if a tag condition would break the call rather than limit it: the reason, and what to do instead. */
  readonly stopped: Pick<Untaggable, "reason" | "instead" | "source"> | undefined;
}

export interface OpenStatement {
  readonly hasNotAction: boolean;
  readonly hasNotResource: boolean;
  /** The statement's actions that work only on `"Resource": "*"`. A tag condition would block them, so they must not get one. */
  readonly mustStay: readonly string[];
  /** The statement's actions that a tag condition would break for the statement's holders. */
  readonly mustNotBeTagged: readonly string[];
  /** A warning to put before the advice, if a tag condition would break some kinds of role and this role may be one. */
  readonly caution: string | undefined;
  readonly leniency: Leniency | undefined;
  readonly isPublished: boolean;
  /** True for a policy file that a Terraform module attaches to a role which its caller names. */
  readonly awaitsCaller: boolean;
  readonly unseen: Unseen;
}

/** A finding's item, with its action and resource types looked up in the reference. */
interface Open {
  readonly entry: string;
  readonly action: Action;
  readonly targets: readonly Target[];
  readonly isOnStar: boolean;
}

function lookedUp({ action: entry, actionId, resourceTypes, resources }: OpenItem): Open {
  const action = knownAction(actionId);
  const targets = action.taggableTargets.filter(({ type }) => resourceTypes.includes(type.name));
  return { entry, action, targets, isOnStar: resources.includes("*") };
}

function entriesIn(items: readonly Open[]): string[] {
  return unique(items.map(({ entry }) => entry));
}

/** The action's resource types, minus those that a create call only uses (a subnet), unless that would leave none. */
function ownTargets({ targets }: Open): readonly Target[] {
  return targets.some(isReferredTo) && !targets.every(isReferredTo)
    ? targets.filter((target) => !isReferredTo(target))
    : targets;
}

function isReferredTo({ part }: Target): boolean {
  return part === "referred-to";
}

/** Whether a policy can list the resource's ARN in advance. It cannot if the call creates it and AWS picks its id. */
function canBeNamed(action: Action, { part, type }: Target): boolean {
  return (
    (part !== "created" && part !== "by-product" && !isUpsert(action)) || !/(Id|ID|UUID)\}/.test(type.arns[0] ?? "")
  );
}

/** An example ARN is shown only for an action with at most this many resource types. With more, it would likely be wrong. */
const MAX_TYPES = 2;

function naming(items: readonly Open[]): string {
  const nameable = items
    .map((item) => ownTargets(item).filter((target) => canBeNamed(item.action, target)))
    .filter(({ length }) => length > 0);
  if (nameable.length === 0) return "Require";
  // Suggest the shortest ARN format: an S3 object is likelier to be meant than an access point.
  const [form] = (nameable.find(({ length }) => length <= MAX_TYPES) ?? [])
    .map(({ type }) => arnForm(type, []))
    .sort((a, b) => a.length - b.length);
  return `Name the resources${form ? `, as in ${code(form)}` : ""}, or require`;
}

function keyAdvice(items: readonly Open[]): string[] {
  const named = items.filter(({ entry, action }) => !hasWildcard(entry) && !addsTags(action));
  const taggable = named.filter(({ action }) => !isCopyByName(action));
  const byKey = groupBy(taggable, (item) => ownTargets(item)[0]?.tagKey ?? "");
  const advice = [...byKey].map(
    ([key, group]) =>
      `${code(`${key}/KEY`)} ${/request/i.test(key) ? "on what is created by" : "for"} ${codeList(entriesIn(group), 3)}`,
  );
  const upserts = entriesIn(named.filter(({ action }) => isUpsert(action)));
  const published = unique(
    collect(named, ({ action, targets }) => awsOwnedTargets(action).filter((target) => targets.includes(target))).map(
      ({ type }) => type.name,
    ),
  );
  const tagless = named.filter(({ action }) => taglessTargets(action).length > 0);
  const refers = taggable.some(
    ({ targets }) =>
      targets.some(({ part, copy }) => part === "referred-to" && !copy) &&
      targets.some(({ part }) => part !== "referred-to"),
  );
  const wildcards = entriesIn(items.filter(({ entry }) => hasWildcard(entry)));
  return [
    advice.length > 0 ? `${naming(taggable)} ${advice.join("; and ")}.` : "",
    upserts.length > 0
      ? `${codeList(upserts, 2)} can also create, and what is new has no tag yet: that needs a second statement, with \`aws:RequestTag/KEY\`, and a caller that sends the tag.`
      : "",
    published.length > 0
      ? `A ${codeList(published, 2, "or")} that AWS publishes carries no tag of yours, so name those in a statement without the condition.`
      : "",
    tagless.length > 0
      ? `${codeList(entriesIn(tagless), 2)} also ${agree(entriesIn(tagless), "needs", "need")} ${codeList(unique(collect(tagless, ({ action }) => taglessTargets(action)).map(({ type }) => type.name)), 3)}, which cannot carry a tag, in a statement without the condition.`
      : "",
    refers
      ? "What a create call only refers to, such as a subnet, carries no request tag and needs a statement without that condition."
      : "",
    ...unique(collect(named, ({ action }) => copyAdvice(action))),
    ...unique(collect(named, ({ action, isOnStar }) => (isOnStar ? resourcelessCaution(action) : undefined))),
    wildcards.length > 0
      ? `Replace ${codeList(wildcards, 3)} with the actions that are needed, on named resources. Where names are not known, require \`aws:RequestTag/KEY\` for what is created and \`aws:ResourceTag/KEY\` for what exists.`
      : "",
  ];
}

function taggingAdvice(items: readonly Open[]): string[] {
  const tagging = items.filter(({ entry, action }) => !hasWildcard(entry) && addsTags(action));
  const others = entriesIn(tagging.filter(({ action }) => action.id !== "ec2:CreateTags"));
  return [
    tagging.some(({ action }) => action.id === "ec2:CreateTags")
      ? "`ec2:CreateTags` needs two statements: one with `ec2:CreateAction` naming this policy's create actions, and one with `aws:ResourceTag/KEY` for retagging."
      : "",
    others.length > 0
      ? `Name the resources for ${codeList(others, 3)}: \`aws:ResourceTag/KEY\` confines retagging but may deny tagging at creation, and \`aws:RequestTag/KEY\` alone lets the holder tag anything.`
      : "",
  ];
}

function adviceFor(items: readonly Open[], { caution, mustStay, mustNotBeTagged }: OpenStatement): string[] {
  if (items.length === 0) return [];
  return [
    caution ? `${caution} Otherwise:` : "",
    ...keyAdvice(items),
    ...taggingAdvice(items),
    mustStay.length > 0 ? `${codeList(mustStay, 2)} must stay on \`*\`, in a statement without the condition.` : "",
    mustNotBeTagged.length > 0
      ? `Keep the condition off ${codeList(mustNotBeTagged, 2)}, which a tag cannot confine.`
      : "",
    ...unique(collect(unique(items.map(({ action }) => action.service)), (service) => lookUp(TAG_CAVEATS, service))),
  ];
}

function harmOf(items: readonly Open[]): string {
  const typesOf = (some: readonly Open[]): string => {
    const types = unique(collect(some, ownTargets).map(({ type }) => type.name));
    return types.length > 3 || some.some(({ entry }) => hasWildcard(entry))
      ? "resource that these actions take"
      : codeList(types, 3, "or");
  };
  const creates = ({ targets }: Open): boolean => targets.some(({ part }) => part === "created");
  if (items.every(creates)) return `create any ${typesOf(items)} without the tag that would mark it as its own`;
  return `${items.every(({ action }) => onlyReads(action)) ? "read" : "act on"} any ${typesOf(items)}, whoever it belongs to`;
}

const LENIENCIES: Record<Leniency, string> = {
  cloudformation: "CloudFormation assumes this role to make what its templates declare, so this may be intended.",
  people: "This is a permission set for people, so this may be intended.",
  deployer: "The holder's grants are those of a role that deploys infrastructure, so this may be intended.",
  "run-time": "No such resource is made here, so the targets may be chosen at run time.",
};

function sentences(all: readonly (string | undefined)[]): string {
  return all.filter(Boolean).join(" ").trim();
}

export const TAG_MESSAGES = {
  "no-tag-condition"(statement: OpenStatement, items: Some<OpenItem>) {
    const { hasNotAction, hasNotResource, leniency, unseen } = statement;
    const [{ guard }] = items;
    const taggable = items.filter(({ stopped }) => !stopped).map(lookedUp);
    const stops = uniqueBy(
      collect(items, ({ stopped }) => stopped),
      ({ reason }) => reason,
    );
    const names = hasNotAction ? ["NotAction"] : actionsIn(items);
    const where = hasNotResource
      ? "all but its `NotResource`"
      : codeList(unique(collect(items, ({ resources }) => resources)), 1);
    const isStopped = taggable.length === 0;
    return {
      summary: `${codeList(names, 2)} ${agree(names, "is", "are")} granted on ${where}${isStopped ? "" : " with no tag condition"}.`,
      consequence: sentences([
        `${guard ? `${code(guard)} narrows the call, but the` : "The"} holder can ${harmOf(items.map(lookedUp))}.${callerNote(unseen)}`,
        ...(isStopped ? ["A tag cannot confine it.", ...stops.map(({ reason }) => reason)] : []),
        leniency && LENIENCIES[leniency],
      ]),
      help: sentences([...adviceFor(taggable, statement), ...unique(stops.map(({ instead }) => instead))]),
      citations: [...citeEach(items), ...stops.map(({ source }) => source)],
    };
  },
} satisfies Messages;
