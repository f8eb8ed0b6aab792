// Edits statements that are written as data: JSON, YAML, and the HCL objects inside `jsonencode`.
import type { Condition, Entries, Policy, Statement, Value } from "../../policy/model.js";
import { isConditional } from "../../policy/presence.js";
import { plainText, type Text } from "../../policy/text.js";
import { memberOf, valueAt, type Member, type Node, type ObjectNode } from "../../policy/tree.js";
import { formatOf, isTerraformFile } from "../../readers/formats.js";
import { groupBy, oneOrMany } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import type { Offsets } from "../../support/source.js";
import { testedAlready } from "./clashes.js";
import { insertAt, type Dialect, type Edit, type NewCondition } from "./edit.js";
import { computed, editSequence, Layout, type Sequence } from "./layout.js";
import {
  hclExpression,
  isSpelt,
  printMember,
  printValue,
  quote,
  type Host,
  type Printed,
  type Style,
} from "./printing.js";

function hostOf({ source, syntax }: Policy): Host {
  if (isTerraformFile(source.path) || ["terraform", "inputs", "template"].includes(formatOf(source)))
    return "terraform";
  if (syntax.isInSub) return "sub";
  return !syntax.needsSub ? "plain" : syntax.format === "yaml" ? "cloudformation-yaml" : "cloudformation-json";
}

function spanOf({ key, value }: Member): Offsets {
  return { start: key.span.start, end: value.span.end };
}

