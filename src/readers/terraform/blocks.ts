import { isOpaque, stringNode, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { attributeOf, type Block, type Body } from "../syntax/hcl/ast.js";
import type { Evaluator } from "./evaluator.js";
import { bind, sourceText, unknownAt, type Scope } from "./values.js";

/** One nested block, written out or made by `dynamic`. */
export interface Instance {
  readonly body: Body;
  readonly span: Span;
  readonly scope: Scope;
  /** Makes a node as conditional as the block is. */
  readonly wrap: (node: Node) => Node;
}

const MAX_INSTANCES = 500;

function expandDynamic(block: Block, scope: Scope, evaluator: Evaluator): Instance[] {
  const { span, labels } = block;
  const body = block.blocks.find(({ type }) => type === "content");
  const [forEach, iterator] = [attributeOf(block, "for_each"), attributeOf(block, "iterator")];
  if (!body || !forEach) return [];
  const name = iterator ? sourceText(iterator.value.span) : labels[0];

  const expand = (collection: Node | undefined): Instance[] => {
    if (collection?.kind === "choice") {
      return collection.options.flatMap((option, index) =>
        expand(option).map((instance) => ({
          ...instance,
          wrap: (node) => ({
            ...collection,
            span: node.span,
            options: collection.options.map((_, other) => (other === index ? instance.wrap(node) : undefined)),
          }),
        })),
      );
    }
    const turns = evaluator.turnsOf(collection);
    if (!turns || turns.length > MAX_INSTANCES) {
      return [
        {
          body,
          span,
          scope: bind(scope, [[name, unknownAt(span)]]),
          wrap: (node) => ({ ...node, isConditional: true, isRepeated: true }),
        },
      ];
    }
    return turns.map(([key, value]) => {
      const members = [
        { key: stringNode("key", span), value: key },
        { key: stringNode("value", span), value },
      ];
      const marks = {
        isRepeated: turns.length > 1 || isOpaque(value),
        isConditional: isOpaque(value) || value.isConditional === true,
      };
      return {
        body,
        span,
        scope: bind(scope, [[name, { kind: "object", members, span }]]),
        wrap: (node) => ({ ...node, ...marks }),
      };
    });
  };
  return expand(evaluator.evaluate(forEach.value, scope));
}

/** The nested blocks of one type, in the order written. */
export function instancesOf(parent: Body, type: string, scope: Scope, evaluator: Evaluator): Instance[] {
  return parent.blocks.flatMap((block): Instance[] => {
    if (block.type === type) return [{ body: block, span: block.span, scope, wrap: (node) => node }];
    return block.type === "dynamic" && block.labels[0] === type ? expandDynamic(block, scope, evaluator) : [];
  });
}
