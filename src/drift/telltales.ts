// Shows cheaply that two copies differ, by a request that one surely allows and the other surely does not. Without it, `drift`
// would make a full comparison of each copy with every group.
import { compareAccess } from "../access/compare/compare.js";
import { decide, evaluate } from "../access/request/evaluate.js";
import type { Request } from "../access/request/request.js";
import type { Policy } from "../policy/model.js";
import { collect, memoizeWeakly } from "../support/collections.js";
import { checkedPolicies, type LoadedFile } from "../workspace/files.js";

type Files = readonly LoadedFile[];

const MAX_TELLTALES = 8;

/** Whether the policy gives what its statements say. Terraform may merge a document into one that overrides them. */
function isPlainGrant({ kind, presence, deployed, syntax }: Policy): boolean {
  return kind === "identity" && presence.length === 0 && !deployed && !syntax.overridingSids?.().length;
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

/** A few requests on which the two copies may disagree. What changed in one version also sets it apart from most others. */
export function telltalesOf(old: Files, now: Files): Request[] {
  const { groups } = compareAccess(contentsOf(old).grants, contentsOf(now).grants);
  const slots = collect(groups, (group) => group.slots);
  const [gained, lost] = [collect(slots, (slot) => slot.addsNothing.witness), collect(slots, (slot) => slot.keepsOld.witness)];
  return [...gained.slice(0, MAX_TELLTALES), ...lost.slice(0, MAX_TELLTALES)];
}

function surelyAllows(files: Files, request: Request): boolean {
  const { grants, denies } = contentsOf(files);
  return decide([...grants, ...denies].map((statement) => evaluate(statement, request))).isAllowed === "yes";
}

function surelyLacks(files: Files, request: Request): boolean {
  const { isWhole, allows } = contentsOf(files);
  return isWhole && allows.every((statement) => evaluate(statement, request).applies === "no");
}

/** Whether one of the requests proves that the copies give different access. False proves nothing. */
export function tellApart(a: Files, b: Files, requests: readonly Request[]): boolean {
  return requests.some(
    (request) =>
      (surelyLacks(a, request) && surelyAllows(b, request)) || (surelyLacks(b, request) && surelyAllows(a, request)),
  );
}
