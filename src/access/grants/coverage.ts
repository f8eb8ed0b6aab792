// A call is authorised once for each resource that it touches. Which types does a set of policies leave out?
import type { Condition, Policy, Statement, Value } from "../../policy/model.js";
import { tagRoleOf } from "../../reference/aws/condition-keys.js";
import { createdTargets } from "../../reference/aws/tagging.js";
import type { Action, ResourceType, Target } from "../../reference/aws/types.js";
import { isJointlyNeeded } from "../../reference/calls/joint-resources.js";
import { LAUNCH_NEEDS } from "../../reference/calls/launches.js";
import { collect } from "../../support/collections.js";
import { causesOf, type Answer } from "../answer.js";
import { isTagCondition } from "../conditions/guards.js";
import { unmeetable } from "../conditions/keys.js";
import { arnPattern, namesTemplate, splitFields, startsLike } from "../resources/arn.js";
import { canBeOnSide, canBeTarget } from "../resources/of-type.js";
import { typedValue } from "../resources/typed.js";
import { actionsOf, listedEntries, spansServices } from "./actions.js";
import { isDeniedOutright } from "./denies.js";
import { grantOf, isInEffect, type Grant } from "./grants.js";

export interface Gap {
  readonly target: Target;
  /** A condition that keeps a statement from covering the type, though its resource fits. */
  readonly blocker: Condition | undefined;
  /** The `Deny` that imposes that condition, if it is not the statement's own. */
  readonly deny: Statement | undefined;
  /** An ARN that names the type, though it cannot match or cannot meet its conditions. */
  readonly listed: Value | undefined;
  /** Only a value that is wholly unknown could cover it. */
  readonly isUncertain: boolean;
}

function namesType(resource: Value, target: Target): boolean {
  const { type } = target;
  const { fields, head } = arnPattern(resource);
  return (
    fields !== undefined &&
    head !== "" &&
    canBeOnSide(resource, target) &&
    startsLike(head, type) &&
    type.arns.some((template) => namesTemplate(fields, template))
  );
}

/** Without what rests on a reference to a resource of another type. One to this type is no longer unknown. */
export function typedGrants(grants: readonly Grant[]): Grant[] {
  return collect(grants, (grant) => {
    if (grant.resources.every((value) => typedValue(value) === value)) return grant;
    const resources = grant.resources.map(typedValue).filter((value) => canBeTarget(value, grant.target));
    return resources.length > 0 ? { ...grant, resources } : undefined;
  });
}

/** `grants` are all those of the action in `policies`. */
export function gapOf(
  policies: readonly Policy[],
  grants: readonly Grant[],
  action: Action,
  target: Target,
): Gap | undefined {
  const own = grants.filter((grant) => grant.target === target);
  const working = own.map(isInEffect).filter((answer) => answer !== "no");
  const isUnseen = (answer: Answer): boolean => causesOf([answer]).some(({ kind }) => kind === "resource");
  if (!working.every(isUnseen) || isDeniedOutright(policies, action, target)) return undefined;
  const resources = grants.flatMap(({ statement }) =>
    statement.resources?.isNegated ? [] : (statement.resources?.values ?? []),
  );
  // Leaving a type out with `NotResource` is a decision.
  if (grants.some(({ statement }) => statement.resources?.isNegated && !grantOf(policies, statement, action, target)))
    return undefined;
  const blocker = own.map(({ conditions }) => unmeetable(conditions, action, target)).find(Boolean);
  return {
    target,
    blocker,
    deny: blocker && own.flatMap(({ denies }) => denies).find(({ conditions }) => conditions[0]?.key === blocker.key),
    listed: resources.find((resource) => namesType(resource, target)),
    isUncertain: working.length > 0,
  };
}

/** An account has one of these in each region, as with Glue's root catalog. */
export function isSingle({ arns }: ResourceType): boolean {
  return arns.every((arn) => !splitFields(arn).resource.includes("${"));
}

/** Whether a new ARN of this type would reach an action that has no such need. */
function wouldWidenOthers(statement: Statement, action: Action, { type }: Target): boolean {
  return listedEntries(statement).some(
    (entry) =>
      spansServices(entry) ||
      actionsOf(entry).some(
        (other) =>
          other !== action &&
          other.targets.some((target) => target.type === type) &&
          !(isSingle(type) && isJointlyNeeded(other, type.name)) &&
          !LAUNCH_NEEDS.get(other.id)?.common.includes(type.name),
      ),
  );
}

/** The statement in which an ARN of this type would work, and would give nothing else away. */
export function homeFor(statements: readonly Statement[], action: Action, target: Target): Statement | undefined {
  const isCreated = createdTargets(action).includes(target);
  const fitting = statements.filter(
    (statement) =>
      statement.resources?.isNegated === false &&
      statement.actions?.isNegated === false &&
      !unmeetable(statement.conditions, action, target) &&
      // What exists already may be anyone's, such as a public snapshot, and carry none of our tags.
      (isCreated || !statement.conditions.some(isTagCondition)) &&
      !wouldWidenOthers(statement, action, target),
  );
  const tagging = isCreated
    ? fitting.find(({ conditions }) => conditions.some(({ name }) => tagRoleOf(name) === "request"))
    : undefined;
  return tagging ?? fitting.toSorted((a, b) => a.conditions.length - b.conditions.length)[0];
}
