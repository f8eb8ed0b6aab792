// Words the advice for actions whose resources the input does not show: which ARN or tag key would limit each.
import { arnForm } from "../../src/advice/arn-style.js";
import { addsTags, awsOwnedTargets, isUpsert, taglessTargets } from "../../src/reference/aws/tagging.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { copyAdvice, isCopyByName } from "../../src/reference/calls/copies.js";
import { resourcelessCaution } from "../../src/reference/calls/resourceless.js";
import { lookUp, TAG_CAVEATS } from "../../src/reference/corrections.js";
import { collect, groupBy, unique } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { entriesIn, ownTargets, type Open, type OpenStatement } from "./items.js";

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

/** The types on which every call is authorised, as `ec2:AttachVolume` is on both the volume and the instance. */
function existingTypesOf(targets: readonly Target[]): string[] {
  return unique(
    collect(targets, ({ required, part, type }) => (required && part !== "created" ? type.name : undefined)),
  );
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
  const joining = named.find(({ action, targets }) => !isCopyByName(action) && existingTypesOf(targets).length > 1);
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
    joining && !refers
      ? `${code(joining.entry)} is checked on ${codeList(existingTypesOf(joining.targets))}, so name any that does not carry the tag.`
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

export function tagHelp(items: readonly Open[], { caution, mustStay, mustNotBeTagged }: OpenStatement): string[] {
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
