// Finds a tag that the input already uses, so that advice can show a real condition in place of `KEY`.
import { narrowsValues } from "../access/conditions/guards.js";
import type { Deployment } from "../deployment/model.js";
import type { Policy } from "../policy/model.js";
import { isKnown } from "../policy/text.js";
import { membersOf, valueAt, type Node } from "../policy/tree.js";
import { collect, memoizeWeakly } from "../support/collections.js";
import { hasWildcard } from "../support/wildcard.js";

export interface Tag {
  readonly key: string;
  readonly value: string;
}

function tagOf(key: Node | undefined, value: Node | undefined): Tag | undefined {
  if (key?.kind !== "string" || value?.kind !== "string" || !isKnown(key) || !isKnown(value)) return undefined;
  const name = key.written.replace(/^[\w-]+:(Resource|Request)Tag\//i, "");
  // `Name` tells resources apart, and AWS sets the tags under `aws:` itself.
  const isShared = !/^(name$|aws:)/i.test(name) && /^[^$]+$/.test(value.written) && !hasWildcard(value.written);
  return isShared && !value.formula ? { key: name, value: value.written } : undefined;
}

const testedIn = memoizeWeakly(({ statements }: Policy): Tag | undefined => {
  const conditions = collect(statements, (each) => (each.effect === "Allow" ? each.conditions : undefined));
  const onTags = conditions.filter((each) => /:(resource|request)tag\//.test(each.name) && narrowsValues(each));
  return collect(onTags, ({ key, values }) => (values.length === 1 ? tagOf(key, values[0]) : undefined))[0];
});

const testedInUnit = memoizeWeakly(
  ({ holders }: Deployment): Tag | undefined =>
    collect(holders, ({ policies }) => collect(policies, (each) => (each.supplier ? undefined : testedIn(each))))[0],
);

/** A tag that the policy tests, or else another policy of its unit, or else one on the unit's resources of these types. */
export function tagInUse(policy: Policy, deployment: Deployment, types: readonly string[]): Tag | undefined {
  const tested = testedIn(policy) ?? testedInUnit(deployment);
  if (tested) return tested;
  const tags = collect(
    collect(types, (type) => deployment.resources.ofType(type)),
    (each) => each.property("Tags"),
  );
  return collect(tags, (item) =>
    valueAt(item, "Key")
      ? tagOf(valueAt(item, "Key"), valueAt(item, "Value"))
      : collect(membersOf(item), ({ key, value }) => tagOf(key, value)),
  )[0];
}
