// Finds actions that are allowed on every resource of a type with no tag condition.
import { isTagCondition } from "../../src/access/conditions/guards.js";
import { unmeetable } from "../../src/access/conditions/keys.js";
import { entryFor, grantingExpansions, type Expansion } from "../../src/access/grants/actions.js";
import { arnPattern } from "../../src/access/resources/arn.js";
import { otherGuard, untaggedScope, type OpenScope } from "../../src/advice/tag-scope.js";
import { hasKnownPrincipal } from "../../src/advice/trust.js";
import { untaggableFor } from "../../src/advice/untaggable.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { actionsMatching } from "../../src/reference/aws/actions.js";
import { isTagConditionable } from "../../src/reference/aws/tagging.js";
import type { Action } from "../../src/reference/aws/types.js";
import { contentsReadBy, onlyReads } from "../../src/reference/calls/gravity.js";
import type { Untaggable } from "../../src/reference/calls/untaggable.js";
import { collect, unique } from "../../src/support/collections.js";
import type { Severity } from "../finding.js";
import type { Affected } from "../shared/helpers.js";
import { breadthOf, exposesContents, leniencyFor, type HeldBy, type Leniency } from "./severity.js";

export interface Untagged extends Affected {
  readonly severity: Severity;
  readonly scope: OpenScope;
  readonly guard: Condition | undefined;
  /** Set if a tag condition would break the call rather than limit it: the reason, and what to do instead. */
  readonly untaggable: Untaggable | undefined;
  /** Set for a write that is info only because of who holds it. */
  readonly leniency?: Leniency | undefined;
}

/** For `"Action": "*"` and `NotAction`, these services are checked rather than all, since one example is enough. */
const SAMPLE_SERVICES = ["ec2", "kms", "secretsmanager", "iam", "rds"];

function sampleOf(statement: Statement): Action[] {
  const named = collect(statement.resources?.values ?? [], (value) => arnPattern(value).service || undefined);
  return collect(unique([...named, ...SAMPLE_SERVICES]), (service) => actionsMatching(`${service}:*`)).filter(
    (action) => entryFor(statement, action),
  );
}

function hasArnToName({ nameable }: Untaggable, { holders, deployment }: HeldBy): boolean {
  return nameable !== undefined && holders.every(hasKnownPrincipal) && deployment.resources.declares(nameable);
}

/** Finds a non-tag condition that limits the call, or that the call can never meet. Either way, not every resource is open. */
function guardOf({ conditions, targets }: OpenScope, action: Action): Condition | undefined {
  if (conditions.length === 0) return undefined;
  const guard = otherGuard(conditions, action);
  if (guard) return guard;
  const unmet = targets.map((target) => unmeetable(conditions, action, target));
  return unmet.every(Boolean) ? unmet[0] : undefined;
}

function worstOf(
  policy: Policy,
  statement: Statement,
  { entry, pattern, actions }: Expansion,
  heldBy: HeldBy,
): Untagged | undefined {
  let mild: Untagged | undefined;
  let stopped: Untagged | undefined;
  let exposed: Untagged | undefined;
  let lowered: Untagged | undefined;
  const isEverything = statement.actions?.isNegated === true || pattern.service === undefined;
  for (const action of isEverything ? sampleOf(statement) : actions) {
    if (!isTagConditionable(action) || (mild && onlyReads(action) && !contentsReadBy(action))) continue;
    const scope = untaggedScope(policy, statement, entry, action);
    if (!scope) continue;
    const guard = guardOf(scope, action);
    const untaggable = untaggableFor(heldBy.holders, action);
    // A tag cannot limit this action and another condition already does, so there is nothing to advise.
    if (guard && untaggable) continue;
    const found: Untagged = { entry, action, scope, guard, untaggable, severity: "info", leniency: undefined };
    if (guard ?? onlyReads(action)) {
      if (!guard && exposesContents(policy, found, heldBy)) exposed ??= { ...found, severity: "warning" };
      else mild ??= found;
    } else if (untaggable) {
      const isWarning = hasArnToName(untaggable, heldBy) && !breadthOf(heldBy.holders);
      stopped ??= { ...found, severity: isWarning ? "warning" : "info" };
    } else {
      const leniency = leniencyFor(policy, found, isEverything, heldBy);
      // Report the resource types of the wildcard's first write action: users' baselines match on those.
      const first = lowered ?? { ...found, scope: stopped?.scope ?? scope };
      if (!leniency) return { ...first, severity: "warning", leniency };
      lowered ??= { ...first, severity: "info", leniency };
      if (leniency !== "run-time") return lowered;
    }
  }
  return exposed ?? lowered ?? stopped ?? mild;
}

function mayBeOpen({ effect, hasUnknownConditions, conditions, resources }: Statement): boolean {
  return (
    effect === "Allow" &&
    !hasUnknownConditions &&
    (resources?.isNegated === true || (resources?.values.some(({ written }) => written.includes("*")) ?? false)) &&
    !conditions.some(isTagCondition)
  );
}

/** Whether one repair serves both grants, as naming a stream does for the calls that create and delete it. */
function shareType(a: Untagged, b: Untagged): boolean {
  return a.scope.targets.some(({ type }) => b.scope.targets.some((other) => other.type === type));
}

export function untaggedIn(policy: Policy, statement: Statement, heldBy: HeldBy): Untagged[] {
  if (!mayBeOpen(statement)) return [];
  const all = collect(grantingExpansions(statement), (expansion) => worstOf(policy, statement, expansion, heldBy));
  if (!all.some(({ leniency }) => leniency === "run-time")) return all;
  const warned = all.filter(({ severity, action }) => severity === "warning" && !onlyReads(action));
  return all.map((each) =>
    each.leniency === "run-time" && warned.some((other) => shareType(each, other))
      ? { ...each, severity: "warning", leniency: undefined }
      : each,
  );
}
