// Decides whether adding an action to a statement would change nothing, since its holders already allow or deny the action.
import { whenHeld } from "../deployment/holdings.js";
import type { Holder } from "../deployment/model.js";
import { entails } from "../policy/logic.js";
import type { Policy, Statement } from "../policy/model.js";
import { both, isConditional } from "../policy/presence.js";
import { isOpaque } from "../policy/tree.js";
import type { Action } from "../reference/aws/types.js";
import { entryFor, findEntry, targetsOf } from "../access/grants/actions.js";
import { all, answerOf, any, unknown, type Answer } from "../access/answer.js";
import { grantsOf, mayWork } from "../access/grants/grants.js";
import { isNeverCarried } from "../access/conditions/keys.js";
import { accessOf, isHeldBy, isImplied, type Reach } from "../access/compare/reach.js";
import { newSpelling } from "../access/spelling.js";

export interface HeldStatement {
  readonly holders: readonly Holder[];
  readonly policy: Policy;
  readonly statement: Statement;
}

/** The holder's policies that are always deployed whenever this statement is. */
export function policiesBeside({ policy, statement }: HeldStatement, holder: Holder): Policy[] {
  const given = whenHeld(holder, policy, statement.presence);
  return holder.policies.filter((other) => entails(given, whenHeld(holder, other)));
}

/** The holder's statements that match `action`, have the `Effect` of `held.statement`, and are deployed whenever it is. */
function namersOf(held: HeldStatement, holder: Holder, action: Action): Statement[] {
  const given = whenHeld(holder, held.policy, held.statement.presence);
  return holder.policies.flatMap((policy) =>
    policy.statements.filter((other) => {
      const entry = other.effect === held.statement.effect ? entryFor(other, action) : undefined;
      return entry !== undefined && entails(given, whenHeld(holder, policy, both(other.presence, entry.presence)));
    }),
  );
}

function unknownResources({ statement }: HeldStatement): Answer {
  return unknown("resource", "which resources the statement is meant for", statement.node.span);
}

/** Whether `others` cover every request that `held.statement` would cover if the action were added to it. */
function reachAsFar(held: HeldStatement, others: readonly Statement[], action: Action): Answer {
  const { statement } = held;
  const spell = newSpelling();
  const conditions = [statement, ...others].flatMap((each) => each.conditions);
  const isUnseen = ({ resource }: Reach): boolean => resource !== undefined && isOpaque(resource);
  const answers = targetsOf(action).flatMap((target) => {
    const absent = new Set(conditions.filter((each) => isNeverCarried(each, action, target)).map(({ name }) => name));
    const side = statement.effect === "Deny" ? "denies" : "allows";
    const theirs = accessOf(others, target, spell, absent)[side];
    return accessOf([statement], target, spell, absent)[side].sets.map((reach) => {
      if (isHeldBy(theirs, reach)) return "yes";
      const mayHold = theirs.sets.some((other) => isImplied(other, reach) && (isUnseen(other) || isUnseen(reach)));
      return mayHold ? unknownResources(held) : "no";
    });
  });
  // No ARN in the statement is of a type that the action takes, so we cannot tell which resources the author meant.
  return answers.length > 0 ? all(answers) : unknownResources(held);
}

function isCoveredFor(held: HeldStatement, holder: Holder, action: Action, needsResources: boolean): Answer {
  const { statement } = held;
  const others = namersOf(held, holder, action);
  if (others.length === 0) return "no";
  if (statement.effect === "Allow" && !grantsOf(holder.policies, action).some(mayWork)) return "no";
  if (!needsResources || others.some(({ node }) => node.span === statement.node.span)) return "yes";
  return reachAsFar(held, others, action);
}

function isCovered(held: HeldStatement, action: Action, needsResources: boolean): Answer {
  const { actions } = held.statement;
  if (actions?.isNegated) {
    const entry = findEntry(actions, action.lowerId);
    return answerOf(entry !== undefined && !isConditional(entry));
  }
  return all(held.holders.map((holder) => isCoveredFor(held, holder, action, needsResources)));
}

/** Whether adding `actions` to the statement would change nothing: all its holders allow (or deny) them, or `NotAction` lists them. */
export function areCovered(held: HeldStatement, actions: readonly Action[]): Answer {
  const answers: Answer[] = [];
  // Stop at the first "no": a wildcard may stand for hundreds of actions, and usually the very first is not covered.
  for (const action of actions) {
    const answer = isCovered(held, action, true);
    if (answer === "no") return "no";
    answers.push(answer);
  }
  return all(answers);
}

/**
 * Like `areCovered`, for a call that needs each action on a different resource, as a copy reads one and writes another. So if
 * one action is covered on this statement's resources and the rest only on other resources, the answer is "unknown", not "no".
 */
export function areCoveredTogether(held: HeldStatement, actions: readonly Action[]): Answer {
  const here = actions.map((action) => isCovered(held, action, true));
  if (all(here) === "yes") return "yes";
  const anywhere = actions.map((action) => isCovered(held, action, false));
  return all([...anywhere, any(here), unknownResources(held)]);
}
