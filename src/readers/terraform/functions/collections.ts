// Terraform's functions on lists, sets and maps, and its type conversions.
import { optionsOf } from "../../../policy/branches.js";
import { digestOf } from "../../../policy/identities.js";
import { isKnown } from "../../../policy/text.js";
import { isNull, isOpaque, listNode, membersOf, stringNode, type Member, type Node } from "../../../policy/tree.js";
import { collect, compareText, uniqueBy } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import type { Builtin, Definitions } from "../definitions.js";
import { areEqual, childOf, hasItems, isCertainlySet, sortedMembers } from "../evaluate/operations.js";
import {
  combineTruths,
  computedAt,
  failureAt,
  isCertain,
  isExactList,
  isWhollyKnown,
  knownNumber,
  knownText,
  knownTruth,
  literal,
  onlyInBranch,
  spread,
  type Value,
} from "../values.js";

export function flatten(node: Value | undefined): Value[] {
  if (node?.kind === "array") return spread(node).flatMap(flatten);
  if (node?.kind !== "choice")
    return !node ? [] : isOpaque(node) && !node.document && !node.attributes ? spread(node) : [node];
  return spread({ ...node, options: node.options.map((option) => listNode(flatten(option), node.span)) });
}

function withoutEmpty(item: Value | undefined): Value | undefined {
  if (item?.kind === "choice") return { ...item, options: item.options.map(withoutEmpty) };
  if (isNull(item) || knownText(item) === "") return undefined;
  // An unknown item may be "" and so be dropped, which makes the length of the list unknown.
  return item && isOpaque(item) && !item.document ? { ...item, isSpread: true } : item;
}

/** Applies `arrange` to a list's items. If nothing changes, returns the same list, so that `fix` can still edit it in place. */
function rearranged(list: Value, arrange: (items: readonly Value[]) => readonly Value[]): Value {
  if (list.kind !== "array") return list;
  const items = arrange(list.items);
  const isSame = items.length === list.items.length && items.every((item, index) => item === list.items[index]);
  return isSame ? list : { ...list, items, isIndirect: true };
}

export function distinct(list: Value): Value {
  return rearranged(list, (items) =>
    uniqueBy(items, (item) => (isCertain(item) && isWhollyKnown(item) ? digestOf(item) : item)),
  );
}

function sorted(list: Value): Value {
  const order = (a: Value, b: Value): number =>
    a.kind === "literal" && b.kind === "literal"
      ? Number(a.value) - Number(b.value)
      : compareText(knownText(a) ?? "", knownText(b) ?? "");
  return rearranged(list, (items) =>
    items.every((item) => knownText(item) !== undefined) ? items.toSorted(order) : items,
  );
}

export function toSet(list: Value): Value {
  return list.kind === "array" ? { ...sorted(distinct(list)), isSet: true } : list;
}

function isExactObject(node: Value | undefined): node is Value & { kind: "object" } {
  return node?.kind === "object" && node.members.every(({ key, value }) => isKnown(key) && isCertain(value));
}

function contains(list: Value | undefined, wanted: Value | undefined): boolean | undefined {
  if (list?.kind !== "array" || !wanted) return undefined;
  const verdicts = list.items.map((item) =>
    areEqual(item, wanted) === false ? false : isCertain(item) ? areEqual(item, wanted) : undefined,
  );
  return combineTruths(true, verdicts);
}

function truth(value: boolean | undefined, span: Span): Value | undefined {
  return value === undefined ? undefined : literal(value, span);
}

const settledBy =
  (decisive: boolean): Builtin =>
  ([list], span) => {
    const truths = spread(list).map((item) => (isCertain(item) ? knownTruth(item) : undefined));
    return truth(combineTruths(decisive, truths), span);
  };

