// Terraform's functions on maps and objects.
import { optionsOf } from "../../../policy/branches.js";
import { operation, STEPS } from "../../../policy/derivation.js";
import { derivationOfUnknown } from "../../../policy/derive.js";
import { digestOf } from "../../../policy/identities.js";
import { isKnown } from "../../../policy/text.js";
import {
  isNull,
  isOpaque,
  listNode,
  memberOf,
  membersOf,
  type ChoiceNode,
  type Member,
  type StringNode,
} from "../../../policy/tree.js";
import { collect } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import type { Builtin, Definitions } from "../definitions.js";
import { childOf } from "../evaluate/access.js";
import { convert, loosened } from "../evaluate/convert.js";
import { sortedMembers } from "../evaluate/equality.js";
import { after, doubted, failureAt } from "../evaluate/failures.js";
import { hasItems } from "../evaluate/operations.js";
import { isSameType, listOf, mapOf, mentions, shapeOf, STRING, typeOf, UNSURE } from "../evaluate/types.js";
import { computedAt, isExactList, isExactObject, knownText, onlyInBranch, type Type, type Value } from "../values.js";

/** The members an object may have: for `a ? {...} : {...}`, those of both branches. An unknown object gives one unknown member. */
function possibleMembers(object: Value | undefined, definitions: Definitions): readonly Member[] {
  if (isOpaque(object)) {
    const test = hasItems(object, object.span, definitions);
    const part = (how: string): StringNode => ({
      ...object,
      unknowns: object.unknowns.map((each) => ({ ...each, derivation: operation(how, derivationOfUnknown(each)) })),
    });
    const key: Member["key"] & Value = { ...part(STEPS.key), isSpread: true };
    const options = [{ ...part(STEPS.item), type: undefined }, undefined];
    return [{ key, value: { kind: "choice", test, options, span: object.span } }];
  }
  if (object?.kind !== "choice") return membersOf(object);
  return object.options.flatMap((option, index) =>
    possibleMembers(option, definitions).map(({ key, value }) => ({
      key,
      value: onlyInBranch({ ...object, type: undefined } as ChoiceNode, index, value),
    })),
  );
}

/** The result of `merge` is a map if all its arguments are maps of one type, and otherwise an object. */
function mergedType(objects: readonly Value[]): Type | undefined {
  if (objects.some((object) => object.kind === "object" && !object.type)) return undefined;
  const [first, ...others] = objects.map(typeOf);
  if (objects.some((object) => mentions(typeOf(object), "unsure"))) return UNSURE;
  return first?.kind === "map" && others.every((other) => isSameType(first, other)) ? first : undefined;
}

/** `value`, with `fallback` in each branch where it is absent. */
function orElse(value: Value | undefined, fallback: Value): Value {
  if (value?.kind === "choice") return { ...value, options: value.options.map((option) => orElse(option, fallback)) };
  if (!value?.presence?.length) return value ?? fallback;
  const options = [{ ...value, presence: undefined }, fallback];
  return { kind: "choice", test: value.presence.join(" and "), options, span: value.span };
}

const merge: Builtin = (objects, span, { definitions }) => {
  const options = objects.flatMap(optionsOf);
  const isRefused = (object: Value): boolean => object.kind !== "object" && !isNull(object) && !isOpaque(object);
  // Terraform stops checking the arguments at the first bare `null`.
  if (options.some(isRefused))
    return objects.some(isNull) || !objects.some((each) => each.kind !== "choice" && isRefused(each))
      ? undefined
      : failureAt(span);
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
    const { key, value } = member;
    // Two unknown keys may be typed alike and still differ, as those from one loop do.
    const name = isKnown(key) ? key.written : `${key.masked} ${digestOf(key)}`;
    const earlier = members.get(name)?.value;
    // In `merge({ k = 1 }, on ? { k = 2 } : {})`, `k` is 2 if `on` holds, and otherwise keeps the earlier value, 1.
    if (!isKnown(key)) members.delete(name);
    members.set(name, { ...member, value: earlier ? orElse(value, earlier) : value });
  }
  const result: Value = {
    kind: "object",
    members: [...members.values()],
    span,
    isIndirect: true,
    type: mergedType(objects),
  };
  return doubted(
    result,
    options.some((object: Value) => isNull(object) && object.type !== undefined && shapeOf(object.type) !== "mapping"),
  );
};

/** A map's keys or values. They make a list for a map, and a tuple for an object. */
function listOfMembers(map: Value, side: "key" | "value", span: Span): Value {
  const items = sortedMembers(membersOf(map)).map((member) => member[side]);
  const type = map.type?.kind === "map" ? listOf(side === "key" ? STRING : map.type.item) : map.type;
  return { ...listNode(items, span), type };
}

const lookup: Builtin = ([map, key, given, ...spare], span, { definitions }) => {
  if (spare.length > 0) return failureAt(span);
  const name = knownText(key);
  if (map?.kind !== "object" || !key || name === undefined) return undefined;
  const found = childOf(map, key, span, definitions);
  if (!given) return found;
  // A map, unlike an object, converts the default to the type of its own values.
  const fallback =
    map.type?.kind === "map" ? convert(given, map.type.item) : map.type ? doubted(loosened(given)) : given;
  if (found.fails) return fallback;
  const isMember = memberOf(map, name) !== undefined && !(isOpaque(found) && found.mayFail);
  return after([fallback], isMember ? orElse({ ...found, mayFail: false }, fallback) : found);
};

export const MAP_FUNCTIONS: Record<string, Builtin> = {
  merge,
  lookup,
  keys: ([map], span) => (isExactObject(map) ? listOfMembers(map, "key", span) : undefined),
  values: ([map], span) => (map?.kind === "object" ? listOfMembers(map, "value", span) : undefined),
  zipmap: ([keys, values], span) => {
    if (!isExactList(keys) || !isExactList(values)) return undefined;
    if (keys.items.length !== values.items.length || keys.items.some(isNull)) return failureAt(span);
    const members = collect(keys.items, (key, index) => {
      const value = values.items[index];
      return key.kind === "string" && value ? { key, value } : undefined;
    });
    const type = values.type?.kind === "list" ? mapOf(values.type.item) : values.type;
    return members.length === keys.items.length ? { kind: "object", members, span, type } : undefined;
  },
};
