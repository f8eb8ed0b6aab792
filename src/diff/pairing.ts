// Which policies of the old side are compared with which of the new.
import type { Attachment, Policy, PolicyKind } from "../policy/model.js";
import { groupBy, unique, uniqueBy } from "../support/collections.js";
import type { AttachmentChange } from "./changes.js";

/** The policies of one role, or one policy that no role holds. */
interface Unit {
  readonly name: string;
  readonly kind: PolicyKind;
  readonly policies: readonly Policy[];
}

export interface Pair {
  readonly name: string;
  readonly old: readonly Policy[];
  readonly now: readonly Policy[];
}

function unitsOf(policies: readonly Policy[]): Unit[] {
  const memberships = policies.flatMap((policy) =>
    (policy.holders.length > 0 ? policy.holders : [policy]).map(({ name }) => ({ name, policy })),
  );
  return [...groupBy(memberships, ({ name, policy }) => `${policy.kind} ${name}`).values()].map((group) => ({
    name: group[0].name,
    kind: group[0].policy.kind,
    policies: group.map(({ policy }) => policy),
  }));
}

/** Whether the old role may be the new one under another name. Not if either is declared on the other side too. */
export type MayBeRenamed = (old: string, now: string) => boolean;

export function pairPolicies(
  oldPolicies: readonly Policy[],
  newPolicies: readonly Policy[],
  mayBeRenamed: MayBeRenamed,
): Pair[] {
  const [old, now] = [unitsOf(oldPolicies), unitsOf(newPolicies)];
  const isOnly = (unit: Unit, side: readonly Unit[]): boolean =>
    side.length === 1 || (unit.kind === "identity" && side.filter(({ kind }) => kind === "identity").length === 1);
  const passes: ((a: Unit, b: Unit) => boolean)[] = [
    (a, b) => a.name === b.name,
    (a, b) => a.policies.some(({ name }) => b.policies.some((policy) => policy.name === name)),
    (a, b) => isOnly(a, old) && isOnly(b, now),
  ];
  const isUnheld = ({ policies }: Unit): boolean => policies.every(({ holders }) => holders.length === 0);
  const partners = new Map<Unit, Unit>();
  const unpaired = new Set(old);
  for (const isPair of passes) {
    for (const unit of now.filter((each) => !partners.has(each))) {
      const partner = [...unpaired].find(
        (other) =>
          other.kind === unit.kind &&
          (other.name === unit.name || isUnheld(other) || isUnheld(unit) || mayBeRenamed(other.name, unit.name)) &&
          isPair(other, unit),
      );
      if (partner && unpaired.delete(partner)) partners.set(unit, partner);
    }
  }
  return [
    ...now.map((unit) => ({ name: unit.name, old: partners.get(unit)?.policies ?? [], now: unit.policies })),
    ...[...unpaired].map(({ name, policies }) => ({ name, old: policies, now: [] })),
  ];
}

export function compareAttachments(
  old: readonly Attachment[],
  now: readonly Attachment[],
  mayBeRenamed: MayBeRenamed,
): AttachmentChange[] {
  const hasOneRoleEach =
    [old, now].every((side) => unique(side.map(({ role }) => role)).length === 1) &&
    mayBeRenamed(old[0]?.role ?? "", now[0]?.role ?? "");
  // SAM takes the bare name of an AWS managed policy, and templates differ in how they write the partition.
  const keyOf = ({ role, policyArn }: Attachment): string =>
    `${hasOneRoleEach ? "" : role} ${policyArn.masked.replace(/^(arn:[^:]*:iam::aws:policy|\uffff)\//, "")}`;
  const onlyIn = (
    side: readonly Attachment[],
    other: readonly Attachment[],
    change: AttachmentChange["change"],
  ): AttachmentChange[] => {
    const others = groupBy(
      uniqueBy(other, (each) => keyOf(each) + each.policyArn.written),
      keyOf,
    );
    const isNew = (each: Attachment): boolean => others.get(keyOf(each))?.pop() === undefined;
    return uniqueBy(side, (each) => keyOf(each) + each.policyArn.written)
      .filter(isNew)
      .map(({ role, policyArn }) => ({ change, role, policyArn: policyArn.written }));
  };
  return [...onlyIn(now, old, "gained"), ...onlyIn(old, now, "lost")];
}
