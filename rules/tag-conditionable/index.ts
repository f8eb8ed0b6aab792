// The `tag-conditionable` rule: an action is granted on every resource of a type, though a tag condition could limit it.
import { listedExpansions } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { isPublished } from "../../src/advice/audience.js";
import { trustCautionFor, untaggableFor } from "../../src/advice/untaggable.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Policy, Statement, Value } from "../../src/policy/model.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { onlyReads } from "../../src/reference/calls/gravity.js";
import { collect, mapSome, memoizeWeakly, unique, type Some } from "../../src/support/collections.js";
import { extentOf } from "../../src/support/source.js";
import type { FindingOf, Rule } from "../rule.js";
import { byCause, unseenBy, written, type Unseen } from "../shared/helpers.js";
import { inferenceFrom, namesFor } from "./inference.js";
import type { OpenItem } from "./items.js";
import { TAG_MESSAGES } from "./messages.js";
import { standingOf } from "./published-deployer.js";
import type { HeldBy } from "./severity.js";
import { untaggedIn, type Untagged } from "./untagged.js";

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
        report(policy, statement, group, heldBy, unseenBy(policy, holders)),
      );
    }),
};

/** Groups actions into findings by severity. Info-level writes that a tag condition would break are grouped by why it would. */
function causeOf({ severity, untaggable, action, leniency }: Untagged): unknown {
  if (leniency) return leniency;
  return severity === "info" && untaggable && !onlyReads(action) ? untaggable : severity;
}

// The items of a statement on `*` share these lists, and a long run keeps tens of thousands of items.
const typeNamesOf = memoizeWeakly((targets: readonly Target[]) => unique(targets.map(({ type }) => type.name)));
const textsOf = memoizeWeakly((resources: readonly Value[]) => resources.map((resource) => resource.written));

function toItem({ entry, action, scope, guard, untaggable }: Untagged): OpenItem {
  return {
    action: entry.written,
    actionId: action.id,
    resourceTypes: typeNamesOf(scope.targets),
    extent: extentOf(entry.span),
    resources: textsOf(scope.resources),
    guard: guard?.key.written,
    stopped: untaggable && { reason: untaggable.reason, instead: untaggable.instead, source: untaggable.source },
  };
}

/** The entries whose actions all work only on `*`. */
function takingOnlyStar(statement: Statement): Value[] {
  return collect(listedExpansions(statement), ({ entry, actions }) =>
    actions.length > 0 && actions.every(({ targets }) => targets.length === 0) ? entry : undefined,
  );
}

/** The statement's actions that would stop working if a tag condition were added to the whole statement. */
function stoppedIn(statement: Statement, holders: readonly Holder[]): string[] {
  const isStopped = (action: Action): boolean => untaggableFor(holders, action) !== undefined;
  const entries = listedExpansions(statement).filter(({ actions }) => actions.some(isStopped));
  // Sort exact action names before wildcards, so that the message mentions them first.
  entries.sort((a, b) => a.actions.length - b.actions.length);
  return unique(collect(entries, ({ actions }) => actions.filter(isStopped)).map(({ id }) => id));
}

function isFromVariable({ declaration, name }: Holder): boolean {
  return !declaration && /\bvar\./.test(name);
}

function report(
  policy: Policy,
  statement: Statement,
  group: Some<Untagged>,
  heldBy: HeldBy,
  unseen: Unseen,
): FindingOf<typeof TAG_MESSAGES> {
  const [{ entry, severity, leniency }] = group;
  const standing = severity === "warning" ? standingOf(policy, statement, heldBy) : undefined;
  // Offer no repair where one warning stands for several statements: the warning would only move to the next.
  const isRepairable = group.some(({ untaggable }) => !untaggable) && !standing;
  const names = namesFor({ policy, statement, ...heldBy }, group);
  return {
    severity: standing === "follows" ? "info" : severity,
    statement,
    span: entry.span,
    messageId: "no-tag-condition",
    data: {
      hasNotAction: statement.actions?.isNegated ?? false,
      hasNotResource: statement.resources?.isNegated ?? false,
      mustStay: resourcesFor(statement, undefined).length > 0 ? written(takingOnlyStar(statement)) : [],
      mustNotBeTagged: group.every(({ action }) => onlyReads(action)) ? [] : stoppedIn(statement, heldBy.holders),
      caution: collect(group, ({ action }) => trustCautionFor(heldBy.holders, action))[0],
      leniency: standing ? "deployer" : leniency,
      isPublished: isPublished(policy, heldBy.holders),
      awaitsCaller: policy.isBare && heldBy.holders.every(isFromVariable),
      unseen,
      names,
    },
    items: mapSome(group, toItem),
    repair: isRepairable ? { kind: "tag-condition" } : undefined,
    inference: inferenceFrom(names),
  };
}
