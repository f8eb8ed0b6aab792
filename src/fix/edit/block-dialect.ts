// Edits statements that are written as `statement` blocks of Terraform's `aws_iam_policy_document`.
import type { Condition, Entries, Policy, Statement, Value } from "../../policy/model.js";
import { plainText, type Text } from "../../policy/text.js";
import { valueAt } from "../../policy/tree.js";
import type { Block } from "../../readers/syntax/hcl/ast.js";
import { parseHcl } from "../../readers/syntax/hcl/parser.js";
import { unique } from "../../support/collections.js";
import { contains, textAt, type Offsets } from "../../support/source.js";
import { thenRetry } from "../reasons.js";
import { testedAlready } from "./clashes.js";
import { insertAt, Unfixable, type Dialect, type Edit, type NewCondition } from "./edit.js";
import { computed, editSequence, Layout } from "./layout.js";
import { hclExpression } from "./printing.js";

function string(text: string | Text): string {
  return hclExpression(typeof text === "string" ? plainText(text) : text);
}

function list(values: readonly (string | Text)[]): string {
  return `[${values.map(string).join(", ")}]`;
}

/** The innermost block around `span`. */
function blockAround(blocks: readonly Block[], span: Offsets): Block | undefined {
  const block = blocks.find((each) => contains(each.span, span));
  return block && (blockAround(block.blocks, span) ?? block);
}

export class BlockDialect implements Dialect {
  readonly region: Offsets;
  private readonly layout: Layout;
  /** The offset of the statement's first attribute. */
  private readonly first: number;
  private readonly indent: string;
  private readonly step: string;

  constructor(
    policy: Policy,
    private readonly statement: Statement,
  ) {
    this.layout = new Layout(policy.source);
    this.region = statement.node.span;
    const starts = statement.node.members.map(({ key }) => key.span.start).filter((start) => start > this.region.start);
    this.first = Math.min(...starts);
    this.indent = this.layout.indentAt(this.first);
    this.step = this.layout.step(policy.document.span.start, this.region.start);
    if (!this.layout.startsLine(this.first))
      throw new Unfixable(
        "the statement is written on one line",
        thenRetry("Put each of its arguments on a line of its own"),
      );
  }

  setEntries({ member: { value }, values }: Entries, kept: readonly Value[], added: readonly Text[]): Edit[] {
    if (added.length === 0 && kept.length === values.length) return [];
    if (value.kind !== "array" || value.isIndirect || !contains(this.region, value.span)) throw computed();
    const items = value.items.map(({ span }) => span);
    const sequence = { span: value.span, items, commas: "between" as const, step: this.step };
    return editSequence(this.layout, sequence, (item) => kept.some(({ span }) => span === item), added.map(string));
  }

  addConditions(conditions: readonly NewCondition[]): Edit[] {
    const { layout, indent, region } = this;
    const closing = /\s*\}$/.exec(layout.text.slice(region.start, region.end))?.index ?? 0;
    const isDynamic = layout.text.startsWith("dynamic", region.start);
    const end = isDynamic
      ? layout.lineEnd(
          Math.max(...this.statement.node.members.map(({ key, value }) => (value.isIndirect ? key : value).span.end)),
        )
      : region.start + closing;
    const blocks = conditions.map(({ operator, key, values }) =>
      this.block("condition", indent, [
        `test     = ${string(operator)}`,
        `variable = ${string(key)}`,
        `values   = ${list(values)}`,
      ]),
    );
    return [insertAt(end, blocks.map((block) => layout.newline.repeat(2) + indent + block).join(""))];
  }

  removeConditions(conditions: readonly Condition[]): Edit[] {
    const { blocks } = parseHcl(this.statement.node.span.source);
    return unique(conditions.map(({ key }) => blockAround(blocks, key.span))).map((block) => {
      if (block?.type !== "condition") throw computed();
      return this.removal(block.span);
    });
  }

  setSid(sid: Text): Edit[] {
    const existing = valueAt(this.statement.node, "Sid");
    return [
      existing
        ? { span: existing.span, text: string(sid) }
        : insertAt(this.first, `sid = ${string(sid)}${this.layout.newline}${this.indent}`),
    ];
  }

  setOperator({ operatorName, key }: Condition, name: string): Edit[] {
    if (!textAt(operatorName.span).includes(operatorName.written)) throw computed();
    // `condition` blocks with the same test and variable are ORed. Changing the test of just one would AND them instead.
    const list = valueAt(this.statement.node, "Condition", operatorName.written, key.written);
    const isMerged = list?.isIndirect && textAt(this.statement.node.span).split(key.written).length !== 2;
    if (isMerged) throw testedAlready();
    return [{ span: operatorName.span, text: string(name) }];
  }

  allow(sid: string, actions: readonly string[], resources: readonly Text[]): string {
    return this.block("statement", this.layout.indentAt(this.region.start), [
      `sid       = ${string(sid)}`,
      `actions   = ${list(actions)}`,
      `resources = ${list(resources)}`,
    ]);
  }

  replaceWith(statements: readonly string[]): Edit[] {
    if (statements.length === 0) return [this.removal(this.region)];
    const separator = this.layout.newline.repeat(2) + this.layout.indentAt(this.region.start);
    return [{ span: this.region, text: statements.join(separator) }];
  }

  /** Removes a block's lines, with the comments above it and the blank lines that set it apart. */
  private removal({ start, end }: Offsets): Edit {
    const { layout } = this;
    const [first, last] = [layout.startOfCommentsAbove(start), layout.lineEnd(end)];
    const above = layout.text.slice(0, first).trimEnd();
    const opensParent = above.endsWith("{");
    const blank = /^(?:\r?\n[ \t]*(?=\r?\n))*/.exec(layout.text.slice(last))?.[0].length ?? 0;
    return { span: { start: layout.lineEnd(above.length), end: opensParent ? last + blank : last }, text: "" };
  }

  private block(type: string, indent: string, attributes: readonly string[]): string {
    const lines = [`${type} {`, ...attributes.map((attribute) => indent + this.step + attribute), `${indent}}`];
    return lines.join(this.layout.newline);
  }
}
