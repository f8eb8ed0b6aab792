// What a YAML anchor names is also the value of each of its aliases, wherever those are.
import type { Entries, Statement } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { valueAt, type Node } from "../../policy/tree.js";
import { formatOf } from "../../readers/formats.js";
import { yaml } from "../../readers/syntax/lazy.js";
import type { Anchor } from "../../readers/syntax/yaml.js";
import { memoizeWeakly } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { contains, type Source } from "../../support/source.js";
import { Unfixable } from "./edit.js";
import type { Copy, Fresh } from "../plan/parts.js";

const anchorsIn = memoizeWeakly((source: Source): readonly Anchor[] =>
  formatOf(source) === "yaml" && source.text.includes("&") ? yaml().findAnchors(source) : [],
);

/** The list, if it changes, and the entries that leave it. */
function changedIn(entries: Entries | undefined, wanted: readonly Text[] | undefined): Node[] {
  if (!entries || !wanted) return [];
  const leaving = entries.values.filter((value) => !wanted.includes(value));
  return leaving.length > 0 || wanted.length > entries.values.length ? [entries.member.value, ...leaving] : [];
}

/** The innermost values that are not the same in the copy. An alias stands for itself, and is never edited through. */
function changedBy({ node, actions, resources }: Statement, part: Copy): (Node | undefined)[] {
  const { conditions = [], operator: moved, rename } = part;
  const operators = [
    ...conditions.map(({ operator }) => operator),
    ...(moved ? [moved.of.operatorName.written, moved.name] : []),
  ];
  return [
    ...changedIn(actions, part.actions),
    ...changedIn(resources, part.resources),
    ...operators.map((name) => valueAt(node, "Condition", name) ?? valueAt(node, "Condition")),
    ...(moved ? [moved.of.operatorName, moved.of.key] : []),
    rename?.of,
  ];
}

/** Throws if an alias would change with the statement. The first of its parts is the one that keeps the anchors. */
export function checkAnchors(statement: Statement, first: Copy | Fresh | undefined): void {
  const { node } = statement;
  const changed = [node, ...(first && !("allow" in first) ? changedBy(statement, first) : [])];
  const shared = anchorsIn(node.span.source).find(
    ({ span, isAliased }) => isAliased && changed.some((each) => each && contains(span, each.span)),
  );
  if (shared)
    throw new Unfixable(`the anchor ${code(`&${shared.name}`)} shares that text with an alias, which would change too`);
}

/** For the text of a later part, in which an anchor would take over the aliases that follow. */
export function withoutAnchors(copy: string, { node }: Statement): string {
  if (!copy.includes("&")) return copy;
  const names = anchorsIn(node.span.source)
    .filter(({ span }) => contains(node.span, span))
    .map(({ name }) => name);
  return copy.replace(/(?: |(?<=[[{,]))&([^\s,[\]{}]+)(?=\s)/g, (anchor, name: string) =>
    names.includes(name) ? "" : anchor,
  );
}
