// What a Terraform expression comes to: a node of the policy tree, or undefined for `null`.
import type { Syntax } from "../../policy/model.js";
import type { Node } from "../../policy/tree.js";
import type { Source, Span } from "../../support/source.js";
import { unknownString, type PiecedString } from "../pieces.js";

/** JSON text and where it is written: a `jsonencode` call, a heredoc, or an `aws_iam_policy_document`. */
export interface Document {
  readonly source: Source;
  readonly tree: Node;
  readonly syntax: Syntax;
  /** The address of a data source. */
  readonly name?: string;
  readonly sources?: readonly Document[];
  readonly overrides?: readonly Document[];
}

export interface DocumentString extends PiecedString {
  readonly document?: Document;
}

export interface Scope {
  readonly source: Source;
  /** The variables of the enclosing `for` expressions and `dynamic` blocks. */
  readonly names: ReadonlyMap<string, Node | undefined>;
}

export function documentOf(node: Node | undefined): Document | undefined {
  return node?.kind === "string" ? (node as DocumentString).document : undefined;
}

export function withDocument(node: PiecedString, document: Document): DocumentString {
  return { ...node, document };
}

export function sourceText({ source }: Scope, { start, end }: Span): string {
  return source.text.slice(start, end).replace(/\s*\n\s*/g, " ");
}

export function unknownAt(scope: Scope, span: Span): PiecedString {
  return unknownString(`\${${sourceText(scope, span)}}`, span);
}

export function bind(scope: Scope, names: [string | undefined, Node | undefined][]): Scope {
  return { ...scope, names: new Map([...scope.names, ...names.map(([name = "", value]) => [name, value] as const)]) };
}

/** A list's items. Those of a conditional list each become conditional, and an unknown list is one unknown item. */
export function spread(list: Node | undefined): Node[] {
  if (list?.kind !== "choice") return list?.kind === "array" ? [...list.items] : list ? [list] : [];
  return list.options.flatMap((option, index) =>
    spread(option).map((item): Node => ({
      ...list,
      span: item.span,
      options: list.options.map((_, other) => (other === index ? item : undefined)),
    })),
  );
}
