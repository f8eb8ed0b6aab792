// A finding makes one claim for each action and resource type. Each is excused apart, so that what is added later shows.
import { actionsIn, typesIn, type Finding, type Item } from "../../rules/finding.js";
import { collect, hasSome, uniqueBy } from "../support/collections.js";

export interface Claim {
  /** In lower case. Empty for a finding that names none. */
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

/** What is left of a finding when only these claims are. One without items stays whole, or goes. */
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
