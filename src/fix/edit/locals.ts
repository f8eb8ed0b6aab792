// A document that a Terraform local holds is also the value of whatever else refers to that local.
import type { Statement } from "../../policy/model.js";
import { attempt, SyntaxFault } from "../../readers/syntax/fault.js";
import type { Attribute, Block } from "../../readers/syntax/hcl/ast.js";
import { parseHcl } from "../../readers/syntax/hcl/parser.js";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { contains, textAt, type Source } from "../../support/source.js";
import { Unfixable } from "./edit.js";

interface Mention {
  readonly local: string;
  /** The top-level block that it is in. */
  readonly block: Block;
  readonly attribute: Attribute;
}

/** An argument that takes a policy says so in its name. A loop or an output only passes it on, to holders that are checked. */
function takesPolicy({ block, attribute }: Mention): boolean {
  return block.type === "output" || /polic(y|ies)|^(source_json|override_json|count|for_each)$/.test(attribute.name);
}

const blocksIn = memoizeWeakly((source: Source): readonly Block[] => {
  const body = /\blocals?\b/.test(source.text) ? attempt(() => parseHcl(source)) : undefined;
  return body && !(body instanceof SyntaxFault) ? body.blocks : [];
});

const localsIn = memoizeWeakly((source: Source): Attribute[] =>
  collect(blocksIn(source), ({ type, attributes }) => (type === "locals" ? attributes : undefined)),
);

function attributesIn({ attributes, blocks }: Block): Attribute[] {
  return [...attributes, ...blocks.flatMap(attributesIn)];
}

const mentionsIn = memoizeWeakly((module: readonly Source[]): ReadonlyMap<string, readonly Mention[]> => {
  const mentions = collect(collect(module, blocksIn), (block) =>
    collect(attributesIn(block), (attribute) =>
      unique(textAt(attribute.value.span).match(/(?<=\blocal\.)[\w-]+/g) ?? []).map((local) => ({
        local,
        block,
        attribute,
      })),
    ),
  );
  return groupBy(mentions, ({ local }) => local);
});

/** What takes the local's value as something other than a policy, directly or through other locals. */
function otherUseOf(name: string, module: readonly Source[]): Mention | undefined {
  const names = new Set([name]);
  for (const local of names) {
    for (const mention of mentionsIn(module).get(local) ?? []) {
      if (mention.block.type === "locals") names.add(mention.attribute.name);
      else if (!takesPolicy(mention)) return mention;
    }
  }
  return undefined;
}

/** Throws if the statement is written in a local that something other than a policy uses. */
export function checkLocals({ node: { span } }: Statement, module: readonly Source[]): void {
  const local = module.length > 0 ? localsIn(span.source).find((each) => contains(each.span, span)) : undefined;
  const use = local && otherUseOf(local.name, module);
  if (use)
    throw new Unfixable(
      `${code(`local.${local.name}`)} shares that text with ${code([...use.block.labels, use.attribute.name].join("."))}, which would change too`,
    );
}
