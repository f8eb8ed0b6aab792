// The `passrole-service` rule: `iam:PassRole` without a condition that says which service may get the role.
import { arnPattern, isTypeWide } from "../src/access/resources/arn.js";
import { boundsOf } from "../src/access/grants/bounds.js";
import { grantsOf, type Grant } from "../src/access/grants/grants.js";
import { isGuardedBy, narrowsValues } from "../src/access/conditions/guards.js";
import { onlyServicesOf } from "../src/advice/trust.js";
import type { Deployment } from "../src/deployment/model.js";
import { rolesNamedBy } from "../src/deployment/roles.js";
import type { Value } from "../src/policy/model.js";
import { knownAction } from "../src/reference/aws/actions.js";
import { code, codeList } from "../src/support/phrases.js";
import {
  callerNote,
  cite,
  granted,
  isAloneIn,
  unseenBy,
  wildcardAdvice,
  written,
  type Unseen,
} from "./shared/helpers.js";
import type { FindingOf, Messages, Rule, Wording } from "./rule.js";

const ACTION = "iam:PassRole";
const KEY = "iam:passedtoservice";

interface Unguarded {
  readonly entry: string;
  readonly isEveryRole: boolean;
  readonly isAlone: boolean;
  readonly unseen: Unseen;
}

function roles(isEveryRole: boolean): string {
  return isEveryRole ? "every role in the account" : "these roles";
}

function unguarded(lack: string, { entry, isEveryRole, isAlone, unseen }: Unguarded): Wording {
  const add = isAlone
    ? "Add"
    : "Give `iam:PassRole` a statement of its own, since the key would stop the other actions, and add";
  return {
    summary: `${granted(ACTION, entry)} is granted ${lack}.`,
    consequence: `The holder can hand ${roles(isEveryRole)} to any service, and then act with the role's permissions.${callerNote(unseen)}`,
    help: `${wildcardAdvice(ACTION, entry)}${add} \`"StringEquals": { "iam:PassedToService": "SERVICE.amazonaws.com" }\`, naming the service that assumes the role.${isEveryRole ? " Name the roles in `Resource` too." : ""}`,
    citations: [cite(ACTION)],
  };
}

const MESSAGES = {
  "no-condition": (data: Unguarded) => unguarded("without an `iam:PassedToService` condition", data),
  "any-service": (data: Unguarded) =>
    unguarded("under an `iam:PassedToService` condition that names no service in particular", data),
  "trusts-one-service": ({ entry, services }: { entry: string; services: readonly string[] }) => ({
    summary: `${granted(ACTION, entry)} is granted without an \`iam:PassedToService\` condition, on roles that each trust one service.`,
    consequence: "The condition would change nothing today, and would matter if a trust policy were widened.",
    help: `To guard against that, require \`iam:PassedToService\` to be ${codeList(services, 3, "or")}, in a statement of its own.`,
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
  check: (policy, { holders, deployment }) =>
    grantsOf([policy], knownAction(ACTION))
      // Report only a definite "no": if some conditions cannot be read, the guard may be among them.
      .filter((grant) => isGuardedBy(grant, KEY) === "no")
      .map((grant) => report(grant, unseenBy(policy, holders), deployment)),
};

/** For each role that the grant can pass, the services that it trusts, or undefined if it may trust anyone else too. */
function trustedBy({ resources }: Grant, deployment: Deployment): (Value[] | undefined)[] {
  return resources.flatMap((resource) => {
    const roles = rolesNamedBy(deployment, resource);
    return roles.length > 0 ? roles.map(onlyServicesOf) : [undefined];
  });
}

function report(grant: Grant, unseen: Unseen, deployment: Deployment): FindingOf<typeof MESSAGES> {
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
  const trusted = trustedBy(grant, deployment);
  const known = trusted.filter((services) => services !== undefined);
  const repair = { kind: "passed-to-service", trusted: known.map((own) => own.map(({ masked }) => masked)) } as const;
  if (trusted.every((services) => services?.length === 1)) {
    const data = { entry: entry.written, services: written(known.flat()) };
    return { ...identity, severity: "info", isExcused: true, messageId: "trusts-one-service", data, repair };
  }
  return {
    ...identity,
    severity: "error",
    messageId: attempts.length > 0 ? "any-service" : "no-condition",
    data: { entry: entry.written, isEveryRole, isAlone: isAloneIn(statement, action), unseen },
    repair,
  };
}
