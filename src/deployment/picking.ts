// The holders and policies of a deployment that a pattern names.
import type { Policy } from "../policy/model.js";
import { ALWAYS, type Presence } from "../policy/presence.js";
import { collect, groupBy, unique } from "../support/collections.js";
import type { Span } from "../support/source.js";
import { matches } from "../support/wildcard.js";
import type { Deployment, Holder } from "./model.js";

/** A holder, or a policy by one of the names that it is deployed under. */
export interface Pickable {
  readonly name: string;
  /** Without an instance's key, as SAM calls it, and as AWS will. */
  readonly otherNames: readonly string[];
  readonly holder?: Holder;
  /** Empty for a holder. */
  readonly policies: readonly Policy[];
  readonly presence: Presence;
  readonly span: Span | undefined;
}

/** The last part of `aws_iam_policy.controller` or of `Role/inline`, and the address without its modules or keys. */
function shortNamesOf(name: string): string[] {
  const plain = name.replace(/\[[^\]]*\]/g, "");
  const last = plain.endsWith("/trust") ? plain : plain.slice(plain.search(/[^./]*$/));
  return [plain, plain.replace(/^(module\.[^.]+\.)+/, ""), last];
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
  const placed = placements
    .map(({ name, policies: own, presence }) =>
      ofPolicies(
        name,
        own.filter((policy) => included.has(policy)),
        presence,
      ),
    )
    .filter(({ span }) => span);
  const byName = groupBy(placed, ({ name }) => name);
  const isPlaced = (policy: Policy): boolean =>
    byName.get(policy.name)?.some((each) => each.policies.includes(policy)) === true;
  // A merged document is placed whole, and the documents that it is made of keep their own names.
  const others = policies.filter((policy) => !isPlaced(policy));
  return [
    ...collect(holders, (holder): Pickable | undefined => {
      const { name, alias, type, deployedName, declaration } = holder;
      const otherNames = collect([...shortNamesOf(name), alias, deployedName?.written], (each) => each);
      return (
        type && { name, otherNames, holder, policies: [], presence: ALWAYS, span: declaration ?? deployedName?.span }
      );
    }),
    ...placed,
    ...[...groupBy(others, ({ name }) => name)].map(([name, own]) => ofPolicies(name, own, ALWAYS)),
  ];
}

/** A local module is read for each call and also by itself. Where both are there, only the calls deploy it. */
export function withoutUncalled<T extends { name: string }>(
  items: readonly T[],
  spanOf: (item: T) => Span | undefined,
): T[] {
  const placeOf = (item: T, span = spanOf(item)): string => (span ? `${span.start} ${span.source.path}` : "");
  const isCalled = ({ name }: T): boolean => name.startsWith("module.");
  const called = new Set(items.filter((item) => spanOf(item) && isCalled(item)).map((item) => placeOf(item)));
  return items.filter((item) => isCalled(item) || !called.has(placeOf(item)));
}

/** Other names count only when the pattern matches nothing's own name. */
export function pick(pickables: readonly Pickable[], pattern: string): Pickable[] {
  const byName = pickables.filter(({ name }) => matches(pattern, name));
  return withoutUncalled(
    byName.length > 0
      ? byName
      : pickables.filter(({ otherNames }) => otherNames.some((name) => matches(pattern, name))),
    ({ span }) => span,
  );
}

export function namesOf(pickables: readonly Pickable[]): string[] {
  return unique(pickables.map(({ name }) => name));
}
