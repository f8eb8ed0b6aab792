// Terraform's functions on lists, and its type conversions.
import { isNull, isOpaque, listNode } from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import type { Builtin } from "../definitions.js";
import { countedItem } from "../evaluate/access.js";
import { convert, loosened, withItems } from "../evaluate/convert.js";
import { isCertainlySet, sorted, sortedMembers, withoutRepeats } from "../evaluate/equality.js";
import { doubted, failureAt } from "../evaluate/failures.js";
import { listOf, mentions, NUMBER, STRING, typeOf, unify, UNSURE } from "../evaluate/types.js";
import {
  combineTruths,
  isCertain,
  isExactList,
  isExactObject,
  isWhollyKnown,
  knownNumber,
  knownText,
  knownTruth,
  literal,
  spread,
  type Type,
  type Value,
} from "../values.js";
import { contains } from "./sets.js";
import { charactersOf, onlyItemOr } from "./strings.js";

export function flatten(node: Value | undefined): Value[] {
  if (node?.kind === "array") return spread(node).flatMap(flatten);
  if (node?.kind !== "choice")
    return !node ? [] : isOpaque(node) && !node.document && !node.attributes ? spread(node) : [node];
  return spread({
    ...node,
    options: node.options.map((option) => ({ ...listNode(flatten(option), node.span), isUnplaced: node.isUnplaced })),
  });
}

function withoutEmpty(item: Value | undefined): Value | undefined {
  if (item?.kind === "choice") return { ...item, options: item.options.map(withoutEmpty) };
  if (isNull(item) || knownText(item) === "") return undefined;
  // An unknown item may be "" and so be dropped, which makes the length of the list unknown.
  return item && isOpaque(item) && !item.document ? { ...item, isSpread: true } : item;
}

export function distinct(list: Value): Value {
  return list.kind === "array" ? withItems(list, withoutRepeats(list.items)) : list;
}

function typedList(items: readonly Value[], type: Type | undefined, span: Span): Value {
  return { ...listNode(items, span), type };
}

function truth(value: boolean | undefined, span: Span): Value | undefined {
  return value === undefined ? undefined : literal(value, span);
}

const settledBy =
  (decisive: boolean): Builtin =>
  ([list], span) => {
    const truths = spread(list).map((item) => (isCertain(item) ? !isNull(item) && knownTruth(item) : undefined));
    return truth(combineTruths(decisive, truths), span);
  };

/** Lists are converted to one type if they have one. A tuple among the arguments leaves all the items as they are. */
const concat: Builtin = (lists, span) => {
  const isTuple = (list: Value): boolean =>
    list.kind === "choice" ? list.options.every((each) => each && isTuple(each)) : list.kind === "array" && !list.type;
  const type = lists.some(isTuple) ? undefined : unify(lists.map(typeOf));
  const items = lists.flatMap(spread);
  if (!type) return listNode(items, span);
  if (type.kind !== "list" || mentions(type, "unsure")) return typedList(items.map(loosened), UNSURE, span);
  return doubted(
    typedList(
      items.map((item) => convert(item, type.item)),
      type,
      span,
    ),
    mentions(type, "any"),
  );
};

const length: Builtin = ([value], span) => {
  if (isExactObject(value)) return literal(sortedMembers(value.members).length, span);
  if (value?.kind === "literal") return value.type?.kind === "unsure" ? undefined : failureAt(span);
  if (value?.kind === "array") {
    const isKnownSet = value.type?.kind === "set" && isWhollyKnown(value) && !mentions(value.type, "unsure");
    return isExactList(value) || isKnownSet ? literal(value.items.length, span) : undefined;
  }
  const characters = charactersOf(value);
  return characters && literal(characters.length, span);
};

