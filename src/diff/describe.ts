// Turns the raw comparison of old and new statements into changes in access.
import { classify, type Change, type ChangeKind, type Side } from "../access/compare/changes.js";
import type { SlotComparison } from "../access/compare/compare.js";
import { isRedundant, type Access, type Reach } from "../access/compare/reach.js";
import { canBeSlot, isEverything } from "../access/resources/sets.js";
import { collect, groupBy, unique } from "../support/collections.js";
import { sideOf } from "./written.js";

export type Described = Omit<Change, "policy" | "actions">;

/** How access to one resource type changed. `kind` is undefined if it did not, and `excess` is what only one side allows. */
interface SlotChange {
  readonly comparison: SlotComparison;
  readonly kind: ChangeKind | undefined;
  readonly excess: readonly Reach[];
  /** Show only the `Deny` statements for this change, because the added or removed `Allow` is reported as its own change. */
  readonly isOnlyDenies?: boolean;
}

function resourcesOf(reaches: readonly Reach[]): string[] {
  return unique(reaches.map(({ resource }) => resource?.written ?? "*"));
}

function sidesOf(changes: readonly SlotChange[], side: "old" | "now"): Side[] {
  const shown = collect(changes, ({ comparison: { [side]: access }, isOnlyDenies }) =>
    [...(isOnlyDenies ? [] : access.allows.sets), ...access.denies.sets].map((reach) => ({ reach, access })),
  );
  return [...groupBy(shown, ({ reach }) => reach.statement)]
    .filter(([, own]) => !own.every(({ reach, access }) => isRedundant(reach, access)))
    .map(([statement, own]) => ({ ...sideOf(statement), resources: resourcesOf(own.map(({ reach }) => reach)) }));
}

function allowsSome({ allows }: Access): boolean {
  return allows.sets.length > 0;
}

function deniesAll({ sureDenies }: Access): boolean {
  return sureDenies.sets.some(
    ({ shape, except, constraints }) => isEverything(shape) && except.length + constraints.length === 0,
  );
}

/** Classifies the change on one resource type. A difference that cannot be ruled out counts as a change, so that CI fails. */
function changesOn(comparison: SlotComparison): SlotChange[] {
  const { old, now, keepsOld, addsNothing } = comparison;
  const [lost, gained] = [keepsOld.excess, addsNothing.excess];
  if (allowsSome(old) === allowsSome(now)) {
    // A `Deny` matters even with no `Allow` beside it, as in an SCP, because it takes away what other policies give.
    const kind = classify(
      { isEmpty: deniesAll(old), isKept: keepsOld.answer === "yes" },
      { isEmpty: deniesAll(now), isKept: addsNothing.answer === "yes" },
    );
    return [{ comparison, kind, excess: [...gained, ...lost] }];
  }
  const isGain = allowsSome(now);
  const [along, against] = isGain ? [gained, lost] : [lost, gained];
  // Only one version has an `Allow`. If that `Allow` turns out to add no access, there is no gain or loss to report.
  const kind = along.length === 0 ? undefined : isGain ? "gained" : "lost";
  const main: SlotChange = { comparison, kind, excess: along };
  return against.length > 0
    ? [main, { comparison, kind: isGain ? "narrowed" : "widened", excess: against, isOnlyDenies: true }]
    : [main];
}

/** Judges a change by the whole action: replacing `*` with a volume's ARN is "narrowed", not "lost" for other resource types. */
function asSeenByAction({ kind, excess }: SlotChange, slots: readonly SlotComparison[]): ChangeKind | undefined {
  if (kind !== "gained" && kind !== "lost") return kind;
  const kept = slots.filter(({ old, now }) => allowsSome(old) && allowsSome(now));
  const isPartOfMore = excess.some(({ resource }) => kept.some(({ slot }) => !resource || canBeSlot(resource, slot)));
  return isPartOfMore ? (kind === "gained" ? "widened" : "narrowed") : kind;
}

/** Whether this is the unchanged half (source or destination) of a copy action. If the report omitted it, it would seem lost. */
function isKeptSideOfCopy({ kind, comparison: { slot } }: SlotChange): boolean {
  return !kind && typeof slot === "object" && slot.copy?.idPrefix !== undefined;
}

export function describeSlots(slots: readonly SlotComparison[]): Described[] {
  const changes = slots.flatMap(changesOn);
  return [...groupBy(changes, (each) => asSeenByAction(each, slots))].flatMap(([change, group]) => {
    if (!change) return [];
    const shown = group.some(({ kind }) => kind !== change)
      ? changes.filter((each) => !each.kind || group.includes(each))
      : [...group, ...(change === "gained" || change === "lost" ? [] : changes.filter(isKeptSideOfCopy))];
    const resources = resourcesOf(collect(group, ({ excess }) => excess));
    return [{ change, resources, before: sidesOf(shown, "old"), after: sidesOf(shown, "now") }];
  });
}
