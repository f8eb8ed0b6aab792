// Adds items and members to a YAML or JSON template, laid out like their neighbours.
import { indented, linesOf, memberLines, onOneLine, yamlItem, type Snippet } from "../../advice/snippet.js";
import { membersOf, memberOf, type Member, type Node } from "../../policy/tree.js";
import { formatOf } from "../../readers/formats.js";
import { yaml } from "../../readers/syntax/lazy.js";
import { code } from "../../support/phrases.js";
import { contains, textAt, type Offsets, type Source } from "../../support/source.js";
import { insertAt, Unfixable, type Edit } from "../edit/edit.js";
import { Layout } from "../edit/layout.js";
import { THE_HELP, thenRetry } from "../reasons.js";

/** Throws if a YAML alias repeats the text at `offset`, so that an edit there would reach further than planned. */
export function checkUnshared(source: Source, offset: number): void {
  const anchors = formatOf(source) === "yaml" && source.text.includes("&") ? yaml().findAnchors(source) : [];
  const shared = anchors.find(({ span, isAliased }) => isAliased && contains(span, { start: offset, end: offset }));
  if (shared)
    throw new Unfixable(
      `the text to change is also used through the YAML alias ${code(`*${shared.name}`)}`,
      thenRetry("Write the alias out"),
    );
}

function isWrittenOut(node: Node): boolean {
  return !node.isIndirect && !membersOf(node).some(({ key }) => /^(Fn::|Ref$|<<$)/.test(key.written));
}

function computed(name: string): Unfixable {
  return new Unfixable(
    `${code(name)} is computed or defined elsewhere, so it cannot be edited in place`,
    `Edit it where it is defined, as ${THE_HELP} says`,
  );
}

function nest(path: readonly string[], value: Snippet): Snippet {
  return path.reduceRight((inner, name) => ({ [name]: inner }), value);
}

export class TemplateEditor {
  private readonly layout: Layout;
  private readonly notation: "yaml" | "json";
  private readonly step: string;