/** Whether `lead`, the text before a value, ends in `[` or `,`. Only the end is tested, since a minified line is huge. */
function opensItem(lead: string): boolean {
  return /[[,]/.test(lead.trimEnd().slice(-1));
}

export class TreeDialect implements Dialect {
  readonly region: Offsets;
  private readonly layout: Layout;
  private readonly node: ObjectNode;

  constructor(
    private readonly policy: Policy,
    private readonly statement: Statement,
  ) {
    this.layout = new Layout(policy.source);
    this.node = statement.node;
    const { start, end } = this.node.span;
    this.region = { start, end: this.isBlock(this.node) ? this.layout.lineEnd(end) : end };
  }

  setEntries({ member: { key, value }, values }: Entries, kept: readonly Value[], added: readonly Text[]): Edit[] {
    if (added.length === 0 && kept.length === values.length) return [];
    if ([value, ...values].some((node) => node.isIndirect && !this.isTypedHere(node))) throw computed();
    const style = this.styleOf(this.node);
    const texts = added.map((text) => this.quote(text, values));
    // A list with an `AWS::NoValue`, as the CDK writes them, cannot be edited item by item, but can be replaced whole.
    const isReplaced =
      kept.length === 0 && !values.some(isConditional) && this.textOf(value.span).includes("AWS::NoValue");
    if (value.kind === "array" && !isReplaced)
      return editSequence(
        this.layout,
        { ...this.sequence(value), step: style.newline && style.syntax !== "yaml" ? style.step : undefined },
        (item) => kept.some(({ span }) => span === item),
        texts,
      );
    const items = isReplaced ? texts : oneOrMany([...kept.map(({ span }) => this.textOf(span)), ...texts]);
    const start =
      style.syntax === "yaml" && style.newline && typeof items !== "string" ? key.span.end + 1 : value.span.start;
    return [
      { span: { start, end: value.span.end }, text: printValue(items, this.layout.indentAt(key.span.start), style) },
    ];
  }

  addConditions(conditions: readonly NewCondition[]): Edit[] {
    const host = hostOf(this.policy);
    const printed = (values: NewCondition["values"]): Printed =>
      oneOrMany(values.map((value) => quote(typeof value === "string" ? plainText(value) : value, host)));
    const operators = new Map<string, Printed>();
    for (const [operator, tests] of groupBy(conditions, (condition) => condition.operator))
      operators.set(operator, new Map(tests.map(({ key, values }) => [key, printed(values)])));
    const isRenamed = this.policy.syntax.form === "credentials-request" && !memberOf(this.node, "Condition");
    const name = isRenamed ? "policyCondition" : "Condition";
    return operators.size > 0 ? this.merge(this.node, new Map([[name, operators]])) : [];
  }

  removeConditions(conditions: readonly Condition[]): Edit[] {
    const isEmptied = (member: Member): boolean =>
      conditions.some(({ key }) => key === member.key) ||
      (member.value.kind === "object" && member.value.members.length > 0 && member.value.members.every(isEmptied));
    const removeFrom = (object: ObjectNode): Edit[] => {
      const leaving = object.members.filter(isEmptied).map(({ key }) => key.span.start);
      const inside = object.members.filter((member) => !isEmptied(member) && member.value.kind === "object");
      return [
        ...editSequence(this.layout, this.sequence(object), ({ start }) => !leaving.includes(start), []),
        ...inside.flatMap(({ value }) => removeFrom(this.objectAt(value))),
      ];
    };
    // On one line, `editSequence` would print the whole statement again, and so clash with edits to its other elements.
    const at = this.node.members.findIndex(isEmptied);
    const [previous, whole] = [this.node.members[at - 1], this.node.members[at]];
    if (previous && whole && !this.layout.startsLine(whole.key.span.start))
      return [{ span: { start: previous.value.span.end, end: whole.value.span.end }, text: "" }];
    return removeFrom(this.node);
  }

  setSid(sid: Text): Edit[] {
    const text = this.quote(sid, this.statement.sid ? [this.statement.sid] : []);
    const [existing, first] = [valueAt(this.node, "Sid"), this.node.members[0]?.key.span.start ?? 0];
    if (existing) return [{ span: existing.span, text }];
    const style = this.styleOf(this.node);
    const comma = style.syntax === "json" || !style.newline || /,\s*$/.test(this.layout.after(first)) ? "," : "";
    const gap = style.newline ? style.newline + this.layout.indentAt(first) : style.colon.endsWith(" ") ? " " : "";
    return [insertAt(first, printMember("Sid", text, "", style) + comma + gap)];
  }

  setOperator({ operatorName, key }: Condition, name: string): Edit[] {
    const block = this.objectAt(valueAt(this.node, "Condition"));
    const operator = memberOf(block, operatorName.written);
    const tests = this.objectAt(operator?.value);
    const member = tests.members.find((candidate) => candidate.key === key);
    if (!operator || !member) throw computed();
    const isAlone = tests.members.length === 1;
    if (isAlone && !memberOf(block, name))
      return [{ span: operatorName.span, text: this.textOf(operatorName.span).replace(operatorName.written, name) }];
    if (!this.isMovable(member)) throw computed();
    const [parent, leaving] = isAlone ? [block, operator] : [tests, member];
    const stays = ({ start }: Offsets): boolean => start !== leaving.key.span.start;
    const removal = editSequence(this.layout, this.sequence(parent), stays, []);
    const { value } = member;
    const moved = value.kind === "array" ? value.items.map(({ span }) => this.textOf(span)) : this.textOf(value.span);
    return [...removal, ...this.merge(block, new Map([[name, new Map([[key.written, moved]])]]))];
  }

  allow(sid: string, actions: readonly string[], resources: readonly Text[]): string {
    const strings = (texts: readonly Text[]): Printed =>
      oneOrMany(texts.map((text) => this.quote(text, this.statement.actions?.values ?? [])));
    const members = {
      Sid: [plainText(sid)],
      Effect: [plainText("Allow")],
      Action: actions.map(plainText),
      Resource: resources,
    };
    const value = new Map(Object.entries(members).map(([name, texts]) => [name, strings(texts)]));
    const [style, indent] = [this.styleOf(this.node), this.layout.indentAt(this.region.start)];
    if (!this.isBlock(this.node)) return printValue(value, indent, style);
    return [...value]
      .map(([name, child]) => printMember(name, child, indent, style))
      .join(this.layout.newline + indent);
  }

  replaceWith(statements: readonly string[]): Edit[] {
    const { layout, region } = this;
    const list = valueAt(this.policy.document, "Statement");
    const [indent, lead] = [layout.indentAt(region.start), layout.before(region.start)];
    const isInList = list?.kind === "array";
    const isWrapped =
      (isInList && !opensItem(lead) && !/^[\s-]*$/.test(lead)) ||
      (isConditional(this.node) && this.policy.syntax.needsSub === true);
    if (statements.length === 1) return [{ span: region, text: statements[0] ?? "" }];
    if (isWrapped) throw computed();
    if (statements.length === 0) return this.removeFrom(list);
    if (isInList && this.isBlock(list)) {
      const dash = layout.startsLine(region.start) ? `${layout.indentAt(list.span.start)}- ` : lead;
      return [{ span: region, text: statements.join(layout.newline + dash) }];
    }
    if (this.isBlock(this.node)) {
      const items = statements.map((text) => `- ${text.replace(/\n(?=.)/g, "\n  ")}`);
      return [{ span: region, text: items.join(layout.newline + indent) }];
    }
    const isOnOwnLines = this.styleOf(this.node).newline && layout.startsLine(region.start);
    const inlineComma = this.textOf(region).includes(" ") ? ", " : ",";
    const text = statements.join(isOnOwnLines ? `,${layout.newline}${indent}` : inlineComma);
    return [{ span: region, text: isInList ? text : `[${text}]` }];
  }

  private removeFrom(list: Node | undefined): Edit[] {
    const isOwn = ({ start }: Offsets): boolean => start === this.node.span.start;
    if (list?.kind !== "array" || list.isIndirect || list.items.filter(({ span }) => isOwn(span)).length !== 1)
      throw computed();
    const edits = editSequence(this.layout, this.sequence(list), (item) => !isOwn(item), []);
    return edits.filter(({ span, text }) => text !== this.textOf(span));
  }

  private textOf({ start, end }: Offsets): string {
    return this.layout.text.slice(start, end);
  }

  /** Whether a node is a string that is typed in this place, with a Serverless variable for only a part of it. */
  private isTypedHere({ kind, formula, span }: Node): boolean {
    const typed = this.textOf(span).replace(/^(["'])(.*)\1$/, "$2");
    return kind === "string" && formula?.written === typed && formula.masked !== UNKNOWN;
  }

  /** Whether a condition key and its values are written literally, so that reprinting them elsewhere loses nothing. */
  private isMovable({ key, value }: Member): boolean {
    const between = this.textOf({ start: key.span.end, end: value.span.start }).replace(/#.*/g, "");
    return (
      this.textOf(key.span).includes(key.written) &&
      /^\s*[:=]\s*$/.test(between) &&
      (value.kind !== "array" || (!value.isIndirect && !value.items.some(isConditional)))
    );
  }

  /** Whether a node is in YAML's block style, laid out by indentation and not with `[]` or `{}`. */
  private isBlock({ span }: Node): boolean {
    return this.policy.syntax.format === "yaml" && !/[[{]/.test(this.layout.text.charAt(span.start));
  }

  /** Quotes a string for this file. In block YAML the quotes are left off if a neighbour has none and that is safe. */
  private quote(text: Text, neighbours: readonly Value[]): string {
    if (this.policy.syntax.format === "hcl") return hclExpression(text);
    const quoted = quote(text, hostOf(this.policy));
    const isBare =
      !isSpelt(text) &&
      this.isBlock(this.node) &&
      neighbours.some(({ span }) => !/["']$/.test(this.textOf(span))) &&
      /^[A-Za-z][^\s"\\,[\]#]*[^\s"\\,[\]#:]$/.test(text.written);
    const isInFlow = neighbours.some(({ span }) => opensItem(this.layout.before(span.start)));
    return isBare && !isInFlow ? quoted.replaceAll('"', "") : quoted;
  }

  private objectAt(node: Node | undefined): ObjectNode {
    if (node?.kind !== "object" || node.isIndirect) throw computed();
    return node;
  }

  private sequence(node: Extract<Node, { kind: "array" | "object" }>): Sequence {
    const isHclObject = node.kind === "object" && this.policy.syntax.format === "hcl";
    const items = node.kind === "array" ? node.items.map(({ span }) => span) : node.members.map(spanOf);
    return { span: node.span, items, commas: this.isBlock(node) ? "never" : isHclObject ? "as-written" : "between" };
  }

  private styleOf(object: ObjectNode): Style {
    const { layout, node } = this;
    const [first] = object.members.length > 0 ? object.members : node.members;
    const start = first?.key.span.start ?? 0;
    const syntax = this.policy.syntax.format === "hcl" ? "hcl" : this.isBlock(object) ? "yaml" : "json";
    const written =
      /^\s*[:=] ?/.exec(layout.text.slice(first?.key.span.end, (first?.key.span.end ?? 0) + 80))?.[0] ?? ": ";
    return {
      syntax,
      newline: syntax === "yaml" || layout.startsLine(start) ? layout.newline : undefined,
      step: syntax === "yaml" ? "  " : layout.step(node.span.start, node.members[0]?.key.span.start ?? 0),
      colon: syntax === "yaml" ? ": " : syntax === "hcl" ? ` ${written.trim()} ` : written,
    };
  }

  /** Adds members to an object. If a member exists already, as `Condition` may, the addition is merged into that member. */
  private merge(object: ObjectNode, additions: ReadonlyMap<string, Printed>): Edit[] {
    const style = this.styleOf(object);
    const indent = this.layout.indentAt(object.members.at(-1)?.key.span.start ?? object.span.start);
    if (object.members.length === 0) return [{ span: object.span, text: printValue(additions, indent, style) }];
    const edits: Edit[] = [];
    const added: string[] = [];
    for (const [name, value] of additions) {
      const existing = object.members.find(({ key }) => key.written.toLowerCase() === name.toLowerCase())?.value;
      if (!existing) added.push(printMember(name, value, indent, style));
      else if (value instanceof Map) edits.push(...this.merge(this.objectAt(existing), value));
      else throw testedAlready();
    }
    return [...edits, ...editSequence(this.layout, this.sequence(object), () => true, added)];
  }
}
