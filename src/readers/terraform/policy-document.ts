// Converts an `aws_iam_policy_document` block to the JSON that the AWS provider makes of it.
import { derivationOf } from "../../policy/derive.js";
import { everyItem, optionsOf } from "../../policy/branches.js";
import { maskPlaceholders, partsOf, textOf } from "../../policy/text.js";
import {
  isNull,
  listNode,
  mapTree,
  stringNode,
  toPlain,
  type Member,
  type Node,
  type StringNode,
} from "../../policy/tree.js";
import { collect, groupBy, hasSome, uniqueBy } from "../../support/collections.js";
import { firstCharacterOf, type Span } from "../../support/source.js";
import { mergeByKey } from "../statements.js";
import { attributeOf, type Body } from "../syntax/hcl/ast.js";
import { nestedBlocksOf, type NestedBlock } from "./blocks.js";
import type { Evaluation } from "./definitions.js";
import { distinct, flatten } from "./functions/collections.js";
import type { BlockInstance } from "./modules/instances.js";
import { asDocument } from "./evaluate/templates.js";
import { convert, toSet } from "./evaluate/convert.js";
import { STRING } from "./evaluate/types.js";
import {
  isCertain,
  isWhollyKnown,
  knownText,
  spread,
  unknownAt,
  withoutNull,
  type Document,
  type Scope,
  type Value,
} from "./values.js";

const STATEMENT_ATTRIBUTES = {
  sid: "Sid",
  effect: "Effect",
  actions: "Action",
  not_actions: "NotAction",
  resources: "Resource",
  not_resources: "NotResource",
};

const TAKES_VARIABLES = /^((not_)?resources|identifiers|values)$/;

/** Rewrites `&{aws:username}` to the policy variable `${aws:username}`, as the AWS provider does. */
export function withPolicyVariables<T extends Node>(node: T): T {
  if (node.kind !== "string" || !node.masked.includes("&{")) return node;
  const parts = partsOf(node).map((part) => (typeof part === "string" ? part.replaceAll("&{", "${") : part));
  return { ...node, segments: undefined, ...maskPlaceholders(textOf(parts)) };
}

function spanOver([first, ...rest]: readonly [NestedBlock, ...NestedBlock[]]): Span {
  return { ...first.span, end: (rest.at(-1) ?? first).span.end };
}

/** Drops a list's nulls, which stop the plan, and if `isSet` its duplicates. Each list is a set except a condition's `values`. */
function asProviderHolds(value: Value | undefined, isSet: boolean): Value | undefined {
  if (value?.kind === "choice")
    return { ...value, options: value.options.map((option) => asProviderHolds(option, isSet)) };
  if (value?.kind !== "array") return withoutNull(value);
  // Terraform 0.11 flattened nested lists, so `["${var.arns}"]` means the items of `var.arns`.
  const isFlat = value.items.every((item) =>
    optionsOf(item).every((option) => !isNull(option) && option.kind !== "array"),
  );
  const list = isFlat ? value : listNode(collect(flatten(value), withoutNull), value.span);
  return isSet ? distinct(list) : list;
}

/** Terraform converts each number or Boolean to the string that the provider takes. */
function asStrings(value: Value): Value {
  if (value.kind === "choice") return { ...value, options: value.options.map((option) => option && asStrings(option)) };
  if (value.kind === "array") return { ...value, items: value.items.map(asStrings) };
  return value.kind === "literal" ? convert(value, STRING) : value;
}

/** The blocks of one type are a set, so a repeated block counts once. */
function distinctBlocks<T extends Member>(blocks: readonly T[]): T[] {
  return uniqueBy(blocks, (block) => {
    const { operator, key, value } = block;
    // A principal's `identifiers` are a set too, and a condition's `values` are not.
    const parts = [operator ?? key, key, operator ? value : toSet(value)];
    return parts.every((part) => isCertain(part) && isWhollyKnown(part)) ? JSON.stringify(parts.map(toPlain)) : block;
  });
}

/** The items of one of several blocks with the same key. The provider joins those blocks in the order of their hashes. */
function itemsAmongBlocks(list: Value): Value[] {
  return spread({ ...list, isUnplaced: true });
}

function withNoteOnVariable(key: StringNode): StringNode {
  const { written, span } = key;
  return written.includes("&{")
    ? { ...key, rewrites: [{ id: "variable-in-key", typed: written, became: "", span }] }
    : key;
}

class DocumentBuilder {
  constructor(private readonly evaluator: Evaluation) {}

  value(body: Body, name: string, scope: Scope): Node | undefined {
    const attribute = attributeOf(body, name);
    const value = attribute && this.evaluator.evaluate(attribute.value, scope);
    const text = value && TAKES_VARIABLES.test(name) ? mapTree(value, withPolicyVariables) : value;
    const held = asProviderHolds(text, name !== "values");
    return held && asStrings(held);
  }

