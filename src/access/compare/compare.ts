// Compares the access that two lists of statements give. Actions covered by the same statements are compared only once.
import { testsIn } from "../../policy/logic.js";
import type { Condition, Statement, Value } from "../../policy/model.js";
import { isKnown } from "../../policy/text.js";
import { serialize, stringNode, unknownsIn } from "../../policy/tree.js";
import { actionsMatching, findAction, splitAction } from "../../reference/aws/actions.js";
import { isOnSeveralPages } from "../../reference/aws/citations.js";
import type { Action } from "../../reference/aws/types.js";
import { cached, collect, groupBy, unique, uniqueBy } from "../../support/collections.js";
import { isNeverCarried, mayBeNeverCarried } from "../conditions/keys.js";
import { findEntry, targetsOf } from "../grants/actions.js";
import { kindOfResource } from "../resources/of-type.js";
import { canBeSlot, type Slot } from "../resources/sets.js";
import { align, keepApart, resolverFor, type Alignment } from "./alignment.js";
import { holdsAll, type Containment } from "./contain.js";
import { Doubts, type Doubt, type Shared } from "./doubts.js";
import { AS_TYPED, type Perspective, type Perspectives } from "./perspective.js";
import { accessOf, type Access } from "./reach.js";
import { variantsOf, whereGiven } from "./variants.js";

export interface SlotComparison {
  readonly slot: Slot;
  readonly old: Access;
  readonly now: Access;
  /** Whether the new statements allow every request that the old statements did. */
  readonly keepsOld: Containment;
  /** Whether the old statements allowed every request that the new statements do. */
  readonly addsNothing: Containment;
}

export interface ActionComparison {
  /** The actions that share this result. An action missing from AWS's service reference appears as the policy writes it. */
  readonly actions: string[];
  readonly slots: readonly SlotComparison[];
  /** Condition keys that the statements test, but that these actions never supply for at least one resource type. */
  readonly absentKeys: readonly string[];
  /** What `slots`, the result for each resource type, would be if requests did carry the keys in `absentKeys`. */
  readonly slotsAsWritten: readonly SlotComparison[];
  /** Differences that may not be real, such as `${var.a}` replaced by `${var.b}`. The results in `slots` ignore them. */
  readonly doubts: readonly Doubt[];
}

export interface AccessComparison {
  readonly groups: readonly ActionComparison[];
  /** The `Action` entries of the statements that were added, removed or edited. */
  readonly entries: readonly Value[];
  /** The unknown values that we assumed to equal something in the other policy, as `${bucket}` may be taken for `my-bucket`. */
  readonly assumed: readonly string[];
}

/** A key for the statement. Two statements with the same key certainly mean the same. */
function identityOf(statement: Statement, { identify }: Perspective): string {
  const { node, hasVariables, when, actions, resources, principals, conditions } = statement;
  const spell = ({ masked, unknowns }: Value): string =>
    unknowns.length > 0 ? masked + unknowns.map(identify).join() : masked;
  const text = serialize(node, spell);
  // Each branch of an `Fn::If` in a list yields its own `Statement`, all with the same `node`. Their resolved lists tell them apart.
  const lists = when && [actions, resources, ...conditions, { values: principals?.values.map(({ value }) => value) }];
  const form = lists ? JSON.stringify([when.key, lists.map((list) => list?.values?.map(spell))]) : "";
  return `${form} ${String(hasVariables && text.includes("${"))} ${text}`;
}

/** Returns a function that keeps unknown actions apart: if two `${var.x}` entries may differ in value, one gets a trailing space. */
function actionNamer(): (statement: Statement, perspective: Perspective) => Statement {
  const [names, taken] = [new Map<string, string>(), new Set<string>()];
  return (statement, { identify }) => {
    const { actions } = statement;
    if (!actions || actions.known === actions.values) return statement;
    const nameOf = ({ written, masked, unknowns }: Value): string =>
      cached(names, masked + unknowns.map(identify).join(), () => {
        let name = written;
        while (taken.has(name)) name += " ";
        taken.add(name);
        return name;
      });
    const values = actions.values.map((entry) => (isKnown(entry) ? entry : { ...entry, written: nameOf(entry) }));
    return { ...statement, actions: { ...actions, values } };
  };
}

