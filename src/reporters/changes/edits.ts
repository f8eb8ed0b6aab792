// Turns the changes of a diff, which are by action, into edits, which are by the statement that its author wrote.
import { contentOf, type Change, type ChangeKind, type Side } from "../../access/compare/changes.js";
import { isGain, isLoss } from "../../diff/changes.js";
import { anyOf, entails, TRUE } from "../../policy/logic.js";
import { ALWAYS } from "../../policy/presence.js";
import { actionsMatching } from "../../reference/aws/actions.js";
import { collect, groupBy, memoize, unique, without, type Some } from "../../support/collections.js";

/** A statement, with each of the forms that its conditional entries or its module's instances give it. */
export interface Statement extends Side {
  readonly forms: Some<Side>;
}

/** What the statements `old` became, for some of their actions. One list is empty if statements were only added or removed. */
export interface Edit {
  readonly kind: ChangeKind;
  readonly effect: Side["effect"];
  readonly old: readonly Statement[];
  readonly now: readonly Statement[];
  /** The actions whose access changed, with wildcards expanded. */
  readonly actions: readonly string[];
  readonly change: Change;
}

/** The lower-cased actions that an entry of `Action` stands for. */
export const actionsIn = memoize(
  (entry: string): ReadonlySet<string> =>
    new Set([entry.toLowerCase(), ...actionsMatching(entry).map(({ lowerId }) => lowerId)]),
);

/** An entry for more actions than this, such as `*`, is not copied into the index of each list that has it. */
const MAX_INDEXED = 100;

/** Returns a function from a lower-cased action to the widest of the entries that stands for it. */
export function entryFinder(entries: readonly string[]): (id: string) => string | undefined {
  const ordered = entries.toSorted((a, b) => actionsIn(a).size - actionsIn(b).size);
  const wide = ordered.filter((entry) => actionsIn(entry).size > MAX_INDEXED);
  const index = new Map<string, string>();
  for (const entry of ordered.slice(0, ordered.length - wide.length))
    for (const id of actionsIn(entry)) index.set(id, entry);
  return (id) => wide.findLast((entry) => actionsIn(entry).has(id)) ?? index.get(id);
}

/** Sorts the actions into groups that are in the same statements. `has` says, for each statement, whether it has the group. */
function byStatements(
  actions: readonly string[],
  statements: readonly Side[],
): { has: boolean[]; actions: string[] }[] {
  const listOf = ({ written }: Side): string => JSON.stringify([written?.isNotAction, written?.actions]);
  const lists = [...groupBy(statements, listOf)].map(([list, [{ written }]]) => {
    const find = entryFinder(written?.actions ?? []);
    return { list, has: (id: string) => !written || (find(id) !== undefined) !== written.isNotAction };
  });
  const positions = new Map(lists.map(({ list }, index) => [list, index]));
  const columns = statements.map((statement) => positions.get(listOf(statement)) ?? 0);
  const groups = groupBy(actions, (action) => {
    const id = action.trim().toLowerCase();
    return lists.map(({ has }) => Number(has(id))).join("");
  });
  return [...groups].map(([row, own]) => ({ has: columns.map((column) => row[column] === "1"), actions: own }));
}

export function placeOf({ file, line, written, supplier }: Side): string {
  return JSON.stringify([file, written?.start ?? line, supplier?.name]);
}

/** Drops the conditions of deployment from statements that say the same, if one or another of them is always deployed. */
function withoutExhaustivePresence(sides: readonly Side[]): Side[] {
  const always = (side: Side): Side =>
    side.written ? { ...side, written: { ...side.written, presence: ALWAYS, when: TRUE } } : side;
  const alike = groupBy(sides, (side) => `${contentOf(always(side))} ${side.written?.actions.join() ?? ""}`);
  return collect([...alike.values()], (own) =>
    own.length > 1 && entails(TRUE, anyOf(own.map(({ written }) => written?.when ?? TRUE))) ? own.map(always) : own,
  );
}

/** Joins the forms of each statement, so that one which is deployed in two regions is told once, with the resources of both. */
function statementsOf(sides: readonly Side[]): Statement[] {
  const keyOf = (side: Side): string =>
    JSON.stringify([
      placeOf(side),
      side.effect,
      side.terms,
      side.where,
      side.except,
      side.supplier && side.written?.actions,
    ]);
  return [...groupBy(sides, keyOf).values()].map((forms) => {
    const [first] = forms;
    const all = collect(forms, ({ written }) => written);
    const principals = [
      ...groupBy(
        collect(all, (each) => each.principals),
        ({ name }) => name,
      ).values(),
    ].map(([one]) => one);
    return {
      ...first,
      resources: unique(collect(forms, ({ resources }) => resources)),
      ...(first.written && {
        written: {
          ...first.written,
          principals,
          actions: unique(collect(all, (each) => each.actions)),
          fullNames: Object.fromEntries(all.flatMap((each) => Object.entries(each.fullNames))),
          isUnedited: all.every((each) => each.isUnedited),
        },
      }),
      forms,
    };
  });
}

