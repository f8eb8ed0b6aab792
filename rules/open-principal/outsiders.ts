// Decides whether a statement of a trust or resource policy keeps out strangers: callers from unrelated AWS accounts.
import { allValuesAre, failsWhenAbsent } from "../../src/policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { ALWAYS_SIGNED_KEYS, CALLER_COUNTERPARTS, isMetByAnyone } from "../../src/reference/keys/outsider.js";
import { actionsHold, entryForId, grantingEntries } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { narrowsValues, requiresKey } from "../../src/access/conditions/guards.js";

/** Whether a stranger can own a resource that matches the ARN: its account is `*` or, for S3, its bucket name is `*`. */
function isAnyonesArn(value: Value): boolean {
  const { fields } = arnPattern(value);
  if (!fields) return false;
  return fields.service === "s3" ? fields.account.length < 2 && fields.resource === "*" : fields.account === "*";
}

function admitsStrangers({ name, operator, values }: Condition): boolean {
  if (operator?.family === "IpAddress") return values.some(({ written }) => /^(0\.0\.0\.0|::)\/0$/.test(written));
  return /^aws:(principal|source)arn$/.test(name) && operator?.comparison === "Like" && values.some(isAnyonesArn);
}

/** Whether a condition tells no stranger from an insider. One that compares the caller with the resource's owner does. */
function isBlindToCaller({ name, values }: Condition): boolean {
  const counterpart = CALLER_COUNTERPARTS.get(name);
  return isMetByAnyone(name) && !values.some(({ written }) => written.toLowerCase() === counterpart);
}

/** Whether a condition of an `Allow` may keep strangers out. A key that we do not know gets the benefit of the doubt. */
export function keepsStrangersOut(condition: Condition, { conditions }: Statement): boolean {
  const { name, operator } = condition;
  if (isBlindToCaller(condition) || tagRoleOf(name) === "request") return false;
  // A `Null` test that an `aws:` key exists stops nobody, as strangers have organisations and VPCs too. On other keys it may.
  if (operator?.family === "Null") return !name.startsWith("aws:") && failsWhenAbsent(condition);
  if (operator?.family === "Bool" && allValuesAre(condition, "false")) return false;
  return (
    narrowsValues(condition) &&
    !admitsStrangers(condition) &&
    (requiresKey(conditions, name) || ALWAYS_SIGNED_KEYS.has(name))
  );
}

function mayStopStrangers({ effect, principals, conditions, hasUnknownConditions }: Statement): boolean {
  if (effect === "Allow" || !principals) return false;
  const isForAll =
    principals.isNegated || principals.values.some(({ type, value }) => value.written === "*" || type === "Federated");
  return isForAll && (hasUnknownConditions || conditions.length === 0 || !conditions.every(isBlindToCaller));
}

/** The `Action` entries of `allow` that strangers keep, because no `Deny` in the policy could block them. */
export function undeniedEntries({ statements }: Policy, allow: Statement): readonly Value[] {
  const denies = statements.filter(mayStopStrangers);
  const takesBack = (deny: Statement, { masked }: Value): boolean => {
    const entry = entryForId(deny, masked.toLowerCase());
    return entry !== undefined && (deny.actions?.isNegated === true || actionsHold(entry.masked, masked));
  };
  // In a bucket's policy, `"Action": "*"` grants only S3 actions, so a `Deny` of `s3:*` cancels all of it.
  const isWhole = (deny: Statement): boolean => grantingEntries(deny).some(({ masked }) => masked.endsWith(":*"));
  return grantingEntries(allow).filter(
    (entry) => !denies.some((deny) => takesBack(deny, entry) || (entry.masked === "*" && isWhole(deny))),
  );
}

/** The value that opens the statement to everyone: the `*` in `Principal`, or the first value in `NotPrincipal`. */
export function everyoneIn({ principals }: Statement): Value | undefined {
  const star = principals?.values.find(({ type, value }) => value.written === "*" && (type === "*" || type === "AWS"));
  if (!principals?.isNegated) return star?.value;
  return star ? undefined : principals.values[0]?.value;
}

/** Whether the condition confines a statement to a function's URL, and does not ask that the URL be one that needs a signature. */
export function isForPublicUrl(condition: Condition): boolean {
  const wanted = { "lambda:functionurlauthtype": "none", "lambda:invokedviafunctionurl": "true" }[condition.name];
  return condition.values.some(({ written }) => written.toLowerCase() === wanted);
}
