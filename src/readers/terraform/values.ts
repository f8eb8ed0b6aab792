// What a Terraform expression comes to: a node of the policy tree, or undefined for `null`.
import type { Syntax } from "../../policy/model.js";
import type { Node } from "../../policy/tree.js";
import { textAt, type Span } from "../../support/source.js";
import { unknownString, type SegmentedString } from "../syntax/segments.js";

/** JSON text and where it is written: a `jsonencode` call, a heredoc, or an `aws_iam_policy_document`. */
export interface Document {
  readonly tree: Node;
  readonly syntax: Syntax;
  /** The address of a data source. */
  readonly name?: string;
  readonly sources?: readonly Document[];
  readonly overrides?: readonly Document[];
}

export interface DocumentString extends SegmentedString {
  readonly document?: Document;
}

/** The variables of the enclosing `for` expressions and `dynamic` blocks. */
export type Scope = ReadonlyMap<string, Node | undefined>;

export const TOP_LEVEL: Scope = new Map();

export function documentOf(node: Node | undefined): Document | undefined {
  return node?.kind === "string" ? (node as DocumentString).document : undefined;
}

export function withDocument(node: SegmentedString, document: Document): DocumentString {
  return { ...node, document };
}

export function sourceText(span: Span): string {
  return textAt(span).replace(/\s*\n\s*/g, " ");
}

export function unknownAt(span: Span): SegmentedString {
  return unknownString(`\${${sourceText(span)}}`, span);
}

export function bind(scope: Scope, names: [string | undefined, Node | undefined][]): Scope {
  return new Map([...scope, ...names.map(([name = "", value]) => [name, value] as const)]);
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
