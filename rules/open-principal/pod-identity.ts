import { entryForId } from "../../src/access/grants/actions.js";
import { serviceIn } from "../../src/reference/aws/service-principals.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { isOpaque } from "../../src/policy/tree.js";
import { POD_IDENTITY } from "../../src/reference/roles/oidc.js";
import { callerNote, cite, unseenBy, type Unseen } from "../shared/helpers.js";
import type { FindingOf, Messages } from "../rule.js";

const TAG_SESSION = "sts:TagSession";

export const POD_IDENTITY_MESSAGES = {
  "no-tag-session": ({ unseen }: { unseen: Unseen }) => ({
    summary: "EKS Pod Identity is allowed `sts:AssumeRole` without `sts:TagSession`.",
    consequence: `EKS tags each session unless the association turns that off, so the pods get no credentials.${callerNote(unseen)}`,
    help: "Add `sts:TagSession` to the statement's actions.",
    citations: [POD_IDENTITY.source, cite(TAG_SESSION)],
  }),
} satisfies Messages;

function namesPods({ principals }: Statement): boolean {
  return (
    principals?.isNegated === false &&
    principals.values.some(({ type, value }) => type === "Service" && serviceIn(value.masked) === POD_IDENTITY.service)
  );
}

function mayLetPodsTag(statement: Statement): boolean {
  const { effect, actions, principals } = statement;
  const mayName =
    namesPods(statement) ||
    principals?.values.some(({ type, value }) => value.written === "*" || (type === "Service" && isOpaque(value)));
  const mayTag = actions?.known !== actions?.values || entryForId(statement, TAG_SESSION.toLowerCase()) !== undefined;
  return effect !== "Deny" && mayName === true && mayTag;
}

/** Reports a role that EKS Pod Identity cannot assume, because its trust policy lacks `sts:TagSession`. */
export function podsWithoutTags(
  policy: Policy,
  statement: Statement,
): FindingOf<typeof POD_IDENTITY_MESSAGES> | undefined {
  const entry = namesPods(statement) ? entryForId(statement, "sts:assumerole") : undefined;
  if (!entry || policy.statements.some(mayLetPodsTag)) return undefined;
  const unseen = unseenBy(policy, []);
  // Repair only if EKS is the sole principal: adding the action would let the others set session tags too.
  const isRepairable = statement.principals?.values.length === 1 && statement.actions?.isNegated === false;
  return {
    severity: "warning",
    statement,
    span: entry.span,
    subject: "pod identity",
    actions: [TAG_SESSION],
    messageId: "no-tag-session",
    data: { unseen },
    repair: isRepairable ? { kind: "add-action", name: TAG_SESSION } : undefined,
  };
}
