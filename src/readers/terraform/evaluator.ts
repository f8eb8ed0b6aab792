// Works out Terraform expressions as far as the module's own text allows. A variable's default is not its value.
import { isKnown } from "../../policy/text.js";
import { isOpaque, mapTree, sizeOf, stringNode, valueAt, type Member, type Node } from "../../policy/tree.js";
import { MAX_DEPTH, nestedTooDeeply } from "../../support/errors.js";
import type { Span } from "../../support/source.js";
import type { Expression, Loop, TemplatePart } from "../syntax/hcl/ast.js";
import {
  concatenate,
  fixedSegment,
  joinSegments,
  segmentsOf,
  unknownString,
  verbatimSegment,
  type Segment,
} from "../syntax/segments.js";
import { BUILTINS } from "./functions.js";
import { hasDirectives, jsonTemplate } from "./json-template.js";
import { bind, documentOf, sourceText, unknownAt, withDocument, type Document, type Scope } from "./values.js";

/** What the rest of the module defines. */
export interface Definitions {
  local(name: string): { value: Node | undefined } | undefined;
  policyDocument(name: string): Document | undefined;
}

/** Beyond these, a value is unknown, so that no module can make the reader run for long. */
const MAX_NODES = 50_000;
const MAX_STEPS = 2_000_000;

const POLICY_DOCUMENT = /^data\.aws_iam_policy_document\.([\w-]+)(\[.*\]|\.[*\d]+)?\.(minified_)?json$/;

type Kind<K extends Expression["kind"]> = Extract<Expression, { kind: K }>;

/** A value as seen from where it is used. A string is placed at the use, and so is whatever another file defines. */
function seenFrom(value: Node | undefined, span: Span): Node | undefined {
  if (!value) return undefined;
  const move = <T extends Node>(node: T): T => ({
    ...node,
    span,
    ...(node.kind === "string" && { segments: segmentsOf(node).map(({ part }) => fixedSegment(part, span)) }),
  });
  if (value.kind === "string") return move(value);
  return mapTree(value, (node) => ({ ...(node.span.source === span.source ? node : move(node)), isIndirect: true }));
}

export class Evaluator {
  private steps = 0;
  private depth = 0;

  constructor(private readonly definitions: Definitions) {}

  evaluate(expression: Expression, scope: Scope): Node | undefined {
    if (++this.steps > MAX_STEPS) return unknownAt(expression.span);
    try {
      if (++this.depth > 2 * MAX_DEPTH) throw nestedTooDeeply();
      const value = this.valueOf(expression, scope);
      return value && sizeOf(value) > MAX_NODES ? unknownAt(expression.span) : value;
    } finally {
      this.depth--;
    }
  }

  /** A key and a value for each turn of a loop, or undefined when the collection is not known. */
  turnsOf(collection: Node | undefined): [key: Node, value: Node][] | undefined {
    if (collection?.kind === "object") return collection.members.map(({ key, value }) => [key, value]);
    if (collection?.kind !== "array") return undefined;
    return collection.items.map((item) => [unknownString("${(key)}", item.span), item]);
  }

  private valueOf(expression: Expression, scope: Scope): Node | undefined {
    const { span } = expression;
    switch (expression.kind) {
      case "literal":
        return expression.value === null ? undefined : { kind: "literal", value: expression.value, span };
      case "template":
        return this.template(expression.parts, span, scope);
      case "tuple":
        return { kind: "array", items: expression.items.flatMap((item) => this.evaluate(item, scope) ?? []), span };
      case "object":
        return {
          kind: "object",
          members: expression.entries.flatMap(({ key, value }) => this.member(key, value, scope)),
          span,
        };
      case "parentheses":
        return this.evaluate(expression.inner, scope);
      case "conditional":
        return this.choose(expression.test, span, scope, (isTrue) =>
          this.evaluate(isTrue ? expression.then : expression.otherwise, scope),
        );
      case "for":
        return this.comprehension(expression, scope);
      case "call": {
        const builtin = expression.isSpread ? undefined : BUILTINS.get(expression.name);
        return (
          builtin?.(
            expression.args.map((arg) => this.evaluate(arg, scope)),
            span,
          ) ?? unknownAt(span)
        );
      }
      case "variable":
        return scope.has(expression.name) ? seenFrom(scope.get(expression.name), span) : unknownAt(span);
      case "attribute":
      case "index":
        return this.traversal(expression, scope);
      case "operation":
        return unknownAt(span);
    }
  }

  private member(keyExpression: Expression, valueExpression: Expression, scope: Scope): Member[] {
    const { span } = keyExpression;
    const key =
      keyExpression.kind === "variable" ? stringNode(keyExpression.name, span) : this.evaluate(keyExpression, scope);
    const value = this.evaluate(valueExpression, scope);
    return value ? [{ key: key?.kind === "string" ? key : unknownAt(span), value }] : [];
  }

