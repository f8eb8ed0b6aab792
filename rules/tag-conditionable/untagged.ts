// Finds the entries that are granted on every resource of a type with no tag condition, and ranks them for each holder.
import { actionsOf, entryFor, grantingEntries, spansServices } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { isTagCondition } from "../../src/access/conditions/guards.js";
import { unmeetable } from "../../src/access/conditions/keys.js";
import { otherGuard, untaggedScope, type OpenScope } from "../../src/advice/tag-scope.js";
import { hasKnownPrincipal } from "../../src/advice/trust.js";
import { untaggableFor } from "../../src/advice/untaggable.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { isTagConditionable } from "../../src/reference/aws/tagging.js";
import type { Action } from "../../src/reference/aws/types.js";
import type { Untaggable } from "../../src/reference/calls/untaggable.js";
import { collect, unique } from "../../src/support/collections.js";
import type { Severity } from "../finding.js";
import type { Affected } from "../shared/helpers.js";
import type { Context } from "../rule.js";

/** Every holder that gets a statement, all of whom the advice must suit, and the deployment that they are in. */
export type AdviceTarget = Pick<Context, "holders" | "deployment">;

export interface Untagged extends Affected {
  readonly severity: Severity;
  readonly scope: OpenScope;
  readonly guard: Condition | undefined;
  /** Set if a tag condition would break the call rather than limit it: the reason, and what to do instead. */
  readonly untaggable: Untaggable | undefined;
}

/** For `"Action": "*"` and `NotAction`, these services are checked rather than all, since one example is enough. */
const SAMPLE_SERVICES = ["ec2", "kms", "secretsmanager", "iam", "rds"];

function sampleOf(statement: Statement): Action[] {
  const named = collect(statement.resources?.values ?? [], (value) => arnPattern(value).service || undefined);
  return collect(unique([...named, ...SAMPLE_SERVICES]), (service) => actionsMatching(`${service}:*`)).filter(
    (action) => entryFor(statement, action),
  );
}

function hasArnToName({ nameable }: Untaggable, { holders, deployment }: AdviceTarget): boolean {
  return nameable !== undefined && holders.every(hasKnownPrincipal) && deployment.resources.declares(nameable);
}

/** A condition, not on a tag, that narrows the call. A condition that the call can never meet counts, as it allows nothing. */
function guardOf({ conditions, targets }: OpenScope, action: Action): Condition | undefined {
  if (conditions.length === 0) return undefined;
  const guard = otherGuard(conditions, action);
  if (guard) return guard;
  const unmet = targets.map((target) => unmeetable(conditions, action, target));
  return unmet.every(Boolean) ? unmet[0] : undefined;
}

function worstOf(policy: Policy, statement: Statement, entry: Value, audience: AdviceTarget): Untagged | undefined {
  let mild: Untagged | undefined;
  let stopped: Untagged | undefined;
  for (const action of statement.actions?.isNegated || spansServices(entry) ? sampleOf(statement) : actionsOf(entry)) {
    if (!isTagConditionable(action) || (mild && onlyReads(action))) continue;
    const scope = untaggedScope(policy, statement, entry, action);
    if (!scope) continue;
    const guard = guardOf(scope, action);
    const untaggable = untaggableFor(audience.holders, action);
    // A tag cannot limit this action and another condition already does, so there is nothing to advise.
    if (guard && untaggable) continue;
    if (guard ?? onlyReads(action)) mild ??= { entry, action, severity: "info", scope, guard, untaggable };
    else if (untaggable) {
      const severity = hasArnToName(untaggable, audience) ? "warning" : "info";
      stopped ??= { entry, action, severity, scope, guard, untaggable };
    } else {
      // Baselines identify a wildcard's finding by the resource types of its first write action, so keep the first scope.
      return { entry, action, severity: "warning", scope: stopped?.scope ?? scope, guard, untaggable };
    }
  }
  return stopped ?? mild;
}

function mayBeOpen({ effect, hasUnknownConditions, conditions, resources }: Statement): boolean {
  return (
    effect === "Allow" &&
    !hasUnknownConditions &&
    (resources?.isNegated === true || (resources?.values.some(({ written }) => written.includes("*")) ?? false)) &&
    !conditions.some(isTagCondition)
  );
}

export function untaggedIn(policy: Policy, statement: Statement, audience: AdviceTarget): Untagged[] {
  return mayBeOpen(statement)
    ? collect(grantingEntries(statement), (entry) => worstOf(policy, statement, entry, audience))
    : [];
}
