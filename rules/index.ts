// The list of built-in rules, and the matching of the rule ids that users write.
import { ACCESS_ANALYZER_PREFIX } from "./access-analyzer.js";
import { EXPECT_PREFIX } from "./expect.js";
import { guardBypass } from "./guard-bypass/index.js";
import { HOUSE_PREFIX } from "./house/messages.js";
import { ineffectiveCondition } from "./ineffective-condition/index.js";
import { invalidArn } from "./invalid-arn/index.js";
import { kmsCreateGrant } from "./kms-create-grant.js";
import { missingPermission } from "./missing-permission/index.js";
import { missingResourceArn } from "./missing-resource-arn/index.js";
import { missingTagPermission } from "./missing-tag-permission.js";
import { openPrincipal } from "./open-principal/index.js";
import { passroleScope } from "./passrole-scope/index.js";
import { passroleService } from "./passrole-service.js";
import { policyGrammar } from "./policy-grammar/index.js";
import { policySize } from "./policy-size.js";
import { privilegeEscalation } from "./privilege-escalation/index.js";
import { resourceMismatch } from "./resource-mismatch/index.js";
import type { Rule } from "./rule.js";
import { tagConditionable } from "./tag-conditionable/index.js";
import { unknownAction } from "./unknown-action/index.js";
import { unknownPolicy } from "./unknown-policy.js";
import { unsupportedConditionKey } from "./unsupported-condition-key/index.js";
import { UNUSED_SUPPRESSION } from "./unused-suppression.js";

export const POLICY_RULES: readonly Rule[] = [
  passroleService,
  kmsCreateGrant,
  tagConditionable,
  missingResourceArn,
  missingPermission,
  privilegeEscalation,
  passroleScope,
  guardBypass,
  openPrincipal,
  unknownAction,
  unknownPolicy,
  invalidArn,
  resourceMismatch,
  unsupportedConditionKey,
  ineffectiveCondition,
  missingTagPermission,
  policyGrammar,
  policySize,
];

export const RULES: readonly Omit<Rule, "check">[] = [...POLICY_RULES, UNUSED_SUPPRESSION];

export function isRuleId(id: string): boolean {
  return (
    RULES.some((rule) => rule.id === id) ||
    (id.startsWith(ACCESS_ANALYZER_PREFIX) && /^(\w+|\*)$/.test(id.slice(ACCESS_ANALYZER_PREFIX.length)))
  );
}

/** Whether `name`, as a user wrote it, selects the rule `id`. `access-analyzer/*`, `house/*` and `expect/*` select whole groups. */
export function namesRule(name: string, id: string): boolean {
  return (
    name === id ||
    [ACCESS_ANALYZER_PREFIX, HOUSE_PREFIX, EXPECT_PREFIX].some(
      (prefix) => name === `${prefix}*` && id.startsWith(prefix),
    )
  );
}