  private choose(
    test: Expression,
    span: Span,
    scope: Scope,
    option: (isTrue: boolean) => Node | undefined,
  ): Node | undefined {
    const value = this.evaluate(test, scope);
    if (value?.kind === "literal") return option(value.value === true);
    const [, not, name = ""] = /^(!(?=[\w.]+$))?(.*)$/s.exec(sourceText(test.span)) ?? [];
    return { kind: "choice", test: name, options: [option(!not), option(Boolean(not))], span };
  }

  private traversal(expression: Kind<"attribute" | "index">, scope: Scope): Node | undefined {
    const { target, span } = expression;
    if (expression.kind === "attribute" && target.kind === "variable" && target.name === "local") {
      const local = this.definitions.local(expression.name);
      if (!local) return unknownAt(span);
      // What is wholly unknown keeps the name that its author uses here, unless it leads to an IAM resource.
      const { value } = local;
      if (!isOpaque(value) || documentOf(value) || value.written.includes("aws_iam_")) return seenFrom(value, span);
      return joinSegments([fixedSegment({ ...value.unknowns[0], source: unknownAt(span).written }, span)], span);
    }
    const document = this.definitions.policyDocument(POLICY_DOCUMENT.exec(sourceText(span))?.[1] ?? "");
    if (document) return withDocument(unknownAt(span), document);
    const parent = this.evaluate(target, scope);
    const key =
      expression.kind === "attribute"
        ? stringNode(expression.name, span)
        : expression.key && this.evaluate(expression.key, scope);
    let child: Node | undefined;
    if (key?.kind === "string" && isKnown(key)) child = valueAt(parent, key.written);
    else if (key?.kind === "literal" && parent?.kind === "array" && !parent.items.some(isOpaque))
      child = parent.items[Number(key.value)];
    return seenFrom(child, span) ?? unknownAt(span);
  }

  /** The scope of each turn of a loop. One over an unknown collection has a single turn, with unknown names. */
  private turns({ keyName, valueName, collection }: Loop, scope: Scope): { scopes: Scope[]; isCertain: boolean } {
    const turns = this.turnsOf(this.evaluate(collection, scope));
    const unknown = (name = "key"): Node => unknownString(`\${${name}}`, collection.span);
    const scopes = (turns ?? [[unknown(keyName), unknown(valueName)]]).map(([key, value]) =>
      bind(scope, [
        [keyName, key],
        [valueName, value],
      ]),
    );
    return { scopes, isCertain: turns !== undefined };
  }

  private comprehension({ loop, key, value, filter, span }: Kind<"for">, scope: Scope): Node {
    if (key) return unknownAt(span);
    const { scopes, isCertain } = this.turns(loop, scope);
    const items = scopes.flatMap((turn) => this.evaluate(value, turn) ?? []);
    const marks = { isRepeated: true, isConditional: !isCertain || filter !== undefined };
    return {
      kind: "array",
      items: items.map((item) => ({ ...item, ...marks, isIndirect: item.kind !== "object" })),
      span,
      isIndirect: true,
    };
  }

  /** Text, or an interpolation's value placed at the interpolation. */
  part(part: TemplatePart, scope: Scope): Node | Segment | undefined {
    const { span } = part;
    switch (part.kind) {
      case "text":
        return part.text.length === span.end - span.start ? verbatimSegment(span) : fixedSegment(part.text, span);
      case "interpolation": {
        const value = this.evaluate(part.expression, scope);
        return value?.kind === "string" ? seenFrom(value, span) : value;
      }
      case "if":
        return this.choose(part.test, span, scope, (isTrue) =>
          this.template(isTrue ? part.then : part.otherwise, span, scope),
        );
      case "for":
        return unknownString(sourceText(span), span);
    }
  }

  private template(parts: readonly TemplatePart[], span: Span, scope: Scope): Node | undefined {
    const [only] = parts;
    if (only?.kind === "interpolation" && parts.length === 1) {
      const value = this.evaluate(only.expression, scope);
      return value?.kind === "string" ? { ...value, span } : value;
    }
    const text = concatenate(
      parts.map((part) => this.part(part, scope)),
      span,
    );
    const opening = parts.find((part) => part.kind !== "text" || part.text.trim() !== "");
    if (opening?.kind !== "text" || !opening.text.trimStart().startsWith("{")) return text;
    const tree = hasDirectives(parts) ? jsonTemplate(parts, span, scope, this) : text;
    return withDocument(text.kind === "string" ? text : unknownAt(span), {
      tree,
      syntax: { format: "json" },
    });
  }
}
