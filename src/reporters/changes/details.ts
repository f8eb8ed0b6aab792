import { differing, type Change, type Side } from "../../access/compare/changes.js";
import { groupBy, unique } from "../../support/collections.js";
import { code, codeList, listOf } from "../../support/phrases.js";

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

function reach({ resources, except, where }: Side, limit: number): string {
  return except
    ? `on all but ${resourceList(except, limit)}`
    : `on ${resourceList(resources, limit)}${where ? ` ${where}` : ""}`;
}

function when(terms: readonly string[]): string {
  return terms.length > 0 ? ` when ${terms.join(", and ")}` : "";
}

function whole(side: Side, limit: number): string {
  return `${side.effect === "Deny" ? "denied " : ""}${reach(side, limit)}${when(side.terms)}`;
}

function without<T>(items: readonly T[], others: readonly T[]): T[] {
  const known = new Set(others);
  return items.filter((item) => !known.has(item));
}

/** Describes how the statement `before` became the statement `after`, mentioning only what differs. */
function contrast(before: Side, after: Side, limit: number): string[] {
  const [dropped, added] = [without(before.terms, after.terms), without(after.terms, before.terms)];
  if (reach(before, Infinity) === reach(after, Infinity)) {
    if (dropped.length === 0) return [`${reach(after, limit)}, now only${when(added)}`];
    return added.length === 0
      ? [`${reach(after, limit)}, no longer only${when(dropped)}`]
      : [`${reach(after, limit)}, was${when(dropped)}`, `now${when(added)}`];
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
  return [`was ${reach(was, limit)}${when(dropped)}`, `now ${reach(now, limit)}${when(added)}${shared}`];
}

function likeness(a: Side, b: Side): number {
  const shared = <T>(items: readonly T[], others: readonly T[]): number => items.length - without(items, others).length;
  return (
    shared(a.terms, b.terms) + shared(a.resources, b.resources) + 1 / (1 + Math.abs(a.terms.length - b.terms.length))
  );
}

/** The lines under a change: what its statements said before and say now, leaving out what the two versions share. */
export function detailsOf({ change, before, after }: Change, limit: number): string[] {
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
