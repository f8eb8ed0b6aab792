// The operations of HCL's expressions on evaluated values: operators, attribute and index access, and iteration.
import { optionsOf } from "../../../policy/branches.js";
import { constant, operation, STEPS } from "../../../policy/derivation.js";
import { computedFrom, derivationOfUnknown, derivedFrom } from "../../../policy/derive.js";
import { digestOf } from "../../../policy/identities.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { isKnown, type Unknown } from "../../../policy/text.js";
import {
  childrenOf,
  isNull,
  isOpaque,
  mapTree,
  memberOf,
  toPlain,
  type Member,
  type Node,
  type ObjectNode,
} from "../../../policy/tree.js";
import { compareText, groupBy } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import { filledIn, isFilledIn } from "../../filled-in.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions } from "../definitions.js";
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
  sourceText,
  typedAt,
  type Value,
} from "../values.js";

const ARITHMETIC: Record<string, (a: number, b: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

/** Whether `value` is certainly neither `null` nor "", as a document's text or a string with any known part is. */
export function isCertainlySet(value: Value): boolean {
  if (value.kind !== "string") return value.kind !== "choice" && !isNull(value);
  return isOpaque(value)
    ? value.document !== undefined
    : value.written !== "" && value.masked.length > value.unknowns.length;
}

export function areEqual(a: Value, b: Value): boolean | undefined {
  const isEmpty = (value: Value): boolean => isNull(value) || (value.kind === "string" && value.written === "");
  if ((isEmpty(a) && isCertainlySet(b)) || (isEmpty(b) && isCertainlySet(a))) return false;
  if (!isWhollyKnown(a) || !isWhollyKnown(b)) return undefined;
  if (isNull(a) || isNull(b)) return isNull(a) && isNull(b);
  // We do not track types: a set can look like a list, and YAML's `1` may be read as "1". So only two strings, or two
  // numbers or Booleans, can be proved equal.
  if (a.kind === b.kind && (a.kind === "string" || a.kind === "literal")) return toPlain(a) === toPlain(b);
  const textOf = (value: Value): string => JSON.stringify(toPlain(value)).replaceAll('"', "");
  return a.kind !== "object" && textOf(a) !== textOf(b) ? false : undefined;
}

/** Applies a unary or binary operator. Undefined if the result depends on an unknown value. */
export function operate(operator: string, [a, b]: readonly Value[], span: Span): Value | undefined {
  const result = (value: number | boolean | undefined): Value | undefined =>
    value === undefined || (typeof value === "number" && !Number.isFinite(value)) ? undefined : literal(value, span);
  const not = (truth: boolean | undefined): boolean | undefined => (truth === undefined ? undefined : !truth);
  if (!a) return undefined;
  const [x, y] = [knownNumber(a), knownNumber(b)];
  if (!b) return result(operator === "!" ? not(knownTruth(a)) : x === undefined ? undefined : -x);
  if (operator === "==") return result(areEqual(a, b));
  if (operator === "!=") return result(not(areEqual(a, b)));
  if (operator !== "&&" && operator !== "||")
    return x === undefined || y === undefined ? undefined : result(ARITHMETIC[operator]?.(x, y));
  return result(combineTruths(operator === "||", [knownTruth(a), knownTruth(b)]));
}

/** One iteration of a `for`, `for_each` or `dynamic`. */
export interface Turn {
  readonly key: Value;
  readonly value: Value;
  readonly presence: Presence;
}

/** Sorts a map's members by key, the order in which Terraform iterates. With an unknown key, the order is left as it is. */
export function sortedMembers(members: readonly Member[]): readonly Member[] {
  return members.every(({ key }) => isKnown(key))
    ? members.toSorted((a, b) => compareText(a.key.written, b.key.written))
    : members;
}

/** The iterations for one item of a collection. An item that may be absent gives an iteration with a condition. */
function turnsFor(keyOf: (value: Value) => Value, item: Value, span: Span, definitions: Definitions): Turn[] {
  const forms: Value[] = item.kind === "choice" && item.options.includes(undefined) ? optionsOf(item) : [item];
  return forms.map((form) => {
    const value = { ...form, presence: undefined, isSpread: false };
    return {
      key: keyOf(value),
      value,
      presence: form.isSpread ? both(form.presence, [hasItems(value, span, definitions)]) : (form.presence ?? ALWAYS),
    };
  });
}

/** Names the condition that a collection is not empty: "var.x has items". `span` is where the collection is referred to. */
export function hasItems(collection: Node, span: Span, definitions: Definitions): string {
  const test = derivedFrom(STEPS.hasItems, { ...collection, presence: undefined });
  return definitions.labelOf(`${sourceText(span)} has items`, test);
}

/** The unknown value of the loop variable `name`, in a loop over an unknown collection. */
export function unknownOf(name: string, part: "key" | "item" | "turn", collection: Node, span: Span): Value {
  return unknownString(`\${${name}}`, span, computedFrom(STEPS[part], { ...collection, presence: undefined }));
}

/** The iterations over `collection`, which the loop names at `span`. Undefined if it is unknown or has too many items. */
export function turnsOf(collection: Value, span: Span, definitions: Definitions): Turn[] | undefined {
  let turns: Turn[] | undefined;
  if (collection.kind === "object")
    turns = sortedMembers(collection.members).flatMap(({ key, value }) =>
      turnsFor(() => key, value, span, definitions),
    );
  else if (collection.kind === "array") {
    const isIndexed = isExactList(collection);
    const keyAt = (index: number): Value =>
      isIndexed ? filledIn(literal(index, span), "${(key)}") : unknownOf("(key)", "key", collection, span);
    turns = collection.items.flatMap((item, index) =>
      turnsFor((value) => (collection.isSet ? value : keyAt(index)), item, span, definitions),
    );
  } else if (isNull(collection)) turns = [];
  return turns && turns.length <= LIMITS.instances ? turns : undefined;
}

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
  const [{ isComputed, refersTo, default: fallback } = {}, name] = [parent.unknowns[0], knownText(key)];
  const isPlain = name !== undefined && typeof fallback === "object" && fallback !== null;
  // If a module was called with `b = var.a`, messages show its `var.b.x` as `${var.a.x}`.
  const source = isFilledIn(parent) && name !== undefined ? `${parent.written.slice(0, -1)}.${name}}` : typedAt(span);
  return unknownString(source, span, {
    default: isPlain ? new Map(Object.entries(fallback)).get(name) : undefined,
    derivation: derivedFrom(STEPS.index, { ...parent, presence: undefined }, key),
    isComputed,
    refersTo: refersTo && { ...refersTo, attribute: `${refersTo.attribute ?? ""}.${name ?? ""}` },
  });
}

