// How far a grant reaches, as plain data that can be stored, and compared with a later grant's.
import { buildPolicy } from "../policy/build.js";
import type { Statement } from "../policy/model.js";
import { maskPlaceholders, plainText } from "../policy/text.js";
import { stringNode, type Node, type StringNode } from "../policy/tree.js";
import { collect, unique } from "../support/collections.js";
import { wholeOf } from "../support/source.js";
import { excessOf } from "./contain.js";
import { isUnconditional } from "./denies.js";
import type { Grant } from "./grants.js";
import { accessOf, type Access } from "./reach.js";
import { setsOverlap } from "./resource-sets.js";
import { canBeTarget } from "./resources.js";
import { newSpelling } from "./spelling.js";

/** What a grant leaves out, as a `Deny` would name it. */
export interface Exclusion {
  Resource?: string[];
  NotResource?: string[];
}

export interface Bounds {
  /** Undefined for every resource. */
  readonly resources?: readonly string[] | undefined;
  readonly excluded?: readonly Exclusion[] | undefined;
}

export function boundsOf({ statement, target, resources, denies }: Grant): Bounds {
  const fitting = ({ resources: entries }: Statement): string[] =>
    unique(collect(entries?.values ?? [], (value) => (canBeTarget(value, target) ? value.written : undefined))).sort();
  const excluded: Exclusion[] = [
    ...(statement.resources?.isNegated ? [{ Resource: fitting(statement) }] : []),
    ...denies
      .filter(isUnconditional)
      .map((deny) => ({ [deny.resources?.isNegated ? "NotResource" : "Resource"]: fitting(deny) })),
  ].filter(({ Resource }: Exclusion) => Resource?.length !== 0);
  return {
    resources: unique(resources.map(({ written }) => written)),
    excluded: excluded.length > 0 ? excluded : undefined,
  };
}

const NOWHERE = wholeOf({ path: "", text: "" });

function statementsOf({ resources = ["*"], excluded = [] }: Bounds): readonly Statement[] {
  const text = (written: string): StringNode => stringNode(maskPlaceholders(plainText(written)), NOWHERE);
  const list = (items: readonly Node[]): Node => ({ kind: "array", items, span: NOWHERE });
  const object = (members: Record<string, Node>): Node => ({
    kind: "object",
    members: Object.entries(members).map(([name, value]) => ({ key: text(name), value })),
    span: NOWHERE,
  });
  const statement = (effect: string, element: string, values: readonly string[]): Node =>
    object({ Effect: text(effect), Action: text("*"), [element]: list(values.map(text)) });
  const denies = excluded.map(({ Resource = [], NotResource }) =>
    statement("Deny", NotResource ? "NotResource" : "Resource", NotResource ?? Resource),
  );
  const document = object({
    Version: text("2012-10-17"),
    Statement: list([statement("Allow", "Resource", resources), ...denies]),
  });
  return buildPolicy(document, { name: "", syntax: { format: "json" } }).statements;
}

/** Whether it is proved that `inner` reaches no resource that `outer` does not. */
export function boundsHold(outer: Bounds, inner: Bounds): boolean {
  const textOf = ({ resources, excluded }: Bounds): string => JSON.stringify([resources, excluded]);
  if (!outer.resources || textOf(outer) === textOf(inner)) return true;
  const spell = newSpelling();
  const accessWithin = (bounds: Bounds): Access => accessOf(statementsOf(bounds), "any", spell, new Set());
  const [wide, narrow] = [accessWithin(outer), accessWithin(inner)];
  // What is left out matters only where it would otherwise be reached.
  return excessOf(wide, narrow).every(
    (reach) => reach.statement.effect === "Deny" && !narrow.allows.sets.some((allow) => setsOverlap(reach, allow)),
  );
}
