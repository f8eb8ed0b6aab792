// Which of a statement's resources can be of a given type.
import type { Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import type { ResourceType, Target } from "../../reference/aws/types.js";
import { cached, memoizeLast } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { arnPattern, canBe, isEverywhere } from "./arn.js";
import { canBeOnSide } from "./copy-sides.js";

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

/** The same for two targets that take the same resources. That is their type, except for the two sides of a copy. */
export function kindOfResource(target: Target | undefined): ResourceType | Target | undefined {
  return target?.copy ? target : target?.type;
}

// A statement's actions share their types, and are asked about one after another.
const resourcesByType = memoizeLast<Statement, Map<ResourceType | Target | undefined, readonly Value[]>>(
  () => new Map(),
);

/** The statement's resources that can be of this type. `NotResource`, or no resource at all, counts as `*`. */
export function resourcesFor(statement: Statement, target: Target | undefined): readonly Value[] {
  return cached(resourcesByType(statement), kindOfResource(target), () => findResourcesFor(statement, target));
}