const filterSet =
  (keeps: boolean): Builtin =>
  ([list, ...others], span) => {
    if (list?.kind !== "array") return undefined;
    const verdicts = list.items.map((item) => others.map((other) => contains(other, item)));
    if (verdicts.flat().includes(undefined)) return undefined;
    const kept = list.items.filter((_, index) => verdicts[index]?.every((each) => each === keeps));
    return toSet(listNode(kept, span));
  };

/** The members an object may have: for `a ? {...} : {...}`, those of both branches. An unknown object gives one unknown member. */
function possibleMembers(object: Value | undefined, definitions: Definitions): readonly Member[] {
  if (isOpaque(object)) {
    const test = hasItems(object, object.span, definitions);
    return [{ key: object, value: { kind: "choice", test, options: [object, undefined], span: object.span } }];
  }
  if (object?.kind !== "choice") return membersOf(object);
  return object.options.flatMap((option, index) =>
    possibleMembers(option, definitions).map(({ key, value }) => ({ key, value: onlyInBranch(object, index, value) })),
  );
}

const merge: Builtin = (objects, span, { definitions }) => {
  const options = objects.flatMap(optionsOf);
  if (options.some((object) => object.kind !== "object" && !isNull(object) && !isOpaque(object))) return undefined;
  // An unknown argument may replace any member, so the result is unknown. The exception is a map of objects, such as
  // statements or roles, whose written members are still worth linting.
  const written = options.flatMap(membersOf);
  if (options.some(isOpaque) && (written.length === 0 || written.some(({ value }) => value.kind !== "object")))
    return undefined;
  const members = new Map<string, Member>();
  const last = objects.findLastIndex((object) => optionsOf(object).some(isOpaque));
  const replaceable = ({ key, value }: Member): Member => {
    const options = [value, computedAt(span, "merge", objects)];
    return { key, value: { kind: "choice", test: `${key.written} is not replaced`, options, span: value.span } };
  };
  for (const member of objects.flatMap((object, index) =>
    possibleMembers(object, definitions).map((each) => (index < last && isKnown(each.key) ? replaceable(each) : each)),
  )) {
    const [{ key, value }, earlier] = [member, members.get(member.key.written)?.value];
    // In `merge({ k = 1 }, on ? { k = 2 } : {})`, `k` is 2 if `on` holds, and otherwise keeps the earlier value, 1.
    const either =
      value.kind === "choice" && earlier
        ? { ...value, options: value.options.map((option) => option ?? earlier) }
        : value;
    members.set(key.written, { ...member, value: either });
  }
  return { kind: "object", members: [...members.values()], span, isIndirect: true };
};

function listOfMembers(map: Value, side: "key" | "value", span: Span): Value {
  const items = sortedMembers(membersOf(map)).map((member) => member[side]);
  return listNode(items, span);
}

const same: Builtin = ([value]) => value;

