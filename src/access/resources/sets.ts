// Turns a statement's `Resource` or `NotResource` into sets of ARNs that can be tested for containment and overlap.
import type { Statement, Value } from "../../policy/model.js";
import { isKnown, plainText, type Text } from "../../policy/text.js";
import type { Target } from "../../reference/aws/types.js";
import { collect, unique } from "../../support/collections.js";
import { hasMark, widest } from "../../support/masks.js";
import { covers, overlaps } from "../../support/wildcard.js";
import type { Spelling } from "../spelling.js";
import { arnPattern, parseTemplate, skipsType, splitFields, type ArnFields } from "./arn.js";
import { canBeTarget, sideNameOf } from "./of-type.js";

/** The resource type to compare on: `undefined` if the action takes only `*`, and `any` if its types are not known. */
export type Slot = Target | undefined | "any";

/** An ARN pattern as five fields: partition, service, region, account, resource. Text that is not an ARN is one field. */
export type Shape = readonly string[];

/** The ARNs that match the pattern `shape` and none of the patterns in `except`. */
export interface ResourceSet {
  /** The `Resource` entry that the set comes from. Undefined for `NotResource`, and for a statement with no `Resource`. */
  readonly resource: Value | undefined;
  readonly shape: Shape;
  readonly except: readonly Shape[];
}

const EVERYTHING: Shape = ["*"];

export function isEverything(shape: Shape): boolean {
  return shape.length === 1 && shape[0] === "*";
}

/** Expands the pattern `*` to five `*` fields, so that it can be compared with an ARN field by field. */
export function fieldsOf(shape: Shape): Shape {
  return isEverything(shape) ? ["*", "*", "*", "*", "*"] : shape;
}

export function canBeSlot(resource: Text, slot: Slot): boolean {
  return slot === "any" || canBeTarget(resource, slot);
}

/** Rewrites as `*` each ARN field that restricts nothing for the resource type, so `ec2:*::image/*` equals `ec2:*:*:image/*`. */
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
  // An unknown partition, such as `${AWS::Partition}`, matches whichever partition the request is in.
  const partition = hasMark(fields.partition) ? widest(fields.partition) : fields.partition;
  return names
    .map((name) => [partition, field("service"), field("region"), field("account"), field("resource", name)])
    .map((shape) => (shape.every((each) => each === "*") ? EVERYTHING : shape));
}

function shapesOf(resource: Value, text: string, slot: Slot): Shape[] {
  if (text === "*") return [EVERYTHING];
  // If `text` is the ARN that a comparison put in place of an unknown such as `${var.arn}`, take the resource type from that ARN.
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

/** Whether `outer` matches every ARN that `inner` does. True is a proof; false may also mean that we could not tell. */
export function shapeHolds(outer: Shape, inner: Shape): boolean {
  if (outer.length !== inner.length) return isEverything(outer);
  return outer.every((field, index) => covers(field, inner[index] ?? ""));
}

/** Whether some ARN may match both patterns. False is a proof; true may also mean that we could not tell. */
export function shapesOverlap(a: Shape, b: Shape): boolean {
  return a.length !== b.length || a.every((field, index) => overlaps(widest(field), widest(b[index] ?? "")));
}

/** Whether every ARN in `inner` is surely in `outer`. ARNs that pass `isOut`, such as those that a `Deny` blocks, need not be. */
export function setHolds(outer: ResourceSet, inner: ResourceSet, isOut?: (shape: Shape) => boolean): boolean {
  const isNoLoss = (hole: Shape): boolean =>
    !shapesOverlap(hole, inner.shape) || inner.except.some((own) => shapeHolds(own, hole)) || isOut?.(hole) === true;
  return shapeHolds(outer.shape, inner.shape) && outer.except.every(isNoLoss);
}

/** Whether some ARN may be in both sets. False is a proof; true may also mean that we could not tell. */
export function setsOverlap(a: ResourceSet, b: ResourceSet): boolean {
  const spares = (one: ResourceSet, other: ResourceSet): boolean =>
    one.except.some((hole) => shapeHolds(hole, other.shape));
  return shapesOverlap(a.shape, b.shape) && !spares(a, b) && !spares(b, a);
}
