// Simplifies an expression that reads one attribute of a larger value: `merge(a, { x = 1 }).x` depends only on the `1`.
import { memoizeWeakly } from "../support/collections.js";
import { constant, operandsOf, operation, STEPS, type Derivation } from "./derivation.js";

const PICKED = STEPS.picked;
const LOOKED_INTO: ReadonlySet<string> = new Set([
  STEPS.index,
  "lookup",
  "element",
  STEPS.key,
  STEPS.item,
  STEPS.hasItems,
]);

function isSameExpression(a: Derivation, b: Derivation): boolean {
  if (a === b) return true;
  if (a.how !== b.how || a.address !== b.address || a.label !== b.label) return false;
  const [own, others] = [operandsOf(a), operandsOf(b)];
  return own.length === others.length && own.every((each, at) => others[at] && isSameExpression(each, others[at]));
}

/** The map `m` of `keys(m)` or `values(m)`. Undefined for any other expression. */
function mapListedBy(list: Derivation): Derivation | undefined {
  return list.how === "keys" || list.how === "values" ? operandsOf(list)[0] : undefined;
}

/** Whether `key` runs over all of `collection`, as `count.index` does under `count = length(collection)`. */
function runsOver(key: Derivation, collection: Derivation): boolean {
  const own = projected(key);
  const over = own.positionIn ?? (own.how === STEPS.key ? operandsOf(own)[0] : undefined);
  const plain = (each: Derivation): Derivation => projected((own.positionIn && mapListedBy(each)) ?? each);
  return over !== undefined && isSameExpression(plain(over), plain(collection));
}

/** Splits a `for` over an unknown collection, `{ for ... : key => item if test }`, into those three expressions. */
function turnOf(collection: Derivation): { key: Derivation; test: Derivation; item: Derivation } | undefined {
  const [key, made, ...more] = collection.how === STEPS.loop ? operandsOf(collection) : [];
  const [test, item] = made?.how === STEPS.when ? operandsOf(made) : [];
  return key && test && item && more.length === 0 ? { key, test, item } : undefined;
}

/** The member `name` of an object literal, or "absent". Undefined if `object` is no literal, or has a computed key. */
function writtenMember(object: Derivation, name: string): Derivation | "absent" | undefined {
  const members = object.how === STEPS.object ? operandsOf(object).map(operandsOf) : undefined;
  if (!members?.every(([key]) => key?.value !== undefined)) return undefined;
  return members.findLast(([key]) => key?.value === name)?.[1] ?? "absent";
}

function mergedMember(objects: readonly Derivation[], name: string): Derivation {
  const sources: Derivation[] = [];
  for (const object of objects.map(projected).toReversed()) {
    const written = writtenMember(object, name);
    if (written === "absent") continue;
    sources.push(written ? projected(written) : memberOf(object, name));
    if (written && written.how !== STEPS.choice && written.how !== STEPS.when) break;
  }
  return sources.length === 1 && sources[0] ? sources[0] : operation("merge", ...sources);
}

/** A map of objects with only the member `name` of each, since `settings[terraform.workspace].region` reads no other. */
function column(map: Derivation, name: string): Derivation | undefined {
  if (map.how !== STEPS.object) return undefined;
  const rows = operandsOf(map).map((member) => {
    const [key, value] = member.how === STEPS.member ? operandsOf(member) : [];
    const row = value && projected(value);
    return (
      key &&
      row &&
      operation(STEPS.member, key, writtenMember(row, name) === "absent" ? { how: "absent" } : memberOf(row, name))
    );
  });
  return rows.every((row) => row !== undefined) ? operation(STEPS.object, ...rows) : undefined;
}

function memberOf(parent: Derivation, name: string): Derivation {
  const [{ how }, operands, written] = [parent, operandsOf(parent), writtenMember(parent, name)];
  const [first, last] = [operands[0], operands.at(-1)];
  if (typeof written === "object") return projected(written);
  if (how === "merge") return mergedMember(operands, name);
  if (how === STEPS.choice) return operation(how, ...operands.map((option) => memberOf(option, name)));
  if (last && (how === STEPS.when || how === PICKED))
    return operation(how, ...operands.slice(0, -1), memberOf(projected(last), name));
  const table = first && (how === STEPS.index || how === "lookup") ? column(projected(first), name) : undefined;
  const [, key, ...fallback] = operands;
  if (table && key) return operation(how, table, key, ...fallback.map((each) => memberOf(projected(each), name)));
  if (first && how === STEPS.turn && (name === "key" || name === "value"))
    return projected(operation(name === "key" ? STEPS.key : STEPS.item, first));
  return { ...operation(STEPS.index, parent, constant(name)), isProjected: true };
}

/** Simplifies an attribute or index access: `{ x = 1, y = 2 }.x` gives `1`. An access inside a call, as in `f(a.x)`, is left. */
export const projected = memoizeWeakly((derivation: Derivation): Derivation => {
  const { how, isProjected } = derivation;
  if (isProjected || !LOOKED_INTO.has(how)) return derivation;
  const [given, key, ...rest] = operandsOf(derivation);
  if (!given) return derivation;
  const parent = projected(given);
  const [turn, map] = [turnOf(parent), mapListedBy(parent)];
  // `list[count.index]` and `each.value` get one form, so that a change from `count` to `for_each` is no change.
  if (key && runsOver(key, parent)) return projected(operation(STEPS.item, parent));
  if (how === "element") return derivation;
  if (map && (how === STEPS.item || how === STEPS.hasItems))
    return projected(operation(how === STEPS.item && parent.how === "keys" ? STEPS.key : how, map));
  if (how === STEPS.index || how === "lookup") {
    const picked = key && turn && operation(PICKED, key, turn.key, turn.item);
    const member = picked ?? (typeof key?.value === "string" ? memberOf(parent, key.value) : undefined);
    return !member ? derivation : rest.length > 0 ? operation("try", member, ...rest) : member;
  }
  if (!turn) return derivation;
  return projected(how === STEPS.key ? turn.key : how === STEPS.item ? turn.item : turn.test);
});
