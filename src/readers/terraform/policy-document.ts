// An `aws_iam_policy_document` block as the JSON that the provider makes of it.
import { everyItem } from "../../policy/branches.js";
import { maskPlaceholders, partsOf, textOf } from "../../policy/text.js";
import { mapTree, stringNode, type Member, type Node, type StringNode } from "../../policy/tree.js";
import { groupBy, hasSome } from "../../support/collections.js";
import { firstCharacterOf, type Span } from "../../support/source.js";
import { attributeOf, type Block, type Body } from "../syntax/hcl/ast.js";
import { instancesOf, type Instance } from "./blocks.js";
import type { Evaluator } from "./evaluator.js";
import { documentOf, spread, unknownAt, type Document, type Scope } from "./values.js";

const STATEMENT_ATTRIBUTES = {
  sid: "Sid",
  effect: "Effect",
  actions: "Action",
  not_actions: "NotAction",
  resources: "Resource",
  not_resources: "NotResource",
};

/** The provider writes `&{aws:username}` as `${aws:username}`. */
function withPolicyVariables<T extends Node>(node: T): T {
  if (node.kind !== "string" || !node.masked.includes("&{")) return node;
  return {
    ...node,
    ...maskPlaceholders(
      textOf(partsOf(node).map((part) => (typeof part === "string" ? part.replaceAll("&{", "${") : part))),
    ),
  };
}

function spanOver([first, ...rest]: readonly [Instance, ...Instance[]]): Span {
  return { ...first.span, end: (rest.at(-1) ?? first).span.end };
}

/** Blocks that name the same key add their values together. */
function mergeByKey(members: readonly Member[]): Member[] {
  return [...groupBy(members, ({ key }) => key.written).values()].map(([first, ...more]) =>
    more.length === 0
      ? first
      : {
          ...first,
          value: {
            kind: "array",
            items: [first, ...more].flatMap(({ value }) => spread(value)),
            span: first.value.span,
            isIndirect: true,
          },
        },
  );
}

class DocumentBuilder {
  constructor(private readonly evaluator: Evaluator) {}

  value(body: Body, name: string, scope: Scope): Node | undefined {
    const attribute = attributeOf(body, name);
    const value = attribute && this.evaluator.evaluate(attribute.value, scope);
    return value && mapTree(value, withPolicyVariables);
  }

  /** The provider leaves out an empty list. */
  member(body: Body, name: string, element: string, scope: Scope): Member[] {
    const [attribute, value] = [attributeOf(body, name), this.value(body, name, scope)];
    if (!attribute || !value || (value.kind === "array" && value.items.length === 0)) return [];
    return [{ key: stringNode(element, { ...attribute.span, end: attribute.span.start + name.length }), value }];
  }

  private text({ body, scope, span }: Instance, name: string): StringNode {
    const value = this.value(body, name, scope);
    return value?.kind === "string" ? value : unknownAt(value?.span ?? span);
  }

  private list({ body, scope, span, wrap }: Instance, name: string): Node {
    return wrap(this.value(body, name, scope) ?? { kind: "array", items: [], span });
  }

  private group(element: string, instances: readonly Instance[], members: Member[]): Member[] {
    if (!hasSome(instances)) return [];
    const span = spanOver(instances);
    return [{ key: stringNode(element, firstCharacterOf(span)), value: { kind: "object", members, span } }];
  }

  private principals({ body, scope }: Instance, type: string, element: string): Member[] {
    const instances = instancesOf(body, type, scope, this.evaluator);
    const members = instances.map((instance) => ({
      key: this.text(instance, "type"),
      value: this.list(instance, "identifiers"),
    }));
    const everyone = members.find(({ key }) => key.written === "*")?.key;
    return this.group(element, instances, mergeByKey(members)).map((member) =>
      everyone ? { ...member, value: everyone } : member,
    );
  }

  private conditions({ body, scope }: Instance): Member[] {
    const instances = instancesOf(body, "condition", scope, this.evaluator);
    if (!hasSome(instances)) return [];
    const tests = instances.map((instance) => ({
      operator: this.text(instance, "test"),
      key: this.text(instance, "variable"),
      value: this.list(instance, "values"),
    }));
    const operators = [...groupBy(tests, ({ operator }) => operator.written).values()].map((group): Member => ({
      key: group[0].operator,
      value: { kind: "object", members: mergeByKey(group), span: spanOver(instances) },
    }));
    return this.group("Condition", instances, operators);
  }

  statement(instance: Instance): Node {
    const { body, scope, span, wrap } = instance;
    const written = Object.entries(STATEMENT_ATTRIBUTES).flatMap(([name, element]) =>
      this.member(body, name, element, scope),
    );
    const opening = firstCharacterOf(span);
    const effect = written.some(({ key }) => key.written === "Effect")
      ? []
      : [{ key: stringNode("Effect", opening), value: stringNode("Allow", opening) }];
    const principals = [
      ...this.principals(instance, "principals", "Principal"),
      ...this.principals(instance, "not_principals", "NotPrincipal"),
    ];
    return wrap({
      kind: "object",
      members: [...effect, ...written, ...principals, ...this.conditions(instance)],
      span,
    });
  }
}

export function buildDocument(block: Block, scope: Scope, evaluator: Evaluator): Document {
  const builder = new DocumentBuilder(evaluator);
  const { span } = block;
  const merged = (...names: string[]): Node[] =>
    names.flatMap((name) => spread(builder.value(block, name, scope))).flatMap(everyItem);
  const [sources, overrides] = [
    merged("source_policy_documents", "source_json"),
    merged("override_policy_documents", "override_json"),
  ];
  const fromCaller = [...sources, ...overrides]
    .filter((item) => !documentOf(item) && !(item.kind === "string" && item.written === ""))
    .map((item) => unknownAt(item.span));
  const statements = instancesOf(block, "statement", scope, evaluator).map((instance) => builder.statement(instance));
  const [version = { key: stringNode("Version", span), value: stringNode("2012-10-17", span) }] = builder.member(
    block,
    "version",
    "Version",
    scope,
  );
  const members: Member[] = [
    version,
    ...builder.member(block, "policy_id", "Id", scope),
    {
      key: stringNode("Statement", span),
      value: { kind: "array", items: [...statements, ...fromCaller], span, isIndirect: true },
    },
  ];
  return {
    tree: { kind: "object", members, span },
    syntax: { format: "hcl-blocks" },
    name: `data.aws_iam_policy_document.${block.labels[1] ?? ""}`,
    sources: sources.flatMap((item) => documentOf(item) ?? []),
    overrides: overrides.flatMap((item) => documentOf(item) ?? []),
  };
}
