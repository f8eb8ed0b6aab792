// Compares two lists of statements, and returns the changes in access with notes on what was assumed or left unproved.
import { differing, groupAlike, type Change } from "../access/compare/changes.js";
import { compareAccess } from "../access/compare/compare.js";
import { AS_TYPED } from "../access/compare/perspective.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { actionsMatching } from "../reference/aws/actions.js";
import { codeList } from "../support/phrases.js";
import { hasWildcard } from "../support/wildcard.js";
import { setAsideNames } from "./action-names.js";
import type { Uncertainty } from "./changes.js";
import { describeSlots } from "./describe.js";
import { describeDoubts } from "./doubts.js";
import { absentKeyNotes, assumedNotes, doubtfulArns, unprovedNotes } from "./notes.js";

/** Replaces actions with a wildcard from the policy, such as `s3:Get*`, if `actions` has every action that it matches. */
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

/** Whether the statements read the same on both sides, so that only a variable or condition behind them changed. */
function readsTheSame({ before, after }: Change): boolean {
  return differing(before, after).length + differing(after, before).length === 0;
}

function asUncertain({ actions, after }: Change): Uncertainty[] {
  const cause = `The statement for ${codeList(actions, 2)} reads the same, but what fills it in or switches it on has changed.`;
  return after.slice(0, 1).map(({ file, line }) => ({ file, line, cause, topic: "statement", restsOnValues: true }));
}

export interface Differences {
  readonly changes: Change[];
  readonly uncertain: Uncertainty[];
  readonly notes: string[];
}

export function compareStatements(
  name: string,
  old: readonly Statement[],
  now: readonly Statement[],
  perspectives = AS_TYPED,
): Differences {
  const comparison = compareAccess(old, now, perspectives);
  const described = comparison.groups.map((group) => ({ group, changes: describeSlots(group.slots) }));
  const all = described.flatMap(({ group: { actions }, changes: own }) =>
    own.map((change) => ({ ...change, policy: name, actions })),
  );
  const { changes, uncertain, notes } = setAsideNames(all, { old, now }, perspectives.aligns);
  // An edit to an ARN that AWS may accept is only a note if access changed anyway. Otherwise it makes the result uncertain.
  const arns = doubtfulArns(described, comparison);
  const doubts = describeDoubts(comparison.groups);
  const [alike, plain] = [true, false].map((wanted) =>
    groupAlike(changes).filter((change) => readsTheSame(change) === wanted),
  );
  return {
    changes: (plain ?? []).map((change) => ({
      ...change,
      shortActions: shorten(change.actions, comparison.entries),
    })),
    uncertain: [
      ...uncertain,
      ...(changes.length > 0 ? [] : arns),
      ...(alike ?? []).flatMap(asUncertain),
      ...(perspectives.aligns ? [] : doubts),
    ],
    notes: [
      ...notes,
      ...(perspectives.aligns ? doubts.map(({ cause }) => `${cause} They were taken to be the same.`) : []),
      ...assumedNotes(comparison),
      ...absentKeyNotes(described),
      ...(changes.length > 0 ? arns.map(({ cause }) => cause) : []),
      ...unprovedNotes(described),
    ],
  };
}

export function comparePolicies(name: string, old: readonly Policy[], now: readonly Policy[]): Differences {
  const statementsOf = (policies: readonly Policy[]): Statement[] => policies.flatMap(({ statements }) => statements);
  return compareStatements(name, statementsOf(old), statementsOf(now));
}
