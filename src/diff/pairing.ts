// Which subjects of the old side are compared with which of the new.
import type { Doubts } from "../access/compare/doubts.js";
import { isKnown } from "../policy/text.js";
import { collect, groupBy, memoizeWeakly } from "../support/collections.js";
import type { Side } from "./side.js";
import { subjectsOf, type Subject } from "./subjects.js";

export interface Pair {
  readonly old: Subject | undefined;
  readonly now: Subject | undefined;
}

export interface Pairing {
  readonly pairs: readonly Pair[];
  /** The sides are two versions of one deployment, and not one deployment and a copy of its policies. */
  readonly isVersions: boolean;
}

function keyOf({ type, address }: Subject): string {
  return `${type} ${address}`;
}

function grantsAsIdentity({ holder, type }: Subject): boolean {
  return holder !== undefined || type === "identity";
}

/** A policy that is held on both sides shows in its holders. */
function comparable(own: readonly Subject[], others: readonly Subject[]): Subject[] {
  const unheld = new Set(others.filter(({ isHeld }) => !isHeld).map(keyOf));
  return own.filter((subject) => !subject.isHeld || unheld.has(keyOf(subject)));
}

function deployedNameOf({ holder }: Subject): NonNullable<Subject["holder"]>["deployedName"] {
  return holder?.deployedName;
}

/** Whether they are sure to be different people, or different roles that are made elsewhere. */
function areOthers(old: Subject, now: Subject, doubts: Doubts): boolean {
  const [before, after] = [deployedNameOf(old), deployedNameOf(now)];
  return (
    before !== undefined && after !== undefined && !doubts.isSame(before, after) && !doubts.mayBeSame(before, after)
  );
}

/** `isPair` says that the user named the two sides. */
export function pairSubjects(sides: { old: Side; now: Side }, doubts: Doubts, isPair: boolean): Pairing {
  const [allOld, allNew] = [subjectsOf(sides.old), subjectsOf(sides.now)];
  const [old, now] = [comparable(allOld, allNew), comparable(allNew, allOld)];
  const oldKeys = new Set(old.map(keyOf));
  const isVersions =
    !isPair || now.some((subject) => oldKeys.has(keyOf(subject)) && !subject.policies[0]?.policy.isBare);
  const [partners, unpaired] = [new Map<Subject, Subject>(), new Set(old)];

  const mayPair = (a: Subject, b: Subject): boolean => {
    if (!isVersions) return a.type === b.type || (grantsAsIdentity(a) && grantsAsIdentity(b));
    if (a.type !== b.type || (a.holder?.isKnownByName && b.holder?.isKnownByName && a.address !== b.address))
      return false;
    // What the template calls a role that it makes is no part of the role's access.
    const isSameRole = a.address === b.address && a.type !== "user" && a.holder?.declaration && b.holder?.declaration;
    return Boolean(isSameRole) || !areOthers(a, b, doubts);
  };
  const pairBy = (keysOf: (subject: Subject, side: Side) => readonly (string | undefined)[]): void => {
    const keyed = collect([...unpaired], (subject) =>
      collect(keysOf(subject, sides.old), (key) => (key === undefined ? undefined : { key, subject })),
    );
    const index = groupBy(keyed, ({ key }) => key);
    for (const subject of now.filter((each) => !partners.has(each))) {
      const candidates = collect(keysOf(subject, sides.now), (key) => (key === undefined ? undefined : index.get(key)));
      const partner = candidates.find((each) => unpaired.has(each.subject) && mayPair(each.subject, subject))?.subject;
      if (partner && unpaired.delete(partner)) partners.set(subject, partner);
    }
  };
  const contentOf = memoizeWeakly(
    ({ identities }: Side) =>
      ({ policies, trust, attachments }: Subject): string =>
        [...[...policies, ...trust].map(({ policy }) => policy.document), ...attachments.map(({ arn }) => arn)]
          .map((node) => identities.ofNode(node))
          .sort()
          .join(),
  );
  const isOnly = (subject: Subject, side: readonly Subject[]): boolean =>
    side
      .filter((other) =>
        grantsAsIdentity(subject)
          ? grantsAsIdentity(other) && (isVersions || other.policies.length + other.attachments.length > 0)
          : other.type === subject.type,
      )
      .every((other) => other === subject);

  pairBy((subject) => [keyOf(subject)]);
  pairBy(({ address, holder }) => [holder?.alias ?? address]);
  pairBy((subject, { identities }) => {
    const name = deployedNameOf(subject);
    return [name && (isVersions || isKnown(name) ? identities.ofNode({ ...name, presence: undefined }) : name.written)];
  });
  pairBy((subject, side) => [contentOf(side)(subject) || undefined]);
  pairBy(({ policies }) => policies.map(({ policy }) => policy.name));
  // A module or an instance under another name.
  pairBy(({ policies, trust }) => [...policies, ...trust].map(({ policy }) => policy.aliases[0] ?? policy.name));
  pairBy((subject, side) => [isOnly(subject, side === sides.old ? old : now) ? "only" : undefined]);
  const pairs = [
    ...now.map((subject) => ({ old: partners.get(subject), now: subject })),
    ...[...unpaired].map((subject) => ({ old: subject, now: undefined })),
  ];
  return { pairs, isVersions };
}
