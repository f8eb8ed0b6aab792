// Parses the blocks and expressions of HCL's native syntax, as specified in hashicorp/hcl's hclsyntax/spec.md.
import type { Source, Span } from "../../../support/source.js";
import { attempt, SyntaxFault } from "../fault.js";
import type { Body, Expression, TemplatePart } from "./ast.js";
import { Cursor } from "./cursor.js";
import { ExpressionParser } from "./expressions.js";
import { fileParts, quotedParts } from "./templates.js";

function parseLabels(cursor: Cursor, expressions: ExpressionParser): string[] {
  const labels: string[] = [];
  while (!cursor.take("{")) {
    const parts = cursor.take('"') ? quotedParts(cursor, expressions) : undefined;
    const quoted = parts?.map((part) =>
      part.kind === "text" ? part.text : cursor.fail({ id: "hcl-templated-label" }, part.span.start),
    );
    labels.push(
      quoted?.join("") ??
        cursor.takeIdentifier() ??
        cursor.unexpected(labels.length > 0 ? { token: "{" } : "assignment-or-block"),
    );
  }
  return labels;
}

function parseBody(cursor: Cursor, expressions: ExpressionParser, isBlock: boolean, takesCommas: boolean): Body {
  const body: Body = { attributes: [], blocks: [] };
  for (;;) {
    const start = cursor.skip(true);
    if (isBlock ? cursor.take("}") : start === cursor.text.length) return body;
    const name = cursor.takeIdentifier() ?? cursor.unexpected(isBlock ? "name-or-end" : "name");
    if (cursor.take("=")) {
      body.attributes.push({ name, value: expressions.expression(), span: cursor.spanFrom(start) });
    } else {
      const labels = parseLabels(cursor, expressions);
      const inner = cursor.nested(() => parseBody(cursor, expressions, true, takesCommas));
      body.blocks.push({ type: name, labels, ...inner, span: cursor.spanFrom(start) });
    }
    if (takesCommas && cursor.take(",")) continue;
    if (!cursor.sees("\n") && !cursor.sees("}") && cursor.at < cursor.text.length) cursor.unexpected("new-line");
  }
}

type File = Body & { comments: Span[] };

function parseFile(source: Source, takesCommas: boolean): File {
  const cursor = new Cursor(source);
  const body = parseBody(cursor, new ExpressionParser(cursor), false, takesCommas);
  return { ...body, comments: [...cursor.comments.values()] };
}

/** Whether `value` has no reference or call outside a string, which is how all code before Terraform 0.12 was written. */
function isPlainData(value: Expression): boolean {
  if (value.kind === "tuple") return value.items.every(isPlainData);
  if (value.kind === "object") return value.entries.every((entry) => isPlainData(entry.value));
  return value.kind === "literal" || value.kind === "template";
}

function isOldStyle({ attributes, blocks }: Body): boolean {
  return attributes.every(({ value }) => isPlainData(value)) && blocks.every(isOldStyle);
}

/** Parses an HCL file. Commas between arguments, which Terraform 0.11 allowed, are accepted only in a file of that style. */
export function parseHcl(source: Source): File {
  const strict = attempt(() => parseFile(source, false));
  if (!(strict instanceof SyntaxFault)) return strict;
  const old = /=\s*"\$\{/.test(source.text) ? attempt(() => parseFile(source, true)) : strict;
  if (old instanceof SyntaxFault || !isOldStyle(old)) throw strict;
  return old;
}

/** Parses a file for `templatefile` or, with `embedded`, one string of a `.tf.json` file. */
export function parseTemplate(source: Source, embedded?: Cursor["embedded"]): TemplatePart[] {
  const cursor = new Cursor(source, embedded);
  return fileParts(cursor, new ExpressionParser(cursor));
}
