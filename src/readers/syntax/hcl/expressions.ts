import { MAX_DEPTH, nestedTooDeeply } from "../../../support/errors.js";
import type { Expression, Loop } from "./ast.js";
import type { Cursor } from "./cursor.js";
import { heredocParts, quotedParts, type Expressions } from "./templates.js";

const BINARY_OPERATOR = /\|\||&&|[=!]=|[<>]=?|[-+*/%]/y;
/** The binary operators, from the lowest precedence to the highest. */
const PRECEDENCE = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];
const NUMBER = /\d+(\.\d+)?([eE][+-]?\d+)?/y;
const KEYWORD_VALUES = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

export class ExpressionParser implements Expressions {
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
      const operator = BINARY_OPERATOR.exec(cursor.text)?.[0] ?? "";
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
    const { cursor } = this;
    const start = cursor.skip();
    if (cursor.take('"')) return { kind: "template", parts: quotedParts(cursor, this), span: cursor.spanFrom(start) };
    if (cursor.take(/<<-?/y))
      return { kind: "template", parts: heredocParts(cursor, this), span: cursor.spanFrom(start) };
    if (cursor.take("("))
      return { kind: "parentheses", inner: this.enclosed(")", () => this.expression()), span: cursor.spanFrom(start) };
    if (cursor.take("["))
      return (
        this.comprehension(start, "]") ?? {
          kind: "tuple",
          items: this.enclosed("]", () => this.list("]")),
          span: cursor.spanFrom(start),
        }
      );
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
