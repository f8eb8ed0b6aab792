// Spells out the references of both sides, so that a comparison sees ARNs and not the ways in which they were written.
import type { Statement, Value } from "../../policy/model.js";
import { resolved, resolvedTree, type Site } from "../../policy/references.js";
import { isKnown } from "../../policy/text.js";
import { unknownsIn, visit } from "../../policy/tree.js";
import { collect } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";

function hasReference({ node }: Statement): boolean {
  return unknownsIn(node).some(({ refersTo }) => refersTo?.type !== undefined);
}

const PARTITION_FIELD = new RegExp(`^arn:(aws[\\w-]*|${UNKNOWN}):`);

function partitionsIn(statements: readonly Statement[]): string[] {
  const texts: string[] = [];
  for (const { node } of statements) visit(node, (each) => each.kind === "string" && texts.push(each.masked));
  return collect(texts, (text) => PARTITION_FIELD.exec(text)?.[1]);
}

/** Policies that name the partition `aws`, and no other, are deployed there. A side that only writes a variable may be anywhere. */
function siteOf(sides: readonly (readonly Statement[])[]): Site {
  const named = sides.map(partitionsIn).filter(({ length }) => length > 0);
  const isInAws = (own: string[]): boolean =>
    own.includes("aws") && own.every((each) => ["aws", UNKNOWN].includes(each));
  return named.length > 0 && named.every(isInAws) ? { partition: "aws" } : {};
}

/** The function that is returned takes any statement of either side. */
export function resolverFor(...sides: (readonly Statement[])[]): (statement: Statement) => Statement {
  if (!sides.some((statements) => statements.some(hasReference))) return (statement) => statement;
  const site = siteOf(sides);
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
