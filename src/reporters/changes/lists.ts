// Lists actions and resources for a report of changes, with the riskiest first.
import { actionsMatching, splitAction } from "../../reference/aws/actions.js";
import { riskOf, RISKS } from "../../reference/calls/gravity.js";
import { groupBy, memoize, unique } from "../../support/collections.js";
import { code, codeList, listOf, plural } from "../../support/phrases.js";

export const [PERMISSIONS, DESTROYS, WRITES, READS] = (
  ["manages permissions", "destroys", "writes", "reads"] as const
).map((risk) => RISKS.indexOf(risk)) as [number, number, number, number];

function riskOfVerb(verb: string): number {
  if (/^(\*|bind|escalate|impersonate)$/.test(verb)) return PERMISSIONS;
  return verb.startsWith("delete") ? DESTROYS : /^(get|list|watch)$/.test(verb) ? READS : WRITES;
}

/** The risk of an action or Kubernetes verb; lower is riskier. A wildcard sorts just before the riskiest action it matches. */
export const riskOfEntry = memoize((entry: string): number => {
  const actions = entry.includes(":") ? actionsMatching(entry) : [];
  if (actions.length === 0) return entry === "*" ? -1 : riskOfVerb(entry);
  const worst = actions.reduce((least, action) => Math.min(least, RISKS.indexOf(riskOf(action))), READS);
  return actions.length > 1 ? worst - 0.5 : worst;
});

/** How many services a list of them names. */
const MAX_SERVICES = 4;

/** Names the services of the actions, those with the most actions first, or counts them if there are many. */
export function servicesOf(actions: readonly string[]): string {
  const byService = [...groupBy(actions, (action) => splitAction(action)[0].toLowerCase())];
  const services = byService.sort(([, a], [, b]) => b.length - a.length).map(([service]) => service);
  return services.length > MAX_SERVICES ? plural(services.length, "service") : listOf(services.map(code));
}

/** Lists actions, riskiest first. Those past `limit` are only counted, but one such as `iam:PassRole` is always named. */
export function actionList(entries: readonly string[], limit: number): string {
  const ordered = entries.toSorted((a, b) => riskOfEntry(a) - riskOfEntry(b));
  const room = Math.max(limit, ordered.findLastIndex((entry) => riskOfEntry(entry) <= 0) + 1);
  if (ordered.length <= room + Math.ceil(limit / 4)) return listOf(ordered.map(code));
  const [shown, rest] = [ordered.slice(0, room), ordered.slice(room)];
  const worst = Math.ceil(riskOfEntry(rest[0] ?? ""));
  const isOneService = unique(ordered.map((entry) => splitAction(entry)[0])).length === 1;
  const notes = [
    !isOneService && rest.every((entry) => entry.includes(":")) && `of ${servicesOf(rest)}`,
    worst === READS ? "all reads" : worst !== WRITES && `some ${worst === DESTROYS ? "destroy" : "manage permissions"}`,
  ].filter(Boolean);
  return listOf([...shown.map(code), `${rest.length} more${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`]);
}

/** Lists resources, merging three or more ARNs that differ only in their type: `arn:aws:ec2:*:*:{image,instance,volume}/*`. */
export function resourceList(resources: readonly string[], limit: number): string {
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
  return codeList(merged.flat(), limit);
}
