// Rewrites an old policy to use the new name in AWS of a renamed function, so that a grant which follows the function is unchanged.
import { withValues } from "../../policy/build.js";
import type { Policy, Statement, Value } from "../../policy/model.js";
import { resolved } from "../../policy/references.js";
import { partsOf, textOf, type Text } from "../../policy/text.js";
import { stringNode } from "../../policy/tree.js";
import { BEFORE_NAME } from "../../reference/resources/replacement.js";
import { collect, memoize } from "../../support/collections.js";
import type { AwsName } from "./map.js";

function withName(arn: Text, { type, from, to }: AwsName): Text | undefined {
  const [renamed] = collect(BEFORE_NAME[type] ?? [], (before) => {
    const start = arn.masked.indexOf(before + from.masked) + before.length;
    const end = start + from.masked.length;
    const isThere = start >= before.length && /^(:|$)/.test(arn.masked.slice(end));
    return isThere && textOf(partsOf(arn, start, end)).written === textOf(partsOf(from)).written
      ? textOf([...partsOf(arn, 0, start), ...partsOf(to), ...partsOf(arn, end)])
      : undefined;
  });
  return renamed;
}

function arnsIn({ resources, conditions }: Statement): Value[] {
  return [...(resources?.values ?? []), ...collect(conditions, ({ values }) => values)];
}

/** Returns the function that rewrites a policy. An ARN that the `current` policies still have was left behind, and so stays. */
export function withAwsNames(names: readonly AwsName[], current: readonly Policy[]): (policy: Policy) => Policy {
  const spelt = (value: Value): string => textOf(partsOf(resolved(value))).written;
  const kept = new Set(collect(current, ({ statements }) => statements.flatMap(arnsIn)).map(spelt));
  const rename = (value: Value): Value => {
    const [arn] = kept.has(spelt(value)) ? [] : collect(names, (name) => withName(resolved(value), name));
    return arn ? { ...stringNode(arn, value.span), presence: value.presence } : value;
  };
  return memoize((policy: Policy) => ({
    ...policy,
    statements: policy.statements.map((statement) => ({
      ...statement,
      resources: statement.resources && withValues(statement.resources, statement.resources.values.map(rename)),
      conditions: statement.conditions.map((each) => ({ ...each, values: each.values.map(rename) })),
    })),
  }));
}
