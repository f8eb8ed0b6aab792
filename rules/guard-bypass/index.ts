// The `guard-bypass` rule: a condition that limits nothing, because the holder has a way around it.
import { isControllerCopy, isPublished, sharedPurposeOf } from "../../src/advice/audience.js";
import { writtenPoliciesOf } from "../../src/deployment/holdings.js";
import { holdersOf, type Deployment, type Holder } from "../../src/deployment/model.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { onlyDescribes } from "../../src/reference/calls/gravity.js";
import { FORWARDED_CALL_KEYS } from "../../src/reference/keys/caller.js";
import { collect, groupBy, mapSome, unique, uniqueBy, type Some } from "../../src/support/collections.js";
import { agree, code, codeList, listOf } from "../../src/support/phrases.js";
import { extentOf } from "../../src/support/source.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import { actionsIn } from "../finding.js";
import type { FindingOf, Messages, Rule } from "../rule.js";
import { cite, citeEach, granted, wildcardAdvice, type AffectedItem } from "../shared/helpers.js";
import {
  BROAD,
  excuseFor,
  excuseNote,
  statementName,
  whereabouts,
  type Excuse,
  type Whereabouts,
} from "../shared/bypasses.js";
import { conditionsText } from "../shared/new-conditions.js";
import { creationsTaggedBy, tagsClaimedBy, tagsToCreate, type ClaimedTag } from "./claimed-tags.js";
import { guardsVoidedBy, keysOf, type Voided } from "./voided-guards.js";

interface VoidedItem extends AffectedItem {
  /** The entry of `Action` that grants the action in the statement without the guard. */
  readonly openEntry: string;
  readonly guarded: Whereabouts;
  readonly keys: readonly string[];
}

interface Claim {
  readonly action: string;
  readonly entry: string;
  readonly resourceTypes: readonly string[];
  readonly keys: readonly string[];
  readonly guarded: readonly Whereabouts[];
  readonly guardedEntries: readonly string[];
  readonly guardedAction: string;
  /** The service's condition key that limits tagging to newly created resources, such as `ec2:CreateAction`. */
  readonly createKey: string | undefined;
  /** The condition on `createKey` to add, in the file's syntax, if the holder has a few calls that create. */
  readonly onCreation: string | undefined;
  readonly isForCreation: boolean;
  readonly excuse: Excuse | undefined;
}

function statementNames(all: readonly Whereabouts[]): string {
  return listOf(unique(all.map(statementName)), 2);
}

const MESSAGES = {
  voided(
    { isPartial, isWider, excuse }: Pick<Judged<Voided>, "isPartial" | "isWider" | "excuse">,
    items: Some<VoidedItem>,
  ) {
    const names = actionsIn(items);
    const keys = codeList(unique(items.flatMap((item) => item.keys)), 2);
    const wildcards = unique(items.map(({ openEntry }) => openEntry)).filter(
      (entry) => !names.includes(entry) && hasWildcard(entry),
    );
    const types = isPartial ? ` on ${codeList(unique(items.flatMap(({ resourceTypes }) => resourceTypes)), 3)}` : "";
    const it = agree(names, "it", "them");
    return {
      summary: `${codeList(names, 2)} ${agree(names, "is", "are")} granted here${wildcards.length > 0 ? `, through ${codeList(wildcards, 2)},` : ""} without the guard that ${statementNames(items.map(({ guarded }) => guarded))} has.`,
      consequence: `One \`Allow\` is enough, so the condition on ${keys} decides nothing for ${it}${types}.${excuseNote(excuse)}`,
      help: `${wildcards.length > 0 ? `Replace ${codeList(wildcards, 2)} with the actions that need no guard` : isWider ? `Grant ${it} here only on the resources that need no guard` : `Take ${it} out of this statement`}. If the guard is not meant, take ${it} out of the guarded one instead.`,
      citations: citeEach(items),
    };
  },
  "claimed-tag"(claim: Claim) {
    const { action, entry, resourceTypes, keys, guarded, guardedEntries, createKey, isForCreation, excuse } = claim;
    const tags = unique(keys.map((key) => key.slice(key.indexOf("/") + 1)));
    const limit = claim.onCreation ? `add ${claim.onCreation}` : `require ${code(createKey ?? "")}`;
    const creation = isForCreation
      ? " The holder may need this to tag what it creates, which the service has no key to tell from retagging."
      : "";
    return {
      summary: `${granted(action, entry)} lets the holder set the ${agree(tags, "tag", "tags")} ${codeList(tags, 2)}, which ${agree(tags, "guards", "guard")} ${statementNames(guarded)}.`,
      consequence: `It can tag someone else's ${codeList(resourceTypes, 3, "or")}, and then call ${codeList(guardedEntries, 3)} on it.${creation}${excuseNote(excuse)}`,
      help: `${wildcardAdvice(action, entry)}${createKey ? `To tag what it creates, ${limit}. ` : ""}To retag what is its own, require ${codeList(keys, 1)}${createKey ? " in another statement" : " here too"}. To set other tags on any resource, list them in \`aws:TagKeys\` under \`ForAllValues:StringEquals\`.`,
      citations: unique([action, claim.guardedAction]).map(cite),
    };
  },
} satisfies Messages;

