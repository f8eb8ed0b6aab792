// The `open-principal` rule: trust and resource policies that let everyone in, or keep EKS pods out. OIDC is in oidc.ts.
import type { Deployment } from "../../src/deployment/model.js";
import type { Policy, Statement } from "../../src/policy/model.js";
import { collect, groupBy } from "../../src/support/collections.js";
import { EVERYONE_MESSAGES, openToEveryone } from "./everyone.js";
import { OIDC_MESSAGES, openToTokens } from "./oidc.js";
import { POD_IDENTITY_MESSAGES, podsWithoutTags } from "./pod-identity.js";
import { IN_A_BRANCH } from "../shared/helpers.js";
import type { Rule, RuleFinding } from "../rule.js";

export const openPrincipal: Rule = {
  id: "open-principal",
  description: "A trust or resource policy lets anyone in, or keeps out the workload that it is for",
  severity: "error",
  kinds: ["trust", "resource"],
  judgesExcess: true,
  degrees: /^(everyone$|no subject$|wide )/,
  messages: { ...EVERYONE_MESSAGES, ...OIDC_MESSAGES, ...POD_IDENTITY_MESSAGES },
  check(policy, { deployment }) {
    // A resource control policy grants nothing, so `"Principal": "*"` in it lets nobody in.
    if (policy.attachedTo === "AWS::Organizations::Policy") return [];
    const allows = policy.statements.filter(({ effect }) => effect === "Allow");
    return collect([...groupBy(allows, ({ node }) => node.span).values()], (branches) => {
      const found = branches.map((statement) => checkStatement(policy, statement, deployment));
      // If one branch of the statement is fine, report info: templates often omit a condition when given no value for it.
      return found.some((own) => own.length === 0)
        ? found.flat().map((finding) => ({ ...finding, ...IN_A_BRANCH }))
        : found.flat();
    });
  },
};

function checkStatement(policy: Policy, statement: Statement, deployment: Deployment): RuleFinding[] {
  return [
    openToEveryone(policy, statement, deployment),
    podsWithoutTags(policy, statement),
    ...openToTokens(policy, statement),
  ].filter((found) => found !== undefined);
}
