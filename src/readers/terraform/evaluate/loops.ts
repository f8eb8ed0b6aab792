// Evaluates `for` expressions and splats, which make a collection of each item of another.
import { STEPS } from "../../../policy/derivation.js";
import { ALWAYS, both } from "../../../policy/presence.js";
import { isKnown } from "../../../policy/text.js";
import { childrenOf, isNull, listNode, onlyWhen, type Member } from "../../../policy/tree.js";
import { collect, groupBy } from "../../../support/collections.js";
import type { Span } from "../../../support/source.js";
import { filledIn } from "../../filled-in.js";
import type { Expression } from "../../syntax/hcl/ast.js";
import type { Evaluation } from "../definitions.js";
import { computedAt, isCertain, knownTruth, spread, typedAt, type Scope, type Value } from "../values.js";
import { after, asStored, canFail, doubted, failed } from "./failures.js";
import { afterLoop, turnsOf, type Evaluated } from "./operations.js";
import { required } from "./operators.js";
import { BOOL, listOf, shapeOf, STRING, typeOf, unify, UNSURE } from "./types.js";

export function asKey(value: Value, span: Span): Member["key"] & Value {
  const key = required(value, STRING);
  return key.kind === "string" ? key : { ...computedAt(span, "key", [value]), fails: key.fails, mayFail: canFail(key) };
}

/** Evaluates `parent[*]`, with `follow` for the steps after the star. A lone value counts as a list of one, and `null` as empty. */
export function splat(parent: Value, span: Span, follow: (item: Value) => Value): Value {
  const type = typeOf(parent);
  if (isNull(parent))
    return after([parent], doubted(failed(listNode([], span), shapeOf(type) === "sequence"), type.kind === "unsure"));
  if (parent.kind === "choice") return doubted(computedAt(span, "splat", [parent]));
  const items = (parent.kind === "array" ? spread(parent) : [parent]).map((item) => {
    const { isSpread, isUnplaced, presence } = item;
    return onlyWhen({ ...follow(asStored(item)), isSpread, isUnplaced }, presence);
  });
  const item = items.length > 0 ? unify(items.map(typeOf)) : undefined;
  const own =
    parent.kind === "array" && parent.type ? (type.kind === "unsure" ? UNSURE : listOf(item ?? UNSURE)) : undefined;
  const list = after([parent, ...items.filter(isCertain)], { ...listNode(items, span), type: own });
  const mayFail = items.some(canFail) || (items.length === 0 && own !== undefined);
  return list.fails ? { ...list, type: UNSURE } : doubted(list, mayFail);
}

export function comprehension(
  { loop, key, value, isGrouped, filter, span }: Extract<Expression, { kind: "for" }>,
  scope: Scope,
  collection: Value,
  evaluation: Evaluation,
): Value {
  const seen: Evaluated[] = [];
  const all = evaluation.turns(loop, scope, collection);
  const take = evaluation.definitions.budget.paced(all.length, (turn: (typeof all)[number]) => {
    const { scope: own, presence: outer, isUnplaced } = turn;
    const test = filter && required(evaluation.evaluate(filter, own), BOOL);
    if (test && canFail(test)) seen.push({ presence: outer, values: [test] });
    const truth = !test || knownTruth(test);
    if (truth === false) return undefined;
    const presence = both(outer, filter && test && truth === undefined ? [evaluation.labelOf(filter, test)] : ALWAYS);
    const item = evaluation.evaluate(value, own);
    const name = key && asKey(evaluation.evaluate(key, own), key.span);
    if (canFail(item) || (name && canFail(name))) seen.push({ presence, values: name ? [item, name] : [item] });
    return { presence, isUnplaced, item, name };
  });
  const turns = collect(all, take);
  // Terraform first tries the filter without any item, which we do not, so over an empty collection a bad filter goes unseen.
  const finished = (result: Value): Value => {
    const own = doubted(
      afterLoop(collection, seen, result),
      filter !== undefined && childrenOf(collection).length === 0,
    );
    return own.fails ? { ...own, type: UNSURE } : own;
  };
  const listed = ({ item, presence, isUnplaced }: (typeof turns)[number]): Value =>
    onlyWhen({ ...item, isUnplaced }, presence);
  if (!key) {
    const items = turns.map(({ item, presence, isUnplaced }) =>
      onlyWhen({ ...item, isUnplaced, isRepeated: true, isIndirect: item.kind !== "object" }, presence),
    );
    return finished(listNode(items, span));
  }
  const keyed = turns.flatMap(({ name, ...turn }) => (name ? { ...turn, name } : []));
  const hasUnknownKeys = keyed.some(({ name }) => !isKnown(name));
  if (!turnsOf(collection, span, evaluation.definitions) || (isGrouped && hasUnknownKeys && keyed.length > 1)) {
    const inputs = keyed.flatMap((turn) => [turn.name, onlyWhen(turn.item, turn.presence)]);
    return finished(doubted(computedAt(span, STEPS.loop, inputs)));
  }
  const groups = [...groupBy(keyed, ({ name }) => name.written).values()];
  const members = groups.flatMap((group): Member[] => {
    if (isGrouped) {
      const list = listNode(group.map(listed), span);
      const tests = group.map(({ presence }) => presence.join(" and "));
      // A group exists only if it has an item.
      const test = tests.includes("") ? undefined : [...new Set(tests)].join(" or ");
      return [{ key: group[0].name, value: test ? { kind: "choice", test, options: [list, undefined], span } : list }];
    }
    // Two iterations that may be absent can share a key, so each one's absence leaves the value of the one before.
    let earlier: Value | undefined;
    return group.map(({ name, item, presence }) => {
      const own: Value = { kind: "choice", test: presence.join(" and "), options: [item, earlier], span };
      const found = presence.length === 0 ? item : own;
      if (isKnown(name)) earlier = found;
      return { key: name, value: found };
    });
  });
  const repeats = isGrouped ? [] : groups.filter((group) => group.length > 1);
  const isCertainRepeat = (group: typeof keyed): boolean =>
    group.filter(({ name, presence, isUnplaced }) => isKnown(name) && presence.length === 0 && !isUnplaced).length > 1;
  const object = filledIn<Value>({ kind: "object", members, span, isIndirect: true }, typedAt(span));
  const mayRepeat = repeats.length > 0 || (hasUnknownKeys && keyed.length > 1 && !isGrouped);
  return finished(doubted(failed(object, repeats.some(isCertainRepeat)), mayRepeat));
}
