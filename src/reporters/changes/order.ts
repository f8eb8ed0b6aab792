// Puts the risk first: what is given before what is taken away, and permissions before writes before reads.
import type { ChangeKind } from "../../access/compare/changes.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { riskOf, RISKS } from "../../reference/calls/gravity.js";
import { memoize } from "../../support/collections.js";
import { code, listOf } from "../../support/phrases.js";

const [PERMISSIONS, DESTROYS, WRITES, READS] = (["manages permissions", "destroys", "writes", "reads"] as const).map(
  (risk) => RISKS.indexOf(risk),
) as [number, number, number, number];

/** For a managed policy, a boundary or a group, which may give anything. */
export const UNSEEN_RISK = PERMISSIONS;

function riskOfVerb(verb: string): number {
  if (/^(\*|bind|escalate|impersonate)$/.test(verb)) return PERMISSIONS;
  return verb.startsWith("delete") ? DESTROYS : /^(get|list|watch)$/.test(verb) ? READS : WRITES;
}

/** Lower is graver. A wildcard is as grave as the worst that it matches, and comes before it. */
export const riskOfEntry = memoize((entry: string): number => {
  const actions = entry.includes(":") ? actionsMatching(entry) : [];
  if (actions.length === 0) return entry === "*" ? -1 : riskOfVerb(entry);
  const worst = actions.reduce((least, action) => Math.min(least, RISKS.indexOf(riskOf(action))), READS);
  return actions.length > 1 ? worst - 0.5 : worst;
});

export function rankOf(kind: ChangeKind, risk: number): number {
  return (kind === "narrowed" || kind === "lost" ? 2 * RISKS.length : 0) + risk;
}

/** Gravest first. What hands over a role is never left out, and the rest are counted by what they do. */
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
