import { causesOf } from "../access/answer.js";
import type { AccessComparison, ActionComparison } from "../access/compare/compare.js";
import type { Containment } from "../access/compare/contain.js";
import { doubtAbout } from "../advice/mismatch.js";
import type { Access } from "../access/compare/reach.js";
import { canBeSlot } from "../access/resources/sets.js";
import type { Value } from "../policy/model.js";
import { findAction } from "../reference/aws/actions.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { agree, codeList } from "../support/phrases.js";
import { uncertainAt, type Uncertainty } from "./changes.js";
import { describeSlots, type Described } from "./describe.js";

interface DescribedGroup {
  readonly group: ActionComparison;
  readonly changes: readonly Described[];
}

export function assumedNotes({ assumed }: AccessComparison): string[] {
  return assumed.length > 0
    ? [
        `Values that are not known until deployment, such as ${codeList(assumed, 3)}, were taken to be the same as what stands in their place on the other side.`,
      ]
    : [];
}

/** Notes for edits that have no effect because the action never has the condition key. The diff would otherwise look wrong. */
export function absentKeyNotes(groups: readonly DescribedGroup[]): string[] {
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
    return `By the reference, ${codeList(actions, 3)} never ${agree(actions, "carries", "carry")} ${keys} for ${codeList(resources, 3)}. The text differs there, and was compared with the key absent.`;
  });
}

export function unprovedNotes(groups: readonly DescribedGroup[]): string[] {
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

/** Reports edits to ARNs that AWS's reference does not list for the action. We count no access there, but AWS accepts some. */
export function doubtfulArns(groups: readonly DescribedGroup[], { entries }: AccessComparison): Uncertainty[] {
  const named = new Set(entries.map(({ written }) => written.toLowerCase()));
  const doubts = collect(groups, ({ group: { actions, slots }, changes }) => {
    const [first] = slots;
    if (!first || changes.length > 0) return undefined;
    const listed = ({ statements }: Access): Value[] => collect(statements, ({ resources }) => resources?.values);
    const onlyIn = (side: Access, other: Access): Value[] => {
      const others = new Set(listed(other).map(({ masked }) => masked));
      return listed(side).filter(({ masked }) => !others.has(masked));
    };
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
