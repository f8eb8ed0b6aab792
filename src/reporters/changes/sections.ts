// Words the changes of a diff and groups them into sections by policy or holder, with the riskiest first.
import { differing, type Change, type ChangeKind, type Side } from "../../access/compare/changes.js";
import type { AttachmentChange, BoundaryChange, Effects, PresenceChange } from "../../diff/changes.js";
import { supplierName } from "../../policy/supplied.js";
import { actionsMatching, splitAction } from "../../reference/aws/actions.js";
import { riskOf, RISKS } from "../../reference/calls/gravity.js";
import { collect, groupBy, memoize, unique, without } from "../../support/collections.js";
import { code, codeList, listOf, plural } from "../../support/phrases.js";
import { compressPaths } from "../causes.js";
import type { View } from "../view.js";

const [PERMISSIONS, DESTROYS, WRITES, READS] = (["manages permissions", "destroys", "writes", "reads"] as const).map(
  (risk) => RISKS.indexOf(risk),
) as [number, number, number, number];

/** The risk assumed for a boundary, a group, or a managed policy whose text we lack, since each may give anything. */
const UNSEEN_RISK = PERMISSIONS;

function riskOfVerb(verb: string): number {
  if (/^(\*|bind|escalate|impersonate)$/.test(verb)) return PERMISSIONS;
  return verb.startsWith("delete") ? DESTROYS : /^(get|list|watch)$/.test(verb) ? READS : WRITES;
}

/** The risk of an action or Kubernetes verb; lower is riskier. A wildcard sorts just before the riskiest action it matches. */
const riskOfEntry = memoize((entry: string): number => {
  const actions = entry.includes(":") ? actionsMatching(entry) : [];
  if (actions.length === 0) return entry === "*" ? -1 : riskOfVerb(entry);
  const worst = actions.reduce((least, action) => Math.min(least, RISKS.indexOf(riskOf(action))), READS);
  return actions.length > 1 ? worst - 0.5 : worst;
});

/** The sort key of a change: added access before removed access, and within each, permissions before writes before reads. */
function rankOf(kind: ChangeKind, risk: number): number {
  return (kind === "narrowed" || kind === "lost" ? 2 * RISKS.length : 0) + risk;
}

/** Lists actions, riskiest first. Those past `limit` are only counted, but one such as `iam:PassRole` is always named. */
export function actionList(entries: readonly string[], limit: number): string {
  const ordered = entries.toSorted((a, b) => riskOfEntry(a) - riskOfEntry(b));
  const room = Math.max(limit, ordered.findLastIndex((entry) => riskOfEntry(entry) <= 0) + 1);
  if (ordered.length <= room + 1) return listOf(ordered.map(code));
  const [worst = READS] = ordered.slice(room, room + 1).map((entry) => Math.ceil(riskOfEntry(entry)));
  const kinds =
    worst === READS
      ? "more that only read"
      : worst === WRITES
        ? "more"
        : `more, some of which ${worst === DESTROYS ? "destroy" : "manage permissions"}`;
  return listOf([...ordered.slice(0, room).map(code), `${ordered.length - room} ${kinds}`]);
}

/** Lists resources, merging three or more ARNs that differ only in their type: `arn:aws:ec2:*:*:{image,instance,volume}/*`. */
function resourceList(resources: readonly string[], limit: number): string {
  const parts = resources.map((resource) => /^(arn:.*:)([a-z-]+)(\/\*)$/.exec(resource)?.slice(1) ?? [resource]);
  const merged = [...groupBy(parts, ([prefix, type]) => `${prefix ?? ""}${type ? "" : " "}`).values()].map((group) => {
    const [prefix = "", type = "", suffix = ""] = group[0];
    const types = group.map(([, name]) => name).join(",");
    return group.length > 2
      ? [`${prefix}{${types}}${suffix}`]
      : group.length > 1
        ? group.map((each) => each.join(""))
        : [prefix + type + suffix];
  });
  return limit === Infinity ? listOf(resources.map(code)) : codeList(merged.flat(), limit);
}

function sayResources({ resources, except, where }: Side, limit: number): string {
  return except
    ? `on all but ${resourceList(except, limit)}`
    : `on ${resourceList(resources, limit)}${where ? ` ${where}` : ""}`;
}

function when(terms: readonly string[]): string {
  return terms.length > 0 ? ` when ${terms.join(", and ")}` : "";
}

function whole(side: Side, limit: number): string {
  return `${side.effect === "Deny" ? "denied " : ""}${sayResources(side, limit)}${when(side.terms)}`;
}

/** Describes how the statement `before` became the statement `after`, mentioning only what differs. */
function contrast(before: Side, after: Side, limit: number): string[] {
  const [dropped, added] = [without(before.terms, after.terms), without(after.terms, before.terms)];
  if (sayResources(before, Infinity) === sayResources(after, Infinity)) {
    if (dropped.length === 0) return [`${sayResources(after, limit)}, now only${when(added)}`];
    return added.length === 0
      ? [`${sayResources(after, limit)}, no longer only${when(dropped)}`]
      : [`${sayResources(after, limit)}, was${when(dropped)}`, `now${when(added)}`];
  }
  const [gone, come] = [without(before.resources, after.resources), without(after.resources, before.resources)];
  if (
    dropped.length + added.length === 0 &&
    !before.except &&
    !after.except &&
    !before.where &&
    gone.length < before.resources.length
  ) {
    return [
      gone.length > 0 && `no longer on ${resourceList(gone, limit)}`,
      come.length > 0 && `now also on ${resourceList(come, limit)}`,
    ].filter((line) => line !== false);
  }
  const shared = before.terms.length > dropped.length ? ", and otherwise as before" : "";
  // The resources that differ are listed first, because a long list is cut short.
  const [was, now] = [
    { ...before, resources: unique([...gone, ...before.resources]) },
    { ...after, resources: unique([...come, ...after.resources]) },
  ];
  return [`was ${sayResources(was, limit)}${when(dropped)}`, `now ${sayResources(now, limit)}${when(added)}${shared}`];
}

