// Prints new Terraform blocks and arguments as `terraform fmt` would, and adds them to a file.
import { documentFields, operatorFor, type NewStatement } from "../../advice/new-statement.js";
import { indented, linesOf, onOneLine, type Fields } from "../../advice/snippet.js";
import { attributeOf, type Block } from "../../readers/syntax/hcl/ast.js";
import { collect } from "../../support/collections.js";
import { textAt, type Source } from "../../support/source.js";
import { insertAt, Unfixable, type Edit } from "../edit/edit.js";
import { alignAssignments, Layout } from "../edit/layout.js";
import { thenRetry } from "../reasons.js";

export function attributeLines(fields: Fields): string[] {
  return collect(Object.entries(fields), ([name, value]) =>
    value === undefined ? undefined : `${name} = ${onOneLine(value, "hcl")}`,
  );
}

export function blockLines(header: string, body: readonly string[], step = "  "): string[] {
  return [`${header} {`, ...indented(body, step), "}"];
}

/** A `statement` block of `aws_iam_policy_document`. */
export function statementBlock({ sid, principal, actions, resources, keys }: NewStatement, step: string): string[] {
  const nested = (type: string, fields: Fields): string[] => ["", ...blockLines(type, attributeLines(fields), step)];
  const body = [
    ...attributeLines({ sid, actions, resources }),
    ...(principal ? nested("principals", { type: principal.type, identifiers: [principal.value] }) : []),
    ...Object.entries(keys).flatMap(([variable, value]) =>
      nested("condition", { test: operatorFor(variable, value), variable, values: [value] }),
    ),
  ];
  return blockLines("statement", body, step);
}

export function policyLines(statements: readonly NewStatement[]): string[] {
  return `policy = jsonencode(${linesOf(documentFields(statements), "hcl", "  ").join("\n")})`.split("\n");
}

/** The text of a block that follows other text, after a blank line, and formatted as `terraform fmt` would. */
function paragraph(source: Source, lines: readonly string[]): string {
  return alignAssignments(["", "", ...lines].join("\n")).replaceAll("\n", new Layout(source).newline);
}

/** Adds a paragraph after a block, and after any comment that starts on its last line. */
export function after({ span }: Block, lines: readonly string[]): Edit {
  const [comments = ""] = /^(?:[ \t]*\/\*[^]*?\*\/)*/.exec(span.source.text.slice(span.end)) ?? [];
  return insertAt(new Layout(span.source).lineEnd(span.end + comments.length), paragraph(span.source, lines));
}

/** Adds a paragraph at the end of a block's body. */
export function within({ span }: Block, lines: readonly string[]): Edit {
  const closing = /\s*\n\s*\}$/.exec(textAt(span));
  if (!closing)
    throw new Unfixable("the resource is written on one line", thenRetry("Put its closing brace on a line of its own"));
  return insertAt(span.start + closing.index, paragraph(span.source, indented(lines, "  ")));
}

/** Adds an address to a block's `depends_on`. Undefined if there is no list, and no room for one. */
export function dependingOn(block: Block, address: string): Edit | undefined {
  const list = attributeOf(block, "depends_on")?.value;
  if (!list) return textAt(block.span).includes("\n") ? within(block, [`depends_on = [${address}]`]) : undefined;
  if (list.kind !== "tuple") return undefined;
  const [layout, [first], { start, end }] = [new Layout(list.span.source), list.items, list.span];
  if (first) {
    const gap = layout.startsLine(first.span.start) ? layout.newline + layout.indentAt(first.span.start) : " ";
    return insertAt(first.span.start, `${address},${gap}`);
  }
  if (!layout.startsLine(end - 1)) return insertAt(start + 1, address);
  return insertAt(layout.lineStart(end - 1), `${layout.indentAt(start)}  ${address},${layout.newline}`);
}
