// The resources that a grant reaches. Fingerprints hold these, and baselines before version 3 hold no more of a grant.
import type { Statement } from "../../policy/model.js";
import { collect, unique } from "../../support/collections.js";
import { isUnconditional } from "./denies.js";
import type { Grant } from "./grants.js";
import { canBeTarget } from "../resources/of-type.js";
import { grantsHold, type GrantTerms } from "../compare/within-terms.js";

/** What a grant leaves out, as a `Deny` would name it. */
export interface Exclusion {
  Resource?: string[];
  NotResource?: string[];
}

export interface Bounds {
  /** Undefined for every resource. */
  readonly resources?: readonly string[] | undefined;
  readonly excluded?: readonly Exclusion[] | undefined;
}

export function boundsOf({ statement, target, resources, denies }: Grant): Bounds {
  const fitting = ({ resources: entries }: Statement): string[] =>
    unique(collect(entries?.values ?? [], (value) => (canBeTarget(value, target) ? value.written : undefined))).sort();
  const excluded: Exclusion[] = [
    ...(statement.resources?.isNegated ? [{ Resource: fitting(statement) }] : []),
    ...denies
      .filter(isUnconditional)
      .map((deny) => ({ [deny.resources?.isNegated ? "NotResource" : "Resource"]: fitting(deny) })),
  ].filter(({ Resource }: Exclusion) => Resource?.length !== 0);
  return {
    resources: unique(resources.map(({ written }) => written)),
    excluded: excluded.length > 0 ? excluded : undefined,
  };
}

function asGrant({ resources = ["*"], excluded }: Bounds): GrantTerms {
  return { Resource: resources, denies: excluded };
}

/** Whether it is proved that `inner` reaches no resource that `outer` does not. */
export function boundsHold(outer: Bounds, inner: Bounds): boolean {
  // Bounds do not say which action they are of, so their resources are compared as they are written.
  return !outer.resources || grantsHold([asGrant(outer)], [asGrant(inner)], { action: "", resourceType: "" });
}
