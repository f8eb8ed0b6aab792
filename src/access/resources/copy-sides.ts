// Tells the source of an EC2 copy from the new resource, by the last field of an ARN.
import type { Text } from "../../policy/text.js";
import type { Target } from "../../reference/aws/types.js";
import { literal, widest } from "../../support/masks.js";
import { overlaps } from "../../support/wildcard.js";
import { parseArn } from "./arn.js";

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
