// Shows cheaply that two copies differ, by a request that one surely allows and the other surely does not. Without it, `drift`
// would make a full comparison of each copy with every group.
import { compareAccess } from "../access/compare/compare.js";
import { decide, evaluate } from "../access/request/evaluate.js";
import type { Request } from "../access/request/request.js";
import type { Policy } from "../policy/model.js";
import { findAction } from "../reference/aws/actions.js";
import { collect, memoizeWeakly } from "../support/collections.js";
import { checkedPolicies, type LoadedFile } from "../workspace/files.js";

type Files = readonly LoadedFile[];

const MAX_TELLTALES = 8;

/** Whether the policy gives what its statements say. Terraform may merge a document into one that overrides them. */
function isPlainGrant({ kind, presence, syntax }: Policy): boolean {
  return kind === "identity" && presence.length === 0 && !syntax.overridingSids?.().length;
}

const contentsOf = memoizeWeakly((files: Files) => {
  const policies = collect(files, checkedPolicies);
  const statements = collect(policies, (policy) => policy.statements);
  return {
    isWhole: policies.every(({ openStatements }) => openStatements.length === 0),
    grants: collect(policies.filter(isPlainGrant), (policy) => policy.statements),
    allows: statements.filter(({ effect }) => effect !== "Deny"),
    denies: statements.filter(({ effect }) => effect === "Deny"),
  };
});

function surelyAllows(files: Files, request: Request): boolean {
  const { grants, denies } = contentsOf(files);
  return decide([...grants, ...denies].map((statement) => evaluate(statement, request))).isAllowed === "yes";
}

function surelyLacks(files: Files, request: Request): boolean {
  const { isWhole, allows } = contentsOf(files);
  return isWhole && allows.every((statement) => evaluate(statement, request).applies === "no");
}

/** Requests that one copy surely allows, and requests for which it surely has no `Allow`. */
export interface Telltales {
  readonly allowed: readonly Request[];
  readonly lacked: readonly Request[];
}

/** A few of the requests that `now` gains or loses. What changed in a version also sets it apart from most others. */
export function telltalesOf(old: Files, now: Files): Telltales {
  const { groups } = compareAccess(contentsOf(old).grants, contentsOf(now).grants);
  const slots = collect(groups, (group) => group.slots);
  // `diff` counts a grant of an action that does not exist as no access.
  const witnesses = (side: "addsNothing" | "keepsOld"): Request[] =>
    collect(slots, (slot) => slot[side].witness)
      .filter(({ action }) => findAction(action))
      .slice(0, MAX_TELLTALES);
  return {
    allowed: witnesses("addsNothing").filter((request) => surelyAllows(now, request)),
    lacked: witnesses("keepsOld").filter((request) => surelyLacks(now, request)),
  };
}

/** Whether the files surely give other access than the copy that the telltales are of. False proves nothing. */
export function contradicts(files: Files, telltales: Telltales | undefined): boolean {
  const { allowed = [], lacked = [] } = telltales ?? {};
  return (
    allowed.some((request) => surelyLacks(files, request)) || lacked.some((request) => surelyAllows(files, request))
  );
}
