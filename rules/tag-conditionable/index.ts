// The `tag-conditionable` rule: an action is granted on every resource of a type, though a tag condition could limit it.
import { actionsOf, listedEntries } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { trustCautionFor, untaggableFor } from "../../src/advice/untaggable.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Statement, Value } from "../../src/policy/model.js";
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { untaggableCasesOf } from "../../src/reference/calls/untaggable.js";
import { collect, mapSome, unique, type Some } from "../../src/support/collections.js";
import type { FindingOf, Rule } from "../rule.js";
import { byCause, itemFor, unseenBy, written, type Unseen } from "../shared/helpers.js";
import { TAG_MESSAGES, type OpenItem } from "./messages.js";
import { provisioningOf, untaggedIn, type HeldBy, type Untagged } from "./untagged.js";

export const tagConditionable: Rule = {
  id: "tag-conditionable",
  description: "An action that tags could confine is granted on `*` with no tag condition",
  severity: "warning",
  kinds: ["identity"],
  judgesExcess: true,
  messages: TAG_MESSAGES,
  check: (policy, { holders, holdersOfText, deployment }) =>
    collect(policy.statements, (statement) => {
      const heldBy = { holders: holdersOfText(statement), deployment };
      return byCause(untaggedIn(policy, statement, heldBy), causeOf, (group) =>
        report(statement, group, heldBy, unseenBy(policy, holders)),
      );
    }),
};

/** Groups actions into findings by severity. Info-level writes that a tag condition would break are grouped by why it would. */
function causeOf({ severity, untaggable, action }: Untagged): unknown {
  return severity === "info" && untaggable && !onlyReads(action) ? untaggable : severity;
}

function toItem(each: Untagged): OpenItem {
  const { scope, guard, untaggable } = each;
  const types = unique(scope.targets.map(({ type }) => type.name));
  return Object.assign(itemFor(each, types), {
    resources: scope.resources.map((resource) => resource.written),
    guard: guard?.key.written,
    stopped: untaggable && { reason: untaggable.reason, instead: untaggable.instead, source: untaggable.source },
  });
}

function takesOnlyStar(entry: Value): boolean {
  const actions = actionsOf(entry);
  return actions.length > 0 && actions.every(({ targets }) => targets.length === 0);
}

/** The statement's actions that would stop working if a tag condition were added to the whole statement. */
function stoppedIn(statement: Statement, holders: readonly Holder[]): string[] {
  // Sort exact action names before wildcards, so that the message mentions them first.
  const entries = listedEntries(statement).toSorted((a, b) => actionsOf(a).length - actionsOf(b).length);
  const listed = collect(entries, actionsOf).filter((action) => untaggableCasesOf(action).length > 0);
  return unique(listed.filter((action) => untaggableFor(holders, action)).map(({ id }) => id));
}

function report(
  statement: Statement,
  group: Some<Untagged>,
  heldBy: HeldBy,
  unseen: Unseen,
): FindingOf<typeof TAG_MESSAGES> {
  const [{ entry, severity }] = group;
  const provisioning = severity === "warning" ? provisioningOf(statement, heldBy) : undefined;
  // A deployment role's one warning covers all its untagged statements. Offer no repair if it has several: the warning would remain.
  const isRepairable = group.some(({ untaggable }) => !untaggable) && !provisioning?.others.length;
  return {
    severity: provisioning?.isGravest === false ? "info" : severity,
    statement,
    span: entry.span,
    messageId: "no-tag-condition",
    data: {
      hasNotAction: statement.actions?.isNegated ?? false,
      hasNotResource: statement.resources?.isNegated ?? false,
      mustStay:
        resourcesFor(statement, undefined).length > 0 ? written(listedEntries(statement).filter(takesOnlyStar)) : [],
      mustNotBeTagged: group.every(({ action }) => onlyReads(action)) ? [] : stoppedIn(statement, heldBy.holders),
      caution: collect(group, ({ action }) => trustCautionFor(heldBy.holders, action))[0],
      provisioning,
      unseen,
    },
    items: mapSome(group, toItem),
    repair: isRepairable ? { kind: "tag-condition" } : undefined,
  };
}