/** In a bucket's policy, `*` is `s3:*`. Writing it so saves loading every service's actions. */
function withinServices(entry: Value, { services }: Perspectives): Value[] {
  return services && entry.masked === "*" ? services.map((service) => stringNode(`${service}:*`, entry.span)) : [entry];
}

/** The actions of the added, removed or edited statements, with wildcards expanded. One that AWS does not list is kept as written. */
function candidates(
  old: readonly Statement[],
  now: readonly Statement[],
  perspectives: Perspectives,
): { ids: string[]; entries: Value[] } {
  const before = groupBy(old, (statement) => identityOf(statement, perspectives.old));
  const after = groupBy(now, (statement) => identityOf(statement, perspectives.now));
  const differing = collect([...before, ...after], ([identity, statements]) =>
    before.has(identity) && after.has(identity) ? undefined : statements,
  );
  const hasNegation = differing.some(({ actions }) => actions?.isNegated);
  const entries = uniqueBy(
    differing.flatMap(({ actions }) => actions?.values ?? []).flatMap((entry) => withinServices(entry, perspectives)),
    ({ written }) => written,
  );
  const expand = (pattern: string): string[] =>
    actionsMatching(pattern).length > 0 ? actionsMatching(pattern).map(({ id }) => id) : [pattern];
  const { services } = perspectives;
  const isGoverned = (id: string): boolean => services?.includes(splitAction(id.toLowerCase())[0]) ?? true;
  const ids = [
    ...entries.flatMap((entry) => (isKnown(entry) ? expand(entry.written).filter(isGoverned) : [entry.written])),
    ...(hasNegation ? (services?.flatMap((service) => expand(`${service}:*`)) ?? expand("*")) : []),
  ];
  return { ids: uniqueBy(ids, (id) => id.toLowerCase()), entries };
}

/** Whether the statement covers action `id`. An unknown `Action` entry is treated as one action, named by the entry's text. */
function mayApply({ actions }: Statement, id: string, lowerId: string): boolean {
  if (!actions) return false;
  const isListed =
    findEntry(actions, lowerId) !== undefined ||
    (actions.known !== actions.values && actions.values.some(({ written }) => written === id));
  return isListed !== actions.isNegated;
}

function slotsOf(action: Action | undefined): readonly Slot[] {
  return !action || isOnSeveralPages(action) ? ["any"] : targetsOf(action);
}

type Result = Omit<SlotComparison, "slot">;

/** Compares statements before and after an edit. Call `add` for each action that is covered by exactly these statements. */
class StatementComparer {
  readonly groups = new Map<string, ActionComparison>();
  private readonly arns: readonly Value[];
  private readonly conditions: readonly Condition[];
  private readonly typeKeys = new Map<unknown, string>();
  private readonly results = new Map<string, Result>();

  constructor(
    private readonly old: readonly Statement[],
    private readonly now: readonly Statement[],
    readonly alignment: Alignment,
    private readonly doubts: Doubts,
  ) {
    const both = [...old, ...now];
    this.arns = collect(both, ({ resources }) => resources?.values).filter(({ written }) => written !== "*");
    // In a trust policy, the call that assumes the role supplies the keys for every action, so no key counts as absent.
    const conditions = both.every(({ resources }) => resources) ? both.flatMap((each) => each.conditions) : [];
    this.conditions = uniqueBy(conditions.filter(mayBeNeverCarried), ({ name }) => name);
  }

  add(id: string): void {
    const action = findAction(id);
    const slots = slotsOf(action).map((slot) => ({
      slot,
      absent: action && slot !== "any" ? this.conditions.filter((each) => isNeverCarried(each, action, slot)) : [],
    }));
    const distinct = groupBy(slots, ({ slot, absent }) => this.keyOf(slot, absent));
    cached(this.groups, [...distinct.keys()].join("\n"), () => {
      const kept = [...distinct.values()].map(([first]) => first);
      return {
        actions: [],
        ...this.doubts.setAside(kept.map(({ slot, absent }) => this.compare(id, slot, absent))),
        slotsAsWritten: this.doubts.setAside(kept.map(({ slot }) => this.compare(id, slot, []))).slots,
        absentKeys: unique(kept.flatMap(({ absent }) => absent.map(({ key }) => key.written))),
      };
    }).actions.push(id);
  }

