// Finds the differences between two policies that may not be real: one unknown value or template condition has replaced
// another, and only a deployment can show whether the two are equal.
import { entails, testsIn, TRUE, type Logic } from "../../policy/logic.js";
import type { Condition, Statement } from "../../policy/model.js";
import { isKnown, partsOf, type Text, type Unknown } from "../../policy/text.js";
import { serialize, valueAt } from "../../policy/tree.js";
import { collect, compareText, groupBy, memoizeWeakly, unique, type Some } from "../../support/collections.js";
import { literal, UNKNOWN, UNPAIRED } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import type { Containment } from "./contain.js";
import type { Perspectives } from "./perspective.js";
import { whenOf, type Access, type Reach } from "./reach.js";

export type Doubt =
  | { readonly kind: "value"; readonly before: Text; readonly after: Text; readonly statement: Statement }
  | { readonly kind: "presence"; readonly before: Statement; readonly after: Statement; readonly statement: Statement };

/** Unknowns and template condition inputs that both versions use. If both use `var.a`, we never take `var.b` for its new name. */
export interface Shared {
  readonly unknowns: ReadonlySet<string>;
  readonly subjects: ReadonlySet<string>;
}

export interface AccessPair {
  readonly old: Access;
  readonly now: Access;
  readonly keepsOld: Containment;
  readonly addsNothing: Containment;
}

/** The most pairs of a removed and an added resource to check for a renamed value. With more, every difference counts as real. */
const MAX_PAIRS = 200_000;

function mayHoldWildcard({ default: fallback }: Unknown): boolean {
  return fallback !== undefined && JSON.stringify(fallback).includes("*");
}

/** Whether an old and a new template condition may be one condition renamed: each tests an input that the other version lacks. */
export function mayBeSameLogic(old: Logic, now: Logic, shared: ReadonlySet<string>): boolean {
  return [old, now].every((logic) => testsIn(logic).some(({ subject }) => !shared.has(subject)));
}

export class Doubts {
  constructor(
    private readonly perspectives: Perspectives,
    private readonly shared: Shared,
  ) {}

  isSame(old: Text, now: Text): boolean {
    const { old: before, now: after } = this.perspectives;
    const others = now.unknowns.map(after.identify);
    return old.masked === now.masked && old.unknowns.every((each, index) => before.identify(each) === others[index]);
  }

  /** Whether two different strings could become equal once their unknown parts are filled in. */
  mayBeSame(old: Text, now: Text): boolean {
    if (isKnown(old) && isKnown(now)) return false;
    const { old: before, now: after, isSettled = () => false } = this.perspectives;
    // References to two different resources that both versions create are never equal, whatever names those resources get.
    const [was, is] = [old, now].map((text) =>
      (text.unresolved?.unknowns ?? [])
        .filter(isSettled)
        .map(({ refersTo }) => refersTo?.address)
        .join(),
    );
    if (was && is && was !== is) return false;
    const [oldIds, newIds] = [old.unknowns.map(before.identify), now.unknowns.map(after.identify)];
    const gone = old.unknowns.filter((each) => !newIds.includes(before.identify(each)));
    const come = now.unknowns.filter((each) => !oldIds.includes(after.identify(each)));
    const replaced = [...gone, ...come];
    if (gone.length > 0 && come.length > 0) {
      const ids = [...gone.map(before.identify), ...come.map(after.identify)];
      const differ = (keyOf: (unknown: Unknown) => string | undefined): boolean =>
        unique(replaced.map(keyOf)).length > 1;
      const isAlike = old.masked === now.masked;
      if (isAlike && ids.every((id) => this.shared.unknowns.has(id))) return false;
      if (replaced.every(isSettled) && (isAlike || differ(({ refersTo }) => refersTo?.address))) return false;
      if (isAlike && replaced.every(({ refersTo }) => refersTo?.type) && differ(({ refersTo }) => refersTo?.type))
        return false;
    }
    // A value that is only `${var.arn}` may equal a pattern with any number of wildcards, but we assume that it is never just `*`.
    const isAnything = (text: Text, other: Text): boolean =>
      text.masked === UNKNOWN && !text.unknowns[0]?.refersTo?.type && other.masked !== "*";
    const hasSameStars = old.masked.split("*").length === now.masked.split("*").length;
    if (!hasSameStars && !replaced.some(mayHoldWildcard) && !isAnything(old, now) && !isAnything(now, old))
      return false;
    const patternOf = (text: Text): string =>
      partsOf(text)
        .map((part) => (typeof part === "string" ? literal(part) : replaced.includes(part) ? "*" : UNPAIRED))
        .join("");
    return replaced.length > 0 && overlaps(patternOf(old), patternOf(now));
  }

  /** Takes differences that may not be real, such as `${var.a}` becoming `${var.b}`, out of an action's results and into `doubts`. */
  setAside<T extends AccessPair>(slots: readonly T[]): { slots: readonly T[]; doubts: Doubt[] } {
    const excess = unique(slots.flatMap(({ keepsOld, addsNothing }) => [...keepsOld.excess, ...addsNothing.excess]));
    if (excess.length === 0 || (this.perspectives.aligns && !excess.some(({ statement }) => statement.when)))
      return { slots, doubts: [] };
    const [old, now] = this.replacedIn(slots);
    if (old.length * now.length > MAX_PAIRS) return { slots, doubts: [] };
    const [isExcess, excused, doubts] = [new Set(excess), new Set<Reach>(), [] as Doubt[]];
    for (const before of old) {
      for (const after of now) {
        const found = [...before, ...after].some((reach) => isExcess.has(reach)) && this.between(before[0], after[0]);
        if (!found || found.length === 0) continue;
        doubts.push(...found);
        for (const reach of [...before, ...after]) excused.add(reach);
      }
    }
    const rest = (containment: Containment): Containment => {
      const left = containment.excess.filter((reach) => !excused.has(reach));
      return left.length > 0 ? { ...containment, excess: left } : { answer: "yes", excess: left };
    };
    const settled = slots.map((each) => ({
      ...each,
      keepsOld: rest(each.keepsOld),
      addsNothing: rest(each.addsNothing),
    }));
    return { slots: doubts.length > 0 ? settled : slots, doubts };
  }

