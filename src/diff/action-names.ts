import type { Change } from "../access/compare/changes.js";
import type { Statement, Value } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { findAction } from "../reference/aws/actions.js";
import { lookUp, UNLISTED_ACTIONS } from "../reference/corrections.js";
import { collect, groupBy, memoize, unique } from "../support/collections.js";
import { agree, codeList } from "../support/phrases.js";
import { dependsAt, uncertainAt, type Uncertainty } from "./changes.js";
import { sayReplacement } from "./doubts.js";

type Sides = Readonly<Record<"old" | "now", readonly Statement[]>>;

function entriesIn(statements: readonly Statement[]): Map<string, Value> {
  const entries = collect(statements, ({ actions }) => actions?.values);
  return new Map(entries.map((entry) => [entry.written.toLowerCase(), entry]));
}

function unlistedNames(names: readonly Value[]): Uncertainty[] {
  return [...groupBy(names, ({ span }) => span.source).values()].map((own) => {
    const listed = unique(own.map(({ written }) => written));
    const cause = `${codeList(listed)} ${agree(listed, "is", "are")} not in AWS's reference, so what this grants is not known: nothing for a mistake, and something for an action that is newer than the reference.`;
    return uncertainAt(own[0].span, cause);
  });
}

function unknownEntries(gone: readonly Value[], come: readonly Value[]): Uncertainty[] {
  const [first] = [...come, ...gone];
  if (!first) return [];
  const names = codeList(unique([...come, ...gone].map(({ written }) => written)));
  const cause =
    gone.length > 0 && come.length > 0
      ? `Among the actions, ${sayReplacement(gone, come)}.`
      : `The actions in ${names} are ${come.length > 0 ? "new" : "gone"}, and are not known until deployment.`;
  return [dependsAt(first.span, "actions", cause)];
}

/**
 * Takes the action names that AWS's reference lacks out of the changes, and reports them as uncertain or in a note: such
 * a name may be a typo or a new action. With `keepsUnknown`, an entry that is filled in at deployment counts as one
 * action.
 */
export function setAsideNames(
  all: readonly Change[],
  sides: Sides,
  keepsUnknown: boolean,
): { changes: Change[]; uncertain: Uncertainty[]; notes: string[] } {
  const isAction = memoize((id: string) => findAction(id) !== undefined || lookUp(UNLISTED_ACTIONS, id).length > 0);
  if (all.every(({ actions }) => actions.every(isAction))) return { changes: [...all], uncertain: [], notes: [] };
  const [old, now] = [entriesIn(sides.old), entriesIn(sides.now)];
  const [added, widened, removed, gone, come] = [[], [], [], [], []] as [Value[], Value[], Value[], Value[], Value[]];
  const isKept = ({ change }: Change, id: string): boolean => {
    const [before, after] = [old.get(id.trim().toLowerCase()), now.get(id.trim().toLowerCase())];
    const [entry, isLoss] = [after ?? before, change === "lost" || change === "narrowed"];
    if (!entry || isAction(id)) return true;
    if (isKnown(entry)) (isLoss ? removed : before ? widened : added).push(entry);
    else if (keepsUnknown || (change !== "gained" && change !== "lost")) return true;
    else if (isLoss) gone.push(before ?? entry);
    else come.push(entry);
    return false;
  };
  const changes = all
    .map((change) => ({ ...change, actions: change.actions.filter((id) => isKept(change, id)) }))
    .filter(({ actions }) => actions.length > 0);
  // If an unlisted name was there before and only got wider, we report it only when no known action shows a gain.
  const hasGain = changes.some(({ change }) => change !== "lost" && change !== "narrowed");
  const dropped = unique(
    removed.filter(({ written }) => !now.has(written.toLowerCase())).map(({ written }) => written),
  );
  return {
    changes,
    uncertain: [...unlistedNames([...added, ...(hasGain ? [] : widened)]), ...unknownEntries(gone, come)],
    notes:
      dropped.length > 0
        ? [
            `${codeList(dropped)} ${agree(dropped, "is", "are")} not in AWS's reference, so removing ${agree(dropped, "it", "them")} loses nothing.`,
          ]
        : [],
  };
}
