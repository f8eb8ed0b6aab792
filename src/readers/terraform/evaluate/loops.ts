import { STEPS } from "../../../policy/derivation.js";
import { computedFrom, derivedFrom } from "../../../policy/derive.js";
import { optionsOf } from "../../../policy/branches.js";
import { ALWAYS, both, type Presence } from "../../../policy/presence.js";
import { isKnown } from "../../../policy/text.js";
import { isNull, isOpaque, type Member, type Node } from "../../../policy/tree.js";
import { compareText } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { LIMITS } from "../../budget.js";
import { filledIn } from "../../filled-in.js";
import { unknownString } from "../../syntax/segments.js";
import type { Definitions } from "../definitions.js";
import { isExactList, literal, sourceText, type Value } from "../values.js";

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
  else if (!isOpaque(collection)) return undefined;
  return turns && turns.length <= LIMITS.instances ? turns : undefined;
}
