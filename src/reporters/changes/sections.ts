// Words the changes of a diff and groups them into sections by policy or holder, with the riskiest first.
import type { Change, ChangeKind } from "../../access/compare/changes.js";
import type { BoundaryChange, Effects, PresenceChange } from "../../diff/changes.js";
import { groupBy, unique } from "../../support/collections.js";
import { code, codeList, listOf } from "../../support/phrases.js";
import { detailsOf } from "./details.js";
import { actionList, rankOf, riskOfEntry, UNSEEN_RISK } from "./order.js";
import { compressPaths } from "../summary.js";
import type { View } from "../view.js";

export interface Item {
  readonly kind: ChangeKind;
  readonly title: string;
  readonly details: readonly string[];
  /** The sort key from `rankOf`. Items with a lower rank are shown first. */
  readonly rank: number;
}

export interface Section {
  readonly heading: string;
  readonly items: readonly Item[];
}

const MAX_PREFIX = 60;

interface Owned {
  readonly owner: string;
  readonly scope: string | undefined;
  readonly item: Item;
}

/** A section's heading: "`role` in `file`". A bare policy is named after its file, so the file alone is shown. */
function headingOf(owners: readonly string[], scopes: readonly string[]): string {
  if (scopes.length === 0) return codeList(owners, Infinity);
  return owners.length === 1 && scopes.every((scope) => `/${scope}`.includes(`/${owners.join()}.`))
    ? codeList(scopes)
    : `${codeList(owners, Infinity)} in ${codeList(scopes)}`;
}

/** Shortens a long expression for an ARN's partition, so that the policy's name at the end is not cut off. */
function withShortPrefix(arn: string): string {
  const at = arn.lastIndexOf(":iam::");
  return at > MAX_PREFIX ? `${arn.slice(0, MAX_PREFIX)}…${arn.slice(at)}` : arn;
}

function boundaryTitle({ change, before, after }: BoundaryChange): string {
  const [was, now] = [codeList(before, 4, "or"), codeList(after, 4, "or")];
  return `permissions boundary ${{ widened: `${was} removed`, changed: `${was} replaced by ${now}`, narrowed: `${now} set` }[change]}`;
}

function presenceTitle({ of, before, after }: PresenceChange): string {
  const [was, now] = [listOf(before, 4, "or"), listOf(after, 4, "or")];
  const deployed = `${of === undefined ? "" : `${of} `}deployed`;
  if (after.length === 0) return `${deployed} always, and no longer only when ${was}`;
  if (before.length === 0) return `${deployed} only when ${now}`;
  return was === now
    ? `${deployed} when ${now}, whose meaning has changed`
    : `${deployed} when ${now}, and was when ${was}`;
}

function linksOf({ attachments, boundaries, memberships, presence, bindings }: Effects): Owned[] {
  const owned = (
    { change, role, scope }: { change: ChangeKind; role: string; scope?: string | undefined },
    title: string,
  ): Owned => ({
    owner: role,
    scope,
    item: {
      kind: change,
      title,
      details: [],
      rank: rankOf(change, /AdministratorAccess`/.test(title) ? -1 : UNSEEN_RISK),
    },
  });
  return [
    ...attachments.map((each) =>
      owned(
        each,
        `managed policy ${code(withShortPrefix(each.policyArn))} ${each.change === "gained" ? "attached" : "detached"}${each.when ? ` when ${listOf(each.when)}` : ""}`,
      ),
    ),
    ...boundaries.map((each) => owned(each, boundaryTitle(each))),
    ...memberships.map((each) =>
      owned(each, `${each.change === "gained" ? "now" : "no longer"} in the group ${code(each.group)}`),
    ),
    ...presence.map((each) => owned(each, presenceTitle(each))),
    ...bindings.map((each) =>
      owned(each, `${each.change === "gained" ? "now" : "no longer"} bound to ${code(each.subject)}`),
    ),
  ];
}

export function sectionsOf(effects: Effects, { isVerbose }: View): Section[] {
  const [actionLimit, resourceLimit] = isVerbose ? [Infinity, Infinity] : [12, 4];
  const toItem = (change: Change): Item => {
    const actions = (!isVerbose && change.shortActions) || change.actions;
    // Any change to a trust policy ranks with actions that manage permissions, just below those that hand over a role.
    const risk = change.policy.endsWith("/trust") ? UNSEEN_RISK : Math.min(...unique(actions.map(riskOfEntry)));
    return {
      kind: change.change,
      title: actionList(actions, actionLimit),
      details: [...detailsOf(change, resourceLimit), ...(change.kept ?? [])],
      rank: rankOf(change.change, risk),
    };
  };
  const owned = [
    ...effects.changes.map((change) => ({ owner: change.policy, scope: change.scope, item: toItem(change) })),
    ...linksOf(effects),
  ];
  const perOwner = [...groupBy(owned, ({ owner, scope }) => `${scope ?? ""}\n${owner}`).values()].map((group) => ({
    ...group[0],
    items: group.map(({ item }) => item).sort((a, b) => a.rank - b.rank),
  }));
  // Identical changes share one section: first across files that have the same policy, then across holders in the same files.
  const copies = [...groupBy(perOwner, ({ owner, items }) => JSON.stringify([owner, items])).values()].map((group) => ({
    ...group[0],
    scopes: compressPaths(group.flatMap(({ scope }) => scope ?? [])),
  }));
  return [...groupBy(copies, ({ scopes, items }) => JSON.stringify([scopes, items])).values()]
    .map((group) => ({
      heading: headingOf(
        group.map(({ owner }) => owner),
        group[0].scopes,
      ),
      items: group[0].items,
    }))
    .sort((a, b) => (a.items[0]?.rank ?? 0) - (b.items[0]?.rank ?? 0));
}
