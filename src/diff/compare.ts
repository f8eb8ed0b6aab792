// Compares the access that two sets of statements give, action by action.
import { describeTerms, plainConditions } from "../policy/describe.js";
import { entryForId, targetsOf } from "../policy/grants.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { serialize, stringNode } from "../policy/tree.js";
import { actionsMatching, findAction } from "../reference/actions.js";
import { isOnSeveralPages } from "../reference/citations.js";
import { lookUp, UNLISTED_ACTIONS } from "../reference/corrections.js";
import { suggestActions } from "../reference/suggestions.js";
import type { Action } from "../reference/types.js";
import { cached, collect, groupBy, memoizeWeakly, unique, uniqueBy } from "../support/collections.js";
import { codeList } from "../support/phrases.js";
import { positionOf, wholeOf } from "../support/source.js";
import { hasWildcard } from "../support/wildcard.js";
import { classify, groupAlike, type Change, type ChangeKind, type Side } from "./changes.js";
import { accessOf, canBeSlot, excessOf, isRedundant, type Access, type Piece, type Slot } from "./pieces.js";
import { align, sharedUnknowns } from "./unknowns.js";

interface SlotChange {
  readonly slot: Slot;
  readonly kind: ChangeKind | undefined;
  readonly old: Access;
  readonly now: Access;
  readonly excess: readonly Piece[];
}

const NOWHERE = wholeOf({ path: "", text: "" });

/** Stands for whatever other policies allow. */
const GIVEN_ELSEWHERE: Statement = {
  node: { kind: "object", members: [], span: NOWHERE },
  source: { path: "", text: "" },
  sid: undefined,
  effect: "Allow",
  actions: undefined,
  resources: undefined,
  principals: { isNegated: false, values: [{ type: "*", value: stringNode("*", NOWHERE) }] },
  conditions: [],
  hasUnknownConditions: false,
  isConditional: false,
};

export function writtenOf({ node }: Statement): string {
  return serialize(node, ({ written }) => written);
}

/** Only the actions of a statement that one side lacks can have changed. Those that the reference lacks count by name. */
function candidates(old: readonly Statement[], now: readonly Statement[]): { ids: string[]; entries: Value[] } {
  const [oldTexts, newTexts] = [new Set(old.map(writtenOf)), new Set(now.map(writtenOf))];
  const differing = [
    ...old.filter((statement) => !newTexts.has(writtenOf(statement))),
    ...now.filter((statement) => !oldTexts.has(writtenOf(statement))),
  ];
  const hasNegation = differing.some(({ actions }) => actions?.isNegated);
  const entries = uniqueBy(
    differing.flatMap(({ actions }) => actions?.values ?? []),
    ({ written }) => written,
  );
  const expand = (pattern: string): string[] => {
    if (actionsMatching(pattern).length > 0) return actionsMatching(pattern).map(({ id }) => id);
    // A misspelling is no access. Any other stranger may be newer than the reference.
    return lookUp(UNLISTED_ACTIONS, pattern).length === 0 && suggestActions(pattern).names.length > 0 ? [] : [pattern];
  };
  const ids = [
    ...entries.flatMap((entry) => (isKnown(entry) ? expand(entry.written) : [entry.written])),
    ...(hasNegation ? expand("*") : []),
  ];
  return { ids: uniqueBy(ids, (id) => id.toLowerCase()), entries };
}

const unknownActionsOf = memoizeWeakly(({ actions }: Statement): string[] =>
  collect(actions?.values ?? [], (entry) => (isKnown(entry) ? undefined : entry.written)),
);

function slotsOf(action: Action | undefined): readonly Slot[] {
  return !action || isOnSeveralPages(action) ? ["any"] : targetsOf(action);
}

const sideOf = memoizeWeakly((statement: Statement): Omit<Side, "resources"> => ({
  file: statement.source.path,
  line: positionOf(statement.source, statement.node.span.start).line,
  effect: statement.effect ?? "Allow",
  except: statement.resources?.isNegated ? statement.resources.values.map(({ written }) => written) : undefined,
  conditions: plainConditions(statement),
  terms: describeTerms(statement),
}));

function resourcesOf(pieces: readonly Piece[]): string[] {
  return unique(pieces.map(({ resource }) => resource?.written ?? "*"));
}

function sidesOf(accesses: readonly Access[]): Side[] {
  const pieces = accesses.flatMap((access) => [...access.allows, ...access.denies].map((piece) => ({ piece, access })));
  return [...groupBy(pieces, ({ piece }) => piece.statement)]
    .filter(
      ([statement, own]) =>
        statement !== GIVEN_ELSEWHERE && !own.every(({ piece, access }) => isRedundant(piece, access)),
    )
    .map(([statement, own]) => ({ ...sideOf(statement), resources: resourcesOf(own.map(({ piece }) => piece)) }));
}

