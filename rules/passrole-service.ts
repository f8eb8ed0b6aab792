// The `passrole-service` rule: `iam:PassRole` without a condition that says which service may get the role.
import { arnPattern, isTypeWide } from "../src/access/resources/arn.js";
import { boundsOf } from "../src/access/grants/bounds.js";
import { grantsOf, type Grant } from "../src/access/grants/grants.js";
import { isGuardedBy, narrowsValues } from "../src/access/conditions/guards.js";
import { isPublished } from "../src/advice/audience.js";
import {
  passedServices,
  principalsFor,
  receiversOf,
  roleTakersIn,
  servicesIn,
  sourcesOf,
} from "../src/advice/services.js";
import { onlyServicesOf, trustsOneService } from "../src/advice/trust.js";
import { rolesNamedBy } from "../src/deployment/roles.js";
import type { Policy } from "../src/policy/model.js";
import { knownAction } from "../src/reference/aws/actions.js";
import { SERVICE_LINKED_ROLE } from "../src/reference/roles/passing.js";
import { code } from "../src/support/phrases.js";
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
import { passedRoles } from "./passrole-scope/passed-roles.js";
import { conditionsText } from "./shared/new-conditions.js";
import type { Context, FindingOf, Messages, Rule, Wording } from "./rule.js";

const ACTION = "iam:PassRole";
const KEY = "iam:passedtoservice";

interface Unguarded {
  readonly entry: string;
  readonly isEveryRole: boolean;
  readonly isAlone: boolean;
  readonly isSwept: boolean;
  readonly unseen: Unseen;
  /** The condition to add, in the file's syntax. */
  readonly condition: string;
  /** What shows which services the condition should name. Empty if nothing does. */
  readonly sources: string;
  /** The `Resource` to write in place of one that covers every role, if the input shows the roles. */
  readonly passed: string | undefined;
}

function roles(isEveryRole: boolean): string {
  return isEveryRole ? "every role in the account" : "these roles";
}

function addition({ isAlone, condition, sources }: Unguarded): string {
  const add = isAlone
    ? "Add"
    : "Give `iam:PassRole` a statement of its own, since the key would stop the other actions, and add";
  return `${add} ${condition}, ${sources ? `going by ${sources}` : "naming the service that assumes the role"}.`;
}

function unguarded(lack: string, data: Unguarded): Wording {
  const { entry, isEveryRole, isSwept, unseen, passed } = data;
  const naming = passed ? ` Name the roles too: ${passed}.` : " Name the roles in `Resource` too.";
  return {
    summary: `${granted(ACTION, entry)} is granted ${lack}.`,
    consequence: `The holder can hand ${roles(isEveryRole)} to any service, and then act with the role's permissions.${sweptInNote(isSwept)}${callerNote(unseen)}`,
    help: `${wildcardAdvice(ACTION, entry)}${addition(data)}${isEveryRole ? naming : ""}`,
    citations: [cite(ACTION)],
  };
}

const MESSAGES = {
  "no-condition": (data: Unguarded) => unguarded("without an `iam:PassedToService` condition", data),
  "any-service": (data: Unguarded) =>
    unguarded("under an `iam:PassedToService` condition that names no service in particular", data),
  "trusts-one-service": (data: Unguarded) => ({
    summary: `${granted(ACTION, data.entry)} is granted without an \`iam:PassedToService\` condition, on roles that each trust one service.`,
    consequence: "The condition would change nothing today, and would matter if a trust policy were widened.",
    help: addition(data),
    citations: [cite(ACTION)],
  }),
  "holds-without-key": ({ operator, isEveryRole }: { operator: string; isEveryRole: boolean }) => ({
    summary: `${code(operator)} lets \`iam:PassRole\` through when \`iam:PassedToService\` is absent.`,
    consequence: `The holder can hand ${roles(isEveryRole)} to any service that omits the key.`,
    help: "Use `StringEquals`, unless a service that you need omits the key.",
    citations: [cite(ACTION)],
  }),
} satisfies Messages;

export const passroleService: Rule = {
  id: "passrole-service",
  description: "`iam:PassRole` is granted without a guard on `iam:PassedToService`",
  severity: "error",
  kinds: ["identity"],
  judgesExcess: true,
  messages: MESSAGES,
  check: (policy, context) =>
    grantsOf([policy], knownAction(ACTION))
      // Report only a definite "no": if some conditions cannot be read, the guard may be among them.
      .filter((grant) => isGuardedBy(grant, KEY) === "no")
      .map((grant) => report(grant, policy, context)),
};

function report(grant: Grant, policy: Policy, { holders, deployment }: Context): FindingOf<typeof MESSAGES> {
  const { statement, entry, action, target, resources } = grant;
  const isEveryRole =
    statement.resources?.isNegated === false &&
    resources.some((resource) => target && isTypeWide(arnPattern(resource), target.type));
  const identity = { statement, span: entry.span, actions: [ACTION], resourceTypes: ["role"], ...boundsOf(grant) };
  const attempts = statement.conditions.filter(({ name }) => name === KEY);
  const operator = attempts.find(narrowsValues)?.operatorName;
  if (operator) {
    const data = { operator: operator.written, isEveryRole };
    return { ...identity, severity: "info", span: operator.span, messageId: "holds-without-key", data };
  }
  const named = resources.map((resource) => (statement.resources?.isNegated ? [] : rolesNamedBy(deployment, resource)));
  const trustsOne = named.every((own, index) =>
    own.length > 0
      ? own.every(trustsOneService)
      : statement.resources?.isNegated === false && SERVICE_LINKED_ROLE.test(resources[index]?.masked ?? ""),
  );
  const clues = passedServices(grant, holders, deployment);
  const services = servicesIn(clues);
  const values = principalsFor(services, [...resources, ...named.flat().flatMap((role) => onlyServicesOf(role) ?? [])]);
  const condition = {
    operator: "StringEquals",
    key: "iam:PassedToService",
    values: values.length > 0 ? values : ["SERVICE.amazonaws.com"],
  };
  const data = {
    entry: entry.written,
    isEveryRole,
    isAlone: isAloneIn(statement, action),
    isSwept: isSweptIn(grant, policy, holders),
    unseen: unseenBy(policy, holders),
    condition: conditionsText(policy, statement, [condition]),
    sources: sourcesOf(clues),
    passed: isEveryRole ? passedRoles(policy, services, holders, deployment)?.element : undefined,
  };
  const trusted = named
    .flat()
    .map(receiversOf)
    .filter((own) => own.length > 0);
  const repair = { kind: "passed-to-service", trusted, clues: trustsOne ? [] : roleTakersIn(statement) } as const;
  const basis = `\`iam:PassedToService\` is inferred from ${data.sources}. Check that the holder passes these roles to no other service.`;
  const inference = values.length > 0 ? { repair: { ...repair, inferred: values }, basis } : undefined;
  const common = { ...identity, data, repair, inference };
  // Whoever deploys a published policy may pass it other roles, or roles that trust more.
  if (trustsOne && !isPublished(policy, holders))
    return { ...common, severity: "info", isExcused: true, messageId: "trusts-one-service" };
  return {
    ...common,
    severity: data.isSwept ? "info" : "error",
    messageId: attempts.length > 0 ? "any-service" : "no-condition",
  };
}
