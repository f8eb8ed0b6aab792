// Tells whether two ARNs are about the same bucket, table or the like, and so whether a dead one's purpose is met anyway.
import { entryFor } from "../../src/access/grants/actions.js";
import { arnPattern, canBe, isTypeWide } from "../../src/access/resources/arn.js";
import { canBeTarget } from "../../src/access/resources/of-type.js";
import { typedValue } from "../../src/access/resources/typed.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import type { Action } from "../../src/reference/aws/types.js";
import { MISTAKEN_TYPES } from "../../src/reference/resources/identifiers.js";
import { collect } from "../../src/support/collections.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { overlaps } from "../../src/support/wildcard.js";

/** The name of the parent resource in an ARN, as written: the bucket of an object, or the table of a stream. */
function rootOf({ written }: Value): string {
  const [, bucket] = /^arn:[^/]*?:s3:::([^/]*)/.exec(written) ?? [];
  if (bucket !== undefined) return bucket;
  const [, reference] = /^\$\{([^}]*?)(?:\.\w+)?\}/.exec(written) ?? [];
  return (
    reference ??
    written.replace(/^.*?:(stateMachine|execution|express):|[/:][/:*]*$|(:log-stream:|\/(index|stream)\/).*/g, "")
  );
}

function isRelated(unused: Value, working: Value): boolean {
  const [a, b] = [rootOf(unused), rootOf(working)];
  const [pattern, other] = [arnPattern(typedValue(unused)), arnPattern(typedValue(working))];
  // Assume the same resource if either ARN is unknown, or if one is a literal name and the other a reference like `${Bucket.Arn}`.
  if (!other.fields || !pattern.fields) return true;
  if (pattern.service !== other.service) return false;
  const isMixed = (typedValue(unused) === unused) !== (typedValue(working) === working);
  const holdsChild =
    pattern.fields.resource !== "" &&
    ["/", ":"].some((step) => overlaps(widest(other.text), `${widest(pattern.text)}${step}*`));
  return isMixed || overlaps(a, b) || (typedValue(unused) === unused && !pattern.text.includes(UNKNOWN) && holdsChild);
}

/** Whether the ARN names one resource of a type often confused with the action's, such as a bucket for its objects. */
export function isMistakenFor(value: Value, { targets }: Action): boolean {
  const pattern = arnPattern(typedValue(value));
  return (
    targets.some(({ type }) => type.service === pattern.service) &&
    resourceTypesOf(pattern.service).some(
      (type) =>
        MISTAKEN_TYPES.has(`${pattern.service}:${type.name}`) && canBe(pattern, type) && !isTypeWide(pattern, type),
    )
  );
}

/** Whether some statement covers what the `unused` ARN was meant for, as when `bucket/*` is listed beside `bucket`. */
export function isReachedAnyway(holders: readonly Holder[], own: Statement, unused: Value, action: Action): boolean {
  const statements = [own, ...collect(holders, ({ policies }) => collect(policies, ({ statements }) => statements))];
  return statements.some(
    (statement) =>
      statement.effect === own.effect &&
      entryFor(statement, action) !== undefined &&
      statement.resources?.values.some(
        (value) => action.targets.some((target) => canBeTarget(typedValue(value), target)) && isRelated(unused, value),
      ),
  );
}
