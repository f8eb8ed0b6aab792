// AWS authorises a call once for each resource that it touches. This file finds the resource types that policies leave out.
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

/** A resource type of an action for which the policies have no working grant. */
export interface Gap {
  readonly target: Target;
  /** A condition that defeats an `Allow` whose `Resource` matches this type, because the call never supplies its key for the type. */
  readonly blocker: Condition | undefined;
  /** The `Deny` that `blocker` comes from. Undefined when `blocker` is in the `Allow` itself. */
  readonly deny: Statement | undefined;
  /** A `Resource` entry written for this type that does not work: it cannot match, or its conditions always fail. */
  readonly listed: Value | undefined;
  /** True when a wholly unknown `Resource` entry, such as a variable, might cover the type after all. */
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

/** Replaces references in the grants' resources with sample ARNs, and drops references to resources of the wrong type. */
export function typedGrants(grants: readonly Grant[]): Grant[] {
  return collect(grants, (grant) => {
    if (grant.resources.every((value) => typedValue(value) === value)) return grant;
    const resources = grant.resources.map(typedValue).filter((value) => canBeTarget(value, grant.target));
    return resources.length > 0 ? { ...grant, resources } : undefined;
  });
}

/** Says why `policies` fail to allow the action on one resource type, if they do fail. Pass all their grants of the action. */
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
  // A type that `NotResource` excludes was left out on purpose, so it is not a gap.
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

/** Whether an account has just one resource of this type in each region, as with Glue's root catalog. */
export function isSingle({ arns }: ResourceType): boolean {
  return arns.every((arn) => !splitFields(arn).resource.includes("${"));
}

/** Whether adding an ARN of this resource type to the statement would also give its other actions access that they do not need. */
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

/** Picks the statement to add a missing ARN to: the call can meet its conditions, and its other actions gain no needless access. */
export function homeFor(statements: readonly Statement[], action: Action, target: Target): Statement | undefined {
  const isCreated = createdTargets(action).includes(target);
  const fitting = statements.filter(
    (statement) =>
      statement.resources?.isNegated === false &&
      statement.actions?.isNegated === false &&
      !unmeetable(statement.conditions, action, target) &&
      // Skip a statement with a tag condition unless the call creates the resource: a public snapshot, say, may lack our tags.
      (isCreated || !statement.conditions.some(isTagCondition)) &&
      !wouldWidenOthers(statement, action, target),
  );
  const tagging = isCreated
    ? fitting.find(({ conditions }) => conditions.some(({ name }) => tagRoleOf(name) === "request"))
    : undefined;
  return tagging ?? fitting.toSorted((a, b) => a.conditions.length - b.conditions.length)[0];
}
