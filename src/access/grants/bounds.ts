// Summarises a grant as the resources that it covers and excludes. A finding's fingerprint includes this summary, and baseline
// files in formats before version 3 store nothing else about a grant.
import type { Statement } from "../../policy/model.js";
import { collect, unique } from "../../support/collections.js";
import { isUnconditional } from "./denies.js";
import type { Grant } from "./grants.js";
import { canBeTarget } from "../resources/of-type.js";
import { grantsHold, type GrantTerms } from "../compare/within-terms.js";

/** Resources that a grant does not cover, written as the `Resource` or `NotResource` of a `Deny`. */
export interface Exclusion {
  Resource?: string[];
  NotResource?: string[];
}

export interface Bounds {
  /** The grant's `Resource` entries. Undefined means every resource. */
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

/** Whether `outer` provably covers every resource that `inner` covers. */
export function boundsHold(outer: Bounds, inner: Bounds): boolean {
  // `Bounds` records no action, so there is no resource type to go by, and the ARNs are compared as written.
  return !outer.resources || grantsHold([asGrant(outer)], [asGrant(inner)], { action: "", resourceType: "" });
}