export const COLLECTION_FUNCTIONS: Record<string, Builtin> = {
  concat: (lists, span) => listNode(lists.flatMap(spread), span),
  setunion: (lists, span) => toSet(listNode(lists.flatMap(spread), span)),
  setsubtract: filterSet(false),
  setintersection: filterSet(true),
  setproduct: (lists, span) => {
    if (!lists.every(isExactList) || lists.reduce((all, { items }) => all * items.length, 1) > LIMITS.instances)
      return undefined;
    const rows = lists.reduce<Node[][]>(
      (all, { items }) => all.flatMap((row) => items.map((item) => [...row, item])),
      [[]],
    );
    const tuples = rows.map((row) => listNode(row, span));
    return listNode(tuples, span);
  },
  flatten: ([lists], span) => listNode(flatten(lists), span),
  compact: ([items], span) => listNode(collect(spread(items), withoutEmpty), span),
  distinct: ([list]) => list && distinct(list),
  sort: ([list]) => list && { ...sorted(list), isSet: false },
  reverse: ([list], span) => (list?.kind === "array" ? listNode(list.items.toReversed(), span) : undefined),
  toset: ([list]) => list && toSet(list),
  tolist: ([list]) => list && { ...list, isSet: false },
  tomap: same,
  sensitive: same,
  nonsensitive: same,
  merge,
  zipmap: ([keys, values], span) => {
    if (!isExactList(keys) || !isExactList(values)) return undefined;
    const members = collect(keys.items, (key, index) => {
      const value = values.items[index];
      return key.kind === "string" && value ? { key, value } : undefined;
    });
    return members.length === keys.items.length ? { kind: "object", members, span } : undefined;
  },
  keys: ([map], span) => (isExactObject(map) ? listOfMembers(map, "key", span) : undefined),
  values: ([map], span) => (map?.kind === "object" ? listOfMembers(map, "value", span) : undefined),
  length: ([value], span) => {
    if (isExactList(value) && (!value.isSet || isWhollyKnown(value))) return literal(value.items.length, span);
    const text = knownText(value);
    if (text !== undefined && /^[ -~]*$/.test(text)) return literal(text.length, span);
    return isExactObject(value) ? literal(value.members.length, span) : undefined;
  },
  contains: ([list, wanted], span) => truth(contains(list, wanted), span),
  alltrue: settledBy(false),
  anytrue: settledBy(true),
  lookup: ([map, key, fallback], span, { definitions }) => {
    if (map?.kind !== "object" || knownText(key) === undefined) return undefined;
    const found = key && childOf(map, key, span, definitions);
    if (found?.kind === "choice") return { ...found, options: found.options.map((option) => option ?? fallback) };
    return found?.fails ? (fallback ?? found) : found;
  },
  element: ([list, position], span) => {
    const index = knownNumber(position);
    if (!isExactList(list) || index === undefined) return undefined;
    return list.items.at(index % list.items.length) ?? failureAt(span);
  },
  slice: ([list, from, to], span) => {
    const [start, end] = [knownNumber(from), knownNumber(to)];
    return isExactList(list) && start !== undefined && end !== undefined
      ? listNode(list.items.slice(start, end), span)
      : undefined;
  },
  range: (args, span) => {
    const numbers = collect(args, knownNumber);
    const [start = 0, end = 0, step = start <= end ? 1 : -1] = numbers.length === 1 ? [0, ...numbers] : numbers;
    const length = Math.max(0, Math.ceil((end - start) / step));
    if (numbers.length < args.length || !(length <= LIMITS.instances)) return undefined;
    const items = Array.from({ length }, (_, index) => literal(start + index * step, span));
    return listNode(items, span);
  },
  one: ([list], span) => {
    if (list?.kind !== "array" || list.items.length > 1) return undefined;
    const [only = literal(null, span)]: readonly Value[] = list.items;
    return isCertain(only) || only.document ? { ...only, presence: undefined } : undefined;
  },
  coalesce: (args) => {
    const first = args.find((arg) => !isNull(arg) && knownText(arg) !== "");
    return first && isCertainlySet(first) ? first : undefined;
  },
  coalescelist: (lists) => {
    const first = lists.find((list) => !isNull(list) && !(list.kind === "array" && list.items.length === 0));
    return first?.kind === "array" && first.items.some(isCertain) ? first : undefined;
  },
  try: (args, span) => {
    const first = args.find(({ fails }) => !fails) ?? failureAt(span);
    // An unknown argument may still fail at apply, in which case `try` would return a later argument.
    const isSure = first.kind !== "string" || isKnown(first) || first.document !== undefined || first === args.at(-1);
    return isSure || first.fails ? first : undefined;
  },
  can: ([value], span) => truth(value?.fails ? false : value && isWhollyKnown(value) ? true : undefined, span),
  tonumber: ([value], span) => {
    const number = knownNumber(value);
    return number === undefined ? undefined : literal(number, span);
  },
  tobool: ([value], span) => truth(knownTruth(value), span),
  tostring: ([value], span) =>
    value?.kind === "literal" && value.value !== null ? stringNode(String(value.value), span) : value,
};
