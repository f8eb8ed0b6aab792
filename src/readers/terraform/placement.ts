import path from "node:path";
import { everyItem, optionsOf } from "../../policy/branches.js";
import { isOpaque, itemsOf, listNode, mapTree, memberOf, objectNode, valueAt, type Node } from "../../policy/tree.js";
import { collect, groupBy } from "../../support/collections.js";
import type { Source, Span } from "../../support/source.js";
import { formatOf, isHclFormat, isTerraformFile } from "../formats.js";
import { unknownString } from "../syntax/segments.js";

export interface Piece {
  readonly tree: Node;
  /** Whether the statements come from a data file that is also linted as a bare policy document. */
  readonly isBare: boolean;
}

export function isSameModule(a: Source, b: Source): boolean {
  return (
    a === b || (isTerraformFile(a.path) && isTerraformFile(b.path) && path.dirname(a.path) === path.dirname(b.path))
  );
}

function typedAt({ origin, span }: Node): Span {
  return origin ?? span;
}

/** Where a statement's first action is typed, if all its actions are typed in one file outside the module of `home`. */
function anchorOf(statement: Node, home: Source): Span | undefined {
  const actions = collect(optionsOf(statement), (option) =>
    everyItem(valueAt(option, "Action") ?? valueAt(option, "NotAction")),
  );
  const [first] = actions.map(typedAt);
  const isAway =
    first &&
    !isSameModule(first.source, home) &&
    actions.every((action) => typedAt(action).source === first.source && !isOpaque(action));
  return isAway ? first : undefined;
}

function movedTo(node: Node, anchor: Span): Node {
  return mapTree(node, (each) => ({
    ...each,
    span: typedAt(each).source === anchor.source ? typedAt(each) : { ...anchor },
    isIndirect: true,
  }));
}

/**
 * Splits a document so that each statement is reported where its actions are typed, which may be a data file or a calling
 * module. Returns the document with the statements that stay, and then one document for each other file.
 */
export function piecesOf(tree: Node): Piece[] {
  // A document that is decoded from a file or passed in as data, and only encoded here, moves as a whole to its origin.
  if (tree.kind === "object" && tree.origin && !isSameModule(tree.origin.source, tree.span.source))
    return [{ tree: movedTo(tree, tree.origin), isBare: false }];
  const list = valueAt(tree, "Statement");
  const statements = itemsOf(list).map((statement) => ({ statement, anchor: anchorOf(statement, tree.span.source) }));
  if (tree.kind !== "object" || !list || statements.every(({ anchor }) => !anchor)) return [{ tree, isBare: false }];
  const groups = groupBy(statements, ({ anchor }) => anchor?.source);
  const kept = listNode(
    (groups.get(undefined) ?? []).map(({ statement }) => statement),
    list.span,
  );
  const home = {
    ...tree,
    members: tree.members.map((member) => (member.value === list ? { ...member, value: kept } : member)),
  };
  const away = collect([...groups.values()], (group): Piece | undefined => {
    const [{ anchor, statement }] = group;
    if (!anchor) return undefined;
    const moved = collect(group, (each) => each.anchor && movedTo(each.statement, each.anchor));
    const [version, effect] = [valueAt(tree, "Version"), memberOf(statement, "Effect")?.key];
    const { span } = moved[0] ?? { span: anchor };
    // If `Version` is missing, the moved statements get an unknown version, so that only the original document is reported.
    const own = version ? movedTo(version, span) : unknownString("${(the document's version)}", span);
    return {
      tree: objectNode({ Version: own, Statement: listNode(moved, span) }, span),
      isBare: effect?.origin?.source === anchor.source && !isHclFormat(formatOf(anchor.source)),
    };
  });
  return [{ tree: home, isBare: false }, ...away];
}