/** Tags the unknowns in `value` with `key`, so that `x["a"]` and `x["b"]` differ even when the `for_each` of `x` is unknown. */
function atKey(value: Value, key: string): Value {
  const keyed = (unknown: Unknown): Unknown => ({
    ...unknown,
    refersTo: unknown.refersTo && { ...unknown.refersTo, key },
    derivation: operation(STEPS.index, derivationOfUnknown(unknown), constant(key)),
  });
  const own = mapTree(value, (node) =>
    node.kind === "string" ? { ...node, unknowns: node.unknowns.map(keyed) } : node,
  );
  const attributes = (name: string, found = value.attributes?.(name)): Value | undefined => found && atKey(found, key);
  return { ...own, attributes: value.attributes && attributes };
}

/** Evaluates `parent.key` or `parent[key]`. `span` covers the expression up to and including the key. */
export function childOf(parent: Value, key: Value, span: Span, definitions: Definitions): Value {
  const name = knownText(key);
  // A resource whose block we have not seen may have a `count`, so `aws_iam_role.x[0]` is taken to mean `aws_iam_role.x`.
  if (parent.attributes && key.kind === "literal") return parent;
  const found = name === undefined ? undefined : parent.attributes?.(name);
  if (found) return found;
  if (parent.fails || key.fails || isNull(parent)) return failureAt(span);
  if (isOpaque(parent)) return withinUnknown(parent, key, span);
  if (parent.kind === "object") {
    const member = name === undefined ? anyMember(parent, key, span, definitions) : memberOf(parent, name)?.value;
    if (member) return member;
    if (name !== undefined && parent.members.every((each) => isKnown(each.key))) return failureAt(span);
  } else if (parent.kind === "array") {
    const index = knownNumber(key);
    if (index !== undefined && isExactList(parent)) return parent.items[index] ?? failureAt(span);
    // A list with one item, such as a resource with `count = var.on ? 1 : 0`, gives that item for any index.
    const [only, ...more]: readonly Value[] = parent.items;
    if (only && more.length === 0 && !only.isSpread && only.kind !== "choice") {
      const item = { ...only, presence: undefined };
      return name === undefined || name === "0" ? item : atKey(item, name);
    }
  } else if (parent.kind !== "choice" && name !== undefined && (parent.kind === "literal" || isKnown(parent)))
    return failureAt(span);
  return computedAt(span, STEPS.index, [parent, key]);
}
