// The operations of HCL's expressions on evaluated values: operators, attribute and index access, and iteration.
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

/** `map[unknown]` becomes a choice of the map's values, unless the map has more distinct values than this. */
const MAX_OPTIONS = 8;

/** `map[unknown]` as a choice of the map's values, so that each is linted. Undefined if they are mere names or ids. */
function anyMember({ members }: ObjectNode, key: Value, span: Span, definitions: Definitions): Value | undefined {
  // `null` or "" usually means "none", and a `count` elsewhere most likely keeps that case from being deployed.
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
  // If the caller passed `var.a` as `var.b`, then `var.b.x` is written `${var.a.x}`, in the caller's own words.
  const source = isFilledIn(parent) && name !== undefined ? `${parent.written.slice(0, -1)}.${name}}` : typedAt(span);
  return unknownString(source, span, {
    default: isPlain ? new Map(Object.entries(fallback)).get(name) : undefined,
    derivation: derivedFrom(STEPS.index, { ...parent, presence: undefined }, key),
    isComputed,
    refersTo: refersTo && { ...refersTo, attribute: `${refersTo.attribute ?? ""}.${name ?? ""}` },
  });
}

/** Evaluates `parent.key` or `parent[key]`. `span` covers the expression up to and including the key. */
export function childOf(parent: Value, key: Value, span: Span, definitions: Definitions): Value {
  const name = knownText(key);
  // An undeclared block may have a `count`, so `aws_iam_role.x[0]` is taken to mean `aws_iam_role.x`.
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
    if (only && more.length === 0 && !only.isSpread && only.kind !== "choice") return { ...only, presence: undefined };
  } else if (parent.kind !== "choice" && name !== undefined && (parent.kind === "literal" || isKnown(parent)))
    return failureAt(span);
  return computedAt(span, STEPS.index, [parent, key]);
}
