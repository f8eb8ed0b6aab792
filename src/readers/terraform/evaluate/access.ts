// Evaluates `parent.key` and `parent[key]`.
import { constant, holding, operation, STEPS, type Derivation } from "../../../policy/derivation.js";
import { derivationOf, derivationOfUnknown, derivedFrom } from "../../../policy/derive.js";
import { digestOf } from "../../../policy/identities.js";
import { isConditional } from "../../../policy/presence.js";
import { isKnown, type Unknown } from "../../../policy/text.js";
import {
  childrenOf,
  isNull,
  isOpaque,
  mapTree,
  memberOf,
  type ArrayNode,
  type Node,
  type ObjectNode,
} from "../../../policy/tree.js";
import { typeOfOutput } from "../../../reference/resources/module-outputs.js";
import { groupBy } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { isFilledIn } from "../../filled-in.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions } from "../definitions.js";
import { computedAt, isCertain, isExactList, knownNumber, knownText, typedAt, type Value } from "../values.js";
import { convert } from "./convert.js";
import { mayBe } from "./equality.js";
import { asStored, doubted, failureAt } from "./failures.js";
import { NUMBER } from "./types.js";

/** `map[unknown]` becomes a choice of the map's values, unless the map has more distinct values than this. */
const MAX_OPTIONS = 8;

/** Evaluates `map[var.x]` to a choice of the map's values, so each is linted. Undefined if one is a mere name: no `:` or `*`. */
function anyMember({ members }: ObjectNode, key: Value, span: Span, definitions: Definitions): Value | undefined {
  // Give up on a map with a `null` or "" value: it usually means "none", and a `count` most likely stops that case deploying.
  const hasNone = (value: Node): boolean => isNull(value) || knownText(value) === "" || childrenOf(value).some(hasNone);
  const isWorthJudging = (value: Node): boolean =>
    (value.kind !== "string" || /[:*]/.test(value.masked)) && !hasNone(value);
  if (
    key.kind !== "string" ||
    !members.every(({ value }) => isCertain(value) && !isOpaque(value) && isWorthJudging(value))
  )
    return undefined;
  const groups = [...groupBy(members, ({ value }) => digestOf(value)).values()];
  if (groups.length > MAX_OPTIONS || groups.length < 2) return groups.length === 1 ? groups[0]?.[0].value : undefined;
  const domain = members.map((member) => member.key.written);
  const labels = groups.map((group) =>
    definitions.labelOf(
      `${key.written} is ${group.map((member) => member.key.written).join(" or ")}`,
      operation("||", ...group.map((member) => ({ ...derivedFrom("==", key, member.key), domain }))),
    ),
  );
  return { kind: "choice", test: labels.join(), labels, options: groups.map(([{ value }]) => value), span };
}

function withinUnknown(parent: Value & { kind: "string" }, key: Value, span: Span): Value {
  const [{ isComputed, refersTo, moduleSource, default: fallback } = {}, name] = [parent.unknowns[0], knownText(key)];
  const isPlain = name !== undefined && typeof fallback === "object" && fallback !== null;
  // If a module was called with `b = var.a`, messages show its `var.b.x` as `${var.a.x}`.
  const source = isFilledIn(parent) && name !== undefined ? `${parent.written.slice(0, -1)}.${name}}` : typedAt(span);
  return unknownString(source, span, {
    default: isPlain ? new Map(Object.entries(fallback)).get(name) : undefined,
    derivation: derivedFrom(STEPS.index, { ...parent, presence: undefined }, key),
    isComputed,
    typedAs: moduleSource && name ? typeOfOutput(moduleSource, name) : undefined,
    refersTo: refersTo && { ...refersTo, attribute: `${refersTo.attribute ?? ""}.${name ?? ""}` },
  });
}

/** Tags the unknowns in `value` with `key`, so that `x["a"]` and `x["b"]` differ even when the `for_each` of `x` is unknown. */
function atKey(value: Value, key: string, derivation = constant(key)): Value {
  const keyed = (unknown: Unknown): Unknown => ({
    ...unknown,
    refersTo: unknown.refersTo && { ...unknown.refersTo, key },
    derivation: operation(STEPS.instance, derivationOfUnknown(unknown), derivation),
  });
  const own = mapTree(value, (node) =>
    node.kind === "string" ? { ...node, unknowns: node.unknowns.map(keyed) } : node,
  );
  const attributes = (name: string, found = value.attributes?.(name)): Value | undefined =>
    found && atKey(found, key, derivation);
  return { ...own, attributes: value.attributes && attributes };
}

