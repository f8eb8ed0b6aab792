import type { ChangeKind } from "../../access/compare/changes.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { riskOf, RISKS } from "../../reference/calls/gravity.js";
import { memoize } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";

const [PERMISSIONS, DESTROYS, WRITES, READS] = (["manages permissions", "destroys", "writes", "reads"] as const).map(
  (risk) => RISKS.indexOf(risk),
) as [number, number, number, number];

/** The risk assumed for a managed policy, boundary or group. We do not look inside these, so they may give anything. */
export const UNSEEN_RISK = PERMISSIONS;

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

/** The sort key of a change: added access before removed access, and within each, permissions before writes before reads. */
export function rankOf(kind: ChangeKind, risk: number): number {
  return (kind === "narrowed" || kind === "lost" ? 2 * RISKS.length : 0) + risk;
}

/** Lists actions, riskiest first. Those past `limit` are only counted, except any that hand over a role. */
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
