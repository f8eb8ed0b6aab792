// Finds policies that were split or joined within one unit. Only policies that are attached to nothing take part, because
// moving access from one holder, resource or module to another is a change even if the total stays the same.
import { collect, groupBy } from "../../support/collections.js";
import type { AccessDiff } from "../changes.js";
import { compareSubjects } from "../holders.js";
import type { Context, Pair } from "../pairing.js";
import { placeOf } from "../renames/map.js";
import type { Side } from "../side.js";
import type { Subject } from "../subjects.js";
import { findRegroupings, nameOfAll, type Group, type Leftover } from "./regrouping.js";

type Member = Leftover & { readonly subject: Subject; readonly pair: Pair };

export function isFreeStanding({ type, isHeld, address, policies }: Subject, { deployment, rename }: Side): boolean {
  if (type !== "identity" || isHeld) return false;
  return (
    deployment.managed.some((each) => rename(each.address) === address) ||
    /(^|\.)data\.aws_iam_policy_document\./.test(address) ||
    (deployment.placements.length === 0 && policies.every(({ policy }) => policy.isBare))
  );
}

function together(members: readonly Member[]): Subject | undefined {
  const subjects = members.map(({ subject }) => subject);
  const [first] = subjects;
  return (
    first && {
      ...first,
      name: nameOfAll(members),
      presence: first.presence.filter((label) => subjects.every(({ presence }) => presence.includes(label))),
      policies: subjects.flatMap(({ policies }) => policies),
    }
  );
}

/** Finds split or joined policies. Returns a diff for each split or join, and the old/new policy pairs that are left to compare. */
export function regroupSubjects(context: Context): { pairs: Pair[]; regrouped: { pair: Pair; diff: AccessDiff }[] } {
  const sides = ["old", "now"] as const;
  const isLeftOver = (pair: Pair): boolean =>
    pair.old?.address !== pair.now?.address &&
    sides.every((side) => !pair[side] || isFreeStanding(pair[side], context[side]));
  const pairOf = ({ old, now }: Group<Member>): Pair => ({ old: together(old), now: together(now) });
  const isGuess = ({ pair }: Member): boolean => pair.old !== undefined && pair.now !== undefined;
  const members = collect(context.pairs.filter(isLeftOver), (pair) =>
    collect(sides, (side) => {
      const subject = pair[side];
      return (
        subject && { side, pair, subject, name: subject.name, policies: subject.policies.map((each) => each.policy) }
      );
    }),
  );
  const search = (own: typeof members): ReturnType<typeof findRegroupings<Member>> =>
    findRegroupings<Member>(
      { old: own.filter(({ side }) => side === "old"), now: own.filter(({ side }) => side === "now") },
      {
        compare: (group) => compareSubjects(pairOf(group), context),
        mayDiffer: ({ old, now }) => context.perspectives.aligns && old.length + now.length > 2,
      },
    );
  const places = groupBy(members, ({ subject }) => (context.isVersions ? placeOf(subject.address) : ""));
  // A match of old `a` to new `b` is only a guess at a rename: `b` may be one part of a split of `a`. So guessed matches are
  // searched too, but a split or join is accepted only if it includes a policy that had no match at all.
  const found = collect([...places.values()], (own) => (own.every(isGuess) ? undefined : search(own))).filter(
    ({ old, now }) => ![...old, ...now].every(isGuess),
  );
  const taken = new Set(found.flatMap(({ old, now }) => [...old, ...now]).map(({ subject }) => subject));
  const rest = (subject: Subject | undefined): Subject | undefined =>
    subject && taken.has(subject) ? undefined : subject;
  return {
    pairs: context.pairs
      .map(({ old, now }) => ({ old: rest(old), now: rest(now) }))
      .filter(({ old, now }) => old ?? now),
    regrouped: found.map((group) => ({ pair: pairOf(group), diff: group.diff })),
  };
}