  /** Returns `[removed, added]`: the statements, split by `Resource` entry, that have no identical copy in the other version. */
  private replacedIn(slots: readonly AccessPair[]): [Some<Reach>[], Some<Reach>[]] {
    const [old, now] = (["old", "now"] as const).map((side) => {
      const { identify } = this.perspectives[side];
      const spell = ({ masked, unknowns }: Text): string => masked + unknowns.map(identify).join();
      const restOf = memoizeWeakly((statement: Statement) =>
        JSON.stringify([
          statement.effect,
          (statement.when ?? TRUE).key,
          listsOf(statement).map(({ name, values }) => [name, values.map(spell)]),
        ]),
      );
      const reaches = collect(slots, ({ [side]: { allows, denies } }) => [...allows.sets, ...denies.sets]);
      return groupBy(reaches, ({ statement, resource }) => restOf(statement) + (resource ? spell(resource) : ""));
    });
    const onlyIn = (side: typeof old, other: typeof old): Some<Reach>[] =>
      [...(side ?? [])].filter(([key]) => !other?.has(key)).map(([, reaches]) => reaches);
    return [onlyIn(old, now), onlyIn(now, old)];
  }

  /** The values and template conditions that must turn out equal for `old` and `now` to mean the same. Undefined if they cannot. */
  private between(old: Reach, now: Reach): Doubt[] | undefined {
    const { statement } = now;
    if (old.statement.effect !== statement.effect) return undefined;
    const listsIn = ({ resource, statement: own }: Reach): readonly NamedList[] => [
      { name: "Resource", values: resource ? [resource] : [] },
      ...listsOf(own),
    ];
    const [before, after] = [listsIn(old), listsIn(now)];
    if (before.length !== after.length) return undefined;
    const doubts: Doubt[] = [];
    for (const [index, { name, values }] of before.entries()) {
      const other = after[index];
      const pairs = other?.name === name ? this.pairsOf(values, other.values) : undefined;
      if (!pairs) return undefined;
      // With `aligns` (`diff OLD NEW`), each old value and its replacement are assumed equal, so they are not reported as doubts.
      if (!this.perspectives.aligns)
        doubts.push(...pairs.map((pair) => ({ kind: "value" as const, ...pair, statement })));
    }
    const [was, is] = [whenOf(old), whenOf(now)];
    if (entails(was, is) && entails(is, was)) return doubts;
    // An expression that we do not evaluate may hide an `if`, so the template condition may just have moved into or out of it.
    const isComputed = ({ unknowns }: Text): boolean => unknowns.some((each) => each.isComputed);
    if (doubts.some((doubt) => doubt.kind === "value" && [doubt.before, doubt.after].some(isComputed))) return doubts;
    if (!mayBeSameLogic(was, is, this.shared.subjects)) return undefined;
    return [...doubts, { kind: "presence", before: old.statement, after: statement, statement }];
  }

  /** Pairs each removed value with the added values that it may equal. Undefined if any such value has no partner. */
  pairsOf(old: readonly Text[], now: readonly Text[]): { before: Text; after: Text }[] | undefined {
    const gone = old.filter((before) => !now.some((after) => this.isSame(before, after)));
    const come = now.filter((after) => !old.some((before) => this.isSame(before, after)));
    const pairs = gone.flatMap((before) =>
      come.filter((after) => this.mayBeSame(before, after)).map((after) => ({ before, after })),
    );
    const paired = new Set(pairs.flatMap(({ before, after }) => [before, after]));
    return [...gone, ...come].every((text) => paired.has(text)) ? pairs : undefined;
  }
}

interface NamedList {
  readonly name: string;
  readonly values: readonly Text[];
}

/** A statement's `NotResource`, principal and condition values, as lists named after the element that they come from. */
const listsOf = memoizeWeakly((statement: Statement): readonly NamedList[] => {
  const { resources, principals, conditions, hasUnknownConditions, node } = statement;
  const nameOf = ({ operatorName, name }: Condition): string => `${operatorName.masked} ${name}`;
  const unread: Text[] = [];
  const block = hasUnknownConditions ? valueAt(node, "Condition") : undefined;
  const shape = block && serialize(block, (text) => (isKnown(text) ? text.masked : String(unread.push(text))));
  return [
    { name: "NotResource", values: resources?.isNegated ? resources.values : [] },
    { name: `Principal ${String(principals?.isNegated)}`, values: principals?.values.map(({ value }) => value) ?? [] },
    { name: `Condition ${shape ?? ""}`, values: unread },
    ...conditions
      .toSorted((a, b) => compareText(nameOf(a), nameOf(b)))
      .flatMap((each) => [
        { name: nameOf(each), values: isKnown(each.key) ? [] : [each.key] },
        { name: nameOf(each), values: each.values },
      ]),
  ];
});
