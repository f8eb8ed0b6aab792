// Finds the holders and policies of a deployment whose names match a pattern that the user gave.
import type { Policy } from "../policy/model.js";
import { ALWAYS, type Presence } from "../policy/presence.js";
import { collect, groupBy, unique } from "../support/collections.js";
import type { Span } from "../support/source.js";
import { matches } from "../support/wildcard.js";
import type { Deployment, Holder } from "./model.js";

/** Something that the user can select by name: a role, user or group, or a policy under one of the names that it is deployed with. */
export interface Pickable {
  readonly name: string;
  /** Names to try when no `name` matches: `p` for `aws_iam_policy.p` and the like, SAM's name for a role, and the name in AWS. */
  readonly otherNames: readonly string[];
  readonly holder?: Holder;
  /** The selected policy's documents. Empty when the selected thing is a holder. */
  readonly policies: readonly Policy[];
  readonly presence: Presence;
  readonly span: Span | undefined;
}

/** `module.m.aws_iam_policy.p[0]` gives `module.m.aws_iam_policy.p`, `aws_iam_policy.p` and `p`. `Role/x` also gives `x`. */
export function shortNamesOf(name: string): string[] {
  const plain = name.replace(/\[[^\]]*\]/g, "");
  const last = plain.endsWith("/trust") ? plain : plain.slice(plain.search(/[^./]*$/));
  return [plain, plain.replace(/^(module\.[^.]+\.)+/, ""), last];
}

export function otherNamesOfHolder({ name, alias, deployedName }: Holder): string[] {
  return collect([...shortNamesOf(name), alias, deployedName?.written], (each) => each);
}

export function pickablesOf({ holders, placements, managed }: Deployment, policies: readonly Policy[]): Pickable[] {
  const [included, deployed] = [new Set(policies), groupBy(managed, ({ address }) => address)];
  const ofPolicies = (name: string, own: readonly Policy[], presence: Presence): Pickable => ({
    name,
    otherNames: [...shortNamesOf(name), ...collect(deployed.get(name) ?? [], ({ names }) => names)],
    policies: own,
    presence,
    span: own[0]?.document.span,
  });
  const includedOf = (own: readonly Policy[]): Policy[] => own.filter((policy) => included.has(policy));
  const placed = placements
    .map(({ name, policies: own, presence }) => ofPolicies(name, includedOf(own), presence))
    .filter(({ span }) => span);
  const byName = groupBy(placed, ({ name }) => name);
  const isPlaced = (policy: Policy): boolean =>
    byName.get(policy.name)?.some((each) => each.policies.includes(policy)) === true;
  // The documents that Terraform merges into one policy can each be selected by their own name too.
  const others = policies.filter((policy) => !isPlaced(policy));
  return [
    ...collect(holders, (holder): Pickable | undefined => {
      const [{ name, type, deployedName, declaration }, otherNames] = [holder, otherNamesOfHolder(holder)];
      return (
        type && { name, otherNames, holder, policies: [], presence: ALWAYS, span: declaration ?? deployedName?.span }
      );
    }),
    ...placed,
    ...[...groupBy(others, ({ name }) => name)].map(([name, own]) => ofPolicies(name, own, ALWAYS)),
  ];
}

/** A local Terraform module is read both alone and through each `module` block. Drops an item if it also appears as `module.x...`. */
export function withoutUncalled<T extends { name: string }>(
  items: readonly T[],
  spanOf: (item: T) => Span | undefined,
): T[] {
  const placeOf = (item: T, span = spanOf(item)): string => (span ? `${span.start} ${span.source.path}` : "");
  const isCalled = ({ name }: T): boolean => name.startsWith("module.");
  const called = new Set(items.filter((item) => spanOf(item) && isCalled(item)).map((item) => placeOf(item)));
  return items.filter((item) => isCalled(item) || !called.has(placeOf(item)));
}

/** The items whose `name` matches the pattern, or if there are none, the items with a match among their `otherNames`. */
export function pick(pickables: readonly Pickable[], pattern: string): Pickable[] {
  const byName = pickables.filter(({ name }) => matches(pattern, name));
  const hasOtherName = ({ otherNames }: Pickable): boolean => otherNames.some((name) => matches(pattern, name));
  return withoutUncalled(byName.length > 0 ? byName : pickables.filter(hasOtherName), ({ span }) => span);
}

export function namesOf(pickables: readonly Pickable[]): string[] {
  return unique(pickables.map(({ name }) => name));
}