  constructor(private readonly source: Source) {
    this.layout = new Layout(source);
    this.notation = formatOf(source) === "yaml" ? "yaml" : "json";
    this.step = /^[ \t]+(?=["\w])/m.exec(source.text)?.[0] ?? "  ";
  }

  /** Adds items to the list at `path` below `object`, making the list and its parents if they are missing. */
  append(object: Node, path: readonly string[], items: readonly Snippet[]): Edit[] {
    const [name = "", ...rest] = path;
    const member = memberOf(object, name);
    if (!member) return this.addMember(object, name, nest(rest, items));
    const { value } = member;
    if (value.kind === "literal" || (!value.isIndirect && /^(\[\s*\]|\{\s*\})$/.test(textAt(value.span))))
      return this.replace(object, member, nest(rest, items));
    if (!isWrittenOut(value) || (rest.length > 0 && value.kind !== "object")) throw computed(name);
    if (rest.length > 0) return this.append(value, rest, items);
    if (value.kind !== "array") throw computed(name);
    const last = value.items.findLast(({ isIndirect }) => !isIndirect);
    if (!last) throw computed(name);
    checkUnshared(this.source, value.span.start);
    if (this.isBlock(value)) {
      const lines = items.flatMap((item) => yamlItem(linesOf(item, "yaml", this.step)));
      return [this.linesAfter(last.span.end, lines, this.layout.before(value.span.start))];
    }
    const print = (isInline: boolean): string[][] =>
      items.map((item) => (isInline ? [onOneLine(item, this.notation)] : linesOf(item, "json", this.step)));
    return [this.afterComma(last.span, print)];
  }

  /** Like `append`, for a property that takes one item without a list around it, as SAM's `Policies` does. */
  appendToLone(object: Node, member: Member, items: readonly Snippet[]): Edit[] {
    const { key, value } = member;
    if (value.isIndirect || value.span.start < key.span.end) throw computed(key.written);
    checkUnshared(this.source, key.span.start);
    const [{ layout, step }, text] = [this, textAt(value.span)];
    if (!this.isBlock(object))
      return [
        { span: value.span, text: `[${[text, ...items.map((item) => onOneLine(item, this.notation))].join(", ")}]` },
      ];
    const isBelow = layout.startsLine(value.span.start);
    if (!isBelow && text.includes("\n")) throw computed(key.written);
    const indent = isBelow ? layout.before(value.span.start) : layout.indentAt(key.span.start) + step;
    const start = isBelow
      ? value.span.start
      : layout.before(value.span.start).trimEnd().length + layout.lineStart(key.span.start);
    const item = `${isBelow ? "" : layout.newline + indent}- ${text.replace(/\n(?=.)/g, "\n  ")}`;
    const lines = items.flatMap((each) => yamlItem(linesOf(each, "yaml", step)));
    return [{ span: { start, end: value.span.end }, text: item }, this.linesAfter(value.span.end, lines, indent)];
  }

  /** Adds a member to the object at `path` below `object`, after the member `neighbour` or else at the end. */
  addAt(object: Node, path: readonly string[], name: string, value: Snippet, neighbour?: string): Edit[] {
    const [first, ...rest] = path;
    if (first === undefined) return this.addMember(object, name, value, neighbour);
    const member = memberOf(object, first);
    if (!member) return this.addMember(object, first, nest([...rest, name], value));
    if (member.value.kind === "literal" || (member.value.kind === "object" && member.value.members.length === 0))
      return this.replace(object, member, nest([...rest, name], value));
    if (member.value.kind !== "object" || member.value.isIndirect) throw computed(first);
    return this.addAt(member.value, rest, name, value, neighbour);
  }

  private addMember(object: Node, name: string, value: Snippet, neighbour?: string): Edit[] {
    const own = membersOf(object).filter((member) => !member.value.isIndirect);
    const last = own.find(({ key }) => key.written === neighbour) ?? own.at(-1);
    if (!last || object.isIndirect) throw computed(name);
    const span = { start: last.key.span.start, end: Math.max(last.key.span.end, last.value.span.end) };
    checkUnshared(this.source, span.start);
    if (!this.isBlock(object)) {
      const inline = onOneLine({ [name]: value }, this.notation).slice(2, -2);
      return [this.afterComma(span, (isInline) => [isInline ? [inline] : memberLines(name, value, "json", this.step)])];
    }
    const isSpaced = own.slice(1).some(({ key }) => this.followsBlankLine(key.span.start));
    const lines = [...(isSpaced && name !== "DependsOn" ? [""] : []), ...memberLines(name, value, "yaml", this.step)];
    return [this.linesAfter(this.endWithComments(span), lines, this.layout.indentAt(span.start))];
  }

  /** Gives a value to a member that is empty. */
  private replace(object: Node, { key, value: old }: Member, value: Snippet): Edit[] {
    checkUnshared(this.source, key.span.start);
    if (old.isIndirect) throw computed(key.written);
    if (!this.isBlock(object)) return [{ span: old.span, text: onOneLine(value, this.notation) }];
    const start = this.layout.text.indexOf(":", key.span.end) + 1;
    const end = old.span.end > old.span.start ? Math.max(start, old.span.end) : start;
    const indent = this.layout.indentAt(key.span.start) + this.step;
    return [{ span: { start, end }, text: "" }, this.linesAfter(end, linesOf(value, "yaml", this.step), indent)];
  }

  /** Where a member ends, with the comments below it that are indented as its own, such as a property that is commented out. */
  private endWithComments({ start, end }: Offsets): number {
    const [lineEnd, depth] = [this.layout.lineEnd(end), this.layout.indentAt(start).length];
    const comments = new RegExp(String.raw`^(?:\s*\n {${depth + 1},}#.*)*`).exec(this.source.text.slice(lineEnd));
    return lineEnd + (comments?.[0].length ?? 0);
  }

  private followsBlankLine(offset: number): boolean {
    const start = this.layout.startOfCommentsAbove(offset);
    return start > 0 && this.layout.before(start - 1).trim() === "";
  }

  private isBlock({ span }: Node): boolean {
    return this.notation === "yaml" && !/[[{]/.test(this.layout.text.charAt(span.start));
  }

  private linesAfter(offset: number, lines: readonly string[], indent: string): Edit {
    const { layout } = this;
    return insertAt(layout.lineEnd(offset), ["", ...indented(lines, indent)].join(layout.newline));
  }

  /** Adds items between brackets or braces, after the item at `span`. They get lines of their own if that item has. */
  private afterComma(span: Offsets, print: (isInline: boolean) => string[][]): Edit {
    const { layout } = this;
    const startsLine = layout.startsLine(span.start);
    const gap = startsLine ? layout.newline + layout.indentAt(span.start) : " ";
    const items = print(!startsLine || this.notation === "yaml");
    const added = items.map((lines) => `${gap}${lines.join(gap)}`).join(",");
    const [rest, comma = "", comment = ""] = (startsLine && /^(\s*,)?(\s+#.*)$/.exec(layout.after(span.end))) || [""];
    return { span: { start: span.end, end: span.end + rest.length }, text: `,${comment}${added}${comma}` };
  }
}
