// What `tag-conditionable` says: the harm, and the tag key that fits each action.
import { isReadOnly, knownAction } from "../../src/reference/actions.js";
import { lookUp, TAG_CAVEATS } from "../../src/reference/corrections.js";
import { addsTags } from "../../src/reference/tagging.js";
import type { Action, Target } from "../../src/reference/types.js";
import { collect, groupBy, unique, type Some } from "../../src/support/collections.js";
import { agree, code, codeList } from "../../src/support/phrases.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn } from "../finding.js";
import { callerNote, citeEach, type AffectedItem, type Unseen } from "../helpers.js";
import type { Messages } from "../rule.js";

export interface OpenItem extends AffectedItem {
  /** The statement's resources that reach every one of a type. */
  readonly resources: readonly string[];
  /** The key of a guard that narrows the call without a tag. */
  readonly guard: string | undefined;
}

interface OpenStatement {
  readonly hasNotAction: boolean;
  readonly hasNotResource: boolean;
  /** The statement's entries that take only `*`, which a tag condition would stop. */
  readonly mustStay: readonly string[];
  readonly unseen: Unseen;
}

/** An item, with what the reference says of it. */
interface Open {
  readonly entry: string;
  readonly action: Action;
  readonly targets: readonly Target[];
}

function lookedUp({ action: entry, actionId, resourceTypes }: OpenItem): Open {
  const action = knownAction(actionId);
  return { entry, action, targets: action.taggableTargets.filter(({ type }) => resourceTypes.includes(type.name)) };
}

function entriesIn(items: readonly Open[]): string[] {
  return unique(items.map(({ entry }) => entry));
}

/** Without those that a create call only refers to, if that leaves any. */
function ownTargets({ targets }: Open): readonly Target[] {
  return targets.some(isReferredTo) && !targets.every(isReferredTo)
    ? targets.filter((target) => !isReferredTo(target))
    : targets;
}

function isReferredTo({ part }: Target): boolean {
  return part === "referred-to";
}

function keyAdvice(items: readonly Open[]): string[] {
  const named = items.filter(({ entry, action }) => !hasWildcard(entry) && !addsTags(action));
  const byKey = groupBy(named, (item) => ownTargets(item)[0]?.tagKey ?? "");
  const advice = [...byKey].map(
    ([key, group]) =>
      `${code(`${key}/KEY`)} ${/request/i.test(key) ? "on what is created by" : "for"} ${codeList(entriesIn(group), 3)}`,
  );
  const refers = named.some((item) => ownTargets(item) !== item.targets);
  const wildcards = entriesIn(items.filter(({ entry }) => hasWildcard(entry)));
  return [
    advice.length > 0 ? `Name the resources, or require ${advice.join("; and ")}.` : "",
    refers
      ? "What a create call only refers to, such as a subnet, carries no request tag and needs a statement without that condition."
      : "",
    wildcards.length > 0
      ? `Spell out ${codeList(wildcards, 3)}, then require \`aws:RequestTag/KEY\` for what is created and \`aws:ResourceTag/KEY\` for what exists.`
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
      ? `For ${codeList(others, 3)}, \`aws:ResourceTag/KEY\` confines retagging but may deny tagging at creation, and \`aws:RequestTag/KEY\` alone lets the holder tag anything.`
      : "",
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
  return `${items.every(({ action }) => isReadOnly(action)) ? "read" : "act on"} any ${typesOf(items)}, whoever it belongs to`;
}

function adviceFor(items: readonly Open[], mustStay: readonly string[]): string {
  return [
    ...keyAdvice(items),
    ...taggingAdvice(items),
    mustStay.length > 0 ? `${codeList(mustStay, 2)} must stay on \`*\`, in a statement without the condition.` : "",
    ...unique(collect(unique(items.map(({ action }) => action.service)), (service) => lookUp(TAG_CAVEATS, service))),
  ]
    .filter(Boolean)
    .join(" ");
}

export const TAG_MESSAGES = {
  "no-tag-condition"({ hasNotAction, hasNotResource, mustStay, unseen }: OpenStatement, items: Some<OpenItem>) {
    const [open, [{ guard }]] = [items.map(lookedUp), items];
    const names = hasNotAction ? ["NotAction"] : actionsIn(items);
    const where = hasNotResource
      ? "all but its `NotResource`"
      : codeList(unique(collect(items, ({ resources }) => resources)), 1);
    return {
      summary: `${codeList(names, 2)} ${agree(names, "is", "are")} granted on ${where} with no tag condition.`,
      consequence: `${guard ? `${code(guard)} narrows the call, but the` : "The"} holder can ${harmOf(open)}.${callerNote(unseen)}`,
      help: adviceFor(open, mustStay),
      citations: citeEach(items),
    };
  },
} satisfies Messages;