type Found = FindingOf<typeof MESSAGES>;

type Judged<T> = T & { readonly holder: Holder; readonly excuse: Excuse | undefined; readonly isWarning: boolean };

export const guardBypass: Rule = {
  id: "guard-bypass",
  description: "The holder can set the tag that guards a grant, or has the same grant without the guard",
  severity: "warning",
  kinds: ["identity"],
  judgesExcess: true,
  messages: MESSAGES,
  check(policy, { holders, deployment }) {
    const guarding = holders.filter((holder) =>
      writtenPoliciesOf(holder).some(({ statements }) => statements.some(({ conditions }) => conditions.length > 0)),
    );
    if (guarding.length === 0) return [];
    // The controller's own maintainers lint a bare document, which nothing in the input reads.
    const isCopy = isControllerCopy(policy) && (!policy.isBare || deployment.resources.declarations.length > 0);
    const copied: Excuse | undefined = isCopy ? { kind: "controller" } : undefined;
    const voided = collect(guarding, (holder) =>
      judge(holder, guardsVoidedBy(policy, holder), (each) => isSureVoid(each, holder, holders, deployment), copied),
    );
    const claimed = collect(guarding, (holder) => {
      const claims = [...groupBy(tagsClaimedBy(policy, holder), ({ tagging }) => tagging.action).values()].flatMap(
        (own) => {
          const isForCreation = tagsToCreate(holder, own[0].tagging);
          return own.map((claim) => ({ ...claim, isForCreation }));
        },
      );
      const isSure = ({ isForCreation, guarded }: (typeof claims)[number]): boolean =>
        !isForCreation && !onlyDescribes(guarded.action);
      // A holder that is broad on purpose has to tag whatever it deploys or operates.
      const isBroad = claims.length > 0 && !isPublished(policy, [holder]) && sharedPurposeOf([holder]) !== undefined;
      return judge(holder, claims, isSure, isBroad ? BROAD : copied);
    });
    return [
      ...gravestBy(voided, ({ open }) => open).map(reportVoided),
      ...gravestBy(claimed, ({ tagging }) => tagging.statement).map((group) => reportClaimed(group, policy)),
    ];
  },
};

