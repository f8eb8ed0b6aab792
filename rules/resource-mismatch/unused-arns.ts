import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { resourceTypesOf } from "../../src/reference/aws/actions.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import { MISTAKEN_TYPES } from "../../src/reference/resources/identifiers.js";
import type { Action } from "../../src/reference/aws/types.js";
import { collect } from "../../src/support/collections.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { overlaps } from "../../src/support/wildcard.js";
import { actionsOf, entryFor, listedEntries, targetsOf } from "../../src/access/grants/actions.js";
import { arnPattern, canBe, isTypeWide } from "../../src/access/resources/arn.js";
import { doubtAbout } from "../../src/advice/mismatch.js";
import { canBeTarget, resourcesFor } from "../../src/access/resources/of-type.js";
import { typedValue } from "../../src/access/resources/typed.js";

/**
 * The resources that no action of `statement` takes. `statement` must come from `typedStatement`. Empty unless every
 * action is known and at least one resource is usable.
 */
export function unusedArns(statement: Statement): Value[] {
  const values = statement.resources?.values ?? [];
  const entries = listedEntries(statement);
  if (values.length < 2 || entries.length !== statement.actions?.values.length) return [];
  const left = new Set(values);
  for (const entry of entries) {
    const actions = actionsOf(entry);
    if (actions.length === 0) return [];
    for (const action of actions) {
      for (const target of targetsOf(action)) for (const value of resourcesFor(statement, target)) left.delete(value);
      if (left.size === 0) return [];
    }
  }
  const actions = collect(entries, actionsOf);
  const mayWork = (value: Value): boolean =>
    actions.some(
      (action) =>
        doubtAbout(action, [value]) !== undefined ||
        (hasSeveralPages(action.service) && arnPattern(value).service === action.service),
    );
  return left.size === values.length ? [] : [...left].filter((value) => !mayWork(value));
}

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
  // An unknown ARN may be the same resource. So may one given by name in one place and by reference in the other.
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
