// Whether naming an action in a statement would change nothing, because its holders already treat the action that way.
import type { Holder } from "../deployment/model.js";
import type { Policy, Statement } from "../policy/model.js";
import { isConditional, type Presence } from "../policy/presence.js";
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

/** Whether something is deployed whenever the statement is. */
function goesWith({ policy, statement }: HeldStatement, presence: Presence = []): boolean {
  return presence.every((term) => policy.presence.includes(term) || statement.presence.includes(term));
}

/** The holder's policies, without those that it may lack while it has this one. */
export function policiesBeside(setting: HeldStatement, { policies, attachments }: Holder): Policy[] {
  const attachmentsOf = (policy: Policy): Holder["attachments"] =>
    attachments.filter((each) => each.policies.includes(policy));
  const own = attachmentsOf(setting.policy).flatMap(({ presence }) => presence);
  const isSure = (presence: Presence): boolean =>
    goesWith(
      setting,
      presence.filter((term) => !own.includes(term)),
    );
  return policies.filter((policy) => {
    const attached = attachmentsOf(policy);
    return isSure(policy.presence) && (attached.length === 0 || attached.some(({ presence }) => isSure(presence)));
  });
}

/** The statements of the same effect that are sure to name the action. */
function namersOf(setting: HeldStatement, policies: readonly Policy[], action: Action): Statement[] {
  return policies
    .flatMap(({ statements }) => statements)
    .filter((other) => {
      const entry = other.effect === setting.statement.effect ? entryFor(other, action) : undefined;
      return entry !== undefined && goesWith(setting, other.presence) && goesWith(setting, entry.presence);
    });
}

function unknownResources({ statement }: HeldStatement): Answer {
  return unknown("resource", "which resources the statement is meant for", statement.node.span);
}

/** Whether the others reach all that the statement would, were the action in it. */
function reachAsFar(setting: HeldStatement, others: readonly Statement[], action: Action): Answer {
  const { statement } = setting;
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
      return mayHold ? unknownResources(setting) : "no";
    });
  });
  // The statement's resources are not of the action's types, so they do not show which were meant.
  return answers.length > 0 ? all(answers) : unknownResources(setting);
}

function isCoveredFor(setting: HeldStatement, holder: Holder, action: Action, needsResources: boolean): Answer {
  const { statement } = setting;
  const policies = policiesBeside(setting, holder);
  const others = namersOf(setting, policies, action);
  if (others.length === 0) return "no";
  if (statement.effect === "Allow" && !grantsOf(holder.policies, action).some(mayWork)) return "no";
  if (!needsResources || others.some(({ node }) => node.span === statement.node.span)) return "yes";
  return reachAsFar(setting, others, action);
}

function isCovered(setting: HeldStatement, action: Action, needsResources: boolean): Answer {
  const { actions } = setting.statement;
  if (actions?.isNegated) {
    const entry = findEntry(actions, action.lowerId);
    return answerOf(entry !== undefined && !isConditional(entry));
  }
  return all(setting.holders.map((holder) => isCoveredFor(setting, holder, action, needsResources)));
}

/** Whether every holder has each action allowed, denied or exempted as this statement would, on its resources. */
export function areCovered(setting: HeldStatement, actions: readonly Action[]): Answer {
  const answers: Answer[] = [];
  // A wildcard may stand for hundreds of actions, and most often the first is not covered.
  for (const action of actions) {
    const answer = isCovered(setting, action, true);
    if (answer === "no") return "no";
    answers.push(answer);
  }
  return all(answers);
}

/** For a call that needs each action on a resource of its own, as a copy does. The statement may name any one of those. */
export function areCoveredTogether(setting: HeldStatement, actions: readonly Action[]): Answer {
  const here = actions.map((action) => isCovered(setting, action, true));
  if (all(here) === "yes") return "yes";
  const anywhere = actions.map((action) => isCovered(setting, action, false));
  return all([...anywhere, any(here), unknownResources(setting)]);
}