function likeness(a: Side, b: Side): number {
  const shared = <T>(items: readonly T[], others: readonly T[]): number => items.length - without(items, others).length;
  return (
    shared(a.terms, b.terms) + shared(a.resources, b.resources) + 1 / (1 + Math.abs(a.terms.length - b.terms.length))
  );
}

/** The lines under a change: what its statements said before and say now, leaving out what the two versions share. */
function detailsOf({ change, before, after }: Change, limit: number): string[] {
  const [old, now] = [differing(before, after), differing(after, before)];
  if (old.length === now.length && [...old, ...now].every(({ effect }) => effect === "Allow")) {
    return old.flatMap((side) => {
      now.sort((a, b) => likeness(side, b) - likeness(side, a));
      return now.splice(0, 1).flatMap((successor) => contrast(side, successor, limit));
    });
  }
  const isPlain = (change === "gained" && old.length === 0) || (change === "lost" && now.length === 0);
  const prefix = (side: Side, usual: string, alone: string): string =>
    isPlain ? "" : side.effect === "Deny" || old.length * now.length === 0 ? alone : usual;
  const still = change === "narrowed" && now.length === 0 && after.length === 1 ? after : [];
  return [
    ...old.map((side) => prefix(side, "was ", "no longer ") + whole(side, limit)),
    ...now.map((side) => prefix(side, "now ", side.effect === "Deny" ? "now " : "now also ") + whole(side, limit)),
    ...still.map((side) => `still ${whole(side, limit)}`),
  ];
}

export interface Item {
  readonly kind: ChangeKind;
  readonly title: string;
  readonly details: readonly string[];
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

function attachmentTitle({ change, name, policyArn, when, swappedWith }: AttachmentChange): string {
  const swap = swappedWith && (change === "gained" ? "attached in place of" : "replaced by");
  const verb = swap ? `${swap} ${codeList(swappedWith, 3)}` : change === "gained" ? "attached" : "detached";
  return `managed policy ${code(name ?? withShortPrefix(policyArn))} ${verb}${when ? ` when ${listOf(when)}` : ""}`;
}

/** How many actions, and how many services, the summary of a managed policy names. */
const EXAMPLES = 3;

/** Sums up the actions that an AWS managed policy adds or takes away: how many, of which services, and the riskiest. */
function summaryOf({ change, actions }: AttachmentChange): { details: string[]; risk: number } | undefined {
  if (!actions) return undefined;
  const verb = change === "gained" ? "adds" : "takes away";
  const ordered = actions.toSorted((a, b) => riskOfEntry(a) - riskOfEntry(b));
  const risk = riskOfEntry(ordered[0] ?? "");
  if (actions.length <= EXAMPLES + 1) return { details: [`${verb} ${listOf(ordered.map(code))}`], risk };
  const byService = [...groupBy(actions, (action) => splitAction(action)[0].toLowerCase())];
  const services = byService.sort(([, a], [, b]) => b.length - a.length).map(([service]) => service);
  const where = services.length > EXAMPLES + 1 ? plural(services.length, "service") : listOf(services.map(code));
  const others = ordered.filter((action) => riskOfEntry(action) < READS);
  const exceptions = others.length > 0 ? `, apart from ${codeList(others, EXAMPLES)}` : "";
  const isMostlyReads = others.length <= actions.length / 10;
  const examples = isMostlyReads
    ? `which only read${exceptions}`
    : `among them ${listOf(others.slice(0, EXAMPLES).map(code))}`;
  // More actions of the same risk sort first, so that an administrator's policy heads the report.
  return {
    details: [`${verb} ${plural(actions.length, "action")} of ${where}, ${examples}`],
    risk: risk - 1 + 1 / actions.length,
  };
}

/** Names the supplied text, such as a SAM policy template, whose statements make a change. */
function suppliersOf({ before, after }: Change): string[] {
  // Several suppliers may have statements that read alike, and `differing` keeps only one of those.
  const [sides, others] = differing(after, before).length > 0 ? [after, before] : [before, after];
  const suppliers = collect(sides, (side) => differing([side], others)[0]?.supplier).filter(
    ({ kind }) => kind !== "service",
  );
  return suppliers.length > 0 ? [`through ${listOf(unique(suppliers.map(supplierName)), EXAMPLES)}`] : [];
}

function boundaryTitle({ before, after }: BoundaryChange): string {
  const [was, now] = [codeList(before, 4, "or"), codeList(after, 4, "or")];
  return `permissions boundary ${after.length === 0 ? `${was} removed` : before.length === 0 ? `${now} set` : `${was} replaced by ${now}`}`;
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
    { details, risk }: { details: string[]; risk: number } = { details: [], risk: UNSEEN_RISK },
  ): Owned => ({
    owner: role,
    scope,
    item: { kind: change, title, details, rank: rankOf(change, risk) },
  });
  return [
    ...attachments.map((each) => owned(each, attachmentTitle(each), summaryOf(each))),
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
    // A trust policy change sorts with actions that manage permissions, just after those that take a role (`iam:PassRole`).
    const risk = change.policy.endsWith("/trust") ? UNSEEN_RISK : Math.min(...unique(actions.map(riskOfEntry)));
    return {
      kind: change.change,
      title: actionList(actions, actionLimit),
      details: [...detailsOf(change, resourceLimit), ...suppliersOf(change), ...(change.kept ?? [])],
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
  // Show identical changes once. First merge a policy's sections across files, then merge policies or holders in the same files.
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
