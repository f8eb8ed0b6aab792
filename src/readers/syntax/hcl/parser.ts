// Parses the blocks and expressions of HCL's native syntax, as specified in hashicorp/hcl's hclsyntax/spec.md.
import { MAX_DEPTH, nestedTooDeeply } from "../../../support/errors.js";
import { wholeOf, type Source, type Span } from "../../../support/source.js";
import { checkTemplateLength, LIMITS, pastLimit } from "../../budget.js";
import { attempt, SyntaxFault } from "../fault.js";
import type { Body, Expression, Loop, TemplatePart } from "./ast.js";
import { Cursor } from "./cursor.js";
import { fileParts, heredocParts, quotedParts, type Expressions } from "./templates.js";

const BINARY_OPERATOR = /\|\||&&|[=!]=|[<>]=?|[-+*/%]/y;
/** The binary operators, from the lowest precedence to the highest. */
const PRECEDENCE = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];
const NUMBER = /\d+(\.\d+)?([eE][+-]?\d+)?/y;
const KEYWORD_VALUES = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

class ExpressionParser implements Expressions {
  private terms = 0;

  constructor(private readonly cursor: Cursor) {}

  expression(): Expression {
    const { cursor } = this;
    const start = cursor.skip();
    const test = this.operation();
    if (!cursor.take("?")) return test;
    return cursor.nested(() => {
      const then = this.expression();
      cursor.expect(":");
      return { kind: "conditional", test, then, otherwise: this.expression(), span: cursor.spanFrom(start) };
    });
  }

  /** Parses what follows the keyword `for`: `key, value in collection`. */
  loop(): Loop {
    const { cursor } = this;
    const first = cursor.expectIdentifier();
    const second = cursor.take(",") && cursor.expectIdentifier();
    if (!cursor.takeKeyword("in")) cursor.unexpected({ token: "in" });
    return { keyName: second && first, valueName: second ?? first, collection: this.expression() };
  }

  /** Parses binary operations whose operators are at index `level` of `PRECEDENCE` or higher. */
  private operation(level = 0): Expression {
    const { cursor } = this;
    const start = cursor.skip();
    let left = this.unary();
    for (;;) {
      BINARY_OPERATOR.lastIndex = cursor.skip();
      const operator = BINARY_OPERATOR.exec(cursor.text)?.[0];
      if (operator === undefined) return left;
      const own = PRECEDENCE.findIndex((operators) => operators.includes(operator));
      if (own < level) return left;
      cursor.take(operator);
      left = { kind: "operation", operator, operands: [left, this.operation(own + 1)], span: cursor.spanFrom(start) };
    }
  }

  private unary(): Expression {
    const { cursor } = this;
    const start = cursor.skip();
    const operator = cursor.take(/[-!]/y);
    if (!operator) return this.traversal();
    return { kind: "operation", operator, operands: [cursor.nested(() => this.unary())], span: cursor.spanFrom(start) };
  }

  private traversal(): Expression {
    const { cursor } = this;
    const start = cursor.skip();
    let target = this.term();
    for (let steps = 0; steps <= MAX_DEPTH; steps++) {
      if (cursor.take("[")) {
        const key = this.enclosed("]", () => (cursor.take("*") ? undefined : this.expression()));
        target = { kind: "index", target, key, isDotted: false, span: cursor.spanFrom(start) };
      } else if (cursor.take(/\.(?!\.\.)/y)) {
        const name = cursor.take(/\*|\d+/y) ?? cursor.expectIdentifier();
        const span = cursor.spanFrom(start);
        const key: Expression | undefined = name === "*" ? undefined : { kind: "literal", value: Number(name), span };
        target = /^[*\d]/.test(name)
          ? { kind: "index", target, key, isDotted: true, span }
          : { kind: "attribute", target, name, span };
      } else {
        return target;
      }
    }
    throw nestedTooDeeply();
  }

  private term(): Expression {
    if (++this.terms > LIMITS.hclValues) throw pastLimit(LIMITS.hclValues, "HCL values");
    const { cursor } = this;
    const start = cursor.skip();
    if (cursor.take('"')) return { kind: "template", parts: quotedParts(cursor, this), span: cursor.spanFrom(start) };
    if (cursor.take(/<<-?/y))
      return { kind: "template", parts: heredocParts(cursor, this), span: cursor.spanFrom(start) };
    if (cursor.take("("))
      return { kind: "parentheses", inner: this.enclosed(")", () => this.expression()), span: cursor.spanFrom(start) };
    if (cursor.take("[")) return this.comprehension(start, "]") ?? this.tuple(start);
    if (cursor.take("{")) return this.comprehension(start, "}") ?? this.object(start);
    const number = cursor.take(NUMBER);
    return number ? { kind: "literal", value: Number(number), span: cursor.spanFrom(start) } : this.named(start);
  }

  private named(start: number): Expression {
    const { cursor } = this;
    let name = cursor.takeIdentifier() ?? cursor.unexpected("value");
    while (cursor.take("::")) name += `::${cursor.expectIdentifier()}`;
    if (cursor.take("(")) {
      const call = this.enclosed(")", () => ({ args: this.list(")"), isSpread: cursor.take("...") !== undefined }));
      return { kind: "call", name, ...call, span: cursor.spanFrom(start) };
    }
    const value = KEYWORD_VALUES.get(name);
    const span = cursor.spanFrom(start);
    return value === undefined ? { kind: "variable", name, span } : { kind: "literal", value, span };
  }

  private enclosed<T>(closer: string, parse: () => T): T {
    return this.cursor.nested(() => {
      const result = parse();
      this.cursor.expect(closer);
      return result;
    }, true);
  }

  private list(closer: string): Expression[] {
    const items: Expression[] = [];
    while (!this.cursor.sees(closer)) {
      items.push(this.expression());
      if (!this.cursor.take(",")) break;
    }
    return items;
  }

  private comprehension(start: number, closer: string): Expression | undefined {
    const { cursor } = this;
    cursor.skip(true);
    if (!cursor.match(/for(?=\s+[^\s=:])/y)) return undefined;
    const clauses = this.enclosed(closer, () => {
      const loop = this.loop();
      cursor.expect(":");
      const key = closer === "}" ? this.expression() : undefined;
      if (key) cursor.expect("=>");
      const value = this.expression();
      const isGrouped = cursor.take("...") !== undefined;
      return { loop, key, value, isGrouped, filter: cursor.takeKeyword("if") ? this.expression() : undefined };
    });
    return { kind: "for", ...clauses, span: cursor.spanFrom(start) };
  }

  private tuple(start: number): Expression {
    return { kind: "tuple", items: this.enclosed("]", () => this.list("]")), span: this.cursor.spanFrom(start) };
  }

  private object(start: number): Expression {
    const { cursor } = this;
    const entries: { key: Expression; value: Expression }[] = [];
    cursor.nested(() => {
      for (cursor.skip(true); !cursor.take("}"); cursor.skip(true)) {
        const key = this.expression();
        if (!cursor.take(/[=:]/y)) cursor.unexpected({ token: "=" });
        entries.push({ key, value: this.expression() });
        if (!cursor.take(",") && !cursor.sees("\n") && !cursor.sees("}")) cursor.unexpected("separator");
      }
    }, false);
    return { kind: "object", entries, span: cursor.spanFrom(start) };
  }
}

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
  checkTemplateLength(wholeOf(source));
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
