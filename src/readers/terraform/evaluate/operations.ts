// Iterates over an evaluated collection, for `for`, `for_each` and `dynamic`.
import { optionsOf } from "../../../policy/branches.js";
import { constant, operation, STEPS, type Derivation } from "../../../policy/derivation.js";
import { derivedFrom } from "../../../policy/derive.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { isNull, type Node } from "../../../policy/tree.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import { filledIn } from "../../filled-in.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions } from "../definitions.js";
import { isExactList, literal, sourceText, type Value } from "../values.js";
import { sortedMembers } from "./equality.js";
import { after, canFail, doubted, failed } from "./failures.js";
import { isSurelyText } from "./types.js";

/** One iteration of a `for`, `for_each` or `dynamic`. */
export interface Turn {
  readonly key: Value;
  readonly value: Value;
  readonly presence: Presence;
  /** Whether we cannot tell where among the iterations this one comes, or how many times it happens. */
  readonly isUnplaced?: boolean | undefined;
}

/** The iterations for one item of a collection. An item that may be absent gives an iteration with a condition. */
function turnsFor(keyOf: (value: Value) => Value, item: Value, span: Span, definitions: Definitions): Turn[] {
  const forms: Value[] = item.kind === "choice" && item.options.includes(undefined) ? optionsOf(item) : [item];
  return forms.map((form) => {
    const value = { ...form, presence: undefined, isSpread: false, isUnplaced: false };
    return {
      key: keyOf(value),
      value,
      isUnplaced: form.isSpread === true || form.isUnplaced === true || item.isUnplaced,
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
export function unknownOf(name: string, part: "key" | "item" | "turn", collection: Value, span: Span): Value {
  const over = (how: string): Derivation => derivedFrom(how, { ...collection, presence: undefined });
  // In a set, each item is its own key.
  const isSet = collection.type?.kind === "set";
  const member = (key: string): Derivation => operation(STEPS.member, constant(key), over(STEPS.item));
  const ofSet = part === "turn" ? operation(STEPS.object, member("key"), member("value")) : over(STEPS.item);
  return unknownString(`\${${name}}`, span, { derivation: isSet ? ofSet : over(STEPS[part]), isComputed: true });
}

/** The iterations over `collection`, which the loop names at `span`. Undefined if it is unknown or has too many items. */
export function turnsOf(collection: Value, span: Span, definitions: Definitions): Turn[] | undefined {
  let turns: Turn[] | undefined;
  if (collection.kind === "object")
    turns = sortedMembers(collection.members).flatMap(({ key, value }) =>
      turnsFor(() => key, value, span, definitions),
    );
  else if (collection.kind === "array") {
    const isIndexed = isExactList(collection) && collection.type?.kind !== "unsure";
    const keyAt = (index: number): Value =>
      isIndexed ? filledIn(literal(index, span), "${(key)}") : unknownOf("(key)", "key", collection, span);
    turns = collection.items.flatMap((item, index) =>
      turnsFor((value) => (collection.type?.kind === "set" ? value : keyAt(index)), item, span, definitions),
    );
  } else if (isNull(collection)) turns = [];
  return turns && turns.length <= LIMITS.instances ? turns : undefined;
}

/** The values that one iteration evaluates, and when that iteration happens. */
export interface Evaluated {
  readonly presence: Presence;
  readonly values: readonly Value[];
}

/** A loop's `result`, failing if its collection is not one, or if it evaluates a failing value. */
export function afterLoop(collection: Value, seen: readonly Evaluated[], result: Value): Value {
  const isUnknown = collection.kind === "choice" || (collection.kind === "string" && !isSurelyText(collection));
  const isRefused = !isUnknown && collection.kind !== "array" && collection.kind !== "object";
  const certain = seen.flatMap(({ presence, values }) => (presence.length === 0 ? values : []));
  const mayFail = isUnknown || seen.some(({ values }) => values.some(canFail));
  return doubted(failed(after([collection, ...certain], result), isRefused), mayFail);
}
