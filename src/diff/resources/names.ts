// Reports a new name for a resource that a grant refers to, where we cannot work out the resource's ARN from its name.
// Where we can, as for a queue, the grant's statement already shows the new ARN.
import type { Resource } from "../../deployment/resources.js";
import { addressesOf } from "../../deployment/workloads.js";
import { everyItem } from "../../policy/branches.js";
import type { Value } from "../../policy/model.js";
import { resolved } from "../../policy/references.js";
import { isNull, visit, type Member, type Node } from "../../policy/tree.js";
import { GRANT_SCALES } from "../../reference/resources/access-settings.js";
import { nameMatcherOf } from "../../reference/resources/name-properties.js";
import { collect, memoizeWeakly, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import type { Uncertainty } from "../changes.js";
import type { Context } from "../pairing.js";
import type { Side } from "../side.js";
import { counterpartsIn, lineOf, propertiesOf } from "./counterparts.js";
import { grantValuesIn } from "./grants.js";
import { compareValues, sayChange } from "./values.js";

/** The addresses that a value still refers to once every ARN that we can work out is written in full. */
function unresolvedIn(value: Value): string[] {
  const { unknowns } = resolved(value);
  // What is left of an ARN that was worked out, such as its region, has an attribute in brackets.
  return addressesOf({ ...value, unknowns: unknowns.filter(({ refersTo }) => !refersTo?.attribute?.startsWith("(")) });
}

const referredIn = memoizeWeakly((side: Side): Set<Resource> => {
  const statements = collect(side.policies, (policy) => (policy.unresolved.length > 0 ? policy.statements : undefined));
  const values = collect(statements, ({ resources, principals, conditions }) => [
    ...(resources?.values ?? []),
    ...(principals?.values.map(({ value }) => value) ?? []),
    ...collect(conditions, (each) => [each.key, ...each.values]),
  ]);
  const addresses = collect(values, (value) => (value.unknowns.length > 0 ? unresolvedIn(value) : undefined));
  for (const root of grantValuesIn(side))
    visit(root, (node) => node.kind === "string" && addresses.push(...addressesOf(node)));
  return new Set(collect(unique(addresses), (address) => side.deployment.resources.at(address)));
});

const namesOf = memoizeWeakly((resource: Resource): Member[] => {
  const isName = nameMatcherOf(resource.templateType);
  return propertiesOf(resource).filter(({ key }) => isName(key.written));
});

function valuesOf(resource: Resource): Node[] {
  return collect(namesOf(resource), ({ value }) => everyItem(value).filter((item) => !isNull(item)));
}

export function nameValuesIn(side: Side): Node[] {
  return collect([...referredIn(side)], valuesOf);
}

export function compareNames(context: Context): Uncertainty[] {
  const scales = { old: GRANT_SCALES.other, now: GRANT_SCALES.other };
  return collect([...referredIn(context.now)], (resource) => {
    const before = counterpartsIn(context).of(resource);
    if (!before || !referredIn(context.old).has(before)) return undefined;
    // The new name of a renamed function is followed wherever a policy has it, and gets a note.
    if (context.old.awsNames.some(({ type, to }) => type === resource.type && to.written === resource.name?.written))
      return undefined;
    const values = { old: valuesOf(before), now: valuesOf(resource) };
    if (!compareValues(values, scales, context)) return undefined;
    const keys = unique(collect([resource, before], namesOf).map(({ key }) => key.written));
    return {
      ...lineOf(resource, values.now[0], context.now),
      cause: `${codeList(keys)} of ${code(resource.address)} ${sayChange(values.old, values.now)}. A grant refers to that resource, so it may now apply to another ARN.`,
      topic: "name",
      restsOnValues: [...values.old, ...values.now].some(
        (value) => value.kind === "string" && value.unknowns.length > 0,
      ),
    };
  });
}
