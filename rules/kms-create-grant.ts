// The `kms-create-grant` rule: `kms:CreateGrant` without the conditions that limit grants to an AWS service.
import { boundsOf } from "../src/access/grants/bounds.js";
import { grantsOf, type Grant } from "../src/access/grants/grants.js";
import { isGuardedBy } from "../src/access/conditions/guards.js";
import { isPublished } from "../src/advice/audience.js";
import { grantServices, keyUsersIn, servicesIn, sourcesOf } from "../src/advice/services.js";
import { allValuesAre } from "../src/policy/conditions.js";
import type { Policy, Value } from "../src/policy/model.js";
import { knownAction } from "../src/reference/aws/actions.js";
import { collect } from "../src/support/collections.js";
import { code } from "../src/support/phrases.js";
import { hasWildcard } from "../src/support/wildcard.js";
import {
  callerNote,
  cite,
  granted,
  isAloneIn,
  isSweptIn,
  sweptInNote,
  unseenBy,
  wildcardAdvice,
  type Unseen,
} from "./shared/helpers.js";
import { conditionsText } from "./shared/new-conditions.js";
import type { Context, FindingOf, Messages, Rule, Wording } from "./rule.js";

const ACTION = "kms:CreateGrant";
const FOR_AWS_RESOURCE = { operator: "Bool", key: "kms:GrantIsForAWSResource", values: ["true"] };

interface Lacking {
  readonly entry: string;
  /** `kms:ViaService` or `kms:GrantIsForAWSResource`, if the statement tests it in a way that limits nothing, as with `IfExists`. */
  readonly failedKey: string | undefined;
  readonly mustSplit: boolean;
  readonly isSwept: boolean;
  readonly unseen: Unseen;
  /** The conditions to add, in the file's syntax. */
  readonly conditions: string;
  /** What shows which services `kms:ViaService` should name. Empty if nothing does. */
  readonly sources: string;
  /** True if the holder was seen to use keys only in ways that need no grant. */
  readonly needsNoGrant: boolean;
}

function message(lack: string, harm: string, proviso = ""): (data: Lacking) => Wording {
  return ({ entry, failedKey, mustSplit, isSwept, unseen, conditions, sources, needsNoGrant }) => {
    const add = mustSplit
      ? "Give `kms:CreateGrant` a statement of its own, since the grant key would stop the other actions, and add"
      : "Add";
    const removal = needsNoGrant ? " Or remove `kms:CreateGrant`: no call that needs a grant was found." : "";
    return {
      summary: `${granted(ACTION, entry)} is granted ${lack}.`,
      consequence: `${failedKey ? `The condition on ${code(failedKey)} is no guard, since it admits too much or holds without the key. ` : ""}${harm}${sweptInNote(isSwept)}${callerNote(unseen)}`,
      help: `${wildcardAdvice(ACTION, entry)}${add} ${conditions}${sources && `, going by ${sources}`}${proviso}.${removal}`,
      citations: [cite(ACTION)],
    };
  };
}

const MESSAGES = {
  unguarded: message(
    "with neither `kms:GrantIsForAWSResource` nor `kms:ViaService`",
    "The holder can delegate use of the key to anyone, in any account.",
  ),
  "grantee-only": message(
    "for direct use, with only the grantee limited",
    "The holder can delegate the key without an AWS service. That is a real need across accounts, and otherwise a risk.",
    ", unless direct grants are intended",
  ),
  "any-service": message(
    "without a `kms:ViaService` condition",
    "Any service that is integrated with KMS can be given the key, not only the one that needs it.",
  ),
  "via-service-only": message(
    "without `kms:GrantIsForAWSResource`",
    "`kms:ViaService` already blocks direct grants, but some reviewers ask for both keys.",
  ),
  "via-any-service": message(
    "through any AWS service",
    "`aws:ViaAWSService` already blocks direct grants, but does not say which service may be given the key.",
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
  check: (policy, context) =>
    collect(grantsOf([policy], knownAction(ACTION)), (grant) => judge(grant, policy, context)),
};

/** Whether each resource stands for one key. A variable does, unless its default is a wildcard. */
function namesItsKeys({ statement, resources }: Grant): boolean {
  const isOneKey = ({ masked, unknowns }: Value): boolean =>
    !hasWildcard(masked.replace(/^.*:/, "")) && !unknowns.some((each) => JSON.stringify([each.default]).includes("*"));
  return statement.resources?.isNegated === false && resources.every(isOneKey);
}

function judge(grant: Grant, policy: Policy, { holders, deployment }: Context): FindingOf<typeof MESSAGES> | undefined {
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
  const { clues = [], needsNoGrant = false } = needsViaService ? grantServices(grant, holders, deployment) : {};
  const values = servicesIn(clues).map((service) => `${service}.*.amazonaws.com`);
  const viaService = {
    operator: "StringLike",
    key: "kms:ViaService",
    values: values.length > 0 ? values : ["SERVICE.*.amazonaws.com"],
  };
  const wanted = [...(needsAwsResource ? [FOR_AWS_RESOURCE] : []), ...(needsViaService ? [viaService] : [])];
  const isSwept = isSweptIn(grant, policy, holders);
  const isEnough = messageId === "any-service" && namesItsKeys(grant) && !isPublished(policy, holders);
  const sources = sourcesOf(clues);
  const repair = {
    kind: "grant-guards",
    needsAwsResource,
    needsViaService,
    clues: keyUsersIn(grant, deployment),
  } as const;
  const basis = `\`kms:ViaService\` is inferred from ${sources}. Check that the holder makes no grant itself, or through another service.`;
  return {
    severity: isSwept || isEnough ? "info" : SEVERITY_OF[messageId],
    isExcused: isEnough || undefined,
    statement,
    span: entry.span,
    messageId,
    data: {
      entry: entry.written,
      failedKey: failed?.key.written,
      mustSplit: needsAwsResource && !isAloneIn(statement, action),
      isSwept,
      unseen: unseenBy(policy, holders),
      conditions: conditionsText(policy, statement, wanted),
      sources,
      needsNoGrant: needsNoGrant && clues.length > 0,
    },
    actions: [ACTION],
    resourceTypes: ["key"],
    ...boundsOf(grant),
    // A condition on the grantee shows that direct grants are intended. The repair would block them, so none is offered.
    ...(messageId === "grantee-only"
      ? {
          whyNoRepair: {
            cause: "the guards would stop direct grants, which seem intended",
            remedy: "If they are, suppress the finding",
          },
        }
      : { repair, inference: values.length > 0 ? { repair: { ...repair, inferred: values }, basis } : undefined }),
  };
}
