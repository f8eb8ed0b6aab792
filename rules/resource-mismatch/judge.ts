// Decides whether an entry of `Action` fits no resource of its statement, and how much that matters.
import { actionsOf, targetsOf } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { doubtAbout } from "../../src/advice/mismatch.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { hasSeveralPages } from "../../src/reference/aws/citations.js";
import type { Action } from "../../src/reference/aws/types.js";
import { hasWildcard } from "../../src/support/wildcard.js";
import type { Severity } from "../finding.js";
import { arnFault } from "../invalid-arn/faults.js";
import { deadGrantSeverity, type Affected } from "../shared/helpers.js";
import { isMetAnyway } from "../shared/remedies.js";
import { isMistakenFor, isReachedAnyway } from "./related.js";
import { arnsMeantFor } from "./remedies.js";

export interface Mismatch extends Affected {
  readonly severity: Severity;
  readonly doubt: string | undefined;
}

const UNUSED_LISTING = "The statement does not apply to such a call, which matters only if something makes it.";

/** Whether the entry is a `List` or `Describe` call of the sort that authors copy in with other actions, and seldom need. */
function isListing({ written }: Value, { name, targets }: Action): boolean {
  return /^(List|Describe)/.test(name) && (targets.length === 0 || hasWildcard(written));
}

export function judge(
  holders: readonly Holder[],
  statement: Statement,
  typed: Statement,
  entry: Value,
): Mismatch | undefined {
  const resources = typed.resources?.values ?? [];
  const actions = actionsOf(entry);
  const mayFit = (action: Action): boolean =>
    targetsOf(action).some((target) => resourcesFor(typed, target).length > 0) ||
    hasSeveralPages(action.service) ||
    // A malformed ARN may fit once the fault that `invalid-arn` reports is corrected.
    resources.some(arnFault);
  const action = actions.find(({ targets }) => targets.length > 0) ?? actions[0];
  if (!action || actions.some(mayFit)) return undefined;
  const doubt =
    actions.map((each) => doubtAbout(each, resources)).find(Boolean) ??
    (typed !== statement && isListing(entry, action) ? UNUSED_LISTING : undefined);
  if (doubt) return { entry, action, doubt, severity: "info" };
  if (statement.effect === "Deny") {
    const isMet = actions.every((each) => isMetAnyway(holders, statement, each, arnsMeantFor(statement, each)));
    return { entry, action, doubt, severity: isMet ? "info" : "warning" };
  }
  // Lower to info if another statement grants the action on this same bucket or table, but not if on a different one.
  const isUnreached = (value: Value): boolean =>
    actions.length === 1 && isMistakenFor(value, action) && !isReachedAnyway(holders, statement, value, action);
  const isLost = statement.resources?.values.every(isUnreached);
  return { entry, action, doubt, severity: isLost ? "warning" : deadGrantSeverity(holders, statement, entry) };
}
