// Finds conditions that limit nothing ("voided"), because another `Allow` (the "open" one) grants the same without them.
import { writtenPoliciesOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import { entails } from "../../src/policy/logic.js";
import type { Condition, Policy, Statement, Value } from "../../src/policy/model.js";
import type { Action } from "../../src/reference/aws/types.js";
import { collect, unique } from "../../src/support/collections.js";
import { setsOf, whenGranted } from "../../src/access/grants/abilities.js";
import {
  actionsHold,
  actionsOf,
  entryForId,
  listedExpansions,
  targetsOf,
  type Expansion,
} from "../../src/access/grants/actions.js";
import { allowsOf } from "../../src/access/grants/allow-index.js";
import { casesOf, implies } from "../../src/access/conditions/constraints.js";
import { grantOf, mayWork, type Grant } from "../../src/access/grants/grants.js";
import { guardsAmong, isTagCondition } from "../../src/access/conditions/guards.js";
import { setHolds } from "../../src/access/resources/sets.js";
import { newSpelling } from "../../src/access/spelling.js";

export interface Voided {
  /** The statement that has the guards. `entry` is the affected entry of its `Action`. */
  readonly guarded: Statement;
  readonly entry: Value;
  /** The action that `entry` names, or one example if `entry` is a wildcard. */
  readonly action: Action;
  /** The conditions of `guarded` that the `open` statement lacks. */
  readonly guards: readonly Condition[];
  readonly open: Statement;
  readonly openEntry: Value;
  readonly resourceTypes: readonly string[];
  /** True if the conditions still limit some resources, because the statement without them does not cover those resources. */
  readonly isPartial: boolean;
  /** The unguarded statement also covers resources that the guarded statement does not. */
  readonly isWider: boolean;
}

function guardsOf({ conditions }: Statement): Condition[] {
  return unique([...guardsAmong(conditions), ...conditions.filter(isTagCondition)]);
}

export function keysOf(guards: readonly Condition[]): string[] {
  return unique(guards.map(({ key }) => key.written));
}

const NO_KEYS: ReadonlySet<string> = new Set();

/** Whether every request that meets the conditions of `guarded` also meets the conditions of `open`. */
function asksNoMore(open: Statement, guarded: Statement): boolean {
  if (open.conditions.length === 0) return true;
  const spell = newSpelling();
  const [wide, narrow] = [open, guarded].map((each) => casesOf({ ...each, presence: [] }, spell, NO_KEYS));
  return (narrow ?? []).every((own) =>
    wide?.some((other) => other.every((constraint) => own.some((each) => implies(each, constraint)))),
  );
}

function holds(open: Grant | undefined, guarded: Grant): boolean {
  if (!open || !mayWork(open)) return false;
  const spell = newSpelling();
  const wide = setsOf(open, spell);
  return setsOf(guarded, spell).every((set) => wide.some((other) => setHolds(other, set)));
}

type Pair = Pick<Voided, "guarded" | "guards" | "open">;

function voidedEntry(holder: Holder, pair: Pair, entry: Value): Voided | undefined {
  const { guarded, open } = pair;
  const openEntry = entryForId(open, entry.masked.toLowerCase());
  // An `Allow` of `s3:GetObject` with no condition, beside a conditional `s3:*`, is a deliberate exception, so report nothing.
  if (!openEntry || (open.actions?.isNegated === false && !actionsHold(openEntry.masked, entry.masked)))
    return undefined;
  const given = whenGranted(holder, { statement: guarded, entry });
  // If only some deployments have the unguarded statement, it is a deliberate switch that turns the guard off.
  if (!entails(given, whenGranted(holder, { statement: open, entry: openEntry }))) return undefined;
  const [working, voided]: [Grant[], Grant[]] = [[], []];
  for (const action of actionsOf(entry)) {
    const grants = collect(targetsOf(action), (target) => grantOf(holder.policies, guarded, action, target, entry));
    // Skip a grant whose conditions can never be met: the call then really needs the statement without the conditions.
    const own = grants.filter(mayWork);
    const held = own.filter((grant) => {
      const other = grantOf(holder.policies, open, action, grant.target);
      return other?.conditions.length === open.conditions.length && holds(other, grant);
    });
    if (held.length === 0 && own.length > 0) return undefined;
    working.push(...own);
    voided.push(...held);
  }
  const [first] = voided;
  const isPartial = voided.length < working.length;
  // Report nothing if the guard is on `*` and only some resources escape it. Authors often exempt, say, a launch's image on purpose.
  if (!first || (isPartial && first.resources.some(({ written }) => written === "*"))) return undefined;
  const resourceTypes = unique(collect(voided, ({ target }) => target?.type.name));
  const other = grantOf(holder.policies, open, first.action, first.target);
  const isWider = other !== undefined && !holds(first, other);
  return { ...pair, entry, action: first.action, openEntry, resourceTypes, isPartial, isWider };
}

/** The guards, in any of the holder's policies, that are useless because `policy` grants the same without them. */
export function guardsVoidedBy(policy: Policy, holder: Holder): Voided[] {
  const tests = ({ conditions }: Statement, key: string): boolean => conditions.some(({ name }) => name === key);
  const voidedIn = (guarded: Statement, { entry, pattern }: Expansion): Voided[] =>
    collect(allowsOf(policy, pattern.lower), (open) => {
      if (open.node.span === guarded.node.span || open.hasUnknownConditions) return undefined;
      if (!open.conditions.every(({ name }) => tests(guarded, name))) return undefined;
      const guards = guardsOf(guarded).filter(({ name }) => !tests(open, name));
      const voided = guards.length > 0 ? voidedEntry(holder, { guarded, guards, open }, entry) : undefined;
      return voided && asksNoMore(open, guarded) ? voided : undefined;
    });
  return collect(writtenPoliciesOf(holder), ({ statements }) =>
    collect(statements, (guarded) =>
      guarded.effect === "Allow" && guarded.conditions.length > 0 && !guarded.hasUnknownConditions
        ? collect(listedExpansions(guarded), (expansion) => voidedIn(guarded, expansion))
        : undefined,
    ),
  );
}