/** Going from `*` to one type's ARN narrows the action. It does not lose it once for each other type. */
function asSeenByAction(change: SlotChange, all: readonly SlotChange[]): ChangeKind | undefined {
  if (change.kind !== "gained" && change.kind !== "lost") return change.kind;
  const kept = all.filter(({ old, now }) => old.allows.length > 0 && now.allows.length > 0);
  const isPartOfMore = change.excess.some(({ resource }) =>
    kept.some(({ slot }) => !resource || canBeSlot(resource, slot)),
  );
  return isPartOfMore ? (change.kind === "gained" ? "widened" : "narrowed") : change.kind;
}

function describe(slots: readonly SlotChange[]): Omit<Change, "policy" | "actions">[] {
  return [...groupBy(slots, (slot) => asSeenByAction(slot, slots))].flatMap(([change, group]) => {
    if (!change) return [];
    const shown = group.some(({ kind }) => kind !== change)
      ? slots.filter((slot) => !slot.kind || group.includes(slot))
      : group;
    const [before, after] = [sidesOf(shown.map(({ old }) => old)), sidesOf(shown.map(({ now }) => now))];
    return [{ change, resources: resourcesOf(group.flatMap(({ excess }) => excess)), before, after }];
  });
}

/** Puts a wildcard that the policy uses in place of the actions that it matches, where all of them changed alike. */
function shorten(actions: readonly string[], entries: readonly Value[]): string[] {
  const left = new Set(actions);
  const wildcards = entries
    .filter(({ written }) => hasWildcard(written))
    .map(({ written }) => written)
    .sort((a, b) => actionsMatching(b).length - actionsMatching(a).length);
  const used = wildcards.filter((pattern) => {
    const matched = actionsMatching(pattern);
    const isWhole = matched.length > 1 && matched.every(({ id }) => left.has(id));
    if (isWhole) for (const { id } of matched) left.delete(id);
    return isWhole;
  });
  return [...used.sort(), ...left];
}

export function comparePolicies(
  name: string,
  oldPolicies: readonly Policy[],
  newPolicies: readonly Policy[],
): { changes: Change[]; notes: string[] } {
  const [old, now] = [oldPolicies, newPolicies].map((policies) => policies.flatMap(({ statements }) => statements)) as [
    Statement[],
    Statement[],
  ];
  const { ids, entries } = candidates(old, now);
  const shared = sharedUnknowns(oldPolicies, newPolicies);
  const assumed = new Set<string>();
  // Thousands of actions share a few statements and types, and so their result.
  const results = new Map<string, ReturnType<typeof describe>>();
  const numbers = new Map<unknown, number>();
  const numberOf = (item: unknown): number => cached(numbers, item, () => numbers.size);

  const changes = ids.flatMap((id) => {
    const lower = id.toLowerCase();
    const namesIt = (statement: Statement): boolean =>
      entryForId(statement, lower) !== undefined || unknownActionsOf(statement).includes(id);
    const [before, after, slots] = [old.filter(namesIt), now.filter(namesIt), slotsOf(findAction(id))];
    const key = [before, after, slots.map((slot) => (typeof slot === "object" ? slot.type : slot))]
      .map((items) => items.map(numberOf).join())
      .join(" ");
    const result = cached(results, key, () => {
      const spelling = align(before, after, shared);
      for (const source of spelling.assumed) assumed.add(source);
      const compareAll = (extra: readonly Statement[]): SlotChange[] =>
        slots.map((slot) =>
          compareSlot(
            slot,
            accessOf([...extra, ...before], slot, spelling.old),
            accessOf([...extra, ...after], slot, spelling.now),
          ),
        );
      // A `Deny` with no `Allow` beside it, as in an SCP, takes away what other policies give.
      const isOnlyDenied = [...before, ...after].every(({ effect }) => effect === "Deny");
      return describe(compareAll(isOnlyDenied ? [GIVEN_ELSEWHERE] : []));
    });
    return result.map((change) => ({ change, id }));
  });
  const merged = [...groupBy(changes, ({ change }) => change)].map(([change, group]) => ({
    ...change,
    policy: name,
    actions: group.map(({ id }) => id),
  }));
  return {
    changes: groupAlike(merged).map((change) => ({ ...change, shortActions: shorten(change.actions, entries) })),
    notes:
      assumed.size > 0
        ? [
            `Values that are not known until deployment, such as ${codeList([...assumed], 3)}, were taken to be the same as what stands in their place on the other side.`,
          ]
        : [],
  };
}

function compareSlot(slot: Slot, old: Access, now: Access): SlotChange {
  const [lost, gained] = [excessOf(old, now), excessOf(now, old)];
  const kind = classify(
    { isEmpty: old.allows.length === 0, isKept: lost.length === 0 },
    { isEmpty: now.allows.length === 0, isKept: gained.length === 0 },
  );
  return { slot, kind, old, now, excess: [...gained, ...lost] };
}
