// Nested blocks, written out or made by `dynamic`.
import { isOpaque, objectNode, onlyWhen, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { filledIn } from "../filled-in.js";
import { attributeOf, type Block, type Body } from "../syntax/hcl/ast.js";
import type { Evaluation } from "./definitions.js";
import { hasItems, turnsOf, unknownOf } from "./evaluate/loops.js";
import { bind, sourceText, type Scope, type Value } from "./values.js";

export interface Instance {
  readonly body: Body;
  readonly span: Span;
  readonly scope: Scope;
  /** Makes a node as conditional as the block is. */
  readonly wrap: (node: Node) => Node;
}

function expandDynamic(block: Block, scope: Scope, evaluator: Evaluation): Instance[] {
  const { span, labels } = block;
  const body = block.blocks.find(({ type }) => type === "content");
  const [forEach, iterator] = [attributeOf(block, "for_each"), attributeOf(block, "iterator")];
  if (!body || !forEach) return [];
  const name = iterator ? sourceText(iterator.value.span).replaceAll('"', "") : (labels[0] ?? "");

  const expand = (collection: Value | undefined): Instance[] => {
    if (!collection) return [];
    if (collection.kind === "choice") {
      return collection.options.flatMap((option, index) =>
        expand(option).map((instance) => ({
          ...instance,
          wrap: (node) => ({
            ...collection,
            span: node.span,
            formula: undefined,
            isIndirect: false,
            options: collection.options.map((_, other) => (other === index ? instance.wrap(node) : undefined)),
          }),
        })),
      );
    }
    const turns = turnsOf(collection, forEach.value.span, evaluator.definitions);
    if (!turns) {
      const presence = [hasItems(collection, forEach.value.span, evaluator.definitions)];
      const wrap = (node: Node): Node => onlyWhen({ ...node, isRepeated: true }, presence);
      return [{ body, span, scope: bind(scope, [name, unknownOf(name, "turn", collection, span)]), wrap }];
    }
    return turns.map(({ key, value, presence }) => {
      const isRepeated = turns.length > 1 || isOpaque(value) || collection.formula !== undefined;
      const own = { key: collection.kind === "array" ? filledIn(key, "${(key)}") : key, value };
      return {
        body,
        span,
        scope: bind(scope, [name, objectNode(own, span)]),
        wrap: (node) => onlyWhen({ ...node, isRepeated }, presence),
      };
    });
  };
  return expand(evaluator.evaluate(forEach.value, scope));
}

export function nestedTypeOf({ type, labels }: Block): string {
  return type === "dynamic" ? (labels[0] ?? "") : type;
}

/** The nested blocks of one type, in the order written. */
export function instancesOf(parent: Body, type: string, scope: Scope, evaluator: Evaluation): Instance[] {
  return parent.blocks.flatMap((block): Instance[] => {
    if (block.type === type) return [{ body: block, span: block.span, scope, wrap: (node) => node }];
    return block.type === "dynamic" && block.labels[0] === type ? expandDynamic(block, scope, evaluator) : [];
  });
}
