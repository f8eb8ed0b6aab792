// Works out what is left of one `Allow` after `Deny` statements and `NotResource` are subtracted.
import { allValuesAre, oppositeOf } from "../../policy/conditions.js";
import type { Condition, Policy, Statement, Value } from "../../policy/model.js";
import { stringNode } from "../../policy/tree.js";
import type { Action, Target } from "../../reference/aws/types.js";
import { collect, memoizeWeakly, unique } from "../../support/collections.js";
import { entryFor } from "./actions.js";
import { appliesToEveryone } from "../conditions/constraints.js";
import { isAsWritten } from "../request/evaluate.js";
import { fieldsOf, resourceSetsOf, setHolds, setsOverlap, shapeHolds, type ResourceSet } from "../resources/sets.js";
import { newSpelling } from "../spelling.js";

/** The partition to assume for a policy whose ARNs name no partition. */
const USUAL_PARTITION = "aws";

const deniesIn = memoizeWeakly(({ statements }: Policy) => statements.filter(({ effect }) => effect === "Deny"));

export function deniesOf(policies: readonly Policy[], action: Action): Statement[] {
  const denies = collect(policies, deniesIn);
  return denies.length === 0 ? denies : denies.filter((deny) => entryFor(deny, action));
}

/**
 * The partitions that a policy names in an `Allow`'s `Resource` or a `Deny`'s `NotResource`. We assume that the policy is
 * deployed in these, so a `Deny` in another partition takes nothing away from `Resource: "*"`.
 */
const partitionsIn = memoizeWeakly(({ statements }: Policy): string[] =>
  collect(statements, ({ effect, resources }) =>
    resources?.isNegated === (effect === "Deny")
      ? collect(resources.values, ({ masked }) => /^arn:([a-z-]+):/.exec(masked)?.[1])
      : undefined,
  ),
);

function inHomePartitions(sets: readonly ResourceSet[], policies: readonly Policy[]): ResourceSet[] {
  const named = unique(collect(policies, partitionsIn));
  return sets.flatMap((set) => {
    const fields = fieldsOf(set.shape);
    if (fields.length === 1 || fields[0] !== "*") return [set];
    return (named.length > 0 ? named : [USUAL_PARTITION]).map((partition) => ({
      ...set,
      shape: fields.with(0, partition),
    }));
  });
}

/** The condition that a request must meet to escape a `Deny`: "deny unless the tag is `a`" gives "the tag is `a`". */
function escapeFrom(condition: Condition): Condition | undefined {
  const { family, isNegated } = condition.operator ?? {};
  const deniesLack =
    (family === "Null" || family === "Bool") && allValuesAre(condition, family === "Null" ? "true" : "false");
  return isNegated || deniesLack ? oppositeOf(condition) : undefined;
}

/** Whether a `Deny` is always deployed, can be read in full, and applies to every principal. */
function isCertain(deny: Statement): boolean {
  return isAsWritten(deny) === "yes" && (!deny.principals || appliesToEveryone(deny.principals));
}

export function isUnconditional(deny: Statement): boolean {
  return deny.conditions.length === 0 && isCertain(deny);
}

export interface Remainder {
  /** The `Resource` entries that can match the resource type and that no `Deny` wholly cancels. `NotResource` counts as `*`. */
  readonly resources: readonly Value[];
  /** The `Allow`'s conditions, plus the conditions that a request must meet to escape a `Deny` on all of `resources`. */
  readonly conditions: readonly Condition[];
  /** Every `Deny` whose resources may overlap `resources`. */
  readonly denies: readonly Statement[];
}

export function subtractDenies(
  allow: Statement,
  denies: readonly Statement[],
  target: Target | undefined,
  policies: readonly Policy[],
  escape = escapeFrom,
): Remainder {
  const spell = newSpelling();
  const cuts = denies.map((deny) => ({ deny, sets: resourceSetsOf(deny, target, spell) }));
  const isCutBy = (sets: readonly ResourceSet[], allowed: ResourceSet): boolean =>
    sets.some((set) => setHolds(set, allowed));
  const outright = collect(cuts, ({ deny, sets }) => (isUnconditional(deny) ? sets : undefined));
  const whole = inHomePartitions(resourceSetsOf(allow, target, spell), policies);
  const left = whole.filter(
    (set) => !set.except.some((hole) => shapeHolds(hole, set.shape)) && !isCutBy(outright, set),
  );
  // A `Resource` entry such as `*` stays if a `Deny` cancels it in one partition (`aws`) but not in another (`aws-cn`).
  const resources = new Set(left.map(({ resource }) => resource));
  const listed = whole.filter(({ resource }) => resources.has(resource));
  const touching = cuts.filter(({ sets }) => sets.some((set) => listed.some((allowed) => setsOverlap(set, allowed))));
  const imposed = collect(touching, ({ deny, sets }) => {
    const [only, ...more] = deny.conditions;
    const bindsAll = more.length === 0 && isCertain(deny) && left.every((allowed) => isCutBy(sets, allowed));
    return only && bindsAll ? escape(only) : undefined;
  });
  const everything = stringNode("*", allow.resources?.member.key.span ?? allow.node.span);
  return {
    resources: [...resources].map((resource) => resource ?? everything),
    conditions: imposed.length > 0 ? [...allow.conditions, ...imposed] : allow.conditions,
    denies: touching.map(({ deny }) => deny),
  };
}

/** Whether a `Deny` rules out the action on every resource of this type. */
export function isDeniedOutright(policies: readonly Policy[], action: Action, target: Target): boolean {
  const spell = newSpelling();
  const denied = collect(deniesOf(policies, action).filter(isUnconditional), (deny) =>
    resourceSetsOf(deny, target, spell),
  );
  return (
    denied.length > 0 &&
    inHomePartitions([{ resource: undefined, shape: ["*"], except: [] }], policies).every((all) =>
      denied.some((set) => setHolds(set, all)),
    )
  );
}
