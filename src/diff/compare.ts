// Compares two lists of statements, and returns the changes in access with notes on what was assumed or left unproved.
import { causesOf } from "../access/answer.js";
import { differing, groupAlike, type Change } from "../access/compare/changes.js";
import { compareAccess, type AccessComparison, type ActionComparison } from "../access/compare/compare.js";
import type { Containment } from "../access/compare/contain.js";
import { AS_TYPED } from "../access/compare/perspective.js";
import type { Access } from "../access/compare/reach.js";
import { canBeSlot } from "../access/resources/sets.js";
import { doubtAbout } from "../advice/mismatch.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { actionsMatching, findAction } from "../reference/aws/actions.js";
import { lookUp, UNLISTED_ACTIONS } from "../reference/corrections.js";
import { collect, groupBy, unique, without } from "../support/collections.js";
import { agree, codeList } from "../support/phrases.js";
import { hasWildcard } from "../support/wildcard.js";
import { dependsAt, uncertainAt, type Uncertainty } from "./changes.js";
import { describeSlots, type Described } from "./describe.js";
import { describeDoubts, describeHiddenEdits, sayReplacement } from "./uncertain/doubts.js";
import { withCounterparts } from "./written.js";

interface DescribedGroup {
  readonly group: ActionComparison;
  readonly changes: readonly Described[];
}

function assumedNotes({ assumed }: AccessComparison): string[] {
  return assumed.length > 0
    ? [
        `Values that are not known until deployment, such as ${codeList(assumed, 3)}, were taken to be the same as what stands in their place on the other side.`,
      ]
    : [];
}

/** Notes that explain why an edit shows no change in access: it concerns a condition key that the action never supplies. */
function absentKeyNotes(groups: readonly DescribedGroup[]): string[] {
  const surprises = collect(groups, ({ group, changes }) => {
    if (group.absentKeys.length === 0) return undefined;
    const shown = new Set(changes.flatMap(({ change, resources }) => resources.map((each) => `${change} ${each}`)));
    const resources = describeSlots(group.slotsAsWritten).flatMap(({ change, resources: all }) =>
      all.filter((each) => !shown.has(`${change} ${each}`)),
    );
    return resources.length > 0 ? { ...group, resources } : undefined;
  });
  return [...groupBy(surprises, ({ absentKeys }) => codeList(absentKeys, 3, "or"))].map(([keys, group]) => {
    const actions = unique(collect(group, (each) => each.actions));
    const resources = unique(collect(group, (each) => each.resources));
    return `By the reference, ${codeList(actions, 3)} never ${agree(actions, "carries", "carry")} ${keys} for ${codeList(resources, 3)}. So that statement was compared as if the key were absent.`;
  });
}

function unprovedNotes(groups: readonly DescribedGroup[]): string[] {
  const isUnproved = (containments: readonly Containment[]): boolean => {
    const open = containments.map(({ answer }) => answer).filter((answer) => answer !== "yes");
    return open.length > 0 && open.every((answer) => causesOf([answer])[0]?.kind === "comparison");
  };
  const actions = collect(groups, ({ group: { slots, actions: own } }) =>
    isUnproved(slots.map(({ keepsOld }) => keepsOld)) || isUnproved(slots.map(({ addsNothing }) => addsNothing))
      ? own
      : undefined,
  );
  return actions.length > 0
    ? [
        `The change to ${codeList(actions, 3)} may be smaller than it is shown, or none: the statements could not be proved equal, and no request was found that tells them apart.`,
      ]
    : [];
}

/** Reports as uncertain an added or removed ARN whose type AWS's reference does not list for the action, but AWS may accept. */
function doubtfulArns(groups: readonly DescribedGroup[], { entries }: AccessComparison): Uncertainty[] {
  const named = new Set(entries.map(({ written }) => written.toLowerCase()));
  const doubts = collect(groups, ({ group: { actions, slots }, changes }) => {
    const [first] = slots;
    if (!first || changes.length > 0) return undefined;
    const listed = ({ statements }: Access): Value[] => collect(statements, ({ resources }) => resources?.values);
    const onlyIn = (side: Access, other: Access): Value[] => without(listed(side), listed(other), (arn) => arn.masked);
    const strays = [...onlyIn(first.now, first.old), ...onlyIn(first.old, first.now)].filter(
      (arn) => !slots.some(({ slot }) => canBeSlot(arn, slot)),
    );
    return collect(actions, (id) => {
      const action = named.has(id.toLowerCase()) ? findAction(id) : undefined;
      const doubted = action ? strays.filter((arn) => doubtAbout(action, [arn])) : [];
      return doubted.length > 0 ? { id, arns: doubted } : undefined;
    });
  });
  const [actions, arns] = [doubts.map(({ id }) => id), collect(doubts, (each) => each.arns)];
  const cause = `The reference does not list ${codeList(unique(arns.map(({ written }) => written)), 3)} for ${codeList(actions, 3)}, so that difference is not counted. AWS may accept such an ARN all the same.`;
  return arns.slice(0, 1).map(({ span }) => uncertainAt(span, cause));
}

type Sides = Readonly<Record<"old" | "now", readonly Statement[]>>;

function entriesIn(statements: readonly Statement[]): Map<string, Value> {
  const entries = collect(statements, ({ actions }) => actions?.values);
  return new Map(entries.map((entry) => [entry.written.toLowerCase(), entry]));
}

