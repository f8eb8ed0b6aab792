// Checks an added grant: it must remove its finding, give only what was planned to only its owner, and do no harm.
import type { Finding } from "../../../rules/finding.js";
import { newHazards } from "../../../rules/shared/hazards.js";
import type { Change } from "../../access/compare/changes.js";
import { isGain } from "../../diff/changes.js";
import { compareScope } from "../../diff/scope.js";
import { collect, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { matches } from "../../support/wildcard.js";
import type { LoadedFile } from "../../workspace/files.js";
import { Unfixable } from "../edit/edit.js";
import { grantByHand } from "../reasons.js";
import { newWarnings, type Draft } from "../verify/draft.js";
import { harmful, newFinding, notEnough, sideEffect, unparsable } from "../verify/refusals.js";
import type { Proposal, Site } from "./site.js";

/** The files of a draft as one unit reads them, without what the callers of a module make of it. */
export function filesOfUnit(draft: Draft, unit: string): LoadedFile[] {
  return collect([...draft.values()], ({ file }) => (file.parts ?? [file]).filter((part) => part.unit === unit));
}

function checkFindings(before: Draft, after: Draft, finding: Finding): void {
  for (const [absolute, { file }] of before) {
    const now = after.get(absolute)?.file;
    if (!now || now.faults.length > file.faults.length || (now.status !== file.status && now.status !== "linted"))
      throw unparsable();
  }
  const isLeft = ({ rule, subject, actions, place }: Finding): boolean =>
    place.file === finding.place.file &&
    rule === finding.rule &&
    subject === finding.subject &&
    actions.some((action) => finding.actions.includes(action));
  const leftIn = (draft: Draft): Finding[] => [...draft.values()].flatMap(({ found }) => found.filter(isLeft));
  const remaining = leftIn(after);
  if (remaining.length >= leftIn(before).length) throw notEnough(remaining[0] ?? finding);
  for (const [absolute, { found, reported }] of before) {
    const now = after.get(absolute);
    const [fresh] = now ? [...newWarnings(found, now.found), ...newWarnings(reported, now.reported)] : [];
    if (fresh) throw newFinding(fresh);
  }
}

function checkChanges(changes: readonly Change[], { statements }: Proposal): void {
  if (changes.length === 0)
    throw new Unfixable("the edit shows no change in access, so it cannot be checked", grantByHand("by hand"));
  const planned = statements.flatMap(({ actions }) => actions.map((action) => action.toLowerCase()));
  const isPlanned = (action: string): boolean => planned.some((pattern) => matches(pattern, action.toLowerCase()));
  const stray = changes.find(({ change, actions }) => !isGain(change) || !actions.every(isPlanned));
  if (stray) throw sideEffect(stray);
  const gainers = unique(changes.map(({ policy }) => policy));
  if (gainers.length > 1)
    throw new Unfixable(
      `the policy is shared, so ${codeList(gainers)} would all gain access`,
      grantByHand("to a policy that is not shared"),
    );
}

function checkHazards({ holder, deployment }: Site, files: readonly LoadedFile[]): void {
  if (!holder) return;
  const now = files.flatMap((file) => file.deployment.holders).find(({ name }) => name === holder.name);
  if (!now) throw new Unfixable(`the edit would remove ${code(holder.name)}`, grantByHand("by hand"));
  const [hazard] = newHazards(holder, now, deployment);
  if (hazard) throw harmful(hazard);
}

/** Returns how the grant changes access in `unit`. Throws `Unfixable` if it fails a check. */
export function verifyGrant(
  { before, after, unit }: { before: Draft; after: Draft; unit: string },
  finding: Finding,
  site: Site,
  proposal: Proposal,
): Change[] {
  checkFindings(before, after, finding);
  const [old, now] = [filesOfUnit(before, unit), filesOfUnit(after, unit)];
  const { changes } = compareScope(old, now, { isPair: false, unit: undefined });
  checkChanges(changes, proposal);
  checkHazards(site, now);
  return changes.map((change) => ({ ...change, scope: proposal.source.path }));
}
