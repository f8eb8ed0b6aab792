// Decides which old subject (a holder, or a policy that nobody holds) is compared with which new subject.
import type { Doubts } from "../access/compare/doubts.js";
import type { Perspectives } from "../access/compare/perspective.js";
import { isKnown } from "../policy/text.js";
import { collect, groupBy, memoizeWeakly } from "../support/collections.js";
import { withAwsNames } from "./renames/aws-names.js";
import { crossEnvironments } from "./renames/environments.js";
import type { Side } from "./side.js";
import { subjectsOf, type Held, type Subject } from "./subjects.js";

export interface Pair {
  readonly old: Subject | undefined;
  readonly now: Subject | undefined;
}

interface Pairing {
  readonly pairs: readonly Pair[];
  /** True if the sides are two versions of one deployment. False if one side merely has copies of the other's policies. */
  readonly isVersions: boolean;
}

/** What is needed to compare one old role or policy with its new version: both deployments, and how everything else was matched. */
export interface Context extends Pairing {
  readonly old: Side;
  readonly now: Side;
  readonly perspectives: Perspectives;
  readonly doubts: Doubts;
}

function keyOf({ type, address }: Subject): string {
  return `${type} ${address}`;
}

/** The logical id of a role that a framework generates, or else the subject's address. */
function idOf({ holder, address }: Subject, { rename }: Side): string {
  return holder?.alias === undefined ? address : rename(holder.alias);
}

function grantsAsIdentity({ holder, type }: Subject): boolean {
  return holder !== undefined || type === "identity";
}

/** Filters `own`, one version's list. An attached policy is compared with its role, so stays only if unattached in `others`. */
function comparable(own: readonly Subject[], others: readonly Subject[]): Subject[] {
  const unheld = new Set(others.filter(({ isHeld }) => !isHeld).map(keyOf));
  return own.filter((subject) => !subject.isHeld || unheld.has(keyOf(subject)));
}

const statementsIn = memoizeWeakly(
  ({ policies, identities }: Side) =>
    new Set(collect(policies, ({ statements }) => statements.map(({ node }) => identities.ofNode(node)))),
);

/**
 * Whether a called module's unused `aws_iam_policy_document` is in one version only because the other merges it into a policy.
 * That policy's holder is compared, and the document by itself never gave anything.
 */
function isOnlyPutToUse({ old, now }: Pair, sides: { old: Side; now: Side }): boolean {
  const [subject, own, other] = old ? [old, sides.old, sides.now] : [now, sides.now, sides.old];
  if ((old && now) || !subject || !/^module\..*\.data\.aws_iam_policy_document\./.test(subject.address)) return false;
  const statements = collect(subject.policies, ({ policy }) => policy.statements);
  const isUnused = !own.deployment.placements.some(
    ({ name, policies }) => name !== subject.name && subject.policies.some(({ policy }) => policies.includes(policy)),
  );
  return (
    isUnused &&
    statements.length > 0 &&
    statements.every(({ node }) => statementsIn(other).has(own.identities.ofNode(node)))
  );
}

/** Whether the two holders surely have different names in AWS, and so are different users or roles. */
function areOthers(old: Subject, now: Subject, doubts: Doubts): boolean {
  const [before, after] = [old.holder?.deployedName, now.holder?.deployedName];
  return (
    before !== undefined && after !== undefined && !doubts.isSame(before, after) && !doubts.mayBeSame(before, after)
  );
}

/** The old version's subjects, whose policies name each renamed function as the new version does. */
function oldSubjectsOf({ old, now }: { old: Side; now: Side }): Subject[] {
  if (old.awsNames.length === 0) return subjectsOf(old);
  const rewrite = withAwsNames(old.awsNames, now.policies);
  const rewritten = (held: readonly Held[]): Held[] => held.map((each) => ({ ...each, policy: rewrite(each.policy) }));
  return subjectsOf(old).map((each) => ({ ...each, policies: rewritten(each.policies), trust: rewritten(each.trust) }));
}

/** Matches old roles and policies to new ones: by logical id or address, else by clues like name. `isPair`: `diff OLD NEW` ran. */
export function pairSubjects(sides: { old: Side; now: Side }, doubts: Doubts, isPair: boolean): Pairing {
  const [allOld, allNew] = [oldSubjectsOf(sides), subjectsOf(sides.now)];
  const [old, now] = [comparable(allOld, allNew), comparable(allNew, allOld)];
  const oldKeys = new Set(old.map(keyOf));
  const isVersions =
    !isPair || now.some((subject) => oldKeys.has(keyOf(subject)) && !subject.policies[0]?.policy.isBare);
  const [partners, unpaired] = [new Map<Subject, Subject>(), new Set(old)];

  const mayPair = (a: Subject, b: Subject): boolean => {
    // Permissions on one function never stand for those on another, though a value such as `var.name` may name either.
    if (a.target && b.target)
      return a.address === b.address || doubts.isSame(a.target, b.target) || doubts.mayBeSame(a.target, b.target);
    if (isVersions && (a.target ?? b.target)) return false;
    if (!isVersions) return a.type === b.type || (grantsAsIdentity(a) && grantsAsIdentity(b));
    if (a.type !== b.type || (a.holder?.isKnownByName && b.holder?.isKnownByName && a.address !== b.address))
      return false;
    // A role declared with the same logical id or Terraform address is the same role, even if its name in AWS changed.
    const isSameId =
      a.address === b.address || (a.holder?.alias !== undefined && idOf(a, sides.old) === b.holder?.alias);
    if (isSameId && a.type !== "user" && a.holder?.declaration && b.holder?.declaration) return true;
    const isNamed = a.holder?.deployedName !== undefined && b.holder?.deployedName !== undefined;
    return !areOthers(a, b, doubts) && (isNamed || !crossEnvironments(a.address, b.address));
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
  const contentOf = ({ policies, trust, attachments }: Subject, { identities }: Side): string =>
    [...[...policies, ...trust].map(({ policy }) => policy.document), ...attachments.map(({ arn }) => arn)]
      .map((node) => identities.ofNode(node))
      .sort()
      .join();
  const isOnly = (subject: Subject, side: readonly Subject[]): boolean =>
    side
      .filter((other) =>
        grantsAsIdentity(subject)
          ? grantsAsIdentity(other) && (isVersions || other.policies.length + other.attachments.length > 0)
          : other.type === subject.type,
      )
      .every((other) => other === subject);

  pairBy((subject) => [keyOf(subject)]);
  pairBy((subject, side) => [idOf(subject, side)]);
  pairBy((subject, { identities }) => {
    const name = subject.holder?.deployedName;
    return [name && (isVersions || isKnown(name) ? identities.ofNode({ ...name, presence: undefined }) : name.written)];
  });
  pairBy((subject, side) => [contentOf(subject, side) || undefined]);
  pairBy(({ policies }) => policies.map(({ policy }) => policy.name));
  // Match policies by their address without module or instance key, so that renaming a module or instance keeps the match.
  pairBy(({ policies, trust }) => [...policies, ...trust].map(({ policy }) => policy.aliases[0] ?? policy.name));
  pairBy(({ target }) => [target && "permissions"]);
  pairBy((subject, side) => [isOnly(subject, side === sides.old ? old : now) ? "only" : undefined]);
  const pairs = [
    ...now.map((subject) => ({ old: partners.get(subject), now: subject })),
    ...[...unpaired].map((subject) => ({ old: subject, now: undefined })),
  ];
  return { pairs: pairs.filter((pair) => !isOnlyPutToUse(pair, sides)), isVersions };
}
