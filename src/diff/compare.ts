// The changes between two sets of policies that count together.
import { groupAlike, type Change } from "../access/changes.js";
import { compareAccess } from "../access/compare.js";
import type { Policy, Value } from "../policy/model.js";
import { actionsMatching } from "../reference/actions.js";
import { hasWildcard } from "../support/wildcard.js";
import { describeSlots } from "./describe.js";
import { absentKeyNotes, assumedNotes, doubtfulArnNotes, unprovedNotes } from "./notes.js";

/** Puts a wildcard that the policy uses in place of the actions that it matches, where all of them changed alike. */
function shorten(actions: readonly string[], entries: readonly Value[]): string[] {
  const left = new Set(actions);
  const wildcards = entries
    .filter(({ written }) => hasWildcard(written))
    .map(({ written }) => written)
    .sort((a, b) => actionsMatching(b).length - actionsMatching(a).length);
  const used = wildcards.filter((pattern) => {
    const matched = actionsMatching(pattern);
    const isWhole = matched.length > 1 && matched.every(({ id }) => left.has(id));
    if (isWhole) for (const { id } of matched) left.delete(id);
    return isWhole;
  });
  return [...used.sort(), ...left];
}

export function comparePolicies(
  name: string,
  old: readonly Policy[],
  now: readonly Policy[],
): { changes: Change[]; notes: string[] } {
  const comparison = compareAccess(old, now);
  const described = comparison.groups.map((group) => ({ group, changes: describeSlots(group.slots) }));
  const changes = described.flatMap(({ group: { actions }, changes: own }) =>
    own.map((change) => ({ ...change, policy: name, actions })),
  );
  return {
    changes: groupAlike(changes).map((change) => ({
      ...change,
      shortActions: shorten(change.actions, comparison.entries),
    })),
    notes: [
      ...assumedNotes(comparison),
      ...absentKeyNotes(described),
      ...doubtfulArnNotes(described, comparison),
      ...unprovedNotes(described),
    ],
  };
}