function unlistedNames(names: readonly Value[]): Uncertainty[] {
  return [...groupBy(names, ({ span }) => span.source).values()].map((own) => {
    const listed = unique(own.map(({ written }) => written));
    const cause = `${codeList(listed)} ${agree(listed, "is", "are")} not in AWS's reference, so what this grants is not known: nothing for a mistake, and something for an action that is newer than the reference.`;
    return uncertainAt(own[0].span, cause);
  });
}

function unknownEntries(gone: readonly Value[], come: readonly Value[]): Uncertainty[] {
  const [first] = [...come, ...gone];
  if (!first) return [];
  const names = codeList(unique([...come, ...gone].map(({ written }) => written)));
  const cause =
    gone.length > 0 && come.length > 0
      ? `Among the actions, ${sayReplacement(gone, come)}.`
      : `The actions in ${names} are ${come.length > 0 ? "new" : "gone"}, and are not known until deployment.`;
  const direction = gone.length === 0 ? "gives" : come.length === 0 ? "takes" : undefined;
  return [{ ...dependsAt(first.span, "actions", cause), direction }];
}

function isAction(id: string): boolean {
  return findAction(id) !== undefined || lookUp(UNLISTED_ACTIONS, id).length > 0;
}

/**
 * Removes from `all` the action names that AWS's reference does not list, since each may be a typo or a new action. They
 * are reported as uncertain or in a note. With `keepsUnknown`, a name such as `s3:${var.verb}` stays, as one action.
 */
function setAsideNames(
  all: readonly Change[],
  sides: Sides,
  keepsUnknown: boolean,
): { changes: Change[]; uncertain: Uncertainty[]; notes: string[] } {
  if (all.every(({ actions }) => actions.every(isAction))) return { changes: [...all], uncertain: [], notes: [] };
  const [old, now] = [entriesIn(sides.old), entriesIn(sides.now)];
  const [added, widened, removed, gone, come] = [[], [], [], [], []] as [Value[], Value[], Value[], Value[], Value[]];
  const isKept = ({ change }: Change, id: string): boolean => {
    const [before, after] = [old.get(id.trim().toLowerCase()), now.get(id.trim().toLowerCase())];
    const [entry, isLoss] = [after ?? before, change === "lost" || change === "narrowed"];
    if (!entry || isAction(id)) return true;
    if (isKnown(entry)) (isLoss ? removed : before ? widened : added).push(entry);
    else if (keepsUnknown || (change !== "gained" && change !== "lost")) return true;
    else if (isLoss) gone.push(before ?? entry);
    else come.push(entry);
    return false;
  };
  const changes = all
    .map((change) => ({ ...change, actions: change.actions.filter((id) => isKept(change, id)) }))
    .filter(({ actions }) => actions.length > 0);
  // Wider access to an action that AWS's reference lacks is reported as uncertain, but only if no known action gained access.
  const hasGain = changes.some(({ change }) => change !== "lost" && change !== "narrowed");
  const dropped = unique(
    removed.filter(({ written }) => !now.has(written.toLowerCase())).map(({ written }) => written),
  );
  return {
    changes,
    uncertain: [...unlistedNames([...added, ...(hasGain ? [] : widened)]), ...unknownEntries(gone, come)],
    notes:
      dropped.length > 0
        ? [
            `${codeList(dropped)} ${agree(dropped, "is", "are")} not in AWS's reference, so removing ${agree(dropped, "it", "them")} loses nothing.`,
          ]
        : [],
  };
}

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

export interface Differences {
  readonly changes: Change[];
  readonly uncertain: Uncertainty[];
  readonly notes: string[];
}

/** Whether the comparison set no difference aside for resting on an unknown value. */
export function isCertain({ assumed, groups }: AccessComparison): boolean {
  return assumed.length === 0 && groups.every(({ doubts }) => doubts.length === 0);
}

export function changesIn(name: string, { groups }: AccessComparison): Change[] {
  return groups.flatMap(({ actions, slots }) =>
    describeSlots(slots).map((change) => ({ ...change, policy: name, actions })),
  );
}

/** Adds what a report needs in order to tell the changes as their author wrote them. */
function asEdited(merged: readonly Change[], { entries }: AccessComparison, sides: Sides): Change[] {
  const changes = merged.filter((change) => !readsTheSame(change));
  return withCounterparts(changes, sides).map((change) => ({
    ...change,
    shortActions: shorten(change.actions, entries),
  }));
}

/** Merges changes for a report. Of the actions that AWS's reference lacks, it keeps only those that `own` has too. */
export function listedChanges(
  changes: readonly Change[],
  comparison: AccessComparison,
  own: Differences,
  sides: Sides,
): Change[] {
  const kept = new Set(collect(own.changes, ({ actions }) => actions));
  const listed = changes.map((each) => ({
    ...each,
    actions: each.actions.filter((id) => kept.has(id) || isAction(id)),
  }));
  return asEdited(groupAlike(listed.filter(({ actions }) => actions.length > 0)), comparison, sides);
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
  // An edited ARN that AWS's reference does not list for the action is uncertain, or just a note if access changed anyway.
  const arns = doubtfulArns(described, comparison);
  const doubts = describeDoubts(comparison.groups);
  const merged = groupAlike(changes);
  return {
    changes: asEdited(merged, comparison, { old, now }),
    uncertain: [
      ...uncertain,
      ...(changes.length > 0 ? [] : arns),
      ...describeHiddenEdits(merged.filter(readsTheSame), comparison.groups),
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
