// One step into a value: an attribute, or an index.
import { operation, STEPS } from "../../../policy/derivation.js";
import { derivedFrom } from "../../../policy/derive.js";
import { digestOf } from "../../../policy/identities.js";
import { isKnown } from "../../../policy/text.js";
import { childrenOf, isNull, isOpaque, memberOf, type Node, type ObjectNode } from "../../../policy/tree.js";
import { groupBy } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { isFilledIn } from "../../filled-in.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions } from "../definitions.js";
import {
  computedAt,
  failureAt,
  isCertain,
  isExactList,
  knownNumber,
  knownText,
  typedAt,
  type Value,
} from "../values.js";

/** A map with more distinct values than this gives an unknown value for an unknown key. */
const MAX_OPTIONS = 8;

/** Each value that an unknown key may pick is judged as a branch, unless they are only names or ids. */
function anyMember({ members }: ObjectNode, key: Value, span: Span, definitions: Definitions): Value | undefined {
  // An empty value means "none", and a `count` somewhere most likely keeps it from being deployed.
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
  // What a caller passed keeps the caller's name for it.
  const source = isFilledIn(parent) && name !== undefined ? `${parent.written.slice(0, -1)}.${name}}` : typedAt(span);
  return unknownString(source, span, {
    default: isPlain ? new Map(Object.entries(fallback)).get(name) : undefined,
    derivation: derivedFrom(STEPS.index, { ...parent, presence: undefined }, key),
    isComputed,
    refersTo: refersTo && { ...refersTo, attribute: `${refersTo.attribute ?? ""}.${name ?? ""}` },
  });
}

/** `span` is that of the expression up to and including this step. */
export function childOf(parent: Value, key: Value, span: Span, definitions: Definitions): Value {
  const name = knownText(key);
  // A block that no file of the input declares may have a `count`.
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
    // Whichever instance of a resource is meant, it is one of this one's.
    const [only, ...more]: readonly Value[] = parent.items;
    if (only && more.length === 0 && !only.isSpread && only.kind !== "choice") return { ...only, presence: undefined };
  } else if (parent.kind !== "choice" && name !== undefined && (parent.kind === "literal" || isKnown(parent)))
    return failureAt(span);
  return computedAt(span, STEPS.index, [parent, key]);
}