/** `x[each.key]` is the instance that belongs to this turn of a loop, but `x[var.reader]` and `x[var.admin]` may be any two. */
function atUnknownKey(value: Value, key: Value): Value {
  const isOwnTurn = key.kind !== "string" || /^\$\{(each\.(key|value)|count\.index|[\w-]+)\}$/.test(key.written);
  return isOwnTurn ? value : atKey(value, key.written, derivationOf(key));
}

function whenThere({ presence = [] }: Value): Derivation {
  return operation("&&", ...presence.map(holding));
}

function memberAt(parent: ObjectNode, key: Value, span: Span, definitions: Definitions): Value | undefined {
  const name = knownText(key);
  if (name === undefined) {
    const any = anyMember(parent, key, span, definitions);
    return any && doubted(asStored(any), true, derivedFrom("is among", key, ...parent.members.map((each) => each.key)));
  }
  const member = memberOf(parent, name);
  const later = parent.members.slice(member ? parent.members.lastIndexOf(member) + 1 : 0);
  // `merge` has already allowed for the members of an unknown map, whose one key is marked `isSpread`.
  const mayReplace = (own: ObjectNode["members"][number]["key"] & Value): boolean =>
    !isKnown(own) && mayBe(own, name) && !(member && own.isSpread);
  if (later.some((each) => mayReplace(each.key))) return undefined;
  return member
    ? doubted(asStored(member.value), isConditional(member.value), whenThere(member.value))
    : failureAt(span);
}

/** The item of `list` at `count.index`, if the block's `count` is the length of that list. */
export function countedItem(list: Value | undefined, index: Value | undefined): Value | undefined {
  return index?.picks && index.picks.list === digestOf(list) ? index.picks.item : undefined;
}

function itemAt(parent: ArrayNode & Value, key: Value, span: Span): Value | undefined {
  const counted = countedItem(parent, key);
  if (counted) return counted;
  const position = convert(key, NUMBER);
  if (parent.type?.kind === "set" || (position.fails && isExactList(parent))) return failureAt(span);
  const [index, name] = [knownNumber(position), knownText(key)];
  if (index !== undefined && isExactList(parent)) {
    const item = parent.items[index];
    return item ? doubted(asStored(item), parent.type?.kind === "unsure") : failureAt(span);
  }
  // A list with one item, such as a resource with `count = var.on ? 1 : 0`, gives that item for any index.
  const [only, ...more]: readonly Value[] = parent.items;
  if (!only || more.length > 0 || only.isSpread || only.kind === "choice") return undefined;
  const item = { ...asStored(only), presence: undefined };
  if (name === "0") return doubted(item, true, whenThere(only));
  return doubted(
    name === undefined ? atUnknownKey(item, key) : atKey(item, name),
    true,
    derivedFrom(STEPS.index, parent, key),
  );
}

/** Evaluates `parent.key` or `parent[key]`. `span` covers the expression up to and including the key. */
export function childOf(parent: Value, key: Value, span: Span, definitions: Definitions): Value {
  const name = knownText(key);
  // A resource whose block we have not seen may have a `count`, so `aws_iam_role.x[0]` is taken to mean `aws_iam_role.x`.
  if (parent.attributes && key.kind === "literal") return doubted(parent);
  // A step after one that failed has no type either, so `c ? none[0].arn : x.arn` cannot fail for a clash of types.
  if (parent.fails && isOpaque(parent) && parent.type?.kind === "any") return failureAt(span);
  const found = name === undefined ? undefined : parent.attributes?.(name);
  if (found) {
    // We have no schema that says which attributes a resource has.
    const isOfResource = isOpaque(parent) && parent.unknowns[0]?.refersTo !== undefined;
    return doubted(asStored(found), isOfResource && !/^(arn|id|json)$/.test(name ?? ""));
  }
  const isBadKey = isNull(key) || key.kind === "array" || key.kind === "object";
  if (isBadKey || parent.kind === "literal" || (parent.kind === "string" && !isOpaque(parent))) return failureAt(span);
  if (isOpaque(parent)) return doubted(withinUnknown(parent, key, span));
  const child =
    parent.kind === "object"
      ? memberAt(parent, key, span, definitions)
      : parent.kind === "array"
        ? itemAt(parent, key, span)
        : undefined;
  return child ?? doubted(computedAt(span, STEPS.index, [parent, key]));
}
