// The resources of one type that a statement names, as sets that can be compared.
import type { Statement, Value } from "../../policy/model.js";
import { isKnown, plainText, type Text } from "../../policy/text.js";
import type { Target } from "../../reference/aws/types.js";
import { collect, unique } from "../../support/collections.js";
import { hasMark, widest } from "../../support/masks.js";
import { covers, overlaps } from "../../support/wildcard.js";
import type { Spelling } from "../spelling.js";
import { arnPattern, parseTemplate, skipsType, splitFields, type ArnFields } from "./arn.js";
import { canBeTarget, sideNameOf } from "./of-type.js";

/** A type of the reference, `undefined` for an action that takes only `*`, or `any` where the reference cannot say. */
export type Slot = Target | undefined | "any";

/** A pattern for each of partition, service, region, account and resource; or a single one, for what is not an ARN. */
export type Shape = readonly string[];

export interface ResourceSet {
  /** Undefined for `NotResource`, and where the policy applies to whatever holds it. */
  readonly resource: Value | undefined;
  readonly shape: Shape;
  readonly except: readonly Shape[];
}

const EVERYTHING: Shape = ["*"];

export function isEverything(shape: Shape): boolean {
  return shape.length === 1 && shape[0] === "*";
}

/** The same set, with a field for each part of an ARN. */
export function fieldsOf(shape: Shape): Shape {
  return isEverything(shape) ? ["*", "*", "*", "*", "*"] : shape;
}

export function canBeSlot(resource: Text, slot: Slot): boolean {
  return slot === "any" || canBeTarget(resource, slot);
}

/** A field that the type leaves no choice in becomes `*`, so that `ec2:*::image/*` and `ec2:*:*:image/*` are one. */
function shapesIn(fields: ArnFields, target: Target | undefined): Shape[] {
  const templates = target?.type.allArns.map(parseTemplate) ?? [];
  const sideName = target && sideNameOf(target);
  const usualOf = (template: ArnFields, part: keyof ArnFields): string =>
    (part === "resource" ? sideName : undefined) ?? template[part];
  const field = (part: keyof ArnFields, written: string = fields[part]): string =>
    templates.length > 0 && templates.every((template) => covers(written, usualOf(template.fields, part)))
      ? "*"
      : written;
  const typeWords = skipsType(fields) ? collect(templates, (each) => /^[\w-]+:/.exec(each.fields.resource)?.[0]) : [];
  const fitsAsWritten =
    typeWords.length === 0 || templates.some((each) => overlaps(widest(fields.resource), each.resource));
  const names = unique([...(fitsAsWritten ? [""] : []), ...typeWords]).map((word) => word + fields.resource);
  // A policy is deployed in the partition that it is used in.
  const partition = hasMark(fields.partition) ? widest(fields.partition) : fields.partition;
  return names
    .map((name) => [partition, field("service"), field("region"), field("account"), field("resource", name)])
    .map((shape) => (shape.every((each) => each === "*") ? EVERYTHING : shape));
}

function shapesOf(resource: Value, text: string, slot: Slot): Shape[] {
  if (text === "*") return [EVERYTHING];
  // An unknown that was taken for the other side's plain text is that text.
  const value = isKnown(resource) || hasMark(text) ? resource : plainText(text);
  if (!canBeSlot(value, slot)) return [];
  if (!text.startsWith("arn:") || !arnPattern(value).fields) return [[text.replace(/\*+/g, "*")]];
  return shapesIn(splitFields(text), typeof slot === "object" ? slot : undefined);
}

export function resourceSetsOf(statement: Statement, slot: Slot, spell: Spelling): ResourceSet[] {
  const { resources, principals, hasVariables } = statement;
  if (!resources) return principals ? [{ resource: undefined, shape: EVERYTHING, except: [] }] : [];
  const listed = collect(resources.values, (resource): ResourceSet[] =>
    shapesOf(resource, spell(resource, hasVariables), slot).map((shape) => ({ resource, shape, except: [] })),
  );
  if (!resources.isNegated) return listed;
  const except = listed.map(({ shape }) => shape);
  return except.some(isEverything) ? [] : [{ resource: undefined, shape: EVERYTHING, except }];
}

/** Never wrongly true. */
export function shapeHolds(outer: Shape, inner: Shape): boolean {
  if (outer.length !== inner.length) return isEverything(outer);
  return outer.every((field, index) => covers(field, inner[index] ?? ""));
}

/** Never wrongly false. */
export function shapesOverlap(a: Shape, b: Shape): boolean {
  return a.length !== b.length || a.every((field, index) => overlaps(widest(field), widest(b[index] ?? "")));
}

/** Never wrongly true. `isOut` may know of more that `inner` leaves out. */
export function setHolds(outer: ResourceSet, inner: ResourceSet, isOut?: (shape: Shape) => boolean): boolean {
  const isNoLoss = (hole: Shape): boolean =>
    !shapesOverlap(hole, inner.shape) || inner.except.some((own) => shapeHolds(own, hole)) || isOut?.(hole) === true;
  return shapeHolds(outer.shape, inner.shape) && outer.except.every(isNoLoss);
}

/** Never wrongly false. */
export function setsOverlap(a: ResourceSet, b: ResourceSet): boolean {
  const spares = (one: ResourceSet, other: ResourceSet): boolean =>
    one.except.some((hole) => shapeHolds(hole, other.shape));
  return shapesOverlap(a.shape, b.shape) && !spares(a, b) && !spares(b, a);
}
