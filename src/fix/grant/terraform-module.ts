// A Terraform module as it is typed: its blocks, what each refers to, and how many instances each has.
import { isOverrideFile, parse } from "../../readers/terraform/modules/configuration.js";
import { attributeOf, type Block, type Expression } from "../../readers/syntax/hcl/ast.js";
import { isTerraformFile } from "../../readers/formats.js";
import { collect, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { contains, textAt, type Source, type Span } from "../../support/source.js";
import { Unfixable } from "../edit/edit.js";
import { leadsTo } from "../../advice/dependencies.js";
import { BY_HAND, grantByHand } from "../reasons.js";

export function addressOfBlock({ type, labels }: Block): string {
  return [...(type === "resource" ? [] : [type === "variable" ? "var" : type]), ...labels].join(".");
}

/** The addresses that Terraform text refers to: `aws_sqs_queue.jobs`, `data.aws_region.here`, `local.name`, `module.app`. */
export function addressesIn(text: string): string[] {
  return text.replace(/^\s*(#|\/\/).*/gm, "").match(/(?<![\w.-])(data\.)?[a-z]\w*\.[A-Za-z_][\w-]*/g) ?? [];
}

/** The text of each block and local of a module, by address. */
function textsByAddress(blocks: readonly Block[]): Map<string, string> {
  return new Map(
    blocks.flatMap((block): [string, string][] =>
      block.type === "locals"
        ? block.attributes.map(({ name, value }) => [`local.${name}`, textAt(value.span)])
        : [[addressOfBlock(block), textAt(block.span)]],
    ),
  );
}

export function argumentOf(block: Block, name: string): string | undefined {
  const attribute = attributeOf(block, name);
  return attribute && textAt(attribute.value.span);
}

function isZeroOrOne(count: Expression): boolean {
  if (count.kind === "parentheses") return isZeroOrOne(count.inner);
  if (count.kind === "conditional") return isZeroOrOne(count.then) && isZeroOrOne(count.otherwise);
  return count.kind === "literal" && (count.value === 0 || count.value === 1);
}

/** The `count` that turns some of the blocks on or off. Throws if there is more than one, or a block is repeated. */
export function switchOf(blocks: readonly Block[]): string | undefined {
  const repeated = blocks.find((block) => {
    const count = attributeOf(block, "count");
    return attributeOf(block, "for_each") ?? (count && !isZeroOrOne(count.value));
  });
  if (repeated)
    throw new Unfixable(
      `${code(addressOfBlock(repeated))} may have several instances, each of which needs its own grant`,
      grantByHand("in a resource with the same `for_each` or `count`"),
    );
  const counts = unique(collect(blocks, (block) => argumentOf(block, "count")));
  if (counts.length > 1)
    throw new Unfixable(
      `the resources have different counts, ${codeList(counts)}`,
      grantByHand("in a resource whose `count` is 1 only when they all exist"),
    );
  return counts[0];
}

export class TerraformModule {
  /** The blocks of every file, `.tf.json` and override files included. */
  readonly blocks: readonly Block[];
  private readonly texts: ReadonlyMap<string, string>;

  constructor(sources: readonly Source[]) {
    this.blocks = collect(sources, (source) => {
      const body = isTerraformFile(source.path) ? parse(source) : undefined;
      return body && "blocks" in body ? body.blocks : undefined;
    });
    this.texts = textsByAddress(this.blocks);
  }

  has(address: string): boolean {
    return this.texts.has(address);
  }

  hasText(text: string): boolean {
    return [...this.texts.values()].some((each) => each.includes(text));
  }

  blockAt(span: Span): Block | undefined {
    return this.blocks.find((block) => block.span.source.path === span.source.path && contains(block.span, span));
  }

  blockOf(address: string): Block | undefined {
    return this.blocks.find((block) => addressOfBlock(block) === address);
  }

  /** The blocks that refer to an address. A block comes once for each reference. */
  usersOf(address: string): Block[] {
    return this.blocks.flatMap((block) =>
      addressesIn(textAt(block.span)).flatMap((each) => (each === address ? [block] : [])),
    );
  }

  leadsTo(from: string, to: string): boolean {
    return leadsTo((address) => addressesIn(this.texts.get(address) ?? ""), from, to);
  }

  /** A data source of the type that is always there, and has the provider of `block`. With any other argument it may be about somewhere else. */
  dataSourceLike(block: Block, type: string): string | undefined {
    const found = this.blocks.find(
      (each) =>
        each.type === "data" &&
        each.labels[0] === type &&
        argumentOf(each, "provider") === argumentOf(block, "provider") &&
        each.attributes.every(({ name }) => name === "provider"),
    );
    return found && addressOfBlock(found);
  }

  /** Throws unless a block is all in one `.tf` file, so that its text says what Terraform will do. */
  checkPlain(block: Block): void {
    const address = addressOfBlock(block);
    const odd = this.blocks.find(
      (each) =>
        addressOfBlock(each) === address &&
        (isOverrideFile(each.span.source) || /\.json$/i.test(each.span.source.path)),
    );
    if (odd)
      throw new Unfixable(
        `${code(address)} is set in ${code(odd.span.source.path)}, a kind of file that is not edited`,
        BY_HAND,
      );
  }
}