  /** A cache key for a comparison. Resource types that no listed ARN matches get equal keys, since only `*` can cover them. */
  private keyOf(slot: Slot, absent: readonly Condition[]): string {
    const type = cached(this.typeKeys, slot === "any" ? slot : kindOfResource(slot), () =>
      this.arns.some((arn) => canBeSlot(arn, slot)) ? String(this.typeKeys.size) : "",
    );
    return `${type} ${absent.map(({ name }) => name).join()}`;
  }

  private compare(action: string, slot: Slot, absent: readonly Condition[]): SlotComparison {
    const result = cached(this.results, this.keyOf(slot, absent), (): Result => {
      const call = { action, slot, absentKeys: new Set(absent.map(({ name }) => name)) };
      const old = accessOf(this.old, slot, this.alignment.old, call.absentKeys);
      const now = accessOf(this.now, slot, this.alignment.now, call.absentKeys);
      return { old, now, keepsOld: holdsAll(now, old, call), addsNothing: holdsAll(old, now, call) };
    });
    return { ...result, slot };
  }
}

function sharedBy(old: readonly Statement[], now: readonly Statement[], perspectives: Perspectives): Shared {
  const inBoth = (namesIn: (statement: Statement, perspective: Perspective) => string[]): Set<string> => {
    const before = new Set(collect(old, (statement) => namesIn(statement, perspectives.old)));
    return new Set(
      collect(now, (statement) => namesIn(statement, perspectives.now)).filter((name) => before.has(name)),
    );
  };
  return {
    unknowns: inBoth(({ node }, { identify }) => unknownsIn(node).map(identify)),
    subjects: inBoth(({ when }) => (when ? testsIn(when).map(({ subject }) => subject) : [])),
  };
}

/** Compares old statements with new. An action that is in none of the returned groups has the same access in both. */
export function compareAccess(
  oldStatements: readonly Statement[],
  newStatements: readonly Statement[],
  perspectives = AS_TYPED,
): AccessComparison {
  const [withNames, resolve] = [actionNamer(), resolverFor([oldStatements, newStatements], perspectives.aligns)];
  const formsOf = (statements: readonly Statement[], perspective: Perspective): Statement[] =>
    collect(statements, (statement) => variantsOf(resolve(statement), perspective))
      .flatMap((variant) => whereGiven(variant, perspectives.given) ?? [])
      .map((variant) => withNames(variant, perspective));
  const [now, old] = [formsOf(newStatements, perspectives.now), formsOf(oldStatements, perspectives.old)];
  const { ids, entries } = candidates(old, now, perspectives);
  if (ids.length === 0) return { groups: [], entries, assumed: [] };
  const shared = sharedBy(old, now, perspectives);
  const doubts = new Doubts(perspectives, shared);
  const alike = [
    ...groupBy([...old, ...now], ({ actions }) =>
      JSON.stringify([actions?.isNegated, actions?.values.map(({ written }) => written)]),
    ).values(),
  ];
  const comparers = new Map<string, StatementComparer>();
  for (const id of ids) {
    const lowerId = id.toLowerCase();
    const applying = collect(alike, ([statement], index) => (mayApply(statement, id, lowerId) ? index : undefined));
    cached(comparers, applying.join(), () => {
      const wanted = new Set(collect(applying, (index) => alike[index]));
      const only = (side: readonly Statement[]): Statement[] => side.filter((statement) => wanted.has(statement));
      const [before, after] = [only(old), only(now)];
      const alignment = perspectives.aligns ? align(before, after, shared.unknowns) : keepApart(perspectives);
      return new StatementComparer(before, after, alignment, doubts);
    }).add(id);
  }
  return {
    groups: [...comparers.values()].flatMap(({ groups }) => [...groups.values()]),
    entries,
    assumed: unique([...comparers.values()].flatMap(({ alignment }) => alignment.assumed)),
  };
}
