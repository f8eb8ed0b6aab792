// The access that statements give on one type of resource, as pieces that can be compared.
import { arnPattern, padArn, parseTemplate, skipsType, widest } from "../policy/arn.js";
import { canBeTarget } from "../policy/grants.js";
import type { Statement, Value } from "../policy/model.js";
import type { Target } from "../reference/types.js";
import { covers, overlaps } from "../support/wildcard.js";
import { alternativesOf, implies, type Test } from "./tests.js";
import type { Spelling } from "./unknowns.js";

/** A type of the reference, `undefined` for an action that takes only `*`, or `any` where the reference cannot say. */
export type Slot = Target | undefined | "any";

/** Partition, service, region, account and resource; or one field, for what is not an ARN. */
type Shape = readonly string[];

export interface Piece {
  readonly statement: Statement;
  /** Undefined for `NotResource`, and where the policy applies to whatever holds it. */
  readonly resource: Value | undefined;
  readonly shape: Shape;
  readonly except: readonly Shape[];
  readonly tests: readonly Test[];
}

export interface Access {
  readonly allows: readonly Piece[];
  readonly denies: readonly Piece[];
}

const EVERYTHING: Shape = ["*"];

export function canBeSlot(resource: Value, slot: Slot): boolean {
  return slot === "any" || canBeTarget(resource, slot);
}

/** A field that the type leaves no choice in becomes `*`, so that `ec2:*::image/*` and `ec2:*:*:image/*` are one. */
function shapeOf(resource: Value, slot: Slot, spell: Spelling): Shape {
  const text = spell(resource);
  if (!text.startsWith("arn:") || !arnPattern(resource).fields) return [text];
  const [, partition = "", service = "", region = "", account = "", ...rest] = padArn(text).split(":");
  const fields = arnPattern(resource).fields;
  const type =
    typeof slot === "object" && fields && skipsType(fields)
      ? /^[\w-]+:/.exec(parseTemplate(slot.type.arns[0] ?? "").fields.resource)?.[0]
      : undefined;
  const name = (type ?? "") + rest.join(":");
  const templates = typeof slot === "object" ? slot.type.allArns.map((arn) => parseTemplate(arn).fields) : [];
  const field = (part: "service" | "region" | "account" | "resource", written: string): string =>
    templates.length > 0 && templates.every((template) => covers(written, template[part])) ? "*" : written;
  const shape = [
    partition,
    field("service", service),
    field("region", region),
    field("account", account),
    field("resource", name),
  ];
  return shape.every((each) => each === "*") ? EVERYTHING : shape;
}

function shapeCovers(outer: Shape, inner: Shape): boolean {
  if (outer.length !== inner.length) return outer.length === 1 && outer[0] === "*";
  return outer.every((field, index) => covers(field, inner[index] ?? ""));
}

function shapesOverlap(a: Shape, b: Shape): boolean {
  const open = (field = ""): string => widest(field.replace(/[\ue000-\uf8ff]/g, "*"));
  return a.length !== b.length || a.every((field, index) => overlaps(open(field), open(b[index])));
}

function pieceCovers(outer: Piece, inner: Piece): boolean {
  const isSpared = (hole: Shape): boolean =>
    !shapesOverlap(hole, inner.shape) || inner.except.some((own) => shapeCovers(own, hole));
  return (
    shapeCovers(outer.shape, inner.shape) &&
    outer.except.every(isSpared) &&
    outer.tests.every((test) => inner.tests.some((own) => implies(own, test)))
  );
}

function piecesOverlap(a: Piece, b: Piece): boolean {
  const spares = (one: Piece, other: Piece): boolean => one.except.some((hole) => shapeCovers(hole, other.shape));
  return shapesOverlap(a.shape, b.shape) && !spares(a, b) && !spares(b, a);
}

function piecesOf(statement: Statement, slot: Slot, spell: Spelling): Piece[] {
  const { resources, principals } = statement;
  const fitting = resources?.values.filter((resource) => canBeSlot(resource, slot)) ?? [];
  const shapes = fitting.map((resource) => shapeOf(resource, slot, spell));
  const isAll = resources
    ? resources.isNegated && !shapes.some((shape) => shapeCovers(shape, EVERYTHING))
    : principals !== undefined;
  const reaches = isAll
    ? [{ resource: undefined, shape: EVERYTHING, except: shapes }]
    : resources?.isNegated
      ? []
      : shapes.map((shape, index) => ({ resource: fitting[index], shape, except: [] }));
  const alternatives = reaches.length > 0 ? alternativesOf(statement, spell) : [];
  return reaches.flatMap((reach) => alternatives.map((tests) => ({ statement, ...reach, tests })));
}

/** Without the allows that a `Deny` wholly cancels, and without the denies that touch no allow. */
export function accessOf(statements: readonly Statement[], slot: Slot, spell: Spelling): Access {
  const pieces = statements.flatMap((statement) => piecesOf(statement, slot, spell));
  const denies = pieces.filter(({ statement }) => statement.effect === "Deny");
  const certain = denies.filter(({ statement }) => !statement.isConditional);
  const offered = pieces.filter(({ statement }) => statement.effect !== "Deny");
  const allows = offered.filter((allow) => !certain.some((deny) => pieceCovers(deny, allow)));
  return { allows, denies: denies.filter((deny) => offered.some((allow) => piecesOverlap(deny, allow))) };
}

/** What keeps `inner` from lying within `outer`: its allows that are not covered, and the other's denies that it lacks. */
export function excessOf(inner: Access, outer: Access): Piece[] {
  return [
    ...inner.allows.filter((allow) => !outer.allows.some((other) => pieceCovers(other, allow))),
    ...outer.denies.filter(
      (deny) =>
        inner.allows.some((allow) => piecesOverlap(deny, allow)) && !inner.denies.some((own) => pieceCovers(own, deny)),
    ),
  ];
}

/** Whether another statement allows strictly more, so that this piece is not worth showing. */
export function isRedundant(piece: Piece, { allows }: Access): boolean {
  const isWider = (other: Piece): boolean =>
    other.statement !== piece.statement && pieceCovers(other, piece) && !pieceCovers(piece, other);
  return piece.statement.effect !== "Deny" && allows.some(isWider);
}
