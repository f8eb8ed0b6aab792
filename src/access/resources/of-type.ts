// Finds the entries of a statement's `Resource` that can match a given resource type.
import type { Statement, Value } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import type { ResourceType, Target } from "../../reference/aws/types.js";
import { cached, memoizeWeakly } from "../../support/collections.js";
import { literal, UNKNOWN, widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { arnPattern, canBe, isEverywhere, parseArn, type ArnPattern } from "./arn.js";

/**
 * A call such as `ec2:CopySnapshot` is authorised twice: on the original and on the new copy. Returns the ARN's resource field for
 * this target: `snapshot/snap-*` for the original, `snapshot/` and a literal `*` for the copy. Undefined for a call that is no copy.
 */
export function sideNameOf({ type, copy }: Target): string | undefined {
  if (copy?.idPrefix === undefined) return undefined;
  return `${type.heads[0] ?? ""}${copy.side === "source" ? `${copy.idPrefix}*` : literal("*")}`;
}

/** For a call such as `ec2:CopySnapshot`, whether an ARN can match `target`: the original or the copy. `snapshot/*` matches both. */
export function canBeOnSide({ masked }: Text, target: Target): boolean {
  if (target.copy?.idPrefix === undefined) return true;
  const written = parseArn(masked.replaceAll("${*}", literal("*"))).fields?.resource;
  if (written === undefined) return true;
  // An ARN with any id, even a misspelt one, counts as the original; only a literal `*` is the copy. `invalid-arn` reports typos.
  if (target.copy.side === "source") return !written.endsWith(literal("*"));
  return overlaps(widest(written), sideNameOf(target) ?? "*");
}

function fitsTarget(resource: Text, pattern: ArnPattern, target: Target | undefined): boolean {
  if (target) return canBe(pattern, target.type) && canBeOnSide(resource, target);
  return !pattern.fields && /^\*+$/.test(pattern.text.replaceAll(UNKNOWN, "*"));
}

/** Whether a `Resource` entry can match a resource type. If the action takes none, only `*` can, or a value that may be `*`. */
export function canBeTarget(resource: Text, target: Target | undefined): boolean {
  return fitsTarget(resource, arnPattern(resource), target);
}

type ResourceKind = ResourceType | Target | undefined;

/** A cache key: the resource type, except that the original and the copy in a call such as `ec2:CopySnapshot` get a key each. */
export function kindOfResource(target: Target | undefined): ResourceKind {
  return target?.copy ? target : target?.type;
}

// Each rule asks about the same list, for actions that often share resource types.
const sorterOf = memoizeWeakly((values: readonly Value[]) => ({
  patterns: values.map(arnPattern),
  byKind: new Map<ResourceKind, readonly Value[]>(),
}));

function fitting(values: readonly Value[], target: Target | undefined): readonly Value[] {
  if (values.length === 1 && values[0]?.masked === "*") return values;
  const { patterns, byKind } = sorterOf(values);
  return cached(byKind, kindOfResource(target), () =>
    values.filter((value, index) => fitsTarget(value, patterns[index] ?? arnPattern(value), target)),
  );
}

/** The `Resource` entries that can match this type. `NotResource`, or a `Principal` with no `Resource`, counts as `*`. */
export function resourcesFor({ resources, node, principals }: Statement, target: Target | undefined): readonly Value[] {
  if (!resources) return principals ? [stringNode("*", node.span)] : [];
  if (!resources.isNegated) return fitting(resources.values, target);
  const excludesAll = (value: Value): boolean =>
    target ? isEverywhere(arnPattern(value), target.type) : value.written === "*";
  return resources.values.some(excludesAll) ? [] : [stringNode("*", resources.member.key.span)];
}