const range: Builtin = (args, span) => {
  const numbers = collect(args, knownNumber);
  if (numbers.length < args.length || !numbers.every(Number.isInteger)) return undefined;
  const [start = 0, end = 0, step = start <= end ? 1 : -1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  const count = Math.ceil((end - start) / step);
  if (numbers.length > 3 || (end - start) * step < 0) return failureAt(span);
  if (step === 0 || count > LIMITS.instances) return undefined;
  const items = Array.from({ length: count }, (_, index) => literal(start + index * step, span));
  return typedList(items, listOf(NUMBER), span);
};

const coalesce: Builtin = (given, span) => {
  const type = unify(given.map(typeOf));
  if (!type) return failureAt(span);
  const first = given.find((arg) => !isNull(arg) && knownText(arg) !== "");
  // Terraform skips an empty string only if the arguments' common type is `string`.
  if (type.kind !== "string" && given.some((arg) => knownText(arg) === "")) return undefined;
  if (!first) return failureAt(span);
  const isUnsure = mentions(type, "unsure") || mentions(type, "any");
  // A bare `null` inside the first argument can make Terraform skip that argument, if the others have another type.
  const isOdd = mentions(type, "unsure") && mentions(typeOf(first), "any") && first.kind === "object" && !!first.type;
  const result = convert(first, type);
  return isCertainlySet(first) && !isOdd && !result.fails ? doubted(result, isUnsure) : undefined;
};

const same: Builtin = ([value]) => value;
/** For `tonumber` and `tobool`, whose result for an unknown string is not that string. */
const sameIfKnown: Builtin = ([value]) => (value?.kind === "literal" ? value : undefined);

export const COLLECTION_FUNCTIONS: Record<string, Builtin> = {
  concat,
  flatten: ([lists], span) => listNode(flatten(lists), span),
  compact: ([items], span) => typedList(collect(spread(items), withoutEmpty), listOf(STRING), span),
  distinct: ([list]) => list && distinct(list),
  sort: ([list], span) => {
    if (list?.kind !== "array") return list;
    return list.items.some((item) => isNull(item) && isCertain(item))
      ? failureAt(span)
      : withItems(list, sorted(list.items));
  },
  reverse: ([list], span) => {
    if (list?.kind !== "array") return undefined;
    return typedList(list.items.toReversed(), list.type?.kind === "set" ? listOf(list.type.item) : list.type, span);
  },
  length,
  contains: ([list, wanted], span) => truth(contains(list, wanted), span),
  alltrue: settledBy(false),
  anytrue: settledBy(true),
  element: ([list, position], span) => {
    const index = knownNumber(position);
    if (!isExactList(list) || index === undefined) return countedItem(list, position);
    return (
      (Number.isInteger(index) && list.items.length > 0 && list.items.at(index % list.items.length)) || failureAt(span)
    );
  },
  slice: ([list, from, to], span) => {
    const [start, end] = [knownNumber(from), knownNumber(to)];
    if (!isExactList(list) || start === undefined || end === undefined) return undefined;
    const isInRange = [start, end].every(Number.isInteger) && start >= 0 && start <= end && end <= list.items.length;
    return isInRange ? typedList(list.items.slice(start, end), list.type, span) : failureAt(span);
  },
  range,
  one: ([list], span) => {
    if (list?.kind !== "array") return undefined;
    const none = { ...literal(null, span), type: list.type && ("item" in list.type ? list.type.item : UNSURE) };
    if (!isExactList(list)) return onlyItemOr(list, none);
    return list.items.length > 1 ? failureAt(span) : (list.items[0] ?? none);
  },
  coalesce,
  coalescelist: (lists, span) => {
    const first = lists.find((list) => !isNull(list) && !(list.kind === "array" && list.items.length === 0));
    if (!first) return failureAt(span);
    return first.kind === "array" && first.items.some(isCertain) ? first : undefined;
  },
  tolist: same,
  toset: same,
  tomap: same,
  tostring: same,
  tonumber: sameIfKnown,
  tobool: sameIfKnown,
  sensitive: same,
  nonsensitive: same,
};
