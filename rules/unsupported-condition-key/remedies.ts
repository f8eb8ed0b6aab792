// Chooses what to do with an action that never supplies a key which its statement tests.
import { isNeverCarried } from "../../src/access/conditions/keys.js";
import { actionsOf, targetsOf } from "../../src/access/grants/actions.js";
import { resourcesFor } from "../../src/access/resources/of-type.js";
import { typedStatement } from "../../src/access/resources/typed.js";
import type { Condition, Policy, Statement } from "../../src/policy/model.js";
import { tagRoleOf } from "../../src/reference/aws/condition-keys.js";
import { keySupport } from "../../src/reference/aws/key-support.js";
import type { Action, Target } from "../../src/reference/aws/types.js";
import { showsNoContents } from "../../src/reference/calls/gravity.js";
import { collect } from "../../src/support/collections.js";
import { code, codeList } from "../../src/support/phrases.js";
import type { Affected } from "../shared/helpers.js";
import { homeFor, REMOVAL, typedText, type Remedy } from "../shared/remedies.js";

interface Call {
  readonly action: Action;
  readonly target: Target | undefined;
}

/** The key that says the same as the condition's, and that all the calls carry: the tag's other key, or another service's. */
function siblingOf({ key, name }: Condition, calls: readonly Call[]): string | undefined {
  const [, tag] = /^[^/]*\/(.+)/.exec(key.written) ?? [];
  const [first] = calls;
  const own = first ? [...first.action.conditionKeys, ...(first.target?.conditionKeys ?? [])] : [];
  const candidates =
    tag && tagRoleOf(name)
      ? [`aws:ResourceTag/${tag}`, `aws:RequestTag/${tag}`]
      : own.filter((each) => each.toLowerCase().replace(/^[^:]*/, "") === name.replace(/^[^:]*/, ""));
  // A caller chooses the tags that it sends, so they stand in for a resource's own only when the call makes the resource.
  const isFair = (each: string, { action }: Call): boolean =>
    !each.startsWith("aws:RequestTag") || action.creates === "always";
  return candidates.find((each) =>
    calls.every((call) => isFair(each, call) && keySupport(call.action, call.target, each.toLowerCase()) === "yes"),
  );
}

/** Undefined for a `Deny` with no key to test in its place: both dropping the test and dropping the action change its point. */
export function remedyFor(
  policy: Policy,
  statement: Statement,
  condition: Condition,
  affected: Affected,
): Remedy | undefined {
  const { entry, action } = affected;
  const calls = collect(actionsOf(entry), (each) =>
    targetsOf(each).flatMap((target) =>
      resourcesFor(typedStatement(statement), target).length > 0 ? [{ action: each, target }] : [],
    ),
  );
  const unmet = statement.conditions.filter((each) =>
    calls.every((call) => isNeverCarried(each, call.action, call.target)),
  );
  const name = unmet.length === 1 ? siblingOf(condition, calls) : undefined;
  if (name && statement.conditions.every((each) => each.name !== name.toLowerCase()))
    return {
      to: { kind: "own", key: { condition: statement.conditions.indexOf(condition), name } },
      basis: `${code(name)} is the nearest key to ${code(condition.key.written)} that the call carries. Check that it was meant.`,
    };
  if (statement.effect !== "Allow") return undefined;
  // Without its condition, an action that changes or reads data would reach what the author meant to keep from it.
  const isPublic = statement.principals?.values.some(({ value }) => value.written === "*");
  if (isPublic || statement.resources?.isNegated || !actionsOf(entry).every(showsNoContents)) return REMOVAL;
  const kept = statement.conditions.filter((each) => !unmet.includes(each));
  const home = homeFor(policy, statement, action, statement.resources?.values.map(typedText) ?? [], kept);
  return {
    to: home ?? { kind: "own", without: unmet.map((each) => statement.conditions.indexOf(each)) },
    basis: `What only lists or describes is allowed without the test of ${codeList(unmet.map(({ key }) => key.written))}. Check that this shows nothing which the test was to hide.`,
  };
}
