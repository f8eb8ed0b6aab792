// The `kms-create-grant` rule: `kms:CreateGrant` without the conditions that limit grants to an AWS service.
import { boundsOf } from "../src/access/grants/bounds.js";
import { grantsOf, type Grant } from "../src/access/grants/grants.js";
import { isGuardedBy } from "../src/access/conditions/guards.js";
import { allValuesAre } from "../src/policy/conditions.js";
import { knownAction } from "../src/reference/aws/actions.js";
import { collect } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import { callerNote, cite, granted, isAloneIn, unseenBy, wildcardAdvice, type Unseen } from "./shared/helpers.js";
import type { FindingOf, Messages, Rule, Wording } from "./rule.js";

const ACTION = "kms:CreateGrant";
const FOR_AWS_RESOURCE = '`"Bool": { "kms:GrantIsForAWSResource": "true" }`';
const VIA_SERVICE = '`"StringLike": { "kms:ViaService": "SERVICE.*.amazonaws.com" }`';

interface Lacking {
  readonly entry: string;
  /** `kms:ViaService` or `kms:GrantIsForAWSResource`, if the statement tests it in a way that limits nothing, as with `IfExists`. */
  readonly failedKey: string | undefined;
  readonly mustSplit: boolean;
  readonly unseen: Unseen;
}

function message(lack: string, harm: string, addition: string): (data: Lacking) => Wording {
  return ({ entry, failedKey, mustSplit, unseen }) => ({
    summary: `${granted(ACTION, entry)} is granted ${lack}.`,
    consequence: `${failedKey ? `The condition on ${code(failedKey)} is no guard, since it admits too much or holds without the key. ` : ""}${harm}${callerNote(unseen)}`,
    help: `${wildcardAdvice(ACTION, entry)}${mustSplit ? "Give `kms:CreateGrant` a statement of its own, since the grant key would stop the other actions, and add" : "Add"} ${addition}.`,
    citations: [cite(ACTION)],
  });
}

const MESSAGES = {
  unguarded: message(
    "with neither `kms:GrantIsForAWSResource` nor `kms:ViaService`",
    "The holder can delegate use of the key to anyone, in any account.",
    `${FOR_AWS_RESOURCE} and ${VIA_SERVICE}`,
  ),
  "grantee-only": message(
    "for direct use, with only the grantee limited",
    "The holder can delegate the key without an AWS service. That is a real need across accounts, and otherwise a risk.",
    `${FOR_AWS_RESOURCE} and ${VIA_SERVICE}, unless direct grants are intended`,
  ),
  "any-service": message(
    "without a `kms:ViaService` condition",
    "Any service that is integrated with KMS can be given the key, not only the one that needs it.",
    VIA_SERVICE,
  ),
  "via-service-only": message(
    "without `kms:GrantIsForAWSResource`",
    "`kms:ViaService` already blocks direct grants, but some reviewers ask for both keys.",
    FOR_AWS_RESOURCE,
  ),
  "via-any-service": message(
    "through any AWS service",
    "`aws:ViaAWSService` already blocks direct grants, but does not say which service may be given the key.",
    VIA_SERVICE,
  ),
} satisfies Messages;

const SEVERITY_OF = {
  unguarded: "error",
  "grantee-only": "warning",
  "any-service": "warning",
  "via-service-only": "info",
  "via-any-service": "info",
} as const;

export const kmsCreateGrant: Rule = {
  id: "kms-create-grant",
  description: "`kms:CreateGrant` is granted without `kms:GrantIsForAWSResource` or `kms:ViaService`",
  severity: "error",
  kinds: ["identity"],
  judgesExcess: true,
  messages: MESSAGES,
  check: (policy, { holders }) =>
    collect(grantsOf([policy], knownAction(ACTION)), (grant) => judge(grant, unseenBy(policy, holders))),
};

function judge(grant: Grant, unseen: Unseen): FindingOf<typeof MESSAGES> | undefined {
  const { statement, entry, action } = grant;
  const needsAwsResource =
    isGuardedBy(grant, "kms:grantisforawsresource", (guard) => allValuesAre(guard, "true")) === "no";
  const needsViaService = isGuardedBy(grant, "kms:viaservice") === "no";
  if (!needsAwsResource && !needsViaService) return undefined;
  const limitsGrantee = ["kms:granteeprincipal", "kms:granteeserviceprincipal"].some(
    (key) => isGuardedBy(grant, key) === "yes",
  );
  const withNeither = limitsGrantee ? "grantee-only" : "unguarded";
  const isViaAws = isGuardedBy(grant, "aws:viaawsservice", (guard) => allValuesAre(guard, "true")) === "yes";
  const withoutService = isViaAws ? "via-any-service" : needsAwsResource ? withNeither : "any-service";
  const messageId = needsViaService ? withoutService : "via-service-only";
  const failed = statement.conditions.find(
    ({ name }) =>
      (name === "kms:viaservice" && needsViaService) || (name === "kms:grantisforawsresource" && needsAwsResource),
  );
  return {
    severity: SEVERITY_OF[messageId],
    statement,
    span: entry.span,
    messageId,
    data: {
      entry: entry.written,
      failedKey: failed?.key.written,
      mustSplit: needsAwsResource && !isAloneIn(statement, action),
      unseen,
    },
    actions: [ACTION],
    resourceTypes: ["key"],
    ...boundsOf(grant),
    // A condition on the grantee shows that direct grants are intended. The repair would block them, so none is offered.
    repair: messageId === "grantee-only" ? undefined : { kind: "grant-guards", needsAwsResource, needsViaService },
  };
}
