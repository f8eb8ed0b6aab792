// Finds a `Deny` that enforces TLS on a bucket's objects but not on the bucket, or the other way round.
import { holdsFor } from "../../src/access/conditions/keys.js";
import { entryForId } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { typedValue } from "../../src/access/resources/typed.js";
import { asAuthored, pasted, pasteStyleOf } from "../../src/advice/pasting.js";
import { piecesWith } from "../../src/deployment/documents.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { resolved } from "../../src/policy/references.js";
import { partsOf, textOf, type Text } from "../../src/policy/text.js";
import { TLS_KEYS } from "../../src/reference/keys/enforcement.js";
import { VALIDATED_RESOURCES } from "../../src/reference/validated-resources.js";
import { collect } from "../../src/support/collections.js";
import { UNKNOWN, widest } from "../../src/support/masks.js";
import { code } from "../../src/support/phrases.js";
import { hasWildcard, overlaps } from "../../src/support/wildcard.js";
import { detached } from "../repairs.js";
import type { Context, FindingOf, Messages } from "../rule.js";
import { cite } from "../shared/helpers.js";

type Side = "bucket" | "object";

/** For each side, the everyday action that shows whether a statement is meant for that side. */
const EXAMPLES: Record<Side, string> = { bucket: "s3:ListBucket", object: "s3:GetObject" };

export const TLS_MESSAGES = {
  "tls-on-one-side": ({ key, missing, arn }: { key: string; missing: Side; arn: string }) => ({
    summary: `This \`Deny\` tests ${code(key)} for ${missing === "bucket" ? "a bucket's objects, but not for the bucket" : "a bucket, but not for its objects"}.`,
    consequence: `Calls such as ${code(EXAMPLES[missing])} still work over a connection that it is meant to refuse.`,
    help: `Add ${arn} to the statement's resources.`,
    citations: [cite(EXAMPLES[missing])],
  }),
} satisfies Messages;

function refusesWeakTls(condition: Condition): boolean {
  const values = TLS_KEYS.get(condition.name);
  return (
    values !== undefined && holdsFor(condition, [values.weak]) !== "no" && holdsFor(condition, [values.sound]) !== "yes"
  );
}

/** What follows `arn:aws:s3:::` in the value. A leading unknown stays, since it may be a bucket's ARN. */
function pathOf(value: Value): string {
  return resolved(value).masked.replace(/^arn:[^:]*:s3:[^:]*:[^:]*:/, "");
}

/** The bucket of which the value names just one side: the bucket itself, or all of its objects. */
function halfOf(value: Value, isForS3: boolean): { bucket: string; missing: Side } | undefined {
  const isArn = /^arn:[^:]*:s3:::/.test(typedValue(value).masked);
  const [, bucket, objects] = /^([^/:]+)(\/\*)?$/.exec(pathOf(value)) ?? [];
  if (bucket === undefined) return undefined;
  if (objects)
    return isArn || (isForS3 && typedValue(value).masked === `${UNKNOWN}/*`)
      ? { bucket, missing: "bucket" }
      : undefined;
  // A `*` in a bucket's name runs on into the keys of its objects.
  return isArn && !bucket.includes("*") ? { bucket, missing: "object" } : undefined;
}

function otherSideOf(value: Value, missing: Side): Text {
  const typed = asAuthored(value);
  if (missing === "object") return detached(textOf([...partsOf(typed), "/*"]));
  const objects = typed.masked.endsWith("/*") ? typed : value;
  return detached(textOf(partsOf(objects, 0, objects.masked.length - "/*".length)));
}

function mayCover(value: Value, bucket: string, side: Side): boolean {
  const path = pathOf(value);
  if (path.startsWith("arn:")) return overlaps(widest(path), `arn:*:s3:::${side === "bucket" ? "" : "*/"}*`);
  if (side === "bucket") return !path.includes("/") && overlaps(widest(path), widest(bucket));
  const isWhollyUnknown = arnPattern(typedValue(value)).fields === undefined;
  return (isWhollyUnknown || /[/*]/.test(path)) && overlaps(widest(path), `${widest(bucket)}/*`);
}

export function tlsFindings(statement: Statement, policy: Policy, context: Context): FindingOf<typeof TLS_MESSAGES>[] {
  const { effect, resources, conditions } = statement;
  const condition = effect === "Deny" ? conditions.find(refusesWeakTls) : undefined;
  if (!condition || resources?.isNegated !== false) return [];
  const entryOn = (each: Statement, side: Side): Value | undefined => entryForId(each, EXAMPLES[side].toLowerCase());
  const entries = { bucket: entryOn(statement, "bucket"), object: entryOn(statement, "object") };
  if (!entries.bucket || !entries.object) return [];
  const isForS3 = policy.attachedTo === VALIDATED_RESOURCES.bucket || /^s3:/i.test(entries.bucket.written);
  const denies = [...piecesWith(context.deployment, policy), ...context.holders.flatMap((each) => each.policies)]
    .flatMap((each) => each.statements)
    .filter((each) => each.effect === "Deny" && each.conditions.some(({ name }) => name === condition.name));
  return collect(resources.values, (value) => {
    const half = halfOf(value, isForS3);
    const entry = half && entries[half.missing];
    if (!half || !entry) return undefined;
    const { bucket, missing } = half;
    const isNegated = statement.actions?.isNegated === true;
    const covers = (deny: Statement): boolean =>
      entryOn(deny, missing) !== undefined &&
      (deny.resources?.isNegated !== false || deny.resources.values.some((each) => mayCover(each, bucket, missing)));
    // `resource-mismatch` reports an action that is listed by name and has no resource of its type.
    if (!(isNegated || hasWildcard(entry.written)) || denies.some(covers)) return undefined;
    const arn = otherSideOf(value, missing);
    const repair = { kind: "replace-resource", resource: undefined, arns: [arn], widens: false } as const;
    return {
      inference: { repair, basis: "The `Deny` will cover more calls. Check that every client uses TLS." },
      severity: "warning",
      statement,
      span: value.span,
      subject: `${missing} ${condition.name} ${value.written}`,
      actions: [isNegated ? EXAMPLES[missing] : entry.written],
      resourceTypes: [missing],
      messageId: "tls-on-one-side",
      data: { key: condition.key.written, missing, arn: pasted(arn, pasteStyleOf(policy)) },
    } as const;
  });
}
