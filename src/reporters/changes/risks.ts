// Decides which changes a reviewer should look at first, and why.
import type { Origin, Principal } from "../../access/compare/changes.js";
import { isGain, type AttachmentChange, type BoundaryChange } from "../../diff/changes.js";
import { findAction } from "../../reference/aws/actions.js";
import { managesPermissions, riskOf } from "../../reference/calls/gravity.js";
import { POLICY_WRITING_ACTIONS } from "../../reference/roles/administration.js";
import { collect, memoizeWeakly, without } from "../../support/collections.js";
import type { Edit } from "./edits.js";
import { retestedIn } from "./statements.js";

/** The reasons for which a change is risky, gravest first. */
export const RISKY = [
  "New administrator",
  "Open to anyone",
  "New outside principal",
  "Deny removed",
  "Boundary removed",
  "Guard removed",
  "Permissions management",
  "Deny weakened",
  "Boundary changed",
  "Guard loosened",
  "Guard changed",
  "New principal, which may be outside",
  "Passes or assumes a role",
] as const;

export type Risk = (typeof RISKY)[number];

/** Cached, since like edits of many statements share one list, which may hold every action of AWS. */
const powersOf = memoizeWeakly((ids: readonly string[]) => {
  const actions = collect(ids, findAction);
  return {
    writesPolicies: POLICY_WRITING_ACTIONS.some((id) => ids.includes(id)),
    manages: actions.some(managesPermissions),
    takesRole: actions.some((action) => riskOf(action) === "takes a role"),
  };
});

export function risksOfActions(ids: readonly string[], origins: readonly (Origin | undefined)[]): Risk[] {
  const { writesPolicies, manages, takesRole } = powersOf(ids);
  if (writesPolicies && origins.some((origin) => origin?.isAdministrator)) return ["New administrator"];
  if (manages) return ["Permissions management"];
  return takesRole ? ["Passes or assumes a role"] : [];
}

const OF_PRINCIPAL: Partial<Record<Principal["origin"], Risk>> = {
  anyone: "New outside principal",
  federated: "New outside principal",
  account: "New outside principal",
  unknown: "New principal, which may be outside",
};

function risksOfPrincipals({ old, now }: Edit): Risk[] {
  const before = collect(old, ({ written }) => written?.principals);
  return collect(now, ({ written, terms }) => {
    // A statement whose actions alone were edited has the principals that it had.
    if (!written || (written.counterpart && old.length === 0)) return undefined;
    const added = without(written.principals, before, ({ name }) => name);
    const isOpen = written.isNotPrincipal ? old.length === 0 : added.some(({ origin }) => origin === "anyone");
    if (isOpen && terms.length === 0) return "Open to anyone";
    return written.isNotPrincipal ? undefined : collect(added, ({ origin }) => OF_PRINCIPAL[origin]);
  });
}

function risksOfGuards({ kind, old, now }: Edit): Risk[] {
  const keysOf = (statements: Edit["old"]): string[] =>
    collect(statements, ({ written }) => written?.tested.map(({ key }) => key.toLowerCase()));
  if (old.length === 0 || now.length === 0) return [];
  const guards = keysOf(old).filter((key) => old.every((each) => keysOf([each]).includes(key)));
  const lacking = now.filter((each) => without(guards, keysOf([each])).length > 0);
  if (lacking.length > 0)
    return [
      lacking.every((each) => without(keysOf([each]), keysOf(old)).length > 0) ? "Guard changed" : "Guard removed",
    ];
  const isLoosened = now.some((after) =>
    old.every((before) => retestedIn(before, after).length > 0 || without(before.terms, after.terms).length > 0),
  );
  return isLoosened ? [kind === "changed" ? "Guard changed" : "Guard loosened"] : [];
}

/** `origins` are those of the holders that share the edit. */
export function risksOfEdit(edit: Edit, origins: readonly (Origin | undefined)[]): Risk[] {
  const { kind, effect, old, now, actions } = edit;
  if (!isGain(kind)) return [];
  if (effect === "Deny") return [now.length > 0 || old[0]?.written?.counterpart ? "Deny weakened" : "Deny removed"];
  // A resource's policy gives permissions management to its own account as a matter of course, so there it is the principal that counts.
  const hasPrincipals = now.some(({ written }) => written?.principals.length);
  return [...(hasPrincipals ? risksOfPrincipals(edit) : risksOfActions(actions, origins)), ...risksOfGuards(edit)];
}

export function risksOfAttachment({ change, actions = [], origin, echoes = [] }: AttachmentChange): Risk[] {
  return change === "gained" ? risksOfActions(actions, [origin, ...echoes.map((echo) => echo.origin)]) : [];
}

export function risksOfBoundary({ change, after }: BoundaryChange): Risk[] {
  return isGain(change) ? [after.length === 0 ? "Boundary removed" : "Boundary changed"] : [];
}
