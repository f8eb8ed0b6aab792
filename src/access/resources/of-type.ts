// Which of a statement's resources can be of a given type.
import type { Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import type { ResourceType, Target } from "../../reference/aws/types.js";
import { cached, memoizeLast } from "../../support/collections.js";
import { literal, UNKNOWN, widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { arnPattern, canBe, isEverywhere, parseArn } from "./arn.js";

// Tells the source of an EC2 copy from the new resource, by the last field of an ARN.

/** The resource field of every request on this side of a copy, as a pattern. Undefined where any name of the type will do. */
export function sideNameOf({ type, copy }: Target): string | undefined {
  if (copy?.idPrefix === undefined) return undefined;
  return `${type.heads[0] ?? ""}${copy.side === "source" ? `${copy.idPrefix}*` : literal("*")}`;
}

/** Whether a resource of the target's type can be on the target's side. `snapshot/*` can be on both. */
export function canBeOnSide({ masked }: Text, target: Target): boolean {
  if (target.copy?.idPrefix === undefined) return true;
  const written = parseArn(masked.replaceAll("${*}", literal("*"))).fields?.resource;
  if (written === undefined) return true;
  // An id that is merely misspelt is taken for the source's, and left to `invalid-arn`.
  if (target.copy.side === "source") return !written.endsWith(literal("*"));
  return overlaps(widest(written), sideNameOf(target) ?? "*");
}

/** Only `*` matches the resource of an action that has no type, though an unknown value may be `*`. */
export function canBeTarget(resource: Text, target: Target | undefined): boolean {
  const pattern = arnPattern(resource);
  if (target) return canBe(pattern, target.type) && canBeOnSide(resource, target);
  return /^\*+$/.test(pattern.text.replaceAll(UNKNOWN, "*"));
}

function findResourcesFor({ resources, node, principals }: Statement, target: Target | undefined): readonly Value[] {
  if (!resources) return principals ? [stringNode("*", node.span)] : [];
  if (!resources.isNegated) {
    const { values } = resources;
    return values.length === 1 && values[0]?.masked === "*"
      ? values
      : values.filter((value) => canBeTarget(value, target));
  }
  const excludesAll = (value: Value): boolean =>
    target ? isEverywhere(arnPattern(value), target.type) : value.written === "*";
  return resources.values.some(excludesAll) ? [] : [stringNode("*", resources.member.key.span)];
}

type ResourceKind = ResourceType | Target | undefined;

/** The same for two targets that take the same resources. That is their type, except for the two sides of a copy. */
export function kindOfResource(target: Target | undefined): ResourceKind {
  return target?.copy ? target : target?.type;
}

// A statement's actions share their types, and are asked about one after another.
const resourcesByType = memoizeLast<Statement, Map<ResourceKind, readonly Value[]>>(() => new Map());

/** The statement's resources that can be of this type. `NotResource`, or no resource at all, counts as `*`. */
export function resourcesFor(statement: Statement, target: Target | undefined): readonly Value[] {
  return cached(resourcesByType(statement), kindOfResource(target), () => findResourcesFor(statement, target));
}
