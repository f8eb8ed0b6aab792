// Spells out the references of both sides, so that a comparison sees ARNs and not the ways in which they were written.
import type { Statement, Value } from "../../policy/model.js";
import { resolved, resolvedTree, type Site } from "../../policy/references.js";
import { isKnown } from "../../policy/text.js";
import { unknownsIn, visit } from "../../policy/tree.js";

function hasReference({ node }: Statement): boolean {
  return unknownsIn(node).some(({ refersTo }) => refersTo?.type !== undefined);
}

/** Policies that name the partition `aws`, and no other, are taken to be deployed there. */
function siteOf(statements: readonly Statement[]): Site {
  const partitions = new Set<string | undefined>();
  for (const { node } of statements)
    visit(node, (each) => each.kind === "string" && partitions.add(/^arn:(aws[\w-]*):/.exec(each.masked)?.[1]));
  partitions.delete(undefined);
  return partitions.size === 1 && partitions.has("aws") ? { partition: "aws" } : {};
}

/** `statements` are those of both sides. The function that is returned takes any one of them. */
export function resolverFor(statements: readonly Statement[]): (statement: Statement) => Statement {
  if (!statements.some(hasReference)) return (statement) => statement;
  const site = siteOf(statements);
  const resolve = (value: Value): Value => resolved(value, site);
  return (statement) => {
    const { node, resources, principals, conditions } = statement;
    if (unknownsIn(node).length === 0) return statement;
    const arns = resources?.values.map(resolve) ?? [];
    return {
      ...statement,
      node: resolvedTree(node, site),
      resources: resources && { ...resources, values: arns, known: arns.every(isKnown) ? arns : arns.filter(isKnown) },
      principals: principals && {
        ...principals,
        values: principals.values.map((each) => ({ ...each, value: resolve(each.value) })),
      },
      conditions: conditions.map((each) => ({ ...each, values: each.values.map(resolve) })),
    };
  };
}
