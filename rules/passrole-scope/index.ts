// The `passrole-scope` rule: `iam:PassRole` on every role, which is worst if the holder can also run code as the role.
import { narrowsValues } from "../../src/access/conditions/guards.js";
import { widestOf, type Ability } from "../../src/access/grants/abilities.js";
import { boundsOf } from "../../src/access/grants/bounds.js";
import { passedServices, servicesIn } from "../../src/advice/services.js";
import { unseenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Policy } from "../../src/policy/model.js";
import { serviceIn } from "../../src/reference/aws/service-principals.js";
import { collect, groupBy, unique } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { Context, FindingOf, Messages, Rule, RuleFinding, Wording } from "../rule.js";
import { cite, granted, isAloneIn, isSweptIn, wildcardAdvice, written } from "../shared/helpers.js";
import {
  BROAD,
  describeSteps,
  excuseFor,
  excuseNote,
  gravestOf,
  stepOf,
  type Excuse,
  type Step,
} from "../shared/bypasses.js";
import { mayPassRoles, PASS_ROLE, PASSED_TO_SERVICE, passesOfAnyRole, runsWith, type Run } from "./pass-role.js";
import { passedRoles } from "./passed-roles.js";

interface AnyRole {
  readonly entry: string;
  /** The entry of `Resource` that covers every role. Undefined if the statement uses `NotResource`. */
  readonly resource: string | undefined;
  readonly services: readonly string[];
  readonly isAlone: boolean;
  /** The `Resource` to write instead, if the input shows which roles are passed. */
  readonly passed: string | undefined;
}

function anyRole(
  { entry, resource, services, isAlone, passed }: AnyRole,
  consequence: string,
  more: string[] = [],
): Wording {
  const roles = resource ? `every role (${code(resource)})` : "every role but its `NotResource`";
  const own = isAlone ? "Name" : "Give `iam:PassRole` a statement of its own, and name";
  const which = passed
    ? `the roles that it passes, which seem to be these: ${passed}`
    : "the roles in `Resource`, or a path or prefix that only they have, such as `role/workers/*`";
  return {
    summary: `${granted(PASS_ROLE, entry)} is granted on ${roles}${services.length > 0 ? `, for ${codeList(services, 2)}` : ""}.`,
    consequence,
    help: `${wildcardAdvice(PASS_ROLE, entry)}${own} ${which}.`,
    citations: [PASS_ROLE, ...more].map(cite),
  };
}

const MESSAGES = {
  "runs-code": (data: AnyRole & { service: string; steps: readonly Step[]; excuse: Excuse | undefined }) =>
    anyRole(
      data,
      `With ${describeSteps(data.steps)}, the holder can run its own code as any role that trusts ${code(`${data.service}.amazonaws.com`)}, and so gain that role's permissions.${excuseNote(data.excuse)}`,
      data.steps.map(({ action }) => action),
    ),
  "any-role": (data: AnyRole & { hasUnseenPolicies: boolean }) =>
    anyRole(
      data,
      `The holder can hand over any role that trusts the service. No way for it to run its own code there was found${data.hasUnseenPolicies ? ", but it has a managed policy that is not in the input" : ""}.`,
    ),
} satisfies Messages;

interface Pass {
  readonly holder: Holder;
  readonly pass: Ability;
  readonly run: Run | undefined;
  readonly excuse: Excuse | undefined;
  readonly isWarning: boolean;
}

export const passroleScope: Rule = {
  id: "passrole-scope",
  description: "`iam:PassRole` is granted on every role",
  severity: "warning",
  kinds: ["identity"],
  judgesExcess: true,
  messages: MESSAGES,
  check(policy, context) {
    if (!mayPassRoles(policy)) return [];
    const passes = collect(context.holders, (holder) =>
      collect(passesOfAnyRole(holder), (pass): Pass | undefined => {
        if (!policy.statements.includes(pass.statement)) return undefined;
        const [run] = runsWith(holder, pass);
        const excuse = run && (excuseFor(holder) ?? (isSweptIn(pass, policy, [holder]) ? BROAD : undefined));
        return { holder, pass, run, excuse, isWarning: run !== undefined && !excuse };
      }),
    );
    return collect([...groupBy(passes, ({ pass }) => pass.statement).values()], (group) =>
      report(gravestOf(group), policy, context),
    );
  },
};

function report(
  { holder, pass, run, excuse, isWarning }: Pass,
  policy: Policy,
  { holders, deployment }: Context,
): FindingOf<typeof MESSAGES> | undefined {
  const { statement, entry, action, conditions } = pass;
  const named = conditions.filter((condition) => condition.name === PASSED_TO_SERVICE && narrowsValues(condition));
  // Without an `iam:PassedToService` condition, `passrole-service` gives the same advice, so drop this finding if it is only info.
  if (named.length === 0 && !isWarning) return undefined;
  const allowed = named.flatMap(({ values }) => values);
  const services =
    named.length > 0
      ? collect(allowed, ({ masked }) => serviceIn(masked))
      : servicesIn(passedServices(pass, holders, deployment));
  const passed = statement.resources?.isNegated ? undefined : passedRoles(policy, services, holders, deployment);
  const data = {
    passed: passed?.element,
    entry: entry.written,
    resource: statement.resources?.isNegated ? undefined : widestOf(pass)?.written,
    services: written(allowed),
    isAlone: isAloneIn(statement, action),
  };
  const repairs: Pick<RuleFinding, "inference" | "whyNoRepair"> = passed?.arns
    ? {
        inference: {
          repair: { kind: "name-roles", arns: passed.arns },
          basis: `The roles that may be passed are now those of this deployment that trust ${codeList(unique(services))}. Check that the holder passes no other.`,
        },
      }
    : {
        whyNoRepair: { cause: "the input does not show every role that is passed", remedy: "Name them in `Resource`" },
      };
  const identity = {
    statement,
    span: entry.span,
    actions: [PASS_ROLE],
    resourceTypes: ["role"],
    ...boundsOf(pass),
    ...repairs,
  };
  if (!run)
    return {
      ...identity,
      severity: "info",
      messageId: "any-role",
      data: { ...data, hasUnseenPolicies: unseenPoliciesOf(holder).length > 0 },
    };
  const steps = run.steps.map((step) => stepOf(step, statement));
  return {
    ...identity,
    severity: isWarning ? "warning" : "info",
    messageId: "runs-code",
    data: { ...data, service: run.service, steps, excuse },
  };
}
