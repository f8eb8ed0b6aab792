// Tells new findings from known ones, for the baseline and for `review`.
import { isAtLeast, type Severity } from "../../rules/rule.js";
import { compareText, groupBy, unique } from "../support/collections.js";
import { covers } from "../support/wildcard.js";
import { atomsOf, narrowTo, type Atom } from "./atoms.js";
import type { Detection } from "./detection.js";

/** A finding without its place or wording, so that it survives reformatting and reordering. */
export interface KnownFinding {
  file: string;
  policy?: string;
  rule: string;
  severity: Severity;
  sid?: string;
  subject?: string;
  actions?: string[];
  resourceTypes?: string[];
  resources?: string[];
}

function sorted(items: readonly string[] = []): string[] | undefined {
  return items.length > 0 ? unique(items).sort((a, b) => compareText(a.toLowerCase(), b.toLowerCase())) : undefined;
}

export function toKnown(
  { policy, rule, severity, statement, subject, actions, resourceTypes, resources }: Detection,
  file: string,
): KnownFinding {
  return {
    file,
    policy: policy?.isBare ? undefined : policy?.name,
    rule,
    severity,
    sid: statement?.sid?.written,
    subject,
    actions: sorted(actions),
    resourceTypes: sorted(resourceTypes),
    resources: sorted(resources),
  };
}

function isNoWorse(now: KnownFinding, known: KnownFinding): boolean {
  const isCovered = (resource: string): boolean => (known.resources ?? ["*"]).some((old) => covers(old, resource));
  return isAtLeast(known.severity, now.severity) && (now.resources ?? []).every(isCovered);
}

/** Likelier matches go first, so that of two like findings it is the new one that shows. */
const PASSES: ((now: KnownFinding, known: KnownFinding) => boolean)[] = [
  (now, known) =>
    JSON.stringify([now.sid, now.actions, now.resources]) ===
    JSON.stringify([known.sid, known.actions, known.resources]),
  (now, known) => now.sid === known.sid,
  () => true,
];

export interface Comparison {
  /** What no known finding accounts for. */
  readonly fresh: Detection[];
  /** How many findings are wholly known. */
  readonly knownCount: number;
  /** For each known finding, what it accounted for, as `action type`. */
  readonly used: ReadonlyMap<KnownFinding, ReadonlySet<string>>;
}

export function atomKey({ action, resourceType }: Atom): string {
  return `${action} ${resourceType}`;
}

/** Each action and type of a known finding accounts for one finding at most. */
export function compareWithKnown(
  detections: readonly Detection[],
  known: readonly KnownFinding[],
  fileOf: (detection: Detection) => string,
): Comparison {
  const groupOf = ({ file, policy, rule, subject }: KnownFinding): string =>
    JSON.stringify([file, policy, rule, subject]);
  const groups = groupBy(known, groupOf);
  const used = new Map(known.map((entry) => [entry, new Set<string>()]));
  const states = detections.map((detection) => ({
    detection,
    now: toKnown(detection, fileOf(detection)),
    left: atomsOf(detection),
  }));

  const take = (entry: KnownFinding, actions: readonly string[], atom: Atom): boolean => {
    const taken = used.get(entry);
    const hasAction = actions.includes(atom.action) || actions.some((action) => covers(action, atom.action));
    if (!taken || !hasAction || !(entry.resourceTypes ?? [""]).includes(atom.resourceType) || taken.has(atomKey(atom)))
      return false;
    taken.add(atomKey(atom));
    return true;
  };
  for (const isLikely of PASSES) {
    for (const state of states) {
      for (const entry of groups.get(groupOf(state.now)) ?? []) {
        if (state.left.length === 0 || !isLikely(state.now, entry) || !isNoWorse(state.now, entry)) continue;
        const actions = (entry.actions ?? [""]).map((action) => action.toLowerCase());
        state.left = state.left.filter((atom) => !take(entry, actions, atom));
      }
    }
  }
  const fresh = states.flatMap(({ detection, left }) => narrowTo(detection, left) ?? []);
  return { fresh, knownCount: detections.length - fresh.length, used };
}
