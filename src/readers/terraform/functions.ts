// The Terraform functions that commonly build a policy. Any other gives an unknown value.
import { isKnown } from "../../policy/text.js";
import { isOpaque, membersOf, type Node } from "../../policy/tree.js";
import type { Span } from "../../support/source.js";
import { concatenate, fixedSegment, interleave, segmentsOf, splitSegment, stretchesOf } from "../syntax/segments.js";
import { documentOf, spread, unknownAt, withDocument } from "./values.js";

type Builtin = (args: readonly (Node | undefined)[], span: Span) => Node | undefined;

function list(items: Node[], span: Span): Node {
  return { kind: "array", items, span, isIndirect: true };
}

function flatten(node: Node | undefined): Node[] {
  if (node?.kind === "array") return node.items.flatMap(flatten);
  if (node?.kind !== "choice") return node ? [node] : [];
  return spread({ ...node, options: node.options.map((option) => list(flatten(option), node.span)) });
}

const format: Builtin = ([template, ...values], span) => {
  if (template?.kind !== "string" || isOpaque(template) || /%[^sdv%]/.test(template.masked.replaceAll("%%", "")))
    return undefined;
  const items = segmentsOf(template).flatMap((segment) =>
    splitSegment(segment, stretchesOf(segment.part, /%[sdv%]/g), (verb, place) =>
      verb === "%%" ? fixedSegment("%", place) : values.shift(),
    ),
  );
  return concatenate(items, span);
};

const merge: Builtin = (objects, span) => {
  const [choice, ...moreChoices] = objects.filter((object) => object?.kind === "choice");
  if (choice && moreChoices.length < 3) {
    const mergeWith = (option: Node | undefined): Node =>
      merge(objects.with(objects.indexOf(choice), option), span) ?? unknownAt(span);
    return { ...choice, span, options: choice.options.map(mergeWith) };
  }
  if (objects.some((object) => object && object.kind !== "object")) return undefined;
  const members = new Map(objects.flatMap(membersOf).map((member) => [member.key.written, member]));
  return { kind: "object", members: [...members.values()], span, isIndirect: true };
};

const first: Builtin = ([value]) => value;

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries<Builtin>({
    jsonencode: ([tree], span) => tree && withDocument(unknownAt(span), { tree, syntax: { format: "hcl" } }),
    concat: (lists, span) => list(lists.flatMap(spread), span),
    setunion: (lists, span) => list(lists.flatMap(spread), span),
    flatten: ([lists], span) => list(flatten(lists), span),
    compact: ([items], span) =>
      list(
        spread(items)
          .map(withoutEmpty)
          .filter((item) => item !== undefined),
        span,
      ),
    distinct: first,
    sort: first,
    tolist: first,
    toset: first,
    tomap: first,
    tostring: first,
    chomp: first,
    trimspace: first,
    one: ([value]) => (documentOf(value) ? value : undefined),
    try: ([value]) => (value?.kind === "string" && !isKnown(value) && !documentOf(value) ? undefined : value),
    join: ([separator, items], span) => {
      if (documentOf(items)) return items;
      const isPlain =
        items?.kind === "array" && items.items.every((item) => item.kind === "string" && !item.isConditional);
      return isPlain ? concatenate(interleave(items.items, separator), span) : undefined;
    },
    format,
    merge,
  }),
);

function withoutEmpty(item: Node | undefined): Node | undefined {
  if (item?.kind === "choice") return { ...item, options: item.options.map(withoutEmpty) };
  return item?.kind === "string" && item.written === "" ? undefined : item;
}
