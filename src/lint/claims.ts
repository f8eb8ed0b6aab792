// Splits a finding into claims, one per action and resource type, so that suppressing one action does not hide one added later.
import { actionsIn, typesIn, type Finding, type Item } from "../../rules/finding.js";
import { collect, hasSome, uniqueBy } from "../support/collections.js";

/** One action and one resource type that a finding is about, such as `ec2:runinstances` on `volume`. */
export interface Claim {
  /** The action in lower case, or "" if the finding names no action. */
  readonly action: string;
  readonly resourceType: string;
}

export function claimKey({ action, resourceType }: Claim): string {
  return `${action} ${resourceType}`;
}

function orBlank(names: readonly string[]): readonly string[] {
  return names.length > 0 ? names : [""];
}

function claimsIn({ action, resourceTypes }: Item): Claim[] {
  return orBlank(resourceTypes).map((resourceType) => ({ action: action.toLowerCase(), resourceType }));
}

export function claimsOf({ items, actions, resourceTypes }: Finding): Claim[] {
  return uniqueBy(collect(items ?? orBlank(actions).map((action) => ({ action, resourceTypes })), claimsIn), claimKey);
}

/** Narrows a finding to the actions and resource types in `claims`; undefined if none is left. One without `items` stays whole. */
export function narrowTo(finding: Finding, claims: readonly Claim[]): Finding | undefined {
  if (claims.length === 0) return undefined;
  const left = new Set(claims.map(claimKey));
  const items = finding.items?.filter((item) => claimsIn(item).some((claim) => left.has(claimKey(claim))));
  if (!items || items.length === finding.items?.length) return finding;
  if (!hasSome(items)) return undefined;
  return {
    ...finding,
    items,
    place: { ...finding.place, ...items[0].extent },
    actions: actionsIn(items),
    resourceTypes: typesIn(items),
  };
}
