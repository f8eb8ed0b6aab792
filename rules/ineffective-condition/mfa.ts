// Finds a `Deny` that is meant to enforce MFA, but that does not apply to a request which lacks the MFA keys.
import { requiresKey } from "../../src/access/conditions/guards.js";
import { holdsFor, holdsWithoutKey } from "../../src/access/conditions/keys.js";
import { actionsOf, grantingEntries } from "../../src/access/grants/actions.js";
import { piecesWith } from "../../src/deployment/documents.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { GUIDE } from "../../src/reference/aws/citations.js";
import { MFA_AGE, MFA_PRESENT, MFA_SOURCE } from "../../src/reference/keys/enforcement.js";
import { collect } from "../../src/support/collections.js";
import { widest } from "../../src/support/masks.js";
import { code } from "../../src/support/phrases.js";
import { overlaps } from "../../src/support/wildcard.js";
import type { Context, FindingOf, Messages } from "../rule.js";
import { written } from "../shared/helpers.js";
import { citationsOf, type Tested } from "./values.js";

export const MFA_MESSAGES = {
  "mfa-key-absent": (data: Tested & { isAge: boolean }) => ({
    summary: `${code(data.operator)} fails when ${code(data.key)} is absent, as it is for ${data.isAge ? "every request without MFA" : "a user's long-term access keys"}.`,
    consequence: data.isAge
      ? "This `Deny` stops a caller whose MFA is old, and not one who used none."
      : "This `Deny` does not stop a caller who has such keys and no MFA.",
    help: `Test the key with ${code(`${data.operator}IfExists`)}.`,
    citations: [...citationsOf(data, GUIDE.operators), MFA_SOURCE],
  }),
} satisfies Messages;

const A_YEAR = String(365 * 24 * 60 * 60);

function isOnMfa({ name }: Condition): boolean {
  return name === MFA_PRESENT || name === MFA_AGE;
}

/** Whether the condition holds for missing or stale MFA and fails for fresh MFA, yet also fails when its key is absent. */
function missesAbsence(condition: Condition): boolean {
  const [weak, sound] = condition.name === MFA_AGE ? [A_YEAR, "0"] : ["false", "true"];
  return (
    isOnMfa(condition) &&
    condition.operator?.set === undefined &&
    holdsWithoutKey(condition) === "no" &&
    // A limit on the age is often a parameter, so there the operator alone shows what is meant.
    (condition.operator?.comparison.startsWith("GreaterThan") === true ||
      (holdsFor(condition, [weak]) === "yes" && holdsFor(condition, [sound]) === "no"))
  );
}

function mayShareActions(a: Statement, b: Statement): boolean {
  const patternsOf = ({ actions }: Statement): string[] =>
    actions?.isNegated === false ? actions.values.map(({ masked }) => widest(masked.toLowerCase())) : ["*"];
  return patternsOf(a).some((one) => patternsOf(b).some((other) => overlaps(one, other)));
}

/** Whether a request without the MFA keys may be stopped anyway: by another `Deny`, or because every `Allow` requires MFA. */
function isStoppedAnyway(deny: Statement, statements: readonly Statement[]): boolean {
  const related = statements.filter((each) => each !== deny && mayShareActions(deny, each));
  const allows = related.filter(({ effect }) => effect === "Allow");
  const deniesAbsence = ({ effect, conditions }: Statement): boolean =>
    effect === "Deny" && conditions.some((each) => isOnMfa(each) && holdsWithoutKey(each) !== "no");
  const requiresMfa = ({ conditions }: Statement): boolean =>
    requiresKey(conditions, MFA_PRESENT) || requiresKey(conditions, MFA_AGE);
  return related.some(deniesAbsence) || (allows.length > 0 && allows.every(requiresMfa));
}

/** Whether the statement binds only roles. A role has no long-term keys, and its trust policy is where MFA is asked for. */
function isForRoles({ principals, conditions }: Statement, { holders }: Context): boolean {
  const isRole = ({ masked }: { masked: string }): boolean => /:(assumed-)?role\/|^AssumedRole$/.test(masked);
  const picksRoles = ({ name, operator, values }: Condition): boolean =>
    /^aws:principal(arn|type)$/.test(name) && operator?.isNegated === false && values.every(isRole);
  return (
    holders.every(({ type }) => type === "role" || type === "permission-set") ||
    (principals?.isNegated === false && principals.values.every(({ value }) => isRole(value))) ||
    conditions.some(picksRoles)
  );
}

export function mfaFindings(statement: Statement, policy: Policy, context: Context): FindingOf<typeof MFA_MESSAGES>[] {
  const condition = statement.effect === "Deny" ? statement.conditions.find(missesAbsence) : undefined;
  if (!condition || isForRoles(statement, context)) return [];
  const policies = [...piecesWith(context.deployment, policy), ...context.holders.flatMap((each) => each.policies)];
  const statements = policies.flatMap((each) => each.statements);
  if (isStoppedAnyway(statement, statements)) return [];
  const entries = grantingEntries(statement);
  return [
    {
      severity: "warning",
      statement,
      span: condition.key.span,
      subject: `absent ${condition.name}`,
      actions: written(entries),
      inference: {
        repair: {
          kind: "like-operator",
          condition: statement.conditions.indexOf(condition),
          name: `${condition.operatorName.written}IfExists`,
        },
        basis: "The `Deny` will also stop callers that use no MFA. Check that no automation depends on them.",
      },
      messageId: "mfa-key-absent",
      data: {
        operator: condition.operatorName.written,
        key: condition.key.written,
        actionId: collect(entries, actionsOf)[0]?.id,
        isAge: condition.name === MFA_AGE,
      },
    },
  ];
}