  /** The argument `name` as the policy element `element`. An empty list gives no element, as in the AWS provider. */
  member(body: Body, name: string, element: string, scope: Scope): Member[] {
    const [attribute, value] = [attributeOf(body, name), this.value(body, name, scope)];
    if (!attribute || !value || (value.kind === "array" && value.items.length === 0)) return [];
    if (name === "policy_id" && knownText(value) === "") return [];
    return [{ key: stringNode(element, { ...attribute.span, end: attribute.span.start + name.length }), value }];
  }

  private text({ body, scope, span }: NestedBlock, name: string): StringNode {
    const value = this.value(body, name, scope);
    return value?.kind === "string" ? value : unknownAt(value?.span ?? span, { derivation: derivationOf(value) });
  }

  private list({ body, scope, span, wrap }: NestedBlock, name: string): Node {
    return wrap(this.value(body, name, scope) ?? { kind: "array", items: [], span });
  }

  private group(element: string, instances: readonly NestedBlock[], members: Member[]): Member[] {
    if (!hasSome(instances)) return [];
    const span = spanOver(instances);
    return [{ key: stringNode(element, firstCharacterOf(span)), value: { kind: "object", members, span } }];
  }

  private principals({ body, scope }: NestedBlock, type: string, element: string): Member[] {
    const instances = nestedBlocksOf(body, type, scope, this.evaluator);
    const members = instances.map((instance) => ({
      key: this.text(instance, "type"),
      value: this.list(instance, "identifiers"),
    }));
    const blocks = distinctBlocks(members);
    // The provider writes `"*"` only for the one block of type `*` with the one identifier `*`. In doubt, we take it to do so.
    const everyone = blocks.find(({ key, value }) => {
      const isRuledOut = (other: Member): boolean =>
        isCertain(other.value) &&
        isWhollyKnown(other.value) &&
        (other.key !== key || JSON.stringify(toPlain(value)) !== '["*"]');
      return key.written === "*" && !blocks.some(isRuledOut);
    })?.key;
    return this.group(element, instances, mergeByKey(blocks, itemsAmongBlocks)).map((member) =>
      everyone ? { ...member, value: everyone } : member,
    );
  }

  private conditions({ body, scope }: NestedBlock): Member[] {
    const instances = nestedBlocksOf(body, "condition", scope, this.evaluator);
    if (!hasSome(instances)) return [];
    const tests = instances.map((instance) => ({
      operator: this.text(instance, "test"),
      key: withNoteOnVariable(this.text(instance, "variable")),
      value: this.list(instance, "values"),
    }));
    const operators = [...groupBy(distinctBlocks(tests), ({ operator }) => operator.written).values()].map(
      (group): Member => ({
        key: group[0].operator,
        value: { kind: "object", members: mergeByKey(group, itemsAmongBlocks), span: spanOver(instances) },
      }),
    );
    return this.group("Condition", instances, operators);
  }

  statement(instance: NestedBlock): Node {
    const { body, scope, span, wrap } = instance;
    const written = Object.entries(STATEMENT_ATTRIBUTES).flatMap(([name, element]) =>
      this.member(body, name, element, scope),
    );
    const opening = firstCharacterOf(span);
    const effect = written.some(({ key }) => key.written === "Effect")
      ? []
      : [{ key: stringNode("Effect", opening), value: stringNode("Allow", opening) }];
    const members = [
      ...effect,
      ...written,
      ...this.principals(instance, "principals", "Principal"),
      ...this.principals(instance, "not_principals", "NotPrincipal"),
      ...this.conditions(instance),
    ];
    return wrap({ kind: "object", members, span });
  }
}

export function buildDocument(instance: BlockInstance): Document {
  const { block, scope, evaluator, span, name, alias, presence } = instance;
  const builder = new DocumentBuilder(evaluator);
  const merged = (...names: string[]): Value[] =>
    names
      .flatMap((each) => spread(instance.value(each)))
      .flatMap(everyItem)
      .filter((item) => !isNull(item) && knownText(item) !== "")
      .map((item) => (knownText(item) === undefined ? item : asDocument(item)));
  const sources = merged("source_policy_documents", "source_json");
  const overrides = merged("override_policy_documents", "override_json");
  const fromCaller = [...sources, ...overrides]
    .filter((item) => !item.document)
    .map((item) => {
      const about = item.kind === "string" ? item.unknowns[0] : undefined;
      return unknownAt(item.span, { ...about, derivation: derivationOf(item) });
    });
  const blocks = nestedBlocksOf(block, "statement", scope, evaluator);
  const statements = blocks.map(evaluator.definitions.budget.paced(blocks.length, (each) => builder.statement(each)));
  const [version] = builder.member(block, "version", "Version", scope);
  const members: Member[] = [
    version ?? { key: stringNode("Version", span), value: stringNode("2012-10-17", span) },
    ...builder.member(block, "policy_id", "Id", scope),
    { key: stringNode("Statement", span), value: listNode([...statements, ...fromCaller], span) },
  ];
  return {
    tree: { kind: "object", members, span },
    syntax: { format: "hcl-blocks" },
    address: { name, alias },
    presence,
    sources: sources.filter((item) => item.document),
    overrides: overrides.filter((item) => item.document),
    hasUnknownSources: sources.some((item) => !item.document),
    hasUnknownOverrides: overrides.some((item) => !item.document),
  };
}
