import { grantsOf, type Grant } from "../src/access/grants.js";
import { guardsAmong } from "../src/access/guards.js";
import { allValuesAre } from "../src/policy/conditions.js";
import type { Policy } from "../src/policy/model.js";
import { knownAction } from "../src/reference/actions.js";
import { citeAction } from "../src/reference/citations.js";
import type { Action } from "../src/reference/types.js";
import { code } from "../src/support/phrases.js";
import { callerNote, granted, isAloneIn, written } from "./helpers.js";
import type { Problem, Rule, Severity } from "./rule.js";

const FOR_AWS_RESOURCE = '`"Bool": { "kms:GrantIsForAWSResource": "true" }`';
const VIA_SERVICE = '`"StringLike": { "kms:ViaService": "SERVICE.*.amazonaws.com" }`';

const VERDICTS = {
  unguarded: {
    severity: "error",
    lack: "with neither `kms:GrantIsForAWSResource` nor `kms:ViaService`",
    consequence: "The holder can delegate use of the key to anyone, in any account.",
    addition: `${FOR_AWS_RESOURCE} and ${VIA_SERVICE}`,
  },
  granteeOnly: {
    severity: "warning",
    lack: "for direct use, with only the grantee limited",
    consequence:
      "The holder can delegate the key without an AWS service. That is a real need across accounts, and otherwise a risk.",
    addition: `${FOR_AWS_RESOURCE} and ${VIA_SERVICE}, unless direct grants are intended`,
  },
  anyService: {
    severity: "warning",
    lack: "without a `kms:ViaService` condition",
    consequence: "Any service that is integrated with KMS can be given the key, not only the one that needs it.",
    addition: VIA_SERVICE,
  },
  viaServiceOnly: {
    severity: "info",
    lack: "without `kms:GrantIsForAWSResource`",
    consequence: "`kms:ViaService` already blocks direct grants, but some reviewers ask for both keys.",
    addition: FOR_AWS_RESOURCE,
  },
} satisfies Record<string, { severity: Severity; lack: string; consequence: string; addition: string }>;

export const kmsCreateGrant: Rule = {
  id: "kms-create-grant",
  description: "`kms:CreateGrant` is granted without `kms:GrantIsForAWSResource` or `kms:ViaService`",
  severity: "error",
  kinds: ["identity"],
  check(policy) {
    const action = knownAction("kms:CreateGrant");
    return grantsOf([policy], action).flatMap((grant) => judge(policy, action, grant) ?? []);
  },
};

function judge(
  policy: Policy,
  action: Action,
  { statement, entry, resources, conditions }: Grant,
): Problem | undefined {
  const guards = guardsAmong(conditions);
  const isForAwsResource = guards.some(
    (guard) => guard.name === "kms:grantisforawsresource" && allValuesAre(guard, "true"),
  );
  const isViaService = guards.some(({ name }) => name === "kms:viaservice");
  if (statement.hasUnknownConditions || (isForAwsResource && isViaService)) return undefined;
  const limitsGrantee = guards.some(
    ({ name }) => name === "kms:granteeprincipal" || name === "kms:granteeserviceprincipal",
  );
  const verdict = isViaService
    ? "viaServiceOnly"
    : isForAwsResource
      ? "anyService"
      : limitsGrantee
        ? "granteeOnly"
        : "unguarded";
  const { severity, lack, consequence, addition } = VERDICTS[verdict];
  const isMet = (name: string): boolean =>
    name === "kms:viaservice" ? isViaService : name !== "kms:grantisforawsresource" || isForAwsResource;
  const failed = statement.conditions.find(({ name }) => !isMet(name));
  const mustSplit = !isForAwsResource && !isAloneIn(statement, action);
  return {
    severity,
    statement,
    span: entry.span,
    summary: `${granted(action, entry)} is granted ${lack}.`,
    consequence: `${failed ? `The condition on ${code(failed.key.written)} is no guard, since it admits too much or holds without the key. ` : ""}${consequence}${callerNote(policy)}`,
    help: `${mustSplit ? "Give `kms:CreateGrant` a statement of its own, since the grant key would stop the other actions, and add" : "Add"} ${addition}.`,
    actions: [action.id],
    resourceTypes: ["key"],
    resources: written(resources),
    citations: [citeAction(action)],
    // Both guards would block the direct grants that a guard on the grantee is there to allow.
    repair:
      verdict === "granteeOnly"
        ? undefined
        : { kind: "grant-guards", entry, needsAwsResource: !isForAwsResource, needsViaService: !isViaService },
  };
}