function likeness(a: Side, b: Side): number {
  const shared = (items: readonly string[] = [], others: readonly string[] = []): number =>
    (items.length - without(items, others).length) / Math.max(1, items.length, others.length);
  const names = ({ written }: Side): string[] | undefined => written?.principals.map(({ name }) => name);
  return (
    shared(a.terms, b.terms) +
    shared(a.resources, b.resources) +
    shared(names(a), names(b)) +
    shared(a.written?.actions, b.written?.actions) +
    0.1 / (1 + Math.abs(a.terms.length - b.terms.length))
  );
}

/** Pairs each old statement with the new one that is most like it. If their numbers differ, they are all one pair. */
function paired(old: readonly Statement[], now: readonly Statement[]): Pick<Edit, "old" | "now">[] {
  if (old.length === 0) return now.map((each) => ({ old: [], now: [each] }));
  if (now.length === 0) return old.map((each) => ({ old: [each], now: [] }));
  if (old.length !== now.length) return [{ old, now }];
  const left = [...now];
  return old.map((each) => ({
    old: [each],
    now: left.sort((a, b) => likeness(each, b) - likeness(each, a)).splice(0, 1),
  }));
}

/** The kind of one edit among those that make a change. Undefined if the edit goes the other way, and another edit undoes it. */
function kindOf(
  { change }: Change,
  effect: Side["effect"],
  { old, now }: Pick<Edit, "old" | "now">,
): ChangeKind | undefined {
  if (old.length > 0 && now.length > 0) return change;
  const gives = (effect === "Allow") === now.length > 0;
  if (change === "changed") return gives ? "widened" : "narrowed";
  return (gives ? isGain(change) : isLoss(change)) ? change : undefined;
}

function editsIn(change: Change): Edit[] {
  const onlyIn = (sides: readonly Side[], others: readonly Side[]): Statement[] => {
    const known = new Set(others.map(contentOf));
    return statementsOf(withoutExhaustivePresence(sides.filter((side) => !known.has(contentOf(side)))));
  };
  let [before, after] = [onlyIn(change.before, change.after), onlyIn(change.after, change.before)];
  if (before.length + after.length === 0) [before, after] = [statementsOf(change.before), statementsOf(change.after)];
  // A statement that a `Deny` cancels, or that a wider one makes redundant, is on one side only, though nobody edited it.
  const isEdited = ({ written }: Statement): boolean => !written?.isUnedited;
  if (change.change !== "changed" && [...before, ...after].some(isEdited))
    [before, after] = [before.filter(isEdited), after.filter(isEdited)];
  // A change may join the like edits of several statements, so the actions are first sorted by the statements that have them.
  return collect(byStatements(change.actions, [...before, ...after]), ({ has, actions }) => {
    const all = collect(["Allow", "Deny"] as const, (effect) => {
      const of = (statements: readonly Statement[], offset: number): Statement[] =>
        statements.filter(
          (each, index) => each.effect === effect && (has[offset + index] === true || !has.includes(true)),
        );
      return paired(of(before, 0), of(after, before.length)).map((pair) => ({ ...pair, effect, actions, change }));
    });
    const along = collect(all, (edit) => {
      const kind = kindOf(change, edit.effect, edit);
      return kind && { ...edit, kind };
    });
    return along.length > 0 ? along : all.map((edit) => ({ ...edit, kind: change.change }));
  });
}

function joined(edits: Some<Edit>): Edit {
  const [first] = edits;
  const of = (side: "old" | "now"): Statement[] =>
    statementsOf(unique(collect(edits, (edit) => collect(edit[side], ({ forms }) => forms))));
  const kinds = unique(edits.map(({ kind }) => kind));
  const [gives, takes] = [kinds.some(isGain), kinds.some(isLoss)];
  const whole =
    first.old.length > 0 && first.now.length > 0
      ? undefined
      : kinds.find((kind) => kind === "gained" || kind === "lost");
  const kind =
    kinds.length === 1 ? first.kind : (whole ?? (gives && takes ? "changed" : gives ? "widened" : "narrowed"));
  const actions = edits.length === 1 ? first.actions : unique(collect(edits, (edit) => edit.actions));
  return { ...first, kind, old: of("old"), now: of("now"), actions };
}

/** The edits that make one holder's changes. An edit that changes several actions or resource types in different ways is one. */
export function editsOf(changes: readonly Change[]): Edit[] {
  const keyOf = ({ old, now, change }: Edit): string =>
    JSON.stringify([
      [old, now].map((statements) => statements.map((each) => [placeOf(each), each.terms, each.where])),
      // Kubernetes' rules and supplied statements may share a line, and give each action other resources.
      [...old, ...now].map(({ written, supplier, resources }) => (written && !supplier ? "" : resources)),
      change.kept,
    ]);
  return [...groupBy(changes.flatMap(editsIn), keyOf).values()].map(joined);
}
