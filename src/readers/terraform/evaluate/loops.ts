// The turns of `for`, `for_each` and `dynamic`.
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

export interface Turn {
  readonly key: Value;
  readonly value: Value;
  readonly presence: Presence;
}

/** Terraform takes a map's members in the order of their keys. */
export function sortedMembers(members: readonly Member[]): readonly Member[] {
  return members.every(({ key }) => isKnown(key))
    ? members.toSorted((a, b) => compareText(a.key.written, b.key.written))
    : members;
}

/** An item that may be absent gives a conditional turn. */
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

/** `span` is where the collection is named. */
export function hasItems(collection: Node, span: Span, definitions: Definitions): string {
  const test = derivedFrom(STEPS.hasItems, { ...collection, presence: undefined });
  return definitions.labelOf(`${sourceText(span)} has items`, test);
}

/** A name for what a loop takes from a collection that is not known. */
export function unknownOf(name: string, part: "key" | "item" | "turn", collection: Node, span: Span): Value {
  return unknownString(`\${${name}}`, span, computedFrom(STEPS[part], { ...collection, presence: undefined }));
}

/** Undefined when the collection is not known, or is past the limit. `span` is where the loop names it. */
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
