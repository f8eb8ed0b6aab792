import { arnPattern, isTypeWide } from "../src/access/arn.js";
import { grantsOf, type Grant } from "../src/access/grants.js";
import { guardsAmong, narrowsValues } from "../src/access/guards.js";
import type { Policy } from "../src/policy/model.js";
import { knownAction } from "../src/reference/actions.js";
import { citeAction } from "../src/reference/citations.js";
import type { Action } from "../src/reference/types.js";
import { code } from "../src/support/phrases.js";
import { callerNote, granted, isAloneIn, written } from "./helpers.js";
import type { Problem, Rule } from "./rule.js";

const KEY = "iam:passedtoservice";

export const passroleService: Rule = {
  id: "passrole-service",
  description: "`iam:PassRole` is granted without a guard on `iam:PassedToService`",
  severity: "error",
  kinds: ["identity"],
  check(policy) {
    const action = knownAction("iam:PassRole");
    return grantsOf([policy], action)
      .filter(
        ({ statement, conditions }) =>
          !statement.hasUnknownConditions && !guardsAmong(conditions).some(({ name }) => name === KEY),
      )
      .map((grant) => describe(policy, action, grant));
  },
};

function describe(policy: Policy, action: Action, { statement, entry, target, resources }: Grant): Problem {
  const isEveryRole =
    statement.resources?.isNegated === false &&
    resources.some((resource) => target && isTypeWide(arnPattern(resource), target.type));
  const roles = isEveryRole ? "every role in the account" : "these roles";
  const attempts = statement.conditions.filter(({ name }) => name === KEY);
  const workaround = attempts.find(narrowsValues);
  const common = {
    statement,
    actions: [action.id],
    resourceTypes: ["role"],
    resources: written(resources),
    citations: [citeAction(action)],
  };
  if (workaround) {
    return {
      ...common,
      severity: "info",
      span: workaround.operatorName.span,
      summary: `${code(workaround.operatorName.written)} lets \`iam:PassRole\` through when \`iam:PassedToService\` is absent.`,
      consequence: `The holder can hand ${roles} to any service that omits the key.`,
      help: "Use `StringEquals`, unless a service that you need omits the key.",
    };
  }
  const [attempt] = attempts;
  const place = isAloneIn(statement, action)
    ? "Add"
    : "Give `iam:PassRole` a statement of its own, since the key would stop the other actions, and add";
  return {
    ...common,
    severity: "error",
    span: entry.span,
    summary: attempt
      ? `${granted(action, entry)} is granted under an \`iam:PassedToService\` condition that names no service in particular.`
      : `${granted(action, entry)} is granted without an \`iam:PassedToService\` condition.`,
    consequence: `The holder can hand ${roles} to any service, and then act with the role's permissions.${callerNote(policy)}`,
    help: `${place} \`"StringEquals": { "iam:PassedToService": "SERVICE.amazonaws.com" }\`, naming the service that assumes the role.${isEveryRole ? " Name the roles in `Resource` too." : ""}`,
    repair: { kind: "passed-to-service", entry },
  };
}
