// Splits and joins within one unit. Only a policy that is nobody's and is put nowhere may take part: a move of access
// from one holder, resource or module to another is a change, whatever the sums are.
import { collect, groupBy } from "../../support/collections.js";
import type { AccessDiff } from "../changes.js";
import type { Context } from "../context.js";
import { compareSubjects } from "../holders.js";
import type { Pair } from "../pairing.js";
import { findRegroupings, nameOfAll, type Group, type Leftover } from "./regrouping.js";
import type { Side } from "../side.js";
import type { Subject } from "../subjects.js";

type Member = Leftover & { readonly subject: Subject; readonly pair: Pair };

export function isFreeStanding({ type, isHeld, address, policies }: Subject, { deployment, rename }: Side): boolean {
  if (type !== "identity" || isHeld) return false;
  return (
    deployment.managed.some((each) => rename(each.address) === address) ||
    /(^|\.)data\.aws_iam_policy_document\./.test(address) ||
    (deployment.placements.length === 0 && policies.every(({ policy }) => policy.isBare))
  );
}

/** The module or nested stack, which may be deployed to another account. */
function placeOf({ address }: Subject): string {
  return /^(module\.[\w-]+(\[[^\]]*\])?\.|[\w-]+\/)*/.exec(address)?.[0] ?? "";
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

/** `pairs` are those that are still to be compared, and each of `regrouped` has a pair that stands for its members. */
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
  const places = groupBy(members, ({ subject }) => (context.isVersions ? placeOf(subject) : ""));
  // A pair that was only guessed, as from an alias, may be the old policy and the first of its parts.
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
