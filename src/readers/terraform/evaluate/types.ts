// Terraform's types: the type of a value, and the one type to which several are converted, as a conditional's branches are.
// Source: zclconf/go-cty, cty/convert/unify.go.
import { originalOf } from "../../../policy/copies.js";
import { isKnown } from "../../../policy/text.js";
import { isOpaque } from "../../../policy/tree.js";
import { isExactList, isExactObject, type Type, type Value } from "../values.js";

export const STRING: Type = { kind: "string" };
export const NUMBER: Type = { kind: "number" };
export const BOOL: Type = { kind: "bool" };
export const ANY: Type = { kind: "any" };
export const UNSURE: Type = { kind: "unsure" };

export function listOf(item: Type): Type {
  return { kind: "list", item };
}

export function setOf(item: Type): Type {
  return { kind: "set", item };
}

export function mapOf(item: Type): Type {
  return { kind: "map", item };
}

/** Types of different shapes can never be converted to each other. Undefined for `any` and for a type that is not known. */
export function shapeOf({ kind }: Type): "primitive" | "sequence" | "mapping" | undefined {
  if (kind === "any" || kind === "unsure") return undefined;
  if (kind === "map" || kind === "object") return "mapping";
  return kind === "list" || kind === "set" || kind === "tuple" ? "sequence" : "primitive";
}

/** The types of a collection's items, or of an object's attributes. */
export function typesWithin(type: Type): readonly Type[] {
  if ("item" in type) return [type.item];
  return type.kind === "tuple" ? type.items : type.kind === "object" ? [...type.fields.values()] : [];
}

export function mentions(type: Type, kind: Type["kind"]): boolean {
  return type.kind === kind || typesWithin(type).some((inner) => mentions(inner, kind));
}

export function isSameType(a: Type, b: Type | undefined): boolean {
  if (a === b) return true;
  if (a.kind !== b?.kind) return false;
  const [own, others] = [typesWithin(a), typesWithin(b)];
  if (own.length !== others.length) return false;
  if (a.kind !== "object" || b.kind !== "object") return own.every((type, index) => isSameType(type, others[index]));
  return [...a.fields].every(([name, type]) => isSameType(type, b.fields.get(name)));
}

/** Whether `value` is a string and never `null`. A wholly unknown value counts only if it is a document, an ARN or an id. */
export function isSurelyText(value: Value): boolean {
  if (!isOpaque(value)) return value.kind === "string";
  const [{ refersTo, isIdentifier = false } = {}] = value.unknowns;
  const isFromResource = refersTo?.isOneOfSeveral === undefined && /^(arn|id)$/.test(refersTo?.attribute ?? "");
  return !value.isSpread && (value.document !== undefined || isIdentifier || (isFromResource && !value.mayFail));
}

export function typeOf(copy: Value): Type {
  const value = originalOf(copy);
  if (value.isSpread) return UNSURE;
  if (value.type) return value.type;
  switch (value.kind) {
    case "string":
      return isKnown(value) || isSurelyText(value) ? STRING : UNSURE;
    case "literal":
      return value.value === null ? ANY : typeof value.value === "number" ? NUMBER : BOOL;
    case "array":
      return isExactList(value) ? { kind: "tuple", items: value.items.map(typeOf) } : UNSURE;
    case "object": {
      if (!isExactObject(value)) return UNSURE;
      return { kind: "object", fields: new Map(value.members.map((each) => [each.key.written, typeOf(each.value)])) };
    }
    case "choice": {
      const [first = UNSURE, ...others] = value.options.flatMap((option) => (option ? typeOf(option) : []));
      return others.every((other) => isSameType(first, other)) ? first : UNSURE;
    }
  }
}

function unifyPrimitives(types: readonly Type[]): Type | undefined {
  const has = (kind: Type["kind"]): boolean => types.some((type) => type.kind === kind);
  if (has("string")) return STRING;
  if (has("unsure") || (has("any") && has("number") && has("bool"))) return UNSURE;
  return has("number") && has("bool") ? undefined : has("number") ? NUMBER : BOOL;
}

/** Unifies tuples of one length, or objects with the same attributes, place by place. */
function unifyAlike(first: Type, types: readonly Type[]): Type | undefined {
  if (first.kind !== "object") {
    const items = typesWithin(first).map((_, index) => unify(types.map((type) => typesWithin(type)[index] ?? ANY)));
    return items.every((item) => item !== undefined) ? { kind: "tuple", items } : undefined;
  }
  const fields = new Map<string, Type>();
  for (const name of first.fields.keys()) {
    const field = unify(types.map((type) => (type.kind === "object" && type.fields.get(name)) || ANY));
    if (!field) return undefined;
    fields.set(name, field);
  }
  return { kind: "object", fields };
}

function isAlike(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.items.length === b.items.length;
  if (a.kind !== "object" || b.kind !== "object") return false;
  return a.fields.size === b.fields.size && [...a.fields.keys()].every((name) => b.fields.has(name));
}

/** The type to which Terraform converts values of all these types. Undefined if there is none, which is an error. */
export function unify(types: readonly Type[]): Type | undefined {
  const [first = ANY] = types;
  if (types.every((type) => isSameType(first, type))) return first;
  const shapes = new Set(types.map(shapeOf));
  const isVague = shapes.delete(undefined);
  if (shapes.size === 1 && shapes.has("primitive")) return unifyPrimitives(types);
  // Whether an untyped `null` goes with a collection depends on where the two meet, which we do not model.
  if (isVague) return UNSURE;
  if (shapes.size > 1) return undefined;
  if (types.every((type) => isAlike(first, type))) return unifyAlike(first, types);
  const item = unify(types.flatMap(typesWithin));
  if (shapes.has("mapping")) return item && mapOf(item);
  const sets = types.filter(({ kind }) => kind === "set");
  if (sets.length === 0 || sets.length === types.length) return item && (sets.length > 0 ? setOf : listOf)(item);
  // Sets mix with lists and tuples by taking one of the given types whole, so only equal item types are certain.
  if (!item || !types.flatMap(typesWithin).every((type) => isSameType(item, type))) return UNSURE;
  return types.some(({ kind }) => kind === "list") ? listOf(item) : setOf(item);
}