/** Whether the unguarded grant is surely a mistake. It is not if, say, its holders differ from the guarded grant's. */
function isSureVoid(
  { action, isPartial, isWider, guarded, guards, openEntry }: Voided,
  holder: Holder,
  holders: readonly Holder[],
  deployment: Deployment,
): boolean {
  const home = holder.policies.find(({ statements }) => statements.includes(guarded));
  const sharers = home ? holdersOf(deployment, home) : [];
  const isOwn = !holder.type || (sharers.length === holders.length && sharers.every((each) => holders.includes(each)));
  // A grant limited to calls made through a service (`kms:ViaService`) is often added on purpose beside a wider, direct one.
  const isForService = guards.some(({ name }) => FORWARDED_CALL_KEYS.has(name) || name === "kms:viaservice");
  // A grant whose only guard is `aws:TagKeys` is also often deliberate beside a wider grant, so it is not surely a mistake.
  const isAddition =
    (isWider || hasWildcard(openEntry.written)) && (isForService || guards.every(({ name }) => name === "aws:tagkeys"));
  return isOwn && !isAddition && !isPartial && !onlyDescribes(action);
}

function judge<T>(holder: Holder, found: readonly T[], isSure: (each: T) => boolean, other?: Excuse): Judged<T>[] {
  const excuse = found.length > 0 ? (excuseFor(holder) ?? other) : undefined;
  return found.map((each) => ({ ...each, holder, excuse, isWarning: !excuse && isSure(each) }));
}

/** Groups the results by statement. If a statement has both warnings and info results, its info results are dropped. */
function gravestBy<T>(found: readonly Judged<T>[], statementOf: (each: T) => Statement): Some<Judged<T>>[] {
  return [...groupBy(found, statementOf).values()].map((group) => {
    const [first, ...rest] = group.filter(({ isWarning }) => isWarning);
    return first ? [first, ...rest] : group;
  });
}

function reportVoided(group: Some<Judged<Voided>>): Found {
  const [{ open, openEntry, isWarning, excuse }] = group;
  return {
    severity: isWarning ? "warning" : "info",
    statement: open,
    span: openEntry.span,
    subject: "voided",
    messageId: "voided",
    data: {
      isPartial: group.some(({ isPartial }) => isPartial),
      isWider: group.some(({ isWider }) => isWider),
      excuse,
    },
    items: mapSome(group, (each) => ({
      action: each.entry.written,
      actionId: each.action.id,
      resourceTypes: each.resourceTypes,
      extent: extentOf(each.openEntry.span),
      openEntry: each.openEntry.written,
      guarded: whereabouts(each.guarded, open),
      keys: keysOf(each.guards),
    })),
  };
}

/** A longer list of calls, as from `ec2:Create*`, would not fit in a message. */
const MOST_CREATIONS = 10;

function reportClaimed(group: Some<Judged<ClaimedTag & { isForCreation: boolean }>>, policy: Policy): Found {
  const [{ holder, tagging, guarded, isWarning, isForCreation, excuse }] = group;
  const { statement, entry, action, target } = tagging;
  const own = group.filter((each) => each.tagging.action === action);
  const resourceTypes = unique(collect(own, (each) => each.tagging.target?.type.name));
  const guardedEntries = unique(own.map((each) => each.guarded.entry.written));
  const keys = [...action.conditionKeys, ...(target?.conditionKeys ?? [])];
  const createKey = keys.find((key) => key.endsWith(":CreateAction"));
  const values = createKey ? creationsTaggedBy(holder, action) : [];
  const isListed = createKey !== undefined && values.length > 0 && values.length <= MOST_CREATIONS;
  return {
    severity: isWarning ? "warning" : "info",
    statement,
    span: entry.span,
    subject: "claimed-tag",
    actions: unique(group.flatMap((each) => [each.tagging.action.id, each.guarded.entry.written])),
    holderActions: unique(group.map((each) => each.guarded.entry.written)),
    resourceTypes,
    messageId: "claimed-tag",
    data: {
      action: action.id,
      entry: entry.written,
      resourceTypes,
      keys: keysOf(own.flatMap(({ guards }) => guards)),
      guarded: uniqueBy(own, (each) => each.guarded.statement).map((each) =>
        whereabouts(each.guarded.statement, statement),
      ),
      guardedEntries,
      guardedAction: guarded.action.id,
      createKey,
      onCreation: isListed
        ? conditionsText(policy, statement, [{ operator: "StringEquals", key: createKey, values }])
        : undefined,
      isForCreation,
      excuse,
    },
  };
}
